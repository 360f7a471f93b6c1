/* What a formula's operators and functions do, for the host's interpreter and the device's. */
#ifndef HALOCLINE_CORE_OPERATIONS_H
#define HALOCLINE_CORE_OPERATIONS_H

#include <math.h>

#ifdef __CUDACC__
#define OPERATION static __device__ __forceinline__
#else
#define OPERATION static inline
#endif

/* a, b and c are the operands. */
enum formula_op {
    OP_NUMBER,     /* `number`; `index` is 1 for a 2, 3 or 4 that stands right after a ^ */
    OP_COORDINATE, /* of the axis `index` */
    OP_DATA,       /* the name `index`; on the device, that input */
    OP_BRACKETS,   /* a; around each call too, but never around a lone term */
    OP_NEGATE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_POWER,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_AND,
    OP_OR,
    OP_SELECT,   /* a ? b : c */
    OP_CALL_ONE, /* the function `index` of a */
    OP_CALL_TWO, /* and of a and b */
    OP_DISTANCE, /* to (a, b); on the device, from the next two, on a sphere of radius `number` or a
                    plane */
    OP_POINT,
    OP_PRODUCT,  /* of `index` factors a, from 2 to 4 */
    OP_MULTIPLE, /* a * number + 0 */
    OP_REGISTER, /* only in the host's program, as an operand */
    OP_SKIP,     /* only there: skips `index` instructions if no a has the truth `number` */
    OP_OF_TIME,  /* only on the device: the host's number `index` */
    OP_STATE     /* only there: u */
};

OPERATION double select_by(double condition, double yes, double no)
{
    return condition != 0.0 ? yes : no;
}

OPERATION double sign_of(double value)
{
    return isnan(value) ? value : (double)((value > 0.0) - (value < 0.0));
}

/* With the sign of the divisor, so that mod(lon, 360) is never negative. */
OPERATION double modulo(double value, double divisor)
{
    const double rest = fmod(value, divisor);
    return rest != 0.0 && (rest < 0.0) != (divisor < 0.0) ? rest + divisor : rest;
}

/* Unlike fmin and fmax, these do not hide a NaN. */
OPERATION double least_of(double a, double b)
{
    return b < a || isnan(b) ? b : a;
}

OPERATION double greatest_of(double a, double b)
{
    return b > a || isnan(b) ? b : a;
}

/* Along a great circle between longitudes and latitudes; with a radius of 0, a straight line. */
OPERATION double distance_on(double radius, double x0, double y0, double x1, double y1)
{
    const double radians = M_PI / 180.0;
    if (radius == 0.0)
        return hypot(x1 - x0, y1 - y0);
    if (!isfinite(x1) || !isfinite(y1))
        return NAN;
    const double north = sin(0.5 * radians * (y1 - y0));
    const double east = sin(0.5 * radians * remainder(x1 - x0, 360.0));
    const double haversine = north * north + cos(radians * y0) * cos(radians * y1) * east * east;
    return 2.0 * radius * asin(sqrt(fmax(0.0, fmin(haversine, 1.0))));
}

/* clang-format off */

/* Each row has the value v, from a, b, c, `index` and `number`, and its derivatives by a and b. */
#define OPERATORS(ROW)                                                                             \
    ROW(OP_NEGATE,   -a,                                  -1.0,    0.0)                            \
    ROW(OP_ADD,      a + b,                               1.0,     1.0)                            \
    ROW(OP_SUBTRACT, a - b,                               1.0,     -1.0)                           \
    ROW(OP_MULTIPLY, a * b,                               b,       a)                              \
    ROW(OP_DIVIDE,   a / b,                               1.0 / b, -v / b)                         \
    ROW(OP_LESS,     a < b ? 1.0 : 0.0,                   0.0,     0.0)                            \
    ROW(OP_AT_MOST,  a <= b ? 1.0 : 0.0,                  0.0,     0.0)                            \
    ROW(OP_GREATER,  a > b ? 1.0 : 0.0,                   0.0,     0.0)                            \
    ROW(OP_AT_LEAST, a >= b ? 1.0 : 0.0,                  0.0,     0.0)                            \
    ROW(OP_EQUAL,    a == b ? 1.0 : 0.0,                  0.0,     0.0)                            \
    ROW(OP_UNEQUAL,  a != b ? 1.0 : 0.0,                  0.0,     0.0)                            \
    ROW(OP_AND,      select_by(a, select_by(b, 1.0, 0.0), 0.0), 0.0,     0.0)                            \
    ROW(OP_OR,       select_by(a, 1.0, select_by(b, 1.0, 0.0)), 0.0,     0.0)                            \
    ROW(OP_MULTIPLE, a * number + 0.0,                    number,  0.0)                            \
    ROW(OP_PRODUCT,  a * a * select_by(index > 2, a, 1.0) * select_by(index > 3, a, 1.0),                \
        index * a * select_by(index > 2, a, 1.0) * select_by(index > 3, a, 1.0), 0.0)

/* The name, the function, and its derivative. */
#define FUNCTIONS_OF_ONE(ROW)                                                                      \
    ROW(sin,   sin,     cos(a))                                                                    \
    ROW(cos,   cos,     -sin(a))                                                                   \
    ROW(tan,   tan,     1.0 + v * v)                                                               \
    ROW(asin,  asin,    1.0 / sqrt(1.0 - a * a))                                                   \
    ROW(acos,  acos,    -1.0 / sqrt(1.0 - a * a))                                                  \
    ROW(atan,  atan,    1.0 / (1.0 + a * a))                                                       \
    ROW(sinh,  sinh,    cosh(a))                                                                   \
    ROW(cosh,  cosh,    sinh(a))                                                                   \
    ROW(tanh,  tanh,    1.0 - v * v)                                                               \
    ROW(asinh, asinh,   1.0 / sqrt(a * a + 1.0))                                                   \
    ROW(acosh, acosh,   1.0 / sqrt(a * a - 1.0))                                                   \
    ROW(atanh, atanh,   1.0 / (1.0 - a * a))                                                       \
    ROW(exp,   exp,     v)                                                                         \
    ROW(ln,    log,     1.0 / a)                                                                   \
    ROW(log,   log,     1.0 / a)                                                                   \
    ROW(log2,  log2,    M_LOG2E / a)                                                               \
    ROW(log10, log10,   M_LOG10E / a)                                                              \
    ROW(sqrt,  sqrt,    0.5 / v)                                                                   \
    ROW(abs,   fabs,    sign_of(a))                                                                \
    ROW(sign,  sign_of, 0.0)                                                                       \
    ROW(floor, floor,   0.0)                                                                       \
    ROW(ceil,  ceil,    0.0)                                                                       \
    ROW(round, round,   0.0)                                                                       \
    ROW(rint,  rint,    0.0)                                                                       \
    ROW(erf,   erf,     M_2_SQRTPI * exp(-a * a))                                                  \
    ROW(erfc,  erfc,    -M_2_SQRTPI * exp(-a * a))

/* The same, with its number of arguments: 0 for any, which are then taken in pairs. */
#define FUNCTIONS_OF_TWO(ROW)                                                                      \
    ROW(atan2, 2, atan2,       b / (a * a + b * b), -a / (a * a + b * b))                          \
    ROW(hypot, 2, hypot,       a / v,               b / v)                                         \
    ROW(pow,   2, pow,         b * pow(a, b - 1.0), v * log(a))                                    \
    ROW(mod,   2, modulo,      1.0,                 -floor(a / b))                                 \
    ROW(min,   0, least_of,    b < a ? 0.0 : 1.0,   b < a ? 1.0 : 0.0)                             \
    ROW(max,   0, greatest_of, b > a ? 0.0 : 1.0,   b > a ? 1.0 : 0.0)

/* clang-format on */

#define FUNCTION_INDEX(name, ...) FUNCTION_##name,
enum { FUNCTIONS_OF_ONE(FUNCTION_INDEX) FUNCTIONS_OF_TWO(FUNCTION_INDEX) };

/* A step of a program for the device, which works on a stack. It takes its operands from there. */
struct instruction {
    enum formula_op op;
    int index, operand_count;
    double number;
};

#define MOST_STACK 24
#define MOST_INPUTS 48
#define MOST_NUMBERS 96

#endif
