#include "device/device.h"

#include "base/world.h"
#include "device/backends.h"

#include <stdlib.h>
#include <string.h>

const char *const device_names[] = {"auto", "cpu", "cuda", "emulated", NULL};
const char *const memory_names[] = {"device", "shared",     "managed",  "advised", "pinned",
                                    "mapped", "registered", "pageable", NULL};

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

struct label device_cuda_version(void)
{
    return (struct label){""};
}
#endif

int device_pick_card(int visible)
{
    return world_node_rank() % visible;
}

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

struct card_sharing device_sharing(const struct device *device)
{
    const int size = sizeof device->identity;
    char *cards = allocate((size_t)world_node_size(), (size_t)size);
    MPI_CHECK(MPI_Allgather(device->identity, size, MPI_CHAR, cards, size, MPI_CHAR, world_node()));
    struct card_sharing sharing = {0};
    for (int rank = 0; rank < world_node_size(); rank++)
        if (strcmp(cards + (size_t)rank * size, device->identity) == 0 && sharing.ranks++ == 0)
            sharing.first = rank == world_node_rank();
    free(cards);
    return sharing;
}

struct sweep_shape device_sweep_shape(enum device_kind kind, enum stencil_form form, bool forced)
{
    if (kind == DEVICE_CUDA)
        return cuda_shape(form, forced);
    return kind == DEVICE_CPU ? cpu_sweep_shape(form, forced) : emulated_sweep_shape(form, forced);
}
