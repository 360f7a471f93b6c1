/* The two horizontal axes of a variable, at one index along each of the others. */
#ifndef HALOCLINE_INPUT_DATASET_SLICE_H
#define HALOCLINE_INPUT_DATASET_SLICE_H

#include "input/data_selection.h"
#include "input/dataset_census.h"
#include "mesh/grid.h"

struct slice {
    struct input_variable variable;
    struct encoding encoding;
    int position[AXES];
    int time_position; /* of an axis that takes no index, since it is followed; else -1 */
    size_t start[INPUT_MAX_RANK];
    struct census census; /* of all that was read */
};

bool slice_select(struct slice *slice, const struct input_variable *variable,
                  const int position[AXES], int time_position,
                  const struct data_selection *selection, struct error *error);

/* For going through all of a variable's slices, reading each chunk once. */
bool slice_select_first(struct slice *slice, const struct input_variable *variable,
                        const int position[AXES], struct error *error);
bool slice_is_horizontal(const struct slice *slice, int position);
/* Lets go of the chunks that the library holds. */
void slice_rest(const struct slice *slice);
double slice_count(const struct slice *slice);
/* "time 3, depth 0", counted from 0, or "" if there is only one slice. The caller frees it. */
char *slice_place(const struct slice *slice, const size_t *start);
/* Of one chunk, unpacked; 0 if the variable has none. */
double slice_chunk_bytes(const struct slice *slice);

/* Fills `values` with a box of the file's indices, in rows `pitch` apart; NaN where missing. */
bool slice_read(struct slice *slice, struct box box, double *values, int64_t pitch,
                struct error *error);

#endif
