#include "linear/iteration.h"

/* What the first iteration is expected to leave of the squared residual. */
#define FIRST_REDUCTION 1e-4

void iteration_open(struct iteration *iteration, struct hierarchy *hierarchy)
{
    struct device *device = hierarchy->device;
    const size_t sums = (size_t)hierarchy->levels[0].rows * ROW_SUMS;
    *iteration = (struct iteration){
        .hierarchy = hierarchy,
        .scalars = device->ops->allocate(device, MEMORY_DEVICE, sizeof(struct cg_scalars)),
        .sums = device->ops->allocate(device, MEMORY_DEVICE, sums * sizeof(double)),
        .alpha = device->ops->allocate(device, MEMORY_MAPPED, sizeof(double)),
        .summed = device->ops->event_create(device)};
    iteration->alpha_view = device->ops->kernel_view(device, iteration->alpha);
    device->ops->clear(device, hierarchy->stream, iteration->scalars, sizeof(struct cg_scalars));
}

void iteration_prepare(struct iteration *iteration, struct preconditioner preconditioner)
{
    struct device *device = iteration->hierarchy->device;
    hierarchy_wait(iteration->hierarchy);
    for (int half = 0; half < ITERATION_HALVES; half++) {
        if (iteration->graph[half])
            device->ops->graph_destroy(device, iteration->graph[half]);
        iteration->graph[half] = NULL;
    }
    iteration->preconditioner = preconditioner;
}

void iteration_close(struct iteration *iteration)
{
    struct device *device = iteration->hierarchy->device;
    iteration_prepare(iteration, (struct preconditioner){0});
    device->ops->release(device, MEMORY_DEVICE, iteration->scalars);
    device->ops->release(device, MEMORY_DEVICE, iteration->sums);
    device->ops->release(device, MEMORY_MAPPED, iteration->alpha);
    device->ops->event_destroy(device, iteration->summed);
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
    call.single = iteration->preconditioner.cycle.single;
    call.update.matrix_scale = iteration->preconditioner.cycle.matrix_scale;
    call.update.alpha = iteration->alpha_view;
    return call;
}

/* Without the residual, it takes that from the rows' sums. */
static void queue_start(struct iteration *iteration, const double *residual)
{
    struct rows call = call_for(iteration, ROWS_SCALARS);
    call.update.stage = CG_START;
    call.update.adds_rows = !residual;
    call.update.total = residual ? *residual : 0.0;
    hierarchy_launch(iteration->hierarchy, &call);
    call.job = ROWS_NARROW;
    if (call.single)
        hierarchy_launch(iteration->hierarchy, &call);
}

static void queue_update(struct iteration *iteration, enum cg_stage stage)
{
    struct rows call = call_for(iteration, ROWS_SCALARS);
    call.update.stage = stage;
    call.update.adds_rows = is_alone(iteration);
    if (!call.update.adds_rows)
        call.update.total = hierarchy_total(iteration->hierarchy, 0, NULL);
    hierarchy_launch(iteration->hierarchy, &call);
}

static void queue_preconditioner(struct iteration *iteration)
{
    const struct preconditioner *preconditioner = &iteration->preconditioner;
    multigrid_cycle(iteration->hierarchy, preconditioner->cycle);
    coarse_space_correct(preconditioner->coarse_space, iteration->hierarchy, preconditioner->mass);
    queue_update(iteration, CG_RHO);
}

static void queue_descent(struct iteration *iteration, double *sums_for_host)
{
    struct hierarchy *hierarchy = iteration->hierarchy;
    /* The ghost rows of p follow from those of z, of which the cycle has shared the odd ones. */
    hierarchy_exchange_rows(hierarchy, 0, &hierarchy->levels[0].array[Z_OF],
                            iteration->preconditioner.coarse_space->count ? ALL_ROWS : EVEN_ROWS);
    struct rows call = call_for(iteration, ROWS_TURN);
    call.first = -1;
    call.count += 2;
    hierarchy_launch(hierarchy, &call);

    call = call_for(iteration, ROWS_APPLY);
    hierarchy_launch(hierarchy, &call);
    queue_update(iteration, CG_CURVATURE);

    call.job = ROWS_DESCEND;
    call.sums = sums_for_host;
    hierarchy_launch(hierarchy, &call);
}

static void queue_half(struct iteration *iteration, enum iteration_half half)
{
    struct hierarchy *hierarchy = iteration->hierarchy;
    double *for_host = hierarchy->sums_view;
    if (is_alone(iteration))
        hierarchy->sums_view = iteration->sums;
    if (half == PRECONDITION)
        queue_preconditioner(iteration);
    else
        queue_descent(iteration, for_host);
    hierarchy->sums_view = for_host;
}

/* Exchanges and the coarse space need the host. */
static bool can_be_replayed(const struct iteration *iteration)
{
    const struct hierarchy *hierarchy = iteration->hierarchy;
    return hierarchy->device->ops->capture_begin && is_alone(iteration) && !hierarchy->periodic &&
           !hierarchy->clock && iteration->preconditioner.coarse_space->count == 0;
}

static void replay_half(struct iteration *iteration, enum iteration_half half)
{
    struct device *device = iteration->hierarchy->device;
    struct stream *stream = iteration->hierarchy->stream;
    if (!iteration->graph[half]) {
        device->ops->capture_begin(device, stream);
        queue_half(iteration, half);
        iteration->graph[half] = device->ops->capture_end(device, stream);
    }
    device->ops->graph_launch(device, stream, iteration->graph[half]);
}

/* The next cycle runs while the host looks at the residual, unless this iteration may well be the
 * last. */
static double replay_iteration(struct iteration *iteration, struct cg_progress *progress)
{
    struct hierarchy *hierarchy = iteration->hierarchy;
    if (!progress->preconditioned)
        replay_half(iteration, PRECONDITION);
    replay_half(iteration, DESCEND);
    hierarchy->device->ops->event_record(hierarchy->device, iteration->summed, hierarchy->stream);
    const double reduction = progress->count ? progress->reduction : FIRST_REDUCTION;
    progress->preconditioned =
        progress->goal > 0.0 && progress->residual * reduction > progress->goal;
    if (progress->preconditioned)
        replay_half(iteration, PRECONDITION);
    return hierarchy_totals_after(hierarchy, iteration->summed, 1).first;
}

struct cg_progress iteration_begin(struct iteration *iteration, double *second_total)
{
    struct hierarchy *hierarchy = iteration->hierarchy;
    const bool early = can_be_replayed(iteration);
    if (early) {
        hierarchy->device->ops->event_record(hierarchy->device, iteration->summed,
                                             hierarchy->stream);
        queue_start(iteration, NULL);
        replay_half(iteration, PRECONDITION);
    }
    const struct totals totals =
        early ? hierarchy_totals_after(hierarchy, iteration->summed, ROW_SUMS)
              : hierarchy_totals(hierarchy);
    *second_total = totals.second;
    return (struct cg_progress){.residual = totals.first, .preconditioned = early};
}

void iteration_take(struct iteration *iteration, struct cg_progress *progress)
{
    const double before = progress->residual;
    if (progress->count == 0 && !progress->preconditioned)
        queue_start(iteration, &before);
    if (can_be_replayed(iteration)) {
        progress->residual = replay_iteration(iteration, progress);
    } else {
        queue_half(iteration, PRECONDITION);
        queue_half(iteration, DESCEND);
        progress->residual = hierarchy_total(iteration->hierarchy, 0, NULL);
    }
    progress->count++;
    progress->reduction = progress->residual / before;
    progress->alpha = *iteration->alpha;
}
