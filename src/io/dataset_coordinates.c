#include "io/dataset_coordinates.h"

#include "io/dataset_search.h"
#include "io/input_values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REMAP_FIRST "remap it to longitudes and latitudes first, as with `cdo remapcon`"

struct choice {
    int position; /* -1 if there is none */
    int variable; /* in the search; -1 if there is none */
};

static bool is_for(struct role role, enum axis axis)
{
    return role.kind == (axis == AXIS_X ? ROLE_X : ROLE_Y);
}

/* The best coordinate variable for an axis, at any position but `taken`; of equals, the last. */
static struct choice choose_by_role(const struct search *search, enum axis axis, int taken)
{
    struct choice best = {-1, -1};
    int best_score = -1;
    for (int position = search->data->rank - 1; position >= 0; position--)
        for (int k = 0; k < search->count; k++) {
            struct role role = search->roles[k];
            if (position == taken || !search_lies_along(search, k, position) || !is_for(role, axis))
                continue;
            const char *name = search->variables[k].name;
            int score = 8 * (role.unit == UNIT_DEGREES) + 2 * role.stated +
                        4 * (strcmp(name, search->dimension[position]) == 0) +
                        search_lists(search, k);
            if (score > best_score) {
                best = (struct choice){position, k};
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
            return (struct choice){position, k};
    return (struct choice){position, -1};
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
        if (position != taken && is_for(role_at(search, position), axis))
            return choice_at(search, position);
    for (int position = search->data->rank - 1; position >= 0; position--)
        if (position != taken && role_at(search, position).kind == ROLE_UNKNOWN)
            return choice_at(search, position);
    return (struct choice){-1, -1};
}

static bool is_geographic(struct role role)
{
    return role.unit == UNIT_DEGREES && (role.kind == ROLE_X || role.kind == ROLE_Y);
}

/* A longitude or latitude that varies along two of the data's axes, or NULL. */
static const char *curvilinear_coordinate(const struct search *search, bool only_listed)
{
    for (int k = 0; k < search->count; k++) {
        const struct input_variable *other = &search->variables[k];
        if (search_is_vector(search, k) || other->rank < 2 || !is_geographic(search->roles[k]) ||
            (only_listed && !search_lists(search, k)))
            continue;
        int shared = 0;
        for (int along = 0; along < other->rank; along++) {
            bool found = false;
            for (int position = 0; position < search->data->rank; position++)
                found = found || search_same_axis(search, position, other, along);
            shared += found;
        }
        if (shared == other->rank)
            return other->name;
    }
    return NULL;
}

static bool check_rectilinear(const struct search *search, const struct choice choice[AXES],
                              struct error *error)
{
    const char *name = search->data->name;
    bool angles = true;
    bool lengths = true;
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        int k = choice[axis].variable;
        if (k >= 0 && search->roles[k].rotated)
            return error_set(error, "'%s' is on a curvilinear grid, with a rotated pole; %s", name,
                             REMAP_FIRST);
        angles = angles && k >= 0 && search->roles[k].unit == UNIT_DEGREES;
        lengths = lengths && k >= 0 && search->roles[k].unit == UNIT_METRES;
    }
    /* A projection is still a plane. Tripolar grids have nominal angles, and list the true ones. */
    const char *curved = lengths ? NULL : curvilinear_coordinate(search, angles);
    if (curved)
        return error_set(error, "'%s' is on a curvilinear grid, as '%s' has two axes; %s", name,
                         curved, REMAP_FIRST);
    return true;
}

static bool choose(const struct search *search, struct choice choice[AXES], struct error *error)
{
    const char *name = search->data->name;
    struct choice *x = &choice[AXIS_X];
    struct choice *y = &choice[AXIS_Y];
    *x = choose_by_role(search, AXIS_X, -1);
    *y = choose_by_role(search, AXIS_Y, x->position);
    if (y->position < 0 && choose_by_role(search, AXIS_Y, -1).position >= 0)
        return error_set(error, "'%s' is on an unstructured grid, a list of points; %s", name,
                         REMAP_FIRST);
    if (search->data->rank < 2)
        return error_set(error, "'%s' is not a map: it has %s", name,
                         search->data->rank ? "only one axis" : "no axes");
    if (x->position < 0)
        *x = choose_by_place(search, AXIS_X, y->position);
    if (y->position < 0)
        *y = choose_by_place(search, AXIS_Y, x->position);
    if (!check_rectilinear(search, choice, error))
        return false;
    if (x->position < 0 || y->position < 0)
        return error_set(error, "'%s' is not a map: it has no %s axis", name,
                         x->position < 0 ? "longitude or x" : "latitude or y");
    if ((x->variable < 0) != (y->variable < 0))
        return error_set(error, "'%s' has coordinates for only one of its axes: none for '%s'",
                         name, search->dimension[x->variable < 0 ? x->position : y->position]);
    return x->variable >= 0 || search_check_bare(search, error);
}

static double *read_scaled(const struct input_variable *variable, int64_t count, double factor,
                           struct error *error)
{
    double *values = input_read_all(variable, error);
    for (int64_t k = 0; values && k < count; k++) {
        values[k] *= factor;
        if (!isfinite(values[k])) {
            error_write(error, "the coordinate '%s' has missing values", variable->name);
            free(values);
            return NULL;
        }
    }
    return values;
}

/* Tools that cut out one variable often keep the attribute and drop the bounds that it names. */
static bool find_bounds(const struct input_variable *axis, const char *attribute,
                        struct input_variable *bounds)
{
    char *name = input_text(axis, attribute);
    bool found = *name && input_find_near(axis, name, bounds);
    free(name);
    return found;
}

/* CF's `bounds` are a pair for each cell; Ferret's `edges` are one more than the cells. */
static bool read_bounds(const struct input_variable *axis, double factor,
                        struct axis_points *points, struct error *error)
{
    struct input_variable bounds;
    if (!find_bounds(axis, "bounds", &bounds) && !find_bounds(axis, "edges", &bounds))
        return true;
    int64_t count = points->count;
    bool pairs = bounds.rank == 2 && bounds.length[0] == count && bounds.length[1] == 2;
    if (!pairs && !(bounds.rank == 1 && bounds.length[0] == count + 1))
        return error_set(error, "the bounds '%s' are not a pair for each point of '%s'",
                         bounds.name, axis->name);
    double *values = read_scaled(&bounds, pairs ? 2 * count : count + 1, factor, error);
    if (!values)
        return false;
    points->single = bounds.type == NC_FLOAT;
    points->bounds = allocate(2 * (size_t)count, sizeof *points->bounds);
    for (int64_t k = 0; k < 2 * count; k++)
        points->bounds[k] = values[pairs ? k : (k + 1) / 2];
    free(values);
    return true;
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
    points->single = variable->type == NC_FLOAT;
    points->centres = read_scaled(variable, points->count, role.factor, error);
    return points->centres && read_bounds(variable, role.factor, points, error);
}

bool coordinates_read(const struct input_variable *variable, struct coordinates *coordinates,
                      struct error *error)
{
    *coordinates = (struct coordinates){0};
    struct search search;
    struct choice choice[AXES];
    search_start(&search, variable);
    bool ok = choose(&search, choice, error) &&
              read_axis(&search, choice[AXIS_X], AXIS_X, coordinates, error) &&
              read_axis(&search, choice[AXIS_Y], AXIS_Y, coordinates, error);
    search_end(&search);
    return ok;
}

void coordinates_free(struct coordinates *coordinates)
{
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        free(coordinates->points[axis].centres);
        free(coordinates->points[axis].bounds);
    }
    *coordinates = (struct coordinates){0};
}
