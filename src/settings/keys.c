#include "settings/keys.h"

#include "parse/values.h"
#include "settings/climate_readers.h"
#include "settings/key_readers.h"

#include <stdlib.h>
#include <string.h>

#define AT(member) .offset = offsetof(struct settings, member)
#define WHOLE .offset = 0 /* for a reader that sets several members */
#define ONE_OF(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define WITHIN(low, high) .lowest = (low), .highest = (high)

/* Two choices that are stored as a bool are in the order false, true. */
const struct key keys[] = {
    {"grid.geometry", "plane", read_geometry, AT(grid.geometry), ONE_OF("plane", "sphere")},
    {"grid.nx", NULL, read_count, AT(grid.cells[AXIS_X]), .least = 1, .most = MOST_CELLS},
    {"grid.ny", NULL, read_count, AT(grid.cells[AXIS_Y]), .least = 1, .most = MOST_CELLS},
    {"grid.tile", NULL, read_shape, AT(tile), .flags = KEY_MAY_CHANGE},
    {"grid.x", "0 1", read_x_edges, AT(grid), .flags = KEY_PLANE},
    {"grid.y", "0 1", read_y_edges, AT(grid), .flags = KEY_PLANE},
    {"grid.lon", "0 360", read_longitudes, AT(grid), .flags = KEY_SPHERE},
    {"grid.lat", "-90 90", read_latitudes, AT(grid), .flags = KEY_SPHERE},
    {"grid.radius", "6371 km", read_length, AT(grid.radius), .flags = KEY_SPHERE | KEY_AS_TYPED},
    {"grid.like", NULL, read_data_name, .flags = KEY_NOT_STORED | KEY_MAY_CHANGE},

    {"boundary.west", NULL, read_boundary, AT(boundary[WEST]), .flags = KEY_AS_TYPED},
    {"boundary.east", NULL, read_boundary, AT(boundary[EAST]), .flags = KEY_AS_TYPED},
    {"boundary.south", NULL, read_boundary, AT(boundary[SOUTH]), .flags = KEY_AS_TYPED},
    {"boundary.north", NULL, read_boundary, AT(boundary[NORTH]), .flags = KEY_AS_TYPED},

    {"model.kind", "diffusion", read_choice, AT(kind), ONE_OF("diffusion", "energy-balance")},
    {"model.initial", NULL, read_field, AT(field[FIELD_INITIAL]),
     .flags = KEY_REQUIRED | KEY_AS_TYPED},
    {"model.diffusivity", "1", read_field, AT(field[FIELD_DIFFUSIVITY]), .flags = KEY_AS_TYPED,
     .climate_fallback = "0.555"},
    {"model.diffusivity_x", NULL, read_field, AT(field[FIELD_DIFFUSIVITY_X]),
     .flags = KEY_AS_TYPED},
    {"model.diffusivity_y", NULL, read_field, AT(field[FIELD_DIFFUSIVITY_Y]),
     .flags = KEY_AS_TYPED},
    {"model.capacity", "1", read_field, AT(field[FIELD_CAPACITY]), .flags = KEY_AS_TYPED},
    {"model.source", "0", read_field, AT(field[FIELD_SOURCE]), .flags = KEY_AS_TYPED},
    {"model.damping", "0", read_field, AT(field[FIELD_DAMPING]),
     .flags = KEY_DIFFUSION | KEY_AS_TYPED},
    {"model.mask", "1", read_field, AT(field[FIELD_MASK]), .flags = KEY_AS_TYPED},
    {"model.face_mean", "harmonic", read_choice, AT(face_mean), ONE_OF("harmonic", "arithmetic"),
     .flags = KEY_IMPLIED},
    {"model.variable", "temperature", read_variable, AT(variable)},
    {"model.units", NULL, read_text, AT(units), .climate_fallback = "degC"},

    {"deep.capacity", NULL, read_field, AT(field[FIELD_DEEP_CAPACITY]), .flags = KEY_AS_TYPED},
    {"deep.exchange", NULL, read_field, AT(field[FIELD_DEEP_EXCHANGE]), .flags = KEY_AS_TYPED},
    {"deep.initial", NULL, read_field, AT(field[FIELD_DEEP_INITIAL]), .flags = KEY_AS_TYPED},

    {"time.scheme", "explicit", read_scheme, WHOLE, .climate_fallback = "implicit"},
    {"time.end", NULL, read_end, AT(end), .flags = KEY_MAY_CHANGE | KEY_AS_TYPED},
    {"time.step", "auto", read_step, AT(step), .flags = KEY_AS_TYPED},
    {"time.update_every", "1 steps", read_update_span, AT(update_every),
     .flags = KEY_AS_TYPED | KEY_IMPLIED},
    {"time.wall_limit", NULL, read_wall_limit, AT(wall_limit),
     .flags = KEY_MAY_CHANGE | KEY_AS_TYPED},
    {"time.start_year", "2000", read_count, AT(start_year), .least = 1, .most = 9999},
    {"time.tolerance", "1e-8", read_number, AT(tolerance), WITHIN(1e-15, 1e-2)},
    {"time.steady_within", "none", read_number_or_none, AT(steady_within), WITHIN(0.0, 100.0),
     .unit = "degrees", .flags = KEY_POSITIVE | KEY_MAY_CHANGE},

    {"radiation.a", "210", read_field, AT(field[FIELD_EMISSION]),
     .flags = KEY_CLIMATE | KEY_AS_TYPED},
    {"radiation.b", "2", read_field, AT(field[FIELD_DAMPING]), .flags = KEY_CLIMATE | KEY_AS_TYPED},
    {"radiation.albedo", "0.3", read_field, AT(field[FIELD_ALBEDO]),
     .flags = KEY_CLIMATE | KEY_AS_TYPED},
    {"radiation.ice_albedo", "none", read_ice_albedo, WHOLE, WITHIN(0.0, 1.0),
     .flags = KEY_CLIMATE},
    {"radiation.ice_below", "-10", read_number, AT(ice.threshold), WITHIN(-273.15, 100.0),
     .unit = "degrees Celsius", .flags = KEY_CLIMATE},
    {"radiation.co2", NULL, read_co2, AT(climate.co2), WITHIN(0.0, MOST_PPM), .unit = "ppm",
     .flags = KEY_CLIMATE | KEY_POSITIVE | KEY_PATH},
    {"radiation.co2_reference", "315", read_ppm, AT(climate.co2_reference), WITHIN(0.0, MOST_PPM),
     .unit = "ppm", .flags = KEY_CLIMATE | KEY_POSITIVE},

    {"sun.insolation", "seasonal", read_insolation, WHOLE, .flags = KEY_CLIMATE | KEY_AS_TYPED,
     .steady_fallback = "annual"},
    {"sun.constant", "1365.2", read_number, AT(climate.orbit.solar_constant), WITHIN(0.0, 1e9),
     .unit = "W/m2", .flags = KEY_CLIMATE},
    {"sun.eccentricity", "0.017236", read_number, AT(climate.orbit.eccentricity), WITHIN(0.0, 0.99),
     .flags = KEY_CLIMATE},
    {"sun.obliquity", "23.446", read_number, AT(climate.orbit.obliquity), WITHIN(0.0, 180.0),
     .unit = "degrees", .flags = KEY_CLIMATE},
    {"sun.perihelion", "281.37", read_number, AT(climate.orbit.perihelion), WITHIN(-360.0, 360.0),
     .unit = "degrees", .flags = KEY_CLIMATE},

    {"parallel.device", "auto", read_device, AT(device), .flags = KEY_MAY_CHANGE},
    {"parallel.halo", NULL, read_halo, AT(halo), .flags = KEY_MAY_CHANGE},
    {"parallel.memory", NULL, read_choice, AT(managed_memory), ONE_OF("device", "managed"),
     .flags = KEY_MAY_CHANGE},
    {"parallel.depth", "auto", read_count_or_auto, AT(depth), .least = 1, .most = MOST_CELLS,
     .flags = KEY_MAY_CHANGE},
    {"parallel.layout", "auto", read_shape_or_auto, AT(layout), .flags = KEY_MAY_CHANGE},
    {"parallel.kernel", "tuned", read_switch, AT(reference_kernel), ONE_OF("tuned", "reference"),
     .flags = KEY_MAY_CHANGE},
    {"parallel.overlap", "on", read_switch, AT(overlap), ONE_OF("off", "on"),
     .flags = KEY_MAY_CHANGE},
    {"parallel.trust_cuda_aware", "off", read_switch, AT(trust_cuda_aware), ONE_OF("off", "on"),
     .flags = KEY_MAY_CHANGE},

    {"output.directory", "out", read_text, AT(directory), .flags = KEY_MAY_CHANGE | KEY_PATH},
    {"output.every", NULL, read_interval, AT(output_every), .flags = KEY_MAY_CHANGE | KEY_AS_TYPED},
    {"output.average", "off", read_switch, AT(average), ONE_OF("off", "on"),
     .flags = KEY_MAY_CHANGE},
    {"output.fields", "none", read_output_fields, AT(output_fields), .flags = KEY_MAY_CHANGE},
    {"output.keep", "all", read_count_or_all, AT(keep_snapshots), .least = 1, .most = INT32_MAX,
     .flags = KEY_MAY_CHANGE},

    {"series.every", NULL, read_interval, AT(series_every), .flags = KEY_MAY_CHANGE | KEY_AS_TYPED},

    {"checkpoint.every", "30 min wall", read_wall_interval, AT(checkpoint_every),
     .flags = KEY_MAY_CHANGE | KEY_AS_TYPED},
    {"checkpoint.keep", "2", read_count, AT(keep), .least = 1, .most = INT32_MAX,
     .flags = KEY_MAY_CHANGE},
};

const int key_count = COUNT_OF(keys);

static struct label section_of(const struct key *key)
{
    return label_format("%.*s", (int)strcspn(key->name, "."), key->name);
}

static const char *short_name(const struct key *key)
{
    return strchr(key->name, '.') + 1;
}

int key_find(const char *name)
{
    for (int k = 0; k < key_count; k++)
        if (strcmp(name, keys[k].name) == 0)
            return k;
    return -1;
}

/* Ends a message about an unknown word with what was likely meant, or else with all there is. */
static bool suggest(const char *word, const char *const *known, struct error *error)
{
    struct error start = *error;
    const char *nearest = text_nearest(word, known);
    if (nearest)
        return error_set(error, "%s; did you mean '%s'?", start.message, nearest);
    char *choices = text_choices(known);
    error_write(error, "%s; expected %s", start.message, choices);
    free(choices);
    return false;
}

bool key_check_section(const char *section, struct error *error)
{
    struct label names[COUNT_OF(keys)];
    const char *known[COUNT_OF(keys) + 3] = {"data"};
    int count = 1;
    for (int k = 0; k < key_count; k++) {
        names[k] = section_of(&keys[k]);
        if (strcmp(names[k].chars, known[count - 1]) != 0)
            known[count++] = names[k].chars;
    }
    known[count] = "points";
    if (text_find(section, known) >= 0)
        return true;
    error_write(error, "unknown section [%.80s]", section);
    return suggest(section, known, error);
}

bool key_look_up(const char *section, const char *name, int *index, struct error *error)
{
    const char *known[COUNT_OF(keys) + 1] = {0};
    int count = 0;
    const struct key *elsewhere = NULL;
    for (int k = 0; k < key_count; k++) {
        bool in_section = strcmp(section, section_of(&keys[k]).chars) == 0;
        bool named = strcmp(name, short_name(&keys[k])) == 0;
        if (in_section && named) {
            *index = k;
            return true;
        }
        if (in_section)
            known[count++] = short_name(&keys[k]);
        else if (named && !elsewhere)
            elsewhere = &keys[k];
    }
    if (elsewhere)
        return error_set(error, "unknown key '%s' in [%s]; it belongs in [%s]", name, section,
                         section_of(elsewhere).chars);
    error_write(error, "unknown key '%.80s' in [%s]", name, section);
    return suggest(name, known, error);
}
