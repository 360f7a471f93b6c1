/* The cpu device packs straight into the buffers that MPI uses. */
#include "halo/mode.h"

static const char *host_obstacle(const struct device *device)
{
    return device->kind == DEVICE_CPU ? NULL : "it is only for the cpu device";
}

static struct halo_buffer host_allocate(struct device *device, size_t bytes)
{
    double *memory = device->ops->allocate(device, MEMORY_DEVICE, bytes);
    return (struct halo_buffer){memory, memory, bytes};
}

static void host_release(struct device *device, struct halo_buffer buffer)
{
    device->ops->release(device, MEMORY_DEVICE, buffer.for_kernel);
}

const struct halo_mode halo_host = {
    .name = "host",
    .field_memory = MEMORY_DEVICE,
    .obstacle = host_obstacle,
    .allocate = host_allocate,
    .release = host_release,
};
