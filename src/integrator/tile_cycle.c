/* Each pass covers the tile and as many ghost cells as later passes still need. Its interior
 * shrinks from pass to pass, so that it never needs a ghost cell: all interior passes run while the
 * exchange is under way. The rim, which is the rest, follows on an urgent stream. Both use the same
 * two arrays: an interior pass overwrites only cells beyond the reach of the rim of the pass
 * before. */
#include "integrator/tile_cycle.h"

#include <stdlib.h>

struct pass {
    int64_t index;
    int steps;
    struct box whole, interior; /* the interior may be empty */
};

struct halo_shape tile_cycle_halo(const struct tile *tile, int64_t depth, bool recurs)
{
    struct halo_shape shape = halo_shape_of(tile, depth);
    shape.fields = 1 + recurs;
    return shape;
}

void tile_cycle_open(struct tile_cycle *s, struct stepping how)
{
    struct device *device = s->device;
    s->how = how;
    const struct sweep_kind kind = {s->op->kind.form, s->op->kind.forced, s->polynomial != NULL};
    s->shape = device_sweep_shape(device->kind, kind, s->tile.cells);
    if (how.reference)
        s->shape.steps = 1;
    /* A CPU that is its own only neighbour has no transfer to hide. */
    if (device->kind == DEVICE_CPU && s->tile.layout[AXIS_X] * s->tile.layout[AXIS_Y] == 1 &&
        !link_delays(how.link))
        s->how.overlap = false;
    s->exchange = exchange_create(device, tile_cycle_halo(&s->tile, how.depth, kind.recurs),
                                  (struct exchange_setup){how.mode, how.link});
    s->sends = exchange_bytes_sent(s->exchange) > 0.0;
    s->wraps = !s->sends && s->shape.can_wrap && !how.reference;
    s->turn = 0;
    s->terms_done = 0;
    s->last_interior = NULL;
    s->most_passes = ceil_div(how.depth, s->shape.steps);
    s->interior_done = allocate((size_t)s->most_passes, sizeof(struct event *));
    for (int64_t p = 0; p < s->most_passes; p++)
        s->interior_done[p] = device->ops->event_create(device);
}

void tile_cycle_close(struct tile_cycle *s)
{
    exchange_destroy(s->exchange);
    for (int64_t p = 0; p < s->most_passes; p++)
        s->device->ops->event_destroy(s->device, s->interior_done[p]);
    free(s->interior_done);
}

static struct pass plan_pass(const struct tile_cycle *s, int64_t cycle_steps, int64_t index)
{
    const int64_t before = index * s->shape.steps;
    const int64_t after = min64(before + s->shape.steps, cycle_steps);
    struct pass pass = {.index = index,
                        .steps = (int)(after - before),
                        .whole = tile_extent(&s->tile, s->wraps ? 0 : cycle_steps - after)};
    if (!s->sends || !s->how.overlap)
        return pass;

    /* The west and east rims cost a whole strip however thin they are, so let them fill one. The 4
     * is what a strip may lose to alignment. */
    const int64_t widening =
        max64(0, s->shape.strip_width - 4 - round_up(cycle_steps, s->shape.steps));
    /* The interior shrinks by a full pass even in a short one: the last rim reads that far. */
    pass.interior = tile_extent(&s->tile, -(before + s->shape.steps));
    pass.interior.x0 += widening * s->tile.joined[WEST];
    pass.interior.x1 -= widening * s->tile.joined[EAST];
    return pass;
}

/* An exchange that is moved on from within a sweep. */
struct polled_exchange {
    struct exchange *exchange;
    bool done;
    struct guard guard;
};

/* It may run in an OpenMP region, which `fail` must not leave. */
static void poll_exchange(void *user)
{
    struct polled_exchange *polled = user;
    if (polled->done)
        return;
    guard_enter(&polled->guard, (struct failure_handler){0});
    if (setjmp(polled->guard.point) == 0)
        polled->done = exchange_progress(polled->exchange);
    else
        polled->done = true;
    guard_leave(&polled->guard);
}

/* Over TCP, and some other networks, a large message moves only while MPI is called. */
static void sweep_during_exchange(struct tile_cycle *s, const struct sweep *call)
{
    struct polled_exchange polled = {.exchange = s->exchange};
    poll_exchange(&polled);
    s->device->ops->sweep_and_poll(s->device, call, &(struct poll){poll_exchange, &polled});
    if (*polled.guard.cause.message)
        fail("%s", polled.guard.cause.message);
}

/* Cell (0, 0) of what a pass reads, of a pair of arrays. A recurrence starts from its base. */
static double *read_by(const struct tile_cycle *s, const struct array pair[2], int64_t pass)
{
    const bool starts = s->polynomial && s->terms_done == 0 && pass == 0;
    return array_at(starts ? &s->base : &pair[(s->current + pass) % 2], 0, 0);
}

static double *written_by(const struct tile_cycle *s, const struct array pair[2], int64_t pass)
{
    return array_at(&pair[(s->current + pass + 1) % 2], 0, 0);
}

static void add_recurrence(const struct tile_cycle *s, struct pass pass,
                           struct recurrence *recurrence)
{
    recurrence->base = array_at(&s->base, 0, 0);
    recurrence->from = read_by(s, s->before, pass.index);
    recurrence->to = written_by(s, s->before, pass.index);
    for (int k = 0; k < pass.steps; k++)
        recurrence->blends[k] =
            s->polynomial->blends[s->terms_done + pass.index * s->shape.steps + k];
}

static void launch(struct tile_cycle *s, enum phase phase, struct pass pass,
                   const struct box *boxes, int count)
{
    struct stream *stream = phase == PHASE_RIM ? s->rim : s->interior;
    struct sweep call = {.stencil = s->op->stencil,
                         .from = read_by(s, s->state, pass.index),
                         .to = written_by(s, s->state, pass.index),
                         .steps = pass.steps,
                         .reference = s->how.reference,
                         .wraps_x = s->wraps && s->tile.joined[WEST],
                         .wraps_y = s->wraps && s->tile.joined[SOUTH]};
    for (int b = 0; b < count; b++)
        if (!box_is_empty(boxes[b]))
            call.boxes[call.box_count++] = boxes[b];
    if (!call.box_count || !(s->parts & STEP_KERNELS))
        return;
    if (s->polynomial)
        add_recurrence(s, pass, &call.recurrence);
    phase_begin(s->clock, phase, stream);
    if (phase == PHASE_INTERIOR && s->parts & STEP_EXCHANGE && s->device->ops->sweep_and_poll)
        sweep_during_exchange(s, &call);
    else
        s->device->ops->sweep(s->device, stream, &call);
    phase_end(s->clock, stream);
}

static void launch_rim(struct tile_cycle *s, struct pass pass)
{
    const struct box all = pass.whole;
    const struct box hole = pass.interior;
    if (box_is_empty(hole)) {
        launch(s, PHASE_RIM, pass, &all, 1);
        return;
    }
    const struct box sides[] = {{all.x0, hole.x0, hole.y0, hole.y1},
                                {hole.x1, all.x1, hole.y0, hole.y1},
                                {all.x0, all.x1, all.y0, hole.y0},
                                {all.x0, all.x1, hole.y1, all.y1}};
    launch(s, PHASE_RIM, pass, sides, SIDES);
}

/* Returns how many passes have an interior. */
static int64_t launch_interiors(struct tile_cycle *s, int64_t steps, int64_t passes)
{
    const struct device_ops *ops = s->device->ops;
    for (int64_t p = 0; p < passes; p++) {
        const struct pass pass = plan_pass(s, steps, p);
        if (box_is_empty(pass.interior))
            return p;
        if (p == 0)
            ops->stream_wait_event(s->device, s->interior, s->packed);
        launch(s, PHASE_INTERIOR, pass, &pass.interior, 1);
        ops->event_record(s->device, s->interior_done[p], s->interior);
        s->last_interior = s->interior_done[p];
    }
    return passes;
}

void tile_cycle_join(struct tile_cycle *s)
{
    if (s->last_interior)
        s->device->ops->stream_wait_event(s->device, s->rim, s->last_interior);
    s->last_interior = NULL;
}

static void count_terms(struct tile_cycle *s, int64_t terms)
{
    s->terms_done = (s->terms_done + terms) % s->polynomial->degree;
    if (s->terms_done > 0)
        return;
    const struct array old = s->base;
    s->base = s->state[s->current];
    s->state[s->current] = old;
}

void tile_cycle_queue(struct tile_cycle *s, int64_t steps)
{
    const struct device_ops *ops = s->device->ops;
    const int64_t passes = ceil_div(steps, s->shape.steps);
    const bool exchanges = s->parts & STEP_EXCHANGE && !s->wraps;
    int64_t interiors = 0;
    /* The last rim covered all that is packed, so this need not wait for the interior. */
    void *const fields[] = {read_by(s, s->state, 0), read_by(s, s->before, 0)};
    if (exchanges)
        exchange_begin(s->exchange, (struct halo_arrays){fields, s->op->stencil.pitch, 0}, s->rim,
                       s->clock);
    if (s->sends) {
        ops->event_record(s->device, s->packed, s->rim);
        /* A rim of a single pass is as deep as the last rim, and so reads the last interior. */
        if (passes == 1)
            tile_cycle_join(s);
        device_range_begin(s->device, "interior");
        interiors = launch_interiors(s, steps, passes);
        device_range_end(s->device);
    }
    if (exchanges)
        exchange_end(s->exchange);
    device_range_begin(s->device, interiors ? "rim" : "whole tile");
    for (int64_t p = 0; p < passes; p++) {
        if (p > 0 && p <= interiors)
            ops->stream_wait_event(s->device, s->rim, s->interior_done[p - 1]);
        launch_rim(s, plan_pass(s, steps, p));
    }
    device_range_end(s->device);
    s->current = (int)((s->current + passes) % 2);
    /* The next cycle may be a whole one, whose rim reaches into this one's interior. */
    if (steps < s->how.depth)
        tile_cycle_join(s);
    s->turn = (s->turn + exchanges) % EXCHANGE_PERIOD;
    if (s->polynomial)
        count_terms(s, steps);
}
