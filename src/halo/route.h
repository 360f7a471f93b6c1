/* One half of an exchange, sending or receiving: which cells travel, in which messages, and which
 * messages move between device and host together. Private to this folder. */
#ifndef HALOCLINE_HALO_ROUTE_H
#define HALOCLINE_HALO_ROUTE_H

#include "device/device.h"
#include "grid/tile.h"

struct message {
    int64_t first, cells; /* in the buffer */
    int rank, tag;
};

struct batch {
    int64_t first, cells;
    int first_message, messages;
};

struct face {
    int rank, tag;
};

/* Owns its two lists. */
struct route {
    struct pack pack;                  /* without its pointers */
    struct face faces[PACK_MAX_BOXES]; /* for each of its boxes */
    int message_count, batch_count;
    struct message *messages;
    struct batch *batches;
};

/* A set of neighbours has bit k for the one in direction k. */
#define ALL_NEIGHBOURS ((1U << PACK_MAX_BOXES) - 1)

/* The rank in direction k, or -1. */
int route_neighbour(const struct tile *tile, int k);

static inline int64_t route_cells(const struct route *route)
{
    return route->pack.offsets[route->pack.box_count];
}

/* No batch is larger than piece_cells, unless that is 0: then there is only one. */
struct route route_plan(const struct tile *tile, unsigned neighbours, int64_t depth,
                        int64_t piece_cells, bool receiving);
void route_free(struct route *route);

#endif
