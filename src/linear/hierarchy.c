#include "linear/hierarchy.h"

#include "core/collectives.h"
#include "core/exact_sum.h"

#include <math.h>
#include <stdlib.h>

static struct level plan_level(struct box cells, int level)
{
    const int64_t spacing = INT64_C(1) << level;
    struct level this_level = {.first_row = ceil_div(cells.y0, spacing)};
    this_level.rows = ceil_div(cells.y1, spacing) - this_level.first_row;
    for (int k = level ? WEST_OF : DIAGONAL_OF; k < CLOSURE_OF; k++)
        this_level.array[k] = band_array(box_width(cells), this_level.rows);
    this_level.array[CLOSURE_OF] = array_plan_rows(0, this_level.rows);
    return this_level;
}

static bool is_own(int level, int k)
{
    return k > DIAGONAL_OF || k == (level == 0 ? DIAGONAL_OF : SOUTH_OF);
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
    struct array spare = plan_level(band->tile.cells, 0).array[Z_OF];
    double coarse = 0.0;
    for (int level = 1; level < most_levels(band); level++)
        coarse += plan_level(band->tile.cells, level).array[Z_OF].bytes;
    spare.bytes = fmax(spare.bytes, coarse);
    return spare;
}

double hierarchy_bytes(const struct band *band)
{
    double bytes = HIERARCHY_SPARES * plan_spare(band).bytes;
    for (int level = 0; level < most_levels(band); level++) {
        const struct level this_level = plan_level(band->tile.cells, level);
        for (int k = 0; k < LEVEL_ARRAYS; k++)
            bytes += is_own(level, k) ? this_level.array[k].bytes : 0.0;
    }
    return bytes;
}

/* `holders` gets the ranks that have rows of the level, from south to north. */
static struct tile tile_of_level(const struct hierarchy *hierarchy, int level, int *holders)
{
    const struct context *context = hierarchy->device->context;
    const struct grid grid = {.cells = {hierarchy->nx, hierarchy->levels[0].all_rows}};
    const int64_t layout[AXES] = {1, context->size};
    const struct level *this_level = &hierarchy->levels[level];
    struct tile tile = {
        .layout = {1, 0}, .cells = {0, hierarchy->nx, 0, this_level->rows}, .ranks = holders};
    for (int place = 0; place < context->size; place++) {
        const int rank = hierarchy->ranks ? hierarchy->ranks[place] : place;
        if (rank == context->rank)
            tile.place[AXIS_Y] = tile.layout[AXIS_Y];
        if (plan_level(tile_of(&grid, layout, place).cells, level).rows > 0)
            holders[tile.layout[AXIS_Y]++] = rank;
    }
    if (this_level->rows > 0 && this_level->all_rows > 1) {
        tile.joined[SOUTH] = hierarchy->periodic || this_level->first_row > 0;
        tile.joined[NORTH] =
            hierarchy->periodic || this_level->first_row + this_level->rows < this_level->all_rows;
    }
    return tile;
}

void hierarchy_change_halo(struct hierarchy *hierarchy, struct exchange_setup halo)
{
    int *holders = allocate((size_t)hierarchy->device->context->size, sizeof(int));
    for (int level = 0; level < hierarchy->count; level++) {
        struct level *this_level = &hierarchy->levels[level];
        exchange_destroy(this_level->exchange);
        const struct tile tile = tile_of_level(hierarchy, level, holders);
        this_level->exchange = exchange_create(hierarchy->device, halo_shape_of(&tile, 1), halo);
    }
    free(holders);
}

void hierarchy_open(struct hierarchy *hierarchy, struct device *device, const struct band *band,
                    int64_t all_rows, enum memory_kind memory, struct exchange_setup halo)
{
    const struct box cells = band->tile.cells;
    *hierarchy = (struct hierarchy){
        .device = device,
        .stream = device->ops->stream_create(device, false),
        .nx = box_width(cells),
        .ranks = band->tile.ranks,
        .periodic = ranks_any(device->context, cells.y0 == 0 && band->tile.joined[SOUTH])};
    for (int k = 0; k < HIERARCHY_SPARES; k++) {
        hierarchy->spare[k] = plan_spare(band);
        array_allocate(&hierarchy->spare[k], device, hierarchy->stream, memory);
    }
    size_t lent = 0;
    for (int64_t rows = all_rows; rows > 0; rows = rows > 1 ? ceil_div(rows, 2) : 0) {
        const int level = hierarchy->count++;
        struct level *this_level = &hierarchy->levels[level];
        *this_level = plan_level(cells, level);
        this_level->all_rows = rows;
        for (int k = 0; k < LEVEL_ARRAYS; k++)
            if (is_own(level, k))
                array_allocate(&this_level->array[k], device, hierarchy->stream, memory);
        if (level > 0) {
            this_level->array[WEST_OF].memory = (char *)hierarchy->spare[0].memory + lent;
            this_level->array[DIAGONAL_OF].memory = (char *)hierarchy->spare[1].memory + lent;
            lent += (size_t)this_level->array[Z_OF].bytes;
        }
    }
    hierarchy->levels[0].array[WEST_OF] = band->term[BAND_WEST];
    hierarchy->levels[0].array[SOUTH_OF] = band->term[BAND_SOUTH];
    hierarchy->sums = device->ops->allocate(device, MEMORY_MAPPED,
                                            (size_t)box_height(cells) * ROW_SUMS * sizeof(double));
    hierarchy->sums_view = device->ops->kernel_view(device, hierarchy->sums);
    hierarchy_change_halo(hierarchy, halo);
}

void hierarchy_close(struct hierarchy *hierarchy)
{
    struct device *device = hierarchy->device;
    for (int level = 0; level < hierarchy->count; level++) {
        exchange_destroy(hierarchy->levels[level].exchange);
        for (int k = 0; k < LEVEL_ARRAYS; k++)
            if (is_own(level, k))
                array_release(&hierarchy->levels[level].array[k], device);
    }
    for (int k = 0; k < HIERARCHY_SPARES; k++)
        array_release(&hierarchy->spare[k], device);
    device->ops->release(device, MEMORY_MAPPED, hierarchy->sums);
    device->ops->stream_destroy(device, hierarchy->stream);
}

static struct level_arrays level_of(const struct level *this_level)
{
    double *at[LEVEL_ARRAYS];
    for (int k = 0; k < LEVEL_ARRAYS; k++)
        at[k] = array_at(&this_level->array[k], 0, 0);
    const int64_t pitch = this_level->array[Z_OF].pitch;
    float *factors = (float *)at[LOWER_OF];
    float *others = (float *)at[PIVOT_OF];
    return (struct level_arrays){at[WEST_OF],
                                 at[SOUTH_OF],
                                 at[DIAGONAL_OF],
                                 at[LOWER_OF],
                                 at[PIVOT_OF],
                                 at[CLOSURE_OF],
                                 at[B_OF],
                                 at[Z_OF],
                                 {.south = others,
                                  .lower = factors,
                                  .pivot = factors + pitch,
                                  .b = others + pitch,
                                  .z = (float *)at[Z_OF]}};
}

struct rows hierarchy_call(const struct hierarchy *hierarchy, int level, enum row_job job,
                           enum rows_taken taken)
{
    const struct level *this_level = &hierarchy->levels[level];
    struct rows call = {.job = job,
                        .nx = hierarchy->nx,
                        .pitch = this_level->array[Z_OF].pitch,
                        .first = taken == ALL_ROWS ? 0 : (this_level->first_row + taken) % 2,
                        .stride = taken == ALL_ROWS ? 1 : 2,
                        .here = level_of(this_level),
                        .sums = hierarchy->sums_view};
    call.count = ceil_div(this_level->rows - call.first, call.stride);
    if (level > 0) {
        call.finer = level_of(this_level - 1);
        call.finer_first = 2 * this_level->first_row - this_level[-1].first_row;
    }
    return call;
}

void hierarchy_launch(struct hierarchy *hierarchy, const struct rows *call)
{
    if (call->count < 1)
        return;
    phase_begin(hierarchy->clock, PHASE_INTERIOR, hierarchy->stream);
    hierarchy->device->ops->rows(hierarchy->device, hierarchy->stream, call);
    phase_end(hierarchy->clock, hierarchy->stream);
}

void hierarchy_exchange_rows(struct hierarchy *hierarchy, int level, const struct array *array,
                             enum rows_taken changed)
{
    const struct level *own = &hierarchy->levels[level];
    const int64_t last = own->first_row + own->rows - 1;
    const int64_t edge[] = {own->first_row, last};
    const int64_t ghost[] = {(own->first_row + own->all_rows - 1) % own->all_rows,
                             (last + 1) % own->all_rows};
    struct skipped_faces skipped = {0};
    /* Two even rows meet where an odd number wraps, and each may be read at any time. */
    for (int k = 0; changed != ALL_ROWS && k < 2; k++)
        if (edge[k] % 2 != ghost[k] % 2)
            *(edge[k] % 2 == changed ? &skipped.ghosts : &skipped.edges) |= 1U << k;
    exchange_skip_next(own->exchange, skipped);
    exchange_begin_array(own->exchange, array, hierarchy->stream, hierarchy->clock);
    hierarchy->bytes_sent += exchange_bytes_sent(own->exchange);
    exchange_end(own->exchange);
}

static void add_up(struct hierarchy *hierarchy, int level, const double *weights, int count,
                   double *totals)
{
    struct exact_sum sums[ROW_SUMS] = {0};
    for (int64_t j = 0; j < hierarchy->levels[level].rows; j++)
        for (int k = 0; k < count; k++)
            exact_sum_add(&sums[k],
                          hierarchy->sums[ROW_SUMS * j + k] * (weights ? weights[j] : 1.0));
    exact_sums_over_ranks(hierarchy->device->context, sums, count);
    for (int k = 0; k < count; k++)
        totals[k] = exact_sum_value(&sums[k]);
}

double hierarchy_total(struct hierarchy *hierarchy, int level, const double *weights)
{
    double total = 0.0;
    hierarchy_wait(hierarchy);
    add_up(hierarchy, level, weights, 1, &total);
    return total;
}

struct totals hierarchy_totals_after(struct hierarchy *hierarchy, struct event *event, int count)
{
    double totals[ROW_SUMS] = {0.0};
    exchange_wait_for(hierarchy->levels[0].exchange, event);
    add_up(hierarchy, 0, NULL, count, totals);
    return (struct totals){totals[0], totals[1]};
}

struct totals hierarchy_totals(struct hierarchy *hierarchy)
{
    double totals[ROW_SUMS];
    hierarchy_wait(hierarchy);
    add_up(hierarchy, 0, NULL, ROW_SUMS, totals);
    return (struct totals){totals[0], totals[1]};
}
