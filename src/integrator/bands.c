/* The integrator of the schemes that work on bands. Each gives only its step. */
#include "integrator/anderson.h"
#include "integrator/band_stepper.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct on_bands {
    struct integrator base;
    struct band band;
    struct band_stepper stepper;
};

static struct on_bands *bands_of(const struct integrator *integrator)
{
    return (struct on_bands *)integrator;
}

static struct exchange_setup halo_of(struct stepping how)
{
    return (struct exchange_setup){how.mode, how.link};
}

static const char *bands_form(const struct integrator_setup *setup)
{
    (void)setup;
    return "bands";
}

/* Each level of the multigrid has an exchange of its own. */
static struct footprint_bytes bands_footprint(const struct integrator_setup *setup)
{
    const struct band band = assemble_band_plan(setup->problem, &setup->tile);
    const double levels = log2(2.0 * (double)setup->problem->grid->cells[AXIS_Y]);
    const int arrays =
        1 + (setup->scheme->polynomial ? RESOLVENT_ARRAYS : 0) +
        (setup->scheme->is_steady && problem_follows_state(setup->problem) ? ANDERSON_ARRAYS : 0);
    return (struct footprint_bytes){band_bytes(&band) + arrays * band.term[BAND_MASS].bytes +
                                        hierarchy_bytes(&band),
                                    levels * halo_bytes(halo_shape_of(&band.tile, 1))};
}

static struct integrator *bands_create(const struct integrator *base)
{
    const struct integrator_setup *setup = &base->setup;
    struct on_bands *self = allocate(1, sizeof *self);
    self->base = *base;
    self->band = assemble_band_plan(setup->problem, &setup->tile);
    band_allocate(&self->band, base->device, base->stream, setup->how.memory,
                  setup->validation->kind.masked);
    self->base.in_use = self->band.in_use;
    self->base.gain = &self->band.term[BAND_MASS];
    band_stepper_open(&self->stepper, base->device, &self->band, setup, halo_of(setup->how));
    updates_open(&self->base, self->stepper.cg.hierarchy.stream);
    self->stepper.integrator = &self->base;
    self->stepper.updater = self->base.updater;
    return &self->base;
}

static void bands_destroy(struct integrator *integrator)
{
    band_stepper_close(&bands_of(integrator)->stepper);
    band_release(&bands_of(integrator)->band, integrator->device);
}

static bool bands_assemble(struct integrator *integrator, const struct assembly *job,
                           struct error *error)
{
    if (!assemble_band(job, &bands_of(integrator)->band, error))
        return false;
    if (!job->only_source)
        band_stepper_prepare(&bands_of(integrator)->stepper);
    return true;
}

static bool bands_update(struct integrator *integrator, struct error *error)
{
    return band_stepper_update(&bands_of(integrator)->stepper, error);
}

static void bands_face_instant(struct integrator *integrator)
{
    struct on_bands *self = bands_of(integrator);
    if (!problem_radiates(integrator->setup.problem))
        return;
    terms_update_band_radiation(integrator->updater, &self->band);
    if (integrator->updater->changes_matrix)
        self->stepper.cg.shift = NAN; /* the sink may now be the instant's */
}

static const struct array *bands_state(const struct integrator *integrator)
{
    return &bands_of(integrator)->stepper.u;
}

static bool blame_step(struct integrator *integrator, int64_t step, struct error *error)
{
    const struct error cause = *error;
    const int64_t cell = band_stepper_overflow_cell(&bands_of(integrator)->stepper);
    return error_set(error, "in step %" PRId64 ", %s%s%s", step + 1, cause.message,
                     cell < 0 ? "" : ", and change fastest at ",
                     cell < 0 ? "" : grid_place_of(integrator->setup.problem->grid, cell).chars);
}

static bool take_steps(struct integrator *integrator, int64_t from_step, int64_t steps,
                       struct running_sum *sums, struct error *error)
{
    const struct integrator_setup *setup = &integrator->setup;
    for (int64_t step = from_step; step < from_step + steps; step++) {
        if (step == 0)
            bands_of(integrator)->stepper.cg.rounding = (struct rounding){0};
        bands_of(integrator)->stepper.steps = (double)step;
        const double seconds = setup->start_seconds + (double)step * setup->dt;
        const bool ok = integrator->scheme->step(&bands_of(integrator)->stepper, seconds, setup->dt,
                                                 step == 0, sums, error);
        integrator->device->ops->synchronize(integrator->device);
        if (!ok)
            return blame_step(integrator, step, error);
    }
    return true;
}

static bool bands_advance(struct integrator *integrator, int64_t from_step, int64_t steps,
                          struct error *error)
{
    return take_steps(integrator, from_step, steps, integrator->sums, error);
}

static void bands_change(struct integrator *integrator, struct stepping how)
{
    struct cg *cg = &bands_of(integrator)->stepper.cg;
    hierarchy_change_halo(&cg->hierarchy, halo_of(how));
    cg->iterations = (struct iterations){0};
}

/* A solve without its exchanges would be another solve, so there are no parts. Step 0 is unlike the
 * rest, so it is never the one that is timed. */
static double bands_timed_steps(struct integrator *integrator, int64_t steps, enum step_parts parts,
                                struct phase_clock *clock)
{
    (void)parts;
    struct hierarchy *hierarchy = &bands_of(integrator)->stepper.cg.hierarchy;
    const double before = hierarchy->bytes_sent;
    struct error error;
    hierarchy->clock = clock;
    bands_of(integrator)->stepper.updater = NULL;
    if (!take_steps(integrator, 1, steps, NULL, &error))
        fail("%s", error.message);
    hierarchy->clock = NULL;
    bands_of(integrator)->stepper.updater = integrator->updater;
    return hierarchy->bytes_sent - before;
}

static const struct array *bands_observe(struct integrator *integrator, enum observable what,
                                         double seconds, double *total)
{
    struct band_stepper *s = &bands_of(integrator)->stepper;
    row_radiation_set_mean(&s->radiation, seconds, 0.0);
    *total = band_stepper_observe(s, what, 0.0, NULL, 0.0);
    integrator->device->ops->synchronize(integrator->device);
    return &s->cg.hierarchy.levels[0].array[Z_OF];
}

static struct integrator_statistics bands_statistics(const struct integrator *integrator)
{
    const struct band_stepper *s = &bands_of(integrator)->stepper;
    return (struct integrator_statistics){s->cg.iterations, s->cg.regions.singular,
                                          s->cg.rounding.error, s->settling_rate,
                                          s->cg.iteration.preconditioner.cycle.single};
}

const struct integrator_ops band_ops = {
    .whole_rows = true,
    .keeps_sums = true,
    .form = bands_form,
    .footprint = bands_footprint,
    .create = bands_create,
    .destroy = bands_destroy,
    .assemble = bands_assemble,
    .update = bands_update,
    .face_instant = bands_face_instant,
    .state = bands_state,
    .advance = bands_advance,
    .change = bands_change,
    .timed_steps = bands_timed_steps,
    .observe = bands_observe,
    .statistics = bands_statistics,
};
