#include "output/reductions.h"

#include "core/collectives.h"
#include "core/wide_loops.h"
#include "output/checkpoint.h"

#include <math.h>

/* Each of the loops below then finds its cells in the nearest cache. */
#define PIECE_CELLS 1024

struct reductions reductions_empty(void)
{
    return (struct reductions){.min = INFINITY, .max = -INFINITY, .first_not_finite = INT64_MAX};
}

static struct cell_row piece_of(const struct cell_row *row, int64_t from)
{
    struct cell_row piece = *row;
    piece.values += from;
    piece.first += from;
    piece.in_use = row->in_use ? row->in_use + from : NULL;
    piece.areas = row->areas ? row->areas + from : NULL;
    piece.count = min64(PIECE_CELLS, row->count - from);
    return piece;
}

/* Copies those of the piece's `values` that are in use to the start of `used`, and counts them. */
static int64_t gather_used(const struct cell_row *piece, const double *values, double *used)
{
    int64_t count = 0;
    for (int64_t k = 0; k < piece->count; k++) {
        used[count] = values[k];
        count += piece->in_use[k] != 0;
    }
    return count;
}

WIDE_LOOPS static void put_in_file_form(const struct cell_row *piece)
{
    double *values = piece->values;
    const uint8_t *in_use = piece->in_use;
    const int64_t count = piece->count;
#pragma omp simd
    for (int64_t k = 0; k < count; k++)
        values[k] += 0.0;
    for (int64_t k = 0; in_use && k < count; k++)
        if (!in_use[k])
            values[k] = NAN;
}

/* False if a value is not finite. */
WIDE_LOOPS static bool add_extremes(struct reductions *reductions, const double *values,
                                    int64_t count)
{
    double min = reductions->min;
    double max = reductions->max;
    double zeros = 0.0;
#pragma omp simd reduction(min : min) reduction(max : max) reduction(+ : zeros)
    for (int64_t k = 0; k < count; k++) {
        const double u = values[k];
        min = u < min ? u : min;
        max = u > max ? u : max;
        zeros += 0.0 * u;
    }
    reductions->min = min;
    reductions->max = max;
    return !isnan(zeros);
}

WIDE_LOOPS static void add_multiples(struct exact_sum *sum, double factor, const double *values,
                                     int64_t count)
{
    double terms[PIECE_CELLS];
#pragma omp simd
    for (int64_t k = 0; k < count; k++)
        terms[k] = factor * values[k];
    exact_sum_add_all(sum, terms, count);
}

static void find_not_finite(struct reductions *reductions, const struct cell_row *piece)
{
    for (int64_t k = 0; k < piece->count; k++)
        if (!isfinite(piece->values[k]) && (!piece->in_use || piece->in_use[k]))
            reductions->first_not_finite = min64(reductions->first_not_finite, piece->first + k);
}

static void add_by_areas(struct reductions *reductions, const struct cell_row *piece,
                         const double *used, int64_t count)
{
    double areas[PIECE_CELLS], terms[PIECE_CELLS];
    for (int64_t k = 0, n = 0; k < piece->count; k++)
        if (!piece->in_use || piece->in_use[k]) {
            areas[n] = piece->areas[k];
            terms[n] = areas[n] * used[n];
            n++;
        }
    exact_sum_add_all(&reductions->area, areas, count);
    exact_sum_add_all(&reductions->weighted, terms, count);
}

void reductions_add_row(struct reductions *reductions, const struct cell_row *row)
{
    double gathered[PIECE_CELLS];
    for (int64_t from = 0; from < row->count; from += PIECE_CELLS) {
        const struct cell_row piece = piece_of(row, from);
        put_in_file_form(&piece);
        reductions->checksum += checksum_cells(piece.first, piece.values, piece.count);

        const double *used = piece.in_use ? gathered : piece.values;
        const int64_t count =
            piece.in_use ? gather_used(&piece, piece.values, gathered) : piece.count;
        if (!add_extremes(reductions, used, count))
            find_not_finite(reductions, &piece);
        if (row->areas) {
            add_by_areas(reductions, &piece, used, count);
        } else {
            exact_sum_add_copies(&reductions->area, row->area, count);
            add_multiples(&reductions->weighted, row->area, used, count);
        }
        if (row->capacity != 0.0)
            add_multiples(&reductions->heat, row->capacity, used, count);
    }
}

WIDE_LOOPS static void compute_heat(const struct cell_row *piece, double dt, const double *gain,
                                    double *heat)
{
#pragma omp simd
    for (int64_t k = 0; k < piece->count; k++)
        heat[k] = (dt > 0.0 ? dt / gain[k] : gain[k]) * piece->values[k] * piece->share;
}

void reductions_add_heat(struct reductions *reductions, const struct cell_row *row, double dt,
                         const double *gain)
{
    double terms[PIECE_CELLS];
    for (int64_t from = 0; from < row->count; from += PIECE_CELLS) {
        const struct cell_row piece = piece_of(row, from);
        compute_heat(&piece, dt, gain + from, terms);
        exact_sum_add_all(&reductions->heat, terms,
                          piece.in_use ? gather_used(&piece, terms, terms) : piece.count);
    }
}

void reductions_merge(struct reductions *reductions, const struct reductions *other)
{
    reductions->min = fmin(reductions->min, other->min);
    reductions->max = fmax(reductions->max, other->max);
    reductions->first_not_finite = min64(reductions->first_not_finite, other->first_not_finite);
    reductions->checksum += other->checksum;
    exact_sum_merge(&reductions->area, &other->area);
    exact_sum_merge(&reductions->weighted, &other->weighted);
    exact_sum_merge(&reductions->heat, &other->heat);
}

void reductions_over_ranks(const struct context *context, struct reductions *reductions)
{
    reductions->min = ranks_min(context, reductions->min);
    reductions->max = ranks_max(context, reductions->max);
    reductions->first_not_finite = ranks_min_integer(context, reductions->first_not_finite);
    reductions->checksum = ranks_wrapping_sum(context, reductions->checksum);
    exact_sum_over_ranks(context, &reductions->area);
    exact_sum_over_ranks(context, &reductions->weighted);
    exact_sum_over_ranks(context, &reductions->heat);
}
