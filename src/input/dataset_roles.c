#include "input/dataset_roles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define IS_ONE_OF(word, ...) (text_find(word, (const char *const[]){__VA_ARGS__, NULL}) >= 0)

static struct role make_role(int kind, enum coordinate_unit unit)
{
    return (struct role){.kind = kind, .unit = unit, .factor = 1.0};
}

struct role role_of_name(const char *name)
{
    if (IS_ONE_OF(name, "lon", "lons", "long", "longitude", "longitudes", "nav_lon", "xlon",
                  "xlong", "nlon"))
        return make_role(ROLE_X, UNIT_DEGREES);
    if (IS_ONE_OF(name, "lat", "lats", "latitude", "latitudes", "nav_lat", "xlat", "ylat", "nlat"))
        return make_role(ROLE_Y, UNIT_DEGREES);
    if (IS_ONE_OF(name, "x", "nx", "easting"))
        return make_role(ROLE_X, UNIT_UNSTATED);
    if (IS_ONE_OF(name, "y", "ny", "northing"))
        return make_role(ROLE_Y, UNIT_UNSTATED);
    if (IS_ONE_OF(name, "time", "month", "depth", "lev", "level", "height"))
        return make_role(ROLE_TIME_OR_HEIGHT, UNIT_UNSTATED);
    return make_role(ROLE_UNKNOWN, UNIT_UNSTATED);
}

/* What follows "degrees" in any of its spellings, or NULL if the units are others. */
static const char *after_degrees(const char *units)
{
    static const char *const spellings[] = {"degrees", "degree", "degs", "deg", "°"};
    for (int k = 0; k < COUNT_OF(spellings); k++) {
        const size_t length = strlen(spellings[k]);
        if (strncmp(units, spellings[k], length) == 0 && strcmp(units + length, "outh") != 0)
            return units + length + strspn(units + length, "_ -");
    }
    return NULL;
}

/* As "w", "west" and "west of Greenwich" name "west". */
static bool names_direction(const char *text, const char *direction)
{
    const size_t length = strlen(direction);
    if (strncmp(text, direction, length) == 0)
        return !text[length] || strcmp(text + length, " of greenwich") == 0 ||
               strcmp(text + length, " of the equator") == 0;
    return text[0] == direction[0] && !text[1];
}

/* Takes every spelling of degrees_east: degree_E, degreesE, "degrees east". Degrees west and south
 * count the other way. */
static struct role role_of_units(const char *units)
{
    struct role role = make_role(ROLE_UNKNOWN, UNIT_UNSTATED);
    const char *rest = after_degrees(units);
    if (rest) {
        const bool west = names_direction(rest, "west");
        const bool south = names_direction(rest, "south");
        if (west || names_direction(rest, "east"))
            role = make_role(ROLE_X, UNIT_DEGREES);
        else if (south || names_direction(rest, "north"))
            role = make_role(ROLE_Y, UNIT_DEGREES);
        else if (!*rest)
            role.unit = UNIT_DEGREES;
        if (west || south)
            role.factor = -1.0;
    } else if (IS_ONE_OF(units, "rad", "radian", "radians")) {
        role.unit = UNIT_DEGREES;
        role.factor = 180.0 / M_PI;
    } else if (IS_ONE_OF(units, "m", "meter", "meters", "metre", "metres")) {
        role.unit = UNIT_METRES;
    } else if (IS_ONE_OF(units, "km", "kilometer", "kilometers", "kilometre", "kilometres")) {
        role.unit = UNIT_METRES;
        role.factor = 1000.0;
    } else if (strstr(units, " since ")) {
        role.kind = ROLE_TIME_OR_HEIGHT;
    }
    return role;
}

static struct role role_of_standard_name(const char *name)
{
    if (IS_ONE_OF(name, "longitude", "grid_longitude"))
        return make_role(ROLE_X, UNIT_DEGREES);
    if (IS_ONE_OF(name, "latitude", "grid_latitude"))
        return make_role(ROLE_Y, UNIT_DEGREES);
    if (IS_ONE_OF(name, "projection_x_coordinate"))
        return make_role(ROLE_X, UNIT_METRES);
    if (IS_ONE_OF(name, "projection_y_coordinate"))
        return make_role(ROLE_Y, UNIT_METRES);
    bool other = IS_ONE_OF(name, "time", "depth", "height", "air_pressure");
    return make_role(other ? ROLE_TIME_OR_HEIGHT : ROLE_UNKNOWN, UNIT_UNSTATED);
}

static struct role role_of_axis(const char *axis)
{
    if (IS_ONE_OF(axis, "z", "t"))
        return make_role(ROLE_TIME_OR_HEIGHT, UNIT_UNSTATED);
    return role_of_name(axis);
}

/* Fills in what is still unknown. */
static void learn(struct role *role, struct role hint)
{
    if (role->kind == ROLE_UNKNOWN)
        role->kind = hint.kind;
    if (role->unit == UNIT_UNSTATED && role->kind == hint.kind)
        role->unit = hint.unit;
}

/* CF has `positive` for vertical axes, but a file may use it for angles that count westwards. */
static bool is_positive_backwards(const struct input_variable *variable, struct role role)
{
    char *positive = text_lower(input_text(variable, "positive"));
    const bool backwards = (role.kind == ROLE_X && strcmp(positive, "west") == 0) ||
                           (role.kind == ROLE_Y && strcmp(positive, "south") == 0);
    free(positive);
    return backwards && role.unit == UNIT_DEGREES;
}

struct role role_of_variable(const struct input_variable *variable)
{
    char *units = text_lower(input_text(variable, "units"));
    char *standard_name = input_text(variable, "standard_name");
    char *axis = input_text(variable, "axis");
    struct role role = role_of_units(units);
    role.units = role.unit != UNIT_UNSTATED               ? UNITS_KNOWN
                 : IS_ONE_OF(units, "", "1", "-", "none") ? UNITS_ABSENT
                                                          : UNITS_UNKNOWN;
    role.compass = (role.unit == UNIT_DEGREES && role.kind != ROLE_UNKNOWN) ||
                   IS_ONE_OF(standard_name, "longitude", "latitude");
    learn(&role, role_of_standard_name(standard_name));
    learn(&role, role_of_axis(axis));
    role.stated = role.kind != ROLE_UNKNOWN;
    learn(&role, role_of_name(variable->name));
    if (is_positive_backwards(variable, role))
        role.factor = -fabs(role.factor);
    role.rotated = IS_ONE_OF(standard_name, "grid_longitude", "grid_latitude") ||
                   IS_ONE_OF(variable->name, "rlon", "rlat");
    free(units);
    free(standard_name);
    free(axis);
    return role;
}

bool role_axis_is_time(const struct input_variable *variable, int position)
{
    char name[NC_MAX_NAME + 1];
    NETCDF_CHECK(nc_inq_dimname(variable->group, variable->dimension[position], name));
    struct input_variable coordinate;
    char *units =
        input_find_near(variable, name, &coordinate) ? input_text(&coordinate, "units") : NULL;
    const bool is = strcasestr(name, "time") ||
                    IS_ONE_OF(name, "t", "month", "day", "year", "season") ||
                    (units && strcasestr(units, " since "));
    free(units);
    return is;
}
