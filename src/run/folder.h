/* A run's folder: which files in it are results, and what they are called. No other is touched.
 * Paths that are returned are the caller's to free. */
#ifndef HALOCLINE_RUN_FOLDER_H
#define HALOCLINE_RUN_FOLDER_H

#include "base/error.h"

#include <stdint.h>

#define RECORD_NAME "halocline-case.txt"
#define DIAGNOSTICS_NAME "diagnostics.csv"
#define SUMMARY_NAME "summary.json"

enum series { SERIES_SNAPSHOT, SERIES_CHECKPOINT, SERIES_COUNT };

char *folder_path(const char *folder, const char *name);
char *folder_series_path(const char *folder, enum series series, int64_t step);

/* The results in a folder at one moment. Owns its lists. */
struct listing {
    int count;
    char **names;
    int checkpoint_count;
    int64_t *checkpoints; /* their steps, newest first */
};

/* A folder that does not exist is empty. Call listing_free whether or not it succeeds. */
bool folder_list(const char *folder, struct listing *listing, struct error *error);
/* Collective: rank 0 lists, and the others learn only of its checkpoints. */
bool folder_list_shared(const char *folder, struct listing *listing, struct error *error);
void listing_free(struct listing *listing);

/* The rest is for rank 0. */

/* Keeps other runs out until the lock is released, or this process ends. Start from {0}. */
struct folder_lock {
    bool held;
    int descriptor;
};

/* Fails only if another run holds the folder. One that does not exist is not held afterwards, nor
 * is one on a file system without locks. */
bool folder_lock(const char *folder, struct folder_lock *lock, struct error *error);
void folder_unlock(struct folder_lock *lock);

/* Removes all results if `everything`; else only leftovers, and what says that a run is finished.
 */
void folder_clear(const char *folder, const struct listing *listing, bool everything);
void folder_link_final(const char *folder, enum series series, int64_t step);
/* Removes the oldest checkpoints up to `step`, until `keep` are left. */
void folder_prune(const char *folder, int64_t step, int64_t keep);
/* Renames a checkpoint that is not whole, so that it never counts among those kept. */
void folder_set_aside(const char *folder, int64_t step);

#endif
