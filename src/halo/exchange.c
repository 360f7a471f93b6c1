#include "halo/exchange.h"

#include "halo/transport.h"

#include <stdlib.h>

struct exchange {
    struct device *device;
    MPI_Comm communicator;
    struct relay *relay; /* either may be NULL */
    struct peers *peers;
};

double exchange_buffer_bytes(const struct tile *tile, int64_t depth)
{
    struct box outer = tile_extent(tile, depth);
    return (double)(box_cells(outer) - box_cells(tile->cells)) * sizeof(double);
}

void exchange_wrap(struct device *device, struct stream *stream, const struct tile *tile,
                   int64_t depth, const struct array *field, struct phase_clock *clock)
{
    struct route route = route_plan(tile, ALL_NEIGHBOURS, depth, 0, true);
    route.pack.nx = box_width(tile->cells);
    route.pack.ny = box_height(tile->cells);
    if (route.pack.box_count)
        round_pack(device, (struct round){field, stream, clock}, &route.pack);
    route_free(&route);
}

struct exchange *exchange_create(struct device *device, const struct tile *tile,
                                 struct exchange_setup setup)
{
    if (setup.mode->wraps_on_device)
        return NULL;
    struct exchange *x = allocate(1, sizeof *x);
    x->device = device;
    MPI_CHECK(MPI_Comm_dup(MPI_COMM_WORLD, &x->communicator));

    struct transport_plan near = {device, tile, setup, 0, x->communicator};
    struct transport_plan far = near;
    for (int k = 0; k < PACK_MAX_BOXES; k++) {
        const int rank = route_neighbour(tile, k);
        if (rank >= 0)
            (setup.mode->opens_peers && world_shares_node(rank) ? &near : &far)->neighbours |= 1U
                                                                                               << k;
    }
    x->peers = near.neighbours ? peers_create(&near) : NULL;
    x->relay = far.neighbours ? relay_create(&far) : NULL;
    if (x->peers || x->relay)
        return x;
    exchange_destroy(x);
    return NULL;
}

void exchange_destroy(struct exchange *x)
{
    if (!x)
        return;
    if (x->relay)
        relay_destroy(x->relay);
    if (x->peers)
        peers_destroy(x->peers);
    MPI_CHECK(MPI_Comm_free(&x->communicator));
    free(x);
}

void exchange_begin(struct exchange *x, const struct array *field, struct stream *stream,
                    struct phase_clock *clock)
{
    const struct round round = {field, stream, clock};
    device_range_begin(x->device, "exchange: pack and copy out");
    if (x->relay)
        relay_begin(x->relay, round);
    if (x->peers)
        peers_begin(x->peers, round);
    device_range_end(x->device);
}

bool exchange_progress(struct exchange *x)
{
    const bool relayed = !x->relay || relay_progress(x->relay);
    return (!x->peers || peers_progress(x->peers)) && relayed;
}

void exchange_end(struct exchange *x)
{
    device_range_begin(x->device, "exchange: MPI and copy in");
    while (!exchange_progress(x))
        ;
    device_range_end(x->device);
    if (x->peers)
        peers_unpack(x->peers);
    if (x->relay)
        relay_unpack(x->relay);
}
