#include "io/remap_axis.h"

#include "io/remap_even.h"

#include <math.h>
#include <stdlib.h>

/* How far, in cells, bounds may overlap and still count as rounded. */
#define MOST_OVERLAP 0.05

static bool is_monotonic(const struct source_axis *axis)
{
    const struct source_cell *cells = axis->cells;
    for (int64_t k = 1; k < axis->count; k++)
        if (cells[k].centre == cells[k - 1].centre ||
            (cells[k].centre > cells[k - 1].centre) != (cells[1].centre > cells[0].centre))
            return false;
    return true;
}

static double nearest_turn(double longitude, double to)
{
    return fabs(longitude - to) <= 180.0 ? longitude
                                         : longitude + 360.0 * round((to - longitude) / 360.0);
}

static int by_centre(const void *a, const void *b)
{
    double first = ((const struct source_cell *)a)->centre;
    double second = ((const struct source_cell *)b)->centre;
    return (first > second) - (first < second);
}

static void sort_cells(struct source_axis *axis)
{
    qsort(axis->cells, (size_t)axis->count, sizeof *axis->cells, by_centre);
}

static double step_before(const struct source_axis *axis, int64_t k)
{
    return axis->cells[k].centre - axis->cells[k - 1].centre;
}

/* From the last longitude round to the first. */
static double seam_step(const struct source_axis *axis)
{
    return axis->cells[0].centre + 360.0 - axis->cells[axis->count - 1].centre;
}

static bool goes_round(const struct source_axis *axis)
{
    return seam_step(axis) < 1.5 * fmax(step_before(axis, 1), step_before(axis, axis->count - 1));
}

static void drop_repeated_longitudes(struct source_axis *axis)
{
    while (axis->count > 1 && seam_step(axis) < 0.25 * step_before(axis, 1))
        axis->count--;
}

/* A region across the seam may come sorted, as 0 to 10 and then 350 to 359. */
static void join_region_at_seam(struct source_axis *axis)
{
    if (axis->count < 4 || seam_step(axis) <= 0.0)
        return;
    int64_t gap = 1;
    for (int64_t k = 2; k < axis->count; k++)
        if (step_before(axis, k) > step_before(axis, gap))
            gap = k;
    for (int64_t k = 0; k < axis->count; k++)
        if (k != gap && 3.0 * (k ? step_before(axis, k) : seam_step(axis)) > step_before(axis, gap))
            return;
    for (int64_t k = 0; k < gap; k++)
        axis->cells[k].centre += 360.0;
    sort_cells(axis);
}

static bool order_centres(struct source_axis *axis, const struct axis_points *points,
                          struct error *error)
{
    struct source_cell *cells = axis->cells;
    for (int64_t k = 0; k < axis->count; k++) {
        cells[k].centre = points->centres[k];
        if (axis->kind == AXIS_LATITUDE && fabs(cells[k].centre) > 90.01)
            return error_set(error, "has a latitude of %g, beyond a pole", cells[k].centre);
        if (axis->kind == AXIS_LONGITUDE && fabs(cells[k].centre) > 3600.0)
            return error_set(error, "has a longitude of %g", cells[k].centre);
    }
    if (axis->kind == AXIS_LONGITUDE && !is_monotonic(axis))
        for (int64_t k = 1; k < axis->count; k++)
            cells[k].centre = nearest_turn(cells[k].centre, cells[k - 1].centre);
    if (!is_monotonic(axis))
        return error_set(error, "is not in ascending or descending order, or repeats a value");
    sort_cells(axis);
    if (axis->kind == AXIS_LONGITUDE) {
        if (!points->bounds)
            drop_repeated_longitudes(axis);
        join_region_at_seam(axis);
    }
    return true;
}

static void edges_from_midpoints(struct source_axis *axis)
{
    struct source_cell *cells = axis->cells;
    int64_t last = axis->count - 1;
    for (int64_t k = 0; k < last; k++)
        cells[k].upper = cells[k + 1].lower = 0.5 * (cells[k].centre + cells[k + 1].centre);
    bool closed = axis->kind == AXIS_LONGITUDE && goes_round(axis);
    cells[0].lower = cells[0].centre - 0.5 * (closed ? seam_step(axis) : step_before(axis, 1));
    cells[last].upper =
        closed ? cells[0].lower + 360.0 : cells[last].centre + 0.5 * step_before(axis, last);
}

static bool edges_from_bounds(struct source_axis *axis, const double *bounds, struct error *error)
{
    for (int64_t k = 0; k < axis->count; k++) {
        struct source_cell *cell = &axis->cells[k];
        double a = bounds[2 * cell->stored];
        double b = bounds[2 * cell->stored + 1];
        if (axis->kind == AXIS_LONGITUDE && axis->count > 1) {
            a = nearest_turn(a, cell->centre);
            b = nearest_turn(b, cell->centre);
        }
        cell->lower = fmin(a, b);
        cell->upper = fmax(a, b);
        double slack = MOST_OVERLAP * (cell->upper - cell->lower);
        if (!(slack > 0.0) || cell->centre < cell->lower - slack ||
            cell->centre > cell->upper + slack)
            return error_set(error, "has the bounds %g and %g, which are no cell around %g", a, b,
                             cell->centre);
        if (k > 0 && cell->lower < cell[-1].upper - slack)
            return error_set(error, "has bounds that overlap at %g", cell->lower);
        if (k > 0)
            cell->lower = fmax(cell->lower, cell[-1].upper);
        if (axis->kind == AXIS_LONGITUDE && cell->lower + slack >= source_axis_from(axis) + 360.0)
            axis->count = k;
    }
    return true;
}

static void clip(struct source_axis *axis, double least, double most)
{
    if (source_axis_from(axis) >= least && source_axis_to(axis) <= most)
        return;
    if (source_axis_from(axis) < least - axis->rounding ||
        source_axis_to(axis) > most + axis->rounding)
        axis->even = false;
    for (int64_t k = 0; k < axis->count; k++) {
        axis->cells[k].lower = fmin(fmax(axis->cells[k].lower, least), most);
        axis->cells[k].upper = fmin(fmax(axis->cells[k].upper, least), most);
    }
}

/* Midpoints leave a quarter of a row uncovered at each pole of a Gaussian grid. */
static void reach_poles(struct source_axis *axis)
{
    int64_t last = axis->count - 1;
    if (axis->cells[0].centre + 90.0 < 0.9 * step_before(axis, 1))
        axis->cells[0].lower = -90.0;
    if (90.0 - axis->cells[last].centre < 0.9 * step_before(axis, last))
        axis->cells[last].upper = 90.0;
}

bool source_axis_make(struct source_axis *axis, const struct axis_points *points,
                      enum axis_kind kind, double from, double to, struct error *error)
{
    *axis = (struct source_axis){.kind = kind, .count = points->count};
    axis->cells = allocate((size_t)axis->count, sizeof *axis->cells);
    for (int64_t k = 0; k < axis->count; k++)
        axis->cells[k].stored = k;
    if (points->centres && !order_centres(axis, points, error))
        return false;
    if (!points->centres || (axis->count == 1 && !points->bounds)) {
        axis->kind = AXIS_PLAIN;
        source_axis_spread(axis, from, to);
        return true;
    }
    if (!points->bounds)
        edges_from_midpoints(axis);
    else if (!edges_from_bounds(axis, points->bounds, error))
        return false;
    source_axis_even_out(axis, points);
    if (kind == AXIS_LONGITUDE)
        clip(axis, -INFINITY, source_axis_from(axis) + 360.0 + axis->rounding);
    if (kind == AXIS_LATITUDE)
        clip(axis, -90.0, 90.0);
    if (kind == AXIS_LATITUDE && !points->bounds && !axis->even)
        reach_poles(axis);
    return true;
}

void source_axis_free(struct source_axis *axis)
{
    free(axis->cells);
    axis->cells = NULL;
}
