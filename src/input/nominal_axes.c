#include "input/nominal_axes.h"

#define ROUNDING 5e-6 /* on the unit sphere, of a few degrees in float32 */

/* In the northernmost row, or else one well south of it. */
static bool row_follows_axes(struct point_source *source, const struct coordinates *coordinates,
                             bool in_north)
{
    const struct axis_points *axes = coordinates->points;
    const int64_t nx = axes[AXIS_X].count, ny = axes[AXIS_Y].count;
    if (coordinates->unit != UNIT_DEGREES || nx != source->stored[AXIS_X] ||
        ny != source->stored[AXIS_Y] || ny < 2)
        return false;
    const int64_t up = in_north ? ny - 1 : ny / 3;
    const int64_t j = axes[AXIS_Y].centres[0] < axes[AXIS_Y].centres[1] ? up : ny - 1 - up;
    const double within =
        0.25 * DEGREE * fabs(axes[AXIS_Y].centres[j] - axes[AXIS_Y].centres[j ? j - 1 : 1]);
    struct points row;
    struct error ignored;
    const bool ok = points_read(&row, source, j, j + 1, &ignored);
    int64_t near = 0, far = 0;
    for (int64_t i = 0; ok && i < nx; i++) {
        const double off =
            vector_distance(points_at(&row, i, j),
                            vector_at(true, axes[AXIS_X].centres[i], axes[AXIS_Y].centres[j]));
        near += off <= within;
        far += off > within;
    }
    points_free(&row);
    return near > 4 * far;
}

bool points_follow_axes(struct point_source *source, const struct coordinates *coordinates)
{
    return row_follows_axes(source, coordinates, false);
}

/* Whether most steps along the middle row are like the one before. If the axes are `rigid`, they
 * must also be as long as about a rotated pole; the row is then the last, which a tripolar grid
 * bends most. */
static bool has_steady_row(struct point_source *source, const struct coordinates *coordinates,
                           bool rigid)
{
    const struct axis_points *axes = coordinates->points;
    const double *x = axes[AXIS_X].centres, *y = axes[AXIS_Y].centres;
    const int64_t ny = axes[AXIS_Y].count, j = !rigid ? ny / 2 : y[0] < y[ny - 1] ? ny - 1 : 0;
    struct points row;
    struct error ignored;
    const bool ok = points_read(&row, source, j, j + 1, &ignored);
    int64_t votes = 0;
    for (int64_t i = 1; ok && i + 1 < axes[AXIS_X].count; i++) {
        const struct vector before = points_at(&row, i - 1, j), own = points_at(&row, i, j);
        const double step = vector_distance(before, own);
        const double off =
            rigid ? 5.0 * fabs(step - vector_distance(vector_at(true, x[i - 1], y[j]),
                                                      vector_at(true, x[i], y[j])))
                  : vector_distance(vector_beyond(before, own), points_at(&row, i + 1, j));
        votes += (off < 0.5 * step) - (off > 0.5 * step + ROUNDING);
    }
    points_free(&row);
    return rigid ? votes >= 0 : votes > 0;
}

bool axes_are_nominal(struct point_source *source, const struct coordinates *coordinates)
{
    if (coordinates->kind == GRID_ROTATED)
        return !has_steady_row(source, coordinates, true);
    return !coordinates->cells.listed &&
           !(row_follows_axes(source, coordinates, false) &&
             row_follows_axes(source, coordinates, true)) &&
           has_steady_row(source, coordinates, false);
}

double projection_stretch(struct point_source *source, const struct coordinates *coordinates,
                          int64_t i, int64_t j)
{
    struct points rows;
    struct error ignored;
    double most = points_read(&rows, source, j - 1, j + 1, &ignored) && i > 0 && j > 0 ? 1.0 : NAN;
    for (enum axis axis = AXIS_X; !isnan(most) && axis < AXES; axis++) {
        const double *along = coordinates->points[axis].centres + (axis == AXIS_X ? i : j);
        const double stretch =
            EARTH_RADIUS / fabs(along[0] - along[-1]) *
            vector_distance(points_at(&rows, i, j),
                            points_at(&rows, i - (axis == AXIS_X), j - (axis == AXIS_Y)));
        most = isnan(stretch) ? NAN : fmax(most, fmax(stretch, 1.0 / stretch));
    }
    points_free(&rows);
    return most;
}
