/* A formula's text as tokens, and the check of their names and order. muparser sees only what has
 * passed, because it would read 1,5 as 5 and x=3 as an assignment. */
#ifndef HALOCLINE_CONFIG_FORMULA_SCAN_H
#define HALOCLINE_CONFIG_FORMULA_SCAN_H

#include "config/formula_functions.h"
#include "grid/grid.h"

#define DEEPEST_BRACKETS 100

enum token_kind {
    TOKEN_END,
    TOKEN_NUMBER,
    TOKEN_NAME, /* formula_check makes it a number, or one of the next three */
    TOKEN_COORDINATE,
    TOKEN_DATA,
    TOKEN_FUNCTION,
    TOKEN_OPERATOR,
    TOKEN_SIGN, /* an operator that formula_check found to be unary */
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_COMMA
};

struct token {
    enum token_kind kind;
    char *text; /* in one spelling */
    double number;
    bool between_digits; /* a comma that could be a decimal mark, as in 0,5 */
    int index;           /* the axis, or the data name */
    const struct function *function;
};

/* The last token is TOKEN_END. NULL if the text holds something that no formula has. */
struct token *formula_scan(const char *text, struct error *error);
void tokens_free(struct token *tokens);

/* Gives each name its meaning, and refuses what is not a formula. */
bool formula_check(struct token *tokens, enum geometry geometry, const char *const *data_names,
                   struct error *error);

#endif
