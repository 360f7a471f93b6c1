/* The radiation of each row of a band, as the kernels see it during one stage of a step. Private to
 * this folder. */
#ifndef HALOCLINE_INTEGRATOR_ROW_RADIATION_H
#define HALOCLINE_INTEGRATOR_ROW_RADIATION_H

#include "linear/hierarchy.h"
#include "problem/problem.h"

/* The radiation's mean over a span, and over spans as long that are centred on its ends. */
enum radiation_sample { RADIATION_MEAN, RADIATION_AT_START, RADIATION_AT_END, RADIATION_SAMPLES };

/* Borrows what it is opened with, and owns the rest. One that is {0} stands for a band without
 * radiation, for which the calls after row_radiation_open do nothing. */
struct row_radiation {
    const struct hierarchy *hierarchy;
    const struct radiation *given;
    struct box rows;
    const double *areas; /* of a cell of each row */
    struct radiation_row *on_host, *on_device;
    double *sun[RADIATION_SAMPLES], heat[RADIATION_SAMPLES];
    struct {
        double seconds, span;
    } last_end; /* what RADIATION_AT_END holds, which is mostly the next step's start */
};

void row_radiation_open(struct row_radiation *radiation, const struct hierarchy *hierarchy,
                        const struct radiation *given, struct box rows, const double *areas);
void row_radiation_close(struct row_radiation *radiation);

/* Gives the kernels the mean over the span that begins at `seconds`, which may be 0. */
void row_radiation_set_mean(struct row_radiation *radiation, double seconds, double span);

/* Fits a line in time to a step. It has the step's own mean, and the slope of the running mean, so
 * no seasons show in a step of whole years. */
void row_radiation_fit_line(struct row_radiation *radiation, double seconds, double dt);
/* Gives the kernels the line's value, at `offset` steps from the middle of its own. */
void row_radiation_set_on_line(struct row_radiation *radiation, double offset);

#endif
