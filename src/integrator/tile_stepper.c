/* On a small tile the host takes longer to queue a cycle than the card takes to run it. So where
 * the exchange needs no host, runs of cycles are captured once, and replayed as graphs. */
#include "integrator/tile_stepper.h"

#include "integrator/tile_cycle.h"

#include <stdlib.h>

/* Enough to hide the gap between two graphs. */
#define PASSES_IN_GRAPH 48

struct tile_stepper {
    struct tile_cycle cycle;
    /* By their parts, and the state that they start from. Each starts at turn 0, and ends as it
     * began. */
    struct graph *graphs[STEP_WHOLE + 1][2];
    struct event *replayed[2];
};

static int count_arrays(bool recurs)
{
    return recurs ? 5 : 2;
}

static struct array *array_number(struct tile_cycle *cycle, int k)
{
    return k < 2 ? &cycle->state[k] : k < 4 ? &cycle->before[k - 2] : &cycle->base;
}

struct footprint_bytes tile_stepper_footprint(const struct tile_operator *op,
                                              const struct tile *tile, int64_t depth, bool recurs)
{
    return (struct footprint_bytes){count_arrays(recurs) *
                                        array_plan(op->extent, sizeof(double)).bytes,
                                    halo_bytes(tile_cycle_halo(tile, depth, recurs))};
}

struct tile_stepper *tile_stepper_create(struct device *device, const struct tile_operator *op,
                                         const struct tile *tile,
                                         const struct polynomial *polynomial, struct stepping how)
{
    struct tile_stepper *s = allocate(1, sizeof *s);
    struct tile_cycle *cycle = &s->cycle;
    *cycle =
        (struct tile_cycle){.device = device, .op = op, .tile = *tile, .polynomial = polynomial};
    tile_cycle_open(cycle, how);
    cycle->rim = device->ops->stream_create(device, true);
    cycle->interior = device->ops->stream_create(device, false);
    cycle->packed = device->ops->event_create(device);
    for (int k = 0; k < 2; k++)
        s->replayed[k] = device->ops->event_create(device);
    for (int k = 0; k < count_arrays(polynomial); k++) {
        *array_number(cycle, k) = array_plan(op->extent, sizeof(double));
        array_allocate(array_number(cycle, k), device, cycle->rim, how.memory);
    }
    device->ops->synchronize(device);
    return s;
}

void tile_stepper_forget_graphs(struct tile_stepper *s)
{
    for (int parts = 0; parts <= STEP_WHOLE; parts++)
        for (int k = 0; k < 2; k++) {
            if (s->graphs[parts][k])
                s->cycle.device->ops->graph_destroy(s->cycle.device, s->graphs[parts][k]);
            s->graphs[parts][k] = NULL;
        }
}

void tile_stepper_change(struct tile_stepper *s, struct stepping how)
{
    tile_stepper_forget_graphs(s);
    tile_cycle_close(&s->cycle);
    tile_cycle_open(&s->cycle, how);
}

void tile_stepper_destroy(struct tile_stepper *s)
{
    struct tile_cycle *cycle = &s->cycle;
    struct device *device = cycle->device;
    tile_stepper_forget_graphs(s);
    tile_cycle_close(cycle);
    for (int k = 0; k < count_arrays(cycle->polynomial); k++)
        array_release(array_number(cycle, k), device);
    for (int k = 0; k < 2; k++)
        device->ops->event_destroy(device, s->replayed[k]);
    device->ops->event_destroy(device, cycle->packed);
    device->ops->stream_destroy(device, cycle->rim);
    device->ops->stream_destroy(device, cycle->interior);
    free(s);
}

const struct array *tile_stepper_state(const struct tile_stepper *s)
{
    return s->cycle.polynomial ? &s->cycle.base : &s->cycle.state[s->cycle.current];
}

int64_t tile_stepper_sweeps_left(const struct tile_stepper *s)
{
    return s->cycle.polynomial ? s->cycle.polynomial->degree - s->cycle.terms_done : 1;
}

void tile_stepper_give_up_step(struct tile_stepper *s)
{
    s->cycle.terms_done = 0;
}

/* Queues one cycle, and returns its sweeps. */
static int64_t queue_up_to(struct tile_stepper *s, int64_t most)
{
    const int64_t sweeps = min64(min64(most, s->cycle.how.depth),
                                 s->cycle.polynomial ? tile_stepper_sweeps_left(s) : most);
    tile_cycle_queue(&s->cycle, sweeps);
    return sweeps;
}

/* 0 if cycles cannot be replayed. Those of a polynomial all differ. */
static int64_t cycles_in_graph(const struct tile_cycle *cycle)
{
    const bool only_queues =
        !(cycle->parts & STEP_EXCHANGE) || exchange_can_be_captured(cycle->exchange);
    return cycle->device->ops->capture_begin && only_queues && !cycle->clock && !cycle->polynomial
               ? round_up(ceil_div(PASSES_IN_GRAPH, cycle->most_passes), EXCHANGE_PERIOD)
               : 0;
}

static struct graph *graph_from_here(struct tile_stepper *s)
{
    struct tile_cycle *cycle = &s->cycle;
    struct device *device = cycle->device;
    struct graph **graph = &s->graphs[cycle->parts][cycle->current];
    tile_cycle_join(cycle);
    if (*graph)
        return *graph;
    exchange_set_captured(cycle->exchange, true);
    device->ops->capture_begin(device, cycle->rim);
    for (int64_t k = 0; k < cycles_in_graph(cycle); k++)
        tile_cycle_queue(cycle, cycle->how.depth);
    tile_cycle_join(cycle);
    *graph = device->ops->capture_end(device, cycle->rim);
    exchange_set_captured(cycle->exchange, false);
    return *graph;
}

/* The host stays one graph ahead of the card. */
static void replay(struct tile_stepper *s, int64_t times)
{
    struct tile_cycle *cycle = &s->cycle;
    struct device *device = cycle->device;
    struct graph *graph = graph_from_here(s);
    for (int64_t k = 0; k < times; k++) {
        exchange_wait_for(cycle->exchange, s->replayed[k % 2]);
        device->ops->graph_launch(device, cycle->rim, graph);
        device->ops->event_record(device, s->replayed[k % 2], cycle->rim);
    }
}

static bool is_at_start_of_period(const struct tile_cycle *cycle)
{
    return cycle->turn == 0 || !(cycle->parts & STEP_EXCHANGE);
}

static void finish(struct tile_stepper *s)
{
    struct tile_cycle *cycle = &s->cycle;
    cycle->device->ops->event_record(cycle->device, s->replayed[0], cycle->rim);
    exchange_wait_for(cycle->exchange, s->replayed[0]);
    cycle->device->ops->synchronize(cycle->device);
    cycle->last_interior = NULL;
}

void tile_stepper_prepare(struct tile_stepper *s, enum step_parts parts)
{
    struct tile_cycle *cycle = &s->cycle;
    cycle->parts = parts;
    cycle->clock = NULL;
    /* Also on a rank that cannot replay, since its neighbours may. */
    while (!is_at_start_of_period(cycle))
        (void)queue_up_to(s, cycle->how.depth);
    if (cycles_in_graph(cycle))
        (void)graph_from_here(s);
    finish(s);
}

double tile_stepper_advance(struct tile_stepper *s, int64_t sweeps, enum step_parts parts,
                            struct phase_clock *clock)
{
    struct tile_cycle *cycle = &s->cycle;
    cycle->parts = parts;
    cycle->clock = clock;
    const int64_t in_graph = cycles_in_graph(cycle) * cycle->how.depth;
    int64_t cycles = 0;
    while (sweeps > 0)
        if (in_graph && sweeps >= in_graph && is_at_start_of_period(cycle)) {
            replay(s, sweeps / in_graph);
            cycles += sweeps / in_graph * cycles_in_graph(cycle);
            sweeps %= in_graph;
        } else {
            sweeps -= queue_up_to(s, sweeps);
            cycles++;
        }
    finish(s);
    return (double)cycles * exchange_bytes_sent(cycle->exchange);
}
