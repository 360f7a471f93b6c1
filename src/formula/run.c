/* The host's interpreter. */
#include "formula/program.h"

#include "core/text.h"
#include "core/wide_loops.h"

#include <math.h>

#define OF_ONE(name, function, ...) {#name, 1, OP_CALL_ONE, function, NULL},
#define OF_TWO(name, arguments, function, ...) {#name, arguments, OP_CALL_TWO, NULL, function},

/* clang-format off */
const struct formula_function formula_functions[] = {
    FUNCTIONS_OF_ONE(OF_ONE)
    FUNCTIONS_OF_TWO(OF_TWO)
    {"distance", 2, .op = OP_DISTANCE},
    {"point", 2, .op = OP_POINT},
};
/* clang-format on */

const int formula_function_count = COUNT_OF(formula_functions);

/* The values of all lanes of the operand's own list. */
static const double *lane_values(const struct formula_machine *machine,
                                 const struct formula_operand *operand)
{
    const struct formula_window *window = machine->window;
    if (operand->source == OP_REGISTER)
        return machine->registers + (int64_t)operand->index * FORMULA_LANES;
    if (operand->source == OP_DATA)
        return window->data[operand->index] + machine->row * window->width + machine->block.x0;
    if (operand->source == OP_NUMBER)
        return &operand->number;
    if (window->cell)
        return (operand->index == AXIS_X ? window->x : window->y) + machine->row * window->width +
               machine->block.x0;
    return operand->index == AXIS_X ? window->x + machine->block.x0 : window->y + machine->block.y0;
}

const double *formula_row_values(const struct formula_machine *machine,
                                 const struct formula_operand *operand)
{
    const int64_t lane = operand->depends == ON_ROW ? machine->row - machine->block.y0 : 0;
    return lane_values(machine, operand) + lane;
}

static void measure_distances(const struct formula_machine *machine, const double *a,
                              const double *b, int64_t lanes, double *out)
{
    const struct formula_window *window = machine->window;
    const int64_t first = (window->cell ? machine->row * window->width : 0) + machine->block.x0;
    for (int64_t k = 0; k < lanes; k++)
        out[k] = grid_distance(machine->grid, window->x[first + k],
                               window->y[window->cell ? first + k : machine->row], a[k], b[k]);
}

/* A call stays out of simd loops, where a vector version of it could round differently. */
#define EACH_CALL(value)                                                                           \
    for (int64_t k = 0; k < lanes; k++)                                                            \
    out[k] = (value)
#define EACH_LANE(value) _Pragma("omp simd") EACH_CALL(value)

/* formula_evaluate has found the cell already, so the grid only recalls it. */
WIDE_LOOPS static void place_point(const struct formula_machine *machine,
                                   const struct formula_operand *place, int64_t lanes, double *out)
{
    const struct formula_window *window = machine->window;
    const struct grid *grid = machine->grid;
    const int64_t nx = grid->cells[AXIS_X], row = window->row[machine->row];
    int64_t cell = -1;
    struct error none;
    (void)grid_find(grid, (double[AXES]){place[AXIS_X].number, place[AXIS_Y].number}, &cell, &none);
    if (window->cell) {
        const int64_t first = machine->row * window->width + machine->block.x0;
        EACH_CALL(window->cell[first + k] == cell ? 1.0 / window->area[first + k] : 0.0);
    } else if (cell / nx != row) {
        EACH_LANE(0.0);
    } else {
        const int64_t *columns = window->column + machine->block.x0;
        const double density = 1.0 / grid_area(grid, row);
        EACH_LANE((columns[k] == cell % nx) * density);
    }
}

static bool any_has_truth(const double *values, int64_t lanes, bool truth)
{
    for (int64_t k = 0; k < lanes; k++)
        if ((values[k] != 0.0) == truth)
            return true;
    return false;
}

#define OPERATOR_CASE(op, value, ...)                                                              \
    case op:                                                                                       \
        _Pragma("omp simd") for (int64_t k = 0; k < lanes; k++)                                    \
        {                                                                                          \
            const double a = first[k], b = second[k];                                              \
            (void)b;                                                                               \
            out[k] = (value);                                                                      \
        }                                                                                          \
        break;

/* Returns how many of the instructions that follow are to be skipped. */
WIDE_LOOPS static int execute(const struct formula_machine *machine,
                              const struct formula_instruction *step, const double *first,
                              const double *second, const double *third, int64_t lanes)
{
    double *out = machine->registers + (int64_t)step->result * FORMULA_LANES;
    const int index = step->index;
    const double number = step->number;
    /* clang-format off */
    /* NOLINTBEGIN(bugprone-branch-clone): it does not look into OpenMP's loops. */
    switch (step->op) {
    OPERATORS(OPERATOR_CASE)
    case OP_POWER:    EACH_CALL(pow(first[k], second[k])); break;
    case OP_SELECT:   EACH_LANE(select_by(first[k], second[k], third[k])); break;
    case OP_CALL_ONE: EACH_CALL(formula_functions[index].of_one(first[k])); break;
    case OP_CALL_TWO: EACH_CALL(formula_functions[index].of_two(first[k], second[k])); break;
    case OP_DISTANCE: measure_distances(machine, first, second, lanes, out); break;
    case OP_POINT:    place_point(machine, step->operands, lanes, out); break;
    case OP_SKIP:     return any_has_truth(first, lanes, number != 0.0) ? 0 : index;
    default:          EACH_LANE(first[k]);
    }
    /* NOLINTEND(bugprone-branch-clone) */
    /* clang-format on */
    return 0;
}

WIDE_LOOPS static void spread(double value, int64_t lanes, double *out)
{
    EACH_LANE(value);
}

void formula_run(const struct formula_machine *machine, const struct formula_instruction *list,
                 int length, enum formula_dependence depends, int64_t lanes)
{
    for (int at = 0; at < length; at++) {
        const double *values[3] = {machine->registers};
        for (int k = 0; k < list[at].operand_count; k++) {
            const struct formula_operand *operand = &list[at].operands[k];
            double *spare = machine->registers + (int64_t)k * FORMULA_LANES;
            const bool has_lanes = operand->depends == depends || operand->depends == ON_COLUMN;
            values[k] = has_lanes ? lane_values(machine, operand) : spare;
            if (!has_lanes)
                spread(*formula_row_values(machine, operand), lanes, spare);
        }
        /* An operand that is not given repeats the first, which makes min(a) equal to a. */
        at += execute(machine, &list[at], values[0], values[1] ? values[1] : values[0],
                      values[2] ? values[2] : values[0], lanes);
    }
}
