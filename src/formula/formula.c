#include "formula/formula.h"

#include "core/threads.h"
#include "core/wide_loops.h"
#include "formula/compiled.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CACHE_LINE 64 /* bytes */

static bool is_number(const struct formula *formula, int at)
{
    return formula->tree.nodes[at].op == OP_DATA && formula->kinds[at] == NAME_NUMBER;
}

void formula_set_numbers(struct formula *formula, const double *numbers)
{
    const size_t bytes = (size_t)formula->tree.count * sizeof *formula->tree.nodes;
    const struct formula_tree now = {memcpy(allocate(1, bytes), formula->tree.nodes, bytes),
                                     formula->tree.count};
    for (int at = 0; at < now.count; at++)
        if (is_number(formula, at)) {
            now.nodes[at].op = OP_NUMBER;
            now.nodes[at].number = numbers ? numbers[now.nodes[at].index] : 0.0;
        }
    formula_program_free(&formula->program);
    formula->program = formula_program_make(&now, formula->grid);
    free(now.nodes);
}

/* Takes over the tree and the kinds. */
static struct formula *formula_of(const struct grid *grid, struct formula_tree tree,
                                  enum name_kind *kinds)
{
    struct formula *formula = allocate(1, sizeof *formula);
    *formula =
        (struct formula){grid, tree, kinds, .data = allocate((size_t)tree.count, sizeof(int))};
    for (int at = 0; at < tree.count; at++) {
        struct formula_node *node = &tree.nodes[at];
        formula->has_points |= node->op == OP_POINT;
        if (node->op == OP_COORDINATE && grid->metric)
            node->depends = ON_CELL;
        if (is_number(formula, at) ||
            (node->operand_count && node->op != OP_POINT && node->op != OP_DISTANCE))
            node->depends = ON_NOTHING;
        else if (node->op == OP_DATA && !formula_uses_data(formula, node->index))
            formula->data[formula->data_count++] = node->index;
        for (int k = 0; k < node->operand_count; k++)
            node->depends |= tree.nodes[node->operands[k]].depends;
    }
    formula_set_numbers(formula, NULL);
    return formula;
}

struct formula *formula_compile(const char *text, const struct grid *grid,
                                const char *const *data_names, const enum name_kind *kinds,
                                struct error *error)
{
    struct formula_tree tree;
    if (!formula_parse(&tree, text, grid->geometry, data_names, error)) {
        free(tree.nodes);
        return NULL;
    }
    formula_rewrite(&tree);
    enum name_kind *of_node = allocate((size_t)tree.count, sizeof *of_node);
    for (int at = 0; kinds && at < tree.count; at++)
        of_node[at] = tree.nodes[at].op == OP_DATA ? kinds[tree.nodes[at].index] : NAME_MAP;
    return formula_of(grid, tree, of_node);
}

struct formula *formula_part(const struct formula *whole, int root)
{
    const int first = whole->tree.nodes[root].first;
    const int count = root + 1 - first;
    const struct formula_tree tree = {allocate((size_t)count, sizeof *tree.nodes), count};
    enum name_kind *kinds = allocate((size_t)count, sizeof *kinds);
    for (int at = 0; at < count; at++) {
        struct formula_node node = whole->tree.nodes[first + at];
        node.first -= first;
        node.parent = at + 1 < count ? node.parent - first : at;
        for (int k = 0; k < node.operand_count; k++)
            node.operands[k] -= first;
        tree.nodes[at] = node;
        kinds[at] = whole->kinds[first + at];
    }
    struct formula *part = formula_of(whole->grid, tree, kinds);
    part->is_part = true;
    return part;
}

struct formula *formula_of_coordinate(const struct grid *grid, enum axis axis)
{
    const struct formula_tree tree = {allocate(1, sizeof *tree.nodes), 1};
    *tree.nodes =
        (struct formula_node){OP_COORDINATE, axis == AXIS_X ? ON_COLUMN : ON_ROW, .index = axis};
    return formula_of(grid, tree, allocate(1, sizeof(enum name_kind)));
}

void formula_free(struct formula *formula)
{
    if (!formula)
        return;
    formula_program_free(&formula->program);
    free(formula->tree.nodes);
    free(formula->kinds);
    free(formula->data);
    free(formula->memory);
    free(formula);
}

double formula_number(const struct formula *formula)
{
    return formula->program.result.number;
}

bool formula_uses_name(const struct formula *formula, int index)
{
    for (int at = 0; at < formula->tree.count; at++)
        if (formula->tree.nodes[at].op == OP_DATA && formula->tree.nodes[at].index == index)
            return true;
    return false;
}

bool formula_uses_data(const struct formula *formula, int data_index)
{
    for (int k = 0; k < formula->data_count; k++)
        if (formula->data[k] == data_index)
            return true;
    return false;
}

bool formula_has_points(const struct formula *formula)
{
    return formula->has_points;
}

int formula_sole_data(const struct formula *formula)
{
    return formula->program.result.source == OP_DATA ? formula->program.result.index : -1;
}

bool formula_may_vary(const struct formula *formula, enum axis axis)
{
    return formula->program.result.depends & (axis == AXIS_X ? ON_COLUMN : ON_ROW);
}

static double finite_or_infinity(double value)
{
    return fabs(value) < INFINITY ? value : INFINITY;
}

WIDE_LOOPS static void store_row(const struct formula *formula,
                                 const struct formula_machine *machine, double *values)
{
    const int64_t width = box_width(machine->block);
    const double *results = formula_row_values(machine, &formula->program.result);
    if (!formula_may_vary(formula, AXIS_X)) {
        const double value = formula->is_part ? *results : finite_or_infinity(*results);
#pragma omp simd
        for (int64_t i = 0; i < width; i++)
            values[i] = value;
        return;
    }
    if (formula->is_part) {
        memcpy(values, results, (size_t)width * sizeof *values);
        return;
    }
#pragma omp simd
    for (int64_t i = 0; i < width; i++)
        values[i] = finite_or_infinity(results[i]);
    for (int k = 0; k < formula->data_count; k++) {
        const struct formula_operand name = {OP_DATA, ON_CELL, .index = formula->data[k]};
        const double *data = formula_row_values(machine, &name);
#pragma omp simd
        for (int64_t i = 0; i < width; i++)
            values[i] = isnan(data[i]) ? NAN : values[i];
    }
}

static void evaluate_block(const struct formula *formula, struct formula_machine machine,
                           double *values)
{
    const struct formula_program *program = &formula->program;
    const struct box block = machine.block;
    formula_run(&machine, program->lists[ON_COLUMN], program->lengths[ON_COLUMN], ON_COLUMN,
                box_width(block));
    formula_run(&machine, program->lists[ON_ROW], program->lengths[ON_ROW], ON_ROW,
                box_height(block));
    for (machine.row = block.y0; machine.row < block.y1; machine.row++) {
        formula_run(&machine, program->lists[ON_CELL], program->lengths[ON_CELL], ON_CELL,
                    box_width(block));
        store_row(formula, &machine, values + machine.row * machine.window->width + block.x0);
    }
}

static bool mark_point(const struct grid *grid, const double at[AXES],
                       const struct formula_window *window, uint8_t *points, struct error *error)
{
    int64_t cell = -1;
    if (!grid_find(grid, at, &cell, error))
        return false;
    if (cell < 0)
        return error_set(error, "point(%g, %g) lies outside the grid%s", at[AXIS_X], at[AXIS_Y],
                         grid_span_text(grid).chars);
    for (int64_t j = 0; points && j < window->height; j++)
        for (int64_t i = 0;
             (window->cell || window->row[j] == cell / grid->cells[AXIS_X]) && i < window->width;
             i++)
            if (formula_cell(grid, window, i, j) == cell)
                points[j * window->width + i] = 1;
    return true;
}

bool formula_evaluate(struct formula *formula, const struct formula_window *window, double *values,
                      uint8_t *points, struct error *error)
{
    for (int k = 0; k < formula->program.lengths[ON_CELL]; k++) {
        const struct formula_instruction *step = &formula->program.lists[ON_CELL][k];
        if (step->op == OP_POINT && !mark_point(formula->grid,
                                                (double[AXES]){step->operands[AXIS_X].number,
                                                               step->operands[AXIS_Y].number},
                                                window, points, error))
            return false;
    }

    const size_t each = (size_t)formula->program.register_count * FORMULA_LANES;
    if (formula->threads < thread_count()) {
        char *memory = allocate((size_t)thread_count() * each * sizeof(double) + CACHE_LINE, 1);
        free(formula->memory);
        formula->memory = memory;
        formula->threads = thread_count();
    }
    double *registers = (double *)(formula->memory + -(uintptr_t)formula->memory % CACHE_LINE);

    /* A thread takes a square block at a time, whose columns and rows are then under 1% of its
     * work. What is the same along a row is a fill, which is fastest in whole rows. */
    const struct box all = {0, window->width, 0, window->height};
    const bool fill = !formula_may_vary(formula, AXIS_X);
    const int64_t width = fill ? window->width : FORMULA_LANES;
    const int64_t height =
        fill ? min64(ceil_div(window->height, thread_count()), FORMULA_LANES) : FORMULA_LANES;
    const int64_t blocks = box_blocks(all, width, height);
#pragma omp parallel for schedule(dynamic) if (box_cells(all) > FORMULA_LANES * FORMULA_LANES)
    for (int64_t block = 0; block < blocks; block++) {
        const struct formula_machine machine = {
            formula->grid, window, box_block(all, width, height, block),
            .registers = registers + (size_t)thread_index() * each};
        evaluate_block(formula, machine, values);
    }
    return true;
}
