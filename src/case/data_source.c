#include "case/data_source.h"

#include <stdlib.h>
#include <string.h>

struct remapped {
    struct source source;
    struct dataset *dataset;
    const struct grid *grid;
};

static bool fill_remapped(struct source *source, const struct window *w, double *values,
                          uint8_t *points, struct error *error)
{
    (void)points;
    const struct remapped *self = (struct remapped *)source;
    const bool ok = w->wall == SIDES
                        ? dataset_remap(self->dataset, self->grid, w->column, box_width(w->box),
                                        w->row, box_height(w->box), values, error)
                        : dataset_remap_wall(self->dataset, self->grid, w->wall,
                                             w->wall <= EAST ? w->row : w->column,
                                             box_cells(w->box), values, error);
    return ok || source_blame(source, error);
}

struct source *dataset_source(struct dataset *dataset, const struct grid *grid)
{
    struct remapped *self = allocate(1, sizeof *self);
    *self = (struct remapped){
        {.fill = fill_remapped, .varies_along_rows = true, .may_be_missing = true}, dataset, grid};
    return &self->source;
}

static void forget_values(struct named_data *data)
{
    free(data->values);
    data->values = NULL;
    data->room = 0;
}

void named_data_free(struct named_data *data)
{
    forget_values(data);
    source_free(data->source);
}

static bool look_up(struct named_data *data, const struct window *window, struct error *error)
{
    if (data->values && box_equals(data->window.box, window->box) &&
        data->window.wall == window->wall)
        return true;
    data->window = *window;
    if (box_cells(window->box) > data->room) {
        data->room = box_cells(window->box);
        data->values = reallocate(data->values, (size_t)data->room, sizeof(double));
    }
    if (data->source->fill(data->source, window, data->values, NULL, error))
        return true;
    forget_values(data);
    return false;
}

struct evaluated {
    struct source source;
    struct formula *formula;
    struct named_data *data;
    int count;
    const double **values; /* of each name */
};

static bool fill_evaluated(struct source *source, const struct window *w, double *values,
                           uint8_t *points, struct error *error)
{
    const struct evaluated *self = (struct evaluated *)source;
    for (int d = 0; d < self->count; d++) {
        if (formula_uses_data(self->formula, d) && !look_up(&self->data[d], w, error))
            return false;
        self->values[d] = self->data[d].values;
    }
    const struct formula_window window = {.width = box_width(w->box),
                                          .height = box_height(w->box),
                                          .column = w->column,
                                          .row = w->row,
                                          .x = w->x,
                                          .y = w->y,
                                          .data = self->values};
    return formula_evaluate(self->formula, &window, values, points, error) ||
           source_blame(source, error);
}

static bool prepare_evaluated(struct source *source, struct box box, struct error *error)
{
    const struct evaluated *self = (struct evaluated *)source;
    for (int d = 0; d < self->count; d++) {
        struct named_data *data = &self->data[d];
        if (!formula_uses_data(self->formula, d))
            continue;
        forget_values(data);
        if (data->source->prepare && !data->source->prepare(data->source, box, error))
            return false;
    }
    return true;
}

static void destroy_evaluated(struct source *source)
{
    formula_free(((struct evaluated *)source)->formula);
    free((void *)((struct evaluated *)source)->values);
}

struct source *formula_source(const char *text, const struct grid *grid, struct named_data *data,
                              int count, int *sole, struct error *error)
{
    const char **names = allocate((size_t)count + 1, sizeof *names);
    for (int d = 0; d < count; d++)
        names[d] = data[d].name;
    struct formula *formula = formula_compile(text, grid, names, error);
    free((void *)names);
    if (!formula)
        return NULL;
    *sole = formula_sole_data(formula);

    char *plain = formula_normalise(text);
    struct evaluated *self = allocate(1, sizeof *self);
    *self = (struct evaluated){.source = {.fill = fill_evaluated,
                                          .prepare = prepare_evaluated,
                                          .destroy = destroy_evaluated,
                                          .varies_along_rows = formula_may_vary(formula, AXIS_X),
                                          .has_points = formula_has_points(formula),
                                          .is_zero = strcmp(plain, "0") == 0},
                               .formula = formula,
                               .data = data,
                               .count = count,
                               .values = allocate((size_t)count, sizeof(double *))};
    free(plain);
    for (int d = 0; d < count; d++)
        if (formula_uses_data(formula, d))
            self->source.may_be_missing = data[d].in_a_formula = true;
    return &self->source;
}
