#include "input/dataset_cells.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Those of cell centres, where a file has several kinds of point on the same dimensions. */
static const char *const usual_names[] = {"lon",     "longitude", "nav_lon", "tlong", "tlon",
                                          "geolon",  "geolon_t",  "glamt",   "xlong", "xlong_m",
                                          "lon_rho", "plon",      NULL};
static const char *const stems[AXES][4] = {{"longitude", "long", "lon", "glam"},
                                           {"latitude", "lat", "lat", "gphi"}};

/* As in lon_u, ULONG, geolat_c, latCell and gphit, but not in "longwave" or "latent". */
static bool is_named_for(const char *name, enum axis axis)
{
    for (int k = 0; k < COUNT_OF(stems[axis]); k++) {
        const char *stem = strcasestr(name, stems[axis][k]);
        const char *rest = stem ? stem + strlen(stems[axis][k]) : NULL;
        if (stem && (stem - name <= 3 || stem[-1] == '_') &&
            (!isalpha((unsigned char)rest[0]) || !isalpha((unsigned char)rest[1]) ||
             strcmp(rest, "Cell") == 0))
            return true;
    }
    return false;
}

/* A name must do where the units are absent or mere degrees, or the variable is listed. */
static bool is_angle_for(const struct input_variable *variable, struct role role, bool listed,
                         enum axis axis)
{
    if (role.rotated || (role.kind != ROLE_UNKNOWN && !role_is_for(role, axis)))
        return false;
    if (role_is_for(role, axis) && role.unit == UNIT_DEGREES)
        return true;
    char *units = input_text(variable, "units");
    const bool in_degrees = strncasecmp(units, "deg", 3) == 0 && role.units == UNITS_UNKNOWN &&
                            strcasestr(units, stems[axis][2]);
    free(units);
    return in_degrees || (is_named_for(variable->name, axis) &&
                          (listed || role.units == UNITS_ABSENT || role.unit == UNIT_DEGREES));
}

bool cells_is_angle(const struct input_variable *variable)
{
    const struct role role = role_of_variable(variable);
    return is_angle_for(variable, role, false, AXIS_X) ||
           is_angle_for(variable, role, false, AXIS_Y);
}

/* As x_rho is in ROMS. */
static bool is_length_for(const struct input_variable *variable, struct role role, enum axis axis)
{
    const bool named =
        tolower((unsigned char)variable->name[0]) == "xy"[axis] && variable->name[1] == '_';
    return role.unit != UNIT_DEGREES &&
           (role_is_for(role, axis) || (named && role.unit == UNIT_METRES));
}

struct candidate {
    const struct input_variable *variable; /* NULL for none */
    int index, score;
    int along[AXES], position[AXES]; /* its two axes, and the data's that they are */
};

/* Its last two axes, but for any of time or height, or of length 1 beside longer ones. */
static bool find_axes(const struct search *search, struct candidate *c)
{
    int found = 0;
    for (int pass = 0; pass < 2 && found < AXES; pass++) {
        found = 0;
        for (int along = c->variable->rank - 1; along >= 0 && found < AXES; along--) {
            const int position = search_position_of(search, c->variable, along);
            if (position < 0 || (pass == 0 && c->variable->length[along] == 1) ||
                role_of_name(search->dimension[position]).kind == ROLE_TIME_OR_HEIGHT)
                continue;
            c->along[found] = along;
            c->position[found++] = position;
        }
    }
    /* Bounds have an axis that the data lack, as have coordinates with a time beside a still map.
     */
    for (int along = 0; along < c->variable->rank; along++)
        if (search_position_of(search, c->variable, along) < 0 && c->variable->length[along] > 1 &&
            (along > 0 || !role_axis_is_time(c->variable, along)))
            return false;
    return found == AXES && c->position[AXIS_X] != c->position[AXIS_Y];
}

/* How many letters two names share at their two ends. */
static int likeness(const char *one, const char *other)
{
    const size_t a = strlen(one), b = strlen(other);
    size_t start = 0, end = 0;
    while (start < a && start < b && one[start] == other[start])
        start++;
    while (start + end < a && start + end < b && one[a - 1 - end] == other[b - 1 - end])
        end++;
    return (int)(start + end);
}

/* An x, or with `x` its y. `rival` gets another that is listed, or not, as the best is. */
static struct candidate choose_best(const struct search *search, bool angles,
                                    const struct candidate *x, const char **rival)
{
    const enum axis axis = x ? AXIS_Y : AXIS_X;
    struct candidate best = {.score = -1};
    for (int k = 0; k < search->count; k++) {
        struct candidate c = {&search->variables[k], .index = k};
        const bool listed = search_lists(search, k);
        if (c.variable->rank < 2 || c.variable->type == NC_CHAR ||
            !(angles ? is_angle_for(c.variable, search->roles[k], listed, axis)
                     : listed && is_length_for(c.variable, search->roles[k], axis)) ||
            !find_axes(search, &c))
            continue;
        if (x && (1 << c.position[0] | 1 << c.position[1]) !=
                     (1 << x->position[0] | 1 << x->position[1]))
            continue;
        c.score = 1024 * listed + (x ? likeness(c.variable->name, x->variable->name)
                                     : text_find(c.variable->name, usual_names) >= 0);
        if (rival && best.variable && search_lists(search, best.index) == listed &&
            strcmp(best.variable->name, c.variable->name) != 0)
            *rival = (c.score > best.score ? best : c).variable->name;
        if (c.score > best.score)
            best = c;
    }
    return best;
}

struct cell_coordinates cells_find(const struct search *search)
{
    for (int angles = 1; angles >= 0; angles--) {
        const char *rival = "";
        const struct candidate x = choose_best(search, angles, NULL, &rival);
        const struct candidate y = x.variable ? choose_best(search, angles, &x, NULL) : x;
        if (!x.variable || !y.variable)
            continue;
        const bool crossed = y.position[AXIS_X] != x.position[AXIS_X];
        struct cell_coordinates cells = {
            .found = true,
            .listed = search_lists(search, x.index),
            .on_sphere = angles,
            .variable = {*x.variable, *y.variable},
            .along = {{x.along[AXIS_X], x.along[AXIS_Y]}, {y.along[crossed], y.along[!crossed]}}};
        for (enum axis axis = AXIS_X; axis < AXES; axis++) {
            const struct role role = search->roles[(axis == AXIS_X ? x : y).index];
            cells.factor[axis] = angles && role.unit != UNIT_DEGREES ? 1.0 : role.factor;
        }
        memcpy(cells.rival, rival, strlen(rival) + 1);
        if (role_of_name(search->dimension[x.position[AXIS_Y]]).kind == ROLE_X)
            cells_transpose(&cells);
        return cells;
    }
    return (struct cell_coordinates){0};
}

bool cells_are_in_a_list(const struct search *search)
{
    const struct input_variable *data = search->data;
    char *type = input_text(data, "CDI_grid_type"), *mesh = input_text(data, "mesh");
    bool in_list = *mesh || strcmp(type, "unstructured") == 0;
    free(type);
    free(mesh);
    for (int position = 0; position < data->rank && data->length[position]; position++) {
        bool has[AXES] = {false, false};
        for (int k = 0; k < search->count && input_axis_is_named(data, position); k++)
            for (enum axis axis = AXIS_X; axis < AXES && search_lies_along(search, k, position);
                 axis++)
                has[axis] |= is_angle_for(&search->variables[k], search->roles[k], false, axis);
        in_list |= has[AXIS_X] && has[AXIS_Y] &&
                   role_of_name(search->dimension[position]).kind != ROLE_TIME_OR_HEIGHT;
    }
    return in_list;
}

void cells_transpose(struct cell_coordinates *cells)
{
    for (enum axis which = AXIS_X; which < AXES; which++) {
        const int x = cells->along[which][AXIS_X];
        cells->along[which][AXIS_X] = cells->along[which][AXIS_Y];
        cells->along[which][AXIS_Y] = x;
    }
}
