/* A cycle is one exchange and the `depth` steps that it allows, in passes of several steps each.
 *
 * Each pass covers the tile and as many ghost cells as later passes still need. Its interior
 * shrinks from pass to pass, so that it never needs a ghost cell: all interior passes run while the
 * exchange is under way. The rim, which is the rest, follows on an urgent stream. Both use the same
 * two arrays: an interior pass overwrites only cells beyond the reach of the rim of the pass
 * before. */
#include "solver/explicit.h"

#include <stdlib.h>

struct stepper {
    struct device *device;
    const struct tile_operator *op;
    struct tile tile;
    struct stepping how;
    struct sweep_shape shape;
    struct exchange *exchange; /* NULL if nothing is exchanged */
    struct array state[2];
    int current;
    struct stream *rim, *interior;
    struct event *packed;
    int64_t most_passes;
    struct event **interior_done; /* for each pass of a cycle */
    enum step_parts parts;        /* both of these only during stepper_rehearse */
    struct phase_clock *clock;
};

struct pass {
    int64_t index;
    int steps;
    struct box whole, interior; /* the interior may be empty */
};

int64_t stepper_auto_depth(enum device_kind device, struct operator_kind kind, bool reference,
                           struct box tile)
{
    const int64_t pass = device_sweep_shape(device, kind.form, kind.forced).steps;
    const int64_t side = min64(box_width(tile), box_height(tile));
    if (reference)
        return 1;
    /* On a GPU an exchange has a fixed cost, which only a large tile hides within two passes. */
    if (device == DEVICE_CUDA)
        return round_up(side > 2048 ? 16 : 48, pass);
    /* On a small tile, a deep halo's extra cells cost a CPU more than its long pass saves. */
    if (device == DEVICE_CPU)
        return side < 1024 ? pass / 2 : pass;
    return 2 * pass;
}

static void take_up(struct stepper *s, struct stepping how)
{
    struct device *device = s->device;
    s->how = how;
    s->shape = device_sweep_shape(device->kind, s->op->kind.form, s->op->kind.forced);
    if (how.reference)
        s->shape.steps = 1;
    /* A CPU that is its own only neighbour has no transfer to hide. */
    if (device->kind == DEVICE_CPU && s->tile.layout[AXIS_X] * s->tile.layout[AXIS_Y] == 1 &&
        !link_delays(how.link))
        s->how.overlap = false;
    s->exchange =
        exchange_create(device, &s->tile, (struct exchange_setup){how.mode, how.depth, how.link});
    s->most_passes = ceil_div(how.depth, s->shape.steps);
    s->interior_done = allocate((size_t)s->most_passes, sizeof(struct event *));
    for (int64_t p = 0; p < s->most_passes; p++)
        s->interior_done[p] = device->ops->event_create(device);
}

static void lay_down(struct stepper *s)
{
    exchange_destroy(s->exchange);
    for (int64_t p = 0; p < s->most_passes; p++)
        s->device->ops->event_destroy(s->device, s->interior_done[p]);
    free(s->interior_done);
}

struct stepper *stepper_create(struct device *device, const struct tile_operator *op,
                               const struct tile *tile, struct stepping how)
{
    struct stepper *s = allocate(1, sizeof *s);
    *s = (struct stepper){.device = device, .op = op, .tile = *tile};
    take_up(s, how);
    s->rim = device->ops->stream_create(device, true);
    s->interior = device->ops->stream_create(device, false);
    s->packed = device->ops->event_create(device);
    for (int k = 0; k < 2; k++) {
        s->state[k] = array_plan(op->extent, sizeof(double));
        array_allocate(&s->state[k], device, s->rim, how.memory);
    }
    device->ops->synchronize(device);
    return s;
}

void stepper_change(struct stepper *s, struct stepping how)
{
    lay_down(s);
    take_up(s, how);
}

void stepper_destroy(struct stepper *s)
{
    const struct device_ops *ops = s->device->ops;
    lay_down(s);
    for (int k = 0; k < 2; k++)
        array_release(&s->state[k], s->device);
    ops->event_destroy(s->device, s->packed);
    ops->stream_destroy(s->device, s->rim);
    ops->stream_destroy(s->device, s->interior);
    free(s);
}

const struct array *stepper_state(const struct stepper *s)
{
    return &s->state[s->current];
}

static struct pass plan_pass(const struct stepper *s, int64_t cycle_steps, int64_t index)
{
    const int64_t before = index * s->shape.steps;
    const int64_t after = min64(before + s->shape.steps, cycle_steps);
    struct pass pass = {.index = index,
                        .steps = (int)(after - before),
                        .whole = tile_extent(&s->tile, cycle_steps - after)};
    if (!s->exchange || !s->how.overlap)
        return pass;

    /* The west and east rims cost a whole strip however thin they are, so let them fill one. The 4
     * is what a strip may lose to alignment. */
    const int64_t widening =
        max64(0, s->shape.strip_width - 4 - round_up(cycle_steps, s->shape.steps));
    /* By a full pass even if this one is short: the rim before it reads that far. */
    pass.interior = tile_extent(&s->tile, -(before + s->shape.steps));
    pass.interior.x0 += widening * s->tile.joined[WEST];
    pass.interior.x1 -= widening * s->tile.joined[EAST];
    return pass;
}

static void launch(struct stepper *s, enum phase phase, struct pass pass, const struct box *boxes,
                   int count)
{
    struct stream *stream = phase == PHASE_RIM ? s->rim : s->interior;
    const int from = (int)((s->current + pass.index) % 2);
    struct sweep call = {.stencil = s->op->stencil,
                         .from = array_at(&s->state[from], 0, 0),
                         .to = array_at(&s->state[1 - from], 0, 0),
                         .steps = pass.steps,
                         .reference = s->how.reference};
    for (int b = 0; b < count; b++)
        if (!box_is_empty(boxes[b]))
            call.boxes[call.box_count++] = boxes[b];
    if (!call.box_count || !(s->parts & STEP_KERNELS))
        return;
    phase_begin(s->clock, phase, stream);
    s->device->ops->sweep(s->device, stream, &call);
    phase_end(s->clock, stream);
}

static void launch_rim(struct stepper *s, struct pass pass)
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
static int64_t launch_interiors(struct stepper *s, int64_t steps, int64_t passes)
{
    const struct device_ops *ops = s->device->ops;
    for (int64_t p = 0; p < passes; p++) {
        const struct pass pass = plan_pass(s, steps, p);
        if (box_is_empty(pass.interior))
            return p;
        if (p == 0)
            ops->stream_wait_event(s->device, s->interior, s->packed);
        /* The cpu device computes inside launch(), so its messages must be on their way first. */
        if (s->device->kind == DEVICE_CPU && s->parts & STEP_EXCHANGE)
            exchange_progress(s->exchange);
        launch(s, PHASE_INTERIOR, pass, &pass.interior, 1);
        ops->event_record(s->device, s->interior_done[p], s->interior);
    }
    return passes;
}

static void run_cycle(struct stepper *s, int64_t steps)
{
    const struct device_ops *ops = s->device->ops;
    const int64_t passes = ceil_div(steps, s->shape.steps);
    const bool exchanges = s->parts & STEP_EXCHANGE;
    int64_t interiors = 0;
    if (s->exchange) {
        /* The last rim covered all that is packed, so this need not wait for the interior. */
        if (exchanges)
            exchange_begin(s->exchange, stepper_state(s), s->rim, s->clock);
        ops->event_record(s->device, s->packed, s->rim);
        /* Nor need the next rim, unless it is as deep as the last one. */
        if (s->most_passes == 1)
            ops->stream_wait_event(s->device, s->rim, s->interior_done[0]);
        device_range_begin(s->device, "interior");
        interiors = launch_interiors(s, steps, passes);
        device_range_end(s->device);
        if (exchanges)
            exchange_end(s->exchange);
    } else if (s->how.mode->wraps_on_device && exchanges) {
        exchange_wrap(s->device, s->rim, &s->tile, s->how.depth, stepper_state(s), s->clock);
    }
    device_range_begin(s->device, interiors ? "rim" : "whole tile");
    for (int64_t p = 0; p < passes; p++) {
        if (p > 0 && p <= interiors)
            ops->stream_wait_event(s->device, s->rim, s->interior_done[p - 1]);
        launch_rim(s, plan_pass(s, steps, p));
    }
    device_range_end(s->device);
    s->current = (int)((s->current + passes) % 2);
}

void stepper_advance(struct stepper *s, int64_t steps)
{
    (void)stepper_rehearse(s, steps, STEP_WHOLE, NULL);
}

double stepper_rehearse(struct stepper *s, int64_t steps, enum step_parts parts,
                        struct phase_clock *clock)
{
    s->parts = parts;
    s->clock = clock;
    for (int64_t done = 0; done < steps; done += s->how.depth)
        run_cycle(s, min64(s->how.depth, steps - done));
    s->device->ops->synchronize(s->device);
    const double cycles = s->exchange ? (double)ceil_div(steps, s->how.depth) : 0.0;
    return cycles * exchange_buffer_bytes(&s->tile, s->how.depth);
}
