#include "halo/exchange.h"

#include "halo/transport.h"

#include <math.h>
#include <stdlib.h>

struct part {
    const struct transport *transport;
    void *state;
};

struct exchange {
    struct device *device;
    MPI_Comm communicators[2]; /* for the faces, and for the fold, whose tags are the same */
    /* Those with neighbours: first beyond the node, then within it; and the same for the fold. */
    struct part parts[4];
    int count;
    double bytes_sent, skippable_bytes[DIRECTIONS];
    bool needs_host, needs_watch, captured;
    /* With a watch, the host stays within two exchanges of the device, and so is not held up in the
     * driver while a network fails. These are the ends of the last but one, and of the last. */
    struct event *ended[2];
    struct event *drained;
    struct round round;
    void *origins[]; /* the round's */
};

static void raise_to_transport(struct memory_need *most, const struct transport *transport,
                               const struct halo_mode *mode, double bytes)
{
    if (!transport || !transport->memory)
        return;
    const struct memory_need need = transport->memory(mode, bytes);
    most->device_bytes = fmax(most->device_bytes, need.device_bytes);
    most->host_bytes = fmax(most->host_bytes, need.host_bytes);
    most->managed |= need.managed;
}

struct memory_need exchange_memory(const struct halo_mode *mode, enum device_kind kind,
                                   double bytes)
{
    struct memory_need most = {0};
    for (const struct halo_mode *const *each = halo_modes; *each; each++)
        if (mode == &halo_auto ? halo_auto_may_try(*each, kind) : *each == mode) {
            raise_to_transport(&most, (*each)->transport, *each, ceil(bytes));
            raise_to_transport(&most, (*each)->node_transport, *each, ceil(bytes));
        }
    return most;
}

static void keep_only(const struct context *context, struct halo_shape *shape, bool within_node)
{
    for (int k = 0; k < DIRECTIONS; k++) {
        struct halo_piece *pieces[] = {&shape->fold.sent[k], &shape->fold.received[k]};
        int *rank = &shape->neighbours[k];
        if (*rank >= 0 && context_shares_node(context, *rank) != within_node)
            *rank = -1;
        for (int p = 0; p < 2; p++)
            if (context_shares_node(context, pieces[p]->rank) != within_node)
                pieces[p]->box = (struct box){0};
    }
}

static void add_part(struct exchange *x, struct halo_shape shape, struct exchange_setup setup,
                     bool within_node, MPI_Comm communicator)
{
    const struct halo_mode *mode = setup.mode;
    const struct transport *transport = within_node ? mode->node_transport : mode->transport;
    if (mode->node_transport)
        keep_only(x->device->context, &shape, within_node);
    const double bytes = halo_bytes(shape);
    void *state = transport->create(
        &(struct transport_plan){x->device, shape, bytes > 0.0, setup, communicator});
    if (state) {
        x->parts[x->count++] = (struct part){transport, state};
        x->needs_host |= transport->progress != NULL;
        x->needs_watch |= transport->watch != NULL;
    }
    x->bytes_sent += transport->sends ? bytes : 0.0;
    for (int d = 0; transport->skips && d < DIRECTIONS; d++)
        x->skippable_bytes[d] += halo_face_bytes(&shape, d);
}

static void add_parts(struct exchange *x, struct halo_shape shape, struct exchange_setup setup,
                      MPI_Comm *communicator)
{
    if (context_has_mpi(x->device->context))
        MPI_CHECK(MPI_Comm_dup(x->device->context->comm, communicator));
    add_part(x, shape, setup, false, *communicator);
    if (setup.mode->node_transport)
        add_part(x, shape, setup, true, *communicator);
}

struct exchange *exchange_create(struct device *device, struct halo_shape shape,
                                 struct exchange_setup setup)
{
    struct exchange *x = allocate(1, sizeof *x + (size_t)shape.fields * sizeof(void *));
    x->device = device;
    x->round.fields = shape.fields;
    x->communicators[0] = x->communicators[1] = MPI_COMM_NULL;
    struct halo_shape faces = shape;
    faces.fold = (struct fold_pieces){0};
    add_parts(x, faces, setup, &x->communicators[0]);
    for (int k = 0; k < DIRECTIONS; k++)
        shape.neighbours[k] = -1;
    if (shape.fold.cell)
        add_parts(x, shape, setup, &x->communicators[1]);
    for (int k = 0; x->needs_watch && k < 2; k++)
        x->ended[k] = device->ops->event_create(device);
    x->drained = x->needs_watch ? device->ops->event_create(device) : NULL;
    return x;
}

void exchange_destroy(struct exchange *x)
{
    if (!x)
        return;
    for (const struct part *part = x->parts; part < x->parts + x->count; part++)
        part->transport->destroy(part->state);
    for (int k = 0; x->needs_watch && k < 2; k++)
        x->device->ops->event_destroy(x->device, x->ended[k]);
    if (x->drained)
        x->device->ops->event_destroy(x->device, x->drained);
    for (int k = 0; k < 2; k++)
        if (x->communicators[k] != MPI_COMM_NULL)
            MPI_CHECK(MPI_Comm_free(&x->communicators[k]));
    free(x);
}

void exchange_skip_next(struct exchange *x, struct skipped_faces skipped)
{
    x->round.skipped = skipped;
}

double exchange_bytes_sent(const struct exchange *x)
{
    double bytes = x->bytes_sent;
    for (int d = 0; d < DIRECTIONS; d++)
        bytes -= x->round.skipped.edges >> d & 1 ? x->skippable_bytes[d] : 0.0;
    return bytes;
}

bool exchange_can_be_captured(const struct exchange *x)
{
    return !x->needs_host;
}

void exchange_set_captured(struct exchange *x, bool captured)
{
    x->captured = captured;
}

static bool is_done_or_watch(struct exchange *x, struct event *event)
{
    if (x->device->ops->event_done(x->device, event))
        return true;
    for (const struct part *part = x->parts; part < x->parts + x->count; part++)
        if (part->transport->watch)
            part->transport->watch(part->state);
    return false;
}

void exchange_wait_for(struct exchange *x, struct event *event)
{
    while (!is_done_or_watch(x, event))
        ;
}

void exchange_synchronize(struct exchange *x, struct stream *stream)
{
    if (x->drained) {
        x->device->ops->event_record(x->device, x->drained, stream);
        exchange_wait_for(x, x->drained);
    }
    x->device->ops->stream_synchronize(x->device, stream);
}

static bool is_paced(const struct exchange *x)
{
    return x->needs_watch && !x->needs_host && !x->captured;
}

void round_pack(struct device *device, const struct round *round, struct pack *call)
{
    call->pitch = round->arrays.pitch;
    call->level_stride = round->arrays.level_stride;
    phase_begin(round->clock, call->unpack ? PHASE_UNPACK : PHASE_PACK, round->stream);
    for (int first = 0; first < round->fields; first += call->field_count) {
        call->first_layer = first * call->levels;
        call->field_count = (int)min64(round->fields - first, PACK_MAX_FIELDS);
        for (int k = 0; k < call->field_count; k++)
            call->fields[k] = round->arrays.origins[first + k];
        device->ops->pack(device, round->stream, call);
    }
    phase_end(round->clock, round->stream);
}

void exchange_begin(struct exchange *x, struct halo_arrays arrays, struct stream *stream,
                    struct phase_clock *clock)
{
    for (int k = 0; k < x->round.fields; k++)
        x->origins[k] = arrays.origins[k];
    arrays.origins = x->origins;
    x->round = (struct round){arrays, x->round.fields, stream, clock, x->round.skipped};
    device_range_begin(x->device, "exchange: pack and copy out");
    for (const struct part *part = x->parts; part < x->parts + x->count; part++)
        part->transport->begin(part->state, &x->round);
    device_range_end(x->device);
}

bool exchange_progress(struct exchange *x)
{
    bool done = !is_paced(x) || is_done_or_watch(x, x->ended[0]);
    for (const struct part *part = x->parts; part < x->parts + x->count; part++)
        if (part->transport->progress)
            done &= part->transport->progress(part->state);
    return done;
}

void exchange_end(struct exchange *x)
{
    device_range_begin(x->device, "exchange: MPI and copy in");
    while (!exchange_progress(x))
        ;
    device_range_end(x->device);
    /* Last first, since the part within the node does not have to wait for copies from the host. */
    for (int k = x->count - 1; k >= 0; k--)
        if (x->parts[k].transport->end)
            x->parts[k].transport->end(x->parts[k].state);
    x->round.skipped = (struct skipped_faces){0};
    if (is_paced(x)) {
        struct event *oldest = x->ended[0];
        x->ended[0] = x->ended[1];
        x->ended[1] = oldest;
        x->device->ops->event_record(x->device, oldest, x->round.stream);
    }
}
