#include "integrator/polynomial.h"

#include "core/error.h"

#include <stdlib.h>

struct polynomial polynomial_of_chebyshev(const double *coefficients, int64_t degree,
                                          double sweep_seconds)
{
    struct blend *blends = allocate((size_t)degree, sizeof *blends);
    /* Clenshaw's term at S = 1, and its rise from the one before: sums that lose no digits. */
    double rise = coefficients[degree];
    double term = rise;
    for (int64_t k = degree - 1; k > 0; k--) {
        rise += coefficients[k];
        const double next = term + rise;
        blends[degree - 1 - k] = (struct blend){2.0 * term / next, coefficients[k] / next};
        term = next;
    }
    blends[degree - 1] = (struct blend){term, coefficients[0]};
    return (struct polynomial){sweep_seconds, degree, blends};
}

void polynomial_free(struct polynomial *polynomial)
{
    free(polynomial->blends);
    *polynomial = (struct polynomial){0};
}
