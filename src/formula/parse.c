/* From tokens to a tree, by the shunting-yard algorithm, which needs no recursion. */
#include "formula/scan.h"

#include "core/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DEEPEST_BRACKETS 100

static const char *const coordinates[][AXES + 1] = {{"x", "y", NULL}, {"lon", "lat", NULL}};

/* An operator that waits for its last operand. One that binds nothing stands for a '('. */
struct waiting_operator {
    enum formula_op op;
    enum binding binds;
};

struct open_bracket {
    const struct formula_function *function; /* whose bracket it is, if any */
    int commas;
    bool doubtful; /* one of them could be a decimal mark */
};

struct formula_parser {
    struct formula_tree *tree;
    enum geometry geometry;
    const char *const *data_names;
    struct waiting_operator *top;                       /* of a stack */
    struct open_bracket brackets[DEEPEST_BRACKETS + 1]; /* the first is the formula itself */
    int depth;
    const struct formula_function *called; /* whose '(' comes next */
    bool after_value;
};

static const char *nearest_name(const char *name, bool called, enum geometry geometry,
                                const char *const *data_names)
{
    size_t data_count = 0;
    while (data_names[data_count])
        data_count++;
    const char **known = allocate(data_count + (size_t)formula_function_count + 4, sizeof *known);
    size_t count = 0;
    if (called) {
        for (int k = 0; k < formula_function_count; k++)
            known[count++] = formula_functions[k].name;
    } else {
        for (; count < data_count; count++)
            known[count] = data_names[count];
        known[count++] = coordinates[geometry][AXIS_X];
        known[count++] = coordinates[geometry][AXIS_Y];
        known[count] = "pi";
    }
    const char *nearest = text_nearest(name, known);
    free((void *)known);
    return nearest;
}

static bool refuse_name(const struct token *token, enum geometry geometry,
                        const char *const *data_names, struct error *error)
{
    const char *name = token->text;
    bool sphere = geometry == GEOMETRY_SPHERE;
    int axis = text_find(name, coordinates[!sphere]);
    if (axis >= 0)
        return error_set(error, "unknown name '%s' on the %s; use '%s'", name,
                         sphere ? "sphere" : "plane", coordinates[geometry][axis]);
    bool called = token[1].kind == TOKEN_OPEN;
    const char *nearest = nearest_name(name, called, geometry, data_names);
    if (nearest)
        return error_set(error, "unknown %s '%.80s'; did you mean '%s'?",
                         called ? "function" : "name", name, nearest);
    if (called)
        return error_set(error, "unknown function '%.80s'", name);
    return error_set(error,
                     "unknown name '%.80s'; a formula has %s, %s, pi and the names in [data]; most "
                     "also have t, year and u",
                     name, coordinates[geometry][AXIS_X], coordinates[geometry][AXIS_Y]);
}

/* The node's operands are the last subtrees. */
static void add_node(struct formula_tree *tree, struct formula_node node)
{
    node.first = node.parent = tree->count;
    for (int k = node.operand_count - 1; k >= 0; k--) {
        node.operands[k] = node.first - 1;
        struct formula_node *operand = &tree->nodes[node.operands[k]];
        operand->parent = tree->count;
        node.first = operand->first;
        node.depends |= operand->depends;
    }
    tree->nodes[tree->count++] = node;
}

static bool take_leaf(struct formula_parser *parser, struct formula_node leaf)
{
    add_node(parser->tree, leaf);
    parser->after_value = true;
    return true;
}

static bool take_name(struct formula_parser *parser, const struct token *token, struct error *error)
{
    const int data = text_find(token->text, parser->data_names);
    const int axis = text_find(token->text, coordinates[parser->geometry]);
    const bool called = token[1].kind == TOKEN_OPEN;
    for (int k = 0; k < formula_function_count; k++) {
        if (strcmp(token->text, formula_functions[k].name) != 0 || (data >= 0 && !called))
            continue;
        if (data >= 0)
            return error_set(error, "'%s' in [data] hides the function of that name", token->text);
        parser->called = &formula_functions[k];
        return called || error_set(error, "the function '%s' needs brackets", token->text);
    }
    if (data >= 0)
        return take_leaf(parser, (struct formula_node){OP_DATA, ON_CELL, .index = data});
    if (axis >= 0)
        return take_leaf(parser,
                         (struct formula_node){OP_COORDINATE, axis == AXIS_X ? ON_COLUMN : ON_ROW,
                                               .index = axis});
    if (strcmp(token->text, "pi") == 0)
        return take_leaf(parser, (struct formula_node){OP_NUMBER, .number = M_PI});
    return refuse_name(token, parser->geometry, parser->data_names, error);
}

static bool take_before_value(struct formula_parser *parser, const struct token *token,
                              bool after_power, struct error *error)
{
    if (token->kind == TOKEN_NAME)
        return take_name(parser, token, error);
    if (token->kind == TOKEN_NUMBER) {
        const bool small = token->number == 2.0 || token->number == 3.0 || token->number == 4.0;
        return take_leaf(parser, (struct formula_node){OP_NUMBER, .index = after_power && small,
                                                       .number = token->number});
    }
    if (token->kind == TOKEN_OPEN) {
        if (parser->depth == DEEPEST_BRACKETS)
            return error_set(error, "brackets are nested more than %d deep", DEEPEST_BRACKETS);
        parser->brackets[++parser->depth] = (struct open_bracket){.function = parser->called};
        parser->called = NULL;
        *++parser->top = (struct waiting_operator){OP_BRACKETS, BINDS_NOTHING};
    } else if (token->op == OP_SUBTRACT && parser->top->op == OP_NEGATE) {
        parser->top--;
    } else if (token->op == OP_SUBTRACT) {
        *++parser->top = (struct waiting_operator){OP_NEGATE, BINDS_PRODUCT};
    } else if (token->op != OP_ADD) {
        return error_set(error, "a value is missing before '%s'", token->text);
    }
    return true;
}

/* Makes nodes of the waiting operators that bind more tightly than `than`. */
static void reduce(struct formula_parser *parser, enum binding than)
{
    for (; parser->top->binds > than; parser->top--) {
        const enum formula_op op = parser->top->op;
        const int count = op == OP_NEGATE ? 1 : op == OP_SELECT ? 3 : 2;
        add_node(parser->tree, (struct formula_node){op, .operand_count = count});
    }
}

static bool take_operator(struct formula_parser *parser, const struct token *token,
                          struct error *error)
{
    if (token->binds == BINDS_ELSE) {
        reduce(parser, BINDS_IF);
        if (parser->top->binds != BINDS_IF)
            return error_set(error, "a ':' has no '?' before it");
        parser->top->binds = BINDS_ELSE;
        return true;
    }
    reduce(parser, token->binds == BINDS_IF ? BINDS_ELSE : token->binds);
    if (token->binds == BINDS_COMPARISON && parser->top->binds == BINDS_COMPARISON)
        return error_set(error, "comparisons cannot be chained; write a < b && b < c");
    /* Powers and conditions group from the right, and all others from the left. */
    if (token->binds != BINDS_POWER && token->binds != BINDS_IF)
        reduce(parser, token->binds - 1);
    *++parser->top = (struct waiting_operator){token->op, token->binds};
    return true;
}

static bool end_argument(struct formula_parser *parser, struct error *error)
{
    reduce(parser, BINDS_IF);
    return parser->top->binds != BINDS_IF || error_set(error, "a '?' has no ':' after it");
}

static void add_call(struct formula_tree *tree, const struct formula_function *function, int given)
{
    const bool of_place = function->op == OP_DISTANCE || function->op == OP_POINT;
    do
        add_node(tree, (struct formula_node){function->op, of_place ? ON_CELL : ON_NOTHING,
                                             (int)(function - formula_functions),
                                             .operand_count = given == 1 ? 1 : 2});
    while (--given > 1);
}

static bool take_close(struct formula_parser *parser, struct error *error)
{
    if (parser->depth == 0)
        return error_set(error, "a ')' has no '(' before it");
    const struct open_bracket *bracket = &parser->brackets[parser->depth--];
    const struct formula_function *function = bracket->function;
    const int given = bracket->commas + 1;
    if (function && function->arguments > 0 && given != function->arguments)
        return error_set(error, "%s() takes %d argument%s, not %d%s", function->name,
                         function->arguments, function->arguments == 1 ? "" : "s", given,
                         given > function->arguments ? "; the decimal mark is a point, not a comma"
                                                     : "");
    /* max(x, 0,5) has no count of arguments to give it away. */
    if (function && function->arguments == 0 && given > 2 && bracket->doubtful)
        return error_set(error,
                         "a comma in %s() stands between digits; the decimal mark is a point, and "
                         "between arguments a space should follow the comma",
                         function->name);
    if (!end_argument(parser, error))
        return false;
    parser->top--;
    struct formula_tree *tree = parser->tree;
    if (function)
        add_call(tree, function, given);
    if (!formula_is_term(&tree->nodes[tree->count - 1]))
        add_node(tree, (struct formula_node){OP_BRACKETS, .operand_count = 1});
    return true;
}

static bool take_after_value(struct formula_parser *parser, const struct token *token,
                             struct error *error)
{
    struct open_bracket *bracket = &parser->brackets[parser->depth];
    parser->after_value = token->kind == TOKEN_CLOSE;
    switch (token->kind) {
    case TOKEN_OPERATOR:
        return take_operator(parser, token, error);
    case TOKEN_CLOSE:
        return take_close(parser, error);
    case TOKEN_COMMA:
        if (!bracket->function)
            return error_set(error, "a comma stands outside a function's arguments; the decimal "
                                    "mark is a point, as in 1.5");
        bracket->commas++;
        bracket->doubtful |= token->between_digits;
        return end_argument(parser, error);
    default:
        return error_set(error, "an operator is missing between '%.80s' and '%.80s'",
                         token[-1].text, token->text);
    }
}

static bool take_tokens(struct formula_parser *parser, const struct token *tokens,
                        struct error *error)
{
    const struct token *token = tokens;
    for (; token->kind != TOKEN_END; token++) {
        const bool after_power = token > tokens && token[-1].op == OP_POWER;
        if (parser->after_value ? !take_after_value(parser, token, error)
                                : !take_before_value(parser, token, after_power, error))
            return false;
    }
    if (token == tokens)
        return error_set(error, "the formula is empty");
    if (!parser->after_value)
        return error_set(error, "a value is missing after '%s'", token[-1].text);
    if (parser->depth > 0)
        return error_set(error, "a '(' is not closed");
    return end_argument(parser, error);
}

static bool check_points(const struct formula_tree *tree, struct error *error)
{
    for (const struct formula_node *node = tree->nodes; node < tree->nodes + tree->count; node++)
        if (node->depends != ON_NOTHING && tree->nodes[node->parent].op == OP_POINT)
            return error_set(
                error, "the place of a point() cannot depend on coordinates or data, nor on time");
    return true;
}

bool formula_parse(struct formula_tree *tree, const char *text, enum geometry geometry,
                   const char *const *data_names, struct error *error)
{
    /* There are no more tokens than characters, and no more nodes or operators than tokens. */
    const size_t most = strlen(text) + 1;
    *tree = (struct formula_tree){.nodes = allocate(most, sizeof *tree->nodes)};
    struct waiting_operator *stack = allocate(most, sizeof *stack);
    struct formula_parser parser = {tree, geometry, data_names, .top = stack};
    struct token *tokens = formula_scan(text, error);
    const bool ok = tokens && take_tokens(&parser, tokens, error) && check_points(tree, error);
    tokens_free(tokens);
    free(stack);
    return ok;
}
