/* Cells go: pack -> move to host -> MPI -> move to device -> unpack. The moves have a stream for
 * each way and go batch by batch, so that the three middle stages all run at once. */
#include "base/system.h"
#include "halo/transport.h"

#include <math.h>
#include <stdlib.h>

struct lane {
    struct route route;
    struct halo_buffer buffer;
    struct stream *stream;
    MPI_Request *requests; /* persistent, one for each message */
    int started, finished; /* batches given to MPI, and got back from it, in this exchange */
};

struct departure {
    struct event *on_host;
    double due; /* on clock_seconds: when an injected link would have delivered it */
};

struct relay {
    struct device *device;
    const struct halo_mode *mode;
    struct link link;
    double link_free; /* when it has carried all that it was given */
    struct lane out, in;
    struct round round;
    struct event *handover, *pack_may_start, *receive_may_start;
    struct departure *departures; /* for each outgoing batch */
    int moved, on_host;           /* of those, in this exchange */
};

static void lane_open(struct lane *lane, const struct transport_plan *plan, bool receiving)
{
    const struct halo_mode *mode = plan->setup.mode;
    lane->route =
        route_plan(plan->tile, plan->neighbours, plan->setup.depth, mode->piece_cells, receiving);
    lane->buffer = halo_buffer_allocate(plan->device, mode,
                                        (size_t)route_cells(&lane->route) * sizeof(double));
    lane->route.pack.buffer = lane->buffer.for_kernel;
    lane->stream = plan->device->ops->stream_create(plan->device, true);
    lane->requests = allocate((size_t)lane->route.message_count, sizeof(MPI_Request));
    for (int k = 0; k < lane->route.message_count; k++) {
        const struct message m = lane->route.messages[k];
        double *cells = lane->buffer.for_mpi + m.first;
        if (receiving)
            MPI_CHECK(MPI_Recv_init(cells, (int)m.cells, MPI_DOUBLE, m.rank, m.tag,
                                    plan->communicator, &lane->requests[k]));
        else
            MPI_CHECK(MPI_Send_init(cells, (int)m.cells, MPI_DOUBLE, m.rank, m.tag,
                                    plan->communicator, &lane->requests[k]));
    }
}

static void lane_close(struct relay *r, struct lane *lane)
{
    for (int k = 0; k < lane->route.message_count; k++)
        MPI_CHECK(MPI_Request_free(&lane->requests[k]));
    free(lane->requests);
    r->device->ops->stream_destroy(r->device, lane->stream);
    halo_buffer_release(r->device, r->mode, lane->buffer);
    route_free(&lane->route);
}

struct relay *relay_create(const struct transport_plan *plan)
{
    struct device *device = plan->device;
    struct relay *r = allocate(1, sizeof *r);
    *r = (struct relay){.device = device, .mode = plan->setup.mode, .link = plan->setup.link};
    lane_open(&r->out, plan, false);
    lane_open(&r->in, plan, true);
    r->handover = device->ops->event_create(device);
    r->pack_may_start = device->ops->event_create(device);
    r->receive_may_start = device->ops->event_create(device);
    r->departures = allocate((size_t)r->out.route.batch_count, sizeof *r->departures);
    for (int b = 0; b < r->out.route.batch_count; b++)
        r->departures[b].on_host = device->ops->event_create(device);
    return r;
}

void relay_destroy(struct relay *r)
{
    const struct device_ops *ops = r->device->ops;
    for (int b = 0; b < r->out.route.batch_count; b++)
        ops->event_destroy(r->device, r->departures[b].on_host);
    free(r->departures);
    ops->event_destroy(r->device, r->handover);
    ops->event_destroy(r->device, r->pack_may_start);
    ops->event_destroy(r->device, r->receive_may_start);
    lane_close(r, &r->out);
    lane_close(r, &r->in);
    free(r);
}

/* What is queued on `later` from now on runs after all that is queued on `earlier` so far. */
static void follow(struct relay *r, struct stream *later, struct stream *earlier)
{
    r->device->ops->event_record(r->device, r->handover, earlier);
    r->device->ops->stream_wait_event(r->device, later, r->handover);
}

static void move_batch(struct relay *r, struct lane *lane, int index, enum halo_way way)
{
    if (!r->mode->move)
        return;
    const struct batch batch = lane->route.batches[index];
    phase_begin(r->round.clock, way == TO_HOST ? PHASE_TO_HOST : PHASE_TO_DEVICE, lane->stream);
    r->mode->move(r->device, lane->stream, lane->buffer, batch.first, batch.cells, way);
    phase_end(r->round.clock, lane->stream);
}

static void move_next_to_host(struct relay *r)
{
    move_batch(r, &r->out, r->moved, TO_HOST);
    r->device->ops->event_record(r->device, r->departures[r->moved++].on_host, r->out.stream);
}

static void tell_device_of_loan(struct relay *r, struct lane *lane, struct batch batch,
                                enum loan loan)
{
    if (r->device->ops->lend)
        r->device->ops->lend(r->device, lane->buffer.for_mpi + batch.first,
                             (size_t)batch.cells * sizeof(double), loan);
}

static void start_next_batch(struct relay *r, struct lane *lane, enum loan loan)
{
    const struct batch batch = lane->route.batches[lane->started++];
    tell_device_of_loan(r, lane, batch, loan);
    /* One by one, since MPI_Startall may reorder pieces that share a tag. */
    for (int k = 0; k < batch.messages; k++)
        MPI_CHECK(MPI_Start(&lane->requests[batch.first_message + k]));
}

static bool finish_next_batch(struct relay *r, struct lane *lane)
{
    if (lane->finished == lane->started)
        return false;
    const struct batch batch = lane->route.batches[lane->finished];
    int done = 0;
    MPI_CHECK(MPI_Testall(batch.messages, lane->requests + batch.first_message, &done,
                          MPI_STATUSES_IGNORE));
    if (!done)
        return false;
    tell_device_of_loan(r, lane, batch, LOAN_ENDED);
    lane->finished++;
    return true;
}

void relay_begin(struct relay *r, struct round round)
{
    r->round = round;
    r->out.started = r->out.finished = r->in.started = r->in.finished = r->moved = r->on_host = 0;
    if (r->mode->recycle)
        r->device->ops->stream_wait_event(r->device, round.stream, r->pack_may_start);
    round_pack(r->device, round, &r->out.route.pack);
    follow(r, r->out.stream, round.stream);
    /* A copy to pageable memory holds up the host, so it waits until the caller has queued the
     * work that should hide it. */
    while (r->mode->mpi_memory != MEMORY_PAGEABLE && r->moved < r->out.route.batch_count)
        move_next_to_host(r);
}

/* An injected link carries one batch after the other. */
static void note_batches_on_host(struct relay *r)
{
    for (; r->on_host < r->moved; r->on_host++) {
        struct departure *departure = &r->departures[r->on_host];
        if (!r->device->ops->event_done(r->device, departure->on_host))
            return;
        if (!link_delays(r->link))
            continue;
        const double bytes = (double)r->out.route.batches[r->on_host].cells * sizeof(double);
        r->link_free = fmax(r->link_free, clock_seconds()) + bytes * r->link.seconds_per_byte;
        departure->due = r->link_free + r->link.latency;
    }
}

/* Sends at most one batch, so that arrivals move on in between. */
static void send_and_receive(struct relay *r)
{
    struct lane *in = &r->in;
    struct lane *out = &r->out;
    if (in->started == 0 && r->device->ops->event_done(r->device, r->receive_may_start))
        while (in->started < in->route.batch_count)
            start_next_batch(r, in, LOAN_FOR_WRITING);
    if (out->started < r->on_host &&
        (!link_delays(r->link) || clock_seconds() >= r->departures[out->started].due))
        start_next_batch(r, out, LOAN_FOR_READING);
    while (finish_next_batch(r, in))
        ;
    while (finish_next_batch(r, out))
        ;
}

bool relay_progress(struct relay *r)
{
    if (r->moved < r->out.route.batch_count)
        move_next_to_host(r);
    for (int sent = -1; sent < r->out.started;) {
        sent = r->out.started;
        note_batches_on_host(r);
        const int arrived = r->in.finished;
        const bool timed = r->round.clock && r->on_host > 0;
        const double began = timed ? clock_seconds() : 0.0;
        send_and_receive(r);
        if (timed)
            r->round.clock->host_seconds += clock_seconds() - began;
        for (int b = arrived; b < r->in.finished; b++)
            move_batch(r, &r->in, b, TO_DEVICE);
    }
    return r->in.finished == r->in.route.batch_count && r->out.finished == r->out.route.batch_count;
}

void relay_unpack(struct relay *r)
{
    const struct device_ops *ops = r->device->ops;
    struct stream *stream = r->round.stream;
    follow(r, stream, r->in.stream);
    round_pack(r->device, r->round, &r->in.route.pack);
    if (!r->mode->recycle) {
        ops->event_record(r->device, r->receive_may_start, stream);
        return;
    }
    phase_begin(r->round.clock, PHASE_TO_DEVICE, r->out.stream);
    r->mode->recycle(r->device, r->out.stream, r->out.buffer, TO_DEVICE);
    phase_end(r->round.clock, r->out.stream);
    ops->event_record(r->device, r->pack_may_start, r->out.stream);
    follow(r, r->in.stream, stream);
    phase_begin(r->round.clock, PHASE_TO_HOST, r->in.stream);
    r->mode->recycle(r->device, r->in.stream, r->in.buffer, TO_HOST);
    phase_end(r->round.clock, r->in.stream);
    ops->event_record(r->device, r->receive_may_start, r->in.stream);
}
