/* From a file's rows to a band of cells, taking in the copies of repeated ones. */
#ifndef HALOCLINE_INPUT_STORED_ROWS_H
#define HALOCLINE_INPUT_STORED_ROWS_H

#include "input/dataset_slice.h"

/* All borrowed. */
struct band_of_cells {
    const struct storage *storage;
    struct box box; /* whole rows; at the fold, at least storage_last_rows of them */
    double *values;
    bool majority; /* as in census_merge_repeat */
    bool is_mask;  /* band_read takes what is below 0.5 as missing, so that any copy may open a cell
                    */
};

/* `row` counts as the grid's rows do. Those beyond the fold must come after the rest, and one at a
 * time; the others may be put by several threads, each with a census of its own. */
void band_put_row(const struct band_of_cells *band, int64_t row, const double *stored,
                  struct census *census);
/* Last of all: gives the same value to each two cells on the fold that are one. */
void band_close_fold(const struct band_of_cells *band, struct census *census);

/* All of that, from a slice. */
bool band_read(const struct band_of_cells *band, struct slice *slice, struct error *error);

#endif
