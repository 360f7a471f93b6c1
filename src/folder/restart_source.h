/* Where a run starts: afresh, from its folder's newest whole checkpoint, or from another run.
 * All calls are collective, and none writes; claim.h takes the folder. */
#ifndef HALOCLINE_FOLDER_RESTART_SOURCE_H
#define HALOCLINE_FOLDER_RESTART_SOURCE_H

#include "case/date.h"
#include "case/plan.h"
#include "folder/candidates.h"
#include "folder/folder_lock.h"

struct start_request {
    bool restart, overwrite;
    const char *branch_from; /* or NULL */
};

/* Owns its strings, its lists and its lock. Start from the request. */
struct restart_source {
    const struct context *context; /* borrowed */
    struct start_request request;
    struct folder_lock lock;      /* on rank 0 */
    struct listing found;         /* in the run's folder, before the run; on rank 0 */
    struct candidates candidates; /* among those, for a restart */
    char *identity;
    char *state_path; /* the checkpoint that the state came from; NULL for model.initial */
    bool resumed;     /* that checkpoint is the folder's own */
    struct checkpoint_header header; /* of the checkpoint that the state came from */
    char *parent;                    /* NULL unless the run is a branch */
    int64_t step;
    double dt;        /* 0 unless the run keeps an earlier one */
    struct date date; /* of step 0 */
};

/* Reads this rank's tile of the starting checkpoint, if there is one, into `state`. */
bool restart_source_load(struct restart_source *start, struct plan *plan, double *state,
                         struct error *error);

/* After restart_source_load without a request: goes on from one checkpoint, whatever its folder. */
bool restart_source_resume_from(struct restart_source *start, const struct plan *plan,
                                const char *path, double *state, struct error *error);

void restart_source_free(struct restart_source *start);

#endif
