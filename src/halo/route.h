/* One half of an exchange, sending or receiving: which cells travel, in which messages, and which
 * messages move between device and host together. Private to this folder. */
#ifndef HALOCLINE_HALO_ROUTE_H
#define HALOCLINE_HALO_ROUTE_H

#include "halo/shape.h"

/* The tag is the direction of travel, since one rank can be the neighbour on several sides. The
 * pieces of a fold have their own. */
struct message {
    int64_t first, bytes; /* in the buffer */
    int rank, tag;
};

struct batch {
    int64_t first, bytes;
    int first_message, messages;
};

/* Owns its two lists. */
struct route {
    struct pack pack;                 /* without its fields and its buffers */
    struct message faces[DIRECTIONS]; /* each of its boxes, for all fields and levels */
    int64_t bytes;
    int message_count, batch_count;
    struct message *messages; /* the faces in pieces */
    struct batch *batches;
};

/* For the shape's fold if it has one, and else for its neighbours.
 * No batch is larger than piece_bytes, unless that is 0: then there is only one. */
struct route route_plan(const struct halo_shape *shape, int64_t piece_bytes, bool receiving);
/* Packs into that buffer from now on, or unpacks from it. */
void route_use_buffer(struct route *route, char *buffer);
/* Whether the message's face lies in one of those directions, which have a bit each. */
bool route_is_among(const struct route *route, struct message message, unsigned directions);
/* Its packing without the faces in those directions. */
struct pack route_pack_without(const struct route *route, unsigned directions);
void route_free(struct route *route);

#endif
