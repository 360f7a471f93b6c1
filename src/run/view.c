#include "run/view.h"

#include "model/climate.h"

#include <math.h>
#include <stdlib.h>

static const struct snapshot_field styles[OBSERVABLES] = {
    [OBSERVE_STATE] = {.name = "state"},
    [OBSERVE_ALBEDO] = {"albedo", "planetary albedo", "1"},
    [OBSERVE_INSOLATION] = {"insolation", "incoming sunlight", "W m-2"},
    [OBSERVE_NET_RADIATION] = {"net_radiation", "absorbed sunlight less outgoing radiation",
                               "W m-2"},
    [OBSERVE_ICE] = {.name = "ice"},
};

static bool is_extra(const struct settings *settings, int what)
{
    const int bit = text_find(styles[what].name, output_field_names);
    return bit >= 0 && settings->output_fields >> bit & 1;
}

void view_arrays(const struct settings *settings, int *on_device, int *on_host)
{
    *on_host = 0;
    for (int what = 0; what < OBSERVABLES; what++)
        *on_host += is_extra(settings, what);
    *on_device = settings->average ? 1 + *on_host : 0;
}

void view_carry(struct view *view, struct carried *carried)
{
    if (!view->state->plan->settings.average)
        return;
    carried_add(carried, "average", "from", &view->from, NULL);
    for (int what = 0; what < view->count; what++) {
        carried_add(carried, "total", styles[what].name, &view->sum[what].total, NULL);
        if (view->sum[what].cells)
            carried_add(carried, "sum", styles[what].name, NULL, view->sum[what].cells);
    }
}

void view_open(struct view *view, struct state *state, const struct origin *origin)
{
    const struct plan *plan = state->plan;
    *view = (struct view){.state = state,
                          .count = plan->model.climate ? OBSERVABLES : 1,
                          .from = (double)state->step};
    for (int what = 0; what < view->count; what++) {
        if (is_extra(&plan->settings, what))
            view->host[what] = allocate((size_t)box_cells(plan->tile.cells), sizeof(double));
        if (!plan->settings.average)
            continue;
        view->sum[what] = (struct running_sum){.what = what, .next = state->sums};
        state->sums = &view->sum[what];
        if (what == OBSERVE_STATE || view->host[what]) {
            state_allocate(state, &view->cells[what]);
            view->sum[what].cells = &view->cells[what];
        }
    }
    struct carried carried = {.state = state};
    view_carry(view, &carried);
    if (!carried_restore(&carried, origin) && carried.count && state->step > 0)
        notice("%s has no running sums for these fields, so the next average begins there",
               origin->state_path);
}

void view_close(struct view *view)
{
    for (int what = 0; what < view->count; what++) {
        array_release(&view->cells[what], view->state->plan->device);
        free(view->host[what]);
    }
}

static double steps_summed(const struct view *view)
{
    return view->state->plan->settings.average ? (double)view->state->step - view->from : 0.0;
}

void view_begin_average(struct view *view)
{
    view->from = (double)view->state->step;
    for (int what = 0; what < view->count; what++) {
        view->sum[what].total = 0.0;
        if (view->sum[what].cells)
            state_clear(view->state, view->sum[what].cells);
    }
}

const char *view_titles(const struct plan *plan)
{
    return plan->model.climate ? ",albedo,insolation,imbalance,ice_area,co2" : "";
}

/* Brings the field to the host if it is written. Returns its sum over the cells, by area. */
static double take_field(struct view *view, enum observable what)
{
    struct state *state = view->state;
    const double steps = steps_summed(view);
    double total = view->sum[what].total;
    const struct array *array =
        steps > 0.0
            ? &view->cells[what]
            : implicit_observe(state->solver, what, plan_seconds(state->plan, state->step), &total);
    double *host = view->host[what];
    if (host)
        state_get(state, array, host);
    for (int64_t k = 0; host && k < box_cells(state->plan->tile.cells); k++)
        host[k] = state->in_use && !state->in_use[k] ? NAN : host[k] / fmax(1.0, steps) + 0.0;
    return total / fmax(1.0, steps);
}

char *view_take(struct view *view, struct snapshot *snapshot)
{
    struct state *state = view->state;
    const struct plan *plan = state->plan;
    const double steps = steps_summed(view);
    snapshot->has_bounds = plan->settings.average;
    snapshot->averaged_seconds = steps * plan->dt;
    if (steps > 0.0)
        state_copy_mean_to_host(state, &view->cells[OBSERVE_STATE], steps);
    else
        state_copy_to_host(state);
    if (!plan->model.climate)
        return text_copy("");

    double total[OBSERVABLES] = {0.0};
    for (int what = OBSERVE_ALBEDO; what < OBSERVABLES; what++) {
        total[what] = take_field(view, what);
        if (view->host[what]) {
            snapshot->fields[snapshot->field_count] = styles[what];
            snapshot->fields[snapshot->field_count++].values = view->host[what];
        }
    }
    const double area = state_area(state);
    const double middle = plan_seconds(plan, state->step) - 0.5 * snapshot->averaged_seconds;
    return text_format(",%.17g,%.17g,%.17g,%.17g,%.17g", total[OBSERVE_ALBEDO] / area,
                       total[OBSERVE_INSOLATION] / area, total[OBSERVE_NET_RADIATION] / area,
                       total[OBSERVE_ICE], climate_co2(plan->model.climate, middle));
}
