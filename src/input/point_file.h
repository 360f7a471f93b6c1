/* The centres and corners of a variable's cells, as a source of points: from the coordinates that
 * its file has for each cell, or from the axes about a rotated pole. */
#ifndef HALOCLINE_INPUT_POINT_FILE_H
#define HALOCLINE_INPUT_POINT_FILE_H

#include "input/dataset_coordinates.h"
#include "input/input_values.h"
#include "mesh/curvilinear.h"

/* One of the variables that are read. */
struct point_variable {
    struct input_variable variable;
    struct encoding encoding;
    double factor;
    int along[AXES], vertex; /* its axes; the last is -1 for centres */
    bool is_cached;
};

/* Borrows the open file and the coordinates. It must not be moved. */
struct point_file {
    struct point_source source;
    const struct coordinates *coordinates;
    struct point_variable centres[AXES], corners[AXES];
    bool from_pole;
    double pole[AXES],
        turn; /* where the rotated pole is, and the rotated longitude of the true one */
};

/* Whether the variable's cells have places of their own, besides any along its axes. */
bool point_file_is_there(const struct input_variable *variable,
                         const struct coordinates *coordinates);

/* Refuses coordinates that change along a third axis. There is nothing to close. */
bool point_file_open(struct point_file *self, const struct input_variable *variable,
                     const struct coordinates *coordinates, struct error *error);
/* As curvilinear_open. If only the file's columns go round, it transposes the coordinates. */
bool point_file_open_grid(struct point_file *self, struct coordinates *coordinates,
                          struct curvilinear *curvilinear, int measures, struct error *error);
/* Of another pair of coordinates that might have been meant. */
void point_file_warn(const struct context *context, const struct point_file *self,
                     const char *path);

#endif
