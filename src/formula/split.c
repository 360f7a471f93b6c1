#include "formula/split.h"

#include "formula/compiled.h"

#include <stdlib.h>

enum part { OF_PLACE, OF_TIME, OF_BOTH };

struct splitter {
    const struct formula *formula;
    struct formula_split *split;
    int height, highest; /* of the stack */
};

static enum part *classify(const struct formula *formula)
{
    const struct formula_tree *tree = &formula->tree;
    enum part *parts = allocate((size_t)tree->count, sizeof *parts);
    for (int at = 0; at < tree->count; at++) {
        const struct formula_node *node = &tree->nodes[at];
        bool changes = node->op == OP_DATA && formula->kinds[at] != NAME_MAP;
        for (int k = 0; k < node->operand_count; k++)
            changes |= parts[node->operands[k]] != OF_PLACE;
        parts[at] = !changes ? OF_PLACE : node->depends == ON_NOTHING ? OF_TIME : OF_BOTH;
    }
    return parts;
}

static void emit(struct splitter *s, struct instruction instruction)
{
    s->split->program[s->split->length++] = instruction;
    s->height += 1 - instruction.operand_count;
    s->highest = s->height > s->highest ? s->height : s->highest;
}

/* Takes over the input's formula. */
static bool emit_input(struct splitter *s, struct split_input input, struct error *error)
{
    struct formula_split *split = s->split;
    int k = 0;
    while (k < split->input_count &&
           (input.of_place || split->inputs[k].of_place || split->inputs[k].name != input.name))
        k++;
    if (k == MOST_INPUTS) {
        formula_free(input.of_place);
        return error_set(error, "a formula that changes may have at most %d parts that are maps",
                         MOST_INPUTS);
    }
    if (k == split->input_count)
        split->inputs[split->input_count++] = input;
    emit(s, (struct instruction){.op = OP_DATA, .index = k});
    return true;
}

static bool emit_part(struct splitter *s, int root, enum part part, struct error *error)
{
    struct formula_split *split = s->split;
    if (part == OF_TIME && split->number_count == MOST_NUMBERS)
        return error_set(error, "a formula may have at most %d parts that follow time alone",
                         MOST_NUMBERS);
    struct formula *formula = formula_part(s->formula, root);
    if (part == OF_TIME) {
        emit(s, (struct instruction){.op = OP_OF_TIME, .index = split->number_count});
        split->numbers[split->number_count++] = formula;
    } else if (s->formula->tree.nodes[root].depends == ON_NOTHING) {
        emit(s, (struct instruction){OP_NUMBER, .number = formula_number(formula)});
        formula_free(formula);
    } else {
        return emit_input(s, (struct split_input){.of_place = formula}, error);
    }
    return true;
}

static bool emit_distance(struct splitter *s, struct error *error)
{
    const struct grid *grid = s->formula->grid;
    for (enum axis axis = AXIS_X; axis < AXES; axis++)
        if (!emit_input(s, (struct split_input){.of_place = formula_of_coordinate(grid, axis)},
                        error))
            return false;
    emit(s, (struct instruction){OP_DISTANCE, 0, 4, grid_curvature_radius(grid)});
    return true;
}

/* A small power is a product, which is faster than pow, and rounds alike on every device. */
static struct instruction operation_of(const struct formula_node *node,
                                       const struct instruction *last)
{
    const bool small = last->op == OP_NUMBER &&
                       (last->number == 2.0 || last->number == 3.0 || last->number == 4.0);
    if (node->op == OP_POWER)
        return small ? (struct instruction){.op = OP_PRODUCT,
                                            .index = (int)last->number,
                                            .operand_count = 2}
                     : (struct instruction){
                           .op = OP_CALL_TWO, .index = FUNCTION_pow, .operand_count = 2};
    return (struct instruction){node->op, node->index, node->operand_count, node->number};
}

static bool emit_node(struct splitter *s, int at, struct error *error)
{
    const struct formula_node *node = &s->formula->tree.nodes[at];
    if (node->op == OP_DISTANCE)
        return emit_distance(s, error);
    if (node->op == OP_DATA && s->formula->kinds[at] == NAME_CHANGING_MAP)
        return emit_input(s, (struct split_input){.name = node->index}, error);
    if (node->op == OP_DATA)
        emit(s, (struct instruction){.op = OP_STATE});
    else if (node->op != OP_BRACKETS)
        emit(s, operation_of(node, &s->split->program[s->split->length - 1]));
    return true;
}

bool formula_split(const struct formula *formula, struct formula_split *split, struct error *error)
{
    const struct formula_tree *tree = &formula->tree;
    *split = (struct formula_split){.program =
                                        allocate(3 * (size_t)tree->count, sizeof *split->program)};
    struct splitter s = {.formula = formula, .split = split};
    enum part *parts = classify(formula);
    bool ok = true;
    for (int at = 0; ok && at < tree->count; at++) {
        const int parent = tree->nodes[at].parent;
        if (parts[at] == OF_BOTH)
            ok = emit_node(&s, at, error);
        else if (parent == at || parts[parent] == OF_BOTH)
            ok = emit_part(&s, at, parts[at], error);
    }
    free(parts);
    return ok &&
           (s.highest <= MOST_STACK ||
            error_set(error, "a formula that changes may be nested at most %d deep", MOST_STACK));
}

void formula_split_free(struct formula_split *split)
{
    for (int k = 0; k < split->input_count; k++)
        formula_free(split->inputs[k].of_place);
    for (int k = 0; k < split->number_count; k++)
        formula_free(split->numbers[k]);
    free(split->program);
}
