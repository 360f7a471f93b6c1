#include "remap/longitudes.h"

#include "remap/bounds.h"
#include "remap/centres.h"

#include <math.h>
#include <stdlib.h>

/* A longitude that comes again a turn later may have drifted by so many steps, and degrees. */
#define MOST_DRIFT_STEPS 0.25
#define MOST_DRIFT_DEGREES 0.1
/* In steps: how far one has drifted that was brought back into the first turn, in float32. */
#define MOST_ROUNDING_STEPS 0.01
/* In degrees: one turn, and the columns that a file may repeat beyond it. */
#define MOST_SPAN 540.0

/* Follows the file's order across the seam, if that order leads one way. A shuffle may do so by
 * chance, and then winds round the globe several times. */
static void unwrap(struct source_axis *axis, const struct axis_points *points)
{
    struct source_cell *cells = axis->cells;
    if (centres_are_monotonic(axis))
        return;
    for (int64_t k = 1; k < axis->count; k++)
        cells[k].centre = nearest_turn(cells[k].centre, cells[k - 1].centre);
    if (centres_are_monotonic(axis) &&
        fabs(cells[axis->count - 1].centre - cells[0].centre) < MOST_SPAN)
        return;
    for (int64_t k = 1; k < axis->count; k++)
        cells[k].centre = points->centres[k];
}

/* Sorts the centres into the turn that starts at the least. Returns where each of the file's
 * columns lay before; the caller frees that. */
static double *fold(struct source_axis *axis)
{
    double *before = allocate((size_t)axis->count, sizeof *before);
    double least = INFINITY;
    for (int64_t k = 0; k < axis->count; k++) {
        before[k] = axis->cells[k].centre;
        least = fmin(least, before[k]);
    }
    for (int64_t k = 0; k < axis->count; k++)
        axis->cells[k].centre -= 360.0 * floor((before[k] - least) / 360.0);
    centres_sort(axis);
    return before;
}

/* Whether cell k lies where the one before it does. */
static bool coincides(const struct source_axis *axis, const double *before, int64_t k)
{
    const int64_t previous = (k + axis->count - 1) % axis->count;
    const double step = centres_step(axis, k);
    if (step <= 1e-11 || axis->count == 2)
        return step <= 1e-11;
    const double beside =
        fmin(centres_step(axis, previous), centres_step(axis, (k + 1) % axis->count));
    const double apart = before[axis->cells[k].stored] - before[axis->cells[previous].stored];
    if (fabs(apart) > 180.0)
        return step < fmin(MOST_DRIFT_STEPS * beside, MOST_DRIFT_DEGREES);
    return step < fmin(MOST_ROUNDING_STEPS * beside, 2.0 * centres_rounding(axis));
}

/* Of columns that coincide, the one that lay furthest west stays as the cell. Returns the cell's
 * column for each of the file's; the caller frees that. */
static int64_t *find_originals(const struct source_axis *axis, const double *before)
{
    const int64_t count = axis->count;
    int64_t *original = allocate((size_t)count, sizeof *original);
    int64_t start = 0;
    while (start < count && coincides(axis, before, start))
        start++;
    for (int64_t from = start, to = 0; from < start + count; from = to) {
        int64_t best = axis->cells[from % count].stored;
        for (to = from + 1; to < start + count && coincides(axis, before, to % count); to++)
            if (before[axis->cells[to % count].stored] < before[best])
                best = axis->cells[to % count].stored;
        for (int64_t k = from; k < to; k++)
            original[axis->cells[k % count].stored] = best;
    }
    return original;
}

static void drop_repeats(struct source_axis *axis, const int64_t *original)
{
    const int64_t columns = axis->count;
    axis->count = 0;
    for (int64_t k = 0; k < columns; k++)
        if (original[axis->cells[k].stored] == axis->cells[k].stored)
            axis->cells[axis->count++] = axis->cells[k];
}

/* A region across the seam may come sorted, as 0 to 10 and then 350 to 359. Its widest step is then
 * the rest of the globe. */
static void start_region_in_the_west(struct source_axis *axis, const struct axis_points *points)
{
    int64_t widest = 0;
    for (int64_t k = 1; k < axis->count; k++)
        if (centres_step(axis, k) > centres_step(axis, widest))
            widest = k;
    if (widest == 0 || (points->bounds && bounds_meet(axis, points, widest)))
        return;
    const double ratio = centres_are_even(axis, widest, 0.05) ? 1.5 : 3.0;
    for (int64_t k = 0; k < axis->count; k++)
        if (k != widest && ratio * centres_step(axis, k) > centres_step(axis, widest))
            return;
    for (int64_t k = 0; k < widest; k++)
        axis->cells[k].centre += 360.0;
    centres_sort(axis);
}

static void list_repeats(struct source_axis *axis, const int64_t *original, int64_t columns)
{
    int64_t *cell_of = allocate((size_t)columns, sizeof *cell_of);
    for (int64_t k = 0; k < axis->count; k++)
        cell_of[axis->cells[k].stored] = k;
    axis->repeats = allocate((size_t)(columns - axis->count), sizeof *axis->repeats);
    for (int64_t k = 0; k < columns; k++)
        if (original[k] != k)
            axis->repeats[axis->repeat_count++] =
                (struct repeated_column){.stored = k, .cell = cell_of[original[k]]};
    free(cell_of);
}

/* A change of convention turns a few columns that came again a turn later into plain repeats.
 * Any others are a mistake. */
static bool check_repeats(const struct source_axis *axis, const struct axis_points *points,
                          struct error *error)
{
    const bool global = centres_go_round(axis);
    int64_t plain = 0;
    for (int64_t k = 0; k < axis->repeat_count; k++) {
        const struct repeated_column *repeat = &axis->repeats[k];
        const double longitude = points->centres[repeat->stored];
        if (fabs(longitude - points->centres[axis->cells[repeat->cell].stored]) > 180.0)
            continue;
        const bool on_seam = axis->count > 1 && remainder(longitude, 180.0) == 0.0;
        if (!(global || on_seam) || ++plain > 1 + axis->count / 4)
            return error_set(error, "repeats the longitude %g", longitude);
    }
    return true;
}

bool longitudes_arrange(struct source_axis *axis, const struct axis_points *points,
                        struct error *error)
{
    unwrap(axis, points);
    double *before = fold(axis);
    int64_t *original = find_originals(axis, before);
    drop_repeats(axis, original);
    start_region_in_the_west(axis, points);
    list_repeats(axis, original, points->count);
    free(before);
    free(original);
    return check_repeats(axis, points, error);
}
