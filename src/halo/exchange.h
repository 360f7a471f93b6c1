/* The halo exchange, for every mode: fills a field's ghost cells, corners included, from up to
 * eight neighbours. A rank that is its own neighbour takes the same path as any other. */
#ifndef HALOCLINE_HALO_EXCHANGE_H
#define HALOCLINE_HALO_EXCHANGE_H

#include "grid/array.h"
#include "grid/tile.h"
#include "halo/mode.h"

struct exchange;

/* The size of each of the two buffers, for sending and for receiving. */
double exchange_buffer_bytes(const struct tile *tile, int64_t depth);

/* Queues the filling of the ghost cells of a tile whose only neighbour is itself. */
void exchange_wrap(struct device *device, struct stream *stream, const struct tile *tile,
                   int64_t depth, const struct array *field);

/* Collective. NULL if the tile has no neighbours, or the mode wraps on the device.
 * The device must outlive the exchange. */
struct exchange *exchange_create(struct device *device, const struct halo_mode *mode,
                                 const struct tile *tile, int64_t depth);
/* Collective, once the device is idle. */
void exchange_destroy(struct exchange *x);

/* Queues the packing of the field's edges on `stream`, and their way to the host. */
void exchange_begin(struct exchange *x, const struct array *field, struct stream *stream);

/* Does what can be done without waiting. True once all messages have gone and come. */
bool exchange_progress(struct exchange *x);

/* Waits for the messages, then queues the unpacking on the stream that exchange_begin was given:
 * later work there sees the ghost cells. */
void exchange_end(struct exchange *x);

#endif
