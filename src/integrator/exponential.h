/* Steps of any length, by the Chebyshev series of the exponential. docs/method.md has the method.
 */
#ifndef HALOCLINE_INTEGRATOR_EXPONENTIAL_H
#define HALOCLINE_INTEGRATOR_EXPONENTIAL_H

#include <stdint.h>

/* Up to a step of so many stability limits, rounding costs less than 1e-11 of the heat. */
#define EXPONENTIAL_EXACT_LIMITS 1e8
/* The longest step, in stability limits. It takes two million sweeps. */
#define EXPONENTIAL_MOST_LIMITS 1e11

/* In a step of `dt`, which is no longer than that. `limit` may be INFINITY. */
int64_t exponential_sweeps(double dt, double limit, double tolerance);

#endif
