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

void tile_cycle_open(struct tile_cycle *cycle, struct stepping how)
{
    struct device *device = cycle->device;
    cycle->how = how;
    const struct sweep_kind kind = {cycle->op->kind.form, cycle->op->kind.forced,
                                    cycle->polynomial != NULL};
    cycle->shape = device_sweep_shape(device->kind, kind, cycle->tile.cells);
    if (how.reference)
        cycle->shape.steps = 1;
    /* A CPU that is its own only neighbour has no transfer to hide. */
    if (device->kind == DEVICE_CPU &&
        cycle->tile.layout[AXIS_X] * cycle->tile.layout[AXIS_Y] == 1 && !link_delays(how.link))
        cycle->how.overlap = false;
    cycle->exchange = exchange_create(device, tile_cycle_halo(&cycle->tile, how.depth, kind.recurs),
                                      (struct exchange_setup){how.mode, how.link});
    cycle->sends = exchange_bytes_sent(cycle->exchange) > 0.0;
    cycle->wraps =
        !cycle->sends && cycle->shape.can_wrap && !how.reference && !cycle->tile.fold.kind;
    cycle->turn = 0;
    cycle->terms_done = 0;
    cycle->last_interior = NULL;
    /* It sets the length of a graph, on which NCCL needs all ranks to agree. */
    cycle->most_passes =
        ranks_max_integer(device->context, ceil_div(how.depth, cycle->shape.steps));
    cycle->interior_done = allocate((size_t)cycle->most_passes, sizeof(struct event *));
    for (int64_t p = 0; p < cycle->most_passes; p++)
        cycle->interior_done[p] = device->ops->event_create(device);
}

void tile_cycle_close(struct tile_cycle *cycle)
{
    exchange_destroy(cycle->exchange);
    for (int64_t p = 0; p < cycle->most_passes; p++)
        cycle->device->ops->event_destroy(cycle->device, cycle->interior_done[p]);
    free(cycle->interior_done);
}

static struct pass plan_pass(const struct tile_cycle *cycle, int64_t cycle_steps, int64_t index)
{
    const int64_t before = index * cycle->shape.steps;
    const int64_t after = min64(before + cycle->shape.steps, cycle_steps);
    struct pass pass = {.index = index,
                        .steps = (int)(after - before),
                        .whole = tile_extent(&cycle->tile, cycle->wraps ? 0 : cycle_steps - after)};
    if (!cycle->sends || !cycle->how.overlap)
        return pass;

    /* The west and east rims cost a whole strip however thin they are, so let them fill one. The 4
     * is what a strip may lose to alignment. */
    const int64_t widening =
        max64(0, cycle->shape.strip_width - 4 - round_up(cycle_steps, cycle->shape.steps));
    /* The interior shrinks by a full pass even in a short one: the last rim reads that far. */
    pass.interior = tile_extent(&cycle->tile, -(before + cycle->shape.steps));
    pass.interior.x0 += widening * cycle->tile.joined[WEST];
    pass.interior.x1 -= widening * cycle->tile.joined[EAST];
    /* What is sent across a fold lies below the rows that are on it. */
    pass.interior.y1 -= tile_meets_fold(&cycle->tile) ? fold_rows(cycle->tile.fold) : 0;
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
static void sweep_during_exchange(struct tile_cycle *cycle, const struct sweep *call)
{
    struct polled_exchange polled = {.exchange = cycle->exchange};
    poll_exchange(&polled);
    cycle->device->ops->sweep_and_poll(cycle->device, call, &(struct poll){poll_exchange, &polled});
    if (*polled.guard.cause.message)
        fail("%s", polled.guard.cause.message);
}

/* Cell (0, 0) of what a pass reads, of a pair of arrays. A recurrence starts from its base. */
static double *read_by(const struct tile_cycle *cycle, const struct array pair[2], int64_t pass)
{
    const bool starts = cycle->polynomial && cycle->terms_done == 0 && pass == 0;
    return array_at(starts ? &cycle->base : &pair[(cycle->current + pass) % 2], 0, 0);
}

static double *written_by(const struct tile_cycle *cycle, const struct array pair[2], int64_t pass)
{
    return array_at(&pair[(cycle->current + pass + 1) % 2], 0, 0);
}

static void add_recurrence(const struct tile_cycle *cycle, struct pass pass,
                           struct recurrence *recurrence)
{
    recurrence->base = array_at(&cycle->base, 0, 0);
    recurrence->from = read_by(cycle, cycle->before, pass.index);
    recurrence->to = written_by(cycle, cycle->before, pass.index);
    for (int k = 0; k < pass.steps; k++)
        recurrence->blends[k] =
            cycle->polynomial->blends[cycle->terms_done + pass.index * cycle->shape.steps + k];
}

static void launch(struct tile_cycle *cycle, enum phase phase, struct pass pass,
                   const struct box *boxes, int count)
{
    struct stream *stream = phase == PHASE_RIM ? cycle->rim : cycle->interior;
    struct sweep call = {.stencil = cycle->op->stencil,
                         .from = read_by(cycle, cycle->state, pass.index),
                         .to = written_by(cycle, cycle->state, pass.index),
                         .steps = pass.steps,
                         .reference = cycle->how.reference,
                         .wraps_x = cycle->wraps && cycle->tile.joined[WEST],
                         .wraps_y = cycle->wraps && cycle->tile.joined[SOUTH]};
    for (int b = 0; b < count; b++)
        if (!box_is_empty(boxes[b]))
            call.boxes[call.box_count++] = boxes[b];
    if (!call.box_count || !(cycle->parts & STEP_KERNELS))
        return;
    if (cycle->polynomial)
        add_recurrence(cycle, pass, &call.recurrence);
    phase_begin(cycle->clock, phase, stream);
    if (phase == PHASE_INTERIOR && cycle->parts & STEP_EXCHANGE &&
        cycle->device->ops->sweep_and_poll)
        sweep_during_exchange(cycle, &call);
    else
        cycle->device->ops->sweep(cycle->device, stream, &call);
    phase_end(cycle->clock, stream);
}

static void launch_rim(struct tile_cycle *cycle, struct pass pass)
{
    const struct box all = pass.whole;
    const struct box hole = pass.interior;
    if (box_is_empty(hole)) {
        launch(cycle, PHASE_RIM, pass, &all, 1);
        return;
    }
    const struct box sides[] = {{all.x0, hole.x0, hole.y0, hole.y1},
                                {hole.x1, all.x1, hole.y0, hole.y1},
                                {all.x0, all.x1, all.y0, hole.y0},
                                {all.x0, all.x1, hole.y1, all.y1}};
    launch(cycle, PHASE_RIM, pass, sides, SIDES);
}

/* Returns how many passes have an interior. */
static int64_t launch_interiors(struct tile_cycle *cycle, int64_t steps, int64_t passes)
{
    const struct device_ops *ops = cycle->device->ops;
    for (int64_t p = 0; p < passes; p++) {
        const struct pass pass = plan_pass(cycle, steps, p);
        if (box_is_empty(pass.interior))
            return p;
        if (p == 0)
            ops->stream_wait_event(cycle->device, cycle->interior, cycle->packed);
        launch(cycle, PHASE_INTERIOR, pass, &pass.interior, 1);
        ops->event_record(cycle->device, cycle->interior_done[p], cycle->interior);
        cycle->last_interior = cycle->interior_done[p];
    }
    return passes;
}

void tile_cycle_join(struct tile_cycle *cycle)
{
    if (cycle->last_interior)
        cycle->device->ops->stream_wait_event(cycle->device, cycle->rim, cycle->last_interior);
    cycle->last_interior = NULL;
}

static void count_terms(struct tile_cycle *cycle, int64_t terms)
{
    cycle->terms_done = (cycle->terms_done + terms) % cycle->polynomial->degree;
    if (cycle->terms_done > 0)
        return;
    const struct array old = cycle->base;
    cycle->base = cycle->state[cycle->current];
    cycle->state[cycle->current] = old;
}

void tile_cycle_queue(struct tile_cycle *cycle, int64_t steps)
{
    const struct device_ops *ops = cycle->device->ops;
    const int64_t passes = ceil_div(steps, cycle->shape.steps);
    const bool exchanges = cycle->parts & STEP_EXCHANGE && !cycle->wraps;
    int64_t interiors = 0;
    /* The last rim covered all that is packed, so this need not wait for the interior. */
    void *const fields[] = {read_by(cycle, cycle->state, 0), read_by(cycle, cycle->before, 0)};
    if (exchanges)
        exchange_begin(cycle->exchange, (struct halo_arrays){fields, cycle->op->stencil.pitch, 0},
                       cycle->rim, cycle->clock);
    if (cycle->sends) {
        ops->event_record(cycle->device, cycle->packed, cycle->rim);
        /* A rim of a single pass is as deep as the last rim, and so reads the last interior. */
        if (passes == 1)
            tile_cycle_join(cycle);
        device_range_begin(cycle->device, "interior");
        interiors = launch_interiors(cycle, steps, passes);
        device_range_end(cycle->device);
    }
    if (exchanges)
        exchange_end(cycle->exchange);
    device_range_begin(cycle->device, interiors ? "rim" : "whole tile");
    for (int64_t p = 0; p < passes; p++) {
        if (p > 0 && p <= interiors)
            ops->stream_wait_event(cycle->device, cycle->rim, cycle->interior_done[p - 1]);
        launch_rim(cycle, plan_pass(cycle, steps, p));
    }
    device_range_end(cycle->device);
    cycle->current = (int)((cycle->current + passes) % 2);
    /* The next cycle may be a whole one, whose rim reaches into this one's interior. */
    if (steps < cycle->how.depth)
        tile_cycle_join(cycle);
    cycle->turn = (cycle->turn + exchanges) % EXCHANGE_PERIOD;
    if (cycle->polynomial)
        count_terms(cycle, steps);
}
