#include "run/equilibrium.h"

#include "case/pace.h"
#include "core/collectives.h"

#include <math.h>
#include <stdlib.h>

#define PIECE_CELLS (INT64_C(1) << 18)

void equilibrium_list_variables(struct equilibrium *e, struct restart_variables *variables)
{
    if (!e->year_steps)
        return;
    restart_variables_add(variables, "years", "from", &e->from, NULL);
    restart_variables_add(variables, "years", "until", &e->until, NULL);
    restart_variables_add(variables, "years", "drift", &e->drift, NULL);
    restart_variables_add(variables, "sum", "this_year", NULL, &e->year);
    restart_variables_add(variables, "sum", "last_year", NULL, &e->last_year);
}

void equilibrium_open(struct equilibrium *e, struct state *state,
                      const struct restart_source *start)
{
    *e = (struct equilibrium){.state = state,
                              .end = state->plan->steps,
                              .from = (double)state->step,
                              .until = (double)state->step,
                              .drift = INFINITY};
    if (state->plan->settings.steady_within == 0.0)
        return;
    e->year_steps = llround(YEAR_SECONDS / state->plan->dt);
    state_allocate(state, &e->year);
    state_allocate(state, &e->last_year);
    e->sum = (struct running_sum){
        .what = OBSERVE_STATE, .cells = &e->year, .next = state->integrator->sums};
    state->integrator->sums = &e->sum;
    struct restart_variables variables = {.state = state};
    equilibrium_list_variables(e, &variables);
    (void)restart_variables_restore(&variables, start); /* else it watches from here on */
}

void equilibrium_close(struct equilibrium *e)
{
    array_release(&e->year, e->state->plan->device);
    array_release(&e->last_year, e->state->plan->device);
}

int64_t equilibrium_next(const struct equilibrium *e)
{
    return e->year_steps ? round_up(e->state->step + 1, e->year_steps) : INT64_MAX;
}

static double largest_difference(const struct equilibrium *e)
{
    const struct plan *plan = e->state->plan;
    const struct box own = tile_extent(&plan->tile, 0);
    const int64_t rows = min64(own.y1, max64(1, PIECE_CELLS / own.x1));
    double *now = allocate((size_t)(2 * rows * own.x1), sizeof(double));
    double *before = now + rows * own.x1;
    double largest = 0.0;
    for (int64_t b = 0; b < box_blocks(own, own.x1, rows); b++) {
        const struct box piece = box_block(own, own.x1, rows, b);
        array_download(&e->year, plan->device, e->state->integrator->stream, piece, now);
        array_download(&e->last_year, plan->device, e->state->integrator->stream, piece, before);
        for (int64_t k = 0; k < box_cells(piece); k++)
            largest = isfinite(now[k]) ? fmax(largest, fabs(now[k] - before[k])) : INFINITY;
    }
    free(now);
    return ranks_max(plan->context, largest);
}

/* Whether the forcing changes in the two years that were compared, or later up to time.end. */
static bool forcing_changes(const struct equilibrium *e)
{
    const struct plan *plan = e->state->plan;
    return !pace_is_yearly(&plan->model, (e->until - 2.0 * (double)e->year_steps) * plan->dt,
                           (double)e->end * plan->dt);
}

/* A deep layer keeps a drift going for so many years. */
static double years_of_drift(const struct equilibrium *e)
{
    return fmax(1.0, e->state->plan->validation.deep_memory / YEAR_SECONDS);
}

bool equilibrium_is_met(const struct equilibrium *e)
{
    return e->drift * years_of_drift(e) <= e->state->plan->settings.steady_within &&
           !forcing_changes(e);
}

bool equilibrium_look(struct equilibrium *e)
{
    const double step = (double)e->state->step;
    if (!e->year_steps || e->state->step % e->year_steps)
        return false;
    if (step > e->until) {
        if (step - e->from >= 2.0 * (double)e->year_steps)
            e->drift = largest_difference(e) / (double)e->year_steps;
        const struct array ended = e->year;
        e->year = e->last_year;
        e->last_year = ended;
        state_clear(e->state, &e->year);
        e->until = step;
    }
    return equilibrium_is_met(e);
}

void equilibrium_tell(const struct equilibrium *e)
{
    const struct context *context = e->state->plan->context;
    if (!e->year_steps)
        return;
    if (isinf(e->drift))
        notice(context,
               "warning: time.end came before two whole years, which time.steady_within needs");
    else if (forcing_changes(e))
        notice(context,
               "warning: not steady at time.end: %s was still changing, and an annual mean moved "
               "by %.3g in a year",
               problem_changes(&e->state->plan->model.problem) ? "the forcing" : "CO2", e->drift);
    else if (!equilibrium_is_met(e))
        notice(
            context,
            "warning: not yet steady at time.end: an annual mean still moved by %.3g in a year%s",
            e->drift,
            years_of_drift(e) > 1.0
                ? label_format(", and the deep layer keeps that up for %.3g years",
                               years_of_drift(e))
                      .chars
                : "");
    else
        report(context, "steady   no annual mean moved by more than %.3g in the last year",
               e->drift);
}
