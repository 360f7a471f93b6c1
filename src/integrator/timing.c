#include "integrator/timing.h"

#include "core/collectives.h"
#include "system/system.h"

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
    const double median = 0.5 * (values[(count - 1) / 2] + values[count / 2]);
    const double max = values[count - 1];
    return (struct spread){values[0], median, max,
                           count < 4 ? fmin(max, 2.0 * median - values[0])
                                     : values[count - 1 - count / 4]};
}

static double take_steps(void *integrator, int64_t steps, enum step_parts parts,
                         struct phase_clock *clock)
{
    return integrator_timed_steps(integrator, steps, parts, clock);
}

static void prepare_steps(void *integrator, enum step_parts parts)
{
    integrator_prepare(integrator, parts);
}

struct timed_work integrator_work(struct integrator *integrator)
{
    return (struct timed_work){integrator->device->context, take_steps, integrator, prepare_steps};
}

double time_steps(struct timed_work work, int64_t steps, enum step_parts parts)
{
    if (work.prepare)
        work.prepare(work.owner, parts);
    ranks_barrier(work.context);
    const double began = clock_seconds();
    (void)work.take(work.owner, steps, parts, NULL);
    return ranks_max(work.context, clock_seconds() - began) / (double)steps;
}

double time_briefly(struct timed_work work, int64_t depth, double seconds)
{
    (void)time_steps(work, depth, STEP_WHOLE);
    const double first = time_steps(work, depth, STEP_WHOLE);
    const int64_t cycles = (int64_t)fmin(MOST_BRIEF_CYCLES, seconds / (first * (double)depth));
    return cycles < 2 ? first : time_steps(work, cycles * depth, STEP_WHOLE);
}
