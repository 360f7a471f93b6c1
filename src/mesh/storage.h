/* How a file stores a grid's cells: in which order, and with which copies. */
#ifndef HALOCLINE_MESH_STORAGE_H
#define HALOCLINE_MESH_STORAGE_H

#include "mesh/grid.h"

/* A stored column that is not its cell's first. */
struct repeated_column {
    int64_t stored, cell;
    double share; /* of the cell's width if the bounds split the cell; 0 if the column is a copy */
};

/* Rows beyond the grid's own repeat cells across the fold. Owns its arrays. */
struct storage {
    struct grid grid; /* only its cells, and how they are joined */
    int64_t stored[AXES];
    bool descending;    /* the grid's first row is the file's last */
    int64_t *cell_of;   /* for each stored column */
    int64_t *stored_of; /* for each column of cells */
    int64_t *run_of;    /* for each stored column: how many from it on are cells in order */
    int64_t repeat_count;
    struct repeated_column *repeats;
};

/* Completes a storage that has its first three members, for columns in order from `first` on. */
void storage_list_columns(struct storage *storage, int64_t first);
/* Completes one that has all but `run_of`. */
void storage_list_runs(struct storage *storage);
void storage_free(struct storage *storage);

/* From the file's row to the grid's, or back. */
static inline int64_t storage_row(const struct storage *storage, int64_t j)
{
    return storage->descending ? storage->stored[AXIS_Y] - 1 - j : j;
}

/* The cell at the file's column i and row j. On the fold, each of two that are one stays itself. */
struct cell storage_cell(const struct storage *storage, int64_t i, int64_t j);

/* Whether that is in a repeated column, or beyond the fold. */
static inline bool storage_is_copy(const struct storage *storage, int64_t i, int64_t j)
{
    return storage->stored_of[storage->cell_of[i]] != i ||
           storage_row(storage, j) >= storage->grid.cells[AXIS_Y];
}

/* Whether the file's indices are the grid's. */
bool storage_is_plain(const struct storage *storage);

/* The file's whole rows that hold a band of cells; for the last, also those beyond the fold. */
struct box storage_rows(const struct storage *storage, struct box band);
/* The fewest rows that a band at the fold must have, to hold all cells that lie beyond it. */
int64_t storage_last_rows(const struct storage *storage);

#define MOST_STORED_BOXES 8

/* The boxes of the file that hold a tile's cells, for columns that are in order. Returns how many.
 * Without a storage, the tile is its own. */
int storage_boxes(const struct storage *storage, struct box tile,
                  struct box boxes[MOST_STORED_BOXES]);

/* Each continues the name of a grid, as "; periodic, with 2 repeated columns" does, or is empty. */
struct label storage_seam_text(const struct storage *storage);
struct label storage_fold_text(const struct storage *storage);

#endif
