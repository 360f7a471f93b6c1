#include "config/formula_functions.h"

#include "grid/grid.h"

#include <math.h>
#include <muParserDLL.h>
#include <stdlib.h>
#include <string.h>

static double sign(double value)
{
    return isnan(value) ? value : (double)((value > 0.0) - (value < 0.0));
}

/* With the sign of the divisor, so that mod(lon, 360) is never negative. */
static double modulo(double value, double divisor)
{
    double rest = fmod(value, divisor);
    return rest != 0.0 && (rest < 0.0) != (divisor < 0.0) ? rest + divisor : rest;
}

/* Unlike fmin and fmax, these do not hide a NaN. */
static double least(const double *values, int count)
{
    double best = values[0];
    for (int k = 1; k < count; k++)
        if (values[k] < best || isnan(values[k]))
            best = values[k];
    return best;
}

static double greatest(const double *values, int count)
{
    double best = values[0];
    for (int k = 1; k < count; k++)
        if (values[k] > best || isnan(values[k]))
            best = values[k];
    return best;
}

static double plane_distance(double x, double y, double a, double b)
{
    const struct grid plane = {.geometry = GEOMETRY_PLANE};
    return grid_distance(&plane, x, y, a, b);
}

static double sphere_distance(double radius, double lon, double lat, double a, double b)
{
    const struct grid sphere = {.geometry = GEOMETRY_SPHERE, .radius = radius};
    return isfinite(a) && isfinite(b) ? grid_distance(&sphere, lon, lat, a, b) : NAN;
}

const struct function functions[] = {
    {"sin", 1, .of_one = sin},     {"cos", 1, .of_one = cos},       {"tan", 1, .of_one = tan},
    {"asin", 1, .of_one = asin},   {"acos", 1, .of_one = acos},     {"atan", 1, .of_one = atan},
    {"sinh", 1, .of_one = sinh},   {"cosh", 1, .of_one = cosh},     {"tanh", 1, .of_one = tanh},
    {"asinh", 1, .of_one = asinh}, {"acosh", 1, .of_one = acosh},   {"atanh", 1, .of_one = atanh},
    {"exp", 1, .of_one = exp},     {"ln", 1, .of_one = log},        {"log", 1, .of_one = log},
    {"log2", 1, .of_one = log2},   {"log10", 1, .of_one = log10},   {"sqrt", 1, .of_one = sqrt},
    {"abs", 1, .of_one = fabs},    {"sign", 1, .of_one = sign},     {"floor", 1, .of_one = floor},
    {"ceil", 1, .of_one = ceil},   {"round", 1, .of_one = round},   {"rint", 1, .of_one = rint},
    {"erf", 1, .of_one = erf},     {"erfc", 1, .of_one = erfc},     {"atan2", 2, .of_two = atan2},
    {"hypot", 2, .of_two = hypot}, {"pow", 2, .of_two = pow},       {"mod", 2, .of_two = modulo},
    {"min", 0, .of_many = least},  {"max", 0, .of_many = greatest}, {"distance", .arguments = 2},
    {"point", .arguments = 2},
};

const int function_count = COUNT_OF(functions);

const struct function *function_find(const char *name)
{
    for (int k = 0; k < function_count; k++)
        if (strcmp(name, functions[k].name) == 0)
            return &functions[k];
    return NULL;
}

int program_next_slot(const char **at)
{
    const char *mark = strchr(*at, '_');
    if (!mark)
        return -1;
    *at = mark + 1;
    return (int)strtol(*at, NULL, 10);
}

static void define_functions(muParserHandle_t parser)
{
    mupClearFun(parser);
    mupClearConst(parser);
    for (const struct function *f = functions; f < functions + function_count; f++) {
        if (f->of_one)
            mupDefineFun1(parser, f->name, f->of_one, false);
        else if (f->of_two)
            mupDefineFun2(parser, f->name, f->of_two, false);
        else if (f->of_many)
            mupDefineMultFun(parser, f->name, f->of_many, false);
    }
    mupDefineFun4(parser, "planedistance", plane_distance, false);
    mupDefineFun5(parser, "spheredistance", sphere_distance, false);
}

void *parser_create(const char *program, double *slots, struct error *error)
{
    muParserHandle_t parser = mupCreate(muBASETYPE_FLOAT);
    if (!parser) {
        error_write(error, "cannot start muparser");
        return NULL;
    }
    define_functions(parser);
    const char *at = program;
    for (int slot = program_next_slot(&at); slot >= 0; slot = program_next_slot(&at))
        mupDefineVar(parser, label_format("_%d", slot).chars, &slots[slot]);
    mupSetExpr(parser, program);
    /* The flag stays up from the first call that fails until it is asked for. */
    bool failed = mupError(parser);
    if (!failed) {
        mupEval(parser);
        failed = mupError(parser);
    }
    if (!failed)
        return parser;
    error_write(error, "muparser cannot take this formula: %.200s", mupGetErrorMsg(parser));
    mupRelease(parser);
    return NULL;
}

void parser_free(void *parser)
{
    if (parser)
        mupRelease(parser);
}

double parser_run(void *parser)
{
    return mupEval(parser);
}
