/* What the schemes on tiles share: the operator, its assembly, and the stepper. */
#include "integrator/tile_stepper.h"
#include "integrator/updates.h"

#include <stdlib.h>

struct on_tiles {
    struct integrator base;
    struct tile_operator op;
    struct polynomial polynomial; /* of degree 0 if the scheme has none */
    struct tile_stepper *stepper;
};

static struct on_tiles *tiles_of(const struct integrator *integrator)
{
    return (struct on_tiles *)integrator;
}

static struct operator_kind kind_of(const struct integrator_setup *setup)
{
    struct operator_kind kind = setup->validation->kind;
    /* A source that follows the state is linearised, and so damps too. */
    if (setup->scheme->polynomial && problem_source_follows_state(setup->problem, FIELD_SOURCE))
        kind.by_cell[TERM_DAMPING] = true;
    return setup->scheme->polynomial ? kind : operator_kind_folded(kind);
}

static const char *tiles_form(const struct integrator_setup *setup)
{
    return stencil_form_names[setup->validation->kind.form];
}

static struct footprint_bytes tiles_footprint(const struct integrator_setup *setup)
{
    const struct tile_operator op = operator_plan(kind_of(setup), &setup->tile, setup->deepest);
    struct footprint_bytes bytes =
        tile_stepper_footprint(&op, &setup->tile, setup->deepest, setup->scheme->polynomial);
    bytes.arrays += operator_bytes(&op);
    return bytes;
}

static struct blocking tiles_blocking(const struct integrator_setup *setup, enum device_kind device)
{
    const struct operator_kind kind = kind_of(setup);
    /* The blocking is chosen from rank 0's tile, so that all ranks agree. */
    const struct box tile = tile_of(setup->problem->grid, setup->tile.layout, 0).cells;
    const int64_t side = min64(box_width(tile), box_height(tile));
    const bool recurs = setup->scheme->polynomial;
    const int steps =
        device_sweep_shape(device, (struct sweep_kind){kind.form, kind.forced, recurs}, tile).steps;
    if (setup->how.reference)
        return (struct blocking){1, 1};
    /* On a GPU an exchange has a fixed cost, which only a large tile hides within two passes. */
    if (device == DEVICE_CUDA)
        return (struct blocking){steps, round_up(side > 2048 ? 16 : 48, steps)};
    /* On a small tile, a deep halo's extra cells cost a CPU more than its long pass saves. */
    if (device == DEVICE_CPU)
        return (struct blocking){steps, side < 1024 && !recurs ? steps / 2 : steps};
    return (struct blocking){steps, 2 * (int64_t)steps};
}

static void follow_limit(struct on_tiles *self)
{
    const struct integrator_setup *setup = &self->base.setup;
    if (!setup->scheme->polynomial)
        return;
    polynomial_free(&self->polynomial);
    self->polynomial = setup->scheme->polynomial(setup, setup->validation->stability_limit);
    self->base.gain_dt = self->polynomial.sweep_seconds;
}

static struct integrator *tiles_create(const struct integrator *base)
{
    const struct integrator_setup *setup = &base->setup;
    struct on_tiles *self = allocate(1, sizeof *self);
    self->base = *base;
    self->op = operator_plan(kind_of(setup), &setup->tile, setup->deepest);
    operator_allocate(&self->op, base->device, base->stream, setup->how.memory);
    self->base.in_use = self->op.in_use;
    self->base.gain = &self->op.term[TERM_GAIN];
    self->base.gain_dt = setup->dt;
    follow_limit(self);
    if (!self->op.kind.by_cell[TERM_GAIN])
        self->base.row_gain = allocate(2 * (size_t)box_height(setup->tile.cells), sizeof(double));
    self->stepper =
        tile_stepper_create(base->device, &self->op, &setup->tile,
                            self->polynomial.degree ? &self->polynomial : NULL, setup->how);
    updates_open(&self->base, base->stream);
    return &self->base;
}

static void tiles_destroy(struct integrator *integrator)
{
    tile_stepper_destroy(tiles_of(integrator)->stepper);
    polynomial_free(&tiles_of(integrator)->polynomial);
    operator_release(&tiles_of(integrator)->op, integrator->device);
}

static bool tiles_assemble(struct integrator *integrator, const struct assembly *job,
                           struct error *error)
{
    const struct integrator_setup *setup = &integrator->setup;
    tile_stepper_forget_graphs(tiles_of(integrator)->stepper);
    follow_limit(tiles_of(integrator));
    if (!assemble_operator(job, setup->validation, integrator->gain_dt, &tiles_of(integrator)->op,
                           error))
        return false;
    if (integrator->row_gain) {
        const struct box pairs = {0, 2, 0, box_height(setup->tile.cells)};
        array_download(integrator->gain, job->device, job->stream, pairs, integrator->row_gain);
        array_prefetch(integrator->gain, job->device, job->stream, false);
    }
    return true;
}

static void update_terms(struct on_tiles *self, double sweep_seconds)
{
    if (terms_update_operator(self->base.updater, &self->op, sweep_seconds, self->base.gain_dt))
        tile_stepper_forget_graphs(self->stepper);
}

/* A polynomial follows from the stability limit, so its terms have to wait for the verdict. */
static bool tiles_update(struct integrator *integrator, struct error *error)
{
    struct on_tiles *self = tiles_of(integrator);
    const struct scheme *scheme = integrator->scheme;
    struct verdict verdict;
    if (!scheme->polynomial) {
        update_terms(self, integrator->setup.dt);
        return updates_judge(integrator, &verdict, error);
    }
    terms_find_limit(integrator->updater);
    if (!updates_judge(integrator, &verdict, error))
        return false;
    tile_stepper_give_up_step(self->stepper);
    if (integrator->updater->changes_matrix) {
        polynomial_free(&self->polynomial);
        self->polynomial =
            scheme->polynomial(&integrator->setup, 1.0 / fabs(verdict.worst[FINDING_RATE]));
    }
    update_terms(self, self->polynomial.sweep_seconds);
    integrator->device->ops->stream_synchronize(integrator->device, integrator->stream);
    return true;
}

static const struct array *tiles_state(const struct integrator *integrator)
{
    return tile_stepper_state(tiles_of(integrator)->stepper);
}

static double tiles_timed_steps(struct integrator *integrator, int64_t steps, enum step_parts parts,
                                struct phase_clock *clock)
{
    return tile_stepper_advance(tiles_of(integrator)->stepper, steps, parts, clock);
}

static int64_t tiles_sweeps_left(const struct integrator *integrator)
{
    return tile_stepper_sweeps_left(tiles_of(integrator)->stepper);
}

static void tiles_prepare(struct integrator *integrator, enum step_parts parts)
{
    tile_stepper_prepare(tiles_of(integrator)->stepper, parts);
}

static bool tiles_advance(struct integrator *integrator, int64_t from_step, int64_t steps,
                          struct error *error)
{
    (void)from_step, (void)error;
    const bool recurs = integrator->scheme->polynomial;
    for (int64_t done = 0; done < steps; done += recurs ? 1 : steps)
        (void)tiles_timed_steps(integrator, recurs ? tiles_sweeps_left(integrator) : steps,
                                STEP_WHOLE, NULL);
    return true;
}

static void tiles_change(struct integrator *integrator, struct stepping how)
{
    tile_stepper_change(tiles_of(integrator)->stepper, how);
}

const struct integrator_ops tile_ops = {
    .has_parts = true,
    .form = tiles_form,
    .footprint = tiles_footprint,
    .blocking = tiles_blocking,
    .create = tiles_create,
    .destroy = tiles_destroy,
    .assemble = tiles_assemble,
    .update = tiles_update,
    .state = tiles_state,
    .advance = tiles_advance,
    .change = tiles_change,
    .sweeps_left = tiles_sweeps_left,
    .prepare = tiles_prepare,
    .timed_steps = tiles_timed_steps,
};
