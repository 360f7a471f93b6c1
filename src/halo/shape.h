/* What an exchange moves: the edges of one rank's arrays, and the ranks that they go to. */
#ifndef HALOCLINE_HALO_SHAPE_H
#define HALOCLINE_HALO_SHAPE_H

#include "device/device.h"
#include "mesh/tile.h"

/* South, north, west, east, and then the four corners. */
#define DIRECTIONS PACK_MAX_BOXES
extern const int direction_steps[DIRECTIONS][AXES];

/* Cells that go to a rank, or ghost cells that come from one. Without cells it is none. */
struct halo_piece {
    struct box box;
    int rank;
};

/* What crosses a fold. Tiles do not face each other there, so each has pieces for several ranks. */
struct fold_pieces {
    struct halo_piece sent[DIRECTIONS], received[DIRECTIONS]; /* by tag */
    int cell; /* its elements, which keep their order as it turns; 0 on all ranks without a fold */
};

/* Each field has `levels` layers of nx x ny cells. Levels have no halo between them. */
struct halo_shape {
    int64_t nx, ny, levels;
    int64_t width[AXES];
    int fields;
    int element;                /* bytes, 4 or 8 */
    int neighbours[DIRECTIONS]; /* ranks, perhaps this one; -1 where nothing is exchanged */
    struct fold_pieces fold;
};

/* One level of one field of doubles. Nothing is exchanged across an axis of width 0. */
struct halo_shape halo_shape_of_widths(const struct tile *tile, int64_t width_x, int64_t width_y,
                                       bool corners);

static inline struct halo_shape halo_shape_of(const struct tile *tile, int64_t depth)
{
    return halo_shape_of_widths(tile, depth, depth, true);
}

/* The cells just inside the tile in a direction, or the ghost cells just outside. */
struct box halo_face(const struct halo_shape *shape, int direction, bool ghosts);

/* Of one face, and of all together with the fold's pieces. Doubles, since a plan may be for more
 * than any machine has. */
double halo_face_bytes(const struct halo_shape *shape, int direction);
double halo_bytes(struct halo_shape shape);

#endif
