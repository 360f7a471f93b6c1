/* A window holds flags, and two sets of cells with which exchanges take turns. A rank fills a set
 * again only after the exchange in between, for which each peer packed after it had read that set.
 * Each set has a flag for each face. Their value alternates, so nothing has to clear them, and the
 * same work comes again after EXCHANGE_PERIOD exchanges. */
#include "halo/peer_transport.h"

#include "core/text.h"
#include "halo/peers.h"

#include <stdlib.h>

#define SETS 2
#define FLAG_BYTES 128 /* a cache line each */
#define HEADER_BYTES 4096

/* Kernels reach a window on the host directly up to this size. Beyond it they would hold the card
 * for too long, so the copy engines move the cells. */
#define MOST_UNSTAGED_BYTES (INT64_C(1) << 20)
/* From this size on the faces go in several batches, so that both ways of the link work at once. */
#define LEAST_BATCH_BYTES (INT64_C(1) << 20)

/* The faces from `first` up to `end`. Both routes list theirs by tag. */
struct face_range {
    int first, end;
};

struct peer_batch {
    struct face_range out, in;
    struct event *sent;
};

struct peer_state {
    struct device *device;
    const struct window_ops *ops;
    struct route out, in;
    struct peers peers;
    struct window own, opened[DIRECTIONS];
    const struct round *round;
    int turn; /* of this exchange, within the period */

    /* The rest is for staging, which has a buffer on the device for each way. */
    char *packed, *received;
    struct stream *to_host, *to_device;
    struct event *handover;
    struct peer_batch batches[DIRECTIONS];
    int batch_count;
};

static const struct window *window_of(const struct peer_state *t, int rank)
{
    const int peer = peers_index(&t->peers, rank);
    return peers_is_other(&t->peers, peer) ? &t->opened[peer] : &t->own;
}

static char *present_set(const struct peer_state *t, const struct window *window, int64_t set_bytes)
{
    return window->start + HEADER_BYTES + t->turn % SETS * set_bytes;
}

/* Where an incoming face lies in its sender's window. */
static char *arrival_of(const struct peer_state *t, struct message face)
{
    const struct offer *offer = &t->peers.offers[peers_index(&t->peers, face.rank)];
    return present_set(t, window_of(t, face.rank), offer->set_bytes) + offer->face_start[face.tag];
}

static void peer_watch(void *state)
{
    peers_watch(&((struct peer_state *)state)->peers);
}

static bool is_staged(const struct window_ops *ops, int64_t set_bytes)
{
    return ops->on_host && set_bytes > MOST_UNSTAGED_BYTES;
}

/* Each flag costs a fence. A rank sends its faces in order, so that of a later one will do, unless
 * the receiver has batches of its own. */
static bool needs_flag(const struct peer_state *t, const struct route *route, int face, int end)
{
    const int rank = route->faces[face].rank;
    if (route == &t->out &&
        is_staged(t->ops, t->peers.offers[peers_index(&t->peers, rank)].set_bytes))
        return true;
    for (int later = face + 1; later < end; later++)
        if (route->faces[later].rank == rank)
            return false;
    return true;
}

/* A face's flag is in the window of the rank that receives it. */
static struct flags flags_of(struct peer_state *t, const struct route *route,
                             struct face_range range)
{
    struct flags flags = {.value = 1 + (uint32_t)(t->turn / SETS), .meanwhile = {peer_watch, t}};
    for (int k = range.first; k < range.end; k++) {
        if (!needs_flag(t, route, k, range.end))
            continue;
        const struct message *face = &route->faces[k];
        char *start = (route == &t->in ? &t->own : window_of(t, face->rank))->start;
        const ptrdiff_t index = t->turn % SETS * DIRECTIONS + face->tag;
        flags.words[flags.count++] = (uint32_t *)(start + index * FLAG_BYTES);
    }
    return flags;
}

static void tell_sent(struct peer_state *t, struct stream *stream, struct face_range range)
{
    const struct flags flags = flags_of(t, &t->out, range);
    if (flags.count)
        t->device->ops->stream_set_flags(t->device, stream, &flags);
}

static void await_arrival(struct peer_state *t, struct stream *stream, struct face_range range)
{
    const struct flags flags = flags_of(t, &t->in, range);
    if (!flags.count)
        return;
    phase_begin(t->round->clock, PHASE_MPI_WAIT, stream);
    t->device->ops->stream_wait_flags(t->device, stream, &flags);
    phase_end(t->round->clock, stream);
}

static void open_windows(struct peer_state *t)
{
    struct device *device = t->device;
    struct error error;
    if (!t->ops->create(device, &t->own, (size_t)(HEADER_BYTES + SETS * t->out.bytes), &error))
        fail("cannot make the halo buffer: %s", error.message);
    peers_swap_offers(&t->peers, &t->out, t->own.handle);
    for (int k = 0; k < t->peers.count; k++)
        if (peers_is_other(&t->peers, k) &&
            !t->ops->open(device, &t->opened[k], &t->peers.offers[k].handle, &error))
            fail("cannot open the halo buffer of rank %d: %s", t->peers.ranks[k], error.message);
}

static int faces_up_to(const struct route *route, int tag)
{
    int count = 0;
    while (count < route->pack.box_count && route->faces[count].tag <= tag)
        count++;
    return count;
}

/* A batch has the faces of some tags, and a rank waits for a tag only after it has sent all up to
 * that one. So ranks cannot wait for each other in a ring, however each has made its batches. */
static void plan_batches(struct peer_state *t)
{
    struct peer_batch batch = {0};
    int64_t waiting = 0;
    int64_t left = t->out.bytes;
    for (int tag = 0; tag < DIRECTIONS; tag++) {
        for (; batch.out.end < faces_up_to(&t->out, tag); batch.out.end++)
            waiting += t->out.faces[batch.out.end].bytes;
        batch.in.end = faces_up_to(&t->in, tag);
        if (tag < DIRECTIONS - 1 && min64(waiting, left - waiting) < LEAST_BATCH_BYTES)
            continue;
        batch.sent = t->device->ops->event_create(t->device);
        t->batches[t->batch_count++] = batch;
        batch.out.first = batch.out.end;
        batch.in.first = batch.in.end;
        left -= waiting;
        waiting = 0;
    }
}

static void open_staging(struct peer_state *t)
{
    struct device *device = t->device;
    t->packed = device->ops->allocate(device, MEMORY_DEVICE, (size_t)t->out.bytes);
    t->received = device->ops->allocate(device, MEMORY_DEVICE, (size_t)t->in.bytes);
    route_use_buffer(&t->out, t->packed);
    route_use_buffer(&t->in, t->received);
    t->to_host = device->ops->stream_create(device, true);
    t->to_device = device->ops->stream_create(device, true);
    t->handover = device->ops->event_create(device);
    plan_batches(t);
}

static void close_staging(struct peer_state *t)
{
    struct device *device = t->device;
    for (int b = 0; b < t->batch_count; b++)
        device->ops->event_destroy(device, t->batches[b].sent);
    device->ops->event_destroy(device, t->handover);
    device->ops->stream_destroy(device, t->to_host);
    device->ops->stream_destroy(device, t->to_device);
    device->ops->release(device, MEMORY_DEVICE, t->packed);
    device->ops->release(device, MEMORY_DEVICE, t->received);
}

static struct memory_need peer_memory(const struct halo_mode *mode, double bytes)
{
    return (struct memory_need){.device_bytes = 2.0 * bytes, /* the sets, or the staging */
                                .host_bytes = mode->window->on_host ? SETS * bytes : 0.0};
}

static void *peer_create(const struct transport_plan *plan)
{
    if (!plan->has_neighbours)
        return NULL;
    struct peer_state *t = allocate(1, sizeof *t);
    *t = (struct peer_state){.device = plan->device,
                             .ops = plan->setup.mode->window,
                             .out = route_plan(&plan->shape, 0, false),
                             .in = route_plan(&plan->shape, 0, true)};
    t->peers = peers_find(plan, &t->out);
    open_windows(t);
    if (is_staged(t->ops, t->out.bytes))
        open_staging(t);
    return t;
}

static void peer_destroy(void *state)
{
    struct peer_state *t = state;
    for (int k = 0; k < t->peers.count; k++)
        if (peers_is_other(&t->peers, k))
            t->ops->close(t->device, &t->opened[k]);
    peers_meet(&t->peers);
    t->ops->close(t->device, &t->own);
    if (t->packed)
        close_staging(t);
    route_free(&t->out);
    route_free(&t->in);
    free(t);
}

static void queue_copy(const struct peer_state *t, enum halo_way way, struct copy copy)
{
    struct stream *stream = way == TO_HOST ? t->to_host : t->to_device;
    phase_begin(t->round->clock, way == TO_HOST ? PHASE_TO_HOST : PHASE_TO_DEVICE, stream);
    t->device->ops->copy(t->device, stream, copy);
    phase_end(t->round->clock, stream);
}

static void send_batch(struct peer_state *t, struct peer_batch batch)
{
    const struct message last = t->out.faces[batch.out.end - 1];
    const int64_t first = t->out.faces[batch.out.first].first;
    queue_copy(t, TO_HOST,
               copy_of(present_set(t, &t->own, t->out.bytes) + first, t->packed + first,
                       (size_t)(last.first + last.bytes - first)));
    tell_sent(t, t->to_host, batch.out);
    t->device->ops->event_record(t->device, batch.sent, t->to_host);
}

/* Faces that follow each other in one window go in one copy. */
static void fetch_batch(struct peer_state *t, struct peer_batch batch)
{
    t->device->ops->stream_wait_event(t->device, t->to_device, batch.sent);
    await_arrival(t, t->to_device, batch.in);
    const struct message *faces = t->in.faces;
    for (int first = batch.in.first, end = first + 1; first < batch.in.end; first = end++) {
        const char *from = arrival_of(t, faces[first]);
        int64_t bytes = faces[first].bytes;
        while (end < batch.in.end && faces[end].rank == faces[first].rank &&
               arrival_of(t, faces[end]) == from + bytes)
            bytes += faces[end++].bytes;
        queue_copy(t, TO_DEVICE, copy_of(t->received + faces[first].first, from, (size_t)bytes));
    }
}

static void peer_begin(void *state, const struct round *round)
{
    struct peer_state *t = state;
    t->round = round;
    t->turn = (t->turn + 1) % EXCHANGE_PERIOD;
    if (!t->packed)
        route_use_buffer(&t->out, present_set(t, &t->own, t->out.bytes));
    round_pack(t->device, round, &t->out.pack);
    if (!t->packed) {
        if (t->ops->on_host)
            phase_also(round->clock, PHASE_TO_HOST);
        tell_sent(t, round->stream, (struct face_range){0, t->out.pack.box_count});
        return;
    }
    device_follow(t->device, t->to_host, round->stream, t->handover);
    for (int b = 0; b < t->batch_count; b++)
        send_batch(t, t->batches[b]);
}

/* No wait is queued before this: it could hold up the sending of another exchange. */
static void peer_end(void *state)
{
    struct peer_state *t = state;
    if (t->packed) {
        for (int b = 0; b < t->batch_count; b++)
            fetch_batch(t, t->batches[b]);
        device_follow(t->device, t->round->stream, t->to_device, t->handover);
    } else {
        await_arrival(t, t->round->stream, (struct face_range){0, t->in.pack.box_count});
        for (int b = 0; b < t->in.pack.box_count; b++)
            t->in.pack.buffers[b] = arrival_of(t, t->in.faces[b]);
    }
    round_pack(t->device, t->round, &t->in.pack);
    if (!t->packed)
        phase_also(t->round->clock, PHASE_TO_DEVICE);
}

const struct transport peer_transport = {
    .sends = true,
    .memory = peer_memory,
    .create = peer_create,
    .destroy = peer_destroy,
    .begin = peer_begin,
    .end = peer_end,
    .watch = peer_watch,
};

bool peer_transport_check(const struct window_ops *ops, const struct halo_site *site,
                          struct error *error)
{
    const struct context *context = site->context;
    if (!site->device)
        return true;
    struct window own = {0};
    const bool made = ops->create(site->device, &own, HEADER_BYTES, error);
    bool ok = error_agree(context, made, error);
    struct memory_handle *all = node_gather(context, &own.handle, sizeof own.handle);
    for (int k = 0; ok && k < context->node_size; k++) {
        struct window other = {0};
        struct error cause;
        if (k == context->node_rank)
            continue;
        if (ops->open(site->device, &other, &all[k], &cause))
            ops->close(site->device, &other);
        else
            ok = error_set(error, "a rank cannot open another's %s memory: %s. %s",
                           ops->on_host ? "page-locked" : "GPU", cause.message, ops->advice);
    }
    free(all);
    ranks_barrier(context);
    if (made)
        ops->close(site->device, &own);
    return ok;
}
