/* Modes in which kernels and MPI share one buffer of managed memory. */
#include "halo/transport.h"

bool halo_check_managed_memory(const struct halo_site *site, struct error *error)
{
    if (site->kind == DEVICE_CPU)
        return error_set(error, "it needs a GPU");
    return !site->device || site->device->concurrent_managed ||
           error_set(error, "this GPU has no concurrent managed access, so it cannot prefetch, "
                            "and the host cannot touch managed memory while kernels run");
}

static void prefetch_part(struct device *device, struct stream *stream, struct halo_buffer buffer,
                          int64_t first, int64_t bytes, enum halo_way way)
{
    device->ops->prefetch(device, stream, buffer.for_kernel + first, (size_t)bytes, way == TO_HOST);
}

#define MANAGED(buffers)                                                                           \
    .transport = &mpi_transport, .field_memory = MEMORY_MANAGED, .kernel_memory = (buffers),       \
    .mpi_memory = (buffers), .check = halo_check_managed_memory

/* Not in pieces: prefetching one would take away pages that MPI is still filling for the next. */
const struct halo_mode halo_managed = {
    .name = "managed",
    .cost = "page migration",
    MANAGED(MEMORY_MANAGED),
    .move = prefetch_part,
    .swaps_buffers = true,
};

const struct halo_mode halo_managed_fault = {
    .name = "managed-fault",
    .cost = "page faults",
    MANAGED(MEMORY_MANAGED),
};

const struct halo_mode halo_managed_advised = {
    .name = "managed-advised",
    .cost = "kernels that wait for host memory across the link",
    MANAGED(MEMORY_ADVISED),
};
