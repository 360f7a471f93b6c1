/* How the grid is shared out: a layout of ranks, and one rectangle of cells for each. */
#ifndef HALOCLINE_MESH_TILE_H
#define HALOCLINE_MESH_TILE_H

#include "mesh/grid.h"

/* Places count row by row from the south-west, and the first has the largest tile. */
struct tile {
    int64_t layout[AXES], place[AXES];
    struct box cells;   /* in global indices */
    bool joined[SIDES]; /* has a neighbour on that side, perhaps itself */
    struct fold fold;   /* the grid's; it joins the north of the last row of tiles */
    int64_t all_columns;
    const int *ranks; /* borrowed: the rank at each place, if they do not count up; else NULL */
};

/* The layout whose tiles have the shortest sides. False if none gives every rank a cell. */
bool layout_choose(const int64_t cells[AXES], int64_t ranks, int64_t layout[AXES]);

/* The deepest halo that the nearest neighbours alone can fill. */
int64_t layout_deepest_halo(const struct grid *grid, const int64_t layout[AXES]);

/* The width of all tiles but the easternmost, which may be narrower. Then a file's chunks can match
 * the tiles. 0 if that one would be too narrow; the widths then differ by at most one cell. */
int64_t layout_common_width(int64_t nx, int64_t across);

struct tile tile_of(const struct grid *grid, const int64_t layout[AXES], int64_t place);

static inline bool tile_meets_fold(const struct tile *tile)
{
    return tile->fold.kind && tile->place[AXIS_Y] == tile->layout[AXIS_Y] - 1;
}

/* The rank that is dx and dy tiles away, each -1, 0 or 1; or -1 beyond a wall or the fold. */
int tile_neighbour(const struct tile *tile, int dx, int dy);

/* The tile in its own indices, and `ghost` cells beyond it on the sides that are joined. */
struct box tile_extent(const struct tile *tile, int64_t ghost);

#endif
