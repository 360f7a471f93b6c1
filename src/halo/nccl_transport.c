/* The NCCL transport. All faces go in one group of sends and receives, on a stream of their own, so
 * the host does not wait for the exchange that it has just queued. */
#include "halo/transport.h"

#include <stdlib.h>

struct nccl_state {
    struct device *device;
    struct route out, in;
    struct parcel sends[DIRECTIONS], receives[DIRECTIONS];
    struct stream *stream;
    struct event *packed, *arrived;
    const struct round *round;
};

/* NCCL has no tags. It pairs the messages of two ranks in order, and both routes are in the order
 * of their tags. */
static struct route open_route(const struct transport_plan *plan, bool receiving,
                               struct parcel *parcels)
{
    struct route route = route_plan(&plan->shape, 0, receiving);
    char *buffer = plan->device->ops->allocate(plan->device, MEMORY_DEVICE, (size_t)route.bytes);
    route_use_buffer(&route, buffer);
    for (int b = 0; b < route.pack.box_count; b++)
        parcels[b] = (struct parcel){buffer + route.faces[b].first, (size_t)route.faces[b].bytes,
                                     route.faces[b].rank};
    return route;
}

static struct memory_need nccl_memory(const struct halo_mode *mode, double bytes)
{
    (void)mode;
    return (struct memory_need){.device_bytes = 2.0 * bytes};
}

static bool nccl_connect(struct device *device, struct error *error)
{
    return device->ops->nccl->connect(device, error);
}

static void *nccl_create(const struct transport_plan *plan)
{
    struct device *device = plan->device;
    struct error error;
    if (!nccl_connect(device, &error))
        fail("%s", error.message);
    if (!plan->has_neighbours)
        return NULL;
    struct nccl_state *t = allocate(1, sizeof *t);
    t->device = device;
    t->out = open_route(plan, false, t->sends);
    t->in = open_route(plan, true, t->receives);
    t->stream = device->ops->stream_create(device, true);
    t->packed = device->ops->event_create(device);
    t->arrived = device->ops->event_create(device);
    return t;
}

static void nccl_destroy(void *state)
{
    struct nccl_state *t = state;
    struct device *device = t->device;
    device->ops->event_destroy(device, t->packed);
    device->ops->event_destroy(device, t->arrived);
    device->ops->stream_destroy(device, t->stream);
    device->ops->release(device, MEMORY_DEVICE, t->out.pack.buffers[0]);
    device->ops->release(device, MEMORY_DEVICE, t->in.pack.buffers[0]);
    route_free(&t->out);
    route_free(&t->in);
    free(t);
}

static void nccl_begin(void *state, const struct round *round)
{
    struct nccl_state *t = state;
    struct device *device = t->device;
    t->round = round;
    round_pack(device, round, &t->out.pack);
    device_follow(device, t->stream, round->stream, t->packed);
    phase_begin(round->clock, PHASE_TO_DEVICE, t->stream);
    device->ops->nccl->exchange(device, t->stream, t->sends, t->receives, t->out.pack.box_count);
    phase_end(round->clock, t->stream);
    device->ops->event_record(device, t->arrived, t->stream);
}

static void nccl_watch(void *state)
{
    struct nccl_state *t = state;
    if (t->device->ops->nccl->watch)
        t->device->ops->nccl->watch(t->device);
}

static void nccl_end(void *state)
{
    struct nccl_state *t = state;
    t->device->ops->stream_wait_event(t->device, t->round->stream, t->arrived);
    round_pack(t->device, t->round, &t->in.pack);
}

static const struct transport nccl_transport = {
    .sends = true,
    .memory = nccl_memory,
    .create = nccl_create,
    .destroy = nccl_destroy,
    .begin = nccl_begin,
    .end = nccl_end,
    .watch = nccl_watch,
};

static bool nccl_check(const struct halo_site *site, struct error *error)
{
    if (site->injects_link)
        return error_set(error, "an injected link cannot delay NCCL");
    return !site->device || site->device->ops->nccl->check(site->device, error);
}

const struct halo_mode halo_nccl = {
    .name = "nccl",
    .cost = "NCCL's sends and receives",
    .transport = &nccl_transport,
    .check = nccl_check,
    .connect = nccl_connect,
};
