#include "mesh/points.h"

#include <stdlib.h>
#include <string.h>

#define REACH 2 /* the cells on each side that vouch for a doubtful one */

static bool is_twin(const struct points *points, int64_t k, int64_t i, int64_t j)
{
    const struct box box = points->box;
    return i >= 0 && i < box.x1 && j >= box.y0 && j < box.y1 &&
           points->x[box_index(box, i, j)] == points->x[k] &&
           points->y[box_index(box, i, j)] == points->y[k];
}

/* Where no processor had the cells, models put 0 or -1, or any one place throughout the block. But
 * a grid may also pass through those. */
static bool is_doubtful(const struct points *points, int64_t i, int64_t j)
{
    const int64_t k = box_index(points->box, i, j);
    return (points->x[k] == points->y[k] && (points->x[k] == 0.0 || points->x[k] == -1.0)) ||
           ((is_twin(points, k, i - 1, j) || is_twin(points, k, i + 1, j)) &&
            (is_twin(points, k, i, j - 1) || is_twin(points, k, i, j + 1)));
}

static struct vector sure_at(const struct points *points, int64_t i, int64_t j)
{
    const struct vector at = points_at(points, i, j);
    return vector_exists(at) && !is_doubtful(points, i, j) ? at : NO_VECTOR;
}

/* Whether two neighbours in a line lead to it. */
static bool is_expected(const struct points *points, int64_t i, int64_t j)
{
    static const int steps[SIDES][AXES] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    for (int side = 0; side < SIDES; side++) {
        const int64_t di = steps[side][AXIS_X], dj = steps[side][AXIS_Y];
        const struct vector near = sure_at(points, i + di, j + dj);
        const struct vector far = sure_at(points, i + REACH * di, j + REACH * dj);
        if (vector_distance(vector_beyond(far, near), points_at(points, i, j)) <
            0.5 * vector_distance(far, near))
            return true;
    }
    return false;
}

static void drop_padding(struct points *points)
{
    const struct box box = points->box;
    for (int64_t j = box.y0; j < box.y1; j++)
        for (int64_t i = 0; i < box.x1; i++)
            if (is_doubtful(points, i, j) && !is_expected(points, i, j))
                points->at[box_index(box, i, j)] = NO_VECTOR;
}

static void keep_rows(struct points *points, struct box rows)
{
    const int64_t first = box_index(points->box, 0, rows.y0);
    for (int64_t k = 0; k < box_cells(rows); k++) {
        const bool exists = vector_exists(points->at[first + k]);
        points->at[k] = points->at[first + k];
        points->x[k] = exists ? points->x[first + k] : NAN;
        points->y[k] = exists ? points->y[first + k] : NAN;
    }
    points->box = rows;
}

bool points_read(struct points *points, struct point_source *source, int64_t y0, int64_t y1,
                 struct error *error)
{
    const struct box all = {0, source->stored[AXIS_X], 0, source->stored[AXIS_Y]};
    const struct box wanted = box_overlap(all, (struct box){0, all.x1, y0, y1});
    const struct box box = box_overlap(all, box_grow(wanted, REACH + 1));
    const int64_t count = box_cells(box);
    *points = (struct points){box, reallocate(NULL, (size_t)count, sizeof(double)),
                              reallocate(NULL, (size_t)count, sizeof(double)),
                              reallocate(NULL, (size_t)count, sizeof(struct vector))};
    if (!source->read(source, box, 1, points->x, points->y, error))
        return false;
#pragma omp parallel for if (count > 16384)
    for (int64_t k = 0; k < count; k++)
        points->at[k] = point_is_possible(source->on_sphere, points->x[k], points->y[k])
                            ? vector_at(source->on_sphere, points->x[k], points->y[k])
                            : NO_VECTOR;
    drop_padding(points);
    keep_rows(points, wanted);
    return true;
}

void points_free(struct points *points)
{
    free(points->x);
    free(points->y);
    free(points->at);
    *points = (struct points){0};
}
