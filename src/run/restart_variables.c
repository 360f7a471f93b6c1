#include "run/restart_variables.h"

#include <stdlib.h>

void restart_variables_add(struct restart_variables *variables, const char *group, const char *name,
                           double *number, const struct array *array)
{
    if (variables->count == MOST_RESTART_VARIABLES)
        fail("internal error: too much to carry in a checkpoint");
    variables->item[variables->count++] =
        (struct restart_variable){label_format("%s.%s", group, name), number, array};
}

static char *stored(const struct restart_variable *item, const struct restart_source *start)
{
    return lines_value(
        start->header.text[item->array ? CHECKPOINT_RESTART_ARRAYS : CHECKPOINT_RESTART_NUMBERS],
        item->name.chars);
}

static void restore_array(const struct restart_variable *item, struct state *state,
                          const struct restart_source *start)
{
    const struct plan *plan = state->plan;
    double *values = allocate((size_t)box_cells(plan->tile.cells), sizeof(double));
    struct error error;
    if (!checkpoint_read_array(start->context, start->state_path, &start->header, item->name.chars,
                               plan->tile.cells, values, &error))
        fail("%s has changed while it was being read: %s", start->state_path, error.message);
    state_put(state, item->array, values);
    free(values);
}

bool restart_variables_inherit(const struct restart_variables *variables,
                               const struct restart_source *start)
{
    const struct restart_variable *end = variables->item + variables->count;
    bool whole = true;
    for (const struct restart_variable *item = variables->item; whole && item < end; item++) {
        char *value = stored(item, start);
        whole = value != NULL;
        free(value);
    }
    for (const struct restart_variable *item = variables->item; whole && item < end; item++) {
        char *value = stored(item, start);
        if (item->array)
            restore_array(item, variables->state, start);
        else
            *item->number = strtod(value, NULL);
        free(value);
    }
    return whole;
}

bool restart_variables_restore(const struct restart_variables *variables,
                               const struct restart_source *start)
{
    return start->resumed && restart_variables_inherit(variables, start);
}

char *restart_variables_numbers(const struct restart_variables *variables)
{
    struct text text = {0};
    for (int k = 0; k < variables->count; k++)
        if (variables->item[k].number)
            text_add(&text, "%s = %.17g\n", variables->item[k].name.chars,
                     *variables->item[k].number);
    return text_take(&text);
}

static const char *fetch_array(const void *closure, int index, double *values)
{
    const struct restart_variables *variables = closure;
    for (int k = 0; k < variables->count; k++)
        if (variables->item[k].array && index-- == 0) {
            state_get(variables->state, variables->item[k].array, values);
            return variables->item[k].name.chars;
        }
    return NULL;
}

struct checkpoint_arrays restart_variables_arrays(const struct restart_variables *variables)
{
    struct checkpoint_arrays arrays = {.fetch = fetch_array, .closure = variables};
    for (int k = 0; k < variables->count; k++)
        arrays.count += variables->item[k].array != NULL;
    return arrays;
}
