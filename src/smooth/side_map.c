#include "smooth/side_map.h"

#include "input/dataset_roles.h"
#include "input/nominal_axes.h"
#include "input/stored_rows.h"
#include "system/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SAME_CENTRE 0.05 /* of a cell */

bool side_map_blame(const struct side_map *side, struct error *error)
{
    return error_prefix(error, "--%s: %s: ", smooth_map_option(side->request, side->use),
                        side->path);
}

static bool read_unit(struct side_map *side, struct error *error)
{
    const struct role role = role_of_variable(&side->variable);
    side->metres = side->use == MAP_AS_MASK ? 1.0 : role.factor;
    if (side->use == MAP_AS_MASK || (role.units == UNITS_KNOWN && role.unit == UNIT_METRES))
        return true;
    char *units = input_text(&side->variable, "units");
    error_write(error, "'%s' needs the attribute units, km or m, but has %s", side->variable.name,
                *units ? label_format("'%.60s'", units).chars : "none");
    free(units);
    return false;
}

bool side_map_open(struct side_map *side, const struct smooth_request *request, enum map_use use,
                   const struct input_file *file, struct error *error)
{
    const char *name = request->maps[use], *colon = strrchr(name, ':');
    *side = (struct side_map){request, use, text_format("%.*s", (int)(colon - name), name),
                              .file = *file};
    const bool is_input = strcmp(side->path, request->in.path) == 0 ||
                          (!request->in.image && file_same(side->path, request->in.path));
    if (!is_input && request->out_path && file_same(side->path, request->out_path))
        return error_set(error, "--%s: %s is also the output; name another output",
                         smooth_map_option(request, use), side->path);
    side->has_own_file =
        !is_input && input_open((struct input_source){.path = side->path}, &side->file, error);
    if (!(is_input || side->has_own_file) ||
        !input_find(side->file.id, colon + 1, &side->variable, error) || !read_unit(side, error) ||
        !coordinates_read(&side->variable, &side->coordinates, error))
        return side_map_blame(side, error);
    side->has_mesh = mesh_check_coordinates(&side->variable, &side->coordinates, error);
    return !side->has_mesh ||
           mesh_open(request->device->context, &side->own, &side->variable, side->path, error) ||
           side_map_blame(side, error);
}

void side_map_close(struct side_map *side)
{
    if (side->has_mesh)
        mesh_close(&side->own);
    if (side->has_own_file)
        input_close(&side->file);
    coordinates_free(&side->coordinates);
    free(side->path);
}

bool side_map_is(const struct side_map *side, const struct input_variable *variable)
{
    return side->request && side->variable.group == variable->group &&
           side->variable.id == variable->id;
}

static bool have_same_axes(const struct coordinates *one, const struct coordinates *other)
{
    bool same = true;
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        const struct axis_points *a = &one->points[axis], *b = &other->points[axis];
        same = same && a->centres && b->centres && a->count == b->count;
        for (int64_t k = 0; same && k < a->count && a->count > 1; k++)
            same = fabs(a->centres[k] - b->centres[k]) <=
                   SAME_CENTRE * fabs(a->centres[k] - a->centres[k ? k - 1 : 1]);
    }
    return same;
}

/* Whether each of its numbers lies where the variable's does. */
static bool is_stored_alike(struct side_map *side, struct mesh *mesh,
                            const struct coordinates *coordinates, bool *alike, struct error *error)
{
    const int64_t *stored = mesh->storage->stored;
    *alike = coordinates->points[AXIS_X].count == stored[AXIS_X] &&
             coordinates->points[AXIS_Y].count == stored[AXIS_Y];
    if (!*alike || !side->has_mesh || have_same_axes(coordinates, &mesh->coordinates))
        return true;
    struct curvilinear *grid = curvilinear_of(&mesh->grid), *own = curvilinear_of(&side->own.grid);
    if (grid && own)
        return curvilinear_compare(grid, own, alike, error);
    *alike = grid ? points_follow_axes(grid->source, coordinates)
                  : own && points_follow_axes(own->source, &mesh->coordinates);
    return true;
}

static bool is_same_cell(const struct source_axis *axis, int64_t k, const struct source_axis *other,
                         int64_t at)
{
    const double off = axis->cells[k].centre - other->cells[at % other->count].centre;
    return fabs(axis->kind == AXIS_LONGITUDE ? remainder(off, 360.0) : off) <=
           SAME_CENTRE * (axis->cells[k].upper - axis->cells[k].lower);
}

/* The same cells, in another order or with other longitudes for them. */
static bool find_shift(struct side_map *side, const struct separable *grid)
{
    const struct source_axis *axes = grid->axes, *own = side->own.separable.axes;
    const int64_t nx = axes[AXIS_X].count;
    bool same = nx > 0 && own[AXIS_X].count == nx && own[AXIS_Y].count == axes[AXIS_Y].count &&
                own[AXIS_X].kind == axes[AXIS_X].kind;
    while (same && side->shift < nx && !is_same_cell(&axes[AXIS_X], 0, &own[AXIS_X], side->shift))
        side->shift++;
    for (enum axis axis = AXIS_X; axis < AXES; axis++)
        for (int64_t k = 0; same && k < axes[axis].count; k++)
            same = is_same_cell(&axes[axis], k, &own[axis], k + (axis == AXIS_X ? side->shift : 0));
    return same;
}

static struct label axis_name(const struct input_variable *variable, int position)
{
    char name[NC_MAX_NAME + 1];
    NETCDF_CHECK(nc_inq_dimname(variable->group, variable->dimension[position], name));
    return label_format("%s", name);
}

/* An axis of the same length: that of the same name, or else the only one, if both or neither are
 * of time. A mask's first level serves a variable that has no levels. */
static bool follow_axis(struct side_map *side, int own, const struct slice *slice,
                        struct error *error)
{
    const struct input_variable *variable = &slice->variable;
    const bool is_time = role_axis_is_time(&side->variable, own);
    int fitting = 0, levels = 0;
    for (int k = 0; k < variable->rank; k++) {
        if (slice_is_horizontal(slice, k))
            continue;
        const bool is_named_alike =
            strcmp(axis_name(variable, k).chars, axis_name(&side->variable, own).chars) == 0;
        levels += !role_axis_is_time(variable, k);
        if (variable->length[k] != side->variable.length[own] ||
            !(is_named_alike || role_axis_is_time(variable, k) == is_time))
            continue;
        side->follows[own] = k;
        fitting++;
        if (is_named_alike)
            return true;
    }
    if (side->use == MAP_AS_MASK && !is_time && levels == 0) {
        side->takes_first_level = true;
        return true;
    }
    return fitting == 1 ||
           error_set(error,
                     "'%s' has the axis '%s', of length %" PRId64 ", which matches %s of '%s'",
                     side->variable.name, axis_name(&side->variable, own).chars,
                     side->variable.length[own], fitting ? "several" : "none", variable->name);
}

static bool attach(struct side_map *side, struct mesh *mesh, const struct slice *slice,
                   struct error *error)
{
    struct coordinates *coordinates = side->has_mesh ? &side->own.coordinates : &side->coordinates;
    if (!side->has_mesh && strcmp(coordinates->name[AXIS_X],
                                  axis_name(&slice->variable, slice->position[AXIS_Y]).chars) == 0)
        coordinates_transpose(coordinates);
    bool alike = false;
    side->shift = 0;
    if (!is_stored_alike(side, mesh, coordinates, &alike, error))
        return false;
    if (!alike && !find_shift(side, &mesh->separable))
        return error_set(error,
                         "'%s' is not on the grid of '%s': it has %" PRId64 " x %" PRId64
                         " cells%s; remap it to that grid first, as with `cdo remapcon`, or name "
                         "with --variable only what lies on its own",
                         side->variable.name, slice->variable.name,
                         coordinates->points[AXIS_X].count, coordinates->points[AXIS_Y].count,
                         coordinates->points[AXIS_X].count == mesh->storage->stored[AXIS_X] &&
                                 coordinates->points[AXIS_Y].count == mesh->storage->stored[AXIS_Y]
                             ? ", which lie elsewhere"
                             : "");
    side->mesh = mesh;
    side->storage = alike ? mesh->storage : side->own.storage;
    side->is_read = side->takes_first_level = false;
    bool ok = slice_select_first(&side->slice, &side->variable, coordinates->position, error);
    for (int k = 0; ok && k < side->variable.rank; k++) {
        side->follows[k] = -1;
        ok = slice_is_horizontal(&side->slice, k) || side->variable.length[k] == 1 ||
             follow_axis(side, k, slice, error);
    }
    return ok;
}

bool side_maps_attach(struct side_map sides[MAP_USES], struct mesh *mesh, const struct slice *slice,
                      struct error *error)
{
    for (struct side_map *side = sides; side < sides + MAP_USES; side++)
        if (side->request && !attach(side, mesh, slice, error))
            return side_map_blame(side, error);
    return true;
}

bool side_map_read(struct side_map *side, const size_t *start, double *values, bool *changed,
                   struct error *error)
{
    *changed = !side->is_read;
    side->is_read = true;
    for (int k = 0; k < side->variable.rank; k++)
        if (side->follows[k] >= 0) {
            *changed |= side->slice.start[k] != start[side->follows[k]];
            side->slice.start[k] = start[side->follows[k]];
        }
    if (!*changed)
        return true;
    const struct box band = side->mesh->band;
    if (!band_read(&(struct band_of_cells){side->storage, band, .values = values,
                                           .is_mask = side->use == MAP_AS_MASK},
                   &side->slice, error))
        return side_map_blame(side, error);
    double *row = allocate((size_t)band.x1, sizeof *row);
    for (double *to = values; to < values + box_cells(band); to += band.x1) {
        memcpy(row, to, (size_t)band.x1 * sizeof *row);
        for (int64_t i = 0; i < band.x1; i++)
            to[i] = side->metres * row[(i + side->shift) % band.x1];
    }
    free(row);
    return true;
}
