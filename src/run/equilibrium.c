#include "run/equilibrium.h"

#include "base/world.h"

#include <math.h>
#include <stdlib.h>

#define PIECE_CELLS (INT64_C(1) << 18)

void equilibrium_carry(struct equilibrium *e, struct carried *carried)
{
    if (!e->year_steps)
        return;
    carried_add(carried, "years", "from", &e->from, NULL);
    carried_add(carried, "years", "until", &e->until, NULL);
    carried_add(carried, "years", "drift", &e->drift, NULL);
    carried_add(carried, "sum", "this_year", NULL, &e->year);
    carried_add(carried, "sum", "last_year", NULL, &e->last_year);
}

void equilibrium_open(struct equilibrium *e, struct state *state, const struct origin *origin)
{
    *e = (struct equilibrium){.state = state,
                              .from = (double)state->step,
                              .until = (double)state->step,
                              .drift = INFINITY};
    if (state->plan->settings.steady_within == 0.0)
        return;
    e->year_steps = llround(YEAR_SECONDS / state->plan->dt);
    state_allocate(state, &e->year);
    state_allocate(state, &e->last_year);
    e->sum = (struct running_sum){.what = OBSERVE_STATE, .cells = &e->year, .next = state->sums};
    state->sums = &e->sum;
    struct carried carried = {.state = state};
    equilibrium_carry(e, &carried);
    (void)carried_restore(&carried, origin); /* else it watches from here on */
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
        array_download(&e->year, plan->device, e->state->stream, piece, now);
        array_download(&e->last_year, plan->device, e->state->stream, piece, before);
        for (int64_t k = 0; k < box_cells(piece); k++)
            largest = isfinite(now[k]) ? fmax(largest, fabs(now[k] - before[k])) : INFINITY;
    }
    free(now);
    return world_max(largest);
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
    return e->drift <= e->state->plan->settings.steady_within;
}
