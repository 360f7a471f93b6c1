/* Modes that copy between a buffer on the device and a staging buffer on the host. */
#include "halo/transport.h"

static void staged_move(struct device *device, struct stream *stream, struct halo_buffer buffer,
                        int64_t first, int64_t cells, enum halo_way way)
{
    double *on_device = buffer.for_kernel + first;
    double *on_host = buffer.for_mpi + first;
    size_t bytes = (size_t)cells * sizeof(double);
    device->ops->copy(device, stream,
                      way == TO_HOST ? copy_of(on_host, on_device, bytes)
                                     : copy_of(on_device, on_host, bytes));
}

#define STAGED(staging)                                                                            \
    .kernel_memory = MEMORY_DEVICE, .mpi_memory = (staging), .piece_cells = 65536,                 \
    .move = staged_move

const struct halo_mode halo_pinned = {
    .name = "pinned",
    .cost = "the copies through the host",
    STAGED(MEMORY_PINNED),
};

const struct halo_mode halo_registered = {
    .name = "registered",
    .cost = "the copies through the host",
    STAGED(MEMORY_REGISTERED),
};

const struct halo_mode halo_pageable = {
    .name = "pageable",
    .cost = "the driver's own staging of pageable memory, for which the host waits",
    STAGED(MEMORY_PAGEABLE),
};

/* Between nodes it is `pinned`. */
const struct halo_mode halo_ipc = {
    .name = "ipc",
    .cost = "packing, and the copies from card to card",
    STAGED(MEMORY_PINNED),
    .opens_peers = true,
    .check = peers_check,
};
