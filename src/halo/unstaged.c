/* Modes in which kernels pack straight into the buffer that MPI uses, and it stays where it is. */
#include "base/world.h"
#include "halo/mode.h"

const struct halo_mode halo_host = {
    .name = "host",
    .cost = "packing and MPI",
    .runs_on = RUNS_ON_CPU,
};

const struct halo_mode halo_mapped = {
    .name = "mapped",
    .cost = "kernels that wait for host memory across the link",
    .kernel_memory = MEMORY_MAPPED,
    .mpi_memory = MEMORY_MAPPED,
};

static bool check_cuda_aware(const struct halo_site *site, struct error *error)
{
    if (!site->device)
        return true;
    site->device->mpi_aware = site->trust_cuda_aware || world_mpi_is_cuda_aware();
    return site->device->mpi_aware ||
           error_set(error,
                     "%s does not say that it takes device pointers; if it does take them, set "
                     "parallel.trust_cuda_aware = on",
                     world_mpi_name().chars);
}

const struct halo_mode halo_cuda_aware = {
    .name = "cuda-aware",
    .cost = "how this MPI handles device memory",
    .kernel_memory = MEMORY_DEVICE,
    .mpi_memory = MEMORY_DEVICE,
    .check = check_cuda_aware,
};
