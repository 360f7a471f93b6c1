#include "input/stored_rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct repeated_column copy = {0};

void band_put_row(const struct band_of_cells *band, int64_t row, const double *stored,
                  struct census *census)
{
    const struct storage *storage = band->storage;
    const int64_t nx = storage->grid.cells[AXIS_X];
    if (row >= storage->grid.cells[AXIS_Y]) {
        for (int64_t i = 0; i < storage->stored[AXIS_X]; i++) {
            const struct cell cell = storage_cell(storage, i, storage_row(storage, row));
            census_merge_repeat(census, &copy, false, stored[i],
                                &band->values[box_index(band->box, cell.i, cell.j)]);
        }
        return;
    }
    double *cells = band->values + box_index(band->box, 0, row);
    for (int64_t i = 0; i < nx; i += storage->run_of[storage->stored_of[i]])
        memcpy(cells + i, stored + storage->stored_of[i],
               (size_t)storage->run_of[storage->stored_of[i]] * sizeof *cells);
    if (storage->repeat_count || storage->grid.fold.kind)
        census_add_sizes(census, cells, nx);
    for (const struct repeated_column *repeat = storage->repeats;
         repeat < storage->repeats + storage->repeat_count; repeat++)
        census_merge_repeat(census, repeat, band->majority, stored[repeat->stored],
                            &cells[repeat->cell]);
}

void band_close_fold(const struct band_of_cells *band, struct census *census)
{
    const struct grid *grid = &band->storage->grid;
    const int64_t last = grid->cells[AXIS_Y] - 1;
    if (!fold_rows(grid->fold) || band->box.y1 <= last)
        return;
    double *row = band->values + box_index(band->box, 0, last);
    for (int64_t i = 0; i < grid->cells[AXIS_X]; i++) {
        struct cell first;
        (void)grid_cell(grid, i, last, &first);
        census_merge_repeat(census, &copy, false, row[i], &row[first.i]);
        row[i] = row[first.i];
    }
}

bool band_read(const struct band_of_cells *band, struct slice *slice, struct error *error)
{
    const struct storage *storage = band->storage;
    const struct box box = storage_rows(storage, band->box);
    struct census *census = &slice->census;
    double *stored = reallocate(NULL, (size_t)box_cells(box), sizeof *stored);
    const bool ok = slice_read(slice, box, stored, box.x1, error);
    for (int64_t k = 0; ok && band->is_mask && k < box_cells(box); k++)
        stored[k] = stored[k] >= 0.5 ? stored[k] : NAN;
    for (int64_t j = band->box.y0; ok && j < band->box.y0 + box_height(box); j++)
        band_put_row(band, j, stored + box_index(box, 0, storage_row(storage, j)), census);
    if (ok)
        band_close_fold(band, census);
    free(stored);
    return ok;
}
