#include "config/formula.h"

#include "base/threads.h"
#include "base/wide_loops.h"
#include "config/formula_plan.h"
#include "config/formula_rows.h"

#include <math.h>
#include <stdlib.h>

/* A thread takes a block at a time. Its work on columns and rows is then about 1% of the whole. */
#define BLOCK_WIDTH ROW_CELLS
#define BLOCK_HEIGHT 256
/* Doubles after a thread's slots, so that no other's share their cache line. */
#define PADDING 16

/* One thread's own copy of what evaluation changes. */
struct worker {
    double *slots;
    double *columns;              /* for each carried slot, its values in the columns of a block */
    struct row_operand *operands; /* of each slot */
    void *parsers[STAGES];
    bool started;
};

struct slot_list {
    int *slots;
    int count;
};

struct formula {
    const struct grid *grid;
    struct plan plan;
    struct slot_list carried; /* those of STAGE_COLUMN that a cell needs */
    struct slot_list data;
    struct row_program rows;
    struct worker *workers;
    int worker_count;
};

static void list_slots(struct formula *formula)
{
    const struct plan *plan = &formula->plan;
    bool *needed = allocate((size_t)plan->slot_count, sizeof *needed);
    const char *at = plan->programs[STAGE_CELL];
    if (at) {
        for (int slot = program_next_slot(&at); slot >= 0; slot = program_next_slot(&at))
            needed[slot] = true;
    } else {
        needed[plan->result] = true;
    }
    formula->carried.slots = allocate((size_t)plan->slot_count, sizeof(int));
    formula->data.slots = allocate((size_t)plan->slot_count, sizeof(int));
    for (int slot = 0; slot < plan->slot_count; slot++) {
        if (needed[slot] && plan->slots[slot].stage == STAGE_COLUMN)
            formula->carried.slots[formula->carried.count++] = slot;
        if (plan->slots[slot].data >= 0)
            formula->data.slots[formula->data.count++] = slot;
    }
    free(needed);
}

static void add_workers(struct formula *formula, int count)
{
    if (count <= formula->worker_count)
        return;
    formula->workers = reallocate(formula->workers, (size_t)count, sizeof *formula->workers);
    for (; formula->worker_count < count; formula->worker_count++)
        formula->workers[formula->worker_count] = (struct worker){
            .slots = allocate((size_t)formula->plan.slot_count + PADDING, sizeof(double)),
            .columns = allocate((size_t)formula->carried.count * BLOCK_WIDTH, sizeof(double)),
            .operands =
                allocate((size_t)formula->plan.slot_count + PADDING, sizeof(struct row_operand)),
        };
}

static int64_t point_cell(const struct formula *formula, const double *slots,
                          const struct point *point, enum axis axis)
{
    return grid_locate(formula->grid, axis, slots[point->place[axis]]);
}

/* Making the parser of STAGE_ONCE also runs it, for the only time. */
static bool start_worker(const struct formula *formula, struct worker *worker, struct error *error)
{
    const struct plan *plan = &formula->plan;
    for (int slot = 0; slot < plan->slot_count; slot++)
        worker->slots[slot] = plan->slots[slot].number;
    for (int stage = 0; stage < STAGES; stage++) {
        if (!plan->programs[stage])
            continue;
        parser_free(worker->parsers[stage]);
        worker->parsers[stage] = parser_create(plan->programs[stage], worker->slots, error);
        if (!worker->parsers[stage])
            return false;
    }
    for (int k = 0; k < plan->point_count; k++) {
        const struct point *point = &plan->points[k];
        int64_t row = point_cell(formula, worker->slots, point, AXIS_Y);
        worker->slots[point->cell[AXIS_X]] =
            (double)point_cell(formula, worker->slots, point, AXIS_X);
        worker->slots[point->cell[AXIS_Y]] = (double)row;
        worker->slots[point->density] = row < 0 ? 0.0 : 1.0 / grid_area(formula->grid, row);
    }
    worker->started = true;
    return true;
}

struct formula *formula_compile(const char *text, const struct grid *grid,
                                const char *const *data_names, struct error *error)
{
    struct formula *formula = allocate(1, sizeof *formula);
    formula->grid = grid;
    struct token *tokens = formula_scan(text, error);
    bool ok = tokens && formula_check(tokens, grid->geometry, data_names, error) &&
              formula_plan_make(&formula->plan, tokens, grid, error);
    tokens_free(tokens);
    if (ok) {
        list_slots(formula);
        const struct plan *plan = &formula->plan;
        formula->rows =
            row_program_make(plan->programs[STAGE_CELL] ? plan->programs[STAGE_CELL]
                                                        : label_format("_%d", plan->result).chars);
        add_workers(formula, 1);
        if (start_worker(formula, &formula->workers[0], error))
            return formula;
    }
    formula_free(formula);
    return NULL;
}

void formula_free(struct formula *formula)
{
    if (!formula)
        return;
    for (int k = 0; k < formula->worker_count; k++) {
        for (int stage = 0; stage < STAGES; stage++)
            parser_free(formula->workers[k].parsers[stage]);
        free(formula->workers[k].slots);
        free(formula->workers[k].columns);
        free(formula->workers[k].operands);
    }
    formula_plan_free(&formula->plan);
    row_program_free(&formula->rows);
    free(formula->workers);
    free(formula->carried.slots);
    free(formula->data.slots);
    free(formula);
}

bool formula_uses_data(const struct formula *formula, int data_index)
{
    for (int k = 0; k < formula->data.count; k++)
        if (formula->plan.slots[formula->data.slots[k]].data == data_index)
            return true;
    return false;
}

bool formula_has_points(const struct formula *formula)
{
    return formula->plan.point_count > 0;
}

int formula_sole_data(const struct formula *formula)
{
    return formula->plan.result < 0 ? -1 : formula->plan.slots[formula->plan.result].data;
}

bool formula_may_vary(const struct formula *formula, enum axis axis)
{
    return formula->plan.stage & (axis == AXIS_X ? STAGE_COLUMN : STAGE_ROW);
}

static double finite_or_infinity(double value)
{
    return fabs(value) < INFINITY ? value : INFINITY;
}

static void evaluate_columns(const struct formula *formula, const struct worker *worker,
                             const struct formula_window *window, struct box block)
{
    for (int64_t i = block.x0; i < block.x1; i++) {
        worker->slots[SLOT_X] = window->x[i];
        worker->slots[SLOT_COLUMN] = (double)window->column[i];
        if (worker->parsers[STAGE_COLUMN])
            parser_run(worker->parsers[STAGE_COLUMN]);
        for (int k = 0; k < formula->carried.count; k++)
            worker->columns[(int64_t)k * BLOCK_WIDTH + i - block.x0] =
                worker->slots[formula->carried.slots[k]];
    }
}

/* Points the operands at one row's values, from place `first` in the window's arrays. */
static void find_operands(const struct formula *formula, const struct worker *worker,
                          const double *const *data, int64_t first)
{
    const struct plan *plan = &formula->plan;
    for (int slot = 0; slot < plan->slot_count; slot++) {
        const int name = plan->slots[slot].data;
        worker->operands[slot] =
            (struct row_operand){name < 0 ? NULL : data[name] + first, worker->slots[slot]};
    }
    for (int k = 0; k < formula->carried.count; k++)
        worker->operands[formula->carried.slots[k]].cells =
            worker->columns + (int64_t)k * BLOCK_WIDTH;
}

static void load_slots(const struct worker *worker, struct slot_list list, int64_t i)
{
    for (int k = 0; k < list.count; k++)
        worker->slots[list.slots[k]] = worker->operands[list.slots[k]].cells[i];
}

WIDE_LOOPS static void evaluate_cells(const struct formula *formula, const struct worker *worker,
                                      int64_t count, double *values)
{
    if (formula->rows.steps)
        row_program_run(&formula->rows, worker->operands, count, values);
    else
        for (int64_t i = 0; i < count; i++) {
            load_slots(worker, formula->carried, i);
            load_slots(worker, formula->data, i);
            values[i] = parser_run(worker->parsers[STAGE_CELL]);
        }
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        values[i] = finite_or_infinity(values[i]);
    for (int k = 0; k < formula->data.count; k++) {
        const double *data = worker->operands[formula->data.slots[k]].cells;
        for (int64_t i = 0; i < count; i++)
            if (isnan(data[i]))
                values[i] = NAN;
    }
}

static void evaluate_block(const struct formula *formula, const struct worker *worker,
                           const struct formula_window *window, struct box block, double *values)
{
    int64_t width = box_width(block);
    if (formula->carried.count > 0)
        evaluate_columns(formula, worker, window, block);
    for (int64_t j = block.y0; j < block.y1; j++) {
        int64_t first = j * window->width + block.x0;
        worker->slots[SLOT_Y] = window->y[j];
        worker->slots[SLOT_ROW] = (double)window->row[j];
        if (worker->parsers[STAGE_ROW])
            parser_run(worker->parsers[STAGE_ROW]);
        if (formula_may_vary(formula, AXIS_X)) {
            find_operands(formula, worker, window->data, first);
            evaluate_cells(formula, worker, width, values + first);
        } else {
            double value = finite_or_infinity(worker->slots[formula->plan.result]);
            for (int64_t i = 0; i < width; i++)
                values[first + i] = value;
        }
    }
}

static bool mark_point(const struct formula *formula, const struct point *point,
                       const struct formula_window *window, uint8_t *points, struct error *error)
{
    const double *slots = formula->workers[0].slots;
    const struct grid *grid = formula->grid;
    int64_t column = point_cell(formula, slots, point, AXIS_X);
    int64_t row = point_cell(formula, slots, point, AXIS_Y);
    if (column < 0 || row < 0)
        return error_set(
            error, "point(%g, %g) lies outside the grid, which spans %g to %g and %g to %g",
            slots[point->place[AXIS_X]], slots[point->place[AXIS_Y]], grid->from[AXIS_X],
            grid->to[AXIS_X], grid->from[AXIS_Y], grid->to[AXIS_Y]);
    for (int64_t j = 0; points && j < window->height; j++)
        for (int64_t i = 0; window->row[j] == row && i < window->width; i++)
            if (window->column[i] == column)
                points[j * window->width + i] = 1;
    return true;
}

bool formula_evaluate(struct formula *formula, const struct formula_window *window, double *values,
                      uint8_t *points, struct error *error)
{
    for (int k = 0; k < formula->plan.point_count; k++)
        if (!mark_point(formula, &formula->plan.points[k], window, points, error))
            return false;

    struct box all = {0, window->width, 0, window->height};
    /* What is the same along a row is a fill, which is fastest in whole rows. */
    bool fill = !formula_may_vary(formula, AXIS_X);
    int64_t width = fill ? window->width : BLOCK_WIDTH;
    int64_t height = fill ? ceil_div(window->height, thread_count()) : BLOCK_HEIGHT;
    int64_t blocks = box_blocks(all, width, height);
    add_workers(formula, thread_count());
    bool ok = true;
#pragma omp parallel for schedule(dynamic) if (box_cells(all) > BLOCK_WIDTH * BLOCK_HEIGHT)
    for (int64_t block = 0; block < blocks; block++) {
        struct worker *worker = &formula->workers[thread_index()];
        /* Each thread makes its own parsers, so that their memory lies apart. */
        if (!worker->started) {
#pragma omp critical(muparser)
            ok = ok && start_worker(formula, worker, error);
        }
        if (worker->started)
            evaluate_block(formula, worker, window, box_block(all, width, height, block), values);
    }
    if (!ok)
        fail("%s", error->message);
    return true;
}
