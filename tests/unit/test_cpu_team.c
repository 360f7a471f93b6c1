#include "device/cpu_team.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* Runs a team on `cores` free cores for some looks, and returns at how many it was too large. */
static int run(struct team *team, double *now, int cores, int64_t kernels, int looks)
{
    int crowded = 0;
    for (int k = 0; k < looks; k++) {
        const double began = *now;
        *now += TEAM_SECONDS_BETWEEN_LOOKS;
        crowded += team->size > cores;
        team_adapt(team, (struct team_period){began, *now, kernels, team->size > cores ? 8 : 1});
    }
    return crowded;
}

static void a_team_makes_room_and_takes_it_back(void **state)
{
    (void)state;
    for (int threads = 2; threads <= 32; threads *= 4) {
        struct team team = team_of(threads);
        double now = 0.0;
        assert_in_range(run(&team, &now, threads - 1, 500, 1000), 1, 10);
        assert_in_range(team.size, threads / 2, threads);
        assert_int_equal(run(&team, &now, threads, 500, 300), 0);
        assert_int_equal(team.size, threads);
    }
}

static void long_kernels_keep_all_threads(void **state)
{
    (void)state;
    struct team team = team_of(4);
    double now = 0.0;
    assert_int_equal(run(&team, &now, 3, 2, 50), 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_team_makes_room_and_takes_it_back),
        cmocka_unit_test(long_kernels_keep_all_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
