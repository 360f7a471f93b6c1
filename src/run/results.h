/* What a run leaves in its folder, or hands to its caller. All calls are collective. */
#ifndef HALOCLINE_RUN_RESULTS_H
#define HALOCLINE_RUN_RESULTS_H

#include "folder/retention.h"
#include "run/equilibrium.h"
#include "run/snapshot_writer.h"
#include "run/time_series.h"

/* Gets each snapshot in place of a folder. `values` is this rank's tile of the main field. */
struct snapshot_taker {
    void (*take)(void *user, const struct snapshot *snapshot, struct box tile, const double *values,
                 bool last);
    void *user;
};

/* Borrows the state and its restart source. The state points into it, so it must not be moved. */
struct results {
    struct state *state;
    const struct restart_source *start;
    struct snapshot_taker taker;
    char *settings;
    struct kept_coordinates kept;
    struct output_fields output;
    struct equilibrium equilibrium;
    struct snapshot_writer snapshots;
    struct time_series series;
    struct retention retention;
    struct error failure; /* empty until the run fails, on all ranks; then nothing more is begun */
    int64_t checkpoint_step; /* of the newest; -1 for none */
};

/* In seconds. */
struct timings {
    double total, setup, stepping, output;
    double copy_to_host, waiting_for_disk, after_last_step; /* separate parts of `output` */
};

void results_open(struct results *results, struct state *state, const struct restart_source *start,
                  struct snapshot_taker taker, struct row_taker row_taker);

/* The state's row, if one is due. */
void results_add_to_series(struct results *results);

/* These leave a file alone that the run already has for this step. A snapshot is only begun here,
 * and `snapshots` sees it through; a checkpoint waits for it, and is whole on return. */
void results_snapshot(struct results *results);
/* In its place at the step that a restart goes on from, whether or not a snapshot is `wanted`
 * there. The launch before has said what that step's row means, and it keeps that meaning. */
void results_snapshot_again(struct results *results, bool wanted, bool last);
void results_checkpoint(struct results *results);

/* Sees all output through, and fetches the state. False if the run has failed. */
bool results_settle(struct results *results);

/* For a state that has gone wrong. */
void results_fail(struct results *results, const struct error *cause);

static inline bool results_have_failed(const struct results *results)
{
    return *results->failure.message;
}

/* Writes summary.json, and the links unless it was `stopped_by` something. Returns the cell updates
 * per second. */
double results_finish(struct results *results, struct timings own, const char *stopped_by);
void results_close(struct results *results);

#endif
