/* A plan's step, and how many there are. */
#include "case/held_fields.h"
#include "case/overshoot.h"
#include "case/pace.h"
#include "case/plan.h"
#include "case/schedule.h"
#include "climate/climate.h"
#include "integrator/exponential.h"

#include <inttypes.h>
#include <math.h>

#define AUTO_STEP_SHARE 0.9
#define STEPS_IN_A_YEAR 48.0
#define STEPS_IN_A_COUPLING 4.0
#define MOST_COUPLED_STEPS 1e6
#define MANY_STEPS 1e7
#define MOST_STEPS 1e18

struct label plan_limiting_place(const struct plan *plan)
{
    const int64_t *cell = plan->validation.limiting_cell;
    return grid_place(plan->model.grid, cell[AXIS_X], cell[AXIS_Y]);
}

static double seconds_of(struct span span)
{
    return span.kind == SPAN_TIME ? span.seconds : INFINITY;
}

static double longest_between_outputs(const struct settings *settings)
{
    const struct span end = settings->end;
    const double longest =
        fmin(seconds_of(settings->output_every), seconds_of(settings->series_every));
    return end.kind == SPAN_TIME && end.seconds > 0.0
               ? end.seconds / (double)max64(1, steps_to_reach(end.seconds, longest))
               : longest;
}

/* INFINITY if nothing gives the step a scale. */
static double step_of_scheme(const struct plan *plan)
{
    const struct span end = plan->settings.end;
    const bool lasts = end.kind == SPAN_TIME && end.seconds > 0.0;
    if (plan->settings.scheme->polynomial)
        return longest_between_outputs(&plan->settings);
    if (!plan->settings.scheme->has_stability_limit)
        return plan->model.climate ? YEAR_SECONDS / STEPS_IN_A_YEAR
               : lasts             ? end.seconds / IMPLICIT_STEPS_IN_A_RUN
                                   : INFINITY;
    const double longest = AUTO_STEP_SHARE * plan->validation.stability_limit;
    if (!lasts)
        return longest;
    const double steps = fmax(1.0, ceil(end.seconds / longest));
    return end.seconds / steps > longest ? end.seconds / (steps + 1.0) : end.seconds / steps;
}

/* The scheme's own step, cut into as many equal parts as it takes to follow what changes. An
 * explicit step without a limit is the whole run. */
static double auto_step(const struct plan *plan)
{
    const struct settings *settings = &plan->settings;
    const double step = step_of_scheme(plan);
    if (!problem_changes(&plan->model.problem) || isinf(step))
        return step;
    if (settings->update_every.kind == SPAN_TIME)
        return step / (double)max64(1, steps_to_reach(step, settings->update_every.seconds));
    const bool lasts = settings->end.kind == SPAN_TIME && settings->end.seconds > 0.0;
    const double end = lasts ? settings->end.seconds
                             : step * fmax(IMPLICIT_STEPS_IN_A_RUN, (double)settings->end.steps);
    const double coupled =
        fmax(plan->validation.coupling_time / STEPS_IN_A_COUPLING, end / MOST_COUPLED_STEPS);
    const double longest =
        plan->model.climate ? coupled : fmin(coupled, end / IMPLICIT_STEPS_IN_A_RUN);
    const double part = step / (double)max64(1, steps_to_reach(step, longest));
    return part / pace_parts(&plan->model, part, end);
}

static const char *schemes_with_long_steps(const struct plan *plan)
{
    return plan->model.climate ? "implicit" : "implicit or exponential";
}

static bool check_step(const struct plan *plan, struct error *error)
{
    const double limit = plan->validation.stability_limit;
    const bool is_explicit = plan->settings.scheme->has_stability_limit;
    if (isinf(plan->dt))
        error_write(error, "%s, so auto has no scale: give a duration",
                    is_explicit ? "nothing diffuses or is damped"
                                : "time.end is not a duration above 0");
    else if (is_explicit && plan->dt > limit * (1.0 + 1e-12))
        error_write(error,
                    "%s s is unstable: the stability limit is %.13g s, set by the cell at %s; "
                    "take a shorter step, auto, or time.scheme = %s",
                    number_text(plan->dt).chars, limit, plan_limiting_place(plan).chars,
                    schemes_with_long_steps(plan));
    else if (plan->settings.scheme->polynomial && plan->dt > EXPONENTIAL_MOST_LIMITS * limit)
        error_write(error,
                    "%s s would take millions of sweeps, since it is over %g times the explicit "
                    "limit of the cell at %s; take a shorter step, or time.scheme = implicit",
                    number_text(plan->dt).chars, EXPONENTIAL_MOST_LIMITS,
                    plan_limiting_place(plan).chars);
    else
        return true;
    return settings_blame(&plan->settings, "time.step", error);
}

static bool count_steps(struct plan *plan, struct error *error)
{
    const struct span end = plan->settings.end;
    if (end.kind == SPAN_TIME && !(end.seconds / plan->dt < MOST_STEPS)) {
        error_write(error, "would take more than %g steps of %g s", MOST_STEPS, plan->dt);
        return settings_blame(&plan->settings, "time.end", error);
    }
    plan->steps = end.kind == SPAN_TIME ? steps_to_reach(end.seconds, plan->dt) : end.steps;
    if (!isinf((double)plan->steps * plan->dt))
        return true;
    error_write(error, "%" PRId64 " steps of %g s are a longer time than float64 can hold",
                plan->steps, plan->dt);
    return settings_blame(&plan->settings, "time.end", error);
}

static bool falls_on_steps(const struct plan *plan, double seconds)
{
    const double steps = seconds / plan->dt;
    return steps >= 0.5 && steps < MOST_STEPS && fabs(steps - round(steps)) <= 1e-12 * steps;
}

static bool is_whole_steps(const struct plan *plan, const char *what, double seconds,
                           const char *key, struct error *error)
{
    if (falls_on_steps(plan, seconds))
        return true;
    const double steps = seconds / plan->dt;
    error_write(error,
                "needs %s to be a whole number of steps, but it is %.13g steps of %s s; a "
                "time.step of %s s would do",
                what, steps, number_text(plan->dt).chars, number_text(seconds / ceil(steps)).chars);
    return settings_blame(&plan->settings, key, error);
}

static void warn_of_many_steps(const struct plan *plan)
{
    const struct settings *settings = &plan->settings;
    if (settings->step == 0.0 && settings->scheme->has_stability_limit &&
        settings->end.kind == SPAN_TIME && (double)plan->steps > MANY_STEPS)
        notice(plan->context,
               "warning: this takes %" PRId64 " steps, since the cell at %s limits the step to %s. "
               "time.scheme = %s, a coarser grid, a lower diffusivity there%s would allow "
               "longer steps.",
               plan->steps, plan_limiting_place(plan).chars,
               duration_text(plan->validation.stability_limit).chars, schemes_with_long_steps(plan),
               plan->model.grid->geometry == GEOMETRY_SPHERE
                   ? ", or a grid.lat that stays away from the poles"
                   : ", or a mask over it");
}

/* A span is met by the first step that reaches it, and a polynomial's may be most of the run. A
 * series is fine enough to show an implicit step too. */
static void warn_of_missed_times(const struct plan *plan, bool kept)
{
    const struct settings *settings = &plan->settings;
    const double whole = (double)plan->steps * plan->dt;
    const struct {
        const char *key, *effect;
        struct span span;
    } spans[] = {{"series.every", "the first row after step 0 is", settings->series_every},
                 {"time.end", "the run ends", settings->end},
                 {"output.every", "the first snapshot after step 0 is", settings->output_every},
                 {"checkpoint.every", "the first checkpoint is", settings->checkpoint_every}};
    const int count = settings->scheme->polynomial ? COUNT_OF(spans) : settings->scheme->solves > 0;
    for (int k = 0; k < count; k++) {
        const double seconds = spans[k].span.seconds;
        if (spans[k].span.kind != SPAN_TIME || seconds <= 0.0 || seconds >= whole ||
            falls_on_steps(plan, seconds))
            continue;
        const double met = (double)steps_to_reach(seconds, plan->dt) * plan->dt;
        notice(plan->context,
               "warning: %s is no whole number of steps of %s, so %s at %s, %s late. %s",
               spans[k].key, duration_text(plan->dt).chars, spans[k].effect,
               duration_text(met).chars, duration_text(met - seconds).chars,
               kept ? "A restart keeps its step; --branch-from may take another."
                    : "A time.step that divides it would meet it exactly.");
    }
}

static void count_sweeps(struct plan *plan)
{
    const double limit = plan->validation.stability_limit;
    plan->sweeps = exponential_sweeps(plan->dt, limit, plan->settings.tolerance);
    if (plan->dt > EXPONENTIAL_EXACT_LIMITS * limit)
        notice(
            plan->context,
            "warning: a step takes %" PRId64
            " sweeps, because of the cell at %s, and their rounding may exceed "
            "time.tolerance. A time.step of up to %s, or time.scheme = implicit, would avoid that.",
            plan->sweeps, plan_limiting_place(plan).chars,
            duration_text(EXPONENTIAL_EXACT_LIMITS * limit).chars);
}

/* A steady run has one step of no length, so `never` is the only span with a meaning. */
static void plan_steady(struct plan *plan)
{
    struct settings *settings = &plan->settings;
    plan->dt = 0.0;
    plan->steps = 1;
    if (settings->output_every.kind != SPAN_NEVER)
        settings->output_every.kind = SPAN_DEFAULT;
    if (settings->checkpoint_every.kind != SPAN_NEVER)
        settings->checkpoint_every = (struct span){.kind = SPAN_STEPS, .steps = 1};
    if (settings_have_series(settings))
        settings->series_every = (struct span){.kind = SPAN_STEPS, .steps = 1};
    for (int index = 0; index < SOURCES; index++) {
        const struct source *source = plan->model.problem.source[index];
        if (problem_source_follows_time(&plan->model.problem, index))
            notice(plan->context,
                   "%stime.scheme = steady holds it as it is at t = 0, in the year %.9g",
                   source->name, plan_year(plan, 0));
    }
    const struct climate *climate = plan->model.climate;
    if (climate && climate_changes(climate, -INFINITY, INFINITY))
        notice(plan->context,
               "time.scheme = steady does not follow the table of CO2: it holds the %g ppm of the "
               "year %.9g",
               climate_co2(climate, plan->start_seconds), plan_year(plan, 0));
}

static bool plan_steps(struct plan *plan, double kept_dt, struct error *error)
{
    struct settings *settings = &plan->settings;
    const struct span every = settings->output_every;
    plan->dt = kept_dt > 0.0 ? kept_dt : settings->step > 0.0 ? settings->step : auto_step(plan);
    if (!check_step(plan, error) || !count_steps(plan, error) ||
        (settings->average && every.kind == SPAN_TIME &&
         !is_whole_steps(plan, "output.every", every.seconds, "output.average", error)) ||
        (settings->steady_within > 0.0 &&
         !is_whole_steps(plan, "a year", YEAR_SECONDS, "time.steady_within", error)))
        return false;
    if (settings->scheme->polynomial)
        count_sweeps(plan);
    warn_of_missed_times(plan, kept_dt > 0.0);
    warn_of_many_steps(plan);
    overshoot_warn_of_damping(plan);
    settings_resolve(settings, "time.step",
                     label_format("%s s", number_text(plan->dt).chars).chars);
    return true;
}

bool plan_time(struct plan *plan, double kept_dt, double start_seconds, struct error *error)
{
    if (!plan_set_date(plan, start_seconds, error))
        return false;
    if (plan->settings.scheme->is_steady)
        plan_steady(plan);
    else if (!plan_steps(plan, kept_dt, error))
        return false;
    held_fields_warn(plan);
    return plan_is_forced_until(plan, plan->steps, error);
}

bool plan_is_forced_until(const struct plan *plan, int64_t step, struct error *error)
{
    return model_is_forced_until(&plan->model, (double)step * plan->dt, error);
}
