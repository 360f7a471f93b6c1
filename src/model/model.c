#include "model/model.h"

#include "base/world.h"
#include "grid/tile.h"
#include "model/climate.h"

#include <inttypes.h>
#include <stdlib.h>

bool model_blame_formula(const struct model *model, int formula, struct error *error)
{
    static const char *const keys[FORMULAS] = {
        "model.initial", "model.diffusivity", "model.capacity",   "model.source",   "model.damping",
        "model.mask",    "radiation.a",       "radiation.albedo", "sun.insolation", "boundary.west",
        "boundary.east", "boundary.south",    "boundary.north"};
    const bool is_b = formula == FIELD_DAMPING && model->settings->kind == MODEL_ENERGY_BALANCE;
    return settings_blame(model->settings, is_b ? "radiation.b" : keys[formula], error);
}

bool model_blame_data(const struct model *model, int data_index, struct error *error)
{
    char *key = text_format("data.%s", model->settings->data[data_index].name);
    settings_blame(model->settings, key, error);
    free(key);
    return false;
}

static bool open_data(struct model *model, struct error *error)
{
    const struct settings *settings = model->settings;
    model->data = allocate((size_t)settings->data_count, sizeof(struct dataset *));
    for (int d = 0; d < settings->data_count; d++) {
        model->data[d] = dataset_open(&settings->data[d], error);
        if (!model->data[d])
            return model_blame_data(model, d, error);
    }
    return true;
}

static const char *who_needs_bands(const struct settings *settings)
{
    return settings->kind == MODEL_ENERGY_BALANCE ? "the energy balance"
           : settings->scheme == SCHEME_STEADY    ? "the steady scheme"
                                                  : "the implicit scheme";
}

/* grid.tile needs a layout before there is a grid. For tiles, auto takes the squarest. */
static bool propose_layout(struct model *model, int64_t ranks, struct error *error)
{
    const struct settings *settings = model->settings;
    const int64_t *wanted = settings->layout;
    const bool bands = settings_in_bands(settings);
    if (bands && wanted[AXIS_X] > 1) {
        error_write(error,
                    "%s needs whole rows on each rank, and %" PRId64 "x%" PRId64
                    " cuts them; take 1x%" PRId64 ", or auto",
                    who_needs_bands(settings), wanted[AXIS_X], wanted[AXIS_Y], ranks);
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
    if (settings->like >= 0 && !dataset_grid(model->data[settings->like], &like, &exact, error))
        return settings_blame(settings, "grid.like", error);
    if (!settings_complete_grid(settings, settings->like >= 0 ? &like : NULL, model->layout, error))
        return false;
    if (!exact)
        notice(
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
    if (settings_in_bands(settings)) {
        if (ranks <= cells[AXIS_Y])
            return true;
        error_write(error,
                    "%s needs whole rows on each rank, and the grid has only %" PRId64
                    " for %" PRId64 " ranks; use fewer ranks",
                    who_needs_bands(settings), cells[AXIS_Y], ranks);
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
    const char **names = allocate((size_t)settings->data_count + 1, sizeof(char *));
    for (int d = 0; d < settings->data_count; d++)
        names[d] = settings->data[d].name;

    bool ok = true;
    for (int f = 0; ok && f < FORMULAS; f++) {
        const char *text = f < FIELDS ? settings->field[f] : settings->boundary[f - FIELDS].formula;
        if (!text)
            continue;
        model->formula[f] = formula_compile(text, model->grid, names, error);
        if (!model->formula[f] && f == FIELD_SUN)
            error_write_prefix(error, "expected seasonal, annual or a field: ");
        ok = model->formula[f] || model_blame_formula(model, f, error);
        model->fields += f < FIELDS;
    }
    free(names);
    return ok;
}

bool model_open(struct model *model, struct settings *settings, int64_t ranks, struct error *error)
{
    *model = (struct model){.settings = settings, .grid = &settings->grid};
    bool ok = open_data(model, error) && propose_layout(model, ranks, error) &&
              settle_grid(model, settings, error) && settle_layout(model, ranks, error) &&
              compile_formulas(model, error);
    if (!error_agree(ok, error))
        return false;

    int sole = formula_sole_data(model->formula[FIELD_INITIAL]);
    model->units = settings->units || sole < 0 ? settings->units : dataset_units(model->data[sole]);
    if (settings->kind == MODEL_DIFFUSION)
        return true;
    model->climate = climate_open(settings, error);
    return model->climate != NULL;
}

void model_close(struct model *model)
{
    for (int f = 0; f < FORMULAS; f++)
        if (model->formula[f])
            formula_free(model->formula[f]);
    for (int d = 0; model->data && d < model->settings->data_count; d++)
        if (model->data[d])
            dataset_close(model->data[d]);
    free(model->data);
    climate_close(model->climate);
    *model = (struct model){0};
}

bool model_fingerprint(const struct model *model, int data_index, uint64_t *sum,
                       struct error *error)
{
    *sum = 0;
    bool ok =
        dataset_fingerprint(model->data[data_index], world_rank(), world_size(), sum, error) ||
        model_blame_data(model, data_index, error);
    *sum = world_wrapping_sum(*sum);
    return error_agree(ok, error);
}
