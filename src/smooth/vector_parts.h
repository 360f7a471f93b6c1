/* The two parts of a vector: how a file marks them, and in which directions they point. */
#ifndef HALOCLINE_SMOOTH_VECTOR_PARTS_H
#define HALOCLINE_SMOOTH_VECTOR_PARTS_H

#include "smooth/mesh.h"

struct vector_part {
    enum axis axis;  /* AXES if it is not marked as one */
    bool along_grid; /* its attributes say so */
};

struct vector_part vector_part_of(const struct input_variable *variable);

#define CARTESIAN_PARTS 3

/* Unit vectors in space, or NaN for a cell without a place. */
struct basis {
    float part[AXES][CARTESIAN_PARTS];
};

/* For each of the file's cells in the rank's rows, so that a copy beyond a fold has its own. The
 * caller frees them. NULL if they cannot be found. Not collective. */
struct basis *bases_find(struct mesh *mesh, const struct input_variable *part, bool along_grid,
                         struct error *error);
/* Whether they can be. */
bool bases_check(const struct mesh *mesh, bool along_grid, struct error *error);

#endif
