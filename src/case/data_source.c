#include "case/data_source.h"

#include "case/cell_places.h"

#include <stdlib.h>

struct remapped {
    struct source source;
    struct timeline timeline;
    struct dataset *dataset;
    const struct names *names;
};

static struct remapped *owner_of(const struct timeline *timeline)
{
    return (struct remapped *)((char *)timeline - offsetof(struct remapped, timeline));
}

static struct map_pair pair_at(const struct timeline *timeline, double seconds)
{
    const struct remapped *self = owner_of(timeline);
    return time_axis_pair(dataset_time_axis(self->dataset), names_years(self->names, seconds));
}

static struct timeline_reader *open_reader(struct timeline *timeline, const struct window *window)
{
    const struct remapped *self = owner_of(timeline);
    return dataset_reader(self->dataset, self->names->grid, window);
}

static bool remap_at_start(const struct remapped *self, const struct window *window, double *values,
                           struct error *error)
{
    const struct map_pair pair = pair_at(&self->timeline, 0.0);
    dataset_select_map(self->dataset, pair.share == 1.0 ? pair.second : pair.first);
    if (!dataset_remap(self->dataset, self->names->grid, window, values, error))
        return false;
    if (pair.share == 0.0 || pair.share == 1.0)
        return true;
    double *second = allocate((size_t)box_cells(window->box), sizeof *second);
    dataset_select_map(self->dataset, pair.second);
    const bool ok = dataset_remap(self->dataset, self->names->grid, window, second, error);
    for (int64_t k = 0; ok && k < box_cells(window->box); k++)
        values[k] += pair.share * (second[k] - values[k]);
    free(second);
    return ok;
}

static bool fill_remapped(struct source *source, const struct window *window, double *values,
                          uint8_t *points, struct error *error)
{
    (void)points;
    const struct remapped *self = (struct remapped *)source;
    return (dataset_time_axis(self->dataset)
                ? remap_at_start(self, window, values, error)
                : dataset_remap(self->dataset, self->names->grid, window, values, error)) ||
           source_blame(source, error);
}

struct named_data named_dataset(const char *name, struct dataset *dataset,
                                const struct names *names)
{
    struct remapped *self = allocate(1, sizeof *self);
    *self = (struct remapped){
        {.fill = fill_remapped, .varies_along_rows = true, .may_be_missing = true},
        {pair_at, open_reader, &self->source},
        dataset,
        names};
    const bool changes = dataset && dataset_time_axis(dataset);
    return (struct named_data){.name = name,
                               .kind = changes ? NAME_CHANGING_MAP : NAME_MAP,
                               .source = &self->source,
                               .timeline = changes ? &self->timeline : NULL};
}

struct first_state {
    struct source source;
    struct source *const *initial;
};

static bool fill_first_state(struct source *source, const struct window *window, double *values,
                             uint8_t *points, struct error *error)
{
    struct source *initial = *((struct first_state *)source)->initial;
    return initial->fill(initial, window, values, points, error);
}

static bool prepare_first_state(struct source *source, struct box box, struct error *error)
{
    struct source *initial = *((struct first_state *)source)->initial;
    return initial->prepare(initial, box, error);
}

void names_add_built_ins(struct names *names, struct source *const *initial)
{
    struct first_state *state = allocate(1, sizeof *state);
    *state =
        (struct first_state){{.fill = fill_first_state, .prepare = prepare_first_state}, initial};
    struct named_data *each = names->each + names->count;
    each[BUILT_IN_TIME] = (struct named_data){.name = "t", .kind = NAME_NUMBER};
    each[BUILT_IN_YEAR] = (struct named_data){.name = "year", .kind = NAME_NUMBER};
    each[BUILT_IN_STATE] =
        (struct named_data){.name = "u", .kind = NAME_STATE, .source = &state->source};
}

void names_set_time(const struct names *names, struct formula *formula, double seconds)
{
    const double year = (double)names->start_year + names_years(names, seconds);
    double *numbers = allocate((size_t)names->count + BUILT_INS, sizeof *numbers);
    for (int d = 0; d < names->count; d++)
        if (names->each[d].kind == NAME_NUMBER)
            numbers[d] = year_table_at(&names->each[d].table, year);
    numbers[names->count + BUILT_IN_TIME] = seconds;
    numbers[names->count + BUILT_IN_YEAR] = year;
    formula_set_numbers(formula, numbers);
    free(numbers);
}

static void forget_values(struct named_data *data)
{
    free(data->values);
    data->values = NULL;
    data->room = 0;
}

void names_free(struct names *names)
{
    for (int d = 0; names->each && d < names->count + BUILT_INS; d++) {
        forget_values(&names->each[d]);
        source_free(names->each[d].source);
        year_table_free(&names->each[d].table);
    }
    free(names->each);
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
    const struct names *names;
    const double **values; /* of each name */
};

static bool fill_evaluated(struct source *source, const struct window *w, double *values,
                           uint8_t *points, struct error *error)
{
    const struct evaluated *self = (struct evaluated *)source;
    for (int d = 0; d < self->names->count + BUILT_INS; d++) {
        if (formula_uses_data(self->formula, d) && !look_up(&self->names->each[d], w, error))
            return false;
        self->values[d] = self->names->each[d].values;
    }
    struct formula_window window = {.width = box_width(w->box),
                                    .height = box_height(w->box),
                                    .column = w->column,
                                    .row = w->row,
                                    .x = w->x,
                                    .y = w->y,
                                    .data = self->values};
    const struct grid *grid = self->names->grid;
    struct cell_places places = {0};
    const bool ok = (!grid->metric || !formula_may_vary(self->formula, AXIS_X) ||
                     cell_places_find(&places, grid, w, &window, error)) &&
                    formula_evaluate(self->formula, &window, values, points, error);
    cell_places_free(&places);
    return ok || source_blame(source, error);
}

static bool prepare_evaluated(struct source *source, struct box box, struct error *error)
{
    const struct evaluated *self = (struct evaluated *)source;
    names_set_time(self->names, self->formula, 0.0);
    for (int d = 0; d < self->names->count + BUILT_INS; d++) {
        struct named_data *data = &self->names->each[d];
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

struct formula *names_compile(const struct names *names, const char *text, struct error *error)
{
    const size_t count = (size_t)names->count + BUILT_INS;
    const char **words = allocate(count + 1, sizeof *words);
    enum name_kind *kinds = allocate(count, sizeof *kinds);
    for (size_t d = 0; d < count; d++) {
        words[d] = names->each[d].name;
        kinds[d] = names->each[d].kind;
    }
    struct formula *formula = formula_compile(text, names->grid, words, kinds, error);
    free((void *)words);
    free(kinds);
    return formula;
}

struct source *formula_source(struct formula *formula, struct names *names)
{
    struct evaluated *self = allocate(1, sizeof *self);
    *self =
        (struct evaluated){.source = {.fill = fill_evaluated,
                                      .prepare = prepare_evaluated,
                                      .destroy = destroy_evaluated,
                                      .varies_along_rows = formula_may_vary(formula, AXIS_X),
                                      .same_in_all_rows = !formula_may_vary(formula, AXIS_Y),
                                      .has_points = formula_has_points(formula)},
                           .formula = formula,
                           .names = names,
                           .values = allocate((size_t)names->count + BUILT_INS, sizeof(double *))};
    for (int d = 0; d < names->count + BUILT_INS; d++) {
        names->each[d].in_a_formula |= formula_uses_name(formula, d);
        self->source.may_be_missing |= formula_uses_data(formula, d);
    }
    return &self->source;
}
