#include "core/exact_sum.h"

#include "core/box.h"
#include "core/collectives.h"
#include "core/wide_loops.h"

#include <math.h>
#include <string.h>

#define TERMS_BETWEEN_CARRIES (1 << 29)

#define BLOCK_BITS 10
#define BLOCK_TERMS (1 << BLOCK_BITS)
#define MOST_SLICES 6

static void carry(struct exact_sum *sum)
{
    exact_digits_carry(sum->digits, 0, EXACT_SUM_DIGITS);
    sum->uncarried = 0;
}

void exact_sum_add(struct exact_sum *sum, double term)
{
    if (!isfinite(term)) {
        sum->not_finite++;
        return;
    }
    const struct exact_term split = exact_term_of(term);
    for (int k = 0; k < TERM_DIGITS; k++)
        sum->digits[split.first + k] += split.digits[k];
    if (++sum->uncarried == TERMS_BETWEEN_CARRIES)
        carry(sum);
}

/* The bits of a double without its sign, which are ordered as its size is. */
static inline int64_t size_bits(double term)
{
    int64_t bits = 0;
    memcpy(&bits, &term, sizeof bits);
    return bits & INT64_MAX;
}

WIDE_LOOPS static int64_t largest_size(const double *terms, int64_t count)
{
    int64_t largest = 0;
#pragma omp simd reduction(max : largest)
    for (int64_t k = 0; k < count; k++)
        largest = max64(largest, size_bits(terms[k]));
    return largest;
}

/* Rounds the terms to the spacing of the doubles near `pivot`, leaves what remains of each, and
 * returns the sum of the rounded parts. Nothing is lost, in any order of addition, if the pivot is
 * a power of two that is at least twice the sum of the terms' sizes. */
WIDE_LOOPS static double take_slice(double *terms, int64_t count, double pivot)
{
    double slice = 0.0;
#pragma omp simd reduction(+ : slice)
    for (int64_t k = 0; k < count; k++) {
        const double rounded = (pivot + terms[k]) - pivot;
        terms[k] -= rounded;
        slice += rounded;
    }
    return slice;
}

/* Each slice takes about 40 bits, so two or three use up terms of like size. */
static void add_block(struct exact_sum *sum, double *terms, int64_t count)
{
    for (int slice = 0; slice < MOST_SLICES; slice++) {
        const int64_t largest = largest_size(terms, count);
        if (largest == 0)
            return;
        const int exponent = (int)(largest >> 52) + BLOCK_BITS + 2;
        if (exponent >= NOT_FINITE_EXPONENT)
            break;
        exact_sum_add(sum, take_slice(terms, count, ldexp(1.0, exponent - 1023)));
    }
    for (int64_t k = 0; k < count; k++)
        if (terms[k] != 0.0)
            exact_sum_add(sum, terms[k]);
}

void exact_sum_add_all(struct exact_sum *sum, double *terms, int64_t count)
{
    for (int64_t done = 0; done < count; done += BLOCK_TERMS)
        add_block(sum, terms + done, min64(BLOCK_TERMS, count - done));
}

void exact_sum_add_copies(struct exact_sum *sum, double term, int64_t count)
{
    const double rounded = term * (double)count;
    exact_sum_add(sum, rounded);
    exact_sum_add(sum, fma(term, (double)count, -rounded));
}

void exact_sum_merge(struct exact_sum *sum, const struct exact_sum *other)
{
    for (int k = 0; k < EXACT_SUM_DIGITS; k++)
        sum->digits[k] += other->digits[k];
    sum->not_finite += other->not_finite;
    carry(sum);
}

void exact_sums_over_ranks(const struct context *context, struct exact_sum *sums, int count)
{
    const int words = sizeof *sums / sizeof(int64_t);
    _Static_assert(sizeof *sums == (EXACT_SUM_DIGITS + 2) * sizeof(int64_t), "all members add up");
    for (int k = 0; k < count; k++)
        carry(&sums[k]);
    ranks_reduce(context, sums, count * words, MPI_INT64_T, MPI_SUM);
    for (int k = 0; k < count; k++)
        carry(&sums[k]);
}

double exact_sum_value(const struct exact_sum *sum)
{
    if (sum->not_finite)
        return NAN;
    struct exact_sum copy = *sum;
    return exact_digits_value(copy.digits, 0, EXACT_SUM_DIGITS);
}
