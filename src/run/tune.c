/* All modes meet at one depth. The best few then meet at every depth, several times in turn, and
 * each counts with its best time, since a disturbance only ever slows. */
#include "run/tune.h"

#include "run/resources.h"
#include "run/timing.h"

#include <math.h>
#include <stdlib.h>

#define SECONDS_PER_TRY 0.02
#define FINALISTS 3
#define FINAL_ROUNDS 2

struct entrant {
    struct stepping how;
    double seconds;
};

static int fastest_first(const void *a, const void *b)
{
    const double difference =
        ((const struct entrant *)a)->seconds - ((const struct entrant *)b)->seconds;
    return (difference > 0.0) - (difference < 0.0);
}

static void race(struct state *state, struct entrant *entrants, int count, int rounds)
{
    for (int k = 0; count > 1 && k < rounds * count; k++) {
        struct entrant *entrant = &entrants[k % count];
        state_change(state, entrant->how);
        entrant->seconds =
            fmin(entrant->seconds, time_briefly(state, entrant->how.depth, SECONDS_PER_TRY));
    }
    qsort(entrants, (size_t)count, sizeof *entrants, fastest_first);
}

struct stepping tune(struct state *state, struct depths depths)
{
    const struct plan *plan = state->plan;
    const struct halo_site site = resources_site(plan);
    struct entrant heat[HALO_MODES];
    int modes = 0;
    for (int m = 0; m < HALO_MODES; m++) {
        struct error unusable;
        if (halo_modes[m] == &halo_auto || !halo_check(halo_modes[m], &site, &unusable))
            continue;
        heat[modes] = (struct entrant){plan->stepping, INFINITY};
        heat[modes].how.mode = halo_modes[m];
        heat[modes++].how.depth = depths.each[depths.count / 2];
    }
    race(state, heat, modes, 1);

    struct entrant final[FINALISTS * MOST_AUTO_DEPTHS];
    int count = 0;
    for (int m = 0; m < modes && m < FINALISTS; m++)
        for (int d = 0; d < depths.count; d++) {
            final[count] = (struct entrant){heat[m].how, INFINITY};
            final[count++].how.depth = depths.each[d];
        }
    race(state, final, count, FINAL_ROUNDS);
    return final[0].how;
}
