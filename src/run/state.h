/* A run's state on its device, and the host's copy of it, from which all output is made. */
#ifndef HALOCLINE_RUN_STATE_H
#define HALOCLINE_RUN_STATE_H

#include "run/plan.h"
#include "run/tally.h"

struct statistics {
    double min, max, mean, total;
    struct label checksum;
};

/* Borrows the plan, and owns the rest. */
struct state {
    struct plan *plan;
    struct stream *stream;
    struct stepper *stepper;
    int64_t step;

    double *host;      /* the tile row by row, NaN where a cell is left out */
    int64_t host_step; /* the step that `host` and `statistics` show; -1 for none */
    struct statistics statistics;

    bool host_is_pinned;
    double *row_gain;    /* twice for each row; NULL if the gain varies along rows */
    struct tally tally;  /* of `host`, on its way to `statistics` */
    double copy_seconds; /* spent on copies to the host */
};

/* Allocates only the host's copy. */
void state_create(struct state *state, struct plan *plan);

/* The rest is collective. */

/* Builds the operator on the device, and starts from model.initial; or, if `loaded_from` names a
 * checkpoint, from what was read from it into `host`. Settles parallel.halo = auto. */
bool state_start(struct state *state, const char *loaded_from, int64_t step, struct error *error);

/* Replaces the state on the device. `tile` has 0 where a cell is left out. */
void state_upload(struct state *state, const double *tile);

void state_advance(struct state *state, int64_t steps);

/* Brings `host` and `statistics` up to date. Ends the run if a value is no longer finite. */
void state_fetch(struct state *state);

/* The three stages of state_fetch. The state may advance after the first. The second is not
 * collective, and a worker may call it with one thread. The third is false for a state that is not
 * finite. */
void state_copy_to_host(struct state *state);
void state_tally(struct state *state, int threads);
bool state_conclude(struct state *state, int64_t copied_step, struct error *error);

void state_destroy(struct state *state);

#endif
