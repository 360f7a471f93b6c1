/* An array that is spread over the ranks in any way, as a source. */
#ifndef HALOCLINE_PROBLEM_ARRAY_SOURCE_H
#define HALOCLINE_PROBLEM_ARRAY_SOURCE_H

#include "problem/source.h"

/* One rank's part, in global indices. Parts may be empty, overlap, or reach beyond the grid. */
struct array_part {
    struct box box;
    const double *values; /* of the box's first cell */
    int64_t pitch;
};

/* Borrows the context, the grid and the values. A wall gets the values of the cells beside it.
 * Preparing fails if no rank has one of the cells. */
struct source *array_source(const struct context *context, const struct grid *grid,
                            struct array_part part);

/* Collective. Fills `values` with any box of such an array. */
bool array_redistribute(const struct context *context, const struct grid *grid,
                        struct array_part part, struct box box, double *values,
                        struct error *error);

/* Collective. A checksum that does not depend on the parts. The ranks' tiles cover the grid. */
bool array_source_fingerprint(struct source *source, struct box tile, uint64_t *sum,
                              struct error *error);

#endif
