/* Snapshots: HDF5 files that follow the netCDF-4 and CF conventions.
 *
 * Rank 0 makes the file, under its temporary name, with room for the chunks of the large arrays.
 * Each rank then fills in its tile with plain writes (snapshot_fill.h), and file_publish names the
 * file. */
#ifndef HALOCLINE_OUTPUT_SNAPSHOT_H
#define HALOCLINE_OUTPUT_SNAPSHOT_H

#include "core/context.h"
#include "output/kept_coordinates.h"

#define MOST_SNAPSHOT_FIELDS 6

/* A variable besides the main one. */
struct snapshot_field {
    const char *name, *long_name, *units;
    const double *values; /* this rank's tile, as in snapshot_fill.h */
};

/* All borrowed. */
struct snapshot {
    const struct grid *grid;
    const struct kept_coordinates *kept; /* may be NULL */
    const char *variable;
    const char *units, *parent; /* may be NULL */
    const char *settings;
    int64_t step, start_year;
    double seconds;          /* since step 0 */
    double start_seconds;    /* from the start of start_year to step 0 */
    double year;             /* the model's, at `seconds`, with its fraction */
    bool has_bounds;         /* in time */
    double averaged_seconds; /* that end at `seconds`; 0 for an instant */
    int field_count;
    struct snapshot_field fields[MOST_SNAPSHOT_FIELDS];
};

/* NULL unless the file has its cells as those of grid.like are stored. */
static inline const struct storage *snapshot_storage(const struct snapshot *snapshot)
{
    return snapshot->kept ? snapshot->kept->storage : NULL;
}

/* Where the large arrays lie in a file: the fields, the main one first, and then the areas. A chunk
 * is as wide as a tile if the layout allows, so that a rank's rows follow each other. */
struct snapshot_chunks {
    int64_t width, height; /* in cells; those at the grid's edges are padded */
    int64_t count;         /* in each array, row by row as box_block counts them */
    int arrays;
    struct box all;   /* the file's cells */
    int64_t *offsets; /* in bytes, array after array; the caller frees it */
};

/* On the file's time axis, the moment that lies so many seconds before the snapshot's step. */
double snapshot_time(const struct snapshot *snapshot, double seconds_back);

/* All that the file would hold but the values of its fields, as JSON, for the caller to free:
 *   format_version  1
 *   dimensions      {name: length}
 *   variables       {name: {dimensions, type, attributes}}, in the file's order. A coordinate or
 *                   its bounds also has `values`, flat and exact. cell_area has `row_values`, one
 *                   for each row. The fields have neither.
 *   attributes      {name: {type, value}}. The type is text, int64 or float64; NaN is null. Several
 *                   numbers make a list.
 *   cells           On a curvilinear grid, for each of the file's cells its index in the grid.
 *                   cell_area then has `values`.
 * It is not collective, and does not read the `values` of the fields. */
char *snapshot_describe(const struct snapshot *snapshot);

/* Collective. `tiles` is the layout of the ranks that will fill it in. */
struct snapshot_chunks snapshot_create(const struct context *context, const char *path,
                                       const struct snapshot *snapshot, const int64_t tiles[AXES]);

#endif
