/* Cells go: pack -> move to host -> MPI -> move to device -> unpack. The moves have a stream for
 * each way and go batch by batch, so that the three middle stages all run at once. */
#include "halo/exchange.h"

#include "base/world.h"
#include "halo/route.h"

#include <stdlib.h>

struct lane {
    struct route route;
    struct halo_buffer buffer;
    struct stream *stream;
    MPI_Request *requests; /* persistent, one for each message */
    int started, finished; /* batches given to MPI, and got back from it, in this exchange */
};

struct exchange {
    struct device *device;
    const struct halo_mode *mode;
    MPI_Comm communicator;
    struct lane out, in;
    struct stream *stream; /* the caller's */
    struct event *handover;
    struct event **on_host; /* for each outgoing batch */
    struct event *pack_may_start, *receive_may_start;
};

static int64_t route_cells(const struct route *route)
{
    return route->pack.offsets[route->pack.box_count];
}

double exchange_buffer_bytes(const struct tile *tile, int64_t depth)
{
    struct box outer = tile_extent(tile, depth);
    return (double)(box_cells(outer) - box_cells(tile->cells)) * sizeof(double);
}

void exchange_wrap(struct device *device, struct stream *stream, const struct tile *tile,
                   int64_t depth, const struct array *field)
{
    struct route route = route_plan(tile, depth, 0, true);
    route.pack.field = array_at(field, 0, 0);
    route.pack.pitch = field->pitch;
    route.pack.nx = box_width(tile->cells);
    route.pack.ny = box_height(tile->cells);
    if (route.pack.box_count)
        device->ops->pack(device, stream, &route.pack);
    route_free(&route);
}

static void lane_open(struct exchange *x, struct lane *lane, struct route route)
{
    lane->route = route;
    lane->buffer = x->mode->allocate(x->device, (size_t)route_cells(&route) * sizeof(double));
    lane->route.pack.buffer = lane->buffer.for_kernel;
    lane->stream = x->device->ops->stream_create(x->device, true);
    lane->requests = allocate((size_t)route.message_count, sizeof(MPI_Request));
    for (int k = 0; k < route.message_count; k++) {
        const struct message m = route.messages[k];
        double *cells = lane->buffer.for_mpi + m.first;
        if (lane == &x->in)
            MPI_CHECK(MPI_Recv_init(cells, (int)m.cells, MPI_DOUBLE, m.rank, m.tag, x->communicator,
                                    &lane->requests[k]));
        else
            MPI_CHECK(MPI_Send_init(cells, (int)m.cells, MPI_DOUBLE, m.rank, m.tag, x->communicator,
                                    &lane->requests[k]));
    }
}

static void lane_close(struct exchange *x, struct lane *lane)
{
    for (int k = 0; k < lane->route.message_count; k++)
        MPI_CHECK(MPI_Request_free(&lane->requests[k]));
    free(lane->requests);
    x->device->ops->stream_destroy(x->device, lane->stream);
    x->mode->release(x->device, lane->buffer);
    route_free(&lane->route);
}

struct exchange *exchange_create(struct device *device, const struct halo_mode *mode,
                                 const struct tile *tile, int64_t depth)
{
    if (mode->wraps_on_device || exchange_buffer_bytes(tile, depth) == 0.0)
        return NULL;
    struct exchange *x = allocate(1, sizeof *x);
    x->device = device;
    x->mode = mode;
    MPI_CHECK(MPI_Comm_dup(MPI_COMM_WORLD, &x->communicator));
    lane_open(x, &x->out, route_plan(tile, depth, mode->piece_cells, false));
    lane_open(x, &x->in, route_plan(tile, depth, mode->piece_cells, true));
    x->handover = device->ops->event_create(device);
    x->pack_may_start = device->ops->event_create(device);
    x->receive_may_start = device->ops->event_create(device);
    x->on_host = allocate((size_t)x->out.route.batch_count, sizeof(struct event *));
    for (int b = 0; b < x->out.route.batch_count; b++)
        x->on_host[b] = device->ops->event_create(device);
    return x;
}

void exchange_destroy(struct exchange *x)
{
    if (!x)
        return;
    const struct device_ops *ops = x->device->ops;
    for (int b = 0; b < x->out.route.batch_count; b++)
        ops->event_destroy(x->device, x->on_host[b]);
    free(x->on_host);
    ops->event_destroy(x->device, x->handover);
    ops->event_destroy(x->device, x->pack_may_start);
    ops->event_destroy(x->device, x->receive_may_start);
    lane_close(x, &x->out);
    lane_close(x, &x->in);
    MPI_CHECK(MPI_Comm_free(&x->communicator));
    free(x);
}

/* What is queued on `later` from now on runs after all that is queued on `earlier` so far. */
static void follow(struct exchange *x, struct stream *later, struct stream *earlier)
{
    x->device->ops->event_record(x->device, x->handover, earlier);
    x->device->ops->stream_wait_event(x->device, later, x->handover);
}

static void move_batch(struct exchange *x, struct lane *lane, int index, enum halo_way way)
{
    const struct batch batch = lane->route.batches[index];
    if (x->mode->move)
        x->mode->move(x->device, lane->stream, lane->buffer, batch.first, batch.cells, way);
}

static void tell_device_of_loan(struct exchange *x, struct lane *lane, struct batch batch,
                                enum loan loan)
{
    if (x->device->ops->lend)
        x->device->ops->lend(x->device, lane->buffer.for_mpi + batch.first,
                             (size_t)batch.cells * sizeof(double), loan);
}

static void start_next_batch(struct exchange *x, struct lane *lane, enum loan loan)
{
    const struct batch batch = lane->route.batches[lane->started++];
    tell_device_of_loan(x, lane, batch, loan);
    /* One by one, since MPI_Startall may reorder pieces that share a tag. */
    for (int k = 0; k < batch.messages; k++)
        MPI_CHECK(MPI_Start(&lane->requests[batch.first_message + k]));
}

static bool finish_next_batch(struct exchange *x, struct lane *lane)
{
    if (lane->finished == lane->started)
        return false;
    const struct batch batch = lane->route.batches[lane->finished];
    int done = 0;
    MPI_CHECK(MPI_Testall(batch.messages, lane->requests + batch.first_message, &done,
                          MPI_STATUSES_IGNORE));
    if (!done)
        return false;
    tell_device_of_loan(x, lane, batch, LOAN_ENDED);
    lane->finished++;
    return true;
}

void exchange_begin(struct exchange *x, const struct array *field, struct stream *stream)
{
    const struct device_ops *ops = x->device->ops;
    device_range_begin(x->device, "exchange: pack and copy out");
    x->stream = stream;
    x->out.route.pack.field = x->in.route.pack.field = array_at(field, 0, 0);
    x->out.route.pack.pitch = x->in.route.pack.pitch = field->pitch;
    x->out.started = x->out.finished = x->in.started = x->in.finished = 0;

    if (x->mode->recycle)
        ops->stream_wait_event(x->device, stream, x->pack_may_start);
    ops->pack(x->device, stream, &x->out.route.pack);
    follow(x, x->out.stream, stream);
    for (int b = 0; b < x->out.route.batch_count; b++) {
        move_batch(x, &x->out, b, TO_HOST);
        ops->event_record(x->device, x->on_host[b], x->out.stream);
    }
    device_range_end(x->device);
}

bool exchange_progress(struct exchange *x)
{
    const struct device_ops *ops = x->device->ops;
    struct lane *in = &x->in;
    struct lane *out = &x->out;

    if (in->started == 0 && ops->event_done(x->device, x->receive_may_start))
        while (in->started < in->route.batch_count)
            start_next_batch(x, in, LOAN_FOR_WRITING);

    for (bool sent = true; sent;) {
        sent = out->started < out->route.batch_count &&
               ops->event_done(x->device, x->on_host[out->started]);
        if (sent)
            start_next_batch(x, out, LOAN_FOR_READING);
        while (finish_next_batch(x, in))
            move_batch(x, in, in->finished - 1, TO_DEVICE);
    }
    while (finish_next_batch(x, out))
        ;
    return in->finished == in->route.batch_count && out->finished == out->route.batch_count;
}

void exchange_end(struct exchange *x)
{
    const struct device_ops *ops = x->device->ops;
    device_range_begin(x->device, "exchange: MPI and copy in");
    while (!exchange_progress(x))
        ;
    device_range_end(x->device);
    follow(x, x->stream, x->in.stream);
    ops->pack(x->device, x->stream, &x->in.route.pack);
    if (!x->mode->recycle) {
        ops->event_record(x->device, x->receive_may_start, x->stream);
        return;
    }
    x->mode->recycle(x->device, x->out.stream, x->out.buffer, TO_DEVICE);
    ops->event_record(x->device, x->pack_may_start, x->out.stream);
    follow(x, x->in.stream, x->stream);
    x->mode->recycle(x->device, x->in.stream, x->in.buffer, TO_HOST);
    ops->event_record(x->device, x->receive_may_start, x->in.stream);
}
