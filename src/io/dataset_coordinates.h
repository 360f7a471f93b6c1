/* Which two axes of a variable are horizontal, and the coordinates that its file gives them. */
#ifndef HALOCLINE_IO_DATASET_COORDINATES_H
#define HALOCLINE_IO_DATASET_COORDINATES_H

#include "io/input_file.h"
#include "io/remap_axis.h"

enum coordinate_unit { UNIT_UNSTATED, UNIT_DEGREES, UNIT_METRES };

struct coordinates {
    int position[AXES]; /* among the variable's axes */
    enum coordinate_unit unit;
    char name[AXES][NC_MAX_NAME + 1];
    struct axis_points points[AXES]; /* owns their arrays */
};

/* Call coordinates_free whether or not it succeeds. */
bool coordinates_read(const struct input_variable *variable, struct coordinates *coordinates,
                      struct error *error);
void coordinates_free(struct coordinates *coordinates);

#endif
