#include "input/dataset_auxiliary.h"

#include "input/dataset_profile.h"

#include <math.h>
#include <stdlib.h>

/* In cells: how far a line of the grid may stray from a meridian or a parallel. */
#define MOST_STRAY 0.05

/* Which of the variables with several axes count as coordinates. */
struct wanted {
    bool angles; /* longitudes and latitudes; else x and y */
    bool only_listed;
};

static bool is_wanted(const struct search *search, struct wanted wanted, int k, enum axis axis)
{
    const struct input_variable *other = &search->variables[k];
    const struct role role = search->roles[k];
    const bool is_data = other->group == search->data->group && other->id == search->data->id;
    if (search_is_vector(search, k) || other->rank < 2 || !role_is_for(role, axis) ||
        (role.unit == UNIT_DEGREES) != wanted.angles || (is_data && !wanted.angles) ||
        (wanted.only_listed && !search_lists(search, k)))
        return false;
    for (int along = 0; along < other->rank; along++)
        if (search_position_of(search, other, along) < 0)
            return false;
    return true;
}

/* Or NULL. */
static const char *first_wanted(const struct search *search, struct wanted wanted)
{
    for (int k = 0; k < search->count; k++)
        if (is_wanted(search, wanted, k, AXIS_X) || is_wanted(search, wanted, k, AXIS_Y))
            return search->variables[k].name;
    return NULL;
}

static bool read_profile(const struct search *search, struct choice choice, struct profile *profile,
                         struct error *error)
{
    *profile = profile_plan(&search->variables[choice.variable], search->roles[choice.variable],
                            choice.along, -1);
    return profile_read(profile, error);
}

/* A constant is the same along every axis, but only gives coordinates to one of length 1. */
static bool is_straight(const struct profile *profile)
{
    if (!profile->uniform || !profile->complete)
        return false;
    double length = 0.0;
    for (int64_t k = 1; k < profile->count; k++)
        length += profile_distance(profile, profile->values[k], profile->values[k - 1]);
    return profile->count == 1 ||
           profile->spread < MOST_STRAY * length / (double)(profile->count - 1);
}

/* Finds the one axis, other than `taken`, along which a coordinate changes; else the position is
 * -1. False if it cannot be read. */
static bool locate(const struct search *search, int variable, int taken, struct choice *found,
                   struct error *error)
{
    const struct input_variable *other = &search->variables[variable];
    for (int along = other->rank - 1; along >= 0; along--) {
        *found = (struct choice){search_position_of(search, other, along), variable, along};
        if (found->position == taken)
            continue;
        struct profile profile;
        const bool ok = read_profile(search, *found, &profile, error);
        const bool straight = ok && is_straight(&profile);
        free(profile.values);
        if (!ok || straight)
            return ok;
    }
    found->position = -1;
    return true;
}

/* Whether two coordinates put the cells in the same places. False if one cannot be read. */
static bool compare(const struct search *search, struct choice a, struct choice b, bool *same,
                    struct error *error)
{
    *same = a.variable >= 0 && a.position == b.position &&
            search->roles[a.variable].unit == search->roles[b.variable].unit;
    if (!*same)
        return true;
    struct profile first = {0};
    struct profile second = {0};
    const bool ok =
        read_profile(search, a, &first, error) && read_profile(search, b, &second, error);
    for (int64_t k = 0; ok && *same && k < first.count; k++)
        *same = profile_agrees(&second, first.values[k], second.values[k]);
    free(first.values);
    free(second.values);
    return ok;
}

static bool note_curvilinear(struct search *search, const char *coordinate, struct error *error)
{
    search->is_curvilinear = true;
    return error_set(error,
                     "'%s' is on a curvilinear grid, as '%s' changes along two axes, but no second "
                     "coordinate goes with that along the same two",
                     search->data->name, coordinate);
}

/* A vector that agrees stays, as it is the more likely to have bounds. */
static bool choose_for_axis(struct search *search, struct wanted wanted, enum axis axis,
                            struct choice choice[AXES], struct error *error)
{
    const char *earlier = NULL;
    for (int k = 0; k < search->count; k++) {
        if (!is_wanted(search, wanted, k, axis))
            continue;
        const char *name = search->variables[k].name;
        struct choice found;
        bool same = false;
        if (!locate(search, k, axis == AXIS_Y ? choice[AXIS_X].position : -1, &found, error))
            return false;
        if (found.position < 0)
            return note_curvilinear(search, name, error);
        if (!compare(search, choice[axis], found, &same, error))
            return false;
        if (!same && earlier)
            return error_set(error,
                             "'%s' and '%s' put '%s' in different places; list only the right one "
                             "in its attribute `coordinates`",
                             earlier, name, search->data->name);
        if (!same)
            choice[axis] = found;
        earlier = name;
    }
    return true;
}

static int count_in_unit(const struct search *search, const struct choice choice[AXES],
                         enum coordinate_unit unit)
{
    int count = 0;
    for (enum axis axis = AXIS_X; axis < AXES; axis++)
        count += choice[axis].variable >= 0 && search->roles[choice[axis].variable].unit == unit;
    return count;
}

static bool choose_both(struct search *search, struct wanted wanted, struct choice choice[AXES],
                        struct error *error)
{
    if (!choose_for_axis(search, wanted, AXIS_X, choice, error) ||
        !choose_for_axis(search, wanted, AXIS_Y, choice, error))
        return false;
    const bool both = wanted.angles ? count_in_unit(search, choice, UNIT_DEGREES) == AXES
                                    : choice[AXIS_X].variable >= 0 && choice[AXIS_Y].variable >= 0;
    return (both && choice[AXIS_X].position != choice[AXIS_Y].position) ||
           error_set(error,
                     "'%s' has the coordinate '%s', but none to go with it for its other axis",
                     search->data->name, first_wanted(search, wanted));
}

/* Arrays named x and y need not be coordinates, unless they are listed as such. */
static bool choose_on_plane(struct search *search, struct choice choice[AXES], struct error *error)
{
    const struct wanted listed = {.only_listed = true};
    if (first_wanted(search, listed))
        return choose_both(search, listed, choice, error);
    const struct wanted any = {0};
    struct choice tried[AXES] = {choice[AXIS_X], choice[AXIS_Y]};
    if (first_wanted(search, any) && choose_both(search, any, tried, error)) {
        choice[AXIS_X] = tried[AXIS_X];
        choice[AXIS_Y] = tried[AXIS_Y];
    }
    return true;
}

bool auxiliary_choose(struct search *search, struct choice choice[AXES], struct error *error)
{
    /* A projection is still a plane. Tripolar grids have nominal angles, and list the true ones. */
    if (count_in_unit(search, choice, UNIT_METRES) == AXES)
        return true;
    struct wanted wanted = {.angles = true, .only_listed = true};
    if (!first_wanted(search, wanted) && count_in_unit(search, choice, UNIT_DEGREES) < AXES)
        wanted.only_listed = false;
    if (first_wanted(search, wanted))
        return choose_both(search, wanted, choice, error);
    return choice[AXIS_X].variable >= 0 || choice[AXIS_Y].variable >= 0 ||
           choose_on_plane(search, choice, error);
}
