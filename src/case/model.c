#include "case/model.h"

#include "core/collectives.h"
#include "mesh/tile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Degrees: far hotter than any climate in Celsius, and far colder than any in kelvin. */
#define SURELY_KELVIN 150.0

/* Where a key was set, as it goes before a message. The caller frees it. */
static char *name_of_key(const struct settings *settings, const char *key)
{
    struct error prefix = {""};
    (void)settings_blame(settings, key, &prefix);
    return text_copy(prefix.message);
}

static const char *key_of_source(const struct settings *settings, int index)
{
    static const char *const keys[SOURCES] = {
        "model.initial", "model.diffusivity", "model.capacity",   "model.source",   "model.damping",
        "model.mask",    "radiation.a",       "radiation.albedo", "sun.insolation", "boundary.west",
        "boundary.east", "boundary.south",    "boundary.north"};
    return index == FIELD_DAMPING && settings->kind == MODEL_ENERGY_BALANCE ? "radiation.b"
                                                                            : keys[index];
}

static bool open_files(struct model *model, struct case_inputs inputs, struct error *error)
{
    const struct settings *settings = model->settings;
    for (int d = 0; d < settings->data_count; d++) {
        for (int k = 0; k < inputs.image_count; k++)
            if (strcmp(inputs.images[k].path, settings->data[d].path) == 0) {
                settings->data[d].image = inputs.images[k].image;
                settings->data[d].image_bytes = inputs.images[k].image_bytes;
            }
        char *key = text_format("data.%s", settings->data[d].name);
        model->files[d] = dataset_open(model->context, &settings->data[d], error);
        struct source *source = dataset_source(model->files[d], model->grid);
        source->name = name_of_key(settings, key);
        free(key);
        model->data[model->data_count++] =
            (struct named_data){.name = settings->data[d].name, .source = source};
        if (!model->files[d])
            return source_blame(source, error);
    }
    return true;
}

static bool add_arrays(struct model *model, struct case_inputs inputs, struct error *error)
{
    for (const struct named_array *array = inputs.arrays;
         array < inputs.arrays + inputs.array_count; array++) {
        for (int d = 0; d < model->settings->data_count; d++)
            if (strcmp(model->data[d].name, array->name) == 0)
                return error_set(error, "'%s' names both an array and a file in [data]",
                                 array->name);
        struct source *source = array_source(model->context, model->grid, array->part);
        source->name = text_format("the array '%s': ", array->name);
        model->data[model->data_count++] =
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
    if (settings->like >= 0 && !dataset_grid(model->files[settings->like], &like, &exact, error))
        return settings_blame(settings, "grid.like", error);
    if (!settings_complete_grid(settings, settings->like >= 0 ? &like : NULL, model->layout, error))
        return false;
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
    if (fits)
        return true;
    error_write(error,
                "a grid of %" PRId64 " x %" PRId64 " cells cannot give each of %" PRId64
                " ranks a tile%s",
                cells[AXIS_X], cells[AXIS_Y], ranks,
                wanted[AXIS_X] ? " in this layout" : "; use fewer ranks");
    return settings_blame(settings, "parallel.layout", error);
}

static bool compile_formulas(struct model *model, struct error *error)
{
    const struct settings *settings = model->settings;
    model->units = settings->units;
    for (int f = 0; f < SOURCES; f++) {
        const char *text = f < FIELDS ? settings->field[f] : settings->boundary[f - FIELDS].formula;
        if (!text)
            continue;
        int sole = -1;
        struct source *source =
            formula_source(text, model->grid, model->data, model->data_count, &sole, error);
        if (!source && f == FIELD_SUN)
            error_write_prefix(error, "expected seasonal, annual or a field: ");
        if (!source)
            return settings_blame(settings, key_of_source(settings, f), error);
        source->name = name_of_key(settings, key_of_source(settings, f));
        model->problem.source[f] = source;
        if (f == FIELD_INITIAL && !model->units && sole >= 0 && sole < settings->data_count)
            model->units = dataset_units(model->files[sole]);
    }
    for (int side = 0; side < SIDES; side++)
        model->problem.wall[side] = settings->boundary[side].kind;
    return true;
}

static bool is_used(const struct model *model, int index)
{
    return model->data[index].in_a_formula || index == model->settings->like;
}

/* An override with a misspelt name would leave the file's own data in use. */
static void warn_of_unused_data(const struct model *model)
{
    const struct settings *settings = model->settings;
    const char **used = allocate((size_t)model->data_count + 1, sizeof *used);
    for (int d = 0, count = 0; d < model->data_count; d++)
        if (is_used(model, d))
            used[count++] = model->data[d].name;
    for (int d = 0; d < model->data_count; d++) {
        if (is_used(model, d) ||
            (d < settings->data_count && !settings_data_is_override(settings, d)))
            continue;
        const char *nearest = text_nearest(model->data[d].name, used);
        notice(model->context, "warning: no formula uses the data '%s'%s", model->data[d].name,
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
    return model->climate || settings_blame(settings, "radiation.co2", error);
}

bool model_open(const struct context *context, struct model *model, struct settings *settings,
                struct case_inputs inputs, int64_t ranks, struct error *error)
{
    *model =
        (struct model){.context = context,
                       .settings = settings,
                       .grid = &settings->grid,
                       .files = allocate((size_t)settings->data_count, sizeof(struct dataset *)),
                       .data = allocate((size_t)settings->data_count + (size_t)inputs.array_count,
                                        sizeof(struct named_data)),
                       .problem = {.context = context,
                                   .grid = &settings->grid,
                                   .length_unit = 1.0,
                                   .face_mean = settings->face_mean}};
    const bool ok = open_files(model, inputs, error) && add_arrays(model, inputs, error) &&
                    propose_layout(model, ranks, error) && settle_grid(model, settings, error) &&
                    settle_layout(model, ranks, error) && compile_formulas(model, error);
    if (!error_agree(context, ok, error))
        return false;
    warn_of_unused_data(model);
    return settings->kind == MODEL_DIFFUSION || add_climate(model, error);
}

void model_close(struct model *model)
{
    problem_free(&model->problem);
    for (int d = 0; d < model->data_count; d++)
        named_data_free(&model->data[d]);
    for (int d = 0; model->files && d < model->settings->data_count; d++)
        dataset_close(model->files[d]);
    free(model->files);
    free(model->data);
    climate_close(model->climate);
    *model = (struct model){0};
}

bool model_validate(const struct model *model, int64_t most_cells, struct validation *validation,
                    struct error *error)
{
    const struct settings *settings = model->settings;
    const bool ok = problem_validate(&model->problem, most_cells, validation, error);
    for (int d = 0; d < settings->data_count; d++)
        dataset_warn(model->files[d]);
    if (!ok)
        return false;
    if (settings->kind == MODEL_ENERGY_BALANCE && validation->least_initial > SURELY_KELVIN) {
        error_write(error,
                    "is %g or more everywhere, so it seems to be in kelvin; the energy balance is "
                    "in degrees Celsius: subtract 273.15",
                    validation->least_initial);
        return settings_blame(settings, "model.initial", error);
    }
    return validation->stability_limit > 0.0 || settings->scheme->solves ||
           error_set(error, "the grid's size, the diffusivity and the capacity leave no step "
                            "that float64 can hold; check their units");
}

bool model_fingerprint(const struct model *model, int data_index, uint64_t *sum,
                       struct error *error)
{
    const struct context *context = model->context;
    struct source *source = model->data[data_index].source;
    if (data_index >= model->settings->data_count)
        return array_source_fingerprint(
            source, tile_of(model->grid, model->layout, context->rank).cells, sum, error);
    *sum = 0;
    const bool ok =
        dataset_fingerprint(model->files[data_index], context->rank, context->size, sum, error) ||
        source_blame(source, error);
    *sum = ranks_wrapping_sum(context, *sum);
    return error_agree(context, ok, error);
}
