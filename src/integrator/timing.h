/* Timing steps, for choosing and comparing the ways to take them. */
#ifndef HALOCLINE_INTEGRATOR_TIMING_H
#define HALOCLINE_INTEGRATOR_TIMING_H

#include "integrator/integrator.h"

struct spread {
    double min, median, max;
    /* Of fewer than four values, it is as far above the median as the least is below, at most. */
    double upper_quartile;
};

/* Sorts the values. */
struct spread spread_of(double *values, int64_t count);

/* The calls do what integrator_timed_steps and integrator_prepare do, on `owner`. */
struct timed_work {
    const struct context *context;
    double (*take)(void *owner, int64_t steps, enum step_parts, struct phase_clock *);
    void *owner;
    void (*prepare)(void *owner, enum step_parts); /* may be NULL */
};

struct timed_work integrator_work(struct integrator *integrator);

/* These are collective, and give all ranks the slowest one's time for each step. */
double time_steps(struct timed_work work, int64_t steps, enum step_parts parts);
/* After a warm-up, takes whole cycles of `depth` steps for about that many seconds. */
double time_briefly(struct timed_work work, int64_t depth, double seconds);

#endif
