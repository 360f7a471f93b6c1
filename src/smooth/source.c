#include "smooth/source.h"

#include "base/world.h"
#include "io/dataset_roles.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static bool check_on_sphere(const struct input_variable *variable,
                            const struct coordinates *coordinates, struct error *error)
{
    if (coordinates->unit == UNIT_METRES)
        return error_set(error,
                         "'%s' lies on a plane or a curvilinear projection, in metres; remap it to "
                         "longitudes and latitudes first, as with `cdo remapcon`",
                         variable->name);
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        struct input_variable points;
        if (!coordinates->points[axis].centres ||
            !input_find_near(variable, coordinates->name[axis], &points) ||
            role_of_variable(&points).unit != UNIT_DEGREES)
            return error_set(error, "'%s' has no %s: its axis '%s' has no coordinates in %s",
                             variable->name, axis == AXIS_X ? "longitudes" : "latitudes",
                             coordinates->name[axis],
                             axis == AXIS_X ? "degrees_east" : "degrees_north");
    }
    return true;
}

static bool describe(struct source *source, const char *name, struct error *error)
{
    struct input_variable variable;
    if (!input_find(source->file, name, &variable, error) ||
        !coordinates_read(&variable, &source->coordinates, error) ||
        !check_on_sphere(&variable, &source->coordinates, error) ||
        !mesh_make(&source->mesh, &source->coordinates, error))
        return false;
    const int64_t rows = source->mesh.cells[AXIS_Y];
    if (rows < world_size())
        return error_set(error, "'%s' has %" PRId64 " row%s, too few for %d ranks", name, rows,
                         rows == 1 ? "" : "s", world_size());
    source->band = source->seen = mesh_band(&source->mesh, world_rank()).cells;
    source->seen.y0 = max64(source->band.y0 - 1, 0);
    return slice_select_first(&source->slice, &variable, source->coordinates.position,
                              box_height(source->seen), error);
}

bool source_open(struct source *source, const char *path, const char *variable, struct error *error)
{
    *source = (struct source){.path = path};
    source->open = input_open(path, &source->file, error);
    return (source->open && describe(source, variable, error)) || error_prefix(error, "%s: ", path);
}

void source_close(struct source *source)
{
    if (source->open)
        input_close(source->file);
    coordinates_free(&source->coordinates);
    mesh_free(&source->mesh);
    free(source->stored);
    free(source->cells);
}

double source_bytes(const struct source *source)
{
    /* `stored`, `cells`, and while reading, one copy to convert and one to transpose. */
    const double copies = 4.0;
    return copies * sizeof(double) * (double)box_cells(mesh_stored(&source->mesh, source->seen)) +
           slice_cache_bytes(&source->slice, box_height(source->seen));
}

void source_allocate(struct source *source)
{
    const struct box stored = mesh_stored(&source->mesh, source->seen);
    source->stored = allocate((size_t)box_cells(stored), sizeof(double));
    source->cells = allocate((size_t)box_cells(source->seen), sizeof(double));
}

static double *stored_row(const struct source *source, int64_t j)
{
    const int64_t row = source->mesh.descending ? source->seen.y1 - 1 - j : j - source->seen.y0;
    return source->stored + row * source->mesh.stored_columns;
}

static bool check_finite(const struct source *source, struct box box, struct error *error)
{
    const double most = source->slice.variable.type == NC_DOUBLE ? DBL_MAX : FLT_MAX;
    int64_t k = 0;
    while (k < box_cells(box) && !(fabs(source->stored[k]) > most))
        k++;
    if (k == box_cells(box))
        return true;
    const struct axis_points *points = source->coordinates.points;
    char *place = slice_place(&source->slice);
    error_write(error, "'%s' is %s at lon = %g, lat = %g%s%s; mark such values as missing",
                source->slice.variable.name,
                isinf(source->stored[k]) ? "infinite" : "too large for float32",
                points[AXIS_X].centres[k % box_width(box)],
                points[AXIS_Y].centres[box.y0 + k / box_width(box)], *place ? ", index: " : "",
                place);
    free(place);
    return false;
}

bool source_read(struct source *source, struct error *error)
{
    const struct mesh *mesh = &source->mesh;
    const struct box box = mesh_stored(mesh, source->seen);
    if (!slice_read(&source->slice, box, source->stored, box_width(box), error) ||
        !check_finite(source, box, error))
        return error_prefix(error, "%s: ", source->path);
    for (int64_t j = source->seen.y0; j < source->seen.y1; j++) {
        const double *from = stored_row(source, j);
        double *to = source->cells + box_index(source->seen, 0, j);
        for (int64_t k = 0; k < mesh->stored_columns; k++)
            if (!mesh->repeated[k])
                to[mesh->column_of[k]] = from[k];
        for (int64_t k = 0; k < mesh->stored_columns; k++)
            if (mesh->repeated[k] && isnan(to[mesh->column_of[k]]))
                to[mesh->column_of[k]] = from[k];
    }
    return true;
}

double *source_restore(struct source *source)
{
    const struct mesh *mesh = &source->mesh;
    for (int64_t j = source->band.y0; j < source->band.y1; j++) {
        const double *from = source->cells + box_index(source->seen, 0, j);
        double *to = stored_row(source, j);
        for (int64_t k = 0; k < mesh->stored_columns; k++)
            if (!isnan(to[k]))
                to[k] = from[mesh->column_of[k]];
    }
    return stored_row(source, mesh->descending ? source->band.y1 - 1 : source->band.y0);
}
