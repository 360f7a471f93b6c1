#include "smooth/vector_parts.h"

#include "input/dataset_crs.h"
#include "input/dataset_roles.h"

#include <stdlib.h>
#include <string.h>

#define BLOCK_ROWS 64
#define ABOVE_PLANE ((struct vector){0.0, 0.0, 1.0})

/* Whether any of the words stands on its own in the text, whose own are parted by spaces. */
static bool has_any(const char *text, const char *const *words)
{
    bool has = false;
    for (; *words; words++)
        has |= strstr(text, label_format(" %s ", *words).chars) != NULL;
    return has;
}

static char *words_of(const struct input_variable *variable, const char *attribute)
{
    char *text = input_text(variable, attribute);
    char *words = text_lower(text_format(" %s ", text));
    for (char *at = strpbrk(words, "_-"); at; at = strpbrk(at, "_-"))
        *at = ' ';
    free(text);
    return words;
}

/* The phrases that mark each part, along the grid or by the compass. */
struct marks {
    const char *of_grid[AXES][4], *of_compass[AXES][7];
};

static struct vector_part part_by(const struct input_variable *variable, const char *attribute,
                                  const struct marks *marks)
{
    char *words = words_of(variable, attribute);
    struct vector_part part = {AXES, false};
    for (enum axis axis = AXIS_X; axis < AXES && !strstr(words, "coordinate"); axis++)
        if (has_any(words, marks->of_grid[axis]) || has_any(words, marks->of_compass[axis]))
            part = (struct vector_part){axis, has_any(words, marks->of_grid[axis])};
    free(words);
    return part;
}

/* The free phrases along the grid are those of ROMS and WRF. */
struct vector_part vector_part_of(const struct input_variable *variable)
{
    static const struct marks standard = {{{"x", "grid eastward"}, {"y", "grid northward"}},
                                          {{"eastward"}, {"northward"}}};
    static const struct marks told = {
        {{"u momentum", "x wind component", "u at 10 m"},
         {"v momentum", "y wind component", "v at 10 m"}},
        {{"eastward", "u wind", "u component", "zonal wind", "zonal velocity", "zonal current"},
         {"northward", "v wind", "v component", "meridional wind", "meridional velocity",
          "meridional current"}}};
    struct vector_part part = part_by(variable, "standard_name", &standard);
    if (part.axis == AXES)
        part = part_by(variable, "long_name", &told);
    if (part.axis == AXES)
        part = part_by(variable, "description", &told);
    double relative = 0.0;
    if (part.axis != AXES && input_number(variable, "GRIB_uvRelativeToGrid", &relative))
        part.along_grid |= relative == 1.0;
    return part;
}

static struct basis basis_of(struct vector up, struct vector along)
{
    const struct vector level = vector_less(along, vector_times(vector_dot(along, up), up));
    const struct vector x = vector_times(1.0 / vector_length(level), level),
                        y = vector_cross(up, x);
    return (struct basis){
        {{(float)x.x, (float)x.y, (float)x.z}, {(float)y.x, (float)y.y, (float)y.z}}};
}

static struct basis compass_at(double lon, double lat)
{
    return basis_of(vector_at(true, lon, lat), vector_at(true, lon + 90.0, 0.0));
}

/* Towards the file's next column, from the neighbours that there are. */
static struct basis along_row(const struct storage *storage, const struct points *points, int64_t i,
                              int64_t j)
{
    const int64_t west = grid_nearest(&storage->grid, AXIS_X, storage->cell_of[i] - 1);
    const int64_t east = grid_nearest(&storage->grid, AXIS_X, storage->cell_of[i] + 1);
    const struct vector own = points_at(points, i, j);
    const struct vector before = points_at(points, storage->stored_of[west], j);
    const struct vector after = points_at(points, storage->stored_of[east], j);
    const struct vector back = vector_exists(before) ? before : own,
                        on = vector_exists(after) ? after : own;
    /* At the end of a fold, both are the same cell. */
    return basis_of(
        storage->grid.geometry == GEOMETRY_SPHERE ? own : ABOVE_PLANE,
        vector_less(on, vector_distance(back, on) > 0.1 * vector_distance(own, on) ? back : own));
}

static bool from_points(struct mesh *mesh, bool along_grid, struct basis *bases,
                        struct error *error)
{
    const struct box all = mesh->stored;
    bool ok = true;
    for (int64_t first = all.y0; ok && first < all.y1; first += BLOCK_ROWS) {
        const int64_t end = min64(first + BLOCK_ROWS, all.y1);
        struct points points;
        ok = points_read(&points, &mesh->points.source, first, end, error);
        for (int64_t j = first; ok && j < end; j++)
            for (int64_t i = 0, k = box_index(points.box, 0, j); i < all.x1; i++, k++)
                *bases++ = along_grid ? along_row(mesh->storage, &points, i, j)
                                      : compass_at(points.x[k], points.y[k]);
        points_free(&points);
    }
    mesh->points.source.rest(&mesh->points.source);
    return ok;
}

bool bases_check(const struct mesh *mesh, bool along_grid, struct error *error)
{
    return mesh->coordinates.kind != GRID_ROTATED || mesh->has_points || along_grid ||
           error_set(error, "--vector: east and north are unknown, since no grid mapping says "
                            "where the rotated pole is");
}

/* Where east is on a plane. */
struct plane_compass {
    int pole;        /* as crs_polar gives it; with 0, east is along x */
    double at[AXES]; /* the pole's, in metres */
};

static struct plane_compass find_compass(const struct mesh *mesh, const struct input_variable *part)
{
    struct plane_compass compass = {0};
    struct input_variable x;
    if (!curvilinear_of(&mesh->grid) && input_find_near(part, mesh->coordinates.name[AXIS_X], &x))
        compass.pole = crs_polar(part, compass.at);
    for (enum axis axis = AXIS_X; compass.pole && axis < AXES; axis++)
        compass.at[axis] *= role_of_variable(&x).factor;
    if (!compass.pole && crs_of(part) == CRS_PROJECTED)
        notice(
            mesh->context,
            "warning: '%s' has no longitudes and latitudes, so east and north are taken to be the "
            "projection's x and y throughout",
            part->name);
    return compass;
}

/* On the pole itself any direction is east, and no file says which. */
static struct basis plane_compass_at(struct plane_compass compass, const struct axis_points *axes,
                                     int64_t i, int64_t j)
{
    struct vector east = {0.0, 0.0, 0.0};
    if (compass.pole)
        east = (struct vector){compass.pole * (compass.at[AXIS_Y] - axes[AXIS_Y].centres[j]),
                               compass.pole * (axes[AXIS_X].centres[i] - compass.at[AXIS_X]), 0.0};
    return basis_of(ABOVE_PLANE, vector_length(east) > 0.0 ? east : (struct vector){1.0, 0.0, 0.0});
}

struct basis *bases_find(struct mesh *mesh, const struct input_variable *part, bool along_grid,
                         struct error *error)
{
    const struct box all = mesh->stored;
    const struct axis_points *axes = mesh->coordinates.points;
    const bool sphere = mesh->grid.geometry == GEOMETRY_SPHERE;
    struct basis *bases = allocate((size_t)box_cells(all), sizeof *bases);
    if (along_grid ? curvilinear_of(&mesh->grid) != NULL : sphere && mesh->has_points) {
        if (from_points(mesh, along_grid, bases, error))
            return bases;
        free(bases);
        return NULL;
    }
    const struct plane_compass compass =
        sphere || along_grid ? (struct plane_compass){0} : find_compass(mesh, part);
#pragma omp parallel for if (box_cells(all) > 16384)
    for (int64_t j = all.y0; j < all.y1; j++)
        for (int64_t i = 0; i < all.x1; i++)
            bases[box_index(all, i, j)] =
                sphere ? compass_at(axes[AXIS_X].centres[i], axes[AXIS_Y].centres[j])
                       : plane_compass_at(compass, axes, i, j);
    return bases;
}
