/* Gives a formula's window the places of a grid that has a metric, where both coordinates change
 * from cell to cell. */
#ifndef HALOCLINE_CASE_CELL_PLACES_H
#define HALOCLINE_CASE_CELL_PLACES_H

#include "formula/formula.h"
#include "problem/source.h"

/* Owns what the formula's window then points to. Start from {0}. */
struct cell_places {
    double *at[AXES], *area;
    int64_t *cell;
};

/* False if the metric cannot be read. */
bool cell_places_find(struct cell_places *places, const struct grid *grid,
                      const struct window *from, struct formula_window *window,
                      struct error *error);
/* In place of the true ones, which would have to be read, the window's own lattice. */
void cell_places_spread(struct cell_places *places, const struct grid *grid,
                        struct formula_window *window);
void cell_places_free(struct cell_places *places);

#endif
