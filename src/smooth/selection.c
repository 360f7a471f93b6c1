#include "smooth/selection.h"

#include "input/dataset_cells.h"
#include "smooth/companions.h"
#include "smooth/mesh.h"
#include "smooth/vector_parts.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* The sizes, angles, masks and classes that ROMS, NEMO, POP, MOM and WRF write beside their fields.
 */
static bool is_named_as_metric(const char *name)
{
    static const char *const patterns[] = {
        "p[mn]",     "angle",          "anglet",   "mask_*",      "[tuvf]mask", "[tuvf]maskutil",
        "[xy]_rho",  "[xy]_[uv]",      "[xy]_psi", "e[12][tuvf]", "[tu]area",   "d[xy][tu]",
        "km[tu]",    "areacell[ao]",   "wet",      "mapfac_*",    "landmask",   "???alpha",
        "[xy]_vert", "l[oa][nt]_vert", "dmde",     "dndx",        "mf_vx_inv",  "xland",
        "lakemask",  "lu_index",       "ivgtyp",   "isltyp"};
    bool is = false;
    for (int k = 0; k < COUNT_OF(patterns); k++)
        is |= fnmatch(patterns[k], name, FNM_CASEFOLD) == 0;
    return is;
}

/* Whether it is a coordinate or a measure of cells, by its own attributes or by another's. */
static bool describes_grid(const struct input_variable *variable)
{
    static const char *const naming[] = {"coordinates", "bounds", "edges", "climatology",
                                         "cell_measures"};
    int count = 0;
    struct family named = {0};
    struct input_variable *others = input_neighbours(variable, &count);
    for (int k = 0; k < count * COUNT_OF(naming); k++)
        family_add_named(&named, &others[k / COUNT_OF(naming)], naming[k % COUNT_OF(naming)]);
    char *standard_name = input_text(variable, "standard_name");
    const bool describes = family_has(&named, variable) || cells_is_angle(variable) ||
                           is_named_as_metric(variable->name) ||
                           strcmp(standard_name, "cell_area") == 0;
    free(standard_name);
    free(named.members);
    free(others);
    return describes;
}

/* Whether anyone might take it for a map. */
static bool is_large(const struct input_variable *variable)
{
    int long_axes = 0;
    for (int k = 0; k < variable->rank; k++) {
        char name[NC_MAX_NAME + 1];
        NETCDF_CHECK(nc_inq_dimname(variable->group, variable->dimension[k], name));
        long_axes += variable->length[k] > CORNERS && !strcasestr(name, "time");
    }
    return long_axes >= AXES;
}

bool selection_is_map(const struct input_variable *variable, struct coordinates *coordinates,
                      struct error *why_not)
{
    why_not->message[0] = '\0';
    if (variable->rank < 1 || variable->type == NC_CHAR || variable->type >= NC_STRING ||
        describes_grid(variable))
        return false;
    const bool has_grid = coordinates_read(variable, coordinates, why_not) &&
                          mesh_check_coordinates(variable, coordinates, why_not);
    const bool is_flags = input_has(variable, "flag_values") || input_has(variable, "flag_masks");
    if (has_grid || !(coordinates->is_unstructured || is_large(variable)))
        why_not->message[0] = '\0';
    if (has_grid && !is_flags)
        return true;
    if (has_grid)
        error_write(why_not, "'%s' holds flags", variable->name);
    coordinates_free(coordinates);
    return false;
}

static struct subject *subject_with(const struct selection *selection,
                                    const struct input_variable *variable)
{
    for (struct subject *each = selection->subjects; each < selection->subjects + selection->count;
         each++)
        for (int part = 0; part < each->parts; part++)
            if (each->variable[part].group == variable->group &&
                each->variable[part].id == variable->id)
                return each;
    return NULL;
}

static struct subject *append(struct selection *selection, const struct input_variable *variable)
{
    selection->subjects =
        reallocate(selection->subjects, (size_t)selection->count + 1, sizeof(struct subject));
    struct subject *subject = &selection->subjects[selection->count++];
    *subject = (struct subject){1, {*variable}, .name = input_full_name(variable)};
    return subject;
}

static bool add_variable(struct selection *selection, int file, const char *name,
                         struct error *error)
{
    struct input_variable variable;
    return input_find(file, name, &variable, error) &&
           (subject_with(selection, &variable) ||
            coordinates_read(&variable, &append(selection, &variable)->coordinates, error));
}

/* A name with a comma in it wins over a list. */
static bool add_list(struct selection *selection, int file, const char *list, struct error *error)
{
    if (!strchr(list, ',') || input_find(file, list, &(struct input_variable){0}, error))
        return add_variable(selection, file, list, error);
    char *copy = text_copy(list);
    bool ok = true;
    for (char *rest = copy; ok && rest;)
        ok = add_variable(selection, file, text_trim(strsep(&rest, ",")), error);
    free(copy);
    return ok;
}

/* Either name may have a comma of its own, so each is tried as the one between them. */
static bool find_parts(int file, const char *pair, struct input_variable *parts,
                       struct error *error)
{
    bool found = false;
    error_write(
        error,
        "--vector needs two variables, the eastward and the northward part, as in u,v; not '%s'",
        pair);
    const bool is_pair = strchr(pair, ',') == strrchr(pair, ',');
    struct error ignored;
    for (const char *comma = strchr(pair, ','); comma && !found; comma = strchr(comma + 1, ',')) {
        char *first = text_format("%.*s", (int)(comma - pair), pair),
             *second = text_copy(comma + 1);
        found = input_find(file, text_trim(first), &parts[0], is_pair ? error : &ignored) &&
                input_find(file, text_trim(second), &parts[1], is_pair ? error : &ignored);
        free(first);
        free(second);
    }
    return found;
}

static bool check_same_points(const struct subject *subject, struct error *error)
{
    const struct input_variable *u = &subject->variable[0], *v = &subject->variable[1];
    struct coordinates second;
    const bool ok = coordinates_read(v, &second, error);
    const bool same =
        ok && mesh_is_shared(&subject->coordinates, &second) && u->rank == v->rank &&
        memcmp(u->dimension, v->dimension, (size_t)u->rank * sizeof *u->dimension) == 0;
    coordinates_free(&second);
    return ok &&
           (same ||
            error_set(error,
                      "--vector: '%s' and '%s' do not have the same axes and "
                      "coordinates; on a staggered grid, average them to the cells' centres first",
                      u->name, v->name));
}

static bool add_vector(struct selection *selection, int file, const char *pair, struct error *error)
{
    struct input_variable parts[MOST_PARTS];
    if (!find_parts(file, pair, parts, error))
        return false;
    const bool is_known = subject_with(selection, &parts[0]);
    struct subject *subject = append(selection, &parts[0]);
    if (is_known || subject_with(selection, &parts[1]))
        return error_set(error, "--vector: '%s' is named twice", parts[!is_known].name);
    char *first = subject->name, *second = input_full_name(&parts[1]);
    subject->name = text_format("%s, %s", first, second);
    free(first);
    free(second);
    subject->variable[subject->parts++] = parts[1];
    const struct vector_part u = vector_part_of(&parts[0]), v = vector_part_of(&parts[1]);
    subject->along_grid = u.along_grid || v.along_grid;
    if (u.along_grid != v.along_grid && u.axis != AXES && v.axis != AXES)
        return error_set(error,
                         "--vector: by their attributes, only one of '%s' and '%s' is along the "
                         "grid, and the other by the compass",
                         parts[0].name, parts[1].name);
    if (u.axis == AXIS_Y && v.axis == AXIS_X)
        return error_set(error,
                         "--vector: by their attributes, '%s' and '%s' are the wrong way round; "
                         "the eastward part comes first",
                         parts[0].name, parts[1].name);
    return coordinates_read(&parts[0], &subject->coordinates, error) &&
           check_same_points(subject, error);
}

static bool add_all_maps(struct selection *selection, const struct smooth_request *request,
                         const struct side_map *sides, int file, struct error *error)
{
    int count = 0;
    struct input_variable *variables = input_all_variables(file, &count);
    struct error *causes = allocate((size_t)count, sizeof *causes);
    for (int k = 0; k < count; k++) {
        struct coordinates coordinates;
        if (!subject_with(selection, &variables[k]) &&
            !side_map_is(&sides[MAP_OF_LENGTHS], &variables[k]) &&
            !side_map_is(&sides[MAP_AS_MASK], &variables[k]) &&
            selection_is_map(&variables[k], &coordinates, &causes[k]))
            append(selection, &variables[k])->coordinates = coordinates;
    }
    error_write(error, "it has no variable that is a map, but for any coordinates and cell areas");
    for (int k = count - 1; k >= 0 && selection->count == 0; k--)
        if (*causes[k].message)
            error_write(error, "it has no variable that is a map: %s", causes[k].message);
    for (int k = 0; k < count && selection->count > 0; k++)
        if (*causes[k].message)
            notice(request->device->context, "%s; it is %s", causes[k].message,
                   request->out_path ? "copied as it is" : "left out");
    free(causes);
    free(variables);
    return selection->count > 0;
}

static void warn_of_lone_parts(const struct selection *selection, const struct context *context)
{
    for (const struct subject *each = selection->subjects;
         each < selection->subjects + selection->count; each++)
        if (each->parts == 1 && vector_part_of(each->variable).axis != AXES)
            notice(context,
                   "warning: '%s' is marked as a part of a vector, but is smoothed alone, which is "
                   "wrong where the directions turn, as near a pole; give both parts with --vector "
                   "U,V",
                   each->name);
}

bool selection_make(struct selection *selection, const struct smooth_request *request,
                    const struct side_map sides[MAP_USES], int file, struct error *error)
{
    *selection = (struct selection){.is_whole_file = true};
    bool ok = true;
    for (const char *const *option = request->options; ok && *option; option += 2)
        if (strcasecmp(option[0], "vector") == 0)
            ok = add_vector(selection, file, option[1], error);
    for (const char *const *option = request->options; ok && *option; option += 2)
        if (strcasecmp(option[0], "variable") == 0) {
            selection->is_whole_file = false;
            ok = add_list(selection, file, option[1], error);
        }
    ok = ok && (!selection->is_whole_file || add_all_maps(selection, request, sides, file, error));
    if (ok && !request->fills)
        warn_of_lone_parts(selection, request->device->context);
    return ok;
}

void selection_free(struct selection *selection)
{
    for (int k = 0; k < selection->count; k++) {
        coordinates_free(&selection->subjects[k].coordinates);
        free(selection->subjects[k].name);
    }
    free(selection->subjects);
}
