/* A run's state on its device, and the host's copy of it, from which all output is made. */
#ifndef HALOCLINE_RUN_STATE_H
#define HALOCLINE_RUN_STATE_H

#include "folder/restart_source.h"
#include "output/reductions.h"

/* Borrows the plan, and owns the rest. */
struct state {
    struct plan *plan;
    struct integrator *integrator; /* NULL until state_start */
    int64_t step;

    double *host;      /* the tile row by row, NaN where a cell is left out */
    double *areas;     /* that each of the tile's cells counts for; NULL if the grid is even */
    int64_t host_step; /* the step that `host` and `statistics` show; -1 for none */
    struct statistics statistics;

    bool host_is_pinned, host_is_mean;
    struct reductions reductions; /* of `host`, on its way to `statistics` */
    double copy_seconds;          /* spent on copies to the host */
};

/* Allocates only the host's copy. */
void state_create(struct state *state, struct plan *plan);

/* The rest is collective. */

/* Builds the operator on the device, and starts from model.initial; or, if `start` is given and has
 * a checkpoint, from what was read from it into `host`. Settles parallel.halo = auto. */
bool state_start(struct state *state, const struct restart_source *start, struct error *error);

/* As integrator_begin_step, before any of the step is taken. The plan gets its sweeps. */
bool state_begin_step(struct state *state, struct error *error);

/* Replaces the state on the device. `tile` has 0 where a cell is left out. */
void state_upload(struct state *state, const double *tile);

/* False if a solve does not converge, or a field that changes is no longer valid. */
bool state_advance(struct state *state, int64_t steps, struct error *error);

/* Of the cells in use. */
double state_area(const struct state *state);

/* For other arrays over a band. None is collective, and each leaves the device idle. */
void state_allocate(struct state *state, struct array *array);
void state_clear(struct state *state, const struct array *array);
void state_put(struct state *state, const struct array *array, const double *tile);
void state_get(struct state *state, const struct array *array, double *tile);

/* Brings `host` and `statistics` up to date. False if a value is no longer finite. */
bool state_fetch(struct state *state, struct error *error);

/* The three stages of state_fetch. The state may advance after the first. The second is not
 * collective, and a worker may call it with one thread. The third is false for a state that is not
 * finite. */
void state_copy_to_host(struct state *state);
/* In place of the first: `host` and `statistics` then show a sum over that many steps as a mean. */
void state_copy_mean_to_host(struct state *state, const struct array *sum, double steps);
void state_reduce(struct state *state, int threads);
bool state_conclude(struct state *state, int64_t copied_step, struct error *error);

/* Also takes one that is {0}. */
void state_destroy(struct state *state);

#endif
