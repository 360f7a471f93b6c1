#include "base/exact_sum.h"

#include "base/world.h"

#include <math.h>
#include <string.h>

#define DIGIT_BITS 32
#define DIGIT_BASE (INT64_C(1) << DIGIT_BITS)
#define TERMS_BETWEEN_CARRIES (1 << 29)

/* Leaves every digit but the top one in [0, DIGIT_BASE), which is one form for each value. */
static void carry(struct exact_sum *sum)
{
    for (int k = 0; k < EXACT_SUM_DIGITS - 1; k++) {
        int64_t kept = sum->digits[k] & (DIGIT_BASE - 1);
        sum->digits[k + 1] += (sum->digits[k] - kept) / DIGIT_BASE;
        sum->digits[k] = kept;
    }
    sum->uncarried = 0;
}

void exact_sum_add(struct exact_sum *sum, double term)
{
    uint64_t bits = 0;
    memcpy(&bits, &term, sizeof bits);
    unsigned exponent = (bits >> 52) & 0x7ff;
    uint64_t significand = bits & ((UINT64_C(1) << 52) - 1);
    if (exponent == 0x7ff) {
        sum->not_finite++;
        return;
    }
    if (exponent > 0) {
        significand |= UINT64_C(1) << 52;
        exponent--;
    }

    int64_t *digit = sum->digits + exponent / DIGIT_BITS;
    unsigned shift = exponent % DIGIT_BITS;
    int64_t sign = bits >> 63 ? -1 : 1;
    uint64_t upper = significand >> (DIGIT_BITS - shift);
    digit[0] += sign * (int64_t)((significand << shift) & UINT32_MAX);
    digit[1] += sign * (int64_t)(upper & UINT32_MAX);
    digit[2] += sign * (int64_t)(upper >> DIGIT_BITS);
    if (++sum->uncarried == TERMS_BETWEEN_CARRIES)
        carry(sum);
}

void exact_sum_merge(struct exact_sum *sum, const struct exact_sum *other)
{
    for (int k = 0; k < EXACT_SUM_DIGITS; k++)
        sum->digits[k] += other->digits[k];
    sum->not_finite += other->not_finite;
    carry(sum);
}

void exact_sum_over_ranks(struct exact_sum *sum)
{
    carry(sum);
    if (world_size() == 1)
        return;
    MPI_CHECK(MPI_Allreduce(MPI_IN_PLACE, sum->digits, EXACT_SUM_DIGITS, MPI_INT64_T, MPI_SUM,
                            MPI_COMM_WORLD));
    sum->not_finite = world_max_integer(sum->not_finite);
    carry(sum);
}

double exact_sum_value(const struct exact_sum *sum)
{
    if (sum->not_finite)
        return NAN;
    struct exact_sum size = *sum;
    carry(&size);
    double sign = size.digits[EXACT_SUM_DIGITS - 1] < 0 ? -1.0 : 1.0;
    for (int k = 0; k < EXACT_SUM_DIGITS; k++)
        size.digits[k] *= (int64_t)sign;
    carry(&size);

    double value = 0.0;
    for (int k = 0; k < EXACT_SUM_DIGITS; k++)
        value += ldexp((double)size.digits[k], k * DIGIT_BITS - 1074);
    return sign * value;
}
