#include "run/output_fields.h"

#include "climate/climate.h"

#include <math.h>
#include <stdlib.h>

static const struct snapshot_field styles[OBSERVABLES] = {
    [OBSERVE_STATE] = {.name = "state"},
    [OBSERVE_ALBEDO] = {"albedo", "planetary albedo", "1"},
    [OBSERVE_INSOLATION] = {"insolation", "incoming sunlight", "W m-2"},
    [OBSERVE_NET_RADIATION] = {"net_radiation", "absorbed sunlight less outgoing radiation",
                               "W m-2"},
    [OBSERVE_BELOW] = {.name = "ice"},
    [OBSERVE_DEEP] = {"deep", "deep layer"},
    [OBSERVE_FLUX_X] = {"flux_x", "diffusive flux towards the east"},
    [OBSERVE_FLUX_Y] = {"flux_y", "diffusive flux towards the north"},
};

static bool is_extra(const struct settings *settings, int what)
{
    if (what == OBSERVE_DEEP)
        return settings->field[FIELD_DEEP_CAPACITY] != NULL;
    const int bit = text_find(styles[what].name, output_field_names);
    return bit >= 0 && settings->output_fields >> bit & 1;
}

static bool is_observed(const struct output_fields *output, int what)
{
    const struct plan *plan = output->state->plan;
    return what == OBSERVE_STATE || (what < OBSERVE_DEEP && plan->model.climate) ||
           is_extra(&plan->settings, what);
}

static void list_sums(struct output_fields *output, struct restart_variables *variables)
{
    if (!output->state->plan->settings.average)
        return;
    restart_variables_add(variables, "average", "from", &output->from, NULL);
    for (int what = 0; what < OBSERVABLES; what++) {
        if (!is_observed(output, what))
            continue;
        restart_variables_add(variables, "total", styles[what].name, &output->sum[what].total,
                              NULL);
        if (output->sum[what].cells)
            restart_variables_add(variables, "sum", styles[what].name, NULL,
                                  output->sum[what].cells);
    }
}

void output_fields_list_variables(struct output_fields *output, struct restart_variables *variables)
{
    list_sums(output, variables);
    if (output->state->plan->settings.average && output->ended != 0.0)
        restart_variables_add(variables, "average", "ended", &output->ended, NULL);
}

static double steps_summed(const struct output_fields *output)
{
    return output->state->plan->settings.average ? (double)output->state->step - output->from : 0.0;
}

static bool restore_number(struct output_fields *output, const struct restart_source *start,
                           const char *name, double *number)
{
    struct restart_variables variables = {.state = output->state};
    restart_variables_add(&variables, "average", name, number, NULL);
    return restart_variables_restore(&variables, start);
}

static void restore_sums(struct output_fields *output, const struct restart_source *start)
{
    const int64_t step = output->state->step;
    struct restart_variables variables = {.state = output->state};
    list_sums(output, &variables);
    if (!restart_variables_restore(&variables, start) && variables.count && step > 0)
        notice(start->context,
               "%s has no running sums for these fields, so the next average begins there",
               start->state_path);
    (void)restore_number(output, start, "ended", &output->ended); /* else the mean goes on */
    double from = 0.0;
    output->lacks_mean =
        step > 0 && steps_summed(output) == 0.0 && restore_number(output, start, "from", &from);
}

void output_fields_open(struct output_fields *output, struct state *state,
                        const struct restart_source *start)
{
    const struct plan *plan = state->plan;
    *output = (struct output_fields){.state = state, .from = (double)state->step};
    for (int what = 0; what < OBSERVABLES; what++) {
        if (is_extra(&plan->settings, what))
            output->host[what] = allocate((size_t)box_cells(plan->tile.cells), sizeof(double));
        if (!plan->settings.average || !is_observed(output, what))
            continue;
        output->sum[what] = (struct running_sum){.what = what, .next = state->integrator->sums};
        state->integrator->sums = &output->sum[what];
        if (what == OBSERVE_STATE || output->host[what]) {
            state_allocate(state, &output->cells[what]);
            output->sum[what].cells = &output->cells[what];
        }
    }
    restore_sums(output, start);
}

void output_fields_close(struct output_fields *output)
{
    for (int what = 0; output->state && what < OBSERVABLES; what++) {
        array_release(&output->cells[what], output->state->plan->device);
        free(output->host[what]);
    }
}

void output_fields_end_average(struct output_fields *output)
{
    output->ended = 1.0;
}

void output_fields_go_on(struct output_fields *output)
{
    if (output->ended == 0.0)
        return;
    output->ended = 0.0;
    output->from = (double)output->state->step;
    for (int what = 0; what < OBSERVABLES; what++) {
        output->sum[what].total = 0.0;
        if (output->sum[what].cells)
            state_clear(output->state, output->sum[what].cells);
    }
}

const char *output_fields_titles(const struct plan *plan)
{
    return plan->model.climate ? ",albedo,insolation,imbalance,ice_area,co2" : "";
}

/* Brings the field to the host if it is written. Returns its sum over the cells, by area. */
static double take_field(struct output_fields *output, enum observable what)
{
    struct state *state = output->state;
    const double steps = steps_summed(output);
    double total = output->sum[what].total;
    const struct array *array =
        steps > 0.0 ? &output->cells[what]
                    : integrator_observe(state->integrator, what, state->step, &total);
    double *host = output->host[what];
    if (host)
        state_get(state, array, host);
    for (int64_t k = 0; host && k < box_cells(state->plan->tile.cells); k++)
        host[k] = state->integrator->in_use && !state->integrator->in_use[k]
                      ? NAN
                      : host[k] / fmax(1.0, steps) + 0.0;
    return total / fmax(1.0, steps);
}

/* Of plain diffusion, a flux has the units of K, which the case does not give. */
static struct snapshot_field field_of(const struct output_fields *output, enum observable what)
{
    const struct model *model = &output->state->plan->model;
    struct snapshot_field field = styles[what];
    field.values = output->host[what];
    if (what >= OBSERVE_DEEP)
        field.units = what == OBSERVE_DEEP ? model->units : model->climate ? "W m-1" : NULL;
    return field;
}

char *output_fields_take(struct output_fields *output, struct snapshot *snapshot)
{
    struct state *state = output->state;
    const struct plan *plan = state->plan;
    const double steps = steps_summed(output);
    snapshot->has_bounds = plan->settings.average;
    snapshot->averaged_seconds = steps * plan->dt;
    if (steps > 0.0)
        state_copy_mean_to_host(state, &output->cells[OBSERVE_STATE], steps);
    else
        state_copy_to_host(state);
    if (steps == 0.0 && (plan->model.climate || plan->settings.output_fields))
        integrator_face_instant(state->integrator, state->step);

    double total[OBSERVABLES] = {0.0};
    for (int what = OBSERVE_ALBEDO; what < OBSERVABLES; what++) {
        if (is_observed(output, what))
            total[what] = take_field(output, what);
        if (output->host[what])
            snapshot->fields[snapshot->field_count++] = field_of(output, what);
    }
    if (!plan->model.climate)
        return text_copy("");
    const double area = state_area(state);
    const double span = snapshot->averaged_seconds;
    const double co2 =
        climate_mean_co2(plan->model.climate, plan_seconds(plan, state->step) - span, span);
    return text_format(",%.17g,%.17g,%.17g,%.17g,%.17g", total[OBSERVE_ALBEDO] / area,
                       total[OBSERVE_INSOLATION] / area, total[OBSERVE_NET_RADIATION] / area,
                       total[OBSERVE_BELOW], co2);
}
