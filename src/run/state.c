#include "run/state.h"

#include "base/exact_sum.h"
#include "base/world.h"
#include "io/checkpoint.h"
#include "model/assemble.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define BAND_CELLS (INT64_C(1) << 22)

void state_create(struct state *state, struct plan *plan)
{
    *state = (struct state){.plan = plan, .host_step = -1};
    state->host = allocate((size_t)box_cells(plan->tile.cells), sizeof(double));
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
           error_set(error, "model.mask: the cells in use must be those of %s, but differ at %s",
                     path, place_of(plan, first).chars);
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

    state->stepper = stepper_create(device, &plan->op, &plan->tile, plan->stepping);
    const struct array *array = stepper_state(state->stepper);
    array_upload(array, device, state->stream, tile_extent(&plan->tile, 0), state->host);
    array_prefetch(array, device, state->stream, false);
    device->ops->synchronize(device);
    return true;
}

void state_advance(struct state *state, int64_t steps)
{
    stepper_advance(state->stepper, steps);
    state->step += steps;
}

struct tally {
    double min, max;
    int64_t first_not_finite;
    struct exact_sum area, weighted, heat;
};

static struct tally empty_tally(void)
{
    return (struct tally){.min = INFINITY, .max = -INFINITY, .first_not_finite = INT64_MAX};
}

/* Also puts the row into the form that files have. dt / gain is C x area, as the scheme has it. */
static void tally_row(struct state *state, int64_t j, const double *gain, struct tally *tally)
{
    const struct plan *plan = state->plan;
    const int64_t width = box_width(plan->tile.cells);
    const double area = grid_area(plan->model.grid, plan->tile.cells.y0 + j);
    const bool by_cell = plan->op.kind.by_cell[TERM_GAIN];
    double *row = state->host + j * width;
    for (int64_t i = 0; i < width; i++) {
        if (plan->op.in_use && !plan->op.in_use[j * width + i]) {
            row[i] = NAN;
            continue;
        }
        const double u = row[i] += 0.0;
        if (!isfinite(u))
            tally->first_not_finite = min64(tally->first_not_finite, global_index(plan, i, j));
        tally->min = u < tally->min ? u : tally->min;
        tally->max = u > tally->max ? u : tally->max;
        exact_sum_add(&tally->area, area);
        exact_sum_add(&tally->weighted, area * u);
        exact_sum_add(&tally->heat, plan->dt / gain[by_cell ? i : 0] * u);
    }
}

static void tally_tile(struct state *state, struct tally *all)
{
    const struct plan *plan = state->plan;
    const struct box own = tile_extent(&plan->tile, 0);
    const int64_t columns = plan->op.kind.by_cell[TERM_GAIN] ? own.x1 : 2;
    const int64_t rows = min64(own.y1, max64(1, BAND_CELLS / columns));
    double *gain = allocate((size_t)(columns * rows), sizeof(double));
    for (int64_t y0 = 0; y0 < own.y1; y0 += rows) {
        const struct box band = {0, columns, y0, min64(y0 + rows, own.y1)};
        array_download(&plan->op.term[TERM_GAIN], plan->device, state->stream, band, gain);
#pragma omp parallel if (box_cells(own) > 16384)
        {
            struct tally part = empty_tally();
#pragma omp for nowait
            for (int64_t j = band.y0; j < band.y1; j++)
                tally_row(state, j, gain + box_index(band, 0, j), &part);
#pragma omp critical
            {
                all->min = fmin(all->min, part.min);
                all->max = fmax(all->max, part.max);
                all->first_not_finite = min64(all->first_not_finite, part.first_not_finite);
                exact_sum_merge(&all->area, &part.area);
                exact_sum_merge(&all->weighted, &part.weighted);
                exact_sum_merge(&all->heat, &part.heat);
            }
        }
    }
    free(gain);
}

void state_fetch(struct state *state)
{
    if (state->host_step == state->step)
        return;
    const struct plan *plan = state->plan;
    struct device *device = plan->device;
    const struct array *array = stepper_state(state->stepper);

    /* No kernel on any stream may still be writing what goes into a file. */
    device->ops->synchronize(device);
    array_prefetch(array, device, state->stream, true);
    array_download(array, device, state->stream, tile_extent(&plan->tile, 0), state->host);
    struct tally tally = empty_tally();
    tally_tile(state, &tally);
    array_prefetch(array, device, state->stream, false);
    array_prefetch(&plan->op.term[TERM_GAIN], device, state->stream, false);
    device->ops->synchronize(device);

    const int64_t bad = world_min_integer(tally.first_not_finite);
    if (bad < INT64_MAX)
        fail("by step %" PRId64
             " the %s is no longer finite, such as at %s; earlier results are intact",
             state->step, plan->settings.variable, place_of(plan, bad).chars);
    exact_sum_over_ranks(&tally.area);
    exact_sum_over_ranks(&tally.weighted);
    exact_sum_over_ranks(&tally.heat);
    struct statistics *s = &state->statistics;
    s->min = world_min(tally.min);
    s->max = world_max(tally.max);
    s->mean = exact_sum_value(&tally.weighted) / exact_sum_value(&tally.area);
    s->total = exact_sum_value(&tally.heat);
    s->checksum = state_checksum(plan->model.grid->cells[AXIS_X], plan->tile.cells, state->host);
    state->host_step = state->step;
}

void state_destroy(struct state *state)
{
    struct plan *plan = state->plan;
    if (state->stepper)
        stepper_destroy(state->stepper);
    operator_release(&plan->op, plan->device);
    if (state->stream)
        plan->device->ops->stream_destroy(plan->device, state->stream);
    free(state->host);
}
