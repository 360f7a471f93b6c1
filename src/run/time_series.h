/* series.every: the state's mean, its total and its values at the points, at instants. Without
 * that key these calls do nothing. They are collective. */
#ifndef HALOCLINE_RUN_TIME_SERIES_H
#define HALOCLINE_RUN_TIME_SERIES_H

#include "folder/time_series_file.h"
#include "run/restart_variables.h"

/* Gets each row, on every rank: the columns after `step`, and their titles. */
struct row_taker {
    void (*take)(void *user, int64_t step, const char *const *titles, const double *values,
                 int count);
    void *user;
};

/* Borrows the state, and owns the rest. */
struct time_series {
    const struct state *state;
    struct row_taker taker;
    int count; /* of the columns after `step`; 0 without the key */
    const char **titles;
    double *values;
    double places;                /* a checksum of the points' cells */
    struct time_series_file file; /* has a path on rank 0 of a run with a folder */
};

void time_series_open(struct time_series *series, struct state *state,
                      const struct restart_source *start, bool has_folder, struct row_taker taker);
void time_series_list_variables(struct time_series *series, struct restart_variables *variables);
/* Whether the state's step has a row. Not collective. */
bool time_series_is_due(const struct time_series *series);
/* The state must have been fetched. */
void time_series_add(struct time_series *series);
/* With `urgent`, all rows are on the disk on return. */
bool time_series_save(struct time_series *series, bool urgent, struct error *error);
void time_series_close(struct time_series *series);

#endif
