/* What snapshots keep of the file that gave a run its grid: coordinates and the map projection. */
#ifndef HALOCLINE_OUTPUT_KEPT_COORDINATES_H
#define HALOCLINE_OUTPUT_KEPT_COORDINATES_H

#include "mesh/storage.h"

#include <stdlib.h>

#define MOST_KEPT_VARIABLES 7
#define MOST_KEPT_ATTRIBUTES 160
#define MOST_KEPT_NUMBERS 8 /* in an attribute */

enum snapshot_dimension {
    DIMENSION_TIME,
    DIMENSION_BOUNDS,
    DIMENSION_Y,
    DIMENSION_X,
    DIMENSION_CORNERS,
    DIMENSIONS
};

struct kept_variable {
    char *name;
    int rank;
    enum snapshot_dimension dimensions[3];
    bool single; /* float32 holds it exactly */
    int64_t count;
    double *values; /* NULL on a rank that has no need of them */
};

struct kept_attribute {
    int owner;         /* an index into the variables; -1 for the file */
    char *name, *text; /* the second is NULL for numbers */
    bool is_integer;
    int count;
    double numbers[MOST_KEPT_NUMBERS];
};

/* Owns all but the storage. {0} keeps nothing. */
struct kept_coordinates {
    const struct storage *storage;     /* NULL on an even grid, whose axes are the snapshot's own */
    char *dimension_names[DIMENSIONS]; /* of those that it adds */
    int64_t lengths[DIMENSIONS];
    char *coordinates, *mapping; /* for each map's attributes; either may be NULL */
    int variable_count, attribute_count;
    struct kept_variable variables[MOST_KEPT_VARIABLES]; /* coordinates of dimensions come first */
    struct kept_attribute attributes[MOST_KEPT_ATTRIBUTES];
};

static inline void kept_coordinates_free(struct kept_coordinates *kept)
{
    for (int d = 0; d < DIMENSIONS; d++)
        free(kept->dimension_names[d]);
    for (int k = 0; k < kept->variable_count; k++) {
        free(kept->variables[k].name);
        free(kept->variables[k].values);
    }
    for (int k = 0; k < kept->attribute_count; k++) {
        free(kept->attributes[k].name);
        free(kept->attributes[k].text);
    }
    free(kept->coordinates);
    free(kept->mapping);
}

#endif
