#include "remap/gather.h"

#include "core/wide_loops.h"

#include <math.h>
#include <stdlib.h>

/* Areas that differ by less than this part count as equal. */
#define AREA_ROUNDING 1e-9
#define MOST_CATEGORIES 1024

struct category {
    double value, weight;
};

/* The values that one of the grid's cells has met so far. */
struct tally {
    double weight;
    int count, capacity;
    struct category *categories;
};

static struct moments moments_for(int64_t columns)
{
    double *all = allocate(4 * (size_t)columns, sizeof *all);
    return (struct moments){all, all + columns, all + 2 * columns, all + 3 * columns};
}

void gathering_open(struct gathering *g, const struct remap_source *source,
                    const struct remap_request *request, double *values)
{
    const int64_t columns = request->count[AXIS_X];
    *g = (struct gathering){
        .columns = columns,
        .rows = request->count[AXIS_Y],
        .values = values,
        .of_row = moments_for(columns),
        .so_far = moments_for(columns),
        .tallies = source->majority ? allocate((size_t)columns, sizeof *g->tallies) : NULL};
    for (enum axis axis = AXIS_X; axis < AXES; axis++)
        overlaps_make(axis == AXIS_X ? &g->x : &g->y, &source->axis[axis], request->grid, axis,
                      request->index[axis], request->count[axis]);
    for (int64_t j = 0; j < g->rows; j++)
        for (int64_t i = 0; g->y.first[j] == g->y.first[j + 1] && i < columns; i++)
            values[j * columns + i] = NAN;
}

void gathering_close(struct gathering *g)
{
    for (int64_t i = 0; g->tallies && i < g->columns; i++)
        free(g->tallies[i].categories);
    free(g->tallies);
    free(g->of_row.weight);
    free(g->so_far.weight);
    overlaps_free(&g->x);
    overlaps_free(&g->y);
}

static const double *row_of(const struct gathering *g, struct loaded_rows rows, int64_t k)
{
    return rows.values + (g->y.list[k].slot - rows.first_slot) * g->x.slots;
}

/* A cell of row j needs this times its column's whole weight. */
static double half_of_row(const struct gathering *g, int64_t j)
{
    return 0.5 * (1.0 - AREA_ROUNDING) * g->y.whole[j];
}

static void measure_row(const struct gathering *g, const double *row, int64_t from, int64_t to)
{
    const struct overlap *list = g->x.list;
    for (int64_t i = from; i < to; i++) {
        double weight = 0.0;
        double sum = 0.0;
        double least = INFINITY;
        double most = -INFINITY;
        for (int64_t k = g->x.first[i]; k < g->x.first[i + 1]; k++) {
            const double value = row[list[k].slot];
            if (isnan(value))
                continue;
            weight += list[k].weight;
            sum += list[k].weight * value;
            least = value < least ? value : least;
            most = value > most ? value : most;
        }
        g->of_row.weight[i] = weight;
        g->of_row.sum[i] = sum;
        g->of_row.least[i] = least;
        g->of_row.most[i] = most;
    }
}

WIDE_LOOPS static void clear_moments(struct moments all, int64_t from, int64_t to)
{
#pragma omp simd
    for (int64_t i = from; i < to; i++) {
        all.weight[i] = all.sum[i] = 0.0;
        all.least[i] = INFINITY;
        all.most[i] = -INFINITY;
    }
}

WIDE_LOOPS static void add_moments(struct moments all, struct moments row, double weight,
                                   int64_t from, int64_t to)
{
#pragma omp simd
    for (int64_t i = from; i < to; i++) {
        all.weight[i] += weight * row.weight[i];
        all.sum[i] += weight * row.sum[i];
        all.least[i] = row.least[i] < all.least[i] ? row.least[i] : all.least[i];
        all.most[i] = row.most[i] > all.most[i] ? row.most[i] : all.most[i];
    }
}

/* Held between the extremes, so that rounding neither changes equal values nor makes new ones. */
WIDE_LOOPS static void store_means(const struct gathering *g, int64_t j, int64_t from, int64_t to)
{
    const struct moments all = g->so_far;
    const double half = half_of_row(g, j);
    const double *whole = g->x.whole;
    double *values = g->values + j * g->columns;
#pragma omp simd
    for (int64_t i = from; i < to; i++)
        values[i] = all.sum[i] / all.weight[i];
#pragma omp simd
    for (int64_t i = from; i < to; i++) {
        const double below_most = values[i] >= all.most[i] ? all.most[i] : values[i];
        const double held = values[i] <= all.least[i] ? all.least[i] : below_most;
        values[i] = all.weight[i] < half * whole[i] ? NAN : held;
    }
}

void gather_means(struct gathering *g, struct loaded_rows rows, int64_t from, int64_t to)
{
    for (int64_t k = rows.begin, j = 0; k < rows.end; k++) {
        while (g->y.first[j + 1] <= k)
            j++;
        if (k == g->y.first[j])
            clear_moments(g->so_far, from, to);
        if (k == rows.begin || g->y.list[k].slot != g->y.list[k - 1].slot)
            measure_row(g, row_of(g, rows, k), from, to);
        add_moments(g->so_far, g->of_row, g->y.list[k].weight, from, to);
        if (k + 1 == g->y.first[j + 1])
            store_means(g, j, from, to);
    }
}

static bool add_to_tally(struct tally *cell, double value, double weight)
{
    int k = 0;
    while (k < cell->count && cell->categories[k].value != value)
        k++;
    if (k == MOST_CATEGORIES)
        return false;
    if (k == cell->capacity) {
        cell->capacity = 2 * k + 1;
        cell->categories =
            reallocate(cell->categories, (size_t)cell->capacity, sizeof *cell->categories);
    }
    if (k == cell->count)
        cell->categories[cell->count++] = (struct category){value, 0.0};
    cell->categories[k].weight += weight;
    cell->weight += weight;
    return true;
}

static bool tally_row(struct gathering *g, const double *row, double weight, struct error *error)
{
    for (int64_t i = 0; i < g->columns; i++)
        for (int64_t k = g->x.first[i]; k < g->x.first[i + 1]; k++) {
            const double value = row[g->x.list[k].slot];
            if (!isnan(value) && !add_to_tally(&g->tallies[i], value, weight * g->x.list[k].weight))
                return error_set(error,
                                 "`majority` is for categories, but one cell covers more than %d "
                                 "different values",
                                 MOST_CATEGORIES);
        }
    return true;
}

/* If categories tie, the lowest wins. */
static double majority_of(const struct tally *cell)
{
    double largest = 0.0;
    double value = INFINITY;
    for (int k = 0; k < cell->count; k++)
        largest = fmax(largest, cell->categories[k].weight);
    for (int k = 0; k < cell->count; k++)
        if (cell->categories[k].weight >= largest * (1.0 - AREA_ROUNDING))
            value = fmin(value, cell->categories[k].value);
    return value;
}

static void store_majorities(struct gathering *g, int64_t j)
{
    for (int64_t i = 0; i < g->columns; i++) {
        struct tally *cell = &g->tallies[i];
        g->values[j * g->columns + i] =
            cell->weight < half_of_row(g, j) * g->x.whole[i] ? NAN : majority_of(cell);
        cell->weight = 0.0;
        cell->count = 0;
    }
}

bool gather_majorities(struct gathering *g, struct loaded_rows rows, struct error *error)
{
    for (int64_t k = rows.begin, j = 0; k < rows.end; k++) {
        while (g->y.first[j + 1] <= k)
            j++;
        if (!tally_row(g, row_of(g, rows, k), g->y.list[k].weight, error))
            return false;
        if (k + 1 == g->y.first[j + 1])
            store_majorities(g, j);
    }
    return true;
}
