#include "linear/iteration.h"

#include "linear/multigrid.h"

void iteration_open(struct iteration *iteration, struct hierarchy *hierarchy)
{
    struct device *device = hierarchy->device;
    const size_t sums = (size_t)hierarchy->levels[0].rows * ROW_SUMS;
    *iteration = (struct iteration){
        .hierarchy = hierarchy,
        .scalars = device->ops->allocate(device, MEMORY_DEVICE, sizeof(struct cg_scalars)),
        .sums = device->ops->allocate(device, MEMORY_DEVICE, sums * sizeof(double)),
        .alpha = device->ops->allocate(device, MEMORY_MAPPED, sizeof(double))};
    iteration->alpha_view = device->ops->kernel_view(device, iteration->alpha);
    device->ops->clear(device, hierarchy->stream, iteration->scalars, sizeof(struct cg_scalars));
}

void iteration_prepare(struct iteration *iteration, struct preconditioner preconditioner)
{
    struct device *device = iteration->hierarchy->device;
    if (iteration->graph)
        device->ops->graph_destroy(device, iteration->graph);
    iteration->graph = NULL;
    iteration->preconditioner = preconditioner;
}

void iteration_close(struct iteration *iteration)
{
    struct device *device = iteration->hierarchy->device;
    iteration_prepare(iteration, (struct preconditioner){0});
    device->ops->release(device, MEMORY_DEVICE, iteration->scalars);
    device->ops->release(device, MEMORY_DEVICE, iteration->sums);
    device->ops->release(device, MEMORY_MAPPED, iteration->alpha);
}

static bool is_alone(const struct iteration *iteration)
{
    return iteration->hierarchy->device->context->size == 1;
}

static struct rows call_for(const struct iteration *iteration, enum row_job job)
{
    const struct hierarchy *hierarchy = iteration->hierarchy;
    struct rows call = hierarchy_call(hierarchy, 0, job, ALL_ROWS);
    call.x = array_at(&hierarchy->spare[0], 0, 0);
    call.p = array_at(&hierarchy->spare[1], 0, 0);
    call.scalars = iteration->scalars;
    return call;
}

static void queue_update(struct iteration *iteration, enum cg_stage stage)
{
    struct hierarchy *hierarchy = iteration->hierarchy;
    struct rows call = call_for(iteration, ROWS_SCALARS);
    call.update = (struct scalar_update){.stage = stage,
                                         .adds_rows = stage != CG_START && is_alone(iteration),
                                         .alpha = iteration->alpha_view};
    if (stage != CG_START && !is_alone(iteration))
        call.update.total = hierarchy_total(hierarchy, 0, NULL);
    hierarchy_launch(hierarchy, &call);
}

static void queue_iteration(struct iteration *iteration)
{
    struct hierarchy *hierarchy = iteration->hierarchy;
    const struct preconditioner *preconditioner = &iteration->preconditioner;
    double *for_host = hierarchy->sums_view;
    if (is_alone(iteration))
        hierarchy->sums_view = iteration->sums;
    multigrid_cycle(hierarchy, preconditioner->levels);
    coarse_space_correct(preconditioner->coarse_space, hierarchy, preconditioner->mass);
    queue_update(iteration, CG_RHO);

    /* The ghost rows of p follow from those of z, of which the cycle has shared the odd ones. */
    hierarchy_exchange_rows(hierarchy, 0, &hierarchy->levels[0].array[Z_OF],
                            preconditioner->coarse_space->count ? ALL_ROWS : EVEN_ROWS);
    struct rows call = call_for(iteration, ROWS_TURN);
    call.first = -1;
    call.count += 2;
    hierarchy_launch(hierarchy, &call);

    call = call_for(iteration, ROWS_APPLY);
    call.dot[0][0] = call.p;
    call.dot[0][1] = call.here.z;
    hierarchy_launch(hierarchy, &call);
    queue_update(iteration, CG_CURVATURE);

    hierarchy->sums_view = for_host;
    call = call_for(iteration, ROWS_DESCEND);
    call.dot[0][0] = call.dot[0][1] = call.here.b;
    hierarchy_launch(hierarchy, &call);
}

/* Exchanges and the coarse space need the host. */
static bool can_be_replayed(const struct iteration *iteration)
{
    const struct hierarchy *hierarchy = iteration->hierarchy;
    return hierarchy->device->ops->capture_begin && is_alone(iteration) && !hierarchy->periodic &&
           !hierarchy->clock && iteration->preconditioner.coarse_space->count == 0;
}

static void replay_iteration(struct iteration *iteration)
{
    struct device *device = iteration->hierarchy->device;
    struct stream *stream = iteration->hierarchy->stream;
    if (!iteration->graph) {
        device->ops->capture_begin(device, stream);
        queue_iteration(iteration);
        iteration->graph = device->ops->capture_end(device, stream);
    }
    device->ops->graph_launch(device, stream, iteration->graph);
}

void iteration_take(struct iteration *iteration, struct cg_progress *progress)
{
    if (progress->count++ == 0)
        queue_update(iteration, CG_START);
    (can_be_replayed(iteration) ? replay_iteration : queue_iteration)(iteration);
    progress->residual = hierarchy_total(iteration->hierarchy, 0, NULL);
    progress->alpha = *iteration->alpha;
}
