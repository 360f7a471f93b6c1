#include "halo/route.h"

#include <stdlib.h>

/* MPI counts in int. */
#define LARGEST_MESSAGE (INT64_C(1) << 30)

static const int opposite[DIRECTIONS] = {1, 0, 3, 2, 7, 6, 5, 4};

static void add_message(struct route *route, struct message message, int64_t piece_bytes)
{
    struct batch *last = route->batch_count ? &route->batches[route->batch_count - 1] : NULL;
    if (!last || (piece_bytes && last->bytes + message.bytes > piece_bytes)) {
        route->batches = reallocate(route->batches, (size_t)route->batch_count + 1, sizeof *last);
        last = &route->batches[route->batch_count++];
        *last = (struct batch){.first = message.first, .first_message = route->message_count};
    }
    last->bytes += message.bytes;
    last->messages++;
    route->messages = reallocate(route->messages, (size_t)route->message_count + 1, sizeof message);
    route->messages[route->message_count++] = message;
}

/* In even pieces of whole elements. They share a tag, so MPI keeps their order. */
static void add_face(struct route *route, struct message face, int64_t piece_bytes)
{
    const int64_t pieces = ceil_div(face.bytes, piece_bytes ? piece_bytes : LARGEST_MESSAGE);
    const int64_t piece = round_up(ceil_div(face.bytes, pieces), route->pack.element);
    for (int64_t at = 0; at < face.bytes; at += piece)
        add_message(
            route,
            (struct message){face.first + at, min64(piece, face.bytes - at), face.rank, face.tag},
            piece_bytes);
    route->bytes += face.bytes;
}

static struct halo_piece piece_of(const struct halo_shape *shape, int tag, bool receiving)
{
    if (shape->fold.cell)
        return (receiving ? shape->fold.received : shape->fold.sent)[tag];
    const int towards = receiving ? opposite[tag] : tag;
    const int rank = shape->neighbours[towards];
    return (struct halo_piece){rank < 0 ? (struct box){0} : halo_face(shape, towards, receiving),
                               rank};
}

struct route route_plan(const struct halo_shape *shape, int64_t piece_bytes, bool receiving)
{
    struct route route = {.pack = {.unpack = receiving,
                                   .turned_cell = receiving ? shape->fold.cell : 0,
                                   .element = shape->element,
                                   .nx = shape->nx,
                                   .ny = shape->ny,
                                   .levels = shape->levels,
                                   .layers = shape->levels * shape->fields}};
    for (int tag = 0; tag < DIRECTIONS; tag++) {
        const struct halo_piece piece = piece_of(shape, tag, receiving);
        if (box_is_empty(piece.box))
            continue;
        const int b = route.pack.box_count++;
        route.pack.boxes[b] = piece.box;
        const int64_t cells = box_cells(route.pack.boxes[b]);
        route.pack.offsets[b + 1] = route.pack.offsets[b] + cells;
        route.faces[b] = (struct message){route.bytes, cells * route.pack.layers * shape->element,
                                          piece.rank, tag};
        add_face(&route, route.faces[b], piece_bytes);
    }
    return route;
}

void route_use_buffer(struct route *route, char *buffer)
{
    for (int b = 0; b < route->pack.box_count; b++)
        route->pack.buffers[b] = buffer + route->faces[b].first;
}

bool route_is_among(const struct route *route, struct message message, unsigned directions)
{
    return directions >> (route->pack.unpack ? opposite[message.tag] : message.tag) & 1;
}

struct pack route_pack_without(const struct route *route, unsigned directions)
{
    struct pack pack = route->pack;
    pack.box_count = 0;
    for (int b = 0; b < route->pack.box_count; b++)
        if (!route_is_among(route, route->faces[b], directions)) {
            const int kept = pack.box_count++;
            pack.boxes[kept] = route->pack.boxes[b];
            pack.buffers[kept] = route->pack.buffers[b];
            pack.offsets[kept + 1] = pack.offsets[kept] + box_cells(pack.boxes[kept]);
        }
    return pack;
}

void route_free(struct route *route)
{
    free(route->messages);
    free(route->batches);
}
