#include "input/dataset_coordinates.h"

#include "input/dataset_auxiliary.h"
#include "input/dataset_bounds.h"
#include "input/dataset_cells.h"
#include "input/dataset_crs.h"
#include "input/dataset_profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The best coordinate variable for an axis, at any position but `taken`; of equals, the last. */
static struct choice choose_by_role(const struct search *search, enum axis axis, int taken)
{
    struct choice best = {-1, -1, 0};
    int best_score = -1;
    for (int position = search->data->rank - 1; position >= 0; position--)
        for (int k = 0; k < search->count; k++) {
            struct role role = search->roles[k];
            if (position == taken || !search_lies_along(search, k, position) ||
                !role_is_for(role, axis))
                continue;
            const char *name = search->variables[k].name;
            int score = 8 * (role.unit == UNIT_DEGREES) + 2 * role.stated +
                        4 * (strcmp(name, search->dimension[position]) == 0) +
                        search_lists(search, k);
            if (score > best_score) {
                best = search_choose(search, k, position);
                best_score = score;
            }
        }
    return best;
}

static struct choice choice_at(const struct search *search, int position)
{
    for (int k = 0; k < search->count; k++)
        if (search_lies_along(search, k, position) &&
            strcmp(search->variables[k].name, search->dimension[position]) == 0)
            return search_choose(search, k, position);
    return (struct choice){position, -1, 0};
}

static struct role role_at(const struct search *search, int position)
{
    int variable = choice_at(search, position).variable;
    return variable >= 0 ? search->roles[variable] : role_of_name(search->dimension[position]);
}

/* The dimension that is named for the axis, else the last that may be anything. */
static struct choice choose_by_place(const struct search *search, enum axis axis, int taken)
{
    for (int position = search->data->rank - 1; position >= 0; position--)
        if (position != taken && role_is_for(role_at(search, position), axis))
            return choice_at(search, position);
    for (int position = search->data->rank - 1; position >= 0; position--)
        if (position != taken && role_at(search, position).kind == ROLE_UNKNOWN)
            return choice_at(search, position);
    return (struct choice){-1, -1, 0};
}

static bool is_rotated(const struct search *search, const struct choice choice[AXES])
{
    bool rotated = false;
    for (enum axis axis = AXIS_X; axis < AXES; axis++)
        rotated |= choice[axis].variable >= 0 && search->roles[choice[axis].variable].rotated;
    return rotated;
}

/* Its axes are angles about its own pole. */
static bool has_rotated_axes(const struct search *search, const struct choice choice[AXES])
{
    const int x = choice[AXIS_X].variable, y = choice[AXIS_Y].variable;
    return x >= 0 && y >= 0 && search->roles[x].unit != UNIT_METRES &&
           (is_rotated(search, choice) ||
            (!(search->roles[x].compass && search->roles[y].compass) &&
             crs_of(search->data) == CRS_ROTATED));
}

static bool refuse_unstructured(struct search *search, struct error *error)
{
    search->is_unstructured = true;
    return error_set(error, "'%s' is on an unstructured grid, a list of points; %s",
                     search->data->name, REMAP_FIRST);
}

static bool choose(struct search *search, struct choice choice[AXES], struct error *error)
{
    const char *name = search->data->name;
    struct choice *x = &choice[AXIS_X];
    struct choice *y = &choice[AXIS_Y];
    *x = choose_by_role(search, AXIS_X, -1);
    *y = choose_by_role(search, AXIS_Y, x->position);
    if (y->position < 0 && choose_by_role(search, AXIS_Y, -1).position >= 0)
        return refuse_unstructured(search, error);
    if (search->data->rank < 2)
        return error_set(error, "'%s' is not a map: it has %s", name,
                         search->data->rank ? "only one axis" : "no axes");
    if (x->position < 0)
        *x = choose_by_place(search, AXIS_X, y->position);
    if (y->position < 0)
        *y = choose_by_place(search, AXIS_Y, x->position);
    if (!has_rotated_axes(search, choice) && !auxiliary_choose(search, choice, error))
        return false;
    search->is_curvilinear = x->variable < 0 || y->variable < 0; /* if anything is */
    if (x->position < 0 || y->position < 0)
        return error_set(error, "'%s' is not a map: it has no %s axis", name,
                         x->position < 0 ? "longitude or x" : "latitude or y");
    if ((x->variable < 0) != (y->variable < 0))
        return error_set(error, "'%s' has coordinates for only one of its axes: none for '%s'",
                         name, search->dimension[x->variable < 0 ? x->position : y->position]);
    search->is_curvilinear = x->variable < 0 && !search_check_bare(search, error);
    return !search->is_curvilinear;
}

static bool read_axis(const struct search *search, struct choice choice, enum axis axis,
                      struct coordinates *coordinates, struct error *error)
{
    struct axis_points *points = &coordinates->points[axis];
    const char *name = choice.variable >= 0 ? search->variables[choice.variable].name
                                            : search->dimension[choice.position];
    memcpy(coordinates->name[axis], name, strlen(name) + 1);
    coordinates->position[axis] = choice.position;
    points->count = search->data->length[choice.position];
    if (points->count < 1 || points->count > INT32_MAX)
        return error_set(error, "the axis '%s' is %s", name, points->count ? "too long" : "empty");
    if (choice.variable < 0)
        return true;

    const struct input_variable *variable = &search->variables[choice.variable];
    struct role role = search->roles[choice.variable];
    if (coordinates->unit == UNIT_UNSTATED)
        coordinates->unit = role.unit;
    else if (role.unit != UNIT_UNSTATED && role.unit != coordinates->unit)
        return error_set(error, "of the axes '%s' and '%s', one is an angle and one a length",
                         coordinates->name[AXIS_X], name);
    coordinates->in_degrees[axis] = role.unit == UNIT_DEGREES;
    points->single = variable->type == NC_FLOAT;
    struct profile profile = profile_plan(variable, role, choice.along, -1);
    const bool ok = profile_read(&profile, error);
    points->centres = profile.values;
    if (ok && !profile.complete)
        return error_set(error, "the coordinate '%s' has missing values", name);
    return ok && bounds_read(search, choice, points, &coordinates->warning[axis], error);
}

/* The system of reference says what x and y are, where they do not say so themselves. */
static bool apply_crs(struct search *search, const struct role role[AXES],
                      struct coordinates *coordinates, struct error *error)
{
    if (role[AXIS_X].compass && role[AXIS_Y].compass)
        return true;
    enum crs crs = crs_of(search->data);
    if (crs == CRS_UNREADABLE)
        return error_set(error,
                         "the netCDF library cannot read the attributes of the group of '%s': one "
                         "is damaged, or has several axes",
                         search->data->name);
    if (crs == CRS_UNSTATED && role[AXIS_X].units == UNITS_ABSENT &&
        role[AXIS_Y].units == UNITS_ABSENT && coordinates->unit == UNIT_UNSTATED)
        coordinates->unlisted_crs = crs_geographic_nearby(search->data);
    if (coordinates->unlisted_crs)
        crs = CRS_GEOGRAPHIC;
    const bool has_units = role[AXIS_X].units == UNITS_KNOWN || role[AXIS_Y].units == UNITS_KNOWN;
    /* As are the scan angles of a geostationary satellite. */
    const bool in_radians = role[AXIS_X].unit == UNIT_DEGREES && fabs(role[AXIS_X].factor) > 1.0;
    if (has_units && coordinates->unit == UNIT_METRES) {
        if (crs == CRS_GEOGRAPHIC)
            error_write(&coordinates->warning[AXIS_X],
                        "is taken as a length, by its units, though its CRS is geographic");
    } else if (crs == CRS_GEOGRAPHIC) {
        coordinates->unit = UNIT_DEGREES;
        coordinates->in_degrees[AXIS_X] = coordinates->in_degrees[AXIS_Y] = true;
    } else if (crs == CRS_PROJECTED && in_radians) {
        search->is_curvilinear = true;
        return error_set(error,
                         "'%s' is on a curvilinear grid, in a projection's angles; list each "
                         "cell's longitude and latitude in its attribute `coordinates`",
                         search->data->name);
    } else if (crs == CRS_PROJECTED && coordinates->unit == UNIT_UNSTATED) {
        coordinates->unit = UNIT_METRES;
    }
    return true;
}

/* An axis of pressure, say, beside one of latitudes makes a section, not a map. */
static bool check_unknown_units(const struct search *search, int variable, enum axis axis,
                                struct coordinates *coordinates, struct error *error)
{
    const struct role role = search->roles[variable];
    if (role.units != UNITS_UNKNOWN)
        return true;
    char *units = input_text(&search->variables[variable], "units");
    const bool angle = strcasestr(units, "deg") || strstr(units, "°");
    const bool may_be_backwards = strcasestr(units, "west") || strcasestr(units, "south");
    const bool section =
        coordinates->own_unit == UNIT_DEGREES && role.kind == ROLE_UNKNOWN && !angle;
    if (section)
        error_write(error, "'%s' has no %s: its axis '%s' is in '%.60s'", search->data->name,
                    axis == AXIS_X ? "longitudes" : "latitudes", coordinates->name[axis], units);
    else if (!angle || coordinates->unit != UNIT_DEGREES || may_be_backwards)
        error_write(&coordinates->warning[axis],
                    "is in '%.60s', which is not converted: its numbers are taken as they are",
                    units);
    free(units);
    return !section;
}

static bool settle_unit(struct search *search, const struct choice choice[AXES],
                        struct coordinates *coordinates, struct error *error)
{
    const int x = choice[AXIS_X].variable;
    const int y = choice[AXIS_Y].variable;
    if (x < 0)
        return true;
    coordinates->in_fingerprint = search_is_vector(search, x) || coordinates->unit == UNIT_DEGREES;
    coordinates->own_unit = coordinates->in_fingerprint ? coordinates->unit : UNIT_UNSTATED;
    const struct role role[AXES] = {search->roles[x], search->roles[y]};
    if (has_rotated_axes(search, choice)) {
        coordinates->kind = GRID_ROTATED;
        coordinates->unit = UNIT_DEGREES;
        coordinates->in_degrees[AXIS_X] = coordinates->in_degrees[AXIS_Y] = true;
        return true;
    }
    return apply_crs(search, role, coordinates, error) &&
           check_unknown_units(search, x, AXIS_X, coordinates, error) &&
           check_unknown_units(search, y, AXIS_Y, coordinates, error);
}

static bool read_rectilinear(struct search *search, struct coordinates *coordinates,
                             struct error *error)
{
    struct choice choice[AXES];
    return choose(search, choice, error) &&
           read_axis(search, choice[AXIS_X], AXIS_X, coordinates, error) &&
           read_axis(search, choice[AXIS_Y], AXIS_Y, coordinates, error) &&
           settle_unit(search, choice, coordinates, error);
}

static bool take_curvilinear(const struct search *search, const struct cell_coordinates *cells,
                             struct coordinates *coordinates, struct error *error)
{
    coordinates_free(coordinates);
    bool ok = true;
    for (enum axis axis = AXIS_X; ok && axis < AXES; axis++) {
        const int position =
            search_position_of(search, &cells->variable[AXIS_X], cells->along[AXIS_X][axis]);
        ok = read_axis(search, (struct choice){position, -1, 0}, axis, coordinates, error);
    }
    coordinates->kind = GRID_CURVILINEAR;
    coordinates->cells = *cells;
    coordinates->unit = coordinates->own_unit = cells->on_sphere ? UNIT_DEGREES : UNIT_METRES;
    return ok;
}

/* They must lie along the same two axes. */
static void add_cells(const struct search *search, struct cell_coordinates cells,
                      struct coordinates *coordinates)
{
    for (int turn = 0; cells.found && turn < 2; turn++, cells_transpose(&cells)) {
        bool fits = true;
        for (enum axis axis = AXIS_X; axis < AXES; axis++)
            fits &= search_position_of(search, &cells.variable[AXIS_X],
                                       cells.along[AXIS_X][axis]) == coordinates->position[axis];
        if (fits)
            coordinates->cells = cells;
    }
}

/* Such axes say nothing of where the cells are, though CMIP calls some projection_x_coordinate. */
static bool only_counts(const struct search *search, const struct coordinates *coordinates,
                        const struct cell_coordinates *cells)
{
    struct input_variable x;
    if (coordinates->unit == UNIT_METRES)
        return cells->on_sphere && cells->listed &&
               input_find_near(search->data, coordinates->name[AXIS_X], &x) &&
               role_of_variable(&x).units == UNITS_ABSENT && crs_of(search->data) != CRS_PROJECTED;
    return coordinates->unit == UNIT_UNSTATED && (cells->on_sphere || cells->listed);
}

bool coordinates_read(const struct input_variable *variable, struct coordinates *coordinates,
                      struct error *error)
{
    *coordinates = (struct coordinates){0};
    struct search search;
    search_start(&search, variable);
    const struct cell_coordinates cells = cells_find(&search);
    bool ok = read_rectilinear(&search, coordinates, error);
    if (cells.found && (search.is_curvilinear || (ok && only_counts(&search, coordinates, &cells))))
        ok = take_curvilinear(&search, &cells, coordinates, error);
    else if (ok)
        add_cells(&search, cells, coordinates);
    if ((!ok || coordinates->unit == UNIT_UNSTATED) && !cells.found && cells_are_in_a_list(&search))
        ok = refuse_unstructured(&search, error);
    coordinates->is_unstructured = search.is_unstructured;
    search_end(&search);
    return ok;
}

void coordinates_transpose(struct coordinates *coordinates)
{
    const struct coordinates before = *coordinates;
    cells_transpose(&coordinates->cells);
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        coordinates->position[axis] = before.position[!axis];
        coordinates->points[axis] = before.points[!axis];
        memcpy(coordinates->name[axis], before.name[!axis], sizeof before.name[!axis]);
    }
}

void coordinates_warn(const struct context *context, const struct coordinates *coordinates,
                      enum axis axis, const struct source_axis *cells, const char *path)
{
    const char *const warnings[] = {coordinates->warning[axis].message, cells->warning.message};
    for (int k = 0; k < COUNT_OF(warnings); k++)
        if (*warnings[k])
            notice(context, "warning: %s: the axis '%s' %s", path, coordinates->name[axis],
                   warnings[k]);
}

void coordinates_free(struct coordinates *coordinates)
{
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        free(coordinates->points[axis].centres);
        free(coordinates->points[axis].bounds);
    }
    *coordinates = (struct coordinates){0};
}
