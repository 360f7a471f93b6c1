#include "case/held_fields.h"

#include "case/pace.h"

#define NOTICEABLE_SHARE 0.01 /* of a run's steps */
#define DAYS_TO_DRIFT 20.0    /* by an hour, in a leap year */

static void warn_of_long_spans(const struct plan *plan)
{
    const double span = plan->dt * plan_steps_in_span(plan);
    const char *key = span > plan->dt ? "time.update_every" : "time.step";
    const char *name = NULL;
    const double end = fmax(span, (double)plan->steps * plan->dt);
    const double apart = pace_of_data(&plan->model, end, &name);
    const struct source *missed = pace_missed(&plan->model, span, end);
    if (missed)
        notice(
            plan->context,
            "warning: %sit swings within a few spans of %s, and is sampled, not averaged. Take a "
            "shorter %s.",
            missed->name, duration_text(span).chars, key);
    if (span > 1.2 * apart)
        notice(plan->context,
               "warning: fields are held for %s, and the data '%s' change within %s: they are "
               "sampled, not averaged. Take a shorter %s.",
               duration_text(span).chars, name, duration_text(apart).chars, key);
    if (span > plan->validation.coupling_time)
        notice(plan->context,
               "warning: fields are held for %s, and the deep layer and %s can level out within "
               "%s: too little heat will pass between them. Take a shorter %s.",
               duration_text(span).chars, plan->settings.variable,
               duration_text(plan->validation.coupling_time).chars, key);
}

/* Spans do not depend on time.end, so that a run can be extended. */
static void warn_of_cut_span(const struct plan *plan)
{
    const double span = plan_steps_in_span(plan);
    const double taken = fmod((double)plan->steps + 1e-6, span);
    const struct problem *problem = &plan->model.problem;
    bool follows_time = false;
    for (int index = 0; index < SOURCES; index++)
        follows_time |= problem_source_follows_time(problem, index);
    if (follows_time && taken >= 1.0 && taken < 0.5 * span &&
        taken > NOTICEABLE_SHARE * (double)plan->steps)
        notice(plan->context,
               "warning: the run ends early in a span, whose fields are those of its middle, %s "
               "after time.end. Take a time.update_every that divides the run.",
               duration_text((0.5 * span - taken) * plan->dt).chars);
}

static void warn_of_drifting_hours(const struct plan *plan)
{
    const double end = (double)plan->steps * plan->dt;
    const char *name = NULL;
    if (end > DAYS_TO_DRIFT * DAY_SECONDS &&
        pace_of_data(&plan->model, end, &name) < 0.6 * DAY_SECONDS)
        notice(plan->context,
               "warning: the data '%s' resolve the day, but each year of their calendar is fitted "
               "to the model's of 365.2425 days, so their hours drift against t and the output's.",
               name);
}

static void warn_of_dry_cells(const struct plan *plan)
{
    const struct problem *problem = &plan->model.problem;
    if (!plan->validation.has_front)
        return;
    bool has_fixed_wall = false;
    for (int side = 0; side < SIDES; side++)
        has_fixed_wall |= problem->wall[side] == BOUNDARY_FIXED;
    if (problem->face_mean != FACE_ARITHMETIC)
        notice(plan->context,
               "warning: the diffusivity follows u and is 0 in some cells. With the harmonic mean "
               "nothing ever flows into those; a front needs model.face_mean = arithmetic.");
    if (has_fixed_wall)
        notice(plan->context,
               "warning: the diffusivity follows u and is 0 in some cells. A fixed wall passes "
               "nothing to such a cell; if it should, give the diffusivity a floor above 0.");
}

void held_fields_warn(const struct plan *plan)
{
    if (!plan->settings.scheme->is_steady)
        warn_of_long_spans(plan);
    warn_of_cut_span(plan);
    warn_of_drifting_hours(plan);
    warn_of_dry_cells(plan);
}
