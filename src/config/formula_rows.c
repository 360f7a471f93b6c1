#include "config/formula_rows.h"

#include "base/text.h"
#include "base/wide_loops.h"
#include "config/formula_functions.h"

#include <stdlib.h>
#include <string.h>

#define DEEPEST_STACK 8
#define DEEPEST_NESTING 16

enum action { PUSH, NEGATE, CALL, ADD, SUBTRACT, MULTIPLY, DIVIDE };

struct row_step {
    enum action action;
    int slot;
    int level; /* of its result on the stack */
    double (*function)(double);
};

/* An action that waits for its operand. An open bracket is a CALL, perhaps of no function. */
struct pending {
    struct row_step step;
    int precedence;
};

struct translator {
    struct row_program program;
    struct pending pending[DEEPEST_NESTING];
    int waiting, depth;
};

static void emit(struct translator *t, struct row_step step)
{
    t->depth += step.action == PUSH ? 1 : step.action >= ADD ? -1 : 0;
    step.level = t->depth - 1;
    t->program.steps[t->program.count++] = step;
}

static void emit_pending(struct translator *t, int precedence)
{
    while (t->waiting > 0 && t->pending[t->waiting - 1].precedence >= precedence)
        emit(t, t->pending[--t->waiting].step);
}

/* These two return the rest of the text, or NULL at something that rows cannot do. */
static const char *take_prefix(struct translator *t, const char *at)
{
    if (*at == '-') {
        t->pending[t->waiting++] = (struct pending){{.action = NEGATE}, 3};
        return at + 1;
    }
    const size_t length = strcspn(at, "(");
    const struct function *function = function_find(label_format("%.*s", (int)length, at).chars);
    if (at[length] != '(' || (length > 0 && !(function && function->of_one)))
        return NULL;
    t->pending[t->waiting++] =
        (struct pending){{.action = CALL, .function = function ? function->of_one : NULL}, 0};
    return at + length + 1;
}

static const char *take_suffix(struct translator *t, const char *at)
{
    static const char operators[] = "+-*/";
    if (*at == ')') {
        emit_pending(t, 1);
        if (t->waiting > 0 && t->pending[--t->waiting].step.function)
            emit(t, t->pending[t->waiting].step);
        return at + 1;
    }
    const char *found = strchr(operators, *at);
    if (!found)
        return NULL;
    const enum action action = (enum action)(ADD + (found - operators));
    const int precedence = action >= MULTIPLY ? 2 : 1;
    emit_pending(t, precedence);
    t->pending[t->waiting++] = (struct pending){{.action = action}, precedence};
    return at + 1;
}

struct row_program row_program_make(const char *program)
{
    struct translator t = {.program.steps = allocate(strlen(program), sizeof(struct row_step))};
    const char *at = program;
    bool after_value = false;
    while (at && *at) {
        if (t.waiting == DEEPEST_NESTING || t.depth == DEEPEST_STACK) {
            at = NULL;
        } else if (after_value) {
            after_value = *at == ')';
            at = take_suffix(&t, at);
        } else if (*at == '_') {
            emit(&t, (struct row_step){.action = PUSH, .slot = program_next_slot(&at)});
            at += strspn(at, "0123456789");
            after_value = true;
        } else {
            at = take_prefix(&t, at);
        }
    }
    if (at)
        emit_pending(&t, 1);
    else
        row_program_free(&t.program);
    return t.program;
}

void row_program_free(struct row_program *program)
{
    free(program->steps);
    *program = (struct row_program){0};
}

WIDE_LOOPS static const double *spread(struct row_operand operand, int64_t count, double *room)
{
    if (operand.cells)
        return operand.cells;
#pragma omp simd
    for (int64_t k = 0; k < count; k++)
        room[k] = operand.value;
    return room;
}

#define EACH_CELL(value) _Pragma("omp simd") for (int64_t k = 0; k < count; k++) out[k] = (value)

/* `out` may be `a`. */
WIDE_LOOPS static void apply(const struct row_step *step, const double *a, const double *b,
                             int64_t count, double *out)
{
    const enum action action = step->action;
    if (action == ADD)
        EACH_CELL(a[k] + b[k]);
    if (action == SUBTRACT)
        EACH_CELL(a[k] - b[k]);
    if (action == MULTIPLY)
        EACH_CELL(a[k] * b[k]);
    if (action == DIVIDE)
        EACH_CELL(a[k] / b[k]);
    if (action == NEGATE)
        EACH_CELL(-a[k]);
    if (action == CALL)
        for (int64_t k = 0; k < count; k++)
            out[k] = step->function(a[k]);
}

void row_program_run(const struct row_program *program, const struct row_operand *slots,
                     int64_t count, double *values)
{
    _Alignas(64) double room[DEEPEST_STACK][ROW_CELLS];
    const double *stack[DEEPEST_STACK] = {values};
    for (int k = 0; k < program->count; k++) {
        const struct row_step *step = &program->steps[k];
        const int at = step->level;
        if (step->action == PUSH) {
            stack[at] = spread(slots[step->slot], count, room[at]);
        } else {
            apply(step, stack[at], stack[at + (step->action >= ADD)], count, room[at]);
            stack[at] = room[at];
        }
    }
    memcpy(values, stack[0], (size_t)count * sizeof *values);
}
