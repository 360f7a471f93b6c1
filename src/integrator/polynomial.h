/* A polynomial in one explicit step S, as the blends of Clenshaw's recurrence.
 *
 * Clenshaw's terms are divided by what they are for a state that S leaves alone. Each is then a
 * weighted mean of S of the last, the one before that, and the state. So S keeps its own sources
 * and walls, and a polynomial takes one sweep for each degree, and no reduction. */
#ifndef HALOCLINE_INTEGRATOR_POLYNOMIAL_H
#define HALOCLINE_INTEGRATOR_POLYNOMIAL_H

#include "device/device.h"

/* Owns its blends. */
struct polynomial {
    double sweep_seconds; /* the length of S, which must be stable */
    int64_t degree;
    struct blend *blends; /* for each sweep, in order */
};

/* The sum of coefficients[k] T_k(S), from 0 to `degree`, which is at least 1. They must sum to 1.
 * If some are negative, rounding grows where the sum over j >= k of (j - k + 1) coefficients[j]
 * comes near 0. */
struct polynomial polynomial_of_chebyshev(const double *coefficients, int64_t degree,
                                          double sweep_seconds);
void polynomial_free(struct polynomial *polynomial);

#endif
