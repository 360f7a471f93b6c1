#include "formula/formula.h"

#include "config_checks.h"

#include <math.h>

/* Several blocks each way, so that all threads take part. */
enum { NX = 600, NY = 300 };

static const struct grid plane = {GEOMETRY_PLANE, {NX, NY}, {0, 0}, {6, 3}, {0}, .radius = 0};
static const struct grid sphere = {GEOMETRY_SPHERE, {NX, NY}, {0, -90},
                                   {360, 90},       {true},   .radius = 2};
static const char *const names[] = {"depth", "sst", NULL};

static double values[NX * NY], sst[NX * NY];
static uint8_t points[NX * NY];

/* Fills `values` and `points` over a box of cells. */
static bool evaluate(const char *text, const struct grid *grid, struct box box, struct error *error)
{
    int64_t column[NX], row[NY];
    double x[NX], y[NY];
    for (int64_t i = 0; i < box_width(box); i++) {
        column[i] = box.x0 + i;
        x[i] = grid_centre(grid, AXIS_X, column[i]);
    }
    for (int64_t j = 0; j < box_height(box); j++) {
        row[j] = box.y0 + j;
        y[j] = grid_centre(grid, AXIS_Y, row[j]);
    }
    const double *data[] = {NULL, sst};
    struct formula_window window = {box_width(box), box_height(box), column, row, x, y,
                                    .data = data};
    struct formula *formula = formula_compile(text, grid, names, NULL, error);
    bool ok = formula && formula_evaluate(formula, &window, values, points, error);
    formula_free(formula);
    return ok;
}

static double first_value(const char *text, const struct grid *grid)
{
    struct error error;
    assert_ok(evaluate(text, grid, (struct box){0, 1, 0, 1}, &error), &error);
    return values[0];
}

static void arithmetic_is_as_written(void **state)
{
    (void)state;
    const struct {
        const char *text;
        double value;
    } cases[] = {
        {"PI", M_PI},
        {"9.0d-1", 0.9},
        {"2**3**2", 512},
        {"-2^2", -4},
        {"2^-1*4", 2},
        {"1 - --+1", 0},
        {"0.5 && 1", 1},
        {"0 || 0.5", 1},
        {"1<2 && 2<3", 1},
        {"0 ? 1 : 0 ? 2 : 3", 3},
        {"ln(1)", 0},
        {"log10(1e3)", 3},
        {"max(1, 5, -2)", 5},
        {"min(2, (1))", 1},
        {"mod(-1, 360)", 359},
        {"sign(-3)", -1},
        {"1/0", INFINITY},
        {"-1/0", INFINITY},
        {"max(1, sqrt(-1))", INFINITY},
        {"1 ? 2 : sqrt(-1)", 2},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        if (first_value(cases[k].text, &plane) != cases[k].value)
            fail_msg("%s gave %.17g", cases[k].text, values[0]);
}

static double expected(int which, double x, double y)
{
    const double all[] = {7.0, sin(x), 1.0 + y * y,
                          (x - 0.3) / 0.1 * cos(2.0 * (y + 1.0)) + exp(x * y),
                          x > 3.0 ? fmax(x, y) : hypot(1.0 - x, 2.0 - y)};
    return all[which];
}

static void values_depend_only_on_their_place(void **state)
{
    (void)state;
    const char *const texts[] = {"(3 + 4)", "sin(x)", "1 + y^2",
                                 "(x - 0.3) / 0.1 * cos(2 * (y + 1)) + exp(x * y)",
                                 "(x > 3) ? max(x, y) : distance(1, 1 + 1)"};
    const struct box boxes[] = {{0, NX, 0, NY}, {299, 302, 7, NY}, {5, NX, 11, 12}};
    struct error error;
    for (int k = 0; k < COUNT_OF(texts); k++)
        for (const struct box *box = boxes; box < boxes + COUNT_OF(boxes); box++) {
            assert_ok(evaluate(texts[k], &plane, *box, &error), &error);
            for (int64_t j = box->y0; j < box->y1; j++)
                for (int64_t i = box->x0; i < box->x1; i++)
                    assert_true(values[box_index(*box, i, j)] ==
                                expected(k, grid_centre(&plane, AXIS_X, i),
                                         grid_centre(&plane, AXIS_Y, j)));
        }
}

static void a_branch_has_the_bits_of_its_formula_alone(void **state)
{
    (void)state;
    const char *const texts[] = {"x - y - 0.3 + sst",
                                 "x / y / 3 * sst",
                                 "0.1 - x * y / 7 + 2 / x - sst / 3",
                                 "-x * -y / -sst * 3 - -x",
                                 "x / -(y + x) * y",
                                 "-exp(-(x + y) / 2) * sin(x) - sqrt(x - y)",
                                 "2 * 3 * x * y",
                                 "((x * y))",
                                 "-y + 1 / (sst - sst) * x",
                                 "sst",
                                 "x+y*(x-y/(x+y*(x-y)))",
                                 "x+y*(x-y/(x+y*(x-y/(x+y*(x-y/(x+y))))))",
                                 "-(-(-(-(-(-(-(-(-(-(x*y))))))))))"};
    static double by_rows[NX * NY];
    const struct box box = {0, NX, 0, 9};
    for (int k = 0; k < box_cells(box); k++)
        sst[k] = k % 17 ? 0.37 * k : NAN;
    for (int k = 0; k < COUNT_OF(texts); k++) {
        struct error error;
        assert_ok(evaluate(texts[k], &plane, box, &error), &error);
        memcpy(by_rows, values, sizeof values);
        char *by_cells = text_format("x > -y ? %s : 0", texts[k]);
        assert_ok(evaluate(by_cells, &plane, box, &error), &error);
        free(by_cells);
        assert_memory_equal(by_rows, values, (size_t)box_cells(box) * sizeof(double));
    }
}

static void missing_data_stay_missing(void **state)
{
    (void)state;
    struct error error;
    sst[0] = NAN;
    sst[1] = -1.0;
    sst[2] = 4.0;
    assert_ok(evaluate("1 ? 0 : SST", &plane, (struct box){0, 3, 0, 1}, &error), &error);
    assert_true(isnan(values[0]) && values[1] == 0.0);
    assert_ok(evaluate("sqrt(sst)", &plane, (struct box){0, 3, 0, 1}, &error), &error);
    assert_true(isnan(values[0]) && values[1] == INFINITY && values[2] == 2.0);
}

static void the_text_shows_what_is_used(void **state)
{
    (void)state;
    const struct {
        const char *text;
        bool along_x, along_y, uses;
        int sole;
    } cases[] = {{"sin(1)", false, false, false, -1},  {"2 * (lat)", false, true, false, -1},
                 {"cos(lon)", true, false, false, -1}, {"(Pi)", true, true, true, 1},
                 {"-pi", true, true, true, -1},        {"point(1, 1)", true, true, false, -1}};
    for (int k = 0; k < COUNT_OF(cases); k++) {
        struct error error;
        /* The data hide the constant. */
        struct formula *formula =
            formula_compile(cases[k].text, &sphere, LIST("a", "pi"), NULL, &error);
        assert_ok(formula != NULL, &error);
        assert_int_equal(formula_may_vary(formula, AXIS_X), cases[k].along_x);
        assert_int_equal(formula_may_vary(formula, AXIS_Y), cases[k].along_y);
        assert_int_equal(formula_uses_data(formula, 1), cases[k].uses);
        assert_false(formula_uses_data(formula, 0));
        assert_int_equal(formula_sole_data(formula), cases[k].sole);
        formula_free(formula);
    }
}

static void a_point_holds_one_unit(void **state)
{
    (void)state;
    struct error error;
    struct box all = grid_box(&sphere);
    assert_ok(evaluate("point(-90.1, max(30.1, 0))", &sphere, all, &error), &error);
    for (int64_t at = 0; at < box_cells(all); at++) {
        bool here = at == box_index(all, 449, 200);
        assert_int_equal(points[at], here);
        assert_true(values[at] == (here ? 1.0 / grid_area(&sphere, 200) : 0.0));
    }
    assert_false(evaluate("point(7, 1)", &plane, all, &error));
    assert_says(&error, "point(7, 1) lies outside the grid");
}

static void distance_follows_the_sphere(void **state)
{
    (void)state;
    assert_true(fabs(first_value("distance(lon, lat + 90)", &sphere) - M_PI) < 1e-14);
    assert_true(fabs(first_value("distance(-10, 5) - distance(350, 5)", &sphere)) < 1e-14);
}

static void bad_formulas_name_their_cause(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"1,5", "decimal mark"},
        {"(1,5)", "decimal mark"},
        {"max(lon, 0,5)", "decimal mark"},
        {"min(0,5*lon,1)", "decimal mark"},
        {"sin(1,5)", "takes 1 argument"},
        {"atan2(1)", "takes 2 arguments"},
        {"lon = 3", "'=='"},
        {"0 < lon < 1", "chained"},
        {"x", "use 'lon'"},
        {"dpeth", "did you mean 'depth'?"},
        {"sqr(2)", "did you mean 'sqrt'?"},
        {"rnd()", "unknown function"},
        {"_pi", "unknown name"},
        {"2 lon", "operator is missing"},
        {"sin", "needs brackets"},
        {"sin()", "value is missing"},
        {"1 +", "value is missing"},
        {"(1", "not closed"},
        {"1)", "has no '('"},
        {"1 ? 2", "has no ':'"},
        {"1 ? (2 : 3)", "has no '?'"},
        {" ", "empty"},
        {"1e999", "too large"},
        {"5 % 2", "mod(a, b)"},
        {"(point(lon, 0))", "cannot depend"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        struct error error;
        assert_null(formula_compile(cases[k][0], &sphere, names, NULL, &error));
        assert_says(&error, cases[k][1]);
    }
    for (const char *const *text = LIST("max(0,5)", "max(0, 5,lon)", "min(0.5,1.5,2)"); *text;
         text++) {
        struct error error;
        struct formula *formula = formula_compile(*text, &sphere, names, NULL, &error);
        assert_ok(formula != NULL, &error);
        formula_free(formula);
    }
}

static void long_and_deep_formulas_work_up_to_the_limits(void **state)
{
    (void)state;
    struct text sum = {0};
    for (int k = 0; k < 1000; k++)
        text_add(&sum, "+(x>%d)", k - 500);
    assert_true(first_value(sum.chars, &plane) == 501.0);
    free(sum.chars);

    char deep[204] = {0};
    memset(deep, '(', 101);
    deep[101] = '1';
    memset(deep + 102, ')', 101);
    struct error error;
    assert_null(formula_compile(deep, &plane, names, NULL, &error));
    assert_says(&error, "more than 100 deep");
    deep[202] = '\0';
    assert_true(first_value(deep + 1, &plane) == 1.0);
}

static void spellings_have_one_normal_form(void **state)
{
    (void)state;
    char *normal = formula_normalise(" 9.0D-1 * Sin( X ) ** 2.0");
    assert_string_equal(normal, "0.9*sin(x)^2");
    free(normal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_is_as_written),
        cmocka_unit_test(values_depend_only_on_their_place),
        cmocka_unit_test(a_branch_has_the_bits_of_its_formula_alone),
        cmocka_unit_test(missing_data_stay_missing),
        cmocka_unit_test(the_text_shows_what_is_used),
        cmocka_unit_test(a_point_holds_one_unit),
        cmocka_unit_test(distance_follows_the_sphere),
        cmocka_unit_test(bad_formulas_name_their_cause),
        cmocka_unit_test(long_and_deep_formulas_work_up_to_the_limits),
        cmocka_unit_test(spellings_have_one_normal_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
