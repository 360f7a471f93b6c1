/* Runs a formula's program, and finds its derivative by the state too. The including file defines
 * FIELD_LANES, the most cells of a row that are taken at once. */
#ifndef HALOCLINE_KERNELS_INTERPRETER_H
#define HALOCLINE_KERNELS_INTERPRETER_H

#include "kernels/cell.h"
#include "kernels/fields.h"

/* Cells i to i + count - 1 of row j. */
struct lanes_at {
    int64_t i, j;
    int count;
};

struct dual {
    double value[FIELD_LANES], slope[FIELD_LANES];
};

#define FOR_LANES(k) for (int k = 0; k < (FIELD_LANES == 1 ? 1 : at.count); k++)

/* An operand that does not follow the state adds nothing, even where the derivative is infinite. */
KERNEL_INLINE double chained(double derivative, double slope)
{
    return slope != 0.0 ? derivative * slope : 0.0;
}

/* At a map's own time, the other may be missing. */
KERNEL_INLINE double input_at(const struct program_input *input, int64_t i, int64_t j)
{
    const int64_t at = j * input->first.pitch + i * input->first.step;
    const double first = input->first.origin[at];
    if (!input->second || input->share == 0.0)
        return first;
    const double second = input->second[at];
    return input->share == 1.0 ? second : first + input->share * (second - first);
}

KERNEL_INLINE void load_leaf(const struct evaluation *e, struct instruction step,
                             struct lanes_at at, const double *u, struct dual *top, bool *missing)
{
    if (step.op == OP_DATA) {
        const struct program_input *input = &e->inputs[step.index];
        FOR_LANES(k)
        {
            top->value[k] = input_at(input, at.i + k, at.j);
            missing[k] |= input->second && isnan(top->value[k]);
        }
        return;
    }
    const double number = step.op == OP_OF_TIME ? e->numbers[step.index] : step.number;
    FOR_LANES(k)
    top->value[k] = step.op == OP_STATE ? u[k] : number;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DUAL_CASE(label, result, by_a, by_b)                                                       \
    case label:                                                                                    \
        if (!with_slope)                                                                           \
            FOR_LANES(k)                                                                           \
            {                                                                                      \
                const double a = top->value[k], b = second->value[k];                              \
                (void)b;                                                                           \
                top->value[k] = (result);                                                          \
            }                                                                                      \
        else                                                                                       \
            FOR_LANES(k)                                                                           \
            {                                                                                      \
                const double a = top->value[k], b = second->value[k], v = (result);                \
                (void)b;                                                                           \
                top->slope[k] = chained(by_a, top->slope[k]) + chained(by_b, second->slope[k]);    \
                top->value[k] = v;                                                                 \
            }                                                                                      \
        break;
#define DUAL_CASE_OF_ONE(name, function, by_a) DUAL_CASE(FUNCTION_##name, function(a), by_a, 0.0)
#define DUAL_CASE_OF_TWO(name, arguments, function, by_a, by_b)                                    \
    DUAL_CASE(FUNCTION_##name, function(a, b), by_a, by_b)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Each of these replaces the first operand, at `top`, by the result. */

KERNEL_INLINE void call_function(int index, struct lanes_at at, struct dual *top,
                                 const struct dual *second, bool with_slope)
{
    switch (index) {
        FUNCTIONS_OF_ONE(DUAL_CASE_OF_ONE)
        FUNCTIONS_OF_TWO(DUAL_CASE_OF_TWO)
    default:
        break;
    }
}

KERNEL_INLINE void operate(struct instruction step, struct lanes_at at, struct dual *top,
                           bool with_slope)
{
    const struct dual *second = top + (step.operand_count > 1); /* so min(a) is a */
    const int index = step.index;
    const double number = step.number;
    switch (step.op) {
        OPERATORS(DUAL_CASE)
    case OP_SELECT:
        FOR_LANES(k)
        {
            const struct dual *chosen = top->value[k] != 0.0 ? top + 1 : top + 2;
            top->value[k] = chosen->value[k];
            if (with_slope)
                top->slope[k] = chosen->slope[k];
        }
        break;
    case OP_DISTANCE:
        FOR_LANES(k)
        {
            top->value[k] = distance_on(number, top[2].value[k], top[3].value[k], top->value[k],
                                        top[1].value[k]);
            top->slope[k] = 0.0;
        }
        break;
    default:
        call_function(index, at, top, second, with_slope);
    }
}

/* The value is NaN where a map is missing, and else INFINITY if it is not finite. A slope that is
 * not finite, or not wanted, is 0. */
KERNEL_INLINE void run_program(const struct evaluation *e, struct lanes_at at, const double *u,
                               bool with_slope, struct dual *result)
{
    struct dual stack[MOST_STACK];
    bool missing[FIELD_LANES] = {false};
    int height = 0;
    FOR_LANES(k)
    stack->value[k] = stack->slope[k] = 0.0;
    for (int n = 0; n < e->length; n++) {
        const struct instruction step = e->program[n];
        height += 1 - step.operand_count;
        struct dual *top = &stack[height - 1];
        if (step.operand_count > 0) {
            operate(step, at, top, with_slope);
            continue;
        }
        load_leaf(e, step, at, u, top, missing);
        if (with_slope)
            FOR_LANES(k)
        top->slope[k] = step.op == OP_STATE ? 1.0 : 0.0;
    }
    FOR_LANES(k)
    {
        result->value[k] = missing[k]                  ? NAN
                           : isfinite(stack->value[k]) ? stack->value[k]
                                                       : INFINITY;
        result->slope[k] = with_slope && isfinite(stack->slope[k]) ? stack->slope[k] : 0.0;
    }
}

#endif
