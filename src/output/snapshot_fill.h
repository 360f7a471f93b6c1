/* Writes a tile into a file made by snapshot_create, without HDF5 or MPI. */
#ifndef HALOCLINE_OUTPUT_SNAPSHOT_FILL_H
#define HALOCLINE_OUTPUT_SNAPSHOT_FILL_H

#include "core/context.h"
#include "output/snapshot.h"

/* All borrowed. */
struct snapshot_part {
    const char *path; /* the real name */
    const struct snapshot_chunks *chunks;
    const struct grid *grid;
    struct box tile;
    /* Each field's tile, row by row, and NaN where a cell is left out. The main one is first. */
    const double *fields[1 + MOST_SNAPSHOT_FIELDS];
    const struct storage *storage; /* these two only on a curvilinear grid */
    const double *areas;           /* of the tile */
};

/* Returns when the part is on the disk. A worker may call it. */
bool snapshot_fill(const struct snapshot_part *part, struct error *error);

/* Collective. False unless it is known to be safe for all ranks to fill a file there at once. An
 * NFS client writes back whole pages, so one node can undo what another wrote beside it. */
bool snapshot_may_fill_at_once(const struct context *context, const char *folder);

#endif
