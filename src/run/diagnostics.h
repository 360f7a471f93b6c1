/* diagnostics.csv: one row for each snapshot, in order of step. For rank 0 only. */
#ifndef HALOCLINE_RUN_DIAGNOSTICS_H
#define HALOCLINE_RUN_DIAGNOSTICS_H

#include "run/state.h"

/* Owns its strings. */
struct diagnostics {
    char *path;
    const char *more_titles; /* borrowed */
    struct text text;
    size_t saved; /* how much of the text the file holds; 0 if it must be replaced */
    int64_t last_step;
};

/* Keeps the whole rows of a file that is there. */
void diagnostics_open(struct diagnostics *diagnostics, const char *folder, const char *more_titles);
/* Replaces the row of that step, if there is one. Leaves the file to diagnostics_save. */
void diagnostics_add(struct diagnostics *diagnostics, int64_t step, double time,
                     const struct statistics *statistics, const char *more_columns);
/* A worker may call it. */
bool diagnostics_save(struct diagnostics *diagnostics, struct error *error);
void diagnostics_close(struct diagnostics *diagnostics);

#endif
