#include "settings/settings.h"

#include "core/collectives.h"
#include "settings/data_setting.h"
#include "settings/setting_values.h"

#include <stdlib.h>
#include <string.h>

struct setting_value *settings_value(const struct settings *settings, const char *key)
{
    int index = key_find(key);
    if (index < 0)
        fail("internal error: there is no key %s", key);
    return &settings->values->of_key[index];
}

bool settings_given(const struct settings *settings, const char *key)
{
    return settings_value(settings, key)->text != NULL;
}

bool settings_data_is_override(const struct settings *settings, int index)
{
    return settings->values->of_data[index].line == ON_COMMAND_LINE;
}

static int find_data(const struct settings *settings, const char *name)
{
    for (int k = 0; k < settings->values->data_count; k++)
        if (strcmp(settings->values->of_data[k].name, name) == 0)
            return k;
    return -1;
}

bool settings_blame(const struct settings *settings, const char *key, struct error *error)
{
    int index = key_find(key);
    int data = strncmp(key, "data.", 5) == 0 ? find_data(settings, key + 5) : -1;
    int line = 0;
    if (index >= 0)
        line = settings->values->of_key[index].line;
    else if (data >= 0)
        line = settings->values->of_data[data].line;
    error_write_prefix(error, "%.100s: ", key);
    return setting_values_blame(settings->case_path, line, error);
}

static const char *fallback_of(const struct settings *settings, const struct key *key)
{
    if (key->steady_fallback && settings->scheme->is_steady)
        return key->steady_fallback;
    if (key->climate_fallback && settings->kind == MODEL_ENERGY_BALANCE)
        return key->climate_fallback;
    return key->fallback;
}

bool settings_read_key(struct settings *settings, int index, const struct settings_request *request,
                       struct error *error)
{
    const struct key *key = &keys[index];
    struct setting_value *value = &settings->values->of_key[index];
    struct reading reading = {
        .key = key,
        .text = value->text ? value->text : fallback_of(settings, key),
        .request = request,
        .beside = value->line == ON_COMMAND_LINE ? NULL : settings->case_path,
        .target = key->flags & KEY_NOT_STORED ? NULL : (char *)settings + key->offset,
        .error = error,
    };
    if (!reading.text)
        return true;
    bool ok = key->read(&reading);
    free(value->identity);
    free(value->listed);
    value->identity = reading.identity ? reading.identity : text_copy(reading.text);
    value->listed = reading.listed
                        ? reading.listed
                        : text_copy(key->flags & KEY_AS_TYPED ? reading.text : value->identity);
    return ok || settings_blame(settings, key->name, error);
}

static bool read_keys(struct settings *settings, const struct settings_request *request,
                      struct error *error)
{
    for (int k = 0; k < key_count; k++) {
        /* The defaults of one geometry wait until it is known. */
        bool waits = keys[k].flags & (KEY_PLANE | KEY_SPHERE) && !settings->values->of_key[k].text;
        bool foreign =
            keys[k].flags & (settings->kind == MODEL_DIFFUSION ? KEY_CLIMATE : KEY_DIFFUSION);
        if (!waits && !foreign && !settings_read_key(settings, k, request, error))
            return false;
    }
    return true;
}

static bool read_data(struct settings *settings, struct error *error)
{
    settings->data_count = settings->values->data_count;
    settings->data = allocate((size_t)settings->data_count, sizeof *settings->data);
    for (int k = 0; k < settings->data_count; k++) {
        const struct data_value *value = &settings->values->of_data[k];
        const char *beside = value->line == ON_COMMAND_LINE ? NULL : settings->case_path;
        settings->data[k].name = text_copy(value->name);
        if (!data_setting_read(&settings->data[k], value->text, beside, error)) {
            error_write_prefix(error, "data.%.80s: ", value->name);
            return setting_values_blame(settings->case_path, value->line, error);
        }
    }
    return true;
}

static bool find_like(struct settings *settings, struct error *error)
{
    const char *name = settings_value(settings, "grid.like")->identity;
    if (!name)
        return true;
    settings->like = find_data(settings, name);
    if (settings->like >= 0)
        return true;
    const char **names = allocate((size_t)settings->data_count + 1, sizeof *names);
    for (int k = 0; k < settings->data_count; k++)
        names[k] = settings->data[k].name;
    const char *nearest = text_nearest(name, names);
    free((void *)names);
    if (nearest)
        error_write(error, "'%.80s' is not a name in [data]; did you mean '%s'?", name, nearest);
    else
        error_write(error, "'%.80s' is not a name in [data]", name);
    return settings_blame(settings, "grid.like", error);
}

bool settings_require(const struct settings *settings, const char *key, const char *more,
                      struct error *error)
{
    if (settings_given(settings, key))
        return true;
    error_write(error, "%s is required%s", key, more);
    return setting_values_blame(settings->case_path, 0, error);
}

static bool check_required(const struct settings *settings, struct error *error)
{
    const char *unless = " without grid.like or grid.tile";
    if (!settings_given(settings, "grid.like") && !settings_given(settings, "grid.tile") &&
        !(settings_require(settings, "grid.nx", unless, error) &&
          settings_require(settings, "grid.ny", unless, error)))
        return false;
    for (int k = 0; k < key_count; k++)
        if (keys[k].flags & KEY_REQUIRED && !settings_require(settings, keys[k].name, "", error))
            return false;
    return true;
}

bool settings_load(const struct context *context, struct settings *settings,
                   const struct settings_request *request, struct error *error)
{
    *settings =
        (struct settings){.scheme = scheme_number(0), .like = -1, .halo = -1, .managed_memory = -1};
    settings->case_path = request->case_path ? text_copy(request->case_path) : NULL;
    settings->values = allocate(1, sizeof *settings->values);
    bool ok = setting_values_gather(context, settings->values, request, error) &&
              read_data(settings, error) && read_keys(settings, request, error) &&
              settings_read_points(settings, error) && find_like(settings, error) &&
              check_required(settings, error) && settings_fit_model(settings, error) &&
              (request->open_ended || settings->scheme->is_steady ||
               settings_require(settings, "time.end", "", error));
    return error_agree(context, ok, error);
}

void settings_free(struct settings *settings)
{
    for (int k = 0; k < settings->data_count; k++)
        data_setting_free(&settings->data[k]);
    for (int side = 0; side < SIDES; side++)
        free(settings->boundary[side].formula);
    for (int field = 0; field < FIELDS; field++)
        free(settings->field[field]);
    if (settings->values)
        setting_values_free(settings->values);
    free(settings->values);
    free(settings->data);
    free(settings->points);
    free(settings->case_path);
    free(settings->variable);
    free(settings->units);
    free(settings->climate.co2.path);
    free(settings->directory);
    *settings = (struct settings){0};
}
