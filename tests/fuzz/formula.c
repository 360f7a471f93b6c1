/* A formula, compiled and evaluated. Its normal form must give the same values. */
#include "formula/formula.h"

#include "fuzz.h"

#include <math.h>

#define CELLS 4

static bool evaluate(const char *text, const struct grid *grid, double values[CELLS])
{
    static const char *const names[] = {"sst", NULL};
    static const double sst[CELLS] = {1.5, -2.0, 0.0, 30.0};
    static const double *const data[] = {sst};
    static const int64_t indices[] = {0, 1};
    static const double centres[] = {1.0, 3.0};
    const struct formula_window window = {2, 2, indices, indices, centres, centres, .data = data};
    struct error error = {0};
    struct formula *formula = formula_compile(text, grid, names, NULL, &error);
    const bool ok = formula && formula_evaluate(formula, &window, values, NULL, &error);
    formula_free(formula);
    return accepted(ok, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = value_of(bytes, size);
    const enum geometry geometry = strstr(text, "lat") ? GEOMETRY_SPHERE : GEOMETRY_PLANE;
    const struct grid grid = {geometry, {2, 2}, {0, 0}, {4, 4}, {false, false}, .radius = 1.0};
    char *normal = formula_normalise(text);
    double values[2][CELLS] = {0};
    if (evaluate(text, &grid, values[0])) {
        /* Without its spaces, "1, 5" would look like a decimal comma. */
        struct text spaced = {0};
        for (const char *at = normal; *at; at++)
            text_add(&spaced, *at == ',' ? "%c " : "%c", *at);
        require(evaluate(spaced.chars, &grid, values[1]));
        for (int k = 0; k < CELLS; k++)
            require(!isnan(values[0][k]) && values[0][k] == values[1][k]);
        free(spaced.chars);
    }
    free(normal);
    free(text);
    return 0;
}
