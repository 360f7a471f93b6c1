#include "run/state.h"

#include "case/overshoot.h"
#include "case/resources.h"
#include "core/collectives.h"
#include "integrator/tune.h"
#include "mesh/metric.h"
#include "output/checkpoint.h"
#include "run/history.h"
#include "system/system.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define BAND_CELLS (INT64_C(1) << 20)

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
            const bool in_use = !state->integrator->in_use || state->integrator->in_use[k];
            if (in_use == (bool)isnan(state->host[k]))
                first = min64(first, global_index(plan, i, j));
            if (!in_use)
                state->host[k] = 0.0;
        }
    first = ranks_min_integer(plan->context, first);
    return first == INT64_MAX ||
           error_set(error,
                     "the cells in use, which model.mask and missing data in model.initial decide, "
                     "must be those of %s, but differ at %s",
                     path, grid_place_of(plan->model.grid, first).chars);
}

static bool has_one_steady_state(const struct state *state, struct error *error)
{
    const struct plan *plan = state->plan;
    const struct singular_cells singular = integrator_statistics(state->integrator).singular;
    if (singular.count == 0)
        return true;
    error_write(
        error,
        "there is no unique steady state: %" PRId64 " cell%s, such as at %s, reach neither "
        "a fixed boundary nor any %s; add one of these, mask those cells, or step in time%s",
        singular.count, singular.count == 1 ? "" : "s",
        grid_place_of(plan->model.grid, singular.first).chars,
        plan->model.climate ? "radiation.b" : "damping",
        problem_follows_state(&plan->model.problem)
            ? ". What follows u counts as it is at model.initial, so another may do"
            : "");
    return settings_blame(&plan->settings, "time.scheme", error);
}

/* Past step 0, a flaw is left to the advance that meets it again, as it is where no step follows.
 */
static bool begin_first_step(struct state *state, struct error *error)
{
    const struct plan *plan = state->plan;
    return state_begin_step(state, error) || state->step > 0 ||
           (plan->steps == 0 && !plan->request.open_ended);
}

bool state_begin_step(struct state *state, struct error *error)
{
    if (!integrator_begin_step(state->integrator, state->step, error))
        return false;
    if (state->plan->sweeps && problem_changes(&state->plan->model.problem))
        state->plan->sweeps = integrator_sweeps_left(state->integrator);
    return true;
}

/* The assembly has just covered the tile. */
static void keep_areas(struct state *state)
{
    const struct grid *grid = state->plan->model.grid;
    const struct box tile = state->plan->tile.cells;
    state->areas = allocate((size_t)box_cells(tile), sizeof(double));
    for (int64_t j = tile.y0; j < tile.y1; j++) {
        double *row = state->areas + box_index(tile, tile.x0, j);
        grid->metric->measure(grid->metric, MEASURE_AREA,
                              (struct span_of_cells){tile.x0, j, box_width(tile)}, row);
        for (int64_t i = 0; i < box_width(tile); i++)
            row[i] *= grid_share_of_row(grid, j);
    }
}

bool state_start(struct state *state, const struct restart_source *start, struct error *error)
{
    const char *loaded_from = start ? start->state_path : NULL;
    struct plan *plan = state->plan;
    const struct scheme *scheme = plan->settings.scheme;
    struct integrator_setup setup = plan_integrator(plan);
    const bool tunes = setup.how.mode == &halo_auto;
    if (tunes)
        setup.how.mode = halo_default_mode(plan->device_kind);
    state->step = start ? start->step : 0;
    state->integrator = integrator_create(&setup, plan->device);
    if (!integrator_assemble(state->integrator, loaded_from ? NULL : state->host, error) ||
        (loaded_from && !adopt_loaded(state, loaded_from, error)))
        return false;
    if (plan->model.grid->metric)
        keep_areas(state);
    state_upload(state, state->host);
    if (!history_start(state, start, error) || !begin_first_step(state, error) ||
        (scheme->is_steady && !has_one_steady_state(state, error)))
        return false;
    if (tunes) {
        const struct halo_site site = resources_site(plan);
        plan_adopt(plan, tune(state->integrator, &site, plan->stepping, plan->auto_depths));
        plan->tuned = true;
        integrator_change(state->integrator, plan->stepping);
        state_upload(state, state->host);
    }
    return true;
}

void state_allocate(struct state *state, struct array *array)
{
    const struct plan *plan = state->plan;
    *array = band_array(box_width(plan->tile.cells), box_height(plan->tile.cells));
    array_allocate(array, plan->device, state->integrator->stream, plan->stepping.memory);
    plan->device->ops->synchronize(plan->device);
}

void state_clear(struct state *state, const struct array *array)
{
    struct device *device = state->plan->device;
    device->ops->clear(device, state->integrator->stream, array->memory, (size_t)array->bytes);
    device->ops->synchronize(device);
}

void state_put(struct state *state, const struct array *array, const double *tile)
{
    struct device *device = state->plan->device;
    array_upload(array, device, state->integrator->stream, tile_extent(&state->plan->tile, 0),
                 tile);
    array_prefetch(array, device, state->integrator->stream, false);
    device->ops->synchronize(device);
}

void state_get(struct state *state, const struct array *array, double *tile)
{
    struct device *device = state->plan->device;
    const double began = clock_seconds();
    /* No kernel on any stream may still be writing what goes into a file. */
    device->ops->synchronize(device);
    array_prefetch(array, device, state->integrator->stream, true);
    array_download(array, device, state->integrator->stream, tile_extent(&state->plan->tile, 0),
                   tile);
    array_prefetch(array, device, state->integrator->stream, false);
    device->ops->synchronize(device);
    state->copy_seconds += clock_seconds() - began;
}

void state_upload(struct state *state, const double *tile)
{
    state_put(state, integrator_state(state->integrator), tile);
}

static void warn_after_first_step(const struct state *state)
{
    const struct plan *plan = state->plan;
    const struct integrator_statistics measured = integrator_statistics(state->integrator);
    if (measured.rounding_error > 0.0)
        notice(plan->context,
               "warning: rounding in float64 keeps the solve from time.tolerance = %g: the error "
               "of %s is about %.1g",
               plan->settings.tolerance, plan->settings.variable, measured.rounding_error);
    overshoot_warn_of_settling(plan, measured.settling_rate);
}

bool state_advance(struct state *state, int64_t steps, struct error *error)
{
    if (!integrator_advance(state->integrator, state->step, steps, error)) {
        /* The deep layer has come as far as the span that failed. */
        const struct updater *updater = state->integrator->updater;
        state->step = updater ? max64(state->step, updater->span.first) : state->step;
        return false;
    }
    if (state->step == 0)
        warn_after_first_step(state);
    state->step += steps;
    return true;
}

double state_area(const struct state *state)
{
    const struct box own = tile_extent(&state->plan->tile, 0);
    struct exact_sum area = {0};
    for (int64_t j = 0; j < own.y1; j++) {
        int64_t count = own.x1;
        for (int64_t i = 0; state->integrator->in_use && i < own.x1; i++)
            count -= !state->integrator->in_use[box_index(own, i, j)];
        exact_sum_add_copies(
            &area, grid_area(state->plan->model.grid, state->plan->tile.cells.y0 + j), count);
    }
    exact_sum_over_ranks(state->plan->context, &area);
    return exact_sum_value(&area);
}

static struct cell_row row_of(const struct state *state, int64_t j)
{
    const struct plan *plan = state->plan;
    const int64_t width = box_width(plan->tile.cells);
    return (struct cell_row){
        .values = state->host + j * width,
        .in_use = state->integrator->in_use ? state->integrator->in_use + j * width : NULL,
        .count = width,
        .first = global_index(plan, 0, j),
        .area = grid_area(plan->model.grid, plan->tile.cells.y0 + j),
        .areas = state->areas ? state->areas + j * width : NULL,
        .share = grid_share_of_row(plan->model.grid, plan->tile.cells.y0 + j),
        .capacity = state->integrator->row_gain
                        ? state->integrator->gain_dt / state->integrator->row_gain[2 * j]
                        : 0.0};
}

/* Only the heat if the band's `gain` is given; else all the rest. */
static void reduce_band(struct state *state, struct box band, const double *gain, int threads)
{
    (void)threads; /* without OpenMP */
#pragma omp parallel if (threads > 1 && box_cells(band) > 16384)
    {
        struct reductions part = reductions_empty();
#pragma omp for nowait
        for (int64_t j = band.y0; j < band.y1; j++) {
            const struct cell_row row = row_of(state, j);
            if (gain)
                reductions_add_heat(&part, &row, state->integrator->gain_dt,
                                    gain + box_index(band, 0, j));
            else
                reductions_add_row(&part, &row);
        }
#pragma omp critical(reductions)
        reductions_merge(&state->reductions, &part);
    }
}

static void download(struct state *state, const struct array *array, struct box box, double *host)
{
    const double began = clock_seconds();
    array_download(array, state->plan->device, state->integrator->stream, box, host);
    state->copy_seconds += clock_seconds() - began;
}

/* A gain for each cell is only on the device, out of a worker's reach, and would take a second
 * tile on the host. */
static void reduce_heat_by_cell(struct state *state)
{
    const struct plan *plan = state->plan;
    const struct box own = tile_extent(&plan->tile, 0);
    const int64_t rows = min64(own.y1, max64(1, BAND_CELLS / own.x1));
    double *gain = allocate((size_t)(own.x1 * rows), sizeof(double));
    for (int64_t b = 0; b < box_blocks(own, own.x1, rows); b++) {
        const struct box band = box_block(own, own.x1, rows, b);
        download(state, state->integrator->gain, band, gain);
        reduce_band(state, band, gain, plan->context->threads);
    }
    free(gain);
    array_prefetch(state->integrator->gain, plan->device, state->integrator->stream, false);
    plan->device->ops->synchronize(plan->device);
}

static void copy_array_to_host(struct state *state, const struct array *array, double steps)
{
    state_get(state, array, state->host);
    for (int64_t k = 0; steps > 0.0 && k < box_cells(state->plan->tile.cells); k++)
        state->host[k] /= steps;
    state->host_is_mean = steps > 0.0;
    state->host_step = -1;
    state->reductions = reductions_empty();
    if (!state->integrator->row_gain)
        reduce_heat_by_cell(state);
}

void state_copy_to_host(struct state *state)
{
    copy_array_to_host(state, integrator_state(state->integrator), 0.0);
}

void state_copy_mean_to_host(struct state *state, const struct array *sum, double steps)
{
    copy_array_to_host(state, sum, steps);
}

void state_reduce(struct state *state, int threads)
{
    reduce_band(state, tile_extent(&state->plan->tile, 0), NULL, threads);
}

bool state_conclude(struct state *state, int64_t copied_step, struct error *error)
{
    struct reductions *reductions = &state->reductions;
    reductions_over_ranks(state->plan->context, reductions);
    if (reductions->first_not_finite < INT64_MAX)
        return error_set(
            error, "by step %" PRId64 " the %s is no longer finite, such as at %s", copied_step,
            state->plan->settings.variable,
            grid_place_of(state->plan->model.grid, reductions->first_not_finite).chars);
    state->statistics = (struct statistics){.min = reductions->min,
                                            .max = reductions->max,
                                            .mean = exact_sum_value(&reductions->weighted) /
                                                    exact_sum_value(&reductions->area),
                                            .total = exact_sum_value(&reductions->heat),
                                            .checksum = checksum_text(reductions->checksum)};
    state->host_step = state->host_is_mean ? -1 : copied_step;
    return true;
}

bool state_fetch(struct state *state, struct error *error)
{
    if (state->host_step == state->step)
        return true;
    state_copy_to_host(state);
    state_reduce(state, state->plan->context->threads);
    return state_conclude(state, state->step, error);
}

void state_destroy(struct state *state)
{
    integrator_destroy(state->integrator);
    free(state->areas);
    if (state->host_is_pinned && state->host)
        state->plan->device->ops->release(state->plan->device, MEMORY_PINNED, state->host);
    else
        free(state->host);
}
