/* What a run leaves in its folder. All calls are collective. */
#ifndef HALOCLINE_RUN_RESULTS_H
#define HALOCLINE_RUN_RESULTS_H

#include "run/equilibrium.h"
#include "run/snapshot_writer.h"

/* Borrows the state and the origin. The state points into it, so it must not be moved. */
struct results {
    struct state *state;
    const struct origin *origin;
    char *settings;
    struct view view;
    struct equilibrium equilibrium;
    struct snapshot_writer snapshots;
    int64_t checkpoint_step; /* of the newest; -1 for none */
};

/* In seconds. */
struct timings {
    double total, setup, stepping, output;
    double copy_to_host, waiting_for_disk, after_last_step; /* separate parts of `output` */
};

void results_open(struct results *results, struct state *state, const struct origin *origin);

/* Both leave a file alone that the run already has for this step. A snapshot is only begun here,
 * and `snapshots` sees it through; a checkpoint waits for it, and is whole on return. An average
 * goes on through a snapshot that is not `scheduled`, so that a longer run finds it whole. */
void results_snapshot(struct results *results, bool scheduled);
void results_checkpoint(struct results *results);

/* Writes summary.json, and the links unless it was `stopped_by` something. Returns the cell updates
 * per second. */
double results_finish(struct results *results, struct timings own, const char *stopped_by);
void results_close(struct results *results);

#endif
