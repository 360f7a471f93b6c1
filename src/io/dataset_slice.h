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

/* Fills `values` with a box of the file's indices, in rows `pitch` apart; NaN where missing. */
bool slice_read(const struct slice *slice, struct box box, double *values, int64_t pitch,
                struct error *error);

#endif
