/* With an explicit step S that is n times shorter, a step is exp(n (S - 1)). Its Chebyshev
 * coefficients are exp(-n) I_k(n), twice that from k = 1 on. Only correctly rounded operations
 * enter, so they have the same bits on every host. */
#include "integrator/exponential.h"

#include "integrator/integrator.h"

#include <math.h>
#include <stdlib.h>

/* Keeps the eigenvalues of S above -1, whatever the rounding in its assembly. */
#define SHARE_OF_LIMIT (1.0 - 0x1p-20)
/* The fewest n, for a step that is far below the limit, or has none. */
#define FEWEST_LIMITS (1.0 / 64.0)

struct series {
    double n;
    int64_t degree;
    double *coefficients;
};

/* The ratios of neighbours come from a continued fraction, begun where I_k / I_0 is below 1e-34.
 * They are near 1, so it is written for their distance from 1. */
static struct series whole_series(double n)
{
    const int64_t last = 24 + (int64_t)sqrt(160.0 * n);
    double *c = allocate((size_t)last + 1, sizeof *c);
    double fall = 1.0; /* 1 - I_k / I_(k-1) */
    for (int64_t k = last; k > 0; k--) {
        const double excess = 2.0 * (double)k / n - fall;
        c[k] = fall = excess / (1.0 + excess);
    }
    c[0] = 2.0;
    for (int64_t k = 1; k <= last; k++)
        c[k] = fma(-c[k], c[k - 1], c[k - 1]);
    c[0] = 1.0;
    double sum = 0.0;
    for (int64_t k = last; k >= 0; k--)
        sum += c[k];
    for (int64_t k = 0; k <= last; k++)
        c[k] /= sum;
    return (struct series){n, last, c};
}

/* What is cut off goes into the first and the last coefficient, so that the value and the slope at
 * S = 1 stay exact: heat is kept, and sources add all theirs. The state's error is then about twice
 * that tail at most, and that of the sources' work at most its slope. */
static void cut_to_tolerance(struct series *series, double tolerance)
{
    double *c = series->coefficients;
    double tail = 0.0;
    double slope = 0.0;
    int64_t k = series->degree;
    for (; k > 1; k--) {
        const double own_slope = c[k] * (double)k * (double)k;
        if (2.0 * (tail + c[k]) + (slope + own_slope) / series->n > tolerance)
            break;
        tail += c[k];
        slope += own_slope;
    }
    const double moved = slope / ((double)k * (double)k);
    c[k] += moved;
    c[0] += tail - moved;
    series->degree = k;
}

static struct series series_for(double dt, double limit, double tolerance)
{
    struct series series = whole_series(fmax(dt / (SHARE_OF_LIMIT * limit), FEWEST_LIMITS));
    cut_to_tolerance(&series, tolerance);
    return series;
}

int64_t exponential_sweeps(double dt, double limit, double tolerance)
{
    const struct series series = series_for(dt, limit, tolerance);
    free(series.coefficients);
    return series.degree;
}

static struct polynomial polynomial_for(const struct integrator_setup *setup, double limit)
{
    const struct series series = series_for(setup->dt, limit, setup->tolerance);
    const struct polynomial polynomial =
        polynomial_of_chebyshev(series.coefficients, series.degree, setup->dt / series.n);
    free(series.coefficients);
    return polynomial;
}

const struct scheme scheme_exponential = {
    .name = "exponential",
    .ops = &tile_ops,
    .polynomial = polynomial_for,
    .most_limits = EXPONENTIAL_MOST_LIMITS,
};
