/* Who sends what to whom across the fold of a tripolar grid. */
#ifndef HALOCLINE_HALO_FOLD_H
#define HALOCLINE_HALO_FOLD_H

#include "halo/shape.h"

/* The last row of tiles. All borrowed. */
struct fold_row {
    struct fold fold;
    int64_t tiles;
    const int64_t *edges; /* the first column of each, and then the number of columns */
    const int *ranks;
    int64_t place; /* of this rank's tile among them; -1 if it lies further south */
    int cell;      /* the shape's elements in a cell */
    bool corners;
};

/* Fills in the shape's fold. False if the tile meets more tiles there than it has tags for. */
bool fold_plan(struct halo_shape *shape, const struct fold_row *row);
/* The same for a tile of tile_of, whose widths are too even for that. */
void fold_plan_even(struct halo_shape *shape, const struct tile *tile, bool corners);

#endif
