/* How far a command has got, on standard output: a bar on a terminal, and a plain line now and
 * then in a log. */
#ifndef HALOCLINE_CLI_PROGRESS_H
#define HALOCLINE_CLI_PROGRESS_H

#include "core/context.h"

#include <stdbool.h>
#include <stdint.h>

struct progress {
    bool silent, bar;
    int64_t first, last;       /* steps, or maps if dt is NaN */
    double dt, started, shown; /* the last two on clock_seconds */
};

struct progress progress_start(const struct context *context, bool quiet, int64_t first,
                               int64_t last, double dt);
/* `part` is what is done of the next step. */
void progress_show(struct progress *progress, int64_t step, double part);
/* Ends the line of a bar that did not get to its end. */
void progress_end(const struct progress *progress, int64_t step);

#endif
