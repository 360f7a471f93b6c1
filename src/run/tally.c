#include "run/tally.h"

#include "base/wide_loops.h"
#include "base/world.h"
#include "io/checkpoint.h"

#include <math.h>

/* Each of the loops below then finds its cells in the nearest cache. */
#define PIECE_CELLS 1024

struct tally tally_empty(void)
{
    return (struct tally){.min = INFINITY, .max = -INFINITY, .first_not_finite = INT64_MAX};
}

static struct tally_row piece_of(const struct tally_row *row, int64_t from)
{
    struct tally_row piece = *row;
    piece.values += from;
    piece.first += from;
    piece.in_use = row->in_use ? row->in_use + from : NULL;
    piece.count = min64(PIECE_CELLS, row->count - from);
    return piece;
}

/* Copies those of the piece's `values` that are in use to the start of `used`, and counts them. */
static int64_t gather_used(const struct tally_row *piece, const double *values, double *used)
{
    int64_t count = 0;
    for (int64_t k = 0; k < piece->count; k++) {
        used[count] = values[k];
        count += piece->in_use[k] != 0;
    }
    return count;
}

WIDE_LOOPS static void put_in_file_form(const struct tally_row *piece)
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
WIDE_LOOPS static bool add_extremes(struct tally *tally, const double *values, int64_t count)
{
    double min = tally->min;
    double max = tally->max;
    double zeros = 0.0;
#pragma omp simd reduction(min : min) reduction(max : max) reduction(+ : zeros)
    for (int64_t k = 0; k < count; k++) {
        const double u = values[k];
        min = u < min ? u : min;
        max = u > max ? u : max;
        zeros += 0.0 * u;
    }
    tally->min = min;
    tally->max = max;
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

static void find_not_finite(struct tally *tally, const struct tally_row *piece)
{
    for (int64_t k = 0; k < piece->count; k++)
        if (!isfinite(piece->values[k]) && (!piece->in_use || piece->in_use[k]))
            tally->first_not_finite = min64(tally->first_not_finite, piece->first + k);
}

void tally_add_row(struct tally *tally, const struct tally_row *row)
{
    double gathered[PIECE_CELLS];
    for (int64_t from = 0; from < row->count; from += PIECE_CELLS) {
        const struct tally_row piece = piece_of(row, from);
        put_in_file_form(&piece);
        tally->checksum += checksum_cells(piece.first, piece.values, piece.count);

        const double *used = piece.in_use ? gathered : piece.values;
        const int64_t count =
            piece.in_use ? gather_used(&piece, piece.values, gathered) : piece.count;
        if (!add_extremes(tally, used, count))
            find_not_finite(tally, &piece);
        exact_sum_add_copies(&tally->area, row->area, count);
        add_multiples(&tally->weighted, row->area, used, count);
        if (row->capacity != 0.0)
            add_multiples(&tally->heat, row->capacity, used, count);
    }
}

WIDE_LOOPS static void compute_heat(const struct tally_row *piece, double dt, const double *gain,
                                    double *heat)
{
#pragma omp simd
    for (int64_t k = 0; k < piece->count; k++)
        heat[k] = (dt > 0.0 ? dt / gain[k] : gain[k]) * piece->values[k];
}

void tally_add_heat(struct tally *tally, const struct tally_row *row, double dt, const double *gain)
{
    double terms[PIECE_CELLS];
    for (int64_t from = 0; from < row->count; from += PIECE_CELLS) {
        const struct tally_row piece = piece_of(row, from);
        compute_heat(&piece, dt, gain + from, terms);
        exact_sum_add_all(&tally->heat, terms,
                          piece.in_use ? gather_used(&piece, terms, terms) : piece.count);
    }
}

void tally_merge(struct tally *tally, const struct tally *other)
{
    tally->min = fmin(tally->min, other->min);
    tally->max = fmax(tally->max, other->max);
    tally->first_not_finite = min64(tally->first_not_finite, other->first_not_finite);
    tally->checksum += other->checksum;
    exact_sum_merge(&tally->area, &other->area);
    exact_sum_merge(&tally->weighted, &other->weighted);
    exact_sum_merge(&tally->heat, &other->heat);
}

void tally_over_ranks(struct tally *tally)
{
    tally->min = world_min(tally->min);
    tally->max = world_max(tally->max);
    tally->first_not_finite = world_min_integer(tally->first_not_finite);
    tally->checksum = world_wrapping_sum(tally->checksum);
    exact_sum_over_ranks(&tally->area);
    exact_sum_over_ranks(&tally->weighted);
    exact_sum_over_ranks(&tally->heat);
}
