/* A wave's `rate` is sigma^2 / 2 times the square of its wavenumber. Each scheme is the Chebyshev
 * series of the shape in an operator whose eigenvalues are cos(angle): an explicit step, or 2 R - 1
 * for a backward Euler step R. */
#include "smooth/shapes.h"

#include "integrator/exponential.h"

#include <stdlib.h>

#define QUADRATURE_POINTS 512

/* As in gcm-filters, the taper leaves waves longer than pi scales, and removes those shorter than
 * one. These are their rates. */
#define TAPER_FROM (4.0 / 24.0)
#define TAPER_TO (4.0 * M_PI * M_PI / 24.0)
/* The degree, times the angle between those two, for an error of 5e-4. */
#define TAPER_RESOLUTION 42.0

/* With steps of these lengths, the errors are 3e-5 and 6e-4. */
#define GAUSSIAN_SOLVES 10
#define GAUSSIAN_STEP 0.115
#define TAPER_SOLVES 56
#define TAPER_STEP 1.0

static double gaussian(double rate)
{
    return exp(-rate);
}

/* A cubic in the wavenumber, level at both ends. */
static double taper(double rate)
{
    const double way =
        fmax(0.0, fmin((sqrt(rate) - sqrt(TAPER_FROM)) / (sqrt(TAPER_TO) - sqrt(TAPER_FROM)), 1.0));
    return 1.0 - way * way * (3.0 - 2.0 * way);
}

struct fit {
    double (*gain)(double rate);
    bool implicit;
    double step;
    double last_angle; /* beyond which the gain is 0 */
    int64_t degree;
};

/* The coefficients are scaled to sum to 1, which keeps the mean. An implicit step reaches waves of
 * any shortness, and leaves nothing of those at its end. */
static struct polynomial fitted(struct fit fit)
{
    double *coefficients = allocate((size_t)fit.degree + 1, sizeof *coefficients);
    double sum = 0.0, at_end = 0.0;
    for (int point = 0; point < QUADRATURE_POINTS; point++) {
        const double angle = (point + 0.5) * fit.last_angle / QUADRATURE_POINTS;
        const double half = fit.implicit ? tan(0.5 * angle) : M_SQRT2 * sin(0.5 * angle);
        const double gain = fit.gain(half * half / fit.step);
        for (int64_t k = 0; k <= fit.degree; k++)
            coefficients[k] += (k ? 2.0 : 1.0) * gain * cos((double)k * angle);
    }
    for (int64_t k = fit.degree; fit.implicit && k >= 0; k--)
        at_end += k % 2 ? -coefficients[k] : coefficients[k];
    coefficients[0] -= at_end;
    for (int64_t k = fit.degree; k >= 0; k--)
        sum += coefficients[k];
    for (int64_t k = 0; k <= fit.degree; k++)
        coefficients[k] /= sum;
    const struct polynomial polynomial =
        polynomial_of_chebyshev(coefficients, fit.degree, fit.step);
    free(coefficients);
    return polynomial;
}

static double explicit_angle(double rate, double step)
{
    return 2.0 * asin(sqrt(0.5 * rate * step));
}

/* Just within the limit, and short enough to tell the taper's waves apart on a coarse grid. */
static double taper_step(double limit)
{
    return fmin(limit * (1.0 - 0x1p-20), 1.0 / TAPER_TO);
}

static double taper_sweeps(double limit)
{
    const double step = taper_step(limit);
    return ceil(TAPER_RESOLUTION /
                (explicit_angle(TAPER_TO, step) - explicit_angle(TAPER_FROM, step)));
}

static double gaussian_sweeps(double limit)
{
    return limit * EXPONENTIAL_EXACT_LIMITS < 1.0
               ? INFINITY
               : (double)exponential_sweeps(1.0, limit, SWEEPS_TOLERANCE);
}

static struct polynomial taper_in_sweeps(const struct integrator_setup *setup, double limit)
{
    (void)setup;
    const double step = taper_step(limit);
    return fitted((struct fit){taper, false, step, explicit_angle(TAPER_TO, step),
                               (int64_t)taper_sweeps(limit)});
}

static struct polynomial taper_in_solves(const struct integrator_setup *setup, double limit)
{
    (void)setup, (void)limit;
    return fitted((struct fit){taper, true, TAPER_STEP, 2.0 * atan(sqrt(TAPER_STEP * TAPER_TO)),
                               TAPER_SOLVES});
}

static struct polynomial gaussian_in_solves(const struct integrator_setup *setup, double limit)
{
    (void)setup, (void)limit;
    return fitted((struct fit){gaussian, true, GAUSSIAN_STEP, M_PI, GAUSSIAN_SOLVES});
}

static const struct scheme taper_by_sweeps = {.ops = &tile_ops, .polynomial = taper_in_sweeps};
static const struct scheme taper_by_solves = {
    .ops = &band_ops, .solves = 1, .polynomial = taper_in_solves, .step = resolvent_step};
static const struct scheme gaussian_by_solves = {
    .ops = &band_ops, .solves = 1, .polynomial = gaussian_in_solves, .step = resolvent_step};

const struct shape shapes[] = {
    {true, &scheme_exponential, &gaussian_by_solves, GAUSSIAN_SOLVES, gaussian_sweeps},
    {false, &taper_by_sweeps, &taper_by_solves, TAPER_SOLVES, taper_sweeps},
};
const char *const shape_names[] = {"gaussian", "taper", NULL};
