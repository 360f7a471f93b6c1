/* Snapshots: HDF5 files that follow the netCDF-4 and CF conventions. */
#ifndef HALOCLINE_IO_SNAPSHOT_H
#define HALOCLINE_IO_SNAPSHOT_H

#include "grid/grid.h"

/* All borrowed. */
struct snapshot {
    const struct grid *grid;
    struct box tile;
    const double *values; /* the tile row by row, NaN where a cell is left out */
    const char *variable;
    const char *units, *parent; /* may be NULL */
    const char *settings;
    int64_t step, start_year;
    double seconds;       /* since step 0 */
    double start_seconds; /* from the start of start_year to step 0 */
};

/* Collective. */
void snapshot_write(const char *path, const struct snapshot *snapshot);

#endif
