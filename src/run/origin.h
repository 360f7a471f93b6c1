/* Where a run starts: afresh, from its folder's newest whole checkpoint, or from another run.
 * All calls are collective, and only origin_claim_folder writes. */
#ifndef HALOCLINE_RUN_ORIGIN_H
#define HALOCLINE_RUN_ORIGIN_H

#include "io/checkpoint.h"
#include "run/folder.h"
#include "run/plan.h"

struct start_request {
    bool restart, overwrite;
    const char *branch_from; /* or NULL */
};

/* Owns its strings, its listing and its lock. Start from {0}. */
struct origin {
    struct start_request request;
    struct folder_lock lock; /* on rank 0 */
    struct listing found;    /* in the run's folder, before the run */
    int damaged;             /* how many of its newest checkpoints are not whole */
    char *identity;
    char *state_path; /* the checkpoint that the state came from; NULL for model.initial */
    bool resumed;     /* that checkpoint is the folder's own */
    struct checkpoint_header header; /* of that one */
    char *parent;                    /* NULL unless the run is a branch */
    int64_t step;
    double dt; /* 0 unless the run keeps an earlier one */
    double start_seconds;
};

/* Refuses a folder that another run is using, or whose results the request does not allow to be
 * continued or replaced. */
bool origin_inspect(struct origin *origin, struct start_request request,
                    const struct settings *settings, struct error *error);

/* Reads this rank's tile of the starting checkpoint, if there is one, into `state`. */
bool origin_load(struct origin *origin, struct plan *plan, double *state, struct error *error);

/* Creates the folder, clears what the request says, and records the case in it. */
bool origin_claim_folder(struct origin *origin, const struct plan *plan, struct error *error);

void origin_free(struct origin *origin);

#endif
