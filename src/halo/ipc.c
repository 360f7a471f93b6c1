/* Windows on the cards, which CUDA IPC opens: ghost cells go from card to card. */
#include "halo/peer_transport.h"

static bool create(struct device *device, struct window *window, size_t bytes, struct error *error)
{
    const struct device_ops *ops = device->ops;
    *window = (struct window){.start = ops->allocate(device, MEMORY_SHARED, bytes), .own = true};
    struct stream *stream = ops->stream_create(device, false);
    ops->clear(device, stream, window->start, bytes);
    ops->stream_synchronize(device, stream);
    ops->stream_destroy(device, stream);
    if (device->context->node_size == 1 ||
        ops->share(device, window->start, &window->handle, error))
        return true;
    ops->release(device, MEMORY_SHARED, window->start);
    return false;
}

static bool open_other(struct device *device, struct window *window,
                       const struct memory_handle *handle, struct error *error)
{
    window->start = device->ops->open_shared(device, handle, error);
    return window->start != NULL;
}

static void close_any(struct device *device, struct window *window)
{
    if (window->own)
        device->ops->release(device, MEMORY_SHARED, window->start);
    else
        device->ops->close_shared(device, window->start);
}

static const struct window_ops on_card = {
    .advice = "The cards need peer access, and each rank must see them all (with Slurm, "
              "--gpu-bind=none)",
    .create = create,
    .open = open_other,
    .close = close_any,
};

static bool check(const struct halo_site *site, struct error *error)
{
    return peer_transport_check(&on_card, site, error);
}

const struct halo_mode halo_ipc = {
    .name = "ipc",
    .cost = "packing, and the copies from card to card",
    STAGED(MEMORY_PINNED),
    .node_transport = &peer_transport,
    .window = &on_card,
    .between_nodes = "ipc works within a node; between nodes, halos move as in pinned",
    .check = check,
};
