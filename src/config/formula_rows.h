/* The program of STAGE_CELL, run on a row of cells at a time, which is several times faster than
 * muparser's cell by cell and gives the same bits. It takes the common kind of program: slots,
 * + - * /, brackets and functions of one argument. */
#ifndef HALOCLINE_CONFIG_FORMULA_ROWS_H
#define HALOCLINE_CONFIG_FORMULA_ROWS_H

#include <stddef.h>
#include <stdint.h>

#define ROW_CELLS 256

/* In postfix order. Owns its steps. */
struct row_program {
    struct row_step *steps; /* NULL if the program is of another kind */
    int count;
};

/* Where a slot's values are: one for each cell, or else `value` for them all. */
struct row_operand {
    const double *cells;
    double value;
};

struct row_program row_program_make(const char *program);
void row_program_free(struct row_program *program);

/* `slots` has an entry for each slot, and `count` is at most ROW_CELLS. */
void row_program_run(const struct row_program *program, const struct row_operand *slots,
                     int64_t count, double *values);

#endif
