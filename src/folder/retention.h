/* checkpoint.keep and output.keep: which of its files a run removes as it writes new ones. */
#ifndef HALOCLINE_FOLDER_RETENTION_H
#define HALOCLINE_FOLDER_RETENTION_H

#include "folder/restart_source.h"

/* Owns its list. */
struct retention {
    int64_t count;
    int64_t *steps; /* of the run's own checkpoints, newest first; no other is ever removed */
};

/* Collective, and before the settings are recorded. A restart that does not give checkpoint.keep
 * keeps as many as the folder did. One that lowers it is told what that removes. */
void retention_open(struct retention *retention, struct settings *settings,
                    const struct restart_source *start);
/* For rank 0, once the checkpoint of that step is whole. */
void retention_prune(struct retention *retention, const struct settings *settings, int64_t step);
void retention_close(struct retention *retention);

/* For rank 0, once the snapshot of that step is whole. Later ones, from an earlier launch, neither
 * count nor go. */
void retention_prune_snapshots(const struct settings *settings, int64_t step);

#endif
