/* The implicit and steady schemes, and every scheme of the energy balance. */
#include "model/assemble_band.h"
#include "model/climate.h"
#include "run/engine.h"
#include "solver/anchors.h"

#include <inttypes.h>
#include <stdlib.h>

static double radiation_at(const void *context, double seconds, double *sun)
{
    const struct plan *plan = context;
    const struct box rows = plan->tile.cells;
    climate_insolation(plan->model.climate, seconds, rows.y0, box_height(rows), sun);
    return climate_forcing(plan->model.climate, seconds);
}

static struct exchange_setup halo_of(struct stepping how)
{
    return (struct exchange_setup){how.mode, 1, how.link};
}

static bool has_one_steady_state(const struct state *state, struct error *error)
{
    const struct plan *plan = state->plan;
    const struct adrift adrift = anchors_find_adrift(&plan->band, plan->device, state->stream);
    if (adrift.count == 0)
        return true;
    error_write(error,
                "there is no unique steady state: %" PRId64 " cell%s, such as at %s, reach neither "
                "a fixed boundary nor any %s; add one of these, mask those cells, or step in time",
                adrift.count, adrift.count == 1 ? "" : "s",
                grid_place_of(plan->model.grid, adrift.first).chars,
                plan->model.climate ? "radiation.b" : "damping");
    return settings_blame(&plan->settings, "time.scheme", error);
}

static bool bands_start(struct state *state, struct stepping how, double *initial,
                        struct error *error)
{
    struct plan *plan = state->plan;
    const struct settings *settings = &plan->settings;
    band_allocate(&plan->band, plan->device, state->stream, how.memory, plan->survey.kind.masked);
    if (!error_agree(
            assemble_band(&plan->model, plan->device, state->stream, &plan->band, initial, error),
            error) ||
        (settings->scheme == SCHEME_STEADY && !has_one_steady_state(state, error)))
        return false;
    state->in_use = plan->band.in_use;
    state->heat = &plan->band.term[BAND_MASS];
    state->areas = allocate((size_t)box_height(plan->tile.cells), sizeof(double));
    for (int64_t j = 0; j < box_height(plan->tile.cells); j++)
        state->areas[j] = grid_area(plan->model.grid, plan->tile.cells.y0 + j);

    const struct implicit_setup setup = {.halo = halo_of(how),
                                         .memory = how.memory,
                                         .rows = plan->model.grid->cells[AXIS_Y],
                                         .tolerance = settings->tolerance,
                                         .areas = state->areas,
                                         .radiation = {radiation_at, plan, settings->ice_feedback,
                                                       settings->ice_albedo, settings->ice_below}};
    state->solver = implicit_create(plan->device, &plan->band, setup);
    implicit_prepare(state->solver);
    return true;
}

static void bands_stop(struct state *state)
{
    if (state->solver)
        implicit_destroy(state->solver);
    band_release(&state->plan->band, state->plan->device);
    free(state->areas);
}

static const struct array *bands_array(const struct state *state)
{
    return implicit_state(state->solver);
}

static _Noreturn void give_up(const struct state *state, int64_t step, const struct error *error)
{
    const struct grid *grid = state->plan->model.grid;
    const int64_t cell = implicit_overflow_cell(state->solver);
    fail("in step %" PRId64 ", %s%s%s; earlier results are intact", step + 1, error->message,
         cell < 0 ? "" : ", and change fastest at ",
         cell < 0 ? "" : grid_place_of(grid, cell).chars);
}

static void take_steps(struct state *state, int64_t first, int64_t steps, struct running_sum *sums)
{
    const struct plan *plan = state->plan;
    for (int64_t step = first; step < first + steps; step++) {
        const double seconds = plan_seconds(plan, step);
        struct error error;
        if (plan->settings.scheme == SCHEME_EXPLICIT)
            implicit_step_forward(state->solver, seconds, plan->dt, sums);
        else if (plan->settings.scheme == SCHEME_STEADY
                     ? !implicit_steady(state->solver, seconds, &error)
                     : !implicit_step_summing(state->solver, seconds, plan->dt, step == 0, sums,
                                              &error))
            give_up(state, step, &error);
    }
}

static void bands_advance(struct state *state, int64_t steps)
{
    take_steps(state, state->step, steps, state->sums);
}

static void bands_change(struct state *state, struct stepping how)
{
    implicit_change_halo(state->solver, halo_of(how));
}

/* A solve without its exchanges would be another solve, so there are no parts. A run's first step
 * is unlike the rest, so it is never the one that is timed. */
static double bands_rehearse(struct state *state, int64_t steps, enum step_parts parts,
                             struct phase_clock *clock)
{
    (void)parts;
    const double before = implicit_watch(state->solver, clock);
    if (state->plan->settings.scheme != SCHEME_STEADY)
        take_steps(state, max64(1, state->step), steps, NULL);
    else /* from the same start each time, or all but the first would have nothing to do */
        for (int64_t k = 0; k < steps; k++) {
            state_upload(state, state->host);
            take_steps(state, 0, 1, NULL);
        }
    return implicit_watch(state->solver, NULL) - before;
}

const struct engine engine_bands = {bands_start,   bands_stop,   bands_array,
                                    bands_advance, bands_change, bands_rehearse};
