/* Smooths one variable of a file into a new file, map by map. */
#ifndef HALOCLINE_SMOOTH_SMOOTH_H
#define HALOCLINE_SMOOTH_SMOOTH_H

#include "halo/mode.h"

#include <math.h>

/* The scale is the width of a boxcar with the Gaussian's variance. */
#define SCALE_PER_SIGMA sqrt(12.0)

/* Owns nothing. */
struct smooth_request {
    const char *in_path, *out_path, *variable;
    const char *command; /* for the file's history */
    double sigma;        /* m */
    struct device *device;
    const struct halo_mode *mode; /* NULL for the device's default */
    bool overwrite, quiet;
};

/* Collective. False if it is refused, and then nothing was written. */
bool smooth_file(const struct smooth_request *request, struct error *error);

#endif
