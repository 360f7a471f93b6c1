/* The regions of a band: sets of cells that open faces join, each a linear system of its own. A
 * cell without an open face belongs to none. Nothing that is found depends on the ranks. Private to
 * this folder. */
#ifndef HALOCLINE_LINEAR_REGIONS_H
#define HALOCLINE_LINEAR_REGIONS_H

#include "problem/band.h"

/* The cells that are joined to no sink. With any of them, the steady state is not unique. */
struct singular_cells {
    int64_t count;
    int64_t first;  /* a global index */
    uint8_t *cells; /* whether each of the band's is one; NULL if none is. The regions own it. */
};

struct region {
    int64_t first;            /* the global index of its first cell, which names it on every rank */
    int64_t slot;             /* among the regions that span ranks; else -1 */
    double extreme[EXTREMES]; /* over all ranks, from regions_gather_extremes */
    double sum;               /* over all ranks, from regions_gather_sums */
    double correction, diagonal; /* for the refinement, and for the coarse space */
};

/* Those that have cells on this rank. Borrows the device, and owns the rest. Start from {0}. */
struct regions {
    struct device *device;
    int64_t count, spanning, segment_count;
    struct region *each;
    int64_t *region_of; /* for each segment */
    double *slots;      /* room for the extremes of the regions that span ranks */
    double *values;     /* the segments'; mapped */
    int64_t *units;     /* room for each region's sum in fixed point, and then for the slots' */
    int sum_bits;       /* that a term of such a sum may have */
    struct segments on_device;
    struct singular_cells singular;
};

/* Collective. The ghost rows of BAND_SOUTH must be filled. Leaves the stream idle. */
void regions_find(struct regions *regions, const struct band *band, struct device *device,
                  struct stream *stream);
void regions_free(struct regions *regions);

/* Collective. Takes each region's extremes from its segments', once ROWS_EXTREMES has ended. */
void regions_gather_extremes(struct regions *regions);
/* Collective. Likewise for ROWS_SEGMENT_SUMS. Terms are rounded to about 1e-12 of their region's
 * largest or finer, so that their order does not matter. Overwrites the extremes. */
void regions_gather_sums(struct regions *regions);

#endif
