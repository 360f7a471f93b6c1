/* When a variable's maps are. Times are in years from the start of a year that the caller names. */
#ifndef HALOCLINE_INPUT_TIME_AXIS_H
#define HALOCLINE_INPUT_TIME_AXIS_H

#include "input/input_file.h"
#include "problem/changing.h"

/* Owns its years, which rise. */
struct time_axis {
    int position; /* among the variable's axes */
    int64_t count;
    double *years;
    double from, to; /* what it covers: the first and last maps, or their bounds */
    bool is_cyclic;  /* its maps then lie within a year from the first, and repeat */
};

/* `horizontal` has the positions of the two other axes. Call time_axis_free in any case. */
bool time_axis_read(struct time_axis *axis, const struct input_variable *variable,
                    const int horizontal[AXES], bool is_cyclic, int64_t since, struct error *error);
void time_axis_free(struct time_axis *axis);

/* Beyond an end, the map there holds. */
struct map_pair time_axis_pair(const struct time_axis *axis, double years);
bool time_axis_covers(const struct time_axis *axis, double from, double to);
/* The least time between two maps, of those that count between these times. */
double time_axis_spacing(const struct time_axis *axis, double from, double to);

#endif
