/* What a coordinate variable stands for, going by its CF attributes and then by its name. */
#ifndef HALOCLINE_IO_DATASET_ROLES_H
#define HALOCLINE_IO_DATASET_ROLES_H

#include "io/dataset_coordinates.h"

struct role {
    enum { ROLE_UNKNOWN, ROLE_X, ROLE_Y, ROLE_TIME_OR_HEIGHT } kind;
    bool stated; /* by an attribute */
    bool rotated;
    enum coordinate_unit unit;
    double factor; /* to degrees or metres */
};

struct role role_of_variable(const struct input_variable *variable);
struct role role_of_name(const char *name);

#endif
