/* A transport takes packed faces to some of a rank's neighbours. An exchange is made of one, or of
 * two if its mode has another way within a node. Private to this folder. */
#ifndef HALOCLINE_HALO_TRANSPORT_H
#define HALOCLINE_HALO_TRANSPORT_H

#include "halo/exchange.h"
#include "halo/route.h"

struct transport_plan {
    struct device *device;
    struct halo_shape shape; /* with only the neighbours, or pieces of the fold, that it serves */
    bool has_neighbours;
    struct exchange_setup setup;
    /* Borrowed from the exchange; MPI_COMM_NULL without MPI. The MPI transport's tags are the
     * directions, so a transport that works beside it takes those from DIRECTIONS on. */
    MPI_Comm communicator;
};

/* One exchange in flight. */
struct round {
    struct halo_arrays arrays;
    int fields;
    struct stream *stream;
    struct phase_clock *clock;
    struct skipped_faces skipped;
};

/* Queues a route's packing or unpacking of all the round's fields. */
void round_pack(struct device *device, const struct round *round, struct pack *call);

/* The calls are those of exchange.h, on the state that `create` returned. */
struct transport {
    bool sends; /* false if the cells never leave their array */
    bool skips; /* the round's skipped faces; else it moves all */
    /* For faces of so many bytes together. NULL if it takes none. */
    struct memory_need (*memory)(const struct halo_mode *, double bytes);

    /* Called on every rank. It may return NULL on one that has no neighbours, which ends its part.
     */
    void *(*create)(const struct transport_plan *);
    void (*destroy)(void *state);

    void (*begin)(void *state, const struct round *); /* the round lasts until the next */
    bool (*progress)(void *state); /* NULL if the host has nothing to do but queue work */
    void (*end)(void *state);      /* once all progress is true; may be NULL */
    /* For a transport whose queued work waits for other ranks: what the host does while it waits
     * for that work. Else NULL. */
    void (*watch)(void *state);
};

extern const struct transport mpi_transport;

/* The members of a mode whose MPI transport copies between a buffer on the device and a staging
 * buffer on the host. */
#define STAGED(staging)                                                                            \
    .transport = &mpi_transport, .kernel_memory = MEMORY_DEVICE, .mpi_memory = (staging),          \
    .piece_bytes = 512 * 1024, .move = staged_move

void staged_move(struct device *device, struct stream *stream, struct halo_buffer buffer,
                 int64_t first, int64_t bytes, enum halo_way way);

#endif
