#include "integrator/integrator.h"

#include "integrator/updates.h"

#include <stdlib.h>

#define SCHEMES(ROW)                                                                               \
    ROW(scheme_explicit)                                                                           \
    ROW(scheme_exponential) ROW(scheme_implicit) ROW(scheme_backward_euler) ROW(scheme_steady)

#define DECLARE(name) extern const struct scheme name;
#define ADDRESS(name) &(name),
SCHEMES(DECLARE) // NOLINT(readability-redundant-declaration)

const struct scheme *scheme_number(int index)
{
    static const struct scheme *const table[] = {SCHEMES(ADDRESS) NULL};
    _Static_assert(COUNT_OF(table) <= MOST_SCHEMES, "too many schemes");
    return table[index];
}

struct integrator *integrator_create(const struct integrator_setup *setup, struct device *device)
{
    const struct integrator base = {.scheme = setup->scheme,
                                    .setup = *setup,
                                    .device = device,
                                    .stream = device->ops->stream_create(device, false)};
    return setup->scheme->ops->create(&base);
}

void integrator_destroy(struct integrator *integrator)
{
    if (!integrator)
        return;
    updater_destroy(integrator->updater);
    integrator->scheme->ops->destroy(integrator);
    integrator->device->ops->stream_destroy(integrator->device, integrator->stream);
    free(integrator->row_gain);
    free(integrator);
}

/* What changes is left to the updates. Until then K is 1, so that all faces count as open. */
static bool assemble_still(struct integrator *integrator, struct assembly job, struct error *error)
{
    struct problem still = *integrator->setup.problem;
    struct source *one = source_constant(1.0);
    struct source *zero = source_constant(0.0);
    for (int index = 0; index < SOURCES; index++)
        if (problem_source_changes(&still, index))
            still.source[index] = index == (int)problem_diffusivity(&still, WEST) ||
                                          index == (int)problem_diffusivity(&still, SOUTH)
                                      ? one
                                      : zero;
    job.problem = &still;
    job.tile = &integrator->setup.tile;
    job.device = integrator->device;
    job.stream = integrator->stream;
    const bool ok = integrator->scheme->ops->assemble(integrator, &job, error) &&
                    (!integrator->updater || updater_fill(integrator->updater, &still, error));
    integrator->device->ops->synchronize(integrator->device);
    source_free(one);
    source_free(zero);
    return ok;
}

bool integrator_assemble(struct integrator *integrator, double *initial, struct error *error)
{
    struct assembly job = {0};
    job.initial = initial;
    return assemble_still(integrator, job, error);
}

bool integrator_assemble_source(struct integrator *integrator, struct error *error)
{
    return assemble_still(integrator, (struct assembly){.only_source = true}, error);
}

void integrator_change(struct integrator *integrator, struct stepping how)
{
    integrator->scheme->ops->change(integrator, how);
    if (integrator->updater)
        updater_change_halo(integrator->updater, (struct exchange_setup){how.mode, how.link});
}

struct integrator_statistics integrator_statistics(const struct integrator *integrator)
{
    const struct integrator_ops *ops = integrator->scheme->ops;
    return ops->statistics ? ops->statistics(integrator) : (struct integrator_statistics){0};
}

struct memory_need integrator_memory(const struct integrator_setup *setup, enum device_kind device,
                                     int more_arrays)
{
    const struct halo_mode *mode = setup->how.mode;
    const struct box tile = setup->tile.cells;
    const struct footprint_bytes bytes = setup->scheme->ops->footprint(setup);
    const struct updater_setup updates = updates_setup(setup);
    const struct updater_bytes more =
        updater_is_needed(&updates) ? updater_bytes(&updates) : (struct updater_bytes){0};
    const struct memory_need buffers = exchange_memory(mode, device, bytes.edges + more.edges);
    const double arrays = bytes.arrays + more.device +
                          more_arrays * band_array(box_width(tile), box_height(tile)).bytes;
    return (struct memory_need){
        .device_bytes = device == DEVICE_CPU ? 0.0 : arrays + buffers.device_bytes,
        .host_bytes = (double)box_cells(tile) * setup->validation->kind.masked +
                      buffers.host_bytes + more.host + (device == DEVICE_CPU ? arrays : 0.0),
        .managed = setup->how.memory == MEMORY_MANAGED || buffers.managed};
}
