/* One rank fills its ghost cells from its own opposite edges, with one kernel and no buffer: the
 * baseline that shows what the other modes cost. */
#include "halo/transport.h"

#include <stdlib.h>

struct wrap {
    struct device *device;
    struct pack out, in; /* the first has a buffer only at a fold, whose cells are turned in it */
};

static void *wrap_create(const struct transport_plan *plan)
{
    if (!plan->has_neighbours)
        return NULL;
    struct device *device = plan->device;
    struct route out = route_plan(&plan->shape, 0, false);
    struct route in = route_plan(&plan->shape, 0, true);
    if (plan->shape.fold.cell) {
        char *buffer = device->ops->allocate(device, MEMORY_DEVICE, (size_t)out.bytes);
        route_use_buffer(&out, buffer);
        route_use_buffer(&in, buffer);
    }
    struct wrap *wrap = allocate(1, sizeof *wrap);
    *wrap = (struct wrap){device, out.pack, in.pack};
    route_free(&out);
    route_free(&in);
    return wrap;
}

static void wrap_destroy(void *state)
{
    struct wrap *wrap = state;
    if (wrap->out.buffers[0])
        wrap->device->ops->release(wrap->device, MEMORY_DEVICE, wrap->out.buffers[0]);
    free(wrap);
}

static void wrap_begin(void *state, const struct round *round)
{
    struct wrap *wrap = state;
    if (wrap->out.buffers[0])
        round_pack(wrap->device, round, &wrap->out);
    round_pack(wrap->device, round, &wrap->in);
}

static const struct transport wrap_transport = {
    .create = wrap_create, .destroy = wrap_destroy, .begin = wrap_begin};

static bool check_alone(const struct halo_site *site, struct error *error)
{
    return site->ranks == 1 || error_set(error, "it has no exchange, so it is only for one rank");
}

const struct halo_mode halo_direct = {
    .name = "direct",
    .cost = "the wrapping of the tile, which nothing hides",
    .transport = &wrap_transport,
    .check = check_alone,
};
