/* A run's folder: which files in it are results, and what they are called. No other is touched.
 * Nothing here is collective. Paths that are returned are the caller's to free. */
#ifndef HALOCLINE_FOLDER_FOLDER_H
#define HALOCLINE_FOLDER_FOLDER_H

#include "core/context.h"

#include <stdint.h>

#define RECORD_NAME "halocline-case.txt"
#define DIAGNOSTICS_NAME "diagnostics.csv"
#define TIME_SERIES_NAME "series.csv"
#define SUMMARY_NAME "summary.json"
#define DAMAGED_SUFFIX ".damaged"

enum series { SERIES_SNAPSHOT, SERIES_CHECKPOINT, SERIES_COUNT };

char *folder_path(const char *folder, const char *name);
char *folder_series_path(const char *folder, enum series series, int64_t step);
const char *folder_final_name(enum series series);

/* -1 unless the name is exactly that of a member of the series. */
int64_t step_in_name(const char *name, enum series series);
/* True for a member and for the final name, also as a .partial or .damaged file. */
bool name_is_of_series(const char *name, enum series series);
bool name_is_result(const char *name);
/* True for a link that leads nowhere, or to a member in its own folder: nothing is lost with it. */
bool is_mere_link(const char *path, enum series series);

/* The results in a folder at one moment, in the order of their names. Owns its list. */
struct listing {
    int count;
    char **names;
};

/* A folder that does not exist is empty. Call listing_free whether or not it succeeds. */
bool folder_list(const char *folder, struct listing *listing, struct error *error);
bool listing_has(const struct listing *listing, const char *name);
/* -1 if the series has no member. */
int64_t listing_last_step(const struct listing *listing, enum series series);
void listing_free(struct listing *listing);

/* The rest is for rank 0. */

/* Removes all results if `everything`; else only leftovers, and what says that a run is finished.
 */
void folder_clear(const char *folder, const struct listing *listing, bool everything);
void folder_link_final(const char *folder, enum series series, int64_t step);

/* PATH.damaged, or PATH.NUMBER.damaged if that is taken. */
char *folder_damaged_path(const char *path);
/* Neither replaces a file. The first renames one that is not whole to that path. The second
 * renames one to kept-NAME, which is not among the results, and says that it does and `why`. */
void folder_set_aside(const char *path);
void folder_keep_aside(const struct context *context, const char *folder, const char *name,
                       const char *why);

#endif
