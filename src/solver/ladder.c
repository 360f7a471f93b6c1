#include "solver/ladder.h"

#include "base/exact_sum.h"
#include "base/world.h"

#include <math.h>
#include <stdlib.h>

static struct rung plan_rung(struct box cells, int level)
{
    const int64_t spacing = INT64_C(1) << level;
    struct rung rung = {.first_row = ceil_div(cells.y0, spacing)};
    rung.rows = ceil_div(cells.y1, spacing) - rung.first_row;
    for (int k = level ? WEST_OF : STORE_OF; k < CLOSURE_OF; k++)
        rung.array[k] = band_array(box_width(cells), rung.rows);
    rung.array[CLOSURE_OF] = array_plan_rows(0, rung.rows);
    return rung;
}

static bool is_own(int level, int k)
{
    return k > STORE_OF || k == (level == 0 ? STORE_OF : SOUTH_OF);
}

/* Enough levels for any grid that has this band. */
static int most_levels(const struct band *band)
{
    const int64_t most_rows = (box_height(band->tile.cells) + 1) * band->tile.layout[AXIS_Y];
    int levels = 1;
    while (INT64_C(1) << (levels - 1) < most_rows)
        levels++;
    return levels;
}

static struct array plan_spare(const struct band *band)
{
    struct array spare = plan_rung(band->tile.cells, 0).array[Z_OF];
    double coarse = 0.0;
    for (int level = 1; level < most_levels(band); level++)
        coarse += plan_rung(band->tile.cells, level).array[Z_OF].bytes;
    spare.bytes = fmax(spare.bytes, coarse);
    return spare;
}

double ladder_bytes(const struct band *band)
{
    double bytes = LADDER_SPARES * plan_spare(band).bytes;
    for (int level = 0; level < most_levels(band); level++) {
        const struct rung rung = plan_rung(band->tile.cells, level);
        for (int k = 0; k < RUNG_ARRAYS; k++)
            bytes += is_own(level, k) ? rung.array[k].bytes : 0.0;
    }
    return bytes;
}

/* `holders` gets the ranks that have rows of the level, from south to north. */
static struct tile tile_of_rung(const struct ladder *ladder, int level, int *holders)
{
    const struct grid grid = {.cells = {ladder->nx, ladder->rung[0].all_rows}};
    const int64_t layout[AXES] = {1, world_size()};
    const struct rung *rung = &ladder->rung[level];
    struct tile tile = {
        .layout = {1, 0}, .cells = {0, ladder->nx, 0, rung->rows}, .ranks = holders};
    for (int rank = 0; rank < world_size(); rank++) {
        if (rank == world_rank())
            tile.place[AXIS_Y] = tile.layout[AXIS_Y];
        if (plan_rung(tile_of(&grid, layout, rank).cells, level).rows > 0)
            holders[tile.layout[AXIS_Y]++] = rank;
    }
    if (rung->rows > 0 && rung->all_rows > 1) {
        tile.joined[SOUTH] = ladder->periodic || rung->first_row > 0;
        tile.joined[NORTH] = ladder->periodic || rung->first_row + rung->rows < rung->all_rows;
    }
    return tile;
}

void ladder_change_halo(struct ladder *ladder, struct exchange_setup halo)
{
    int *holders = allocate((size_t)world_size(), sizeof(int));
    ladder->halo = halo;
    ladder->halo.depth = 1;
    for (int level = 0; level < ladder->count; level++) {
        struct rung *rung = &ladder->rung[level];
        exchange_destroy(rung->exchange);
        rung->tile = tile_of_rung(ladder, level, holders);
        rung->exchange = exchange_create(ladder->device, &rung->tile, ladder->halo);
        rung->tile.ranks = NULL;
    }
    free(holders);
}

void ladder_open(struct ladder *ladder, struct device *device, const struct band *band,
                 const struct implicit_setup *setup)
{
    const struct box cells = band->tile.cells;
    *ladder = (struct ladder){.device = device,
                              .stream = device->ops->stream_create(device, false),
                              .nx = box_width(cells),
                              .periodic = world_any(cells.y0 == 0 && band->tile.joined[SOUTH])};
    for (int k = 0; k < LADDER_SPARES; k++) {
        ladder->spare[k] = plan_spare(band);
        array_allocate(&ladder->spare[k], device, ladder->stream, setup->memory);
    }
    size_t lent = 0;
    for (int64_t rows = setup->rows; rows > 0; rows = rows > 1 ? ceil_div(rows, 2) : 0) {
        const int level = ladder->count++;
        struct rung *rung = &ladder->rung[level];
        *rung = plan_rung(cells, level);
        rung->all_rows = rows;
        for (int k = 0; k < RUNG_ARRAYS; k++)
            if (is_own(level, k))
                array_allocate(&rung->array[k], device, ladder->stream, setup->memory);
        if (level > 0) {
            rung->array[WEST_OF].memory = (char *)ladder->spare[0].memory + lent;
            rung->array[STORE_OF].memory = (char *)ladder->spare[1].memory + lent;
            lent += (size_t)rung->array[Z_OF].bytes;
        }
    }
    ladder->rung[0].array[WEST_OF] = band->term[BAND_WEST];
    ladder->rung[0].array[SOUTH_OF] = band->term[BAND_SOUTH];
    ladder->sums = device->ops->allocate(device, MEMORY_MAPPED,
                                         (size_t)box_height(cells) * ROW_SUMS * sizeof(double));
    ladder->sums_view = device->ops->kernel_view(device, ladder->sums);
    ladder_change_halo(ladder, setup->halo);
}

void ladder_close(struct ladder *ladder)
{
    struct device *device = ladder->device;
    for (int level = 0; level < ladder->count; level++) {
        exchange_destroy(ladder->rung[level].exchange);
        for (int k = 0; k < RUNG_ARRAYS; k++)
            if (is_own(level, k))
                array_release(&ladder->rung[level].array[k], device);
    }
    for (int k = 0; k < LADDER_SPARES; k++)
        array_release(&ladder->spare[k], device);
    device->ops->release(device, MEMORY_MAPPED, ladder->sums);
    device->ops->stream_destroy(device, ladder->stream);
}

static struct level level_of(const struct rung *rung)
{
    double *at[RUNG_ARRAYS];
    for (int k = 0; k < RUNG_ARRAYS; k++)
        at[k] = array_at(&rung->array[k], 0, 0);
    return (struct level){at[WEST_OF],  at[SOUTH_OF],   at[STORE_OF], at[LOWER_OF],
                          at[PIVOT_OF], at[CLOSURE_OF], at[B_OF],     at[Z_OF]};
}

struct rows ladder_call(const struct ladder *ladder, int level, enum row_job job,
                        enum rows_taken taken)
{
    const struct rung *rung = &ladder->rung[level];
    struct rows call = {.job = job,
                        .nx = ladder->nx,
                        .pitch = rung->array[Z_OF].pitch,
                        .first = taken == ALL_ROWS ? 0 : (rung->first_row + taken) % 2,
                        .stride = taken == ALL_ROWS ? 1 : 2,
                        .here = level_of(rung),
                        .sums = ladder->sums_view};
    call.count = ceil_div(rung->rows - call.first, call.stride);
    if (level > 0) {
        call.finer = level_of(rung - 1);
        call.finer_first = 2 * rung->first_row - rung[-1].first_row;
    }
    return call;
}

void ladder_launch(struct ladder *ladder, const struct rows *call)
{
    if (call->count < 1)
        return;
    phase_begin(ladder->clock, PHASE_INTERIOR, ladder->stream);
    ladder->device->ops->rows(ladder->device, ladder->stream, call);
    phase_end(ladder->clock, ladder->stream);
}

void ladder_exchange(struct ladder *ladder, int level, const struct array *array)
{
    const struct rung *rung = &ladder->rung[level];
    if (rung->exchange) {
        exchange_begin(rung->exchange, array, ladder->stream, ladder->clock);
        exchange_end(rung->exchange);
        ladder->bytes_sent += exchange_buffer_bytes(&rung->tile, 1);
    } else if (rung->tile.joined[SOUTH]) {
        exchange_wrap(ladder->device, ladder->stream, &rung->tile, 1, array, ladder->clock);
    }
}

double ladder_total(struct ladder *ladder, int level, int k, const double *weights)
{
    ladder->device->ops->stream_synchronize(ladder->device, ladder->stream);
    struct exact_sum sum = {0};
    for (int64_t j = 0; j < ladder->rung[level].rows; j++)
        exact_sum_add(&sum, ladder->sums[ROW_SUMS * j + k] * (weights ? weights[j] : 1.0));
    exact_sum_over_ranks(&sum);
    return exact_sum_value(&sum);
}
