#include "input/dataset_search.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void append(struct search *search, const struct input_variable *variable)
{
    size_t count = (size_t)search->count + 1;
    search->variables = reallocate(search->variables, count, sizeof *search->variables);
    search->roles = reallocate(search->roles, count, sizeof *search->roles);
    search->variables[search->count] = *variable;
    search->roles[search->count++] = role_of_variable(variable);
}

/* A name may be a path into another group. Where that is stale, its last part may still be near. */
static void append_listed(struct search *search)
{
    char *names = input_text(search->data, "coordinates");
    char *rest = NULL;
    for (char *name = strtok_r(names, " ,", &rest); name; name = strtok_r(NULL, " ,", &rest)) {
        struct input_variable variable;
        const char *slash = strrchr(name, '/');
        if (input_find_near(search->data, name, &variable) ||
            (slash && input_find_near(search->data, slash + 1, &variable)))
            append(search, &variable);
    }
    search->listed = search->count;
    free(names);
}

void search_start(struct search *search, const struct input_variable *data)
{
    *search = (struct search){.data = data};
    for (int k = 0; k < data->rank; k++)
        NETCDF_CHECK(nc_inq_dimname(data->group, data->dimension[k], search->dimension[k]));
    append_listed(search);
    int count = 0;
    struct input_variable *neighbours = input_neighbours(data, &count);
    for (int k = 0; k < count; k++)
        append(search, &neighbours[k]);
    free(neighbours);
}

void search_end(struct search *search)
{
    free(search->variables);
    free(search->roles);
}

bool search_lists(const struct search *search, int variable)
{
    return variable < search->listed;
}

/* The axis that a vector runs along, or -1. MATLAB stores one as a matrix of one row or column. */
static int vector_axis(const struct input_variable *variable)
{
    if (variable->rank == 1)
        return 0;
    if (variable->rank != 2 || input_axis_is_named(variable, 0))
        return -1;
    return variable->length[1] == 1 ? 0 : variable->length[0] == 1 ? 1 : -1;
}

bool search_is_vector(const struct search *search, int variable)
{
    return vector_axis(&search->variables[variable]) >= 0;
}

struct choice search_choose(const struct search *search, int variable, int position)
{
    return (struct choice){position, variable, vector_axis(&search->variables[variable])};
}

bool search_same_axis(const struct search *search, int position, const struct input_variable *other,
                      int other_position)
{
    if (!input_axis_is_named(search->data, position))
        return search->data->length[position] == other->length[other_position];
    return search->data->dimension[position] == other->dimension[other_position];
}

int search_position_of(const struct search *search, const struct input_variable *other, int along)
{
    const int same_place = along + search->data->rank - other->rank;
    if (same_place >= 0 && search_same_axis(search, same_place, other, along))
        return same_place;
    for (int position = search->data->rank - 1; position >= 0; position--)
        if (search_same_axis(search, position, other, along))
            return position;
    return -1;
}

bool search_lies_along(const struct search *search, int variable, int position)
{
    const struct input_variable *other = &search->variables[variable];
    int along = vector_axis(other);
    return along >= 0 && search_same_axis(search, position, other, along);
}

/* Whether it has as many points as the data have cells, or edges, along some of their axes. */
static bool has_fitting_shape(const struct input_variable *other, const struct input_variable *data)
{
    bool any = false;
    for (int along = 0; along < other->rank; along++) {
        bool fits = other->length[along] == 1;
        for (int position = 0; !fits && position < data->rank; position++) {
            int64_t excess = other->length[along] - data->length[position];
            fits = excess == 0 || excess == 1;
            any = any || fits;
        }
        if (!fits)
            return false;
    }
    return any;
}

/* The full name of what looks like the data's longitudes or latitudes, or NULL. */
static char *stray_coordinate(const struct input_variable *data, enum axis axis)
{
    int count = 0;
    char *name = NULL;
    struct input_variable *variables = input_all_variables(data->group, &count);
    for (int k = 0; !name && k < count; k++) {
        const struct input_variable *other = &variables[k];
        if (!has_fitting_shape(other, data))
            continue;
        struct role role = role_of_variable(other);
        if ((role.unit == UNIT_DEGREES && role.kind == (axis == AXIS_X ? ROLE_X : ROLE_Y)) ||
            strncasecmp(other->name, axis == AXIS_X ? "lon" : "lat", 3) == 0)
            name = input_full_name(other);
    }
    free(variables);
    return name;
}

bool search_check_bare(const struct search *search, struct error *error)
{
    char *x = stray_coordinate(search->data, AXIS_X);
    char *y = stray_coordinate(search->data, AXIS_Y);
    bool bare = !x || !y;
    if (!bare)
        error_write(error,
                    "'%s' has no coordinates, but '%s' and '%s' look like them; give those one "
                    "value for each cell along its axes and the units degrees_east and "
                    "degrees_north, and list them in its attribute `coordinates`",
                    search->data->name, x, y);
    free(x);
    free(y);
    return bare;
}
