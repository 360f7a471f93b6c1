/* The MPI transport. Cells go: pack -> move to host -> MPI -> move to device -> unpack. The moves
 * have a stream for each way and go batch by batch, so that the three middle stages all run at
 * once. */
#include "halo/transport.h"
#include "system/system.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct lane {
    struct route route;
    struct halo_buffer buffer;
    struct stream *stream;
    /* Persistent, one for each message; NULL without MPI. The second are for the other lane's
     * buffer, if the mode swaps them. */
    MPI_Request *requests, *spare_requests;
    int started, finished; /* batches given to MPI, and got back from it, in this exchange */
};

struct departure {
    struct event *on_host;
    double due; /* on clock_seconds: when an injected link would have delivered it */
};

struct mpi_state {
    struct device *device;
    const struct halo_mode *mode;
    struct link link;
    double link_free; /* when it has carried all that it was given */
    struct lane out, in;
    const struct round *round;
    struct event *handover;
    struct departure *departures; /* for each outgoing batch */
    int moved, on_host;           /* of those, in this exchange */
};

static void count_buffers(struct memory_need *need, enum memory_kind kind, double bytes)
{
    need->device_bytes += memory_is_on_card(kind) || kind == MEMORY_MANAGED ? 2.0 * bytes : 0.0;
    need->host_bytes += memory_is_on_card(kind) ? 0.0 : 2.0 * bytes;
    need->managed |= memory_is_managed(kind);
}

static struct memory_need mpi_transport_memory(const struct halo_mode *mode, double bytes)
{
    struct memory_need need = {0};
    count_buffers(&need, mode->mpi_memory, bytes);
    if (mode->kernel_memory != mode->mpi_memory)
        count_buffers(&need, mode->kernel_memory, bytes);
    return need;
}

static struct halo_buffer buffer_allocate(struct device *device, const struct halo_mode *mode,
                                          size_t bytes)
{
    char *for_mpi = device->ops->allocate(device, mode->mpi_memory, bytes);
    char *for_kernel = mode->kernel_memory != mode->mpi_memory
                           ? device->ops->allocate(device, mode->kernel_memory, bytes)
                       : mode->kernel_memory == MEMORY_MAPPED
                           ? device->ops->kernel_view(device, for_mpi)
                           : for_mpi;
    return (struct halo_buffer){for_kernel, for_mpi, bytes};
}

static void lane_open(struct lane *lane, const struct transport_plan *plan, int64_t bytes)
{
    lane->buffer = buffer_allocate(plan->device, plan->setup.mode, (size_t)bytes);
    route_use_buffer(&lane->route, lane->buffer.for_kernel);
    lane->stream = plan->device->ops->stream_create(plan->device, true);
}

static MPI_Request *requests_create(const struct route *route, struct halo_buffer buffer,
                                    MPI_Comm communicator)
{
    if (communicator == MPI_COMM_NULL)
        return NULL;
    MPI_Request *requests = allocate((size_t)route->message_count, sizeof(MPI_Request));
    for (int k = 0; k < route->message_count; k++) {
        const struct message m = route->messages[k];
        char *cells = buffer.for_mpi + m.first;
        if (route->pack.unpack)
            MPI_CHECK(MPI_Recv_init(cells, (int)m.bytes, MPI_BYTE, m.rank, m.tag, communicator,
                                    &requests[k]));
        else
            MPI_CHECK(MPI_Send_init(cells, (int)m.bytes, MPI_BYTE, m.rank, m.tag, communicator,
                                    &requests[k]));
    }
    return requests;
}

static void requests_free(const struct route *route, MPI_Request *requests)
{
    for (int k = 0; requests && k < route->message_count; k++)
        MPI_CHECK(MPI_Request_free(&requests[k]));
    free(requests);
}

static void lane_connect(struct lane *lane, const struct lane *other,
                         const struct transport_plan *plan)
{
    lane->requests = requests_create(&lane->route, lane->buffer, plan->communicator);
    if (plan->setup.mode->swaps_buffers)
        lane->spare_requests = requests_create(&lane->route, other->buffer, plan->communicator);
}

static void lane_take_buffer(struct lane *lane, struct halo_buffer buffer)
{
    MPI_Request *spare = lane->requests;
    lane->requests = lane->spare_requests;
    lane->spare_requests = spare;
    lane->buffer = buffer;
    route_use_buffer(&lane->route, buffer.for_kernel);
}

static void lane_close(struct mpi_state *t, struct lane *lane)
{
    requests_free(&lane->route, lane->requests);
    requests_free(&lane->route, lane->spare_requests);
    t->device->ops->stream_destroy(t->device, lane->stream);
    if (t->mode->kernel_memory != t->mode->mpi_memory)
        t->device->ops->release(t->device, t->mode->kernel_memory, lane->buffer.for_kernel);
    t->device->ops->release(t->device, t->mode->mpi_memory, lane->buffer.for_mpi);
    route_free(&lane->route);
}

static void *mpi_transport_create(const struct transport_plan *plan)
{
    if (!plan->has_neighbours)
        return NULL;
    struct device *device = plan->device;
    struct mpi_state *t = allocate(1, sizeof *t);
    *t = (struct mpi_state){.device = device, .mode = plan->setup.mode, .link = plan->setup.link};
    t->out.route = route_plan(&plan->shape, t->mode->piece_bytes, false);
    t->in.route = route_plan(&plan->shape, t->mode->piece_bytes, true);
    /* The lanes may swap buffers, and at a fold they differ in size. */
    const int64_t bytes = max64(t->out.route.bytes, t->in.route.bytes);
    lane_open(&t->out, plan, bytes);
    lane_open(&t->in, plan, bytes);
    lane_connect(&t->out, &t->in, plan);
    lane_connect(&t->in, &t->out, plan);
    t->handover = device->ops->event_create(device);
    t->departures = allocate((size_t)t->out.route.batch_count, sizeof *t->departures);
    for (int b = 0; b < t->out.route.batch_count; b++)
        t->departures[b].on_host = device->ops->event_create(device);
    return t;
}

static void mpi_transport_destroy(void *state)
{
    struct mpi_state *t = state;
    const struct device_ops *ops = t->device->ops;
    for (int b = 0; b < t->out.route.batch_count; b++)
        ops->event_destroy(t->device, t->departures[b].on_host);
    free(t->departures);
    ops->event_destroy(t->device, t->handover);
    lane_close(t, &t->out);
    lane_close(t, &t->in);
    free(t);
}

static void move_batch(struct mpi_state *t, struct lane *lane, int index, enum halo_way way)
{
    if (!t->mode->move)
        return;
    const struct batch batch = lane->route.batches[index];
    phase_begin(t->round->clock, way == TO_HOST ? PHASE_TO_HOST : PHASE_TO_DEVICE, lane->stream);
    t->mode->move(t->device, lane->stream, lane->buffer, batch.first, batch.bytes, way);
    phase_end(t->round->clock, lane->stream);
}

static void move_next_to_host(struct mpi_state *t)
{
    move_batch(t, &t->out, t->moved, TO_HOST);
    t->device->ops->event_record(t->device, t->departures[t->moved++].on_host, t->out.stream);
}

static void tell_device_of_loan(struct mpi_state *t, struct lane *lane, struct batch batch,
                                enum loan loan)
{
    if (t->device->ops->lend)
        t->device->ops->lend(t->device, lane->buffer.for_mpi + batch.first, (size_t)batch.bytes,
                             loan);
}

static void start_next_batch(struct mpi_state *t, struct lane *lane, enum loan loan)
{
    const struct batch batch = lane->route.batches[lane->started++];
    const unsigned skipped = lane == &t->in ? t->round->skipped.ghosts : t->round->skipped.edges;
    tell_device_of_loan(t, lane, batch, loan);
    /* One by one, since MPI_Startall may reorder pieces that share a tag. */
    for (int k = batch.first_message; lane->requests && k < batch.first_message + batch.messages;
         k++)
        if (!route_is_among(&lane->route, lane->route.messages[k], skipped))
            MPI_CHECK(MPI_Start(&lane->requests[k]));
}

/* Without MPI a rank is its only neighbour, so both lanes have the same batches, and the host
 * copies each as MPI would. */
static bool deliver_to_self(struct mpi_state *t, const struct lane *lane, struct batch batch)
{
    if (lane == &t->out)
        return t->in.finished > lane->finished;
    if (t->out.started <= lane->finished)
        return false;
    memcpy(t->in.buffer.for_mpi + batch.first, t->out.buffer.for_mpi + batch.first,
           (size_t)batch.bytes);
    return true;
}

static bool finish_next_batch(struct mpi_state *t, struct lane *lane)
{
    if (lane->finished == lane->started)
        return false;
    const struct batch batch = lane->route.batches[lane->finished];
    int done = 0;
    if (lane->requests)
        MPI_CHECK(MPI_Testall(batch.messages, lane->requests + batch.first_message, &done,
                              MPI_STATUSES_IGNORE));
    else
        done = deliver_to_self(t, lane, batch);
    if (!done)
        return false;
    tell_device_of_loan(t, lane, batch, LOAN_ENDED);
    lane->finished++;
    return true;
}

static void mpi_transport_begin(void *state, const struct round *round)
{
    struct mpi_state *t = state;
    t->round = round;
    t->out.started = t->out.finished = t->in.started = t->in.finished = t->moved = t->on_host = 0;
    round_pack(t->device, round, &t->out.route.pack);
    device_follow(t->device, t->out.stream, round->stream, t->handover);
    /* A copy to pageable memory holds up the host, so it waits until the caller has queued the
     * work that should hide it. */
    while (t->mode->mpi_memory != MEMORY_PAGEABLE && t->moved < t->out.route.batch_count)
        move_next_to_host(t);
}

/* An injected link carries one batch after the other. */
static void note_batches_on_host(struct mpi_state *t)
{
    for (; t->on_host < t->moved; t->on_host++) {
        struct departure *departure = &t->departures[t->on_host];
        if (!t->device->ops->event_done(t->device, departure->on_host))
            return;
        if (!link_delays(t->link))
            continue;
        const double bytes = (double)t->out.route.batches[t->on_host].bytes;
        t->link_free = fmax(t->link_free, clock_seconds()) + bytes * t->link.seconds_per_byte;
        departure->due = t->link_free + t->link.latency;
    }
}

/* Sends at most one batch, so that arrivals move on in between. Sends go first: over TCP, a rank
 * that accepts a large message before it offers its own gets the answer behind all that data, and
 * the two directions take turns. */
static void send_and_receive(struct mpi_state *t)
{
    struct lane *in = &t->in;
    struct lane *out = &t->out;
    if (out->started < t->on_host &&
        (!link_delays(t->link) || clock_seconds() >= t->departures[out->started].due))
        start_next_batch(t, out, LOAN_FOR_READING);
    /* By now the device has packed, and so has finished the last exchange's unpacking. */
    while (out->started > 0 && in->started < in->route.batch_count)
        start_next_batch(t, in, LOAN_FOR_WRITING);
    while (finish_next_batch(t, in))
        ;
    while (finish_next_batch(t, out))
        ;
}

static bool mpi_transport_progress(void *state)
{
    struct mpi_state *t = state;
    if (t->moved < t->out.route.batch_count)
        move_next_to_host(t);
    for (int sent = -1; sent < t->out.started;) {
        sent = t->out.started;
        note_batches_on_host(t);
        const int arrived = t->in.finished;
        const bool timed = t->round->clock && t->on_host > 0;
        const double began = timed ? clock_seconds() : 0.0;
        send_and_receive(t);
        if (timed)
            t->round->clock->host_seconds += clock_seconds() - began;
        for (int b = arrived; b < t->in.finished; b++)
            move_batch(t, &t->in, b, TO_DEVICE);
    }
    return t->in.finished == t->in.route.batch_count && t->out.finished == t->out.route.batch_count;
}

static void mpi_transport_end(void *state)
{
    struct mpi_state *t = state;
    device_follow(t->device, t->round->stream, t->in.stream, t->handover);
    struct pack arrived = route_pack_without(&t->in.route, t->round->skipped.ghosts);
    if (arrived.box_count)
        round_pack(t->device, t->round, &arrived);
    if (t->mode->swaps_buffers) {
        const struct halo_buffer sent = t->out.buffer;
        lane_take_buffer(&t->out, t->in.buffer);
        lane_take_buffer(&t->in, sent);
    }
}

const struct transport mpi_transport = {
    .sends = true,
    .skips = true,
    .memory = mpi_transport_memory,
    .create = mpi_transport_create,
    .destroy = mpi_transport_destroy,
    .begin = mpi_transport_begin,
    .progress = mpi_transport_progress,
    .end = mpi_transport_end,
};
