#include "core/hash.h"
#include "input/dataset_members.h"
#include "input/dataset_search.h"
#include "input/nominal_axes.h"

#include <stdlib.h>

#define MOST_DISTORTION 1.05
#define WINDOW_CELLS (INT64_C(1) << 21)
#define HASHED_AT_ONCE (INT64_C(1) << 19)
/* Of a longer series of maps, only an even choice is in the fingerprint. */
#define MOST_HASHED (INT64_C(1) << 27)

static bool blame_file(const struct data_selection *selection, struct error *error)
{
    return error_prefix(error, "%s: ", selection->path);
}

/* Call free_axes whether or not it succeeds. */
static bool make_axes(const struct coordinates *coordinates, const struct grid *grid,
                      struct source_axis axes[AXES], struct error *error)
{
    bool degrees = coordinates->unit == UNIT_DEGREES || grid->geometry == GEOMETRY_SPHERE;
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        enum axis_kind kind = axis == AXIS_X ? AXIS_LONGITUDE : AXIS_LATITUDE;
        if (!source_axis_make(&axes[axis], &coordinates->points[axis], degrees ? kind : AXIS_PLAIN,
                              grid->from[axis], grid->to[axis], error))
            return error_prefix(error, "the axis '%s' ", coordinates->name[axis]);
    }
    return true;
}

static void free_axes(struct source_axis axes[AXES])
{
    source_axis_free(&axes[AXIS_X]);
    source_axis_free(&axes[AXIS_Y]);
}

/* Rows on the poles are half cells: with one row less, the spacing stays. */
static int64_t nearest_cell_count(const struct source_axis *axis)
{
    const double near_pole = 89.999;
    bool on_poles = axis->kind == AXIS_LATITUDE && !axis->even &&
                    axis->cells[0].centre < -near_pole &&
                    axis->cells[axis->count - 1].centre > near_pole;
    return axis->count - on_poles;
}

static bool find_own_grid(struct dataset *dataset, struct error *error)
{
    const struct grid plane = {.geometry = GEOMETRY_PLANE, .to = {1.0, 1.0}};
    const struct grid sphere = {
        .geometry = GEOMETRY_SPHERE, .from = {0.0, -90.0}, .to = {360.0, 90.0}};
    struct grid *grid = &dataset->own_grid;
    *grid = dataset->coordinates.unit == UNIT_DEGREES ? sphere : plane;
    struct source_axis axes[AXES] = {0};
    bool ok = make_axes(&dataset->coordinates, grid, axes, error);
    for (enum axis axis = AXIS_X; ok && axis < AXES; axis++) {
        coordinates_warn(dataset->context, &dataset->coordinates, axis, &axes[axis],
                         dataset->selection->path);
        grid->cells[axis] = nearest_cell_count(&axes[axis]);
        grid->from[axis] = source_axis_from(&axes[axis]);
        grid->to[axis] = source_axis_to(&axes[axis]);
    }
    dataset->own_grid_is_exact = axes[AXIS_X].even && axes[AXIS_Y].even;
    free_axes(axes);
    return ok;
}

static bool open_curvilinear(struct dataset *dataset, const struct input_variable *variable,
                             struct error *error)
{
    if (!point_file_open(&dataset->points, variable, &dataset->coordinates, error) ||
        !point_file_open_grid(&dataset->points, &dataset->coordinates, &dataset->curvilinear,
                              MEASURES, error))
        return false;
    point_file_warn(dataset->context, &dataset->points, dataset->selection->path);
    dataset->own_grid = curvilinear_grid(&dataset->curvilinear);
    dataset->own_grid_is_exact = true;
    return true;
}

/* A run keeps to the axes, since its checkpoints and its remapping depend on them. */
static void warn_of_nominal_axes(struct dataset *dataset, const struct input_variable *variable)
{
    const struct coordinates *coordinates = &dataset->coordinates;
    const struct input_variable *cells = coordinates->cells.variable;
    struct point_file points;
    struct error ignored;
    if (coordinates->unit != UNIT_DEGREES || !coordinates->cells.on_sphere ||
        !point_file_open(&points, variable, coordinates, &ignored))
        return;
    if (axes_are_nominal(&points.source, coordinates))
        notice(dataset->context,
               "warning: %s: '%s' is taken to lie on its axes '%s' and '%s', but '%s' and '%s' put "
               "its cells elsewhere, as on a tripolar grid. To go by those, list them in its "
               "attribute coordinates.",
               dataset->selection->path, variable->name, coordinates->name[AXIS_X],
               coordinates->name[AXIS_Y], cells[AXIS_X].name, cells[AXIS_Y].name);
    points.source.rest(&points.source);
}

static bool read_description(struct dataset *dataset, struct error *error)
{
    struct input_variable variable;
    if (!input_find(dataset->file.id, dataset->selection->variable, &variable, error))
        return false;
    dataset->units = input_text(&variable, "units");
    const enum data_timing timing = dataset->selection->timing;
    dataset->time.position = -1;
    if (!coordinates_read(&variable, &dataset->coordinates, error))
        return false;
    const bool is_rectilinear = dataset->coordinates.kind == GRID_RECTILINEAR;
    if (is_rectilinear)
        warn_of_nominal_axes(dataset, &variable);
    return (is_rectilinear || open_curvilinear(dataset, &variable, error)) &&
           (timing == DATA_STILL ||
            time_axis_read(&dataset->time, &variable, dataset->coordinates.position,
                           timing == DATA_CYCLIC, dataset->selection->start_year, error)) &&
           slice_select(&dataset->slice, &variable, dataset->coordinates.position,
                        dataset->time.position, dataset->selection, error) &&
           (!is_rectilinear || find_own_grid(dataset, error));
}

struct dataset *dataset_open(const struct context *context, const struct data_selection *selection,
                             struct error *error)
{
    const struct input_source source = {selection->path, selection->image, selection->image_bytes};
    struct input_file file;
    if (input_open(source, &file, error)) {
        struct dataset *dataset = allocate(1, sizeof *dataset);
        dataset->context = context;
        dataset->selection = selection;
        dataset->file = file;
        if (read_description(dataset, error))
            return dataset;
        dataset_close(dataset);
    }
    blame_file(selection, error);
    return NULL;
}

void dataset_close(struct dataset *dataset)
{
    if (!dataset)
        return;
    input_close(&dataset->file);
    curvilinear_close(&dataset->curvilinear);
    coordinates_free(&dataset->coordinates);
    time_axis_free(&dataset->time);
    free_axes(dataset->source.axis);
    free(dataset->units);
    free(dataset);
}

const char *dataset_units(const struct dataset *dataset)
{
    return *dataset->units ? dataset->units : NULL;
}

/* In the middle, and at the corners. */
static void warn_of_distortion(const struct dataset *dataset)
{
    const struct coordinates *coordinates = &dataset->coordinates;
    const int64_t nx = coordinates->points[AXIS_X].count, ny = coordinates->points[AXIS_Y].count;
    struct point_file points;
    struct error ignored;
    if (coordinates->unit != UNIT_METRES || !coordinates->cells.on_sphere ||
        !point_file_open(&points, &dataset->slice.variable, coordinates, &ignored))
        return;
    double most = projection_stretch(&points.source, coordinates, nx / 2, ny / 2);
    for (int corner = 0; corner < CORNERS && min64(nx, ny) > 1; corner++)
        most = fmax(most, projection_stretch(&points.source, coordinates, corner % 2 ? nx - 1 : 1,
                                             corner / 2 ? ny - 1 : 1));
    points.source.rest(&points.source);
    if (most > MOST_DISTORTION)
        notice(dataset->context,
               "warning: %s: the run is on the plane of the projection, whose lengths are off by "
               "up to %.0f%%. To run "
               "on the cells' longitudes and latitudes, remove the coordinates '%s' and '%s'.",
               dataset->selection->path, 100.0 * (most - 1.0), coordinates->name[AXIS_X],
               coordinates->name[AXIS_Y]);
}

bool dataset_grid(const struct dataset *dataset, struct grid *grid, bool *exact,
                  struct error *error)
{
    warn_of_distortion(dataset);
    *grid = dataset->own_grid;
    *exact = dataset->own_grid_is_exact;
    if (grid->from[AXIS_X] < grid->to[AXIS_X] && grid->from[AXIS_Y] < grid->to[AXIS_Y])
        return true;
    return error_set(error, "%s: the cells of '%s' cover no area", dataset->selection->path,
                     dataset->selection->variable);
}

/* The unit square is what a case has when it forgot to ask for the sphere. */
static bool plane_may_be_in_degrees(const struct grid *grid)
{
    bool unit_square = grid->from[AXIS_X] == 0.0 && grid->to[AXIS_X] == 1.0 &&
                       grid->from[AXIS_Y] == 0.0 && grid->to[AXIS_Y] == 1.0;
    return !unit_square && grid->from[AXIS_X] >= -720.0 && grid->to[AXIS_X] <= 720.0 &&
           grid->from[AXIS_Y] >= -90.0 && grid->to[AXIS_Y] <= 90.0;
}

static bool check_geometry(const struct dataset *dataset, const struct grid *grid,
                           struct error *error)
{
    enum coordinate_unit unit = dataset->coordinates.unit;
    const char *name = dataset->selection->variable;
    if (dataset->coordinates.kind != GRID_RECTILINEAR)
        return error_set(error,
                         "'%s' is on a curvilinear grid%s; run on that grid, with grid.like = %s, "
                         "or " REMAP_FIRST,
                         name,
                         dataset->coordinates.kind == GRID_ROTATED ? ", with a rotated pole" : "",
                         dataset->selection->name);
    if (grid->geometry == GEOMETRY_SPHERE && unit == UNIT_METRES)
        return error_set(error,
                         "'%s' lies on a plane or a curvilinear projection, in metres, but "
                         "grid.geometry is sphere",
                         name);
    if (grid->geometry == GEOMETRY_PLANE && unit == UNIT_DEGREES && !plane_may_be_in_degrees(grid))
        return error_set(error,
                         "'%s' has longitudes and latitudes, but the grid is a plane; set "
                         "grid.geometry = sphere, or give grid.x and grid.y in degrees",
                         name);
    return true;
}

static bool merge_repeats(struct dataset *dataset, struct box box, double *values, int64_t pitch,
                          struct error *error)
{
    const struct source_axis *axis = &dataset->source.axis[AXIS_X];
    struct slice *slice = &dataset->slice;
    double *column = allocate((size_t)box_height(box), sizeof *column);
    for (int64_t j = 0; j < box_height(box); j++)
        census_add_sizes(&slice->census, values + j * pitch, box_width(box));
    bool ok = true;
    for (int64_t k = 0; ok && k < axis->repeat_count; k++) {
        const struct repeated_column *repeat = &axis->repeats[k];
        const int64_t i = axis->cells[repeat->cell].stored;
        if (i < box.x0 || i >= box.x1)
            continue;
        ok = slice_read(slice, (struct box){repeat->stored, repeat->stored + 1, box.y0, box.y1},
                        column, 1, error);
        for (int64_t j = 0; ok && j < box_height(box); j++)
            census_merge_repeat(&slice->census, repeat, dataset->source.majority, column[j],
                                &values[j * pitch + i - box.x0]);
    }
    free(column);
    return ok;
}

static bool read_box(void *closure, struct box box, double *values, int64_t pitch,
                     struct error *error)
{
    struct dataset *dataset = closure;
    return slice_read(&dataset->slice, box, values, pitch, error) &&
           (dataset->source.axis[AXIS_X].repeat_count == 0 ||
            merge_repeats(dataset, box, values, pitch, error));
}

static bool span_alike(const struct grid *one, const struct grid *other)
{
    bool alike = one->geometry == other->geometry;
    for (enum axis axis = AXIS_X; axis < AXES; axis++)
        alike &= one->from[axis] == other->from[axis] && one->to[axis] == other->to[axis];
    return alike;
}

bool dataset_prepare(struct dataset *dataset, const struct grid *grid, struct error *error)
{
    if (dataset->axes_grid.cells[AXIS_X] && span_alike(&dataset->axes_grid, grid))
        return true;
    free_axes(dataset->source.axis);
    dataset->source = (struct remap_source){.read = read_box,
                                            .closure = dataset,
                                            .window_cells = WINDOW_CELLS,
                                            .majority = dataset->selection->majority};
    const bool ok = check_geometry(dataset, grid, error) &&
                    make_axes(&dataset->coordinates, grid, dataset->source.axis, error);
    dataset->axes_grid = ok ? *grid : (struct grid){0};
    return ok || blame_file(dataset->selection, error);
}

void dataset_fill_gaps(const struct dataset *dataset, double *values, int64_t count)
{
    for (int64_t k = 0; dataset->selection->has_fill && k < count; k++)
        if (isnan(values[k]))
            values[k] = dataset->selection->fill;
}

bool dataset_remap_from(const struct dataset *dataset, const struct remap_source *source,
                        const struct grid *grid, const struct window *w, double *values,
                        struct error *error)
{
    const struct data_selection *selection = dataset->selection;
    const struct remap_request request = {
        grid, {w->column, w->row}, {box_width(w->box), box_height(w->box)}};
    if (!(w->wall == SIDES ? remap(source, &request, values, error)
                           : remap_face(source, &request, w->wall, values, error)))
        return blame_file(selection, error);
    dataset_fill_gaps(dataset, values, box_cells(w->box));
    return true;
}

bool dataset_remap(struct dataset *dataset, const struct grid *grid, const struct window *window,
                   double *values, struct error *error)
{
    if (grid->metric)
        return dataset_take(dataset, grid, window, values, error) ||
               blame_file(dataset->selection, error);
    return dataset_prepare(dataset, grid, error) &&
           dataset_remap_from(dataset, &dataset->source, grid, window, values, error);
}

const struct time_axis *dataset_time_axis(const struct dataset *dataset)
{
    return dataset->time.count ? &dataset->time : NULL;
}

void dataset_select_map(struct dataset *dataset, int64_t map)
{
    dataset->slice.start[dataset->time.position] = (size_t)map;
}

void dataset_warn(struct dataset *dataset)
{
    struct slice *slice = &dataset->slice;
    census_warn(dataset->context, &slice->census, &slice->variable, &slice->encoding,
                dataset->selection->path, "");
}

static uint64_t hash_axes(const struct coordinates *coordinates)
{
    uint64_t hash = coordinates->own_unit;
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        const struct axis_points *points = &coordinates->points[axis];
        hash = hash_join(hash, (uint64_t)points->count);
        if (!coordinates->in_fingerprint)
            continue;
        for (int64_t k = 0; points->centres && k < points->count; k++)
            hash = hash_cell(hash, points->centres[k]);
        for (int64_t k = 0; points->bounds && k < 2 * points->count; k++)
            hash = hash_cell(hash, points->bounds[k]);
    }
    return hash;
}

/* Of whole rows. */
static uint64_t hash_band(struct box band, const double *values)
{
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) if (box_cells(band) > 65536)
    for (int64_t k = 0; k < box_cells(band); k++)
        sum += hash_cell((uint64_t)(band.y0 * band.x1 + k), values[k]);
    return sum;
}

static bool hash_slice(struct dataset *dataset, int part, int parts, uint64_t *sum,
                       struct error *error)
{
    int64_t width = dataset->coordinates.points[AXIS_X].count;
    int64_t height = dataset->coordinates.points[AXIS_Y].count;
    struct box share = {0, width, height * part / parts, height * (part + 1) / parts};
    int64_t band_rows = max64(1, min64(HASHED_AT_ONCE / width, box_height(share)));
    double *values = allocate((size_t)(band_rows * width), sizeof *values);
    *sum = part == 0 ? hash_axes(&dataset->coordinates) : 0;
    bool ok = dataset->coordinates.kind == GRID_RECTILINEAR ||
              dataset_hash_points(dataset, part, parts, sum, error);
    for (int64_t index = 0; ok && index < box_blocks(share, width, band_rows); index++) {
        struct box band = box_block(share, width, band_rows, index);
        ok = slice_read(&dataset->slice, band, values, width, error);
        *sum += ok ? hash_band(band, values) : 0;
    }
    free(values);
    return ok || blame_file(dataset->selection, error);
}

bool dataset_fingerprint(struct dataset *dataset, int part, int parts, uint64_t *sum,
                         struct error *error)
{
    const struct time_axis *time = &dataset->time;
    if (!time->count)
        return hash_slice(dataset, part, parts, sum, error);
    const struct axis_points *points = dataset->coordinates.points;
    const int64_t maps =
        min64(time->count, 2 + MOST_HASHED / points[AXIS_X].count / points[AXIS_Y].count);
    *sum = 0;
    for (int64_t k = 0; part == 0 && k < time->count; k++)
        *sum = hash_cell(*sum, time->years[k]);
    for (int64_t k = 0; k < maps; k++) {
        uint64_t of_map = 0;
        dataset_select_map(dataset, (time->count - 1) * k / max64(1, maps - 1));
        if (!hash_slice(dataset, part, parts, &of_map, error))
            return false;
        *sum += of_map * (hash_mix((uint64_t)k) | 1);
    }
    return true;
}
