#include "run/state.h"

#include "base/system.h"
#include "base/world.h"
#include "io/checkpoint.h"
#include "run/engine.h"
#include "run/tune.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define BAND_CELLS (INT64_C(1) << 20)

void state_create(struct state *state, struct plan *plan)
{
    const size_t cells = (size_t)box_cells(plan->tile.cells);
    const int every = plan->settings.output_every.kind;
    /* Pinning shortens every copy, but is only worth its own time if there will be many. */
    *state =
        (struct state){.plan = plan,
                       .engine = settings_in_bands(&plan->settings) ? &engine_bands : &engine_tiles,
                       .host_step = -1,
                       .host_is_pinned = plan->device_kind != DEVICE_CPU &&
                                         (every == SPAN_STEPS || every == SPAN_TIME)};
    state->host = state->host_is_pinned ? plan->device->ops->allocate(plan->device, MEMORY_PINNED,
                                                                      cells * sizeof(double))
                                        : allocate(cells, sizeof(double));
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
            const bool in_use = !state->in_use || state->in_use[k];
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
                     path, grid_place_of(plan->model.grid, first).chars);
}

bool state_start(struct state *state, const char *loaded_from, int64_t step, struct error *error)
{
    struct plan *plan = state->plan;
    state->step = step;
    state->stream = plan->device->ops->stream_create(plan->device, false);
    struct stepping how = plan->stepping;
    const bool tunes = how.mode == &halo_auto;
    if (tunes)
        how.mode = halo_default_mode(plan->device_kind);
    if (!state->engine->start(state, how, loaded_from ? NULL : state->host, error) ||
        (loaded_from && !adopt_loaded(state, loaded_from, error)))
        return false;
    if (tunes) {
        state_upload(state, state->host); /* real values, since zeros run faster */
        plan_adopt(plan, tune(state, plan->auto_depths));
        plan->tuned = true;
        state_change(state, plan->stepping);
    }
    state_upload(state, state->host);
    return true;
}

void state_allocate(struct state *state, struct array *array)
{
    const struct plan *plan = state->plan;
    *array = band_array(box_width(plan->tile.cells), box_height(plan->tile.cells));
    array_allocate(array, plan->device, state->stream, plan->stepping.memory);
    plan->device->ops->synchronize(plan->device);
}

void state_clear(struct state *state, const struct array *array)
{
    struct device *device = state->plan->device;
    device->ops->clear(device, state->stream, array->memory, (size_t)array->bytes);
    device->ops->synchronize(device);
}

void state_put(struct state *state, const struct array *array, const double *tile)
{
    struct device *device = state->plan->device;
    array_upload(array, device, state->stream, tile_extent(&state->plan->tile, 0), tile);
    array_prefetch(array, device, state->stream, false);
    device->ops->synchronize(device);
}

void state_get(struct state *state, const struct array *array, double *tile)
{
    struct device *device = state->plan->device;
    const double began = clock_seconds();
    /* No kernel on any stream may still be writing what goes into a file. */
    device->ops->synchronize(device);
    array_prefetch(array, device, state->stream, true);
    array_download(array, device, state->stream, tile_extent(&state->plan->tile, 0), tile);
    array_prefetch(array, device, state->stream, false);
    device->ops->synchronize(device);
    state->copy_seconds += clock_seconds() - began;
}

void state_upload(struct state *state, const double *tile)
{
    state_put(state, state->engine->array(state), tile);
}

void state_advance(struct state *state, int64_t steps)
{
    state->engine->advance(state, steps);
    state->step += steps;
}

void state_change(struct state *state, struct stepping how)
{
    state->engine->change(state, how);
}

double state_rehearse(struct state *state, int64_t steps, enum step_parts parts,
                      struct phase_clock *clock)
{
    return state->engine->rehearse(state, steps, parts, clock);
}

double state_area(const struct state *state)
{
    const struct box own = tile_extent(&state->plan->tile, 0);
    struct exact_sum area = {0};
    for (int64_t j = 0; j < own.y1; j++) {
        int64_t count = own.x1;
        for (int64_t i = 0; state->in_use && i < own.x1; i++)
            count -= !state->in_use[box_index(own, i, j)];
        exact_sum_add_copies(&area, state->areas[j], count);
    }
    exact_sum_over_ranks(&area);
    return exact_sum_value(&area);
}

static struct tally_row row_of(const struct state *state, int64_t j)
{
    const struct plan *plan = state->plan;
    const int64_t width = box_width(plan->tile.cells);
    return (struct tally_row){.values = state->host + j * width,
                              .in_use = state->in_use ? state->in_use + j * width : NULL,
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
                tally_add_heat(&part, &row, state->heat_dt, gain + box_index(band, 0, j));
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
        download(state, state->heat, band, gain);
        tally_band(state, band, gain, world_threads());
    }
    free(gain);
    array_prefetch(state->heat, plan->device, state->stream, false);
    plan->device->ops->synchronize(plan->device);
}

static void copy_array_to_host(struct state *state, const struct array *array, double steps)
{
    state_get(state, array, state->host);
    for (int64_t k = 0; steps > 0.0 && k < box_cells(state->plan->tile.cells); k++)
        state->host[k] /= steps;
    state->host_is_mean = steps > 0.0;
    state->host_step = -1;
    state->tally = tally_empty();
    if (!state->row_gain)
        tally_heat_by_cell(state);
}

void state_copy_to_host(struct state *state)
{
    copy_array_to_host(state, state->engine->array(state), 0.0);
}

void state_copy_mean_to_host(struct state *state, const struct array *sum, double steps)
{
    copy_array_to_host(state, sum, steps);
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
                         grid_place_of(state->plan->model.grid, tally->first_not_finite).chars);
    state->statistics = (struct statistics){.min = tally->min,
                                            .max = tally->max,
                                            .mean = exact_sum_value(&tally->weighted) /
                                                    exact_sum_value(&tally->area),
                                            .total = exact_sum_value(&tally->heat),
                                            .checksum = checksum_text(tally->checksum)};
    state->host_step = state->host_is_mean ? -1 : copied_step;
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
    state->engine->stop(state);
    if (state->stream)
        plan->device->ops->stream_destroy(plan->device, state->stream);
    if (state->host_is_pinned)
        plan->device->ops->release(plan->device, MEMORY_PINNED, state->host);
    else
        free(state->host);
    free(state->row_gain);
}
