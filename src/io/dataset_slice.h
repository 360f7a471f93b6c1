/* The two horizontal axes of a variable, at one index along each of the others. */
#ifndef HALOCLINE_IO_DATASET_SLICE_H
#define HALOCLINE_IO_DATASET_SLICE_H

#include "config/settings.h"
#include "io/input_values.h"

struct slice {
    struct input_variable variable;
    struct encoding encoding;
    int position[AXES];
    size_t start[INPUT_MAX_RANK];
};

bool slice_select(struct slice *slice, const struct input_variable *variable,
                  const int position[AXES], const struct data_setting *setting,
                  struct error *error);

/* For going through all of a variable's slices, reading the same `rows` rows of each. */
bool slice_select_first(struct slice *slice, const struct input_variable *variable,
                        const int position[AXES], int64_t rows, struct error *error);
/* Moves on in the file's order. False after the last. */
bool slice_next(struct slice *slice);
double slice_count(const struct slice *slice);
/* "time 3, depth 0", counted from 0, or "" if there is only one slice. The caller frees it. */
char *slice_place(const struct slice *slice);
/* The most that the library keeps of the file's chunks. */
double slice_cache_bytes(const struct slice *slice, int64_t rows);

/* Fills `values` with a box of the file's indices, in rows `pitch` apart; NaN where missing. */
bool slice_read(const struct slice *slice, struct box box, double *values, int64_t pitch,
                struct error *error);

#endif
