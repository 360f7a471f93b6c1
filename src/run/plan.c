#include "run/plan.h"

#include "base/world.h"
#include "run/resources.h"
#include "run/schedule.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define AUTO_STEP_SHARE 0.9
#define MANY_STEPS 1e7
#define MOST_STEPS 1e18
#define MOST_CELLS_SURVEYED_FOR_ELSEWHERE (INT64_C(1) << 28)

bool plan_read_case(struct plan *plan, const char *path, const char *const *overrides,
                    struct error *error)
{
    *plan = (struct plan){0};
    struct settings_request request = {path, overrides, device_names, halo_mode_names()};
    return settings_load(&plan->settings, &request, error);
}

static int64_t suited_depth(const struct plan *plan)
{
    /* From rank 0's tile, so that all ranks agree. */
    return stepper_auto_depth(plan->device_kind, plan->survey.kind, plan->stepping.reference,
                              tile_of(plan->model.grid, plan->model.layout, 0).cells);
}

int64_t plan_fit_depth(const struct plan *plan, int64_t wanted, const char *key)
{
    const struct grid *grid = plan->model.grid;
    int64_t most = layout_deepest_halo(grid, plan->model.layout);
    /* Without neighbours nothing is exchanged, and a deeper halo would only take memory. */
    if (most == INT64_MAX)
        most = max64(suited_depth(plan), max64(grid->cells[AXIS_X], grid->cells[AXIS_Y]));
    if (key && wanted > most)
        notice("%s: lowered from %" PRId64 " to %" PRId64 ", to fit the smallest tile", key, wanted,
               most);
    return min64(wanted, most);
}

static void choose_depth(struct plan *plan)
{
    const int64_t wanted = plan->settings.depth;
    const int64_t depth = wanted ? plan_fit_depth(plan, wanted, "parallel.depth")
                                 : plan_fit_depth(plan, suited_depth(plan), NULL);
    plan->stepping.depth = depth;
    struct depths *tried = &plan->auto_depths;
    if (!wanted && depth > 1)
        tried->each[tried->count++] = depth / 2;
    tried->each[tried->count++] = depth;
    if (!wanted && plan_fit_depth(plan, 2 * depth, NULL) > depth)
        tried->each[tried->count++] = plan_fit_depth(plan, 2 * depth, NULL);
    plan_lay_out(plan, plan->stepping.mode == &halo_auto ? tried->each[tried->count - 1] : depth);
}

void plan_lay_out(struct plan *plan, int64_t deepest)
{
    plan->deepest = deepest;
    plan->op = operator_plan(plan->survey.kind, &plan->tile, deepest);
}

void plan_adopt(struct plan *plan, struct stepping how)
{
    struct settings *settings = &plan->settings;
    const int64_t *layout = plan->model.layout;
    plan->stepping = how;
    if (how.mode->opens_peers && world_nodes() > 1)
        notice(HALO_BETWEEN_NODES);
    settings_resolve(settings, "parallel.device", device_names[plan->device_kind]);
    settings_resolve(settings, "parallel.halo", plan->stepping.mode->name);
    settings_resolve(settings, "parallel.memory", memory_names[how.memory]);
    settings_resolve(settings, "parallel.depth",
                     label_format("%" PRId64, plan->stepping.depth).chars);
    settings_resolve(settings, "parallel.layout",
                     label_format("%" PRId64 "x%" PRId64, layout[AXIS_X], layout[AXIS_Y]).chars);
}

bool plan_make(struct plan *plan, int64_t ranks, struct error *error)
{
    plan->elsewhere = ranks > 0;
    plan->ranks = plan->elsewhere ? ranks : world_size();
    if (!model_open(&plan->model, &plan->settings, plan->ranks, error) ||
        !resources_choose_device(plan, error))
        return false;
    plan->tile = tile_of(plan->model.grid, plan->model.layout, plan->elsewhere ? 0 : world_rank());
    plan->stepping.reference = plan->settings.reference_kernel;
    plan->stepping.overlap = plan->settings.overlap;

    /* A grid that cannot fit even with the fewest arrays is refused before the long walk over it.
     */
    plan_lay_out(plan, 1);
    if (!plan->elsewhere && !resources_check_memory(plan, error))
        return false;
    if (!survey_model(&plan->model, plan->elsewhere ? MOST_CELLS_SURVEYED_FOR_ELSEWHERE : INT64_MAX,
                      &plan->survey, error))
        return false;
    if (plan->survey.sampled)
        notice("this grid is too large to walk here: its fields and step come from a sample");

    choose_depth(plan);
    plan_adopt(plan, plan->stepping);
    return resources_check_memory(plan, error);
}

struct label plan_limiting_place(const struct plan *plan)
{
    const int64_t *cell = plan->survey.limiting_cell;
    return grid_place(plan->model.grid, cell[AXIS_X], cell[AXIS_Y]);
}

/* INFINITY if nothing gives the step a scale. */
static double auto_step(double limit, struct span end)
{
    const double longest = AUTO_STEP_SHARE * limit;
    if (end.kind != SPAN_TIME || end.seconds == 0.0)
        return longest;
    const double steps = fmax(1.0, ceil(end.seconds / longest));
    return end.seconds / steps > longest ? end.seconds / (steps + 1.0) : end.seconds / steps;
}

bool plan_time(struct plan *plan, double kept_dt, struct error *error)
{
    struct settings *settings = &plan->settings;
    const double limit = plan->survey.stability_limit;
    const struct span end = settings->end;
    plan->dt = kept_dt > 0.0          ? kept_dt
               : settings->step > 0.0 ? settings->step
                                      : auto_step(limit, end);
    if (isinf(plan->dt)) {
        error_write(error, "nothing diffuses or is damped, so auto has no scale: give a duration");
        return settings_blame(settings, "time.step", error);
    }
    if (plan->dt > limit * (1.0 + 1e-12)) {
        error_write(error,
                    "%s s is unstable: the stability limit is %.13g s, set by the cell at %s; "
                    "take a shorter step, or auto",
                    number_text(plan->dt).chars, limit, plan_limiting_place(plan).chars);
        return settings_blame(settings, "time.step", error);
    }
    if (end.kind == SPAN_TIME && !(end.seconds / plan->dt < MOST_STEPS)) {
        error_write(error, "would take more than %g steps of %g s", MOST_STEPS, plan->dt);
        return settings_blame(settings, "time.end", error);
    }
    plan->steps = end.kind == SPAN_TIME ? steps_to_reach(end.seconds, plan->dt) : end.steps;
    if (isinf((double)plan->steps * plan->dt)) {
        error_write(error, "%" PRId64 " steps of %g s are a longer time than float64 can hold",
                    plan->steps, plan->dt);
        return settings_blame(settings, "time.end", error);
    }
    if (settings->step == 0.0 && end.kind == SPAN_TIME && (double)plan->steps > MANY_STEPS)
        notice("warning: this takes %" PRId64 " steps, since the cell at %s limits the step to %s. "
               "A coarser grid, a lower diffusivity there%s would allow longer steps.",
               plan->steps, plan_limiting_place(plan).chars, duration_text(limit).chars,
               plan->model.grid->geometry == GEOMETRY_SPHERE
                   ? ", or a grid.lat that stays away from the poles"
                   : ", or a mask over it");
    settings_resolve(settings, "time.step",
                     label_format("%s s", number_text(plan->dt).chars).chars);
    return true;
}

void plan_free(struct plan *plan)
{
    model_close(&plan->model);
    settings_free(&plan->settings);
    device_close(plan->device);
}
