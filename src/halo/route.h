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

/* Owns its two lists. */
struct route {
    struct pack pack; /* without its pointers */
    int message_count, batch_count;
    struct message *messages;
    struct batch *batches;
};

/* No batch is larger than piece_cells, unless that is 0: then there is only one. */
struct route route_plan(const struct tile *tile, int64_t depth, int64_t piece_cells,
                        bool receiving);
void route_free(struct route *route);

#endif
