/* Fields given as formulas. A text is parsed to a tree (tree.h), which is compiled to a program
 * (program.h), which the host's threads run on blocks of cells. */
#ifndef HALOCLINE_FORMULA_FORMULA_H
#define HALOCLINE_FORMULA_FORMULA_H

#include "core/error.h"
#include "mesh/grid.h"

struct formula;

/* What a name stands for. To the host's interpreter, all but a number are maps. */
enum name_kind { NAME_MAP, NAME_NUMBER, NAME_CHANGING_MAP, NAME_STATE };

/* `data_names` is NULL-terminated and in lower case; the first of two alike wins. Without `kinds`
 * all are maps. The grid must outlive the formula. NULL for a bad formula; the message names the
 * cause, but not the key. */
struct formula *formula_compile(const char *text, const struct grid *grid,
                                const char *const *data_names, const enum name_kind *kinds,
                                struct error *error);
void formula_free(struct formula *formula); /* takes NULL */

/* Gives each NAME_NUMBER the value at its index. They start as 0. */
void formula_set_numbers(struct formula *formula, const double *numbers);
/* The value of a formula that varies along neither axis. */
double formula_number(const struct formula *formula);

bool formula_uses_name(const struct formula *formula, int index);
/* Whether it needs that name's map. */
bool formula_uses_data(const struct formula *formula, int data_index);
bool formula_has_points(const struct formula *formula);
/* The index of the data name, if the formula is nothing but that name; else -1. */
int formula_sole_data(const struct formula *formula);
/* False if the text alone shows that the value is the same all along that axis. */
bool formula_may_vary(const struct formula *formula, enum axis axis);

/* A rectangle of places. Arrays over it hold height rows of width values. */
struct formula_window {
    int64_t width, height;
    const int64_t *column, *row; /* the global cell of each column and row, always in the grid */
    const double *x, *y;         /* and its coordinate: that of the centre, or of a face */
    const double *const *data;   /* an array for each name that is used; NaN where missing */
    /* On a grid with a metric, x and y are arrays over the window, as are these: each place's cell
     * as a global index, and its area. Else both are NULL. */
    const int64_t *cell;
    const double *area;
};

static inline int64_t formula_cell(const struct grid *grid, const struct formula_window *window,
                                   int64_t i, int64_t j)
{
    return window->cell ? window->cell[j * window->width + i]
                        : window->row[j] * grid->cells[AXIS_X] + window->column[i];
}

/* Sets each value to NaN where a data name in the formula is missing, to INFINITY where the result
 * is not finite for any other reason, and else to the result. A value depends only on its place,
 * never on the window or the threads. If `points` is not NULL, its cells in which a point() lies
 * are set to 1, and the others are left alone. False if a point() lies outside the grid.
 * Call it from the main thread; it uses the others itself. */
bool formula_evaluate(struct formula *formula, const struct formula_window *window, double *values,
                      uint8_t *points, struct error *error);

/* The text in the form in which two spellings of one formula are equal. The caller frees it. */
char *formula_normalise(const char *text);

#endif
