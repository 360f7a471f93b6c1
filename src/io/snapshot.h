/* Snapshots: HDF5 files that follow the netCDF-4 and CF conventions.
 *
 * Rank 0 makes the file, under its temporary name, with room for the large arrays. Each rank
 * then fills in its tile with plain writes (snapshot_fill.h), and file_publish names the file. */
#ifndef HALOCLINE_IO_SNAPSHOT_H
#define HALOCLINE_IO_SNAPSHOT_H

#include "grid/grid.h"

#define MOST_SNAPSHOT_FIELDS 3

/* A variable besides the main one. */
struct snapshot_field {
    const char *name, *long_name, *units;
    const double *values; /* this rank's tile, as in snapshot_fill.h */
};

/* All borrowed. */
struct snapshot {
    const struct grid *grid;
    const char *variable;
    const char *units, *parent; /* may be NULL */
    const char *settings;
    int64_t step, start_year;
    double seconds;          /* since step 0 */
    double start_seconds;    /* from the start of start_year to step 0 */
    bool has_bounds;         /* in time */
    double averaged_seconds; /* that end at `seconds`; 0 for an instant */
    int field_count;
    struct snapshot_field fields[MOST_SNAPSHOT_FIELDS];
};

/* Where the large arrays begin in the file, in bytes. */
struct snapshot_offsets {
    int64_t values, area, fields[MOST_SNAPSHOT_FIELDS];
};

/* False if the file, which is of the same step, is a mean over another span or lacks a field. One
 * that cannot be read is nobody's to replace, and counts as showing it. */
bool snapshot_shows(const char *path, const struct snapshot *snapshot);

/* Collective. */
struct snapshot_offsets snapshot_create(const char *path, const struct snapshot *snapshot);

#endif
