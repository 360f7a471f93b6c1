#include "run/plan.h"

#include "base/world.h"
#include "model/assemble_band.h"
#include "run/resources.h"

#include <inttypes.h>
#include <string.h>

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
    if (settings_in_bands(&plan->settings)) {
        if (key && wanted > 1)
            notice("%s: lowered from %" PRId64 " to 1, the only depth of this scheme and model",
                   key, wanted);
        return 1;
    }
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
    if (settings_in_bands(&plan->settings))
        plan->band = assemble_band_plan(&plan->model, &plan->tile);
    else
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

void plan_free(struct plan *plan)
{
    model_close(&plan->model);
    settings_free(&plan->settings);
    device_close(plan->device);
}
