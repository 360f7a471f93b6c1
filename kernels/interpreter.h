/* Runs a formula's program on several cells of a row at once, and finds its derivative by the state
 * too. The including file defines FIELD_LANES, the most cells. */
#ifndef HALOCLINE_KERNELS_INTERPRETER_H
#define HALOCLINE_KERNELS_INTERPRETER_H

#include "kernels/cell.h"
#include "kernels/fields.h"

/* The cells of row j from column i on, `apart` columns apart, up to the `last`. */
struct lanes_at {
    int64_t i, j, last;
    int apart;
};

/* A GPU keeps its lanes in registers, so it takes all, and those past the last cell repeat it. */
#ifdef __CUDACC__
#define FOR_LANES(k) _Pragma("unroll") for (int k = 0; k < FIELD_LANES; k++)
#define LANE_COLUMN(k) min(at.i + (k)*at.apart, at.last)
#define KERNEL_APART static __device__ __noinline__
#else
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FOR_LANES(k) for (int k = 0, count = (int)(at.last - at.i) + 1; k < count; k++)
#define LANE_COLUMN(k) (at.i + (k))
#define KERNEL_APART static
#endif

struct dual {
    double value[FIELD_LANES], slope[FIELD_LANES];
};

struct single_dual {
    double value, slope;
};

/* An operand that does not follow the state adds nothing, even where the derivative is infinite. */
#define CHAINED(derivative, slope) ((slope) != 0.0 ? (derivative) * (slope) : 0.0)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FUNCTION_CASE(name, result, by_a, by_b)                                                    \
    case FUNCTION_##name: {                                                                        \
        const double v = (result);                                                                 \
        const struct single_dual found = {v, CHAINED(by_a, slope_a) + CHAINED(by_b, slope_b)};     \
        return found;                                                                              \
    }
#define CASE_OF_ONE(name, function, by_a) FUNCTION_CASE(name, function(a), by_a, 0.0)
#define CASE_OF_TWO(name, arguments, function, by_a, by_b)                                         \
    FUNCTION_CASE(name, function(a, b), by_a, by_b)

#define OPERATOR_CASE(op, result, by_a, by_b)                                                      \
    case op:                                                                                       \
        FOR_LANES(k) {                                                                             \
            const double a = top->value[k], b = second->value[k], v = (result);                    \
            (void)b;                                                                               \
            if (with_slope)                                                                        \
                top->slope[k] = CHAINED(by_a, top->slope[k]) + CHAINED(by_b, second->slope[k]);    \
            top->value[k] = v;                                                                     \
        }                                                                                          \
        break;
/* NOLINTEND(bugprone-macro-parentheses) */

KERNEL_APART struct single_dual call_function(int index, double a, double b, double slope_a,
                                              double slope_b)
{
    const struct single_dual none = {NAN, 0.0};
    switch (index) {
        FUNCTIONS_OF_ONE(CASE_OF_ONE)
        FUNCTIONS_OF_TWO(CASE_OF_TWO)
    default:
        return none;
    }
}

KERNEL_APART double call_distance(double radius, double x0, double y0, double x1, double y1)
{
    return distance_on(radius, x0, y0, x1, y1);
}

KERNEL_INLINE void copy_dual(struct lanes_at at, struct dual *to, const struct dual *from,
                             bool with_slope)
{
    FOR_LANES(k) {
        to->value[k] = from->value[k];
        if (with_slope)
            to->slope[k] = from->slope[k];
    }
}

/* At a map's own time, the other may be missing. */
KERNEL_INLINE void load_input(const struct program_input *input, struct lanes_at at, double *values,
                              bool *missing)
{
    const int64_t row = at.j * input->first.pitch;
    const double *first = (input->share == 1.0 ? input->second : input->first.origin) + row;
    FOR_LANES(k)
        values[k] = first[LANE_COLUMN(k) * input->first.step];
    if (!input->second)
        return;
    if (input->share != 0.0 && input->share != 1.0)
        FOR_LANES(k)
            values[k] += input->share *
                         (input->second[row + LANE_COLUMN(k) * input->first.step] - values[k]);
    FOR_LANES(k)
        missing[k] |= isnan(values[k]);
}

KERNEL_INLINE void load_leaf(const struct evaluation *e, struct instruction step,
                             struct lanes_at at, const double *u, struct dual *leaf, bool *missing)
{
    if (step.op == OP_DATA) {
        load_input(&e->inputs[step.index], at, leaf->value, missing);
    } else {
        const double number = step.op == OP_OF_TIME ? e->numbers[step.index] : step.number;
        FOR_LANES(k)
            leaf->value[k] = step.op == OP_STATE ? u[k] : number;
    }
    FOR_LANES(k)
        leaf->slope[k] = step.op == OP_STATE ? 1.0 : 0.0;
}

/* For one operand or two. With one, `second` is a copy of it, so that min(a) is a. */
KERNEL_INLINE void operate(struct instruction step, struct lanes_at at, struct dual *top,
                           const struct dual *second, bool with_slope)
{
    const int index = step.index;
    const double number = step.number;
    switch (step.op) {
        OPERATORS(OPERATOR_CASE)
    default:
        FOR_LANES(k) {
            const struct single_dual found = call_function(index, top->value[k], second->value[k],
                                                           with_slope ? top->slope[k] : 0.0,
                                                           with_slope ? second->slope[k] : 0.0);
            top->value[k] = found.value;
            top->slope[k] = found.slope;
        }
    }
}

/* For more operands, of which `top` is the last. */
KERNEL_INLINE void operate_on_stack(struct instruction step, struct lanes_at at, struct dual *top,
                                    const struct dual *first, bool with_slope)
{
    FOR_LANES(k)
        if (step.op == OP_DISTANCE) {
            top->value[k] = call_distance(step.number, first[2].value[k], top->value[k],
                                          first[0].value[k], first[1].value[k]);
            top->slope[k] = 0.0;
        } else if (first->value[k] != 0.0) {
            top->value[k] = first[1].value[k];
            top->slope[k] = with_slope ? first[1].slope[k] : 0.0;
        }
}

/* The top of the stack is kept apart, and so is a leaf that the next instruction takes. The value
 * is NaN where a map is missing, and else INFINITY if it is not finite. A slope that is not finite,
 * or not wanted, is 0. `program` is the evaluation's, or a copy of it. */
KERNEL_INLINE void run_program(const struct evaluation *e, const struct instruction *program,
                               struct lanes_at at, const double *u, bool with_slope,
                               struct dual *top)
{
    struct dual stack[MOST_STACK];
    struct dual second;
    bool missing[FIELD_LANES] = {false};
    int below = 0;
    load_leaf(e, program[0], at, u, top, missing);
    for (int n = 1; n < e->length; n++) {
        struct instruction step = program[n];
        if (step.operand_count > 2) {
            below -= step.operand_count - 1;
            operate_on_stack(step, at, top, &stack[below], with_slope);
            continue;
        }
        if (step.operand_count == 0) {
            load_leaf(e, step, at, u, &second, missing);
            if (program[n + 1].operand_count != 2) {
                copy_dual(at, &stack[below++], top, with_slope);
                copy_dual(at, top, &second, with_slope);
                continue;
            }
            step = program[++n];
        } else {
            copy_dual(at, &second, top, with_slope);
            if (step.operand_count == 2)
                copy_dual(at, top, &stack[--below], with_slope);
        }
        operate(step, at, top, &second, with_slope);
    }
    FOR_LANES(k) {
        top->value[k] = missing[k] ? NAN : isfinite(top->value[k]) ? top->value[k] : INFINITY;
        top->slope[k] = with_slope && isfinite(top->slope[k]) ? top->slope[k] : 0.0;
    }
}

#endif
