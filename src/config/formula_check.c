/* The meaning of a formula's names, and the order of its tokens. */
#include "config/formula_scan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const coordinates[][AXES + 1] = {{"x", "y", NULL}, {"lon", "lat", NULL}};

static const char *nearest_name(const char *name, bool called, enum geometry geometry,
                                const char *const *data_names)
{
    size_t data_count = 0;
    while (data_names[data_count])
        data_count++;
    const char **known = allocate(data_count + (size_t)function_count + 4, sizeof *known);
    size_t count = 0;
    if (called) {
        for (int k = 0; k < function_count; k++)
            known[count++] = functions[k].name;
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
                     "unknown name '%.80s'; a formula has %s, %s, pi and the names in [data]", name,
                     coordinates[geometry][AXIS_X], coordinates[geometry][AXIS_Y]);
}

static bool resolve_name(struct token *token, enum geometry geometry, const char *const *data_names,
                         struct error *error)
{
    int data = text_find(token->text, data_names);
    int axis = text_find(token->text, coordinates[geometry]);
    token->function = function_find(token->text);
    if (data >= 0) {
        token->kind = TOKEN_DATA;
        token->index = data;
        if (token->function && token[1].kind == TOKEN_OPEN)
            return error_set(error, "'%s' in [data] hides the function of that name", token->text);
    } else if (axis >= 0) {
        token->kind = TOKEN_COORDINATE;
        token->index = axis;
    } else if (strcmp(token->text, "pi") == 0) {
        token->kind = TOKEN_NUMBER;
        token->number = M_PI;
    } else if (token->function) {
        token->kind = TOKEN_FUNCTION;
        if (token[1].kind != TOKEN_OPEN)
            return error_set(error, "the function '%s' needs brackets", token->text);
    } else {
        return refuse_name(token, geometry, data_names, error);
    }
    return true;
}

/* The formula itself, or a pair of brackets in it. */
struct level {
    const struct function *function; /* whose brackets they are, if any */
    int commas;
    bool doubtful; /* one of them could be a decimal mark */
    int questions; /* that wait for their colon */
    bool compared; /* since the last operator that binds less tightly */
};

struct checker {
    struct level levels[DEEPEST_BRACKETS + 1];
    int depth;
    bool after_value;
};

static bool check_operator(struct level *level, const char *text, struct error *error)
{
    if (strchr("<>=!", text[0])) {
        if (level->compared)
            return error_set(error, "comparisons cannot be chained; write a < b && b < c");
        level->compared = true;
    } else if (strchr("&|?:", text[0])) {
        level->compared = false;
    }
    level->questions += (text[0] == '?') - (text[0] == ':');
    return level->questions >= 0 || error_set(error, "a ':' has no '?' before it");
}

static bool check_argument_end(struct level *level, struct error *error)
{
    level->compared = false;
    return level->questions == 0 || error_set(error, "a '?' has no ':' after it");
}

static bool check_close(struct checker *checker, struct error *error)
{
    if (checker->depth == 0)
        return error_set(error, "a ')' has no '(' before it");
    struct level *level = &checker->levels[checker->depth--];
    const struct function *function = level->function;
    int given = level->commas + 1;
    if (function && function->arguments > 0 && given != function->arguments)
        return error_set(error, "%s() takes %d argument%s, not %d%s", function->name,
                         function->arguments, function->arguments == 1 ? "" : "s", given,
                         given > function->arguments ? "; the decimal mark is a point, not a comma"
                                                     : "");
    /* max(x, 0,5) has no count of arguments to give it away. */
    if (function && function->arguments == 0 && given > 2 && level->doubtful)
        return error_set(error,
                         "a comma in %s() stands between digits; the decimal mark is a point, and "
                         "between arguments a space should follow the comma",
                         function->name);
    return check_argument_end(level, error);
}

static bool check_after_value(struct checker *checker, const struct token *token,
                              struct error *error)
{
    struct level *level = &checker->levels[checker->depth];
    checker->after_value = token->kind == TOKEN_CLOSE;
    switch (token->kind) {
    case TOKEN_OPERATOR:
        return check_operator(level, token->text, error);
    case TOKEN_CLOSE:
        return check_close(checker, error);
    case TOKEN_COMMA:
        if (!level->function)
            return error_set(error, "a comma stands outside a function's arguments; the decimal "
                                    "mark is a point, as in 1.5");
        level->commas++;
        level->doubtful |= token->between_digits;
        return check_argument_end(level, error);
    default:
        return error_set(error, "an operator is missing between '%.80s' and '%.80s'",
                         token[-1].text, token->text);
    }
}

static bool check_before_value(struct checker *checker, struct token *token,
                               const struct function *called, struct error *error)
{
    if (token->kind == TOKEN_OPEN) {
        if (checker->depth == DEEPEST_BRACKETS)
            return error_set(error, "brackets are nested more than %d deep", DEEPEST_BRACKETS);
        checker->levels[++checker->depth] = (struct level){.function = called};
    } else if (token->kind == TOKEN_OPERATOR && strchr("+-", token->text[0])) {
        token->kind = TOKEN_SIGN;
    } else if (token->kind == TOKEN_NUMBER || token->kind == TOKEN_COORDINATE ||
               token->kind == TOKEN_DATA) {
        checker->after_value = true;
    } else if (token->kind != TOKEN_FUNCTION) {
        return error_set(error, "a value is missing before '%s'", token->text);
    }
    return true;
}

bool formula_check(struct token *tokens, enum geometry geometry, const char *const *data_names,
                   struct error *error)
{
    struct checker checker = {0};
    const struct function *called = NULL;
    struct token *token = tokens;
    for (; token->kind != TOKEN_END; token++) {
        if (checker.after_value) {
            if (!check_after_value(&checker, token, error))
                return false;
            continue;
        }
        if (token->kind == TOKEN_NAME && !resolve_name(token, geometry, data_names, error))
            return false;
        if (!check_before_value(&checker, token, called, error))
            return false;
        called = token->kind == TOKEN_FUNCTION ? token->function : NULL;
    }
    if (token == tokens)
        return error_set(error, "the formula is empty");
    if (!checker.after_value)
        return error_set(error, "a value is missing after '%s'", token[-1].text);
    if (checker.depth > 0)
        return error_set(error, "a '(' is not closed");
    return check_argument_end(&checker.levels[0], error);
}
