/* series.csv: rows in order of step, which are added in batches. It holds only the rows that are
 * not yet on the disk. For rank 0 only. */
#ifndef HALOCLINE_FOLDER_TIME_SERIES_FILE_H
#define HALOCLINE_FOLDER_TIME_SERIES_FILE_H

#include "core/context.h"
#include "core/text.h"

#include <stdint.h>

/* Owns its strings. */
struct time_series_file {
    char *path;
    struct text waiting;
    int64_t last_step; /* of its last row; -1 for none */
    double saved_at;   /* on clock_seconds */
};

/* Keeps the rows up to that step of a file that is there; the run computes later ones again. One
 * with other titles, whose points have `moved`, or with lines that are no rows, is kept aside, with
 * a warning. */
void time_series_file_open(const struct context *context, struct time_series_file *file,
                           const char *folder, const char *header, bool moved, int64_t step);
/* Leaves out a row that it has already. */
void time_series_file_add(struct time_series_file *file, int64_t step, const double *values,
                          int count);
/* Unless it is `urgent`, rows wait for a second, or until there are many. */
bool time_series_file_save(struct time_series_file *file, bool urgent, struct error *error);
void time_series_file_close(struct time_series_file *file);

#endif
