#include "run/carried.h"

#include <stdlib.h>

void carried_add(struct carried *carried, const char *group, const char *name, double *number,
                 const struct array *array)
{
    if (carried->count == MOST_CARRIED)
        fail("internal error: too much to carry in a checkpoint");
    carried->item[carried->count++] =
        (struct carried_item){label_format("%s.%s", group, name), number, array};
}

static char *stored(const struct carried_item *item, const struct origin *origin)
{
    return lines_value(
        origin->header.text[item->array ? CHECKPOINT_ARRAYS_CARRIED : CHECKPOINT_NUMBERS_CARRIED],
        item->name.chars);
}

static void restore_array(const struct carried_item *item, struct state *state,
                          const struct origin *origin)
{
    const struct plan *plan = state->plan;
    double *values = allocate((size_t)box_cells(plan->tile.cells), sizeof(double));
    struct error error;
    if (!checkpoint_read_array(origin->state_path, &origin->header, item->name.chars,
                               plan->tile.cells, values, &error))
        fail("%s has changed while it was being read: %s", origin->state_path, error.message);
    state_put(state, item->array, values);
    free(values);
}

bool carried_restore(const struct carried *carried, const struct origin *origin)
{
    const struct carried_item *end = carried->item + carried->count;
    bool whole = origin->resumed;
    for (const struct carried_item *item = carried->item; whole && item < end; item++) {
        char *value = stored(item, origin);
        whole = value != NULL;
        free(value);
    }
    for (const struct carried_item *item = carried->item; whole && item < end; item++) {
        char *value = stored(item, origin);
        if (item->array)
            restore_array(item, carried->state, origin);
        else
            *item->number = strtod(value, NULL);
        free(value);
    }
    return whole;
}

char *carried_numbers(const struct carried *carried)
{
    struct text text = {0};
    for (int k = 0; k < carried->count; k++)
        if (carried->item[k].number)
            text_add(&text, "%s = %.17g\n", carried->item[k].name.chars, *carried->item[k].number);
    return text_take(&text);
}

static const char *fetch_array(const void *context, int index, double *values)
{
    const struct carried *carried = context;
    for (int k = 0; k < carried->count; k++)
        if (carried->item[k].array && index-- == 0) {
            state_get(carried->state, carried->item[k].array, values);
            return carried->item[k].name.chars;
        }
    return NULL;
}

struct checkpoint_arrays carried_arrays(const struct carried *carried)
{
    struct checkpoint_arrays arrays = {.fetch = fetch_array, .context = carried};
    for (int k = 0; k < carried->count; k++)
        arrays.count += carried->item[k].array != NULL;
    return arrays;
}
