/* The arithmetic of exact sums: doubles as digits of 32 bits, from 2^-1074 up. */
#ifndef HALOCLINE_CORE_EXACT_DIGITS_H
#define HALOCLINE_CORE_EXACT_DIGITS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

/* A kernel defines it first. */
#ifndef EXACT_INLINE
#define EXACT_INLINE static inline
#endif

#define EXACT_SUM_DIGITS 69 /* room for 2^63 of the largest double */
#define DIGIT_BITS 32
#define DIGIT_BASE (INT64_C(1) << DIGIT_BITS)
#define TERM_DIGITS 3
#define NOT_FINITE_EXPONENT 0x7ff

struct exact_term {
    int first; /* the place of its lowest digit */
    int64_t digits[TERM_DIGITS];
};

/* The term must be finite. */
EXACT_INLINE struct exact_term exact_term_of(double term)
{
    uint64_t bits = 0;
    memcpy(&bits, &term, sizeof bits);
    unsigned exponent = (bits >> 52) & NOT_FINITE_EXPONENT;
    uint64_t significand = bits & ((UINT64_C(1) << 52) - 1);
    if (exponent > 0) {
        significand |= UINT64_C(1) << 52;
        exponent--;
    }
    const unsigned shift = exponent % DIGIT_BITS;
    const int64_t sign = bits >> 63 ? -1 : 1;
    const uint64_t upper = significand >> (DIGIT_BITS - shift);
    const struct exact_term found = {(int)(exponent / DIGIT_BITS),
                                     {sign * (int64_t)((significand << shift) & UINT32_MAX),
                                      sign * (int64_t)(upper & UINT32_MAX),
                                      sign * (int64_t)(upper >> DIGIT_BITS)}};
    return found;
}

/* Leaves every digit but the top one in [0, DIGIT_BASE), which is one form for each value. */
EXACT_INLINE void exact_digits_carry(int64_t *digits, int from, int to)
{
    for (int k = from; k < to - 1; k++) {
        const int64_t kept = digits[k] & (DIGIT_BASE - 1);
        digits[k + 1] += (digits[k] - kept) / DIGIT_BASE;
        digits[k] = kept;
    }
}

/* Overwrites the digits. Any range that holds the sum, carries included, gives the same bits. */
EXACT_INLINE double exact_digits_value(int64_t *digits, int from, int to)
{
    exact_digits_carry(digits, from, to);
    const int64_t sign = digits[to - 1] < 0 ? -1 : 1;
    for (int k = from; k < to; k++)
        digits[k] *= sign;
    exact_digits_carry(digits, from, to);

    double value = 0.0;
    for (int k = from; k < to; k++)
        value += ldexp((double)digits[k], k * DIGIT_BITS - 1074);
    return (double)sign * value;
}

#endif
