/* What a coordinate variable stands for, going by its CF attributes and then by its name. */
#ifndef HALOCLINE_INPUT_DATASET_ROLES_H
#define HALOCLINE_INPUT_DATASET_ROLES_H

#include "input/dataset_coordinates.h"

struct role {
    enum { ROLE_UNKNOWN, ROLE_X, ROLE_Y, ROLE_TIME_OR_HEIGHT } kind;
    bool stated; /* by an attribute */
    bool rotated;
    bool compass; /* an attribute says that it is a true longitude or latitude */
    enum { UNITS_ABSENT, UNITS_KNOWN, UNITS_UNKNOWN } units; /* its attribute `units` */
    enum coordinate_unit unit;
    double factor; /* to degrees or metres */
};

struct role role_of_variable(const struct input_variable *variable);
struct role role_of_name(const char *name);
/* Going by its dimension's name, or by its coordinate's dates. */
bool role_axis_is_time(const struct input_variable *variable, int position);

static inline bool role_is_for(struct role role, enum axis axis)
{
    return role.kind == (axis == AXIS_X ? ROLE_X : ROLE_Y);
}

#endif
