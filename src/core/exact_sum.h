/* Sums of doubles without rounding, so that the order of the terms does not matter. */
#ifndef HALOCLINE_CORE_EXACT_SUM_H
#define HALOCLINE_CORE_EXACT_SUM_H

#include "core/context.h"
#include "core/exact_digits.h"

/* Start from {0}. */
struct exact_sum {
    int64_t digits[EXACT_SUM_DIGITS];
    int64_t not_finite; /* how many terms were */
    int64_t uncarried;  /* terms since the digits were last brought back into range */
};

void exact_sum_add(struct exact_sum *sum, double term);
/* The same sum as from adding them one by one, several times faster. Overwrites the terms. */
void exact_sum_add_all(struct exact_sum *sum, double *terms, int64_t count);
/* Adds `count` copies of the term, up to 2^53. */
void exact_sum_add_copies(struct exact_sum *sum, double term, int64_t count);
void exact_sum_merge(struct exact_sum *sum, const struct exact_sum *other);

/* Collective, in one reduction: every rank ends with the sums of all. */
void exact_sums_over_ranks(const struct context *context, struct exact_sum *sums, int count);

static inline void exact_sum_over_ranks(const struct context *context, struct exact_sum *sum)
{
    exact_sums_over_ranks(context, sum, 1);
}

/* Within one unit in the last place; NaN if a term was not finite. */
double exact_sum_value(const struct exact_sum *sum);

#endif
