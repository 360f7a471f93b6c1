#include "smooth/mesh.h"

#include "input/nominal_axes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* No projection stretches more, in the middle of a map. */
#define MOST_STRETCH 6.0

bool mesh_check_coordinates(const struct input_variable *variable,
                            const struct coordinates *coordinates, struct error *error)
{
    for (enum axis axis = AXIS_X;
         coordinates->unit != UNIT_METRES && coordinates->kind != GRID_CURVILINEAR && axis < AXES;
         axis++)
        if (!coordinates->in_degrees[axis])
            return error_set(
                error, "'%s' has no %s: its axis '%s' has no coordinates in %s or in metres",
                variable->name, axis == AXIS_X ? "longitudes" : "latitudes",
                coordinates->name[axis], axis == AXIS_X ? "degrees_east" : "degrees_north");
    return true;
}

static bool are_equal(const double *one, const double *other, int64_t count)
{
    return one && other ? memcmp(one, other, (size_t)count * sizeof *one) == 0 : one == other;
}

bool mesh_is_shared(const struct coordinates *one, const struct coordinates *other)
{
    bool same = one->kind == other->kind && one->unit == other->unit &&
                one->cells.found == other->cells.found && one->cells.listed == other->cells.listed;
    for (enum axis axis = AXIS_X; same && axis < AXES; axis++) {
        const struct axis_points *a = &one->points[axis], *b = &other->points[axis];
        const struct input_variable *x = &one->cells.variable[axis],
                                    *y = &other->cells.variable[axis];
        same = strcmp(one->name[axis], other->name[axis]) == 0 && a->count == b->count &&
               are_equal(a->centres, b->centres, a->count) &&
               are_equal(a->bounds, b->bounds, 2 * a->count) && x->group == y->group &&
               x->id == y->id;
    }
    return same;
}

/* Whether the cells' longitudes and latitudes are about as far apart as their x and y. */
static bool fits_projection(struct mesh *mesh)
{
    const struct axis_points *axes = mesh->coordinates.points;
    return projection_stretch(&mesh->points.source, &mesh->coordinates, axes[AXIS_X].count / 2,
                              axes[AXIS_Y].count / 2) < MOST_STRETCH;
}

/* A projection's metres are not the Earth's. */
static bool goes_by_points(struct mesh *mesh, const char *path)
{
    const struct coordinates *coordinates = &mesh->coordinates;
    if (coordinates->kind == GRID_CURVILINEAR || !mesh->has_points || !coordinates->cells.on_sphere)
        return coordinates->kind == GRID_CURVILINEAR;
    if (coordinates->unit == UNIT_DEGREES)
        return axes_are_nominal(&mesh->points.source, coordinates);
    if (fits_projection(mesh))
        return true;
    notice(mesh->context,
           "warning: %s: '%s' and '%s' do not fit the cells' x and y, and are ignored", path,
           coordinates->cells.variable[AXIS_X].name, coordinates->cells.variable[AXIS_Y].name);
    return false;
}

static bool make_curvilinear(struct mesh *mesh, const char *path, struct error *error)
{
    const int x = mesh->coordinates.position[AXIS_X];
    if (!point_file_open_grid(&mesh->points, &mesh->coordinates, &mesh->curvilinear,
                              SMOOTHING_MEASURES, error))
        return false;
    point_file_warn(mesh->context, &mesh->points, path);
    mesh->transposed = mesh->coordinates.position[AXIS_X] != x;
    mesh->curvilinear.radius = mesh->points.source.on_sphere ? EARTH_RADIUS : 1.0;
    mesh->storage = &mesh->curvilinear.storage;
    mesh->grid = curvilinear_grid(&mesh->curvilinear);
    return true;
}

static bool make_separable(struct mesh *mesh, const char *path, struct error *error)
{
    if (!separable_make(mesh->context, &mesh->separable, &mesh->coordinates, path, error))
        return false;
    mesh->has_points = mesh->has_points && mesh->coordinates.kind == GRID_ROTATED;
    mesh->storage = &mesh->separable.storage;
    mesh->grid = mesh->storage->grid;
    mesh->grid.to[AXIS_X] = mesh->grid.to[AXIS_Y] = 1.0;
    mesh->grid.metric = &mesh->separable.metric;
    return true;
}

bool mesh_open(const struct context *context, struct mesh *mesh,
               const struct input_variable *variable, const char *path, struct error *error)
{
    *mesh = (struct mesh){.context = context};
    struct coordinates *coordinates = &mesh->coordinates;
    if (!coordinates_read(variable, coordinates, error) ||
        !mesh_check_coordinates(variable, coordinates, error))
        return false;
    mesh->has_points = point_file_is_there(variable, coordinates) &&
                       point_file_open(&mesh->points, variable, coordinates, error);
    if ((coordinates->kind == GRID_CURVILINEAR && !mesh->has_points) ||
        !(goes_by_points(mesh, path) ? make_curvilinear : make_separable)(mesh, path, error))
        return false;
    const int64_t rows = mesh->grid.cells[AXIS_Y];
    if (rows / context->size < storage_last_rows(mesh->storage))
        return error_set(error, "'%s' has %" PRId64 " row%s, too few for %d ranks", variable->name,
                         rows, rows == 1 ? "" : "s", context->size);
    mesh->band = mesh_band(context, &mesh->grid, context->rank).cells;
    mesh->stored = storage_rows(mesh->storage, mesh->band);
    return true;
}

void mesh_close(struct mesh *mesh)
{
    curvilinear_close(&mesh->curvilinear);
    separable_free(&mesh->separable);
    coordinates_free(&mesh->coordinates);
}

struct tile mesh_band(const struct context *context, const struct grid *grid, int rank)
{
    return tile_of(grid, (const int64_t[AXES]){1, context->size}, rank);
}

char *mesh_text(const struct mesh *mesh)
{
    const struct coordinates *coordinates = &mesh->coordinates;
    const struct input_variable *cells = coordinates->cells.variable;
    struct text text = {0};
    if (mesh->storage == &mesh->curvilinear.storage)
        text_add(&text, "%s, from '%s' and '%s' %s corners",
                 coordinates->kind == GRID_RECTILINEAR && coordinates->unit == UNIT_METRES
                     ? "projected"
                     : "curvilinear",
                 cells[AXIS_X].name, cells[AXIS_Y].name,
                 mesh->points.source.has_corners ? "with" : "without");
    else
        text_add(&text, "%s",
                 coordinates->kind == GRID_ROTATED ? "longitudes and latitudes about a rotated pole"
                 : coordinates->unit == UNIT_METRES ? "a plane, in the metres of its x and y"
                                                    : "longitudes and latitudes");
    text_add(&text, "%s%s", storage_seam_text(mesh->storage).chars,
             storage_fold_text(mesh->storage).chars);
    return text_take(&text);
}
