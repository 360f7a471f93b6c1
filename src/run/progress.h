/* How far a run has got, on standard output: a bar on a terminal, and a plain line now and then in
 * a log. */
#ifndef HALOCLINE_RUN_PROGRESS_H
#define HALOCLINE_RUN_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
    bool silent, bar;
    int64_t first_step, last_step;
    double dt, started, shown; /* the last two on clock_seconds */
};

struct progress progress_start(bool quiet, int64_t first_step, int64_t last_step, double dt);
void progress_show(struct progress *progress, int64_t step);
/* Ends the line of a bar that did not get to its end. */
void progress_end(const struct progress *progress, int64_t step);

#endif
