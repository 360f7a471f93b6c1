/* A filter's shape: the share that it leaves of each wave, and the two schemes that apply it. Each
 * takes one step of one second, with K = sigma^2 / 2. */
#ifndef HALOCLINE_SMOOTH_SHAPES_H
#define HALOCLINE_SMOOTH_SHAPES_H

#include "integrator/integrator.h"

#include <math.h>

/* The scale is the width of a boxcar with the Gaussian's variance. */
#define SCALE_PER_SIGMA sqrt(12.0)

/* The first is the error of the Gaussian's sweeps; the second that of a solve. */
#define SWEEPS_TOLERANCE 1e-8
#define SOLVES_TOLERANCE 1e-6

struct shape {
    bool keeps_range; /* it makes no new extremes */
    const struct scheme *by_sweeps, *by_solves;
    int solves;
    double (*sweeps)(double stability_limit); /* about so many */
};

/* In the same order. The names end in NULL. */
extern const struct shape shapes[];
extern const char *const shape_names[];

#endif
