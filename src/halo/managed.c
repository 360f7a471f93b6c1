/* Modes in which kernels and MPI share one buffer of managed memory. */
#include "halo/mode.h"

/* Pages migrate in blocks of up to this size; two buffers in one block would fight over it. */
#define MIGRATION_BLOCK ((int64_t)2 << 20)

static struct halo_buffer managed_allocate(struct device *device, size_t bytes)
{
    size_t whole_blocks = (size_t)round_up((int64_t)bytes, MIGRATION_BLOCK);
    double *memory = device->ops->allocate(device, MEMORY_MANAGED, whole_blocks);
    return (struct halo_buffer){memory, memory, bytes};
}

static void managed_release(struct device *device, struct halo_buffer buffer)
{
    device->ops->release(device, MEMORY_MANAGED, buffer.for_kernel);
}

static void prefetch_cells(struct device *device, struct stream *stream, struct halo_buffer buffer,
                           int64_t first, int64_t cells, enum halo_way way)
{
    device->ops->prefetch(device, stream, buffer.for_kernel + first, (size_t)cells * sizeof(double),
                          way == TO_HOST);
}

static void prefetch_all(struct device *device, struct stream *stream, struct halo_buffer buffer,
                         enum halo_way way)
{
    device->ops->prefetch(device, stream, buffer.for_kernel, buffer.bytes, way == TO_HOST);
}

/* Not in pieces: prefetching one would take away pages that MPI is still filling for the next. */
const struct halo_mode halo_managed = {
    .name = "managed",
    .field_memory = MEMORY_MANAGED,
    .obstacle = halo_needs_managed_memory,
    .allocate = managed_allocate,
    .release = managed_release,
    .move = prefetch_cells,
    .recycle = prefetch_all,
};
