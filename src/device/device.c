#include "device/device.h"

#include "device/backends.h"

const char *const device_names[] = {"auto", "cpu", "cuda", "emulated", NULL};

#ifndef HAVE_CUDA
struct device *cuda_open(struct error *error)
{
    error_write(error, "this build has no CUDA");
    return NULL;
}

struct sweep_shape cuda_shape(enum stencil_form form, bool forced)
{
    return emulated_sweep_shape(form, forced);
}

int device_cuda_version(void)
{
    return 0;
}
#endif

struct device *device_open(enum device_kind kind, struct error *error)
{
    if (kind == DEVICE_CPU)
        return cpu_open();
    if (kind == DEVICE_EMULATED)
        return emulated_open(error);
    struct device *card = cuda_open(error);
    return !card && kind == DEVICE_AUTO ? cpu_open() : card;
}

void device_close(struct device *device)
{
    if (device)
        device->ops->close(device);
}

struct sweep_shape device_sweep_shape(enum device_kind kind, enum stencil_form form, bool forced)
{
    if (kind == DEVICE_CUDA)
        return cuda_shape(form, forced);
    return kind == DEVICE_CPU ? cpu_sweep_shape(form, forced) : emulated_sweep_shape(form, forced);
}
