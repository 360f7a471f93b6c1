/* Windows in the host's shared memory, which each rank that opens one locks for its own card. */
#include "halo/peer_transport.h"

#include <string.h>

_Static_assert(sizeof(struct shared_memory_handle) <= sizeof(struct memory_handle), "it must fit");

static bool lock(struct device *device, struct window *window, struct error *error)
{
    struct shared_memory *memory = &window->on_host;
    if (!device->ops->lock(device, memory->start, memory->handle.bytes, error)) {
        shared_memory_close(memory);
        return false;
    }
    window->start = device->ops->kernel_view(device, memory->start);
    memcpy(window->handle.bytes, &memory->handle, sizeof memory->handle);
    return true;
}

static bool create(struct device *device, struct window *window, size_t bytes, struct error *error)
{
    return shared_memory_create(&window->on_host, bytes, error) && lock(device, window, error);
}

static bool open_other(struct device *device, struct window *window,
                       const struct memory_handle *handle, struct error *error)
{
    struct shared_memory_handle name;
    memcpy(&name, handle->bytes, sizeof name);
    return shared_memory_open(&window->on_host, name, error) && lock(device, window, error);
}

static void close_any(struct device *device, struct window *window)
{
    device->ops->unlock(device, window->on_host.start);
    shared_memory_close(&window->on_host);
}

static const struct window_ops on_host = {
    .on_host = true,
    .advice = "A node's ranks cannot share memory when each has a container of its own",
    .create = create,
    .open = open_other,
    .close = close_any,
};

static bool check(const struct halo_site *site, struct error *error)
{
    return peer_transport_check(&on_host, site, error);
}

const struct halo_mode halo_pinned_shared = {
    .name = "pinned-shared",
    .cost = "the copies to the host and back",
    STAGED(MEMORY_PINNED),
    .node_transport = &peer_transport,
    .window = &on_host,
    .between_nodes = "pinned-shared works within a node; between nodes, halos move as in pinned",
    .check = check,
};
