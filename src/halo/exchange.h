/* The halo exchange, for every mode: fills the ghost cells of arrays from up to eight neighbours,
 * and across a fold.
 * A rank that is its own neighbour takes the same path as any other. */
#ifndef HALOCLINE_HALO_EXCHANGE_H
#define HALOCLINE_HALO_EXCHANGE_H

#include "device/memory_check.h"
#include "halo/mode.h"
#include "halo/phases.h"
#include "halo/shape.h"
#include "mesh/array.h"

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
    struct link link;
};

struct halo_arrays {
    void *const *origins;        /* cell (0, 0) of each field's first level */
    int64_t pitch, level_stride; /* in elements */
};

/* The most that an exchange takes whose halo_bytes are `bytes`; for auto, in any mode that it may
 * choose. The cpu device's buffers count as the host's. */
struct memory_need exchange_memory(const struct halo_mode *mode, enum device_kind kind,
                                   double bytes);

/* Collective, also for ranks that have no neighbours. The device must outlive the exchange. */
struct exchange *exchange_create(struct device *device, struct halo_shape shape,
                                 struct exchange_setup setup);
/* Collective, once the device is idle. Takes NULL. */
void exchange_destroy(struct exchange *x);

/* A bit for each direction. The neighbours of skipped edges skip those ghost cells. */
struct skipped_faces {
    unsigned edges, ghosts;
};
/* The next exchange need not move these faces, and leaves them out if that saves a message. Not for
 * a shape with a fold. */
void exchange_skip_next(struct exchange *x, struct skipped_faces skipped);

/* By this rank, each time, or in the exchange under way. If it is 0, no work can hide the exchange.
 */
double exchange_bytes_sent(const struct exchange *x);

/* Whether this rank's exchanges only queue work, so that they can be captured in a graph. A graph
 * holds a multiple of EXCHANGE_PERIOD, and is replayed only a multiple of that after its capture.
 */
bool exchange_can_be_captured(const struct exchange *x);
#define EXCHANGE_PERIOD 4
/* Around a capture. */
void exchange_set_captured(struct exchange *x, bool captured);

/* Waits for an event that follows exchanges, and meanwhile watches for ranks that have failed. */
void exchange_wait_for(struct exchange *x, struct event *event);
/* The same for all that is queued on a stream. */
void exchange_synchronize(struct exchange *x, struct stream *stream);

/* Queues the packing of the edges on `stream`, and their way to the host. From then on the ghost
 * cells may be written at any time. The stream must already follow the last exchange's end. */
void exchange_begin(struct exchange *x, struct halo_arrays arrays, struct stream *stream,
                    struct phase_clock *clock);

/* The same for a shape of one field. */
static inline void exchange_begin_array(struct exchange *x, const struct array *field,
                                        struct stream *stream, struct phase_clock *clock)
{
    void *const origin = array_at(field, 0, 0);
    exchange_begin(x, (struct halo_arrays){&origin, field->pitch, 0}, stream, clock);
}

/* Does what can be done without waiting. True once exchange_end need not wait. */
bool exchange_progress(struct exchange *x);

/* Waits for the messages, then queues the unpacking on the stream that exchange_begin was given:
 * later work there sees the ghost cells. */
void exchange_end(struct exchange *x);

#endif
