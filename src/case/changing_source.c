#include "case/changing_source.h"

#include "case/cell_places.h"
#include "formula/split.h"

#include <stdlib.h>

struct split_source {
    struct source source;
    struct source *at_start;
    struct formula *formula; /* which that owns */
    const struct names *names;
    struct formula_split split; /* its formulas of place have gone to the inputs */
    struct changing changing;
};

static struct split_source *owner_of(const struct changing *changing)
{
    return (struct split_source *)((char *)changing - offsetof(struct split_source, changing));
}

static bool fill(struct source *source, const struct window *window, double *values,
                 uint8_t *points, struct error *error)
{
    struct source *at_start = ((struct split_source *)source)->at_start;
    if (!at_start->name && source->name)
        at_start->name = text_copy(source->name);
    return at_start->fill(at_start, window, values, points, error);
}

static bool prepare(struct source *source, struct box box, struct error *error)
{
    struct source *at_start = ((struct split_source *)source)->at_start;
    return at_start->prepare(at_start, box, error);
}

static void destroy(struct source *source)
{
    struct split_source *self = (struct split_source *)source;
    for (int k = 0; k < self->changing.input_count; k++)
        source_free(self->changing.inputs[k].of_place);
    formula_split_free(&self->split);
    source_free(self->at_start);
}

static void numbers_at(const struct changing *changing, double seconds, double *numbers)
{
    const struct split_source *self = owner_of(changing);
    for (int k = 0; k < self->split.number_count; k++) {
        names_set_time(self->names, self->split.numbers[k], seconds);
        numbers[k] = formula_number(self->split.numbers[k]);
    }
}

static void describe(struct split_source *self, struct names *names)
{
    struct formula_split *split = &self->split;
    self->changing = (struct changing){split->program, split->length, split->input_count,
                                       .numbers_at = numbers_at};
    for (int k = 0; k < split->input_count; k++) {
        struct split_input *input = &split->inputs[k];
        if (input->of_place)
            self->changing.inputs[k].of_place = formula_source(input->of_place, names);
        else
            self->changing.inputs[k].timeline = names->each[input->name].timeline;
        input->of_place = NULL;
    }
    for (int d = 0; d < names->count + BUILT_INS; d++) {
        struct named_data *data = &names->each[d];
        if (data->kind == NAME_MAP || !formula_uses_name(self->formula, d))
            continue;
        data->is_followed = true;
        *(data->kind == NAME_STATE ? &self->changing.follows_state : &self->changing.follows_time) =
            true;
    }
}

struct source *changing_source(struct formula *formula, struct names *names, struct error *error)
{
    struct split_source *self = allocate(1, sizeof *self);
    self->formula = formula;
    self->names = names;
    self->at_start = formula_source(formula, names);
    self->source = *self->at_start;
    self->source.fill = fill;
    self->source.prepare = prepare;
    self->source.destroy = destroy;
    self->source.changing = &self->changing;
    if (!formula_split(formula, &self->split, error)) {
        source_free(&self->source);
        return NULL;
    }
    describe(self, names);
    return &self->source;
}

void changing_source_probe(const struct source *source, double seconds, struct probe *probe)
{
    static const double made_up[] = {1.0, 0.0, 0.37, 15.0, 288.0, -5.0, 0.81};
    const struct split_source *self = (const struct split_source *)source;
    const struct grid *grid = self->names->grid;
    int64_t index[AXES][PROBE_SIDE];
    double centre[AXES][PROBE_SIDE];
    for (enum axis axis = AXIS_X; axis < AXES; axis++)
        for (int k = 0; k < PROBE_SIDE; k++) {
            index[axis][k] = (grid->cells[axis] - 1) * k / (PROBE_SIDE - 1);
            centre[axis][k] = grid_centre(grid, axis, index[axis][k]);
        }
    double values[PROBE_CELLS + COUNT_OF(made_up)];
    for (int k = 0; k < COUNT_OF(values); k++)
        values[k] = made_up[k % COUNT_OF(made_up)];
    const int count = self->names->count + BUILT_INS;
    const double **data = allocate((size_t)count, sizeof *data);
    for (int d = 0; d < count; d++)
        data[d] = values + d % COUNT_OF(made_up);
    struct formula_window window = {PROBE_SIDE,     PROBE_SIDE,     index[AXIS_X], index[AXIS_Y],
                                    centre[AXIS_X], centre[AXIS_Y], .data = data};
    struct cell_places places = {0};
    if (grid->metric)
        cell_places_spread(&places, grid, &window);
    struct error error;
    names_set_time(self->names, self->formula, seconds);
    if (!formula_evaluate(self->formula, &window, probe->cells, NULL, &error))
        fail("internal error: %s", error.message); /* the validation has found every point() */
    free((void *)data);
    cell_places_free(&places);
    probe->number_count = self->split.number_count;
    numbers_at(&self->changing, seconds, probe->numbers);
}
