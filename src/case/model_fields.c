#include "case/model_fields.h"

#include "case/changing_source.h"

#include <stdlib.h>
#include <string.h>

char *model_name_of_key(const struct settings *settings, const char *key)
{
    struct error prefix = {""};
    (void)settings_blame(settings, key, &prefix);
    return text_copy(prefix.message);
}

static const char *key_of_source(const struct settings *settings, int index)
{
    static const char *const keys[SOURCES] = {
        "model.initial",  "model.diffusivity",   "model.capacity",      "model.source",
        "model.damping",  "model.mask",          "radiation.a",         "radiation.albedo",
        "sun.insolation", "model.diffusivity_x", "model.diffusivity_y", "deep.capacity",
        "deep.exchange",  "deep.initial",        "boundary.west",       "boundary.east",
        "boundary.south", "boundary.north"};
    return index == FIELD_DAMPING && settings->kind == MODEL_ENERGY_BALANCE ? "radiation.b"
                                                                            : keys[index];
}

/* The first of the formula's names that changes, from that index on; else -1. */
static int changing_name(const struct names *names, const struct formula *formula, int from)
{
    for (int d = from; d < names->count + BUILT_INS; d++)
        if (names->each[d].kind != NAME_MAP && formula_uses_name(formula, d))
            return d;
    return -1;
}

/* Takes over the formula. A field of the start takes data that change as they are then. */
static struct source *source_of(struct names *names, struct formula *formula, int index,
                                struct error *error)
{
    const bool is_capacity = index == FIELD_CAPACITY || index == FIELD_DEEP_CAPACITY;
    const bool is_of_start =
        index == FIELD_INITIAL || index == FIELD_MASK || index == FIELD_DEEP_INITIAL;
    const int changing = changing_name(names, formula, is_of_start ? names->count : 0);
    if (changing < 0)
        return formula_source(formula, names);
    if (!is_capacity && !is_of_start)
        return changing_source(formula, names, error);
    error_write(error, "cannot follow '%s', since %s", names->each[changing].name,
                is_capacity ? "a capacity stays as it is" : "it is only taken at the start");
    formula_free(formula);
    return NULL;
}

static bool is_zero(const char *text)
{
    char *plain = formula_normalise(text);
    const bool zero = strcmp(plain, "0") == 0;
    free(plain);
    return zero;
}

static bool compile_field(struct model *model, int index, const char *text, struct error *error)
{
    const struct settings *settings = model->settings;
    struct formula *formula = names_compile(&model->names, text, error);
    if (!formula && index == FIELD_SUN)
        error_write_prefix(error, "expected seasonal, annual or a field: ");
    const int sole = formula ? formula_sole_data(formula) : -1;
    struct source *source = formula ? source_of(&model->names, formula, index, error) : NULL;
    if (!source)
        return settings_blame(settings, key_of_source(settings, index), error);
    source->name = model_name_of_key(settings, key_of_source(settings, index));
    source->is_zero = is_zero(text);
    model->problem.source[index] = source;
    if (index == FIELD_INITIAL && !model->units && sole >= 0 && sole < settings->data_count)
        model->units = dataset_units(model->files[sole]);
    return true;
}

bool model_compile_fields(struct model *model, struct error *error)
{
    const struct settings *settings = model->settings;
    model->units = settings->units;
    for (int f = 0; f < SOURCES; f++) {
        const char *text = f < FIELDS ? settings->field[f] : settings->boundary[f - FIELDS].formula;
        if (text && !compile_field(model, f, text, error))
            return false;
    }
    for (int side = 0; side < SIDES; side++)
        model->problem.wall[side] = settings->boundary[side].kind;
    return true;
}
