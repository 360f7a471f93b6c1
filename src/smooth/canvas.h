/* The rank's band of the map at hand, on the mesh, and the way there from a file's numbers and
 * back. Nothing here is collective or reads the file. */
#ifndef HALOCLINE_SMOOTH_CANVAS_H
#define HALOCLINE_SMOOTH_CANVAS_H

#include "device/device.h"
#include "input/dataset_slice.h"
#include "smooth/selection.h"
#include "smooth/vector_parts.h"

/* A cell that is smoothed, or a gap, is free. Only a gap has fixed cells beside it. */
enum cell_role { CELL_OUT, CELL_FREE, CELL_FIXED };

/* Borrows the mesh and the device, and owns the rest. All arrays are over the band. */
struct canvas {
    const struct mesh *mesh;
    struct device *device;
    bool fills;
    double *values; /* pinned; 0 where a cell is not given */
    uint8_t *roles;
    uint8_t *placed; /* whether a cell has a place */
    uint8_t *open;   /* and is not masked */
    bool fills_all;  /* there is no mask */

    /* From canvas_gather. */
    bool changed;        /* the roles are not those of the map before */
    double least, most;  /* of the given values; canvas_scatter holds a variable between them */
    bool has_lone_parts; /* of a vector, whose other part is missing */
    bool has_unplaced;   /* values, or any cells if it `fills_all` */
};

/* The metric must cover the band. */
void canvas_open(struct canvas *canvas, const struct mesh *mesh, struct device *device, bool fills);
void canvas_close(struct canvas *canvas);

/* A row on a pole is one point. The free cells of each stretch of it between cells that are out get
 * the mean of its fixed cells, or else their own. */
void canvas_level_poles(const struct canvas *canvas);

/* One part of one map, in the file's rows that the rank has. All borrowed. */
struct stored_map {
    struct slice *slice;
    const void *numbers; /* as stack_read gives them */
    void *results;       /* may be the same memory, if they are as wide */
    bool single_numbers, single_results;
    double missing; /* the result for that */
};

/* A map of a variable, or of both parts of a vector, which then has its bases. */
struct stored_maps {
    struct stored_map part[MOST_PARTS];
    const struct basis *bases;
};

struct flawed_number {
    int64_t index; /* among the stored rows; INT64_MAX for none */
    int part;
    double value;
};

/* Fills the canvas, for a vector with one of its Cartesian parts. Returns the first number that is
 * infinite, or would be as a result. */
struct flawed_number canvas_gather(struct canvas *canvas, const struct stored_maps *maps,
                                   int cartesian);
/* Makes the results, from a band for the variable or for each Cartesian part. What was not worked
 * on stays as it is. */
void canvas_scatter(const struct canvas *canvas, const struct stored_maps *maps,
                    const double *const *bands);

#endif
