/* The halo exchange, for every mode: fills a field's ghost cells, corners included, from up to
 * eight neighbours. A rank that is its own neighbour takes the same path as any other. */
#ifndef HALOCLINE_HALO_EXCHANGE_H
#define HALOCLINE_HALO_EXCHANGE_H

#include "grid/array.h"
#include "grid/tile.h"
#include "halo/mode.h"
#include "halo/phases.h"

struct exchange;

/* A network to pretend: MPI gets each batch only when such a link would have delivered it. */
struct link {
    double latency, seconds_per_byte;
};

static inline bool link_delays(struct link link)
{
    return link.latency > 0.0 || link.seconds_per_byte > 0.0;
}

struct exchange_setup {
    const struct halo_mode *mode;
    int64_t depth;
    struct link link;
};

/* The size of each of the two buffers, for sending and for receiving. */
double exchange_buffer_bytes(const struct tile *tile, int64_t depth);

/* Queues the filling of the ghost cells of a tile whose only neighbour is itself. */
void exchange_wrap(struct device *device, struct stream *stream, const struct tile *tile,
                   int64_t depth, const struct array *field, struct phase_clock *clock);

/* Collective. NULL if the tile has no neighbours, or the mode wraps on the device.
 * The device must outlive the exchange. */
struct exchange *exchange_create(struct device *device, const struct tile *tile,
                                 struct exchange_setup setup);
/* Collective, once the device is idle. */
void exchange_destroy(struct exchange *x);

/* Queues the packing of the field's edges on `stream`, and their way to the host. The stream
 * must be the same each time. */
void exchange_begin(struct exchange *x, const struct array *field, struct stream *stream,
                    struct phase_clock *clock);

/* Does what can be done without waiting. True once all messages have gone and come. */
bool exchange_progress(struct exchange *x);

/* Waits for the messages, then queues the unpacking on the stream that exchange_begin was given:
 * later work there sees the ghost cells. */
void exchange_end(struct exchange *x);

#endif
