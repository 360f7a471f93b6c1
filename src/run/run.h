/* One run, from its case to its summary. What it does is reported to the context's log. */
#ifndef HALOCLINE_RUN_RUN_H
#define HALOCLINE_RUN_RUN_H

#include "run/results.h"
#include "run/stop.h"

struct run_progress {
    enum { RUN_BEGINS, RUN_GOES_ON, RUN_ENDS } stage;
    int64_t step, last_step;
    double dt;
    double part; /* that is done of the next step */
};

/* The two functions are called on every rank a few times a second, but never within a solve. */
struct run_observer {
    void (*show)(void *user, struct run_progress progress);
    enum stop_cause (*wants_stop)(void *user);
    void *user;
    struct snapshot_taker taker; /* if it has one, the run has no folder, and writes nothing */
    struct row_taker row_taker;
};

struct run_request {
    struct case_request of_case;
    struct start_request start;
    struct run_observer observer;
    double launched; /* on clock_seconds; the wall limit counts from then */
};

/* Collective. With EXIT_REFUSED nothing was written. Unless the run finishes, the error has the
 * cause. */
enum exit_code run_case(const struct run_request *request, struct error *error);

#endif
