#include "run/history.h"

static void list(struct restart_variables *variables, enum history which)
{
    static const char *const names[HISTORIES][2] = {
        {"update", "start"}, {"update", "trend"}, {"deep", "state"}};
    const struct array *array = integrator_history(variables->state->integrator, which);
    if (array)
        restart_variables_add(variables, names[which][0], names[which][1], NULL, array);
}

/* Where a span begins, its start is the state. */
void history_list_variables(struct restart_variables *variables)
{
    const struct state *state = variables->state;
    const struct updater *updater = state->integrator->updater;
    if (updater && updater_span_of(updater, state->step).first < state->step)
        list(variables, HISTORY_START);
    list(variables, HISTORY_TREND);
    list(variables, HISTORY_DEEP);
}

bool history_start(struct state *state, const struct restart_source *start, struct error *error)
{
    struct restart_variables variables = {.state = state};
    if (start && start->resumed) {
        history_list_variables(&variables);
        return restart_variables_restore(&variables, start) ||
               error_set(error, "%s lacks an array that the fields of this case need",
                         start->state_path);
    }
    list(&variables, HISTORY_DEEP);
    return variables.count == 0 ||
           (start && start->state_path && restart_variables_inherit(&variables, start)) ||
           integrator_start_deep_layer(state->integrator, error);
}
