#include "input/dataset_crs.h"

#include "core/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Most of EPSG's geographic systems have codes from 4001 to 4999, but some projections do too. */
static bool is_geographic_code(const char *text)
{
    static const char *const codes[] = {"4326", "4979", "4269", "4267", "4258",
                                        "4283", "4490", "4674", NULL};
    const char *colon = strrchr(text, ':');
    const char *code = colon ? colon + 1 : text;
    /* A PROJ string may go on, as in "+init=epsg:4326 +no_defs". */
    return strstr(text, "crs84") ||
           text_find(label_format("%.*s", (int)strcspn(code, " "), code).chars, codes) >= 0;
}

/* WKT, a PROJ string or an EPSG code, in lower case. The WKT of a projection or of a rotated pole
 * holds that of its geographic base, so the order matters. */
static enum crs crs_of_definition(const char *text)
{
    static const struct {
        const char *clue;
        enum crs crs;
    } clues[] = {{"ob_tran", CRS_ROTATED},         {"pole rotation", CRS_ROTATED},
                 {"projcs[", CRS_PROJECTED},       {"projcrs[", CRS_PROJECTED},
                 {"geogcs[", CRS_GEOGRAPHIC},      {"geogcrs[", CRS_GEOGRAPHIC},
                 {"geodcrs[", CRS_GEOGRAPHIC},     {"proj=longlat", CRS_GEOGRAPHIC},
                 {"proj=latlong", CRS_GEOGRAPHIC}, {"+proj=", CRS_PROJECTED}};
    for (int k = 0; k < COUNT_OF(clues); k++)
        if (strstr(text, clues[k].clue))
            return clues[k].crs;
    return is_geographic_code(text) ? CRS_GEOGRAPHIC : CRS_UNSTATED;
}

/* In lower case. An EPSG code may be stored as a number. The caller frees it. */
static char *read_definition(const struct input_variable *holder, const char *attribute)
{
    size_t length = 0;
    int code = 0;
    if (nc_inq_attlen(holder->group, holder->id, attribute, &length) == NC_NOERR && length == 1 &&
        nc_get_att_int(holder->group, holder->id, attribute, &code) == NC_NOERR)
        return text_format("%d", code);
    return text_lower(input_text(holder, attribute));
}

static enum crs crs_of_attributes(const struct input_variable *holder)
{
    static const char *const attributes[] = {"crs_wkt", "spatial_ref",  "esri_pe_string", "crs",
                                             "proj4",   "proj4_params", "epsg_code",      "epsg"};
    enum crs crs = CRS_UNSTATED;
    for (int k = 0; crs == CRS_UNSTATED && k < COUNT_OF(attributes); k++) {
        char *text = read_definition(holder, attributes[k]);
        crs = crs_of_definition(text);
        free(text);
    }
    return crs;
}

static enum crs crs_of_mapping(const struct input_variable *mapping)
{
    char *name = text_lower(input_text(mapping, "grid_mapping_name"));
    enum crs crs = strcmp(name, "latitude_longitude") == 0            ? CRS_GEOGRAPHIC
                   : strncmp(name, "rotated", strlen("rotated")) == 0 ? CRS_ROTATED
                                                                      : crs_of_attributes(mapping);
    if (crs == CRS_UNSTATED && *name)
        crs = CRS_PROJECTED;
    free(name);
    return crs;
}

/* Where several mappings are named, as in "grid: x y globe: lon lat", x and y have the one that is
 * not geographic. `chosen` gets it, if there is any. */
static enum crs crs_of_named(const struct input_variable *variable, const char *attribute,
                             struct input_variable *chosen)
{
    char *names = input_text(variable, attribute);
    char *rest = NULL;
    enum crs crs = CRS_UNSTATED;
    for (char *name = strtok_r(names, " ,:", &rest); name; name = strtok_r(NULL, " ,:", &rest)) {
        struct input_variable mapping;
        const enum crs found =
            input_find_near(variable, name, &mapping) ? crs_of_mapping(&mapping) : CRS_UNSTATED;
        if (found != CRS_UNSTATED && (crs == CRS_UNSTATED || crs == CRS_GEOGRAPHIC)) {
            crs = found;
            *chosen = mapping;
        }
    }
    free(names);
    return crs;
}

static enum crs crs_of_linked(const struct input_variable *variable, struct input_variable *mapping)
{
    const enum crs crs = crs_of_named(variable, "grid_mapping", mapping);
    return crs != CRS_UNSTATED ? crs : crs_of_named(variable, "coordinates", mapping);
}

enum crs crs_of(const struct input_variable *variable)
{
    enum crs crs = crs_of_linked(variable, &(struct input_variable){0});
    if (crs == CRS_UNSTATED)
        crs = crs_of_attributes(variable);
    if (crs == CRS_UNSTATED && nc_inq_natts(variable->group, &(int){0}) != NC_NOERR)
        return CRS_UNREADABLE;
    if (crs == CRS_UNSTATED)
        crs =
            crs_of_attributes(&(struct input_variable){.group = variable->group, .id = NC_GLOBAL});
    return crs;
}

bool crs_mapping(const struct input_variable *variable, struct input_variable *mapping)
{
    if (crs_of_linked(variable, mapping) != CRS_UNSTATED)
        return true;
    int count = 0, found = 0;
    struct input_variable *others = input_neighbours(variable, &count);
    for (int k = 0; k < count; k++)
        if (others[k].rank == 0 && crs_of_mapping(&others[k]) != CRS_UNSTATED && found++ == 0)
            *mapping = others[k];
    free(others);
    return found == 1;
}

const char *crs_geographic_nearby(const struct input_variable *variable)
{
    static const char *const names[] = {"spatial_ref", "crs"};
    for (int k = 0; k < COUNT_OF(names); k++) {
        struct input_variable mapping;
        if (input_find_near(variable, names[k], &mapping) &&
            crs_of_mapping(&mapping) == CRS_GEOGRAPHIC)
            return names[k];
    }
    return NULL;
}

int crs_polar(const struct input_variable *variable, double origin[2])
{
    static const char *const azimuthal[] = {"polar_stereographic",   "stereographic",
                                            "orthographic",          "lambert_azimuthal_equal_area",
                                            "azimuthal_equidistant", NULL};
    struct input_variable mapping;
    double latitude = 0.0;
    if (!crs_mapping(variable, &mapping) ||
        !input_number(&mapping, "latitude_of_projection_origin", &latitude))
        return 0;
    char *name = text_lower(input_text(&mapping, "grid_mapping_name"));
    const bool is_polar = text_find(name, azimuthal) >= 0 && fabs(latitude) == 90.0;
    free(name);
    if (!input_number(&mapping, "false_easting", &origin[0]))
        origin[0] = 0.0;
    if (!input_number(&mapping, "false_northing", &origin[1]))
        origin[1] = 0.0;
    return !is_polar ? 0 : latitude > 0.0 ? 1 : -1;
}
