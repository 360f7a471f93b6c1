#include "compare/entries.h"

#include "run/resources.h"

#include <stdlib.h>

static void list_names(const struct compare_request *request, enum device_kind device,
                       const char *names[MOST_LISTED + 1])
{
    int count = 0;
    for (int k = 0; request->modes && request->modes[k]; k++)
        names[count++] = request->modes[k];
    for (int m = 0; !request->modes && m < HALO_MODES; m++)
        if (halo_modes[m] != &halo_auto && halo_is_meant_for(halo_modes[m], device))
            names[count++] = halo_modes[m]->name;
    names[count] = NULL;
}

static void add_trial(struct contest *contest, struct trial trial)
{
    contest->trials = reallocate(contest->trials, (size_t)contest->count + 1, sizeof trial);
    contest->trials[contest->count++] = trial;
}

static struct counts list_depths(const struct plan *plan, const struct compare_request *request)
{
    if (!request->depths.count)
        return (struct counts){1, {plan->stepping.depth}};
    struct counts depths = {0};
    for (int k = 0; k < request->depths.count; k++) {
        const int64_t depth = plan_fit_depth(plan, request->depths.each[k], "--depths");
        if (!depths.count || depth > depths.each[depths.count - 1])
            depths.each[depths.count++] = depth;
    }
    return depths;
}

static bool take_mode(struct plan *plan, const char *name, struct error *error)
{
    const int index = text_find(name, halo_mode_names());
    if (index >= 0)
        return resources_take_mode(plan, halo_modes[index], error);
    const char *nearest = text_nearest(name, halo_mode_names());
    return nearest ? error_set(error, "there is no such mode; did you mean '%s'?", nearest)
                   : error_set(error, "there is no such mode; `halocline info` lists them");
}

struct depths entries_auto_depths(const struct trial *trial, const struct plan *plan,
                                  const struct compare_request *request)
{
    return request->depths.count ? (struct depths){1, {trial->how.depth}} : plan->auto_depths;
}

/* With arrays that are at least `depth` deep. Returns the deepest of the trials that fit. */
static int64_t check_memory(struct contest *contest, struct plan *plan,
                            const struct compare_request *request, int64_t depth)
{
    int64_t deepest = 1;
    for (struct trial *trial = contest->trials; trial < contest->trials + contest->count; trial++) {
        if (!trial_ran(trial))
            continue;
        const struct depths tried = entries_auto_depths(trial, plan, request);
        const int64_t own = trial->tuned ? tried.each[tried.count - 1] : trial->how.depth;
        plan->stepping = trial->how;
        plan_lay_out(plan, max64(depth, own));
        struct error why;
        if (resources_check_memory(plan, &why))
            deepest = max64(deepest, own);
        else
            trial->reason = text_copy(why.message);
    }
    return deepest;
}

void entries_list(struct contest *contest, struct plan *plan, const struct compare_request *request)
{
    const struct box tile = tile_of(plan->model.grid, plan->model.layout, 0).cells;
    const struct operator_kind kind = plan->survey.kind;
    *contest = (struct contest){
        .cells = {plan->model.grid->cells[AXIS_X], plan->model.grid->cells[AXIS_Y]},
        .layout = {plan->model.layout[AXIS_X], plan->model.layout[AXIS_Y]},
        .tile = {box_width(tile), box_height(tile)},
        .form = plan_form(plan),
        .steps_per_pass =
            plan->stepping.reference || settings_in_bands(&plan->settings)
                ? 1
                : device_sweep_shape(plan->device_kind, kind.form, kind.forced).steps};
    const struct counts depths = list_depths(plan, request);
    const char *names[MOST_LISTED + 1];
    list_names(request, plan->device_kind, names);
    plan->stepping.link = request->link;
    for (const char *const *name = names; *name; name++) {
        struct error why;
        const bool usable = take_mode(plan, *name, &why);
        for (int d = 0; d < depths.count; d++) {
            plan->stepping.depth = depths.each[d];
            add_trial(contest, (struct trial){.name = *name,
                                              .how = plan->stepping,
                                              .tuned = usable && plan->stepping.mode == &halo_auto,
                                              .reason = usable ? NULL : text_copy(why.message)});
        }
    }
    const int64_t deepest = check_memory(contest, plan, request, 1);
    plan_lay_out(plan, check_memory(contest, plan, request, deepest));
}

void entries_list_unplanned(struct contest *contest, const struct compare_request *request,
                            enum device_kind device, int64_t side, const char *reason)
{
    *contest = (struct contest){.tile = {side, side}};
    const char *names[MOST_LISTED + 1];
    list_names(request, device, names);
    for (const char *const *name = names; *name; name++)
        add_trial(contest, (struct trial){.name = *name, .reason = text_copy(reason)});
}

void entries_free(struct contest *contest)
{
    for (int k = 0; k < contest->count; k++)
        free(contest->trials[k].reason);
    free(contest->trials);
}
