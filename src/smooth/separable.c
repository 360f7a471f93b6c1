#include "smooth/separable.h"

#include "mesh/vector.h"

#include <stdlib.h>

/* The cells of a row on a pole are one point, so the conductance between them is infinite. This
 * many times that of a row in the middle of the cap is as good, and still easy to solve for. */
#define POLE_CONDUCTANCE 100.0
/* Half of the height, in degrees, that a lone row is given. It cancels out. */
#define LONE_ROW 1e-3

static double width(const struct source_cell *cell)
{
    return cell->upper - cell->lower;
}

static double middle(const struct source_cell *cell)
{
    return 0.5 * (cell->lower + cell->upper);
}

/* Between the centre and the one before; INFINITY if they are not joined. */
static double step_to(const struct source_axis *axis, int64_t k)
{
    if (!source_axis_joins(axis, k))
        return INFINITY;
    return source_axis_centre(axis, k) - (k > 0
                                              ? source_axis_centre(axis, k - 1)
                                              : source_axis_centre(axis, axis->count - 1) - 360.0);
}

/* `unit` is the metres in one of the axis. */
static void measure_columns(struct separable *self, double unit)
{
    const struct source_axis *axis = &self->axes[AXIS_X];
    self->metric.by_row = axis->even && !axis->has_holes;
    const double mean = (source_axis_to(axis) - source_axis_from(axis)) / (double)axis->count;
    for (int64_t i = 0; i < axis->count; i++) {
        const double wide = unit * (self->metric.by_row ? mean : width(&axis->cells[i]));
        const double step = self->metric.by_row ? wide : unit * step_to(axis, i);
        self->factors[AXIS_X][i] = (struct metric_factors){{[MEASURE_AREA] = wide,
                                                            [MEASURE_WEST_RATIO] = 1.0 / step,
                                                            [MEASURE_SOUTH_RATIO] = wide}};
    }
}

static void measure_rows(struct separable *self, double unit)
{
    const struct source_axis *axis = &self->axes[AXIS_Y];
    for (int64_t j = 0; j < axis->count; j++) {
        const struct source_cell *cell = &axis->cells[j];
        double *row = self->factors[AXIS_Y][j].of;
        row[MEASURE_AREA] = row[MEASURE_WEST_RATIO] = unit * width(cell);
        row[MEASURE_SOUTH_RATIO] = 1.0 / (unit * step_to(axis, j));
        if (axis->kind == AXIS_PLAIN)
            continue;
        const double circle = cos(DEGREE * source_axis_centre(axis, j));
        const double least_circle = cos(DEGREE * middle(cell)) / POLE_CONDUCTANCE;
        /* sin(upper) - sin(lower), without the cancellation. */
        row[MEASURE_AREA] =
            EARTH_RADIUS * 2.0 * cos(DEGREE * middle(cell)) * sin(0.5 * DEGREE * width(cell));
        row[MEASURE_WEST_RATIO] /= fmax(circle, least_circle);
        row[MEASURE_SOUTH_RATIO] *= cos(DEGREE * cell->lower);
        if (circle < least_circle)
            self->on_pole[cell->centre < 0.0 ? SOUTH : NORTH] = true;
    }
}

static void store(struct separable *self)
{
    const struct source_axis *columns = &self->axes[AXIS_X], *rows = &self->axes[AXIS_Y];
    struct storage *s = &self->storage;
    *s = (struct storage){
        .grid = {columns->kind == AXIS_PLAIN ? GEOMETRY_PLANE : GEOMETRY_SPHERE,
                 {columns->count, rows->count},
                 .periodic = {columns->count > 1 && source_axis_joins(columns, 0)}},
        .stored = {columns->count + columns->repeat_count, rows->count},
        .descending = rows->cells[0].stored > 0,
        .repeat_count = columns->repeat_count};
    s->cell_of = allocate((size_t)s->stored[AXIS_X], sizeof *s->cell_of);
    s->stored_of = allocate((size_t)columns->count, sizeof *s->stored_of);
    s->repeats = allocate((size_t)s->repeat_count, sizeof *s->repeats);
    for (int64_t i = 0; i < columns->count; i++) {
        s->stored_of[i] = columns->cells[i].stored;
        s->cell_of[s->stored_of[i]] = i;
    }
    for (int64_t k = 0; k < s->repeat_count; k++) {
        s->repeats[k] = columns->repeats[k];
        s->cell_of[s->repeats[k].stored] = s->repeats[k].cell;
    }
    storage_list_runs(s);
}

static bool make_axis(struct source_axis *axis, const struct axis_points *points,
                      enum axis_kind kind, struct error *error)
{
    const bool is_latitude = kind == AXIS_LATITUDE;
    if (!source_axis_make(axis, points, kind, is_latitude ? -90.0 : 0.0, is_latitude ? 90.0 : 360.0,
                          error))
        return false;
    axis->kind = kind; /* also of a lone point */
    if (is_latitude && axis->count == 1) {
        const double latitude = fmax(-90.0, fmin(points->centres[0], 90.0));
        axis->cells[0] = (struct source_cell){0, latitude, fmax(latitude - LONE_ROW, -90.0),
                                              fmin(latitude + LONE_ROW, 90.0)};
        axis->even = false;
    }
    for (int64_t k = 0; k < axis->count; k++)
        if (!(width(&axis->cells[k]) > 0.0))
            return error_set(error, "has a %s without area, at %g", is_latitude ? "row" : "cell",
                             axis->cells[k].centre);
    return true;
}

static bool cover(struct metric *metric, struct box box, struct error *error)
{
    (void)metric, (void)box, (void)error;
    return true;
}

static void measure(const struct metric *metric, enum measure what, struct span_of_cells span,
                    double *values)
{
    const struct separable *self = (const struct separable *)metric;
    const struct grid *grid = &self->storage.grid;
    const double row = self->factors[AXIS_Y][grid_nearest(grid, AXIS_Y, span.j)].of[what];
    for (int64_t i = span.i; i < span.i + span.count; i++)
        *values++ =
            row *
            self->factors[AXIS_X][metric->by_row ? 0 : grid_nearest(grid, AXIS_X, i)].of[what];
}

static bool place(struct metric *metric, int64_t i, int64_t j, double at[AXES])
{
    const struct separable *self = (const struct separable *)metric;
    at[AXIS_X] = self->axes[AXIS_X].cells[i].centre;
    at[AXIS_Y] = self->axes[AXIS_Y].cells[j].centre;
    return true;
}

bool separable_make(const struct context *context, struct separable *self,
                    const struct coordinates *coordinates, const char *path, struct error *error)
{
    *self = (struct separable){.metric = {.cover = cover, .measure = measure, .place = place}};
    const bool sphere = coordinates->unit == UNIT_DEGREES;
    for (enum axis which = AXIS_X; which < AXES; which++) {
        struct source_axis *axis = &self->axes[which];
        if (!make_axis(axis, &coordinates->points[which],
                       !sphere           ? AXIS_PLAIN
                       : which == AXIS_X ? AXIS_LONGITUDE
                                         : AXIS_LATITUDE,
                       error))
            return error_prefix(error, "the axis '%s' ", coordinates->name[which]);
        coordinates_warn(context, coordinates, which, axis, path);
        self->factors[which] = allocate((size_t)axis->count, sizeof(struct metric_factors));
    }
    measure_columns(self, sphere ? EARTH_RADIUS * DEGREE : 1.0);
    measure_rows(self, sphere ? EARTH_RADIUS * DEGREE : 1.0);
    store(self);
    return true;
}

void separable_free(struct separable *self)
{
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        free(self->factors[axis]);
        source_axis_free(&self->axes[axis]);
    }
    storage_free(&self->storage);
    *self = (struct separable){0};
}
