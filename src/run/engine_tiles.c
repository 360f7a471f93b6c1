/* Explicit diffusion. */
#include "model/assemble.h"
#include "run/engine.h"

static void keep_row_gain(struct state *state)
{
    const struct plan *plan = state->plan;
    const struct array *gain = &plan->op.term[TERM_GAIN];
    const struct box rows = {0, 2, 0, box_height(plan->tile.cells)};
    state->row_gain = allocate((size_t)box_cells(rows), sizeof(double));
    array_download(gain, plan->device, state->stream, rows, state->row_gain);
    array_prefetch(gain, plan->device, state->stream, false);
}

static bool tiles_start(struct state *state, struct stepping how, double *initial,
                        struct error *error)
{
    struct plan *plan = state->plan;
    operator_allocate(&plan->op, plan->device, state->stream, how.memory);
    const struct assembly job = {.model = &plan->model,
                                 .survey = &plan->survey,
                                 .tile = &plan->tile,
                                 .dt = plan->dt,
                                 .device = plan->device,
                                 .stream = state->stream,
                                 .op = &plan->op,
                                 .initial = initial};
    if (!error_agree(assemble(&job, error), error))
        return false;
    state->in_use = plan->op.in_use;
    state->heat = &plan->op.term[TERM_GAIN];
    state->heat_dt = plan->dt;
    if (!plan->op.kind.by_cell[TERM_GAIN])
        keep_row_gain(state);
    state->stepper = stepper_create(plan->device, &plan->op, &plan->tile, how);
    return true;
}

static void tiles_stop(struct state *state)
{
    if (state->stepper)
        stepper_destroy(state->stepper);
    operator_release(&state->plan->op, state->plan->device);
}

static const struct array *tiles_array(const struct state *state)
{
    return stepper_state(state->stepper);
}

static void tiles_advance(struct state *state, int64_t steps)
{
    stepper_advance(state->stepper, steps);
}

static void tiles_change(struct state *state, struct stepping how)
{
    stepper_change(state->stepper, how);
}

static double tiles_rehearse(struct state *state, int64_t steps, enum step_parts parts,
                             struct phase_clock *clock)
{
    return stepper_rehearse(state->stepper, steps, parts, clock);
}

const struct engine engine_tiles = {tiles_start,   tiles_stop,   tiles_array,
                                    tiles_advance, tiles_change, tiles_rehearse};
