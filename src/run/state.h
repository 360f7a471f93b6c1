/* A run's state on its device, and the host's copy of it, from which all output is made. */
#ifndef HALOCLINE_RUN_STATE_H
#define HALOCLINE_RUN_STATE_H

#include "run/plan.h"
#include "run/tally.h"
#include "solver/implicit.h"

struct statistics {
    double min, max, mean, total;
    struct label checksum;
};

/* Borrows the plan, and owns the rest. */
struct state {
    struct plan *plan;
    struct stream *stream;
    int64_t step;

    const struct engine *engine;
    struct stepper *stepper;  /* on tiles */
    struct implicit *solver;  /* on bands, as are the next two */
    double *areas;            /* of a cell of each row */
    struct running_sum *sums; /* borrowed; every step is added to them */
    const uint8_t *in_use;    /* NULL if all cells are */

    double *host;      /* the tile row by row, NaN where a cell is left out */
    int64_t host_step; /* the step that `host` and `statistics` show; -1 for none */
    struct statistics statistics;

    bool host_is_pinned, host_is_mean;
    const struct array
        *heat; /* C x area of each cell is heat_dt over it; with a heat_dt of 0, it */
    double heat_dt;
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

/* For measurements: as stepper_change and stepper_rehearse. The step does not count on. On bands,
 * only whole steps can be taken. */
void state_change(struct state *state, struct stepping how);
double state_rehearse(struct state *state, int64_t steps, enum step_parts parts,
                      struct phase_clock *clock);

/* Of the cells in use. */
double state_area(const struct state *state);

/* For other arrays over a band. None is collective, and each leaves the device idle. */
void state_allocate(struct state *state, struct array *array);
void state_clear(struct state *state, const struct array *array);
void state_put(struct state *state, const struct array *array, const double *tile);
void state_get(struct state *state, const struct array *array, double *tile);

/* Brings `host` and `statistics` up to date. Ends the run if a value is no longer finite. */
void state_fetch(struct state *state);

/* The three stages of state_fetch. The state may advance after the first. The second is not
 * collective, and a worker may call it with one thread. The third is false for a state that is not
 * finite. */
void state_copy_to_host(struct state *state);
/* In place of the first: `host` and `statistics` then show a sum over that many steps as a mean. */
void state_copy_mean_to_host(struct state *state, const struct array *sum, double steps);
void state_tally(struct state *state, int threads);
bool state_conclude(struct state *state, int64_t copied_step, struct error *error);

void state_destroy(struct state *state);

#endif
