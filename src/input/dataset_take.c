/* Data on a curvilinear grid are not remapped: each cell takes its own value. */
#include "core/hash.h"
#include "input/dataset_members.h"
#include "input/nominal_axes.h"
#include "input/stored_rows.h"

#include <inttypes.h>
#include <stdlib.h>

#define HASHED_ROWS 64

/* Data without places of their own lie on it if they have its shape, and any axes are its own. */
static bool check_same_grid(struct dataset *dataset, struct curvilinear *model, struct error *error)
{
    const struct coordinates *coordinates = &dataset->coordinates;
    const int64_t *stored = model->storage.stored;
    const int64_t nx = coordinates->points[AXIS_X].count, ny = coordinates->points[AXIS_Y].count;
    const bool fits = nx == stored[AXIS_X] && ny == stored[AXIS_Y];
    bool same = fits;
    if (fits && coordinates->kind != GRID_RECTILINEAR &&
        !curvilinear_compare(model, &dataset->curvilinear, &same, error))
        return false;
    if (fits && coordinates->kind == GRID_RECTILINEAR && coordinates->unit != UNIT_UNSTATED)
        same = points_follow_axes(model->source, coordinates);
    const struct label cause =
        fits ? label_format("its cells lie elsewhere")
             : label_format("it has %" PRId64 " x %" PRId64 " cells, not %" PRId64 " x %" PRId64,
                            nx, ny, stored[AXIS_X], stored[AXIS_Y]);
    return same ||
           error_set(
               error,
               "'%s' is not on the curvilinear grid of grid.like: %s; remap it to that grid first",
               dataset->selection->variable, cause.chars);
}

bool dataset_take(struct dataset *dataset, const struct grid *grid, const struct window *window,
                  double *values, struct error *error)
{
    struct curvilinear *model = curvilinear_of(grid);
    if (dataset->axes_grid.metric != grid->metric && !check_same_grid(dataset, model, error))
        return false;
    dataset->axes_grid = *grid;

    /* Rows that the file repeats beyond the fold are read together with those. */
    const struct box box = window->box;
    const int64_t repeated = grid->cells[AXIS_Y] - storage_last_rows(&model->storage);
    struct band_of_cells band = {&model->storage, grid_rows_under(grid, box),
                                 .majority = dataset->selection->majority};
    if (band.box.y1 > repeated)
        band.box = (struct box){0, band.box.x1, min64(band.box.y0, repeated), grid->cells[AXIS_Y]};
    band.values = reallocate(NULL, (size_t)box_cells(band.box), sizeof(double));
    dataset->slice.census.of_cells = true;
    const bool ok = band_read(&band, &dataset->slice, error);
    for (int64_t j = box.y0; ok && j < box.y1; j++)
        grid_take_row(grid, band.box, band.values,
                      (struct span_of_cells){box.x0, j, box_width(box)},
                      values + box_index(box, box.x0, j));
    free(band.values);
    if (ok)
        dataset_fill_gaps(dataset, values, box_cells(box));
    return ok;
}

static bool hash_points(struct point_source *source, struct box share, int each, uint64_t *sum,
                        struct error *error)
{
    const int64_t most = share.x1 * HASHED_ROWS * each;
    double *x = allocate((size_t)most, AXES * sizeof *x), *y = x + most;
    bool ok = true;
    for (int64_t b = 0; ok && b < box_blocks(share, share.x1, HASHED_ROWS); b++) {
        const struct box rows = box_block(share, share.x1, HASHED_ROWS, b);
        ok = source->read(source, rows, each, x, y, error);
        for (int64_t k = 0; ok && k < box_cells(rows) * each; k++)
            *sum += hash_cell(
                hash_cell(~(uint64_t)(rows.y0 * rows.x1 * each + k), isnan(x[k]) ? NAN : x[k]),
                isnan(y[k]) ? NAN : y[k]);
    }
    free(x);
    return ok;
}

/* Of a rotated grid only the pole, since sines differ from host to host. */
bool dataset_hash_points(struct dataset *dataset, int part, int parts, uint64_t *sum,
                         struct error *error)
{
    struct point_file *points = &dataset->points;
    if (points->from_pole) {
        *sum += part == 0
                    ? hash_cell(hash_cell(hash_cell(0, points->pole[AXIS_X]), points->pole[AXIS_Y]),
                                points->turn)
                    : 0;
        return true;
    }
    const int64_t *stored = points->source.stored;
    const struct box share = {0, stored[AXIS_X], stored[AXIS_Y] * part / parts,
                              stored[AXIS_Y] * (part + 1) / parts};
    const bool ok =
        hash_points(&points->source, share, 1, sum, error) &&
        (!points->source.has_corners || hash_points(&points->source, share, CORNERS, sum, error));
    points->source.rest(&points->source);
    return ok;
}
