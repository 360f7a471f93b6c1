#include "input/point_file.h"

#include "input/dataset_crs.h"
#include "input/input_pieces.h"

#include <stdlib.h>

#define CACHE_SLOTS 10007 /* a prime, as HDF5 advises */
#define MOST_LOOKS 32     /* along an axis on which the coordinates must not change */
#define SAME_PLACE 1e-4   /* degrees or metres */

/* Rows are read from south to north, with a few twice, so two rows of chunks are enough. */
static void set_cache(struct point_variable *v, bool wanted)
{
    size_t chunk[INPUT_MAX_RANK];
    if (v->is_cached == wanted || !input_chunk_shape(&v->variable, chunk))
        return;
    double bytes = 2.0 * sizeof(double);
    for (int k = 0; k < v->variable.rank; k++)
        bytes *= k == v->along[AXIS_X] || k == v->vertex
                     ? (double)round_up(v->variable.length[k], (int64_t)chunk[k])
                     : (double)chunk[k];
    NETCDF_CHECK(nc_set_var_chunk_cache(v->variable.group, v->variable.id,
                                        wanted ? (size_t)bytes : 1, CACHE_SLOTS, 0.0F));
    v->is_cached = wanted;
}

/* At the first index along any other axis, but at index `at` along the axis `other`. */
static bool read_variable(struct point_variable *v, struct box box, int other, int64_t at,
                          double *values, struct error *error)
{
    const int x = v->along[AXIS_X], y = v->along[AXIS_Y];
    const int64_t each = v->vertex < 0 ? 1 : CORNERS, width = box_width(box);
    size_t start[INPUT_MAX_RANK], count[INPUT_MAX_RANK];
    int64_t stride[INPUT_MAX_RANK] = {0}, total = 1;
    for (int k = v->variable.rank - 1; k >= 0; k--) {
        start[k] = (size_t)(k == x ? box.x0 : k == y ? box.y0 : k == other ? at : 0);
        count[k] = (size_t)(k == x           ? width
                            : k == y         ? box_height(box)
                            : k == v->vertex ? CORNERS
                                             : 1);
        stride[k] = total;
        total *= (int64_t)count[k];
    }
    set_cache(v, true);
    double *stored = reallocate(NULL, (size_t)total, sizeof *stored);
    const bool ok = input_read(&v->variable, &v->encoding, start, count, stored, error);
    if (ok)
        input_decode(&v->encoding, stored, total, &(struct range_count){0});
    const int64_t across = v->vertex < 0 ? 0 : stride[v->vertex];
    for (int64_t j = 0; ok && j < box_height(box); j++)
        for (int64_t i = 0; i < width; i++)
            for (int64_t c = 0; c < each; c++)
                *values++ = v->factor * stored[j * stride[y] + i * stride[x] + c * across];
    free(stored);
    return ok;
}

static void unrotate(const struct point_file *self, struct box box, double *x, double *y)
{
    const struct axis_points *axes = self->coordinates->points;
    const double up = sin(DEGREE * self->pole[AXIS_Y]), out = cos(DEGREE * self->pole[AXIS_Y]);
    for (int64_t j = box.y0; j < box.y1; j++)
        for (int64_t i = box.x0; i < box.x1; i++) {
            const struct vector at =
                vector_at(true, axes[AXIS_X].centres[i] - self->turn, axes[AXIS_Y].centres[j]);
            const double towards = at.z * out - at.x * up;
            *x++ = remainder(self->pole[AXIS_X] + atan2(-at.y, towards) / DEGREE, 360.0);
            *y++ = atan2(at.z * up + at.x * out, hypot(at.y, towards)) / DEGREE;
        }
}

static bool read_points(struct point_source *source, struct box box, int each, double *x, double *y,
                        struct error *error)
{
    struct point_file *self = (struct point_file *)source;
    struct point_variable *pair = each == CORNERS ? self->corners : self->centres;
    if (self->from_pole)
        unrotate(self, box, x, y);
    return self->from_pole || box_is_empty(box) ||
           (read_variable(&pair[AXIS_X], box, -1, 0, x, error) &&
            read_variable(&pair[AXIS_Y], box, -1, 0, y, error));
}

static void rest(struct point_source *source)
{
    struct point_file *self = (struct point_file *)source;
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        set_cache(&self->centres[axis], false);
        set_cache(&self->corners[axis], false);
    }
}

static bool find_pole(const struct input_variable *variable, struct point_file *self)
{
    struct input_variable mapping;
    if (!crs_mapping(variable, &mapping))
        return false;
    (void)input_number(&mapping, "north_pole_grid_longitude", &self->turn);
    return input_number(&mapping, "grid_north_pole_longitude", &self->pole[AXIS_X]) &&
           input_number(&mapping, "grid_north_pole_latitude", &self->pole[AXIS_Y]);
}

bool point_file_is_there(const struct input_variable *variable,
                         const struct coordinates *coordinates)
{
    return coordinates->cells.found ||
           (coordinates->kind == GRID_ROTATED && find_pole(variable, &(struct point_file){0}));
}

/* Bounds of any other shape are left aside, and the centres serve. */
static bool find_corners(const struct point_variable *centres, struct point_variable *corners)
{
    *corners = (struct point_variable){.factor = centres->factor, .along = {-1, -1}, .vertex = -1};
    char *name = input_text(&centres->variable, "bounds");
    const bool found = *name && input_find_near(&centres->variable, name, &corners->variable);
    free(name);
    const struct input_variable *v = &corners->variable;
    for (int k = 0; found && k < v->rank; k++) {
        enum axis axis = AXIS_X;
        while (axis < AXES && v->dimension[k] != centres->variable.dimension[centres->along[axis]])
            axis++;
        if (axis < AXES)
            corners->along[axis] = k;
        else if (v->length[k] == CORNERS)
            corners->vertex = k;
    }
    struct error ignored;
    return corners->along[AXIS_X] >= 0 && corners->along[AXIS_Y] >= 0 && corners->vertex >= 0 &&
           encoding_read_unlimited(v, &corners->encoding, &ignored);
}

static bool check_still(struct point_variable *v, const int64_t stored[AXES], struct error *error)
{
    const struct box row = {0, stored[AXIS_X], stored[AXIS_Y] / 2, stored[AXIS_Y] / 2 + 1};
    double *values = allocate((size_t)row.x1, 2 * sizeof *values);
    bool ok = true;
    for (int k = 0; ok && k < v->variable.rank; k++) {
        if (k == v->along[AXIS_X] || k == v->along[AXIS_Y] || v->variable.length[k] < 2)
            continue;
        char axis[NC_MAX_NAME + 1];
        NETCDF_CHECK(nc_inq_dimname(v->variable.group, v->variable.dimension[k], axis));
        const int64_t last = v->variable.length[k] - 1, looks = min64(last, MOST_LOOKS);
        ok = read_variable(v, row, -1, 0, values, error);
        for (int64_t look = 1; ok && look <= looks; look++) {
            ok = read_variable(v, row, k, last * look / looks, values + row.x1, error);
            for (int64_t i = 0; ok && i < row.x1; i++)
                ok = !(fabs(values[i] - values[row.x1 + i]) > SAME_PLACE) ||
                     error_set(error,
                               "the coordinate '%s' changes along the axis '%s', as on a moving "
                               "nest or the faces of a cube; take one at a time",
                               v->variable.name, axis);
        }
    }
    free(values);
    return ok;
}

static void follow_coordinates(struct point_file *self)
{
    const struct coordinates *coordinates = self->coordinates;
    self->source.has_corners = !self->from_pole;
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        self->source.stored[axis] = coordinates->points[axis].count;
        self->centres[axis].along[AXIS_X] = coordinates->cells.along[axis][AXIS_X];
        self->centres[axis].along[AXIS_Y] = coordinates->cells.along[axis][AXIS_Y];
        self->source.has_corners =
            self->source.has_corners && find_corners(&self->centres[axis], &self->corners[axis]);
    }
}

bool point_file_open(struct point_file *self, const struct input_variable *variable,
                     const struct coordinates *coordinates, struct error *error)
{
    const struct cell_coordinates *cells = &coordinates->cells;
    *self = (struct point_file){.source = {.on_sphere = !cells->found || cells->on_sphere,
                                           .read = read_points,
                                           .rest = rest},
                                .coordinates = coordinates,
                                .from_pole = !cells->found};
    for (enum axis axis = AXIS_X; axis < AXES; axis++)
        self->centres[axis] = (struct point_variable){cells->variable[axis],
                                                      .factor = cells->factor[axis], .vertex = -1};
    follow_coordinates(self);
    if (self->from_pole)
        return find_pole(variable, self) ||
               error_set(error,
                         "'%s' has a rotated pole, but no grid mapping says where it is, and its "
                         "cells have no longitudes and latitudes",
                         variable->name);
    bool ok = true;
    for (struct point_variable *v = self->centres; ok && v < self->centres + AXES; v++)
        ok = encoding_read_unlimited(&v->variable, &v->encoding, error) &&
             check_still(v, self->source.stored, error);
    return ok;
}

static bool open_transposed(struct point_file *self, struct coordinates *coordinates,
                            struct curvilinear *curvilinear, struct error *error)
{
    const int measures = curvilinear->measures;
    rest(&self->source);
    curvilinear_close(curvilinear);
    coordinates_transpose(coordinates);
    follow_coordinates(self);
    return curvilinear_open(curvilinear, &self->source, measures, error);
}

bool point_file_open_grid(struct point_file *self, struct coordinates *coordinates,
                          struct curvilinear *curvilinear, int measures, struct error *error)
{
    bool ok = curvilinear_open(curvilinear, &self->source, measures, error);
    for (int turn = 0; ok && turn < 2 && coordinates->kind == GRID_CURVILINEAR &&
                       !curvilinear->storage.grid.periodic[AXIS_X];
         turn++)
        ok = open_transposed(self, coordinates, curvilinear, error);
    rest(&self->source);
    return ok;
}

void point_file_warn(const struct context *context, const struct point_file *self, const char *path)
{
    const struct cell_coordinates *cells = &self->coordinates->cells;
    if (*cells->rival)
        notice(context,
               "%s: taking '%s' and '%s' as the cells' places, not '%s'; to choose, list one pair "
               "in the attribute `coordinates`",
               path, cells->variable[AXIS_X].name, cells->variable[AXIS_Y].name, cells->rival);
}
