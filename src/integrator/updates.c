#include "integrator/updates.h"

#include <stdlib.h>

struct updater_setup updates_setup(const struct integrator_setup *setup)
{
    const struct scheme *scheme = setup->scheme;
    return (struct updater_setup){.problem = setup->problem,
                                  .validation = setup->validation,
                                  .tile = setup->tile,
                                  .depth = scheme->ops->whole_rows ? 1 : setup->deepest,
                                  .dt = setup->dt,
                                  .tolerance = setup->tolerance,
                                  .steps_in_span = fmax(1.0, setup->steps_in_span),
                                  .on_bands = scheme->ops->whole_rows,
                                  .linearises = !scheme->has_stability_limit,
                                  .has_limit = !scheme->solves,
                                  .has_stages = scheme->solves > 1,
                                  .gives_fluxes = setup->gives_fluxes};
}

void updates_open(struct integrator *integrator, struct stream *stream)
{
    const struct updater_setup setup = updates_setup(&integrator->setup);
    const struct stepping how = integrator->setup.how;
    if (updater_is_needed(&setup))
        integrator->updater = updater_create(&setup, integrator->device, stream,
                                             (struct exchange_setup){how.mode, how.link});
}

bool updates_judge(struct integrator *integrator, struct verdict *verdict, struct error *error)
{
    struct updater *updater = integrator->updater;
    const double dt = integrator->setup.dt;
    const double seconds = updater_seconds_in(updater, updater->span, 0.5);
    const double most =
        integrator->scheme->polynomial ? integrator->scheme->most_limits : 1.0 + 1e-12;
    if (!verdict_reach(updater, seconds, verdict, error))
        return false;
    if (!updater->setup.has_limit || !(dt * verdict->worst[FINDING_RATE] > most))
        return true;
    char *objection = text_format(
        ", so a step of %s s %s; take a shorter time.step, or time.scheme = implicit",
        number_text(dt).chars,
        integrator->scheme->polynomial ? "would take millions of sweeps" : "is unstable");
    (void)verdict_refuse_limit(updater, verdict, seconds, objection, error);
    free(objection);
    return false;
}

static bool has_spans(const struct integrator *integrator)
{
    return problem_changes(integrator->setup.problem);
}

bool integrator_begin_step(struct integrator *integrator, int64_t step, struct error *error)
{
    struct updater *updater = integrator->updater;
    if (!has_spans(integrator) || updater->is_current)
        return true;
    span_enter(updater, step, integrator_state(integrator));
    span_evaluate(updater);
    updater->is_current = integrator->scheme->ops->update(integrator, error);
    return updater->is_current;
}

bool integrator_advance(struct integrator *integrator, int64_t from_step, int64_t steps,
                        struct error *error)
{
    const struct integrator_ops *ops = integrator->scheme->ops;
    if (!has_spans(integrator) || integrator->holds_fields)
        return ops->advance(integrator, from_step, steps, error);
    struct updater *updater = integrator->updater;
    for (int64_t step = from_step, end = 0; step < from_step + steps; step = end) {
        if (!integrator_begin_step(integrator, step, error))
            return false;
        end = min64(updater->span.end, from_step + steps);
        if (!ops->advance(integrator, step, end - step, error))
            return false;
        if (end == updater->span.end)
            span_end(updater, integrator_state(integrator));
    }
    integrator->device->ops->synchronize(integrator->device);
    return true;
}

void integrator_forget_span(struct integrator *integrator)
{
    if (integrator->updater)
        integrator->updater->is_current = false;
}

const struct array *integrator_history(const struct integrator *integrator, enum history which)
{
    const struct updater *updater = integrator->updater;
    return updater && updater->history[which].memory ? &updater->history[which] : NULL;
}

bool integrator_start_deep_layer(struct integrator *integrator, struct error *error)
{
    const bool ok =
        updater_start_deep_layer(integrator->updater, integrator_state(integrator), error);
    integrator->device->ops->synchronize(integrator->device);
    return ok;
}

void integrator_face_instant(struct integrator *integrator, int64_t step)
{
    if (!has_spans(integrator))
        return;
    span_evaluate_instant(integrator->updater, step, integrator_state(integrator));
    if (integrator->scheme->ops->face_instant)
        integrator->scheme->ops->face_instant(integrator);
    integrator->device->ops->synchronize(integrator->device);
}

const struct array *integrator_observe(struct integrator *integrator, enum observable what,
                                       int64_t step, double *total)
{
    const struct integrator_setup *setup = &integrator->setup;
    if (what < OBSERVE_DEEP)
        return integrator->scheme->ops->observe(
            integrator, what, setup->start_seconds + (double)step * setup->dt, total);
    const int64_t steps = step - updater_span_of(integrator->updater, step).first;
    const struct array *array =
        span_observe(integrator->updater, updates_job_for(what), integrator_state(integrator),
                     (double)steps, NULL, 0.0);
    integrator->device->ops->synchronize(integrator->device);
    *total = 0.0;
    return array;
}
