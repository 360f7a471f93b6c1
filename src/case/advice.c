#include "case/advice.h"

#include "case/schedule.h"
#include "integrator/exponential.h"

#include <math.h>

/* Costs are in explicit steps, roughly. */
#define COST_OF_SWEEP 2.0
#define COST_OF_SOLVE_ON_GPU 750.0
#define COST_OF_SOLVE_ON_CPU 150.0

#define FAR_FASTER 4.0
#define FEWEST_UPDATES 1e9 /* about a second of one core */

static double cost_of_solves(const struct plan *plan, int solves)
{
    return solves *
           (plan->device_kind == DEVICE_CUDA ? COST_OF_SOLVE_ON_GPU : COST_OF_SOLVE_ON_CPU);
}

static double cost_of_run(const struct plan *plan)
{
    const struct scheme *scheme = plan->settings.scheme;
    const double each = scheme->solves ? cost_of_solves(plan, scheme->solves)
                        : plan->sweeps ? COST_OF_SWEEP * (double)plan->sweeps
                                       : 1.0;
    return each * (double)plan->steps;
}

/* With a step from each snapshot to the next. INFINITY if the scheme would warn of that. */
static double cost_of_exponential(const struct plan *plan, double steps)
{
    const double dt = (double)plan->steps * plan->dt / steps;
    const double limit = plan->validation.stability_limit;
    if (plan->settings.average || dt > EXPONENTIAL_EXACT_LIMITS * limit)
        return INFINITY;
    return COST_OF_SWEEP * steps * (double)exponential_sweeps(dt, limit, plan->settings.tolerance);
}

void advice_of_faster_scheme(const struct plan *plan)
{
    const struct settings *settings = &plan->settings;
    const double cost = cost_of_run(plan);
    if (settings->kind != MODEL_DIFFUSION || settings->scheme->is_steady ||
        problem_changes(&plan->model.problem) ||
        cost * (double)box_cells(grid_box(plan->model.grid)) < FEWEST_UPDATES)
        return;
    const double stops =
        fmax(1.0, (double)schedule_snapshots(settings->output_every, plan->dt, plan->steps) - 1.0);
    const double exponential = cost_of_exponential(plan, stops);
    const double implicit = plan->model.grid->fold.kind ? INFINITY
                            : settings->scheme->solves
                                ? cost
                                : cost_of_solves(plan, 2) * fmax(IMPLICIT_STEPS_IN_A_RUN, stops);
    if (cost > FAR_FASTER * fmin(exponential, implicit))
        notice(
            plan->context,
            "warning: time.scheme = %s with time.step = auto would be roughly %.0f times as fast%s",
            exponential <= implicit ? "exponential" : "implicit",
            cost / fmin(exponential, implicit),
            settings->end.kind == SPAN_STEPS || settings->output_every.kind == SPAN_STEPS
                ? ", with time.end and output.every given as durations"
                : "");
}
