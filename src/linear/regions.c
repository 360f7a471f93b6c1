#include "linear/regions.h"

#include "core/collectives.h"
#include "linear/components.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Longer stretches are cut up, so that a GPU's warps share a row. */
#define LONGEST_SEGMENT 1024

/* It compares regions too, since `first` is their first member. */
static int by_index(const void *one, const void *other)
{
    const int64_t a = *(const int64_t *)one;
    const int64_t b = *(const int64_t *)other;
    return (a > b) - (a < b);
}

static struct region *region_with(const struct regions *r, int64_t first)
{
    return bsearch(&first, r->each, (size_t)r->count, sizeof *r->each, by_index);
}

static void list_regions(struct regions *r, const struct run_of_cells *runs, int64_t count)
{
    int64_t *firsts = allocate((size_t)count, sizeof *firsts);
    int64_t joined = 0;
    for (int64_t k = 0; k < count; k++)
        if (!runs[k].alone)
            firsts[joined++] = runs[k].first;
    qsort(firsts, (size_t)joined, sizeof *firsts, by_index);
    for (int64_t k = 0; k < joined; k++)
        if (r->count == 0 || firsts[k] != firsts[r->count - 1])
            firsts[r->count++] = firsts[k];
    r->each = allocate((size_t)r->count, sizeof *r->each);
    for (int64_t k = 0; k < r->count; k++)
        r->each[k] = (struct region){.first = firsts[k], .slot = -1};
    for (int64_t k = 0; k < count; k++)
        if (runs[k].spans_ranks)
            region_with(r, runs[k].first)->slot = 0;
    free(firsts);
}

/* The rank with a region's first cell lists it, and its slot is its place in the sorted list. */
static void assign_slots(struct regions *r, int64_t first_cell)
{
    const struct context *context = r->device->context;
    if (context->size == 1)
        return;
    int64_t *own = allocate((size_t)r->count, sizeof *own);
    int count = 0;
    for (int64_t k = 0; k < r->count; k++)
        if (r->each[k].slot >= 0 && r->each[k].first >= first_cell)
            own[count++] = r->each[k].first;
    int *counts = allocate(2 * (size_t)context->size, sizeof *counts);
    int *offsets = counts + context->size;
    MPI_CHECK(MPI_Allgather(&count, 1, MPI_INT, counts, 1, MPI_INT, context->comm));
    for (int rank = 0; rank < context->size; rank++) {
        offsets[rank] = (int)r->spanning;
        r->spanning += counts[rank];
    }
    int64_t *all = allocate((size_t)r->spanning, sizeof *all);
    MPI_CHECK(
        MPI_Allgatherv(own, count, MPI_INT64_T, all, counts, offsets, MPI_INT64_T, context->comm));
    qsort(all, (size_t)r->spanning, sizeof *all, by_index);
    for (struct region *region = r->each; region < r->each + r->count; region++)
        if (region->slot >= 0)
            region->slot = (int64_t *)bsearch(&region->first, all, (size_t)r->spanning, sizeof *all,
                                              by_index) -
                           all;
    free(all);
    free(counts);
    free(own);
}

static void clear_extremes(struct regions *r)
{
    for (int64_t k = 0; k < r->count; k++)
        for (int e = 0; e < EXTREMES; e++)
            r->each[k].extreme[e] = -INFINITY;
}

static void share_extremes(struct regions *r)
{
    if (r->spanning == 0)
        return;
    for (int64_t k = 0; k < r->spanning * EXTREMES; k++)
        r->slots[k] = -INFINITY;
    for (struct region *region = r->each; region < r->each + r->count; region++)
        for (int e = 0; region->slot >= 0 && e < EXTREMES; e++)
            r->slots[region->slot * EXTREMES + e] = region->extreme[e];
    ranks_reduce(r->device->context, r->slots, (int)(r->spanning * EXTREMES), MPI_DOUBLE, MPI_MAX);
    for (struct region *region = r->each; region < r->each + r->count; region++)
        for (int e = 0; region->slot >= 0 && e < EXTREMES; e++)
            region->extreme[e] = r->slots[region->slot * EXTREMES + e];
}

void regions_gather_extremes(struct regions *r)
{
    clear_extremes(r);
    for (int64_t k = 0; k < r->segment_count; k++)
        for (int e = 0; e < EXTREMES; e++) {
            double *extreme = &r->each[r->region_of[k]].extreme[e];
            const double value = r->values[k * EXTREMES + e];
            *extreme = value > *extreme ? value : *extreme;
        }
    share_extremes(r);
}

static void share_units(struct regions *r)
{
    if (r->spanning == 0)
        return;
    int64_t *slots = memset(r->units + r->count, 0, (size_t)r->spanning * sizeof *slots);
    for (int64_t k = 0; k < r->count; k++)
        if (r->each[k].slot >= 0)
            slots[r->each[k].slot] = r->units[k];
    ranks_reduce(r->device->context, slots, (int)r->spanning, MPI_INT64_T, MPI_SUM);
    for (int64_t k = 0; k < r->count; k++)
        if (r->each[k].slot >= 0)
            r->units[k] = slots[r->each[k].slot];
}

/* The largest term travels as the first extreme, and sets the unit. */
void regions_gather_sums(struct regions *r)
{
    clear_extremes(r);
    for (int64_t k = 0; k < r->segment_count; k++) {
        double *largest = &r->each[r->region_of[k]].extreme[0];
        *largest = fmax(*largest, isnan(r->values[k]) ? INFINITY : fabs(r->values[k]));
    }
    share_extremes(r);
    const double units_in_largest = ldexp(1.0, r->sum_bits);
    memset(r->units, 0, (size_t)r->count * sizeof *r->units);
    for (int64_t k = 0; k < r->segment_count; k++) {
        const double share = r->values[k] / r->each[r->region_of[k]].extreme[0];
        r->units[r->region_of[k]] += isnan(share) ? 0 : (int64_t)(share * units_in_largest);
    }
    share_units(r);
    for (int64_t k = 0; k < r->count; k++)
        r->each[k].sum = (double)r->units[k] / units_in_largest * r->each[k].extreme[0];
}

/* Whether a region has a sink on any rank travels as its first extreme. */
static void find_singular(struct regions *r, const struct run_of_cells *runs, int64_t count,
                          struct box cells)
{
    const struct context *context = r->device->context;
    clear_extremes(r);
    for (int64_t k = 0; k < count; k++)
        if (runs[k].has_sink && !runs[k].alone)
            region_with(r, runs[k].first)->extreme[0] = 1.0;
    share_extremes(r);
    struct singular_cells own = {0, INT64_MAX, NULL};
    for (const struct run_of_cells *run = runs; run < runs + count; run++) {
        if (run->alone ? run->has_sink : region_with(r, run->first)->extreme[0] >= 0.0)
            continue;
        own.count += run->end - run->begin;
        own.first = min64(own.first, run->first);
        own.cells = own.cells ? own.cells : allocate((size_t)box_cells(cells), 1);
        memset(own.cells + run->row * box_width(cells) + run->begin, 1,
               (size_t)(run->end - run->begin));
    }
    r->singular.cells = own.cells;
    r->singular.count = (int64_t)ranks_wrapping_sum(context, (uint64_t)own.count);
    r->singular.first = ranks_min_integer(context, own.first);
}

static void *to_device(struct device *device, struct stream *stream, const void *host, size_t bytes)
{
    void *memory = device->ops->allocate(device, MEMORY_DEVICE, bytes);
    device->ops->copy(device, stream, copy_of(memory, host, bytes));
    device->ops->stream_synchronize(device, stream);
    return memory;
}

/* A segment goes on over cells that are left out, as long as its region does. */
static void cut_segments(struct regions *r, const struct run_of_cells *runs, int64_t count,
                         struct box cells, struct stream *stream)
{
    const size_t most = (size_t)(count + box_cells(cells) / LONGEST_SEGMENT + box_height(cells));
    struct segment *each = allocate(most, sizeof *each);
    int64_t *of_row = allocate((size_t)box_height(cells) + 1, sizeof *of_row);
    r->region_of = allocate(most, sizeof *r->region_of);
    int64_t n = 0;
    for (const struct run_of_cells *run = runs; run < runs + count; run++) {
        const bool goes_on = run > runs && run[-1].row == run->row && run[-1].first == run->first;
        for (int64_t i = run->begin; !run->alone && i < run->end; i = each[n - 1].end) {
            if (!(goes_on || i > run->begin) || i - each[n - 1].begin >= LONGEST_SEGMENT) {
                r->region_of[n] = region_with(r, run->first) - r->each;
                each[n++].begin = i;
            }
            each[n - 1].end = min64(run->end, each[n - 1].begin + LONGEST_SEGMENT);
        }
        of_row[run->row + 1] = n;
    }
    for (int64_t j = 1; j <= box_height(cells); j++)
        of_row[j] = max64(of_row[j], of_row[j - 1]);

    struct device *device = r->device;
    const size_t room = (size_t)max64(1, n);
    r->segment_count = n;
    r->values = device->ops->allocate(device, MEMORY_MAPPED, room * EXTREMES * sizeof(double));
    r->on_device = (struct segments){
        to_device(device, stream, of_row, ((size_t)box_height(cells) + 1) * sizeof *of_row),
        to_device(device, stream, each, room * sizeof *each),
        device->ops->kernel_view(device, r->values)};
    free(of_row);
    free(each);
}

void regions_find(struct regions *r, const struct band *band, struct device *device,
                  struct stream *stream)
{
    regions_free(r);
    r->device = device;
    const struct box cells = band->tile.cells;
    int64_t count = 0;
    struct run_of_cells *runs = components_label(band, device, stream, &count);
    list_regions(r, runs, count);
    if (device->context->size > 1)
        assign_slots(r, cells.y0 * box_width(cells));
    r->slots = allocate((size_t)(r->spanning * EXTREMES), sizeof(double));
    find_singular(r, runs, count, cells);
    cut_segments(r, runs, count, cells, stream);
    r->units = allocate((size_t)(r->count + r->spanning), sizeof *r->units);
    r->sum_bits =
        61 - ilogb(1.0 + (double)ranks_wrapping_sum(device->context, (uint64_t)r->segment_count));
    free(runs);
}

void regions_free(struct regions *r)
{
    if (r->device) {
        r->device->ops->release(r->device, MEMORY_DEVICE, r->on_device.of_row);
        r->device->ops->release(r->device, MEMORY_DEVICE, r->on_device.each);
        r->device->ops->release(r->device, MEMORY_MAPPED, r->values);
    }
    free(r->singular.cells);
    free(r->each);
    free(r->region_of);
    free(r->slots);
    free(r->units);
    *r = (struct regions){0};
}
