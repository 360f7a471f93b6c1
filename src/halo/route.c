#include "halo/route.h"

#include <stdlib.h>

/* MPI counts in int. */
#define LARGEST_MESSAGE (INT64_C(1) << 27)

/* The directions in which messages travel. The index is the tag, since one rank can be the
 * neighbour on several sides; pieces of one face arrive in order, as MPI promises. */
static const int travel[PACK_MAX_BOXES][2] = {{0, -1},  {0, 1},  {-1, 0}, {1, 0},
                                              {-1, -1}, {1, -1}, {-1, 1}, {1, 1}};
static const int opposite[PACK_MAX_BOXES] = {1, 0, 3, 2, 7, 6, 5, 4};

/* The cells on the side `towards` of an axis: just inside the tile, or the ghosts just outside. */
static void span_of(int towards, int64_t cells, int64_t depth, bool ghosts, int64_t *from,
                    int64_t *to)
{
    *from = towards < 0 ? -depth * ghosts : towards > 0 ? cells - depth * !ghosts : 0;
    *to = towards ? *from + depth : cells;
}

static void add_message(struct route *route, struct message message, int64_t piece_cells)
{
    struct batch *last = route->batch_count ? &route->batches[route->batch_count - 1] : NULL;
    if (!last || (piece_cells && last->cells + message.cells > piece_cells)) {
        route->batches = reallocate(route->batches, (size_t)route->batch_count + 1, sizeof *last);
        last = &route->batches[route->batch_count++];
        *last = (struct batch){.first = message.first, .first_message = route->message_count};
    }
    last->cells += message.cells;
    last->messages++;
    route->messages = reallocate(route->messages, (size_t)route->message_count + 1, sizeof message);
    route->messages[route->message_count++] = message;
}

int route_neighbour(const struct tile *tile, int k)
{
    return tile_neighbour(tile, travel[k][0], travel[k][1]);
}

struct route route_plan(const struct tile *tile, unsigned neighbours, int64_t depth,
                        int64_t piece_cells, bool receiving)
{
    struct route route = {.pack.unpack = receiving};
    for (int tag = 0; tag < PACK_MAX_BOXES; tag++) {
        const int towards = receiving ? opposite[tag] : tag;
        const int dx = travel[towards][0];
        const int dy = travel[towards][1];
        const int rank = route_neighbour(tile, towards);
        if (rank < 0 || !(neighbours >> towards & 1))
            continue;

        route.faces[route.pack.box_count] = (struct face){rank, tag};
        struct box *box = &route.pack.boxes[route.pack.box_count];
        span_of(dx, box_width(tile->cells), depth, receiving, &box->x0, &box->x1);
        span_of(dy, box_height(tile->cells), depth, receiving, &box->y0, &box->y1);
        const int64_t first = route.pack.offsets[route.pack.box_count];
        const int64_t cells = box_cells(*box);
        route.pack.offsets[++route.pack.box_count] = first + cells;

        const int64_t piece =
            ceil_div(cells, ceil_div(cells, piece_cells ? piece_cells : LARGEST_MESSAGE));
        for (int64_t at = 0; at < cells; at += piece)
            add_message(&route, (struct message){first + at, min64(piece, cells - at), rank, tag},
                        piece_cells);
    }
    return route;
}

void route_free(struct route *route)
{
    free(route->messages);
    free(route->batches);
}
