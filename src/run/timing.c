#include "run/timing.h"

#include "base/system.h"
#include "base/world.h"

#include <math.h>
#include <stdlib.h>

#define MOST_BRIEF_CYCLES 1000.0

static int ascending(const void *a, const void *b)
{
    const double difference = *(const double *)a - *(const double *)b;
    return (difference > 0.0) - (difference < 0.0);
}

struct spread spread_of(double *values, int64_t count)
{
    qsort(values, (size_t)count, sizeof(double), ascending);
    return (struct spread){values[0], 0.5 * (values[(count - 1) / 2] + values[count / 2]),
                           values[count - 1]};
}

double time_steps(struct state *state, int64_t steps, enum step_parts parts)
{
    world_barrier();
    const double began = clock_seconds();
    (void)state_rehearse(state, steps, parts, NULL);
    return world_max(clock_seconds() - began) / (double)steps;
}

double time_briefly(struct state *state, int64_t depth, double seconds)
{
    (void)time_steps(state, depth, STEP_WHOLE);
    const double first = time_steps(state, depth, STEP_WHOLE);
    const int64_t cycles = (int64_t)fmin(MOST_BRIEF_CYCLES, seconds / (first * (double)depth));
    return cycles < 2 ? first : time_steps(state, cycles * depth, STEP_WHOLE);
}
