#include "run/state.h"

#include "base/system.h"
#include "base/world.h"
#include "io/checkpoint.h"
#include "model/assemble.h"
#include "run/tune.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define BAND_CELLS (INT64_C(1) << 22)

void state_create(struct state *state, struct plan *plan)
{
    const size_t cells = (size_t)box_cells(plan->tile.cells);
    const int every = plan->settings.output_every.kind;
    /* Pinning shortens every copy, but is only worth its own time if there will be many. */
    *state = (struct state){.plan = plan,
                            .host_step = -1,
                            .host_is_pinned = plan->device_kind != DEVICE_CPU &&
                                              (every == SPAN_STEPS || every == SPAN_TIME)};
    state->host = state->host_is_pinned ? plan->device->ops->allocate(plan->device, MEMORY_PINNED,
                                                                      cells * sizeof(double))
                                        : allocate(cells, sizeof(double));
}

static struct label place_of(const struct plan *plan, int64_t cell)
{
    const int64_t nx = plan->model.grid->cells[AXIS_X];
    return grid_place(plan->model.grid, cell % nx, cell / nx);
}

static int64_t global_index(const struct plan *plan, int64_t i, int64_t j)
{
    return (plan->tile.cells.y0 + j) * plan->model.grid->cells[AXIS_X] + plan->tile.cells.x0 + i;
}

/* Files mark a cell that is left out with NaN, and the device with 0. */
static bool adopt_loaded(struct state *state, const char *path, struct error *error)
{
    const struct plan *plan = state->plan;
    const struct box own = tile_extent(&plan->tile, 0);
    int64_t first = INT64_MAX;
#pragma omp parallel for reduction(min : first) if (box_cells(own) > 16384)
    for (int64_t j = 0; j < own.y1; j++)
        for (int64_t i = 0; i < own.x1; i++) {
            const int64_t k = box_index(own, i, j);
            const bool in_use = !plan->op.in_use || plan->op.in_use[k];
            if (in_use == (bool)isnan(state->host[k]))
                first = min64(first, global_index(plan, i, j));
            if (!in_use)
                state->host[k] = 0.0;
        }
    first = world_min_integer(first);
    return first == INT64_MAX ||
           error_set(error,
                     "the cells in use, which model.mask and missing data in model.initial decide, "
                     "must be those of %s, but differ at %s",
                     path, place_of(plan, first).chars);
}

static void keep_row_gain(struct state *state)
{
    const struct plan *plan = state->plan;
    const struct array *gain = &plan->op.term[TERM_GAIN];
    const struct box rows = {0, 2, 0, box_height(plan->tile.cells)};
    state->row_gain = allocate((size_t)box_cells(rows), sizeof(double));
    array_download(gain, plan->device, state->stream, rows, state->row_gain);
    array_prefetch(gain, plan->device, state->stream, false);
}

bool state_start(struct state *state, const char *loaded_from, int64_t step, struct error *error)
{
    struct plan *plan = state->plan;
    struct device *device = plan->device;
    state->step = step;
    state->stream = device->ops->stream_create(device, false);
    operator_allocate(&plan->op, device, state->stream, plan->stepping.memory);
    const struct assembly job = {.model = &plan->model,
                                 .survey = &plan->survey,
                                 .tile = &plan->tile,
                                 .dt = plan->dt,
                                 .device = device,
                                 .stream = state->stream,
                                 .op = &plan->op,
                                 .initial = loaded_from ? NULL : state->host};
    if (!error_agree(assemble(&job, error), error) ||
        (loaded_from && !adopt_loaded(state, loaded_from, error)))
        return false;

    if (!plan->op.kind.by_cell[TERM_GAIN])
        keep_row_gain(state);
    struct stepping how = plan->stepping;
    const bool tunes = how.mode == &halo_auto;
    if (tunes)
        how.mode = halo_default_mode(plan->device_kind);
    state->stepper = stepper_create(device, &plan->op, &plan->tile, how);
    if (tunes) {
        state_upload(state, state->host); /* real values, since zeros run faster */
        plan_adopt(plan, tune(state->stepper, plan, plan->auto_depths));
        plan->tuned = true;
        stepper_change(state->stepper, plan->stepping);
    }
    state_upload(state, state->host);
    return true;
}

void state_upload(struct state *state, const double *tile)
{
    struct device *device = state->plan->device;
    const struct array *array = stepper_state(state->stepper);
    array_upload(array, device, state->stream, tile_extent(&state->plan->tile, 0), tile);
    array_prefetch(array, device, state->stream, false);
    device->ops->synchronize(device);
}

void state_advance(struct state *state, int64_t steps)
{
    stepper_advance(state->stepper, steps);
    state->step += steps;
}

static struct tally_row row_of(const struct state *state, int64_t j)
{
    const struct plan *plan = state->plan;
    const int64_t width = box_width(plan->tile.cells);
    return (struct tally_row){.values = state->host + j * width,
                              .in_use = plan->op.in_use ? plan->op.in_use + j * width : NULL,
                              .count = width,
                              .first = global_index(plan, 0, j),
                              .area = grid_area(plan->model.grid, plan->tile.cells.y0 + j),
                              .capacity =
                                  state->row_gain ? plan->dt / state->row_gain[2 * j] : 0.0};
}

/* Only the heat if the band's `gain` is given; else all the rest. */
static void tally_band(struct state *state, struct box band, const double *gain, int threads)
{
    (void)threads; /* without OpenMP */
#pragma omp parallel if (threads > 1 && box_cells(band) > 16384)
    {
        struct tally part = tally_empty();
#pragma omp for nowait
        for (int64_t j = band.y0; j < band.y1; j++) {
            const struct tally_row row = row_of(state, j);
            if (gain)
                tally_add_heat(&part, &row, state->plan->dt, gain + box_index(band, 0, j));
            else
                tally_add_row(&part, &row);
        }
#pragma omp critical(tally)
        tally_merge(&state->tally, &part);
    }
}

static void download(struct state *state, const struct array *array, struct box box, double *host)
{
    const double began = clock_seconds();
    array_download(array, state->plan->device, state->stream, box, host);
    state->copy_seconds += clock_seconds() - began;
}

/* A gain for each cell is only on the device, out of a worker's reach, and would take a second
 * tile on the host. */
static void tally_heat_by_cell(struct state *state)
{
    const struct plan *plan = state->plan;
    const struct box own = tile_extent(&plan->tile, 0);
    const int64_t rows = min64(own.y1, max64(1, BAND_CELLS / own.x1));
    double *gain = allocate((size_t)(own.x1 * rows), sizeof(double));
    for (int64_t b = 0; b < box_blocks(own, own.x1, rows); b++) {
        const struct box band = box_block(own, own.x1, rows, b);
        download(state, &plan->op.term[TERM_GAIN], band, gain);
        tally_band(state, band, gain, world_threads());
    }
    free(gain);
    array_prefetch(&plan->op.term[TERM_GAIN], plan->device, state->stream, false);
    plan->device->ops->synchronize(plan->device);
}

void state_copy_to_host(struct state *state)
{
    const struct plan *plan = state->plan;
    struct device *device = plan->device;
    const struct array *array = stepper_state(state->stepper);
    const double began = clock_seconds();

    /* No kernel on any stream may still be writing what goes into a file. */
    device->ops->synchronize(device);
    array_prefetch(array, device, state->stream, true);
    array_download(array, device, state->stream, tile_extent(&plan->tile, 0), state->host);
    array_prefetch(array, device, state->stream, false);
    device->ops->synchronize(device);
    state->copy_seconds += clock_seconds() - began;

    state->host_step = -1;
    state->tally = tally_empty();
    if (!state->row_gain)
        tally_heat_by_cell(state);
}

void state_tally(struct state *state, int threads)
{
    tally_band(state, tile_extent(&state->plan->tile, 0), NULL, threads);
}

bool state_conclude(struct state *state, int64_t copied_step, struct error *error)
{
    struct tally *tally = &state->tally;
    tally_over_ranks(tally);
    if (tally->first_not_finite < INT64_MAX)
        return error_set(error,
                         "by step %" PRId64
                         " the %s is no longer finite, such as at %s; earlier results are intact",
                         copied_step, state->plan->settings.variable,
                         place_of(state->plan, tally->first_not_finite).chars);
    state->statistics = (struct statistics){.min = tally->min,
                                            .max = tally->max,
                                            .mean = exact_sum_value(&tally->weighted) /
                                                    exact_sum_value(&tally->area),
                                            .total = exact_sum_value(&tally->heat),
                                            .checksum = checksum_text(tally->checksum)};
    state->host_step = copied_step;
    return true;
}

void state_fetch(struct state *state)
{
    if (state->host_step == state->step)
        return;
    state_copy_to_host(state);
    state_tally(state, world_threads());
    struct error error;
    if (!state_conclude(state, state->step, &error))
        fail("%s", error.message);
}

void state_destroy(struct state *state)
{
    struct plan *plan = state->plan;
    if (state->stepper)
        stepper_destroy(state->stepper);
    operator_release(&plan->op, plan->device);
    if (state->stream)
        plan->device->ops->stream_destroy(plan->device, state->stream);
    if (state->host_is_pinned)
        plan->device->ops->release(plan->device, MEMORY_PINNED, state->host);
    else
        free(state->host);
    free(state->row_gain);
}
