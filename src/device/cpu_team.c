#include "device/cpu_team.h"

#include <math.h>
#include <stdbool.h>

/* A thread that shares its core is preempted over a hundred times a second. */
#define MOST_PREEMPTIONS_A_SECOND 60.0
/* Longer kernels share out their work well enough among threads of unequal speed. */
#define SHORT_KERNEL_SECONDS 0.004
#define SHORTEST_PAUSE 0.1
#define LONGEST_PAUSE 10.0

struct team team_of(int threads)
{
    return (struct team){.full = threads, .size = threads, .pause = SHORTEST_PAUSE};
}

void team_adapt(struct team *team, struct team_period period)
{
    const double seconds = period.ended - period.began;
    const bool crowded = (double)period.preemptions > MOST_PREEMPTIONS_A_SECOND * seconds &&
                         seconds < SHORT_KERNEL_SECONDS * (double)period.kernels;
    if (crowded && team->size > 1) {
        if (team->size == team->full) {
            team->next_try = period.ended + team->pause;
            team->pause = fmin(4.0 * team->pause, LONGEST_PAUSE);
        }
        team->size -= (team->size + 3) / 4;
    } else if (team->size == team->full) {
        team->pause = SHORTEST_PAUSE;
    } else if (period.ended >= team->next_try) {
        team->size = team->full;
    }
}
