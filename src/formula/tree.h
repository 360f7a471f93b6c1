/* A formula as a tree, in which each node knows what its value depends on. */
#ifndef HALOCLINE_FORMULA_TREE_H
#define HALOCLINE_FORMULA_TREE_H

#include "core/error.h"
#include "core/operations.h"
#include "mesh/grid.h"

/* A set of bits. Data depend on both. */
enum formula_dependence { ON_NOTHING = 0, ON_COLUMN = 1, ON_ROW = 2, ON_CELL = 3, DEPENDENCES };

struct formula_node {
    enum formula_op op;
    enum formula_dependence depends;
    int index;
    double number;
    int operand_count, operands[3];
    int first;  /* the subtree is the nodes from this one up to the node itself */
    int parent; /* the root is its own */
};

/* In postfix order, so the root is last and no walk needs recursion. The caller frees `nodes`. */
struct formula_tree {
    struct formula_node *nodes;
    int count;
};

struct formula_function {
    const char *name;
    int arguments; /* 0 for any number, which are then taken in pairs */
    enum formula_op op;
    double (*of_one)(double);
    double (*of_two)(double, double);
};

extern const struct formula_function formula_functions[];
extern const int formula_function_count;

/* A number, a name, or a call or a pair of brackets that does not depend on both coordinates. */
static inline bool formula_is_term(const struct formula_node *node)
{
    return node->operand_count == 0 || (node->op == OP_BRACKETS && node->depends != ON_CELL);
}

/* Refuses what is not a formula. Free the tree's nodes whether or not it succeeds. */
bool formula_parse(struct formula_tree *tree, const char *text, enum geometry geometry,
                   const char *const *data_names, struct error *error);

/* Turns small powers into OP_PRODUCT, and sums of equal terms into OP_MULTIPLE. */
void formula_rewrite(struct formula_tree *tree);

#endif
