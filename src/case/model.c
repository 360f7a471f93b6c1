#include "case/model.h"

#include "case/model_fields.h"
#include "core/collectives.h"
#include "mesh/curvilinear.h"
#include "mesh/tile.h"
#include "system/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Degrees: far hotter than any climate in Celsius, and far colder than any in kelvin. */
#define SURELY_KELVIN 150.0

static bool blame_data(const struct model *model, int index, struct error *error)
{
    char *key = text_format("data.%s", model->settings->data[index].name);
    (void)settings_blame(model->settings, key, error);
    free(key);
    return false;
}

static void add_advice(struct error *error, const char *advice)
{
    const struct error cause = *error;
    error_write(error, "%s. %s", cause.message, advice);
}

/* Collective. */
static bool load_tables(struct model *model, struct error *error)
{
    for (int d = 0; d < model->settings->data_count; d++) {
        const struct data_selection *data = &model->settings->data[d];
        const struct table_setting table = {.path = data->path,
                                            .columns = {data->columns[0], data->columns[1]},
                                            .quantity = "value"};
        if (data->timing != DATA_TABLE)
            continue;
        model->names.each[d] = (struct named_data){.name = data->name, .kind = NAME_NUMBER};
        if (!year_table_load(model->context, &model->names.each[d].table, &table, error))
            return blame_data(model, d, error);
    }
    return true;
}

static bool open_files(struct model *model, struct case_inputs inputs, struct error *error)
{
    const struct settings *settings = model->settings;
    for (int d = 0; d < settings->data_count; d++) {
        if (settings->data[d].timing == DATA_TABLE)
            continue;
        settings->data[d].start_year = settings->start_year;
        for (int k = 0; k < inputs.image_count; k++)
            if (strcmp(inputs.images[k].path, settings->data[d].path) == 0) {
                settings->data[d].image = inputs.images[k].image;
                settings->data[d].image_bytes = inputs.images[k].image_bytes;
            }
        char *key = text_format("data.%s", settings->data[d].name);
        model->files[d] = dataset_open(model->context, &settings->data[d], error);
        model->names.each[d] =
            named_dataset(settings->data[d].name, model->files[d], &model->names);
        struct source *source = model->names.each[d].source;
        source->name = model_name_of_key(settings, key);
        free(key);
        if (model->files[d])
            continue;
        const char *variable = settings->data[d].variable;
        if (strspn(variable, "0123456789, ") == strlen(variable))
            add_advice(error, "For columns of text, write 'table' before the file");
        return source_blame(source, error);
    }
    return true;
}

static bool add_arrays(struct model *model, struct case_inputs inputs, struct error *error)
{
    for (const struct named_array *array = inputs.arrays;
         array < inputs.arrays + inputs.array_count; array++) {
        for (int d = 0; d < model->settings->data_count; d++)
            if (strcmp(model->names.each[d].name, array->name) == 0)
                return error_set(error, "'%s' names both an array and a file in [data]",
                                 array->name);
        struct source *source = array_source(model->context, model->grid, array->part);
        source->name = text_format("the array '%s': ", array->name);
        model->names.each[model->settings->data_count + (array - inputs.arrays)] =
            (struct named_data){.name = array->name, .source = source};
    }
    return true;
}

static struct label who_needs_bands(const struct settings *settings)
{
    return settings->kind == MODEL_ENERGY_BALANCE
               ? label_format("the energy balance")
               : label_format("the %s scheme", settings->scheme->name);
}

/* grid.tile needs a layout before there is a grid. For tiles, auto takes the squarest. */
static bool propose_layout(struct model *model, int64_t ranks, struct error *error)
{
    const struct settings *settings = model->settings;
    const int64_t *wanted = settings->layout;
    const bool bands = settings->scheme->ops->whole_rows;
    if (bands && wanted[AXIS_X] > 1) {
        error_write(error,
                    "%s needs whole rows on each rank, and %" PRId64 "x%" PRId64
                    " cuts them; take 1x%" PRId64 ", or auto",
                    who_needs_bands(settings).chars, wanted[AXIS_X], wanted[AXIS_Y], ranks);
        return settings_blame(settings, "parallel.layout", error);
    }
    if (wanted[AXIS_X] && (ranks % wanted[AXIS_X] || ranks / wanted[AXIS_X] != wanted[AXIS_Y])) {
        error_write(error,
                    "%" PRId64 "x%" PRId64 " does not make the %" PRId64 " rank%s of this run",
                    wanted[AXIS_X], wanted[AXIS_Y], ranks, ranks == 1 ? "" : "s");
        return settings_blame(settings, "parallel.layout", error);
    }
    model->layout[AXIS_X] = bands ? 1 : wanted[AXIS_X];
    model->layout[AXIS_Y] = bands ? ranks : wanted[AXIS_Y];
    if (!model->layout[AXIS_X])
        layout_choose((const int64_t[AXES]){INT64_C(1) << 40, INT64_C(1) << 40}, ranks,
                      model->layout);
    return true;
}

static bool settle_grid(struct model *model, struct settings *settings, struct error *error)
{
    struct grid like = {0};
    bool exact = true;
    if (settings->like >= 0 && !model->files[settings->like]) {
        error_write(error, "'%s' is a table, which has no grid",
                    settings->data[settings->like].name);
        return settings_blame(settings, "grid.like", error);
    }
    if (settings->like >= 0 && !dataset_grid(model->files[settings->like], &like, &exact, error))
        return settings_blame(settings, "grid.like", error);
    if (!settings_complete_grid(settings, settings->like >= 0 ? &like : NULL, model->layout, error))
        return false;
    struct curvilinear *curvilinear = curvilinear_of(&settings->grid);
    if (curvilinear && settings->grid.geometry == GEOMETRY_SPHERE)
        curvilinear->radius = settings->grid.radius;
    if (curvilinear && model->names.count > settings->data_count &&
        !storage_is_plain(&curvilinear->storage)) {
        error_write(error,
                    "its file repeats or reverses cells, so a bare array has no clear place on it; "
                    "give '%s' with its coordinates",
                    model->names.each[settings->data_count].name);
        return settings_blame(settings, "grid.like", error);
    }
    if (!exact)
        notice(
            model->context,
            "grid.like: '%s' is not on an even, cell-centred grid; taking the nearest one, %" PRId64
            " x %" PRId64,
            settings->data[settings->like].name, like.cells[AXIS_X], like.cells[AXIS_Y]);
    return true;
}

static bool settle_layout(struct model *model, int64_t ranks, struct error *error)
{
    const struct settings *settings = model->settings;
    const int64_t *wanted = settings->layout;
    const int64_t *cells = settings->grid.cells;
    if (settings->scheme->ops->whole_rows) {
        if (ranks <= cells[AXIS_Y])
            return true;
        error_write(error,
                    "%s needs whole rows on each rank, and the grid has only %" PRId64
                    " for %" PRId64 " ranks; use fewer ranks",
                    who_needs_bands(settings).chars, cells[AXIS_Y], ranks);
        return settings_blame(settings, "parallel.layout", error);
    }
    bool fits =
        wanted[AXIS_X] || settings->tile[AXIS_X]
            ? model->layout[AXIS_X] <= cells[AXIS_X] && model->layout[AXIS_Y] <= cells[AXIS_Y]
            : layout_choose(cells, ranks, model->layout);
    if (fits && layout_deepest_halo(&settings->grid, model->layout) > 0)
        return true;
    error_write(error,
                "a grid of %" PRId64 " x %" PRId64 " cells cannot give each of %" PRId64
                " ranks a tile%s",
                cells[AXIS_X], cells[AXIS_Y], ranks,
                wanted[AXIS_X] ? " in this layout" : "; use fewer ranks");
    return settings_blame(settings, "parallel.layout", error);
}

static bool is_used(const struct model *model, int index)
{
    return model->names.each[index].in_a_formula || index == model->settings->like;
}

/* An override with a misspelt name would leave the file's own data in use. */
static void warn_of_unused_data(const struct model *model)
{
    const struct settings *settings = model->settings;
    const char **used = allocate((size_t)model->names.count + 1, sizeof *used);
    for (int d = 0, count = 0; d < model->names.count; d++)
        if (is_used(model, d))
            used[count++] = model->names.each[d].name;
    for (int d = 0; d < model->names.count; d++) {
        if (is_used(model, d) ||
            (d < settings->data_count && !settings_data_is_override(settings, d)))
            continue;
        const char *nearest = text_nearest(model->names.each[d].name, used);
        notice(model->context, "warning: no formula uses the data '%s'%s",
               model->names.each[d].name,
               nearest ? label_format("; did you mean '%.40s'?", nearest).chars : "");
    }
    free((void *)used);
}

static double mean_radiation(const void *climate, double seconds, double span, struct box rows,
                             double *sun)
{
    climate_insolation(climate, seconds, span, rows.y0, box_height(rows), sun);
    return climate_mean_forcing(climate, seconds, span);
}

/* The energy balance is written on the unit sphere. */
static bool add_climate(struct model *model, struct error *error)
{
    const struct settings *settings = model->settings;
    model->climate =
        climate_open(model->context, &settings->climate, model->grid, settings->start_year, error);
    model->problem.radiation = (struct radiation){mean_radiation, model->climate, settings->ice};
    model->problem.length_unit = model->grid->radius;
    if (model->climate)
        return true;
    if (settings->climate.co2.path && !file_exists(settings->climate.co2.path))
        add_advice(error, "It takes a number or a file; a formula or a name from [data] belongs in "
                          "radiation.a or model.source");
    return settings_blame(settings, "radiation.co2", error);
}

bool model_open(const struct context *context, struct model *model, struct settings *settings,
                struct case_inputs inputs, int64_t ranks, struct error *error)
{
    *model =
        (struct model){.context = context,
                       .settings = settings,
                       .grid = &settings->grid,
                       .files = allocate((size_t)settings->data_count, sizeof(struct dataset *)),
                       .names = {.grid = &settings->grid,
                                 .count = settings->data_count + inputs.array_count,
                                 .start_year = settings->start_year},
                       .problem = {.context = context,
                                   .grid = &settings->grid,
                                   .length_unit = 1.0,
                                   .first_year = (double)settings->start_year,
                                   .face_mean = settings->face_mean}};
    model->names.each = allocate((size_t)model->names.count + BUILT_INS, sizeof *model->names.each);
    names_add_built_ins(&model->names, &model->problem.source[FIELD_INITIAL]);
    const bool ok = load_tables(model, error) && open_files(model, inputs, error) &&
                    add_arrays(model, inputs, error) && propose_layout(model, ranks, error) &&
                    settle_grid(model, settings, error) && settle_layout(model, ranks, error) &&
                    model_compile_fields(model, error);
    if (!error_agree(context, ok, error))
        return false;
    warn_of_unused_data(model);
    return settings->kind == MODEL_DIFFUSION || add_climate(model, error);
}

void model_close(struct model *model)
{
    problem_free(&model->problem);
    names_free(&model->names);
    for (int d = 0; model->files && d < model->settings->data_count; d++)
        dataset_close(model->files[d]);
    free(model->files);
    climate_close(model->climate);
    *model = (struct model){0};
}

bool model_validate(const struct model *model, int64_t most_cells, bool provisional,
                    struct validation *validation, struct error *error)
{
    const struct settings *settings = model->settings;
    const bool ok = problem_validate(&model->problem, most_cells, provisional, validation, error);
    for (int d = 0; d < settings->data_count; d++)
        if (model->files[d])
            dataset_warn(model->files[d]);
    if (!ok)
        return false;
    if (settings->kind == MODEL_ENERGY_BALANCE &&
        validation->least[FIELD_INITIAL] > SURELY_KELVIN) {
        error_write(error,
                    "is %g or more everywhere, so it seems to be in kelvin; the energy balance is "
                    "in degrees Celsius: subtract 273.15",
                    validation->least[FIELD_INITIAL]);
        return settings_blame(settings, "model.initial", error);
    }
    return validation->stability_limit > 0.0 || settings->scheme->solves || provisional ||
           error_set(error, "the grid's size, the diffusivity and the capacity leave no step "
                            "that float64 can hold; check their units");
}

bool model_fingerprint(const struct model *model, int data_index, uint64_t *sum,
                       struct error *error)
{
    const struct context *context = model->context;
    struct source *source = model->names.each[data_index].source;
    if (data_index >= model->settings->data_count)
        return array_source_fingerprint(
            source, tile_of(model->grid, model->layout, context->rank).cells, sum, error);
    *sum = year_table_fingerprint(&model->names.each[data_index].table);
    if (!model->files[data_index])
        return true;
    const bool ok =
        dataset_fingerprint(model->files[data_index], context->rank, context->size, sum, error) ||
        source_blame(source, error);
    *sum = ranks_wrapping_sum(context, *sum);
    return error_agree(context, ok, error);
}

bool model_follows_date(const struct model *model)
{
    bool follows = false;
    for (int d = 0; d <= model->names.count + BUILT_IN_YEAR; d++)
        follows |= model->names.each[d].kind != NAME_MAP && model->names.each[d].in_a_formula &&
                   d != model->names.count + BUILT_IN_TIME;
    return follows;
}

void model_set_start(struct model *model, double start_seconds)
{
    model->names.start_seconds = start_seconds;
    model->problem.first_year = (double)model->names.start_year + names_years(&model->names, 0.0);
}

static bool data_cover(const struct model *model, int index, double seconds, struct error *error)
{
    const struct named_data *data = &model->names.each[index];
    const double since = (double)model->names.start_year;
    const double from = names_years(&model->names, 0.0);
    const double to = data->is_followed ? names_years(&model->names, seconds) : from;
    if (!data->timeline)
        return year_table_covers(&data->table, since + from, since + to, error);
    const struct time_axis *axis = dataset_time_axis(model->files[index]);
    return time_axis_covers(axis, from, to) ||
           years_refuse(since + axis->from, since + axis->to, since + from, since + to,
                        "take 'cyclic' for a year that repeats", error);
}

bool model_is_forced_until(const struct model *model, double seconds, struct error *error)
{
    const struct settings *settings = model->settings;
    const double start = model->names.start_seconds;
    for (int d = 0; d < settings->data_count; d++)
        if (settings->data[d].timing != DATA_STILL && model->names.each[d].in_a_formula &&
            !data_cover(model, d, seconds, error)) {
            error_write_prefix(error, "%s ", settings->data[d].path);
            return blame_data(model, d, error);
        }
    return !model->climate || climate_covers(model->climate, start, start + seconds, error) ||
           settings_blame(settings, "radiation.co2", error);
}

bool model_check_points(const struct model *model, struct error *error)
{
    const struct settings *settings = model->settings;
    for (int k = 0; k < settings->point_count; k++) {
        const int64_t *cell = settings->points[k].cell;
        bool in_use = false;
        if (!problem_uses_cell(&model->problem, cell, &in_use, error))
            return false;
        if (!in_use) {
            error_write(error, "lies in a cell that is left out (%s)",
                        grid_place(model->grid, cell[AXIS_X], cell[AXIS_Y]).chars);
            return settings_blame_point(settings, k, error);
        }
    }
    return true;
}
