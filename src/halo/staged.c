/* Modes that copy between a buffer on the device and a staging buffer on the host. */
#include "halo/mode.h"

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

static struct halo_buffer pinned_allocate(struct device *device, size_t bytes)
{
    return (struct halo_buffer){device->ops->allocate(device, MEMORY_DEVICE, bytes),
                                device->ops->allocate(device, MEMORY_PINNED, bytes), bytes};
}

static void pinned_release(struct device *device, struct halo_buffer buffer)
{
    device->ops->release(device, MEMORY_DEVICE, buffer.for_kernel);
    device->ops->release(device, MEMORY_PINNED, buffer.for_mpi);
}

const struct halo_mode halo_pinned = {
    .name = "pinned",
    .field_memory = MEMORY_DEVICE,
    .piece_cells = 65536,
    .obstacle = halo_needs_gpu,
    .allocate = pinned_allocate,
    .release = pinned_release,
    .move = staged_move,
};
