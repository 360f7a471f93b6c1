#include "device/device.h"

#include "core/collectives.h"
#include "device/backends.h"

#include <stdlib.h>
#include <string.h>

const char *const device_names[] = {"auto", "cpu", "cuda", "emulated", NULL};
const char *const memory_names[] = {"device", "shared",     "managed",  "advised", "pinned",
                                    "mapped", "registered", "pageable", NULL};

#ifndef HAVE_CUDA
void cuda_claim(int local_rank)
{
    (void)local_rank;
}

struct device *cuda_open(const struct context *context, struct error *error)
{
    (void)context;
    error_write(error, "this build has no CUDA");
    return NULL;
}

struct sweep_shape cuda_shape(struct sweep_kind sweep, struct box tile)
{
    return emulated_sweep_shape(sweep, tile);
}

struct label device_cuda_version(void)
{
    return (struct label){""};
}
#endif

struct device *device_open(const struct context *context, enum device_kind kind,
                           struct error *error)
{
    if (kind == DEVICE_CPU)
        return cpu_open(context);
    if (kind == DEVICE_EMULATED)
        return emulated_open(context, error);
    struct device *card = cuda_open(context, error);
    return !card && kind == DEVICE_AUTO ? cpu_open(context) : card;
}

bool device_agree(const struct device *device, struct error *error)
{
    const struct context *context = device->context;
    if (ranks_min_integer(context, device->kind) == ranks_max_integer(context, device->kind))
        return true;
    (void)error_agree(context, device->kind != DEVICE_CPU, error);
    const struct error why = *error;
    return error_set(error,
                     "the ranks disagree: some have a usable GPU and some do not (%s); "
                     "choose with --device",
                     why.message);
}

struct device *device_open_on_all_ranks(const struct context *context, enum device_kind kind,
                                        struct error *error)
{
    struct device *device = device_open(context, kind, error);
    if (!error_agree(context, device != NULL, error) || !device)
        error_write_prefix(error, "%s is not available here: ", device_names[kind]);
    else if (device_agree(device, error))
        return device;
    device_close(device);
    return NULL;
}

void device_select(struct device *device)
{
    if (device && device->ops->select)
        device->ops->select(device);
}

void device_close(struct device *device)
{
    if (device)
        device->ops->close(device);
}

struct card_sharing device_sharing(const struct device *device)
{
    const struct context *context = device->context;
    const int size = sizeof device->identity;
    char *cards = node_gather(context, device->identity, sizeof device->identity);
    struct card_sharing sharing = {0};
    for (int rank = 0; rank < context->node_size; rank++)
        if (strcmp(cards + (size_t)rank * size, device->identity) == 0 && sharing.ranks++ == 0)
            sharing.first = rank == context->node_rank;
    free(cards);
    return sharing;
}

struct sweep_shape device_sweep_shape(enum device_kind kind, struct sweep_kind sweep,
                                      struct box tile)
{
    if (kind == DEVICE_CUDA)
        return cuda_shape(sweep, tile);
    return kind == DEVICE_CPU ? cpu_sweep_shape(sweep, tile) : emulated_sweep_shape(sweep, tile);
}
