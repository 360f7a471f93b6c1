/* What a snapshot holds, apart from how it is stored: its dimensions, variables and attributes. The
 * file, the check of a file and the description in JSON all follow it. Private to this folder. */
#ifndef HALOCLINE_OUTPUT_SNAPSHOT_LAYOUT_H
#define HALOCLINE_OUTPUT_SNAPSHOT_LAYOUT_H

#include "core/box.h"
#include "output/snapshot.h"

#define MOST_SNAPSHOT_VARIABLES (10 + MOST_SNAPSHOT_FIELDS + MOST_KEPT_VARIABLES)
#define MOST_SNAPSHOT_ATTRIBUTES (12 + 7 * MOST_SNAPSHOT_VARIABLES + MOST_KEPT_ATTRIBUTES)
#define SNAPSHOT_ROOT (-1) /* the owner of the global attributes */

enum snapshot_content {
    CONTENT_PLACEHOLDER, /* it only stands for a dimension, and netCDF does not show it */
    CONTENT_TIME,
    CONTENT_TIME_BOUNDS,
    CONTENT_CENTRES,
    CONTENT_EDGES,
    CONTENT_KEPT,
    /* The rest are the large arrays, which the ranks fill in. */
    CONTENT_AREA,
    CONTENT_FIELD, /* NaN is its _FillValue */
};

/* All but some kept ones are float64. One that has a single dimension is the coordinate of that
 * dimension. */
struct snapshot_variable {
    const char *name;
    enum snapshot_content content;
    int rank;
    enum snapshot_dimension dimensions[3];
    int field; /* of CONTENT_FIELD: an index into the snapshot's fields, or -1 for the main one */
    const struct kept_variable *kept; /* of CONTENT_KEPT */
};

struct snapshot_attribute {
    const char *name;
    enum { ATTRIBUTE_TEXT, ATTRIBUTE_INTEGER, ATTRIBUTE_NUMBER } type;
    const char *text;
    int64_t integer;
    double number;
    const double *numbers; /* in its place, if there are several */
    int count;
    int owner; /* an index into the variables, or SNAPSHOT_ROOT */
    int after; /* the last variable that is made before it; the file's bytes depend on that */
};

/* It borrows the snapshot and its strings, and points into itself, so it must stay where it is. */
struct snapshot_layout {
    const struct snapshot *snapshot;
    const char *dimension_names[DIMENSIONS]; /* NULL for one that it lacks */
    int64_t lengths[DIMENSIONS];
    int variable_count, attribute_count;
    struct snapshot_variable variables[MOST_SNAPSHOT_VARIABLES];
    struct snapshot_attribute attributes[MOST_SNAPSHOT_ATTRIBUTES];
    struct label time_units;
};

void snapshot_lay_out(struct snapshot_layout *layout, const struct snapshot *snapshot);

/* The variable's last two dimensions. One dimension makes a single row. */
struct box snapshot_extent(const struct snapshot_layout *layout,
                           const struct snapshot_variable *variable);
/* The value in column i and row j of that box, for any variable but a field, a kept one, and the
 * areas of a curvilinear grid. */
double snapshot_value(const struct snapshot_layout *layout,
                      const struct snapshot_variable *variable, int64_t i, int64_t j);

#endif
