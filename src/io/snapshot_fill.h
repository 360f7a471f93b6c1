/* Writes a tile into a file made by snapshot_create, without HDF5 or MPI. */
#ifndef HALOCLINE_IO_SNAPSHOT_FILL_H
#define HALOCLINE_IO_SNAPSHOT_FILL_H

#include "io/snapshot.h"

/* All borrowed. */
struct snapshot_part {
    const char *path; /* the real name */
    struct snapshot_offsets offsets;
    const struct grid *grid;
    struct box tile;
    const double *values; /* the tile row by row, NaN where a cell is left out */
    const double *fields[MOST_SNAPSHOT_FIELDS]; /* the same for each; NULL if there are fewer */
};

/* Returns when the part is on the disk. A worker may call it. */
bool snapshot_fill(const struct snapshot_part *part, struct error *error);

/* Collective. False unless it is known to be safe for all ranks to fill a file there at once. An
 * NFS client writes back whole pages, so one node can undo what another wrote beside it. */
bool snapshot_may_fill_at_once(const char *folder);

#endif
