/* Timing steps, for choosing and comparing the ways to take them. */
#ifndef HALOCLINE_RUN_TIMING_H
#define HALOCLINE_RUN_TIMING_H

#include "run/state.h"

struct spread {
    double min, median, max;
};

/* Sorts the values. */
struct spread spread_of(double *values, int64_t count);

/* These are collective, and give all ranks the slowest one's time for each step. */
double time_steps(struct state *state, int64_t steps, enum step_parts parts);
/* After a warm-up, takes whole cycles of `depth` steps for about that many seconds. */
double time_briefly(struct state *state, int64_t depth, double seconds);

#endif
