#include "remap/bounds.h"

#include "remap/centres.h"

#include <math.h>

/* In cells: steps that differ by less are equal, and between such centres a wider gap is a gap. */
#define EVEN_SLACK 0.005

static double width(struct source_cell cell)
{
    return cell.upper - cell.lower;
}

static double slack_of(const struct source_axis *axis, struct source_cell cell, double part)
{
    return fmax(part * width(cell), fmin(2.0 * centres_rounding(axis), 0.2 * width(cell)));
}

static bool surrounds_centre(const struct source_axis *axis, struct source_cell cell)
{
    const double slack = slack_of(axis, cell, BOUNDS_SLACK);
    return slack > 0.0 && cell.centre >= cell.lower - slack && cell.centre <= cell.upper + slack;
}

/* The bounds may come in either order, and count their longitudes from elsewhere. */
static struct source_cell bounded_cell(const struct source_axis *axis,
                                       const struct axis_points *points, int64_t stored,
                                       double centre)
{
    double a = points->bounds[2 * stored];
    double b = points->bounds[2 * stored + 1];
    const struct source_cell plain = {stored, centre, fmin(a, b), fmax(a, b)};
    /* Only a lone cell can be wider than half of the globe without doubt. */
    const double rounding = centres_rounding(axis);
    const bool inside = centre >= plain.lower - rounding && centre <= plain.upper + rounding;
    if (axis->kind != AXIS_LONGITUDE || (axis->count == 1 && inside))
        return plain;
    a = nearest_turn(a, centre);
    b = nearest_turn(b, centre);
    return (struct source_cell){stored, centre, fmin(a, b), fmax(a, b)};
}

bool bounds_meet(const struct source_axis *axis, const struct axis_points *points, int64_t k)
{
    const struct source_cell *cell = &axis->cells[k];
    const struct source_cell before = bounded_cell(axis, points, cell[-1].stored, cell[-1].centre);
    const struct source_cell here = bounded_cell(axis, points, cell->stored, cell->centre);
    return fabs(here.lower - before.upper) <= slack_of(axis, here, BOUNDS_SLACK);
}

/* Bounds that end at the seam cut the cell on it in two, and each part has a column. */
static void join_parts(struct source_axis *axis, const struct axis_points *points,
                       struct repeated_column *repeat)
{
    struct source_cell *cell = &axis->cells[repeat->cell];
    const struct source_cell part = bounded_cell(axis, points, repeat->stored, cell->centre);
    if (!surrounds_centre(axis, part))
        return;
    const double slack = slack_of(axis, part, BOUNDS_SLACK);
    if (fmin(cell->upper, part.upper) - fmax(cell->lower, part.lower) <= slack)
        repeat->share = width(part) / (width(part) + width(*cell));
    if (part.lower < cell->lower - slack)
        cell->lower = part.lower;
    if (part.upper > cell->upper + slack)
        cell->upper = part.upper;
}

static bool check_cells(const struct source_axis *axis, struct error *error)
{
    for (int64_t k = 0; k < axis->count; k++) {
        const struct source_cell cell = axis->cells[k];
        if (!surrounds_centre(axis, cell))
            return error_set(error, "has the bounds %g and %g, which are no cell around %g",
                             cell.lower, cell.upper, cell.centre);
        if (k > 0 && cell.lower < axis->cells[k - 1].upper - slack_of(axis, cell, BOUNDS_SLACK))
            return error_set(error, "has bounds that overlap at %g", cell.lower);
    }
    return true;
}

/* Gaps between even centres, or between most cells, show that the bounds are those of a finer
 * grid. A few others are holes, as between two regions in one file. */
static bool check_gaps(struct source_axis *axis, struct error *error)
{
    const bool even = centres_are_even(axis, 0, EVEN_SLACK);
    const bool round =
        axis->kind == AXIS_LONGITUDE && axis->count > 1 && centres_are_even(axis, -1, EVEN_SLACK);
    int64_t gaps = 0;
    double from = 0.0;
    double to = 0.0;
    for (int64_t k = axis->count - 1; k >= (round ? 0 : 1); k--) {
        const struct source_cell cell = axis->cells[k];
        const double before = k ? axis->cells[k - 1].upper : source_axis_to(axis) - 360.0;
        if (cell.lower - before > slack_of(axis, cell, even ? EVEN_SLACK : BOUNDS_SLACK)) {
            gaps++;
            from = before;
            to = cell.lower;
        }
    }
    if (gaps == 0)
        return true;
    if (even || 2 * gaps > axis->count - 1)
        return error_set(error, "has bounds that leave gaps, as from %g to %g", from, to);
    axis->has_holes = true;
    error_write(&axis->warning, "has bounds that leave gaps, as from %g to %g, without data", from,
                to);
    return true;
}

bool bounds_apply(struct source_axis *axis, const struct axis_points *points, struct error *error)
{
    struct source_cell *cells = axis->cells;
    for (int64_t k = 0; k < axis->count; k++)
        cells[k] = bounded_cell(axis, points, cells[k].stored, cells[k].centre);
    for (int64_t k = 0; k < axis->repeat_count; k++)
        join_parts(axis, points, &axis->repeats[k]);
    if (!check_cells(axis, error) || !check_gaps(axis, error)) {
        for (int64_t k = 0; k < axis->repeat_count; k++)
            axis->repeats[k].share = 0.0;
        return false;
    }
    for (int64_t k = 1; k < axis->count; k++)
        cells[k].lower = fmax(cells[k].lower, cells[k - 1].upper);
    return true;
}
