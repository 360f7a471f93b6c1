#include "integrator/band_stepper.h"

#include <math.h>
#include <stdlib.h>

static struct physics physics_of(const struct band_stepper *s, struct albedo_switch below)
{
    const double *term[BAND_TERMS];
    for (int k = 0; k < BAND_TERMS; k++)
        term[k] = array_at(&s->cg.band->term[k], 0, 0);
    const bool apart = term[BAND_RADIATIVE_SINK] != NULL;
    return (struct physics){.u = array_at(&s->u, 0, 0),
                            .mass = term[BAND_MASS],
                            .sink = term[BAND_SINK],
                            .source = term[BAND_SOURCE],
                            .albedo = term[BAND_ALBEDO],
                            .sun = term[BAND_SUN],
                            .radiative_sink = term[apart ? BAND_RADIATIVE_SINK : BAND_SINK],
                            .radiative_source = term[apart ? BAND_RADIATIVE_SOURCE : BAND_SOURCE],
                            .radiation = s->radiation.on_device,
                            .below = below};
}

void band_stepper_open(struct band_stepper *s, struct device *device, const struct band *band,
                       const struct integrator_setup *setup, struct exchange_setup halo)
{
    const struct problem *problem = setup->problem;
    const struct box cells = band->tile.cells;
    *s = (struct band_stepper){.cg = {.band = band, .tolerance = setup->tolerance},
                               .u = band_array(box_width(cells), box_height(cells)),
                               .areas = allocate((size_t)box_height(cells), sizeof(double))};
    for (int64_t j = cells.y0; j < cells.y1; j++)
        s->areas[j - cells.y0] = grid_area(problem->grid, j);
    struct hierarchy *hierarchy = &s->cg.hierarchy;
    hierarchy_open(hierarchy, device, band, problem->grid->cells[AXIS_Y], setup->how.memory, halo);
    iteration_open(&s->cg.iteration, hierarchy);
    s->cg.x = hierarchy->spare[0];
    s->cg.p = hierarchy->spare[1];
    array_allocate(&s->u, device, hierarchy->stream, setup->how.memory);
    if (problem_radiates(problem))
        row_radiation_open(&s->radiation, hierarchy, &problem->radiation, cells, s->areas);
    s->cg.physics = physics_of(s, problem->radiation.below);
    device->ops->synchronize(device);
}

void band_stepper_close(struct band_stepper *s)
{
    array_release(&s->u, s->cg.hierarchy.device);
    row_radiation_close(&s->radiation);
    coarse_space_free(&s->cg.coarse_space);
    regions_free(&s->cg.regions);
    iteration_close(&s->cg.iteration);
    hierarchy_close(&s->cg.hierarchy);
    free(s->areas);
}

void band_stepper_prepare(struct band_stepper *s)
{
    s->cg.shift = NAN;
    hierarchy_exchange(&s->cg.hierarchy, 0, &s->cg.band->term[BAND_SOUTH]);
    hierarchy_wait(&s->cg.hierarchy);
    regions_find(&s->cg.regions, s->cg.band, s->cg.hierarchy.device, s->cg.hierarchy.stream);
}

/* Regions stay as they were with all faces open, unless a steady state's uniqueness is at stake. */
bool band_stepper_update(struct band_stepper *s, struct error *error)
{
    struct verdict verdict;
    terms_update_band(s->updater, s->cg.band);
    const bool ok = updates_judge(s->integrator, &verdict, error);
    if (!ok || s->updater->changes_conductances || verdict.worst[FINDING_OTHER] > 0.0)
        s->cg.shift = NAN;
    if (ok && s->integrator->scheme->is_steady)
        band_stepper_prepare(s);
    return ok;
}

bool band_stepper_move_walls(struct band_stepper *s, double share, struct error *error)
{
    if (!s->updater || !span_has_stages(s->updater))
        return true;
    span_evaluate_walls(s->updater, share);
    terms_update_band_walls(s->updater, s->cg.band);
    struct verdict verdict;
    return verdict_reach(s->updater,
                         ((double)s->updater->span.first + share) * s->updater->setup.dt, &verdict,
                         error);
}

double band_stepper_observe(struct band_stepper *s, enum observable what, double ahead,
                            const struct array *sum, double weight)
{
    struct rows call = cg_call(&s->cg, ROWS_OBSERVE, ahead, weight);
    call.observable = what;
    call.out = sum ? array_at(sum, 0, 0) : NULL;
    hierarchy_launch(&s->cg.hierarchy, &call);
    return hierarchy_total(&s->cg.hierarchy, 0, s->areas);
}

static void add_field_to_sum(struct band_stepper *s, double ahead, double share,
                             const struct running_sum *sum)
{
    const struct array *z = &s->cg.hierarchy.levels[0].array[Z_OF];
    cg_combine(&s->cg, array_at(z, 0, 0), 1.0, array_at(&s->u, 0, 0), ahead,
               array_at(&s->cg.x, 0, 0));
    const double steps = s->steps + 0.5 * share - (double)s->updater->span.first;
    (void)span_observe(s->updater, updates_job_for(sum->what), z, steps, sum->cells, share);
}

void band_stepper_add_to_sums(struct band_stepper *s, double ahead, double share,
                              struct running_sum *sums)
{
    for (struct running_sum *sum = sums; sum; sum = sum->next)
        if (sum->what >= OBSERVE_DEEP)
            add_field_to_sum(s, ahead, share, sum);
        else
            sum->total += share * band_stepper_observe(s, sum->what, ahead, sum->cells, share);
    s->steps += share;
}

void band_stepper_commit(struct band_stepper *s, double factor, double share,
                         struct running_sum *sums)
{
    band_stepper_add_to_sums(s, 0.5 * factor, share, sums);
    double *u = array_at(&s->u, 0, 0);
    cg_combine(&s->cg, u, 1.0, u, factor, array_at(&s->cg.x, 0, 0));
}

bool band_stepper_backward_euler(struct band_stepper *s, double shift, double share,
                                 struct running_sum *sums, struct error *error)
{
    hierarchy_exchange(&s->cg.hierarchy, 0, &s->u);
    if (!cg_solve(&s->cg, shift, 1.0, 0.0, error) || !cg_refine(&s->cg, error))
        return false;
    band_stepper_commit(s, 1.0 / s->cg.scale, share, sums);
    return true;
}

/* An overflow spreads through all of a solve's arrays, so its source is sought in du/dt. */
int64_t band_stepper_overflow_cell(struct band_stepper *s)
{
    const struct context *context = s->cg.hierarchy.device->context;
    if (!s->cg.overflowed)
        return -1;
    struct hierarchy *hierarchy = &s->cg.hierarchy;
    struct rows call = cg_call(&s->cg, ROWS_EULER, 1.0, 0.0);
    hierarchy_launch(hierarchy, &call);
    hierarchy->device->ops->synchronize(hierarchy->device);
    double *row = allocate((size_t)hierarchy->nx, sizeof(double));
    double fastest = -1.0;
    int64_t cell = 0;
    for (int64_t j = 0; j < hierarchy->levels[0].rows; j++) {
        array_download(&s->cg.x, hierarchy->device, hierarchy->stream,
                       (struct box){0, hierarchy->nx, j, j + 1}, row);
        for (int64_t i = 0; i < hierarchy->nx; i++) {
            const double rate = isnan(row[i]) ? INFINITY : fabs(row[i]);
            cell = rate > fastest ? (hierarchy->levels[0].first_row + j) * hierarchy->nx + i : cell;
            fastest = fmax(fastest, rate);
        }
    }
    free(row);
    return ranks_min_integer(context, fastest == ranks_max(context, fastest) ? cell : INT64_MAX);
}
