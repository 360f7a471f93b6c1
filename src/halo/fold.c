/* A tile's ghost cells beyond the fold, with their corners, are a run of columns that may go round
 * the grid. Each tile that this run meets sends a piece. The tag is the receiver's place plus the
 * sender's, counted on round the grid, so the tags of one tile's pieces follow each other. */
#include "halo/fold.h"

#include "core/error.h"

#include <stdlib.h>

static bool add_piece(struct halo_piece *pieces, int64_t number, struct halo_piece piece)
{
    struct halo_piece *place = &pieces[(number % DIRECTIONS + DIRECTIONS) % DIRECTIONS];
    const bool is_free = box_is_empty(place->box);
    *place = piece;
    return is_free;
}

static bool connect_pair(struct halo_shape *shape, const struct fold_row *row, int64_t sender,
                         int64_t receiver)
{
    const int64_t *edges = row->edges;
    const int64_t columns = edges[row->tiles];
    const int64_t beyond = row->corners ? shape->width[AXIS_X] / row->cell : 0;
    /* The image of the edge at x is the one at `axis` - x. */
    const int64_t axis = (row->fold.mirror % columns + columns) % columns + 1;
    const int64_t depth = shape->width[AXIS_Y];
    const int64_t top = shape->ny - fold_rows(row->fold);
    bool ok = true;
    for (int64_t turn = -2; turn <= 1; turn++) {
        const int64_t first = edges[sender] + turn * columns;
        const int64_t from = max64(axis - edges[receiver + 1] - beyond, first);
        const int64_t to =
            min64(axis - edges[receiver] + beyond, edges[sender + 1] + turn * columns);
        const int64_t number = sender + turn * row->tiles + receiver;
        const struct box cells = {(from - first) * row->cell, (to - first) * row->cell, top - depth,
                                  top};
        const struct box ghosts = {(axis - to - edges[receiver]) * row->cell,
                                   (axis - from - edges[receiver]) * row->cell, shape->ny,
                                   shape->ny + depth};
        if (from < to && sender == row->place)
            ok &= add_piece(shape->fold.sent, number,
                            (struct halo_piece){cells, row->ranks[receiver]});
        if (from < to && receiver == row->place)
            ok &= add_piece(shape->fold.received, number,
                            (struct halo_piece){ghosts, row->ranks[sender]});
    }
    return ok;
}

bool fold_plan(struct halo_shape *shape, const struct fold_row *row)
{
    shape->fold = (struct fold_pieces){.cell = row->cell};
    bool ok = true;
    for (int64_t other = 0; row->place >= 0 && other < row->tiles; other++)
        ok = ok && connect_pair(shape, row, row->place, other) &&
             (other == row->place || connect_pair(shape, row, other, row->place));
    return ok;
}

void fold_plan_even(struct halo_shape *shape, const struct tile *tile, bool corners)
{
    const int64_t across = tile->layout[AXIS_X];
    const int64_t first = (tile->layout[AXIS_Y] - 1) * across;
    const struct grid line = {.cells = {tile->all_columns, 1}};
    int64_t *edges = allocate((size_t)across + 1, sizeof *edges);
    int *ranks = allocate((size_t)across, sizeof *ranks);
    for (int64_t k = 0; k < across; k++) {
        edges[k + 1] = tile_of(&line, (const int64_t[AXES]){across, 1}, k).cells.x1;
        ranks[k] = tile->ranks ? tile->ranks[first + k] : (int)(first + k);
    }
    const int64_t place = tile_meets_fold(tile) ? tile->place[AXIS_X] : -1;
    const bool ok =
        fold_plan(shape, &(struct fold_row){tile->fold, across, edges, ranks, place, 1, corners});
    free(edges);
    free(ranks);
    if (!ok)
        fail("internal error: a tile meets too many across the fold");
}
