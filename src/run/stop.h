/* Stopping a run early: on a signal, for a file named STOP, or before its wall limit. */
#ifndef HALOCLINE_RUN_STOP_H
#define HALOCLINE_RUN_STOP_H

#include "run/plan.h"

/* A later one wins: a batch script goes on after the first two, but must not after the others. */
enum stop_cause { STOP_NONE, STOP_WALL_LIMIT, STOP_SIGUSR1, STOP_SIGINT, STOP_SIGTERM, STOP_FILE };
extern const char *const stop_cause_names[];

/* Owns its path. Times are in seconds. */
struct stopper {
    char *file;
    double limit;    /* from the start of the process; INFINITY for none */
    double stride;   /* the last between two meetings of the ranks; 0 before the first */
    double wrap_up;  /* the most that output has taken at one meeting, or a guess */
    bool is_guessed; /* since no checkpoint has been timed */
};

/* For the very start of the process: a batch system's warning may come during the set-up. */
void stop_listen(void);

/* The rest is collective. From here on SIGTERM and SIGINT stop the run too, and no longer kill it.
 */
struct stopper stopper_open(const struct plan *plan);
void stopper_note_output(struct stopper *stopper, double seconds, bool checkpointed);
enum stop_cause stopper_ask(const struct stopper *stopper);
/* Removes the file if it was the cause. One that came later is left for the next launch. */
void stopper_close(struct stopper *stopper, enum stop_cause cause);

#endif
