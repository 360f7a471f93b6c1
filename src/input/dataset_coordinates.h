/* Which two axes of a variable are horizontal, and the coordinates that its file gives them. */
#ifndef HALOCLINE_INPUT_DATASET_COORDINATES_H
#define HALOCLINE_INPUT_DATASET_COORDINATES_H

#include "core/context.h"
#include "input/input_file.h"
#include "remap/axis.h"

enum coordinate_unit { UNIT_UNSTATED, UNIT_DEGREES, UNIT_METRES };

enum grid_kind { GRID_RECTILINEAR, GRID_ROTATED, GRID_CURVILINEAR };

/* A pair of variables that give each cell its own place. */
struct cell_coordinates {
    bool found, listed; /* the second: by the attribute `coordinates` */
    bool on_sphere;
    struct input_variable variable[AXES];
    double factor[AXES];         /* to degrees or metres */
    int along[AXES][AXES];       /* of each variable, its axes for the grid's x and y */
    char rival[NC_MAX_NAME + 1]; /* another that might have been meant; empty if there is none */
};

/* A curvilinear grid's `points` have only their counts, and its `name`s are its dimensions'. */
struct coordinates {
    enum grid_kind kind;
    bool is_unstructured;          /* that is why it was refused */
    struct cell_coordinates cells; /* any kind may have them */
    int position[AXES];            /* among the variable's axes */
    enum coordinate_unit unit;
    bool in_degrees[AXES]; /* the file says so for this very axis */
    char name[AXES][NC_MAX_NAME + 1];
    struct axis_points points[AXES]; /* owns their arrays */
    struct error warning[AXES];      /* empty if there is none; continues "the axis NAME " */
    const char *unlisted_crs;        /* a mapping in use that no attribute names, or NULL */

    /* A checkpoint's fingerprint holds the unit that the coordinates give themselves, whatever the
     * CRS says, and no x and y that have two axes. To change that is to change the format. */
    enum coordinate_unit own_unit;
    bool in_fingerprint;
};

/* Call coordinates_free whether or not it succeeds. */
bool coordinates_read(const struct input_variable *variable, struct coordinates *coordinates,
                      struct error *error);
void coordinates_free(struct coordinates *coordinates);

/* Exchanges a curvilinear grid's x and y. */
void coordinates_transpose(struct coordinates *coordinates);

/* Prints what was doubtful in reading one axis, and in making its cells. */
void coordinates_warn(const struct context *context, const struct coordinates *coordinates,
                      enum axis axis, const struct source_axis *cells, const char *path);

#endif
