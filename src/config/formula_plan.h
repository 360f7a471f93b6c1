/* A checked formula, split into four muparser programs so that no work is done more often than it
 * must be: once, for each column, for each row, and for each cell.
 *
 * The programs share an array of slots. Numbers are slots too, because muparser would otherwise
 * fold them, which reorders arithmetic and takes 0.5 && 1 as false. */
#ifndef HALOCLINE_CONFIG_FORMULA_PLAN_H
#define HALOCLINE_CONFIG_FORMULA_PLAN_H

#include "config/formula_scan.h"

/* What a value depends on: bit 0 for x, and bit 1 for y. */
enum stage { STAGE_ONCE, STAGE_COLUMN, STAGE_ROW, STAGE_CELL, STAGES };

/* The first slots: the coordinates, and the cell's global indices. */
enum { SLOT_X, SLOT_Y, SLOT_COLUMN, SLOT_ROW };

struct slot {
    enum stage stage;
    char *source;  /* what it holds, so that equal things share a slot; NULL if it is its own */
    double number; /* its first value */
    int data;      /* the data name that it holds, or -1 */
};

/* The slots of one point(a, b). The last three are to be filled in after STAGE_ONCE has run. */
struct point {
    int place[AXES];
    int cell[AXES];
    int density;
};

/* Owns all its arrays and strings. */
struct plan {
    struct slot *slots;
    struct point *points;
    int slot_count, point_count;
    /* NULL if there is nothing to do. That of STAGE_CELL gives the result; the others set slots. */
    char *programs[STAGES];
    int result;       /* the slot with the result, if STAGE_CELL has no program; else -1 */
    enum stage stage; /* of the result */
};

/* Call formula_plan_free whether or not it succeeds. */
bool formula_plan_make(struct plan *plan, const struct token *tokens, const struct grid *grid,
                       struct error *error);
void formula_plan_free(struct plan *plan);

#endif
