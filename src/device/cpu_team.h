/* How many threads the cpu device's kernels use. A short kernel waits a whole time slice for a
 * thread that has lost its core to another program. So while threads keep losing theirs, the team
 * shrinks, and now and then it tries its full size again. Private to this folder. */
#ifndef HALOCLINE_DEVICE_CPU_TEAM_H
#define HALOCLINE_DEVICE_CPU_TEAM_H

#include <stdint.h>

#define TEAM_SECONDS_BETWEEN_LOOKS 0.04

struct team {
    int full, size;
    double pause, next_try; /* seconds, and a time */
};

/* What happened between two looks. */
struct team_period {
    double began, ended;
    int64_t kernels, preemptions;
};

struct team team_of(int threads);
void team_adapt(struct team *team, struct team_period period);

#endif
