#include "halo/mode.h"

#include "base/text.h"

const struct halo_mode halo_auto = {.name = "auto", .runs_on = RUNS_ANYWHERE};

const struct halo_mode *const halo_modes[] = {
    &halo_host,     &halo_pinned,     &halo_managed, &halo_managed_fault, &halo_managed_advised,
    &halo_pageable, &halo_registered, &halo_mapped,  &halo_ipc,           &halo_cuda_aware,
    &halo_direct,   &halo_auto,       NULL};

const char *const *halo_mode_names(void)
{
    static const char *names[COUNT_OF(halo_modes)];
    for (int k = 0; halo_modes[k]; k++)
        names[k] = halo_modes[k]->name;
    return names;
}

const struct halo_mode *halo_default_mode(enum device_kind kind)
{
    return kind == DEVICE_CPU ? &halo_host : &halo_pinned;
}

bool halo_is_meant_for(const struct halo_mode *mode, enum device_kind kind)
{
    return mode->runs_on != (kind == DEVICE_CPU ? RUNS_ON_GPU : RUNS_ON_CPU);
}

bool halo_check(const struct halo_mode *mode, const struct halo_site *site, struct error *error)
{
    if (!halo_is_meant_for(mode, site->kind))
        return error_set(error, site->kind == DEVICE_CPU ? "it needs a GPU"
                                                         : "it is only for the cpu device");
    return !mode->check || error_agree(mode->check(site, error), error);
}

struct halo_buffer halo_buffer_allocate(struct device *device, const struct halo_mode *mode,
                                        size_t bytes)
{
    double *for_mpi = device->ops->allocate(device, mode->mpi_memory, bytes);
    double *for_kernel = mode->kernel_memory != mode->mpi_memory
                             ? device->ops->allocate(device, mode->kernel_memory, bytes)
                         : mode->kernel_memory == MEMORY_MAPPED
                             ? device->ops->kernel_view(device, for_mpi)
                             : for_mpi;
    return (struct halo_buffer){for_kernel, for_mpi, bytes};
}

void halo_buffer_release(struct device *device, const struct halo_mode *mode,
                         struct halo_buffer buffer)
{
    if (mode->kernel_memory != mode->mpi_memory)
        device->ops->release(device, mode->kernel_memory, buffer.for_kernel);
    device->ops->release(device, mode->mpi_memory, buffer.for_mpi);
}
