#include "case/plan.h"

#include "case/resources.h"
#include "mesh/mapping.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MOST_CELLS_VALIDATED_FOR_ELSEWHERE (INT64_C(1) << 28)

bool plan_read_case(struct plan *plan, const struct case_request *request, struct error *error)
{
    *plan = (struct plan){.context = request->context, .request = *request};
    const struct settings_request keys = {request->path, request->overrides, device_names,
                                          halo_mode_names(), request->open_ended};
    return settings_load(plan->context, &plan->settings, &keys, error);
}

double plan_steps_in_span(const struct plan *plan)
{
    const struct span every = plan->settings.update_every;
    if (plan->dt == 0.0)
        return 1.0;
    const double steps = every.kind == SPAN_STEPS ? (double)every.steps : every.seconds / plan->dt;
    return steps < 1.0 + 1e-12 ? 1.0 : steps;
}

struct integrator_setup plan_integrator(const struct plan *plan)
{
    return (struct integrator_setup){.scheme = plan->settings.scheme,
                                     .problem = &plan->model.problem,
                                     .validation = &plan->validation,
                                     .tile = plan->tile,
                                     .how = plan->stepping,
                                     .deepest = plan->deepest,
                                     .dt = plan->dt,
                                     .start_seconds = plan->start_seconds,
                                     .tolerance = plan->settings.tolerance,
                                     .steps_in_span = plan_steps_in_span(plan),
                                     .gives_fluxes = plan->settings.output_fields & OUTPUT_FLUXES};
}

static struct blocking blocking_of(const struct plan *plan)
{
    const struct integrator_ops *ops = plan->settings.scheme->ops;
    const struct integrator_setup setup = plan_integrator(plan);
    return ops->blocking ? ops->blocking(&setup, plan->device_kind) : (struct blocking){1, 1};
}

int plan_pass(const struct plan *plan)
{
    return blocking_of(plan).pass;
}

struct output_arrays plan_output_arrays(const struct plan *plan)
{
    const struct settings *settings = &plan->settings;
    const bool deep = problem_has_deep_layer(&plan->model.problem);
    const int fields = __builtin_popcount(settings->output_fields) + deep;
    const int history = deep + problem_follows_state(&plan->model.problem) +
                        (problem_changes(&plan->model.problem) && plan_steps_in_span(plan) > 1.0);
    const int years = settings->steady_within > 0.0 ? 2 : 0; /* this one's sum, and the last's */
    return (struct output_arrays){(settings->average ? 1 + fields : 0) + years, fields, history};
}

int64_t plan_fit_depth(const struct plan *plan, int64_t wanted, const char *key)
{
    const struct grid *grid = plan->model.grid;
    if (plan->settings.scheme->ops->whole_rows) {
        if (key && wanted > 1)
            notice(plan->context,
                   "%s: lowered from %" PRId64 " to 1, the only depth of this scheme and model",
                   key, wanted);
        return 1;
    }
    int64_t most = layout_deepest_halo(grid, plan->model.layout);
    /* Without neighbours nothing is exchanged, and a deeper halo would only take memory. */
    if (most == INT64_MAX)
        most = max64(blocking_of(plan).depth, max64(grid->cells[AXIS_X], grid->cells[AXIS_Y]));
    if (key && wanted > most)
        notice(plan->context,
               "%s: lowered from %" PRId64 " to %" PRId64 ", to fit the smallest tile", key, wanted,
               most);
    return min64(wanted, most);
}

static void choose_depth(struct plan *plan)
{
    const int64_t wanted = plan->settings.depth;
    const int64_t depth = wanted ? plan_fit_depth(plan, wanted, "parallel.depth")
                                 : plan_fit_depth(plan, blocking_of(plan).depth, NULL);
    plan->stepping.depth = depth;
    struct depths *tried = &plan->auto_depths;
    if (!wanted && depth > 1)
        tried->each[tried->count++] = depth / 2;
    tried->each[tried->count++] = depth;
    if (!wanted && plan_fit_depth(plan, 2 * depth, NULL) > depth)
        tried->each[tried->count++] = plan_fit_depth(plan, 2 * depth, NULL);
    plan->deepest = plan->stepping.mode == &halo_auto ? tried->each[tried->count - 1] : depth;
}

void plan_adopt(struct plan *plan, struct stepping how)
{
    struct settings *settings = &plan->settings;
    const int64_t *layout = plan->model.layout;
    plan->stepping = how;
    if (how.mode->between_nodes && plan->context->nodes > 1)
        notice(plan->context, "%s", how.mode->between_nodes);
    settings_resolve(settings, "parallel.device", device_names[plan->device_kind]);
    settings_resolve(settings, "parallel.halo", plan->stepping.mode->name);
    settings_resolve(settings, "parallel.memory", memory_names[how.memory]);
    settings_resolve(settings, "parallel.depth",
                     label_format("%" PRId64, plan->stepping.depth).chars);
    settings_resolve(settings, "parallel.layout",
                     label_format("%" PRId64 "x%" PRId64, layout[AXIS_X], layout[AXIS_Y]).chars);
}

static void choose_tile(struct plan *plan)
{
    const struct model *model = &plan->model;
    plan->tile = tile_of(model->grid, model->layout, 0);
    if (plan->elsewhere)
        return;
    plan->tile_ranks = mapping_choose(model->grid, model->layout, plan->context->node_of);
    plan->tile = mapping_tile(model->grid, model->layout, plan->tile_ranks, plan->context->rank);
}

static bool validate(struct plan *plan, struct error *error)
{
    const int64_t most_cells = plan->elsewhere ? MOST_CELLS_VALIDATED_FOR_ELSEWHERE : INT64_MAX;
    return model_validate(&plan->model, most_cells, plan->date_is_open, &plan->validation, error) &&
           model_check_points(&plan->model, error);
}

/* A checkpoint has the checksum of the first validation, which every launch can repeat. */
bool plan_set_date(struct plan *plan, double start_seconds, struct error *error)
{
    const uint64_t checksum = plan->validation.checksum;
    const bool was_open = plan->date_is_open;
    plan->start_seconds = start_seconds;
    plan->date_is_open = false;
    model_set_start(&plan->model, start_seconds);
    const bool ok = !was_open || validate(plan, error);
    plan->validation.checksum = checksum;
    return ok;
}

bool plan_make(struct plan *plan, int64_t ranks, struct error *error)
{
    const struct context *context = plan->context;
    plan->elsewhere = ranks > 0;
    plan->ranks = plan->elsewhere ? ranks : context->size;
    if (!model_open(context, &plan->model, &plan->settings, plan->request.inputs, plan->ranks,
                    error) ||
        !resources_choose_device(plan, error))
        return false;
    choose_tile(plan);
    plan->stepping.reference = plan->settings.reference_kernel;
    plan->stepping.overlap = plan->settings.overlap;

    /* If even the fewest arrays cannot fit, the long walk over the grid is spared. */
    plan->deepest = 1;
    if (!plan->elsewhere && !resources_check_memory(plan, error))
        return false;
    plan->date_is_open = plan->date_is_open && model_follows_date(&plan->model);
    if (!validate(plan, error))
        return false;
    (void)problem_warn_of_skew(&plan->model.problem, &plan->validation);
    if (plan->validation.sampled)
        notice(context,
               "this grid is too large to walk here: its fields and step come from a sample");

    choose_depth(plan);
    plan_adopt(plan, plan->stepping);
    if (!resources_check_memory(plan, error))
        return false;
    if (!plan->elsewhere && !plan->caller_warns)
        resources_warn(plan);
    return true;
}

void plan_free(struct plan *plan)
{
    free(plan->tile_ranks);
    model_close(&plan->model);
    settings_free(&plan->settings);
    if (!plan->borrows_device)
        device_close(plan->device);
}
