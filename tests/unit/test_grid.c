#include "mesh/grid.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define assert_close(value, expected) assert_true(fabs((value) / (expected)-1.0) < 1e-13)

static const struct grid plane = {GEOMETRY_PLANE, {10, 4},        {0, -1},
                                  {1, 1},         {false, false}, .radius = 0};
static const struct grid globe = {GEOMETRY_SPHERE, {36, 18},      {0, -90},
                                  {360, 90},       {true, false}, .radius = 2};
static const struct grid atlantic = {GEOMETRY_SPHERE, {9, 6},         {-70, 0},
                                     {20, 60},        {false, false}, .radius = 2};

static void edges_and_centres(void **state)
{
    (void)state;
    assert_int_equal(box_cells(grid_box(&plane)), 40);
    assert_true(grid_edge(&plane, AXIS_Y, 1) == -0.5);
    assert_true(grid_centre(&plane, AXIS_Y, 3) == 0.75);
    struct label place = grid_place(&atlantic, 0, 5);
    assert_string_equal(place.chars, "lon = -65, lat = 55");

    struct grid awkward = {GEOMETRY_PLANE, {3, 3},         {0.1, -0.7},
                           {0.3, 0.1},     {false, false}, .radius = 0};
    assert_true(grid_edge(&awkward, AXIS_X, 3) == 0.3);
    assert_true(grid_edge(&awkward, AXIS_Y, 3) == 0.1);
}

static void indices_wrap_only_on_periodic_axes(void **state)
{
    (void)state;
    assert_int_equal(grid_wrap(&globe, AXIS_X, -1), 35);
    assert_int_equal(grid_wrap(&globe, AXIS_X, -72), 0);
    assert_int_equal(grid_wrap(&globe, AXIS_X, 75), 3);
    assert_int_equal(grid_wrap(&globe, AXIS_Y, 17), 17);
    assert_int_equal(grid_wrap(&globe, AXIS_Y, 18), -1);
    assert_int_equal(grid_wrap(&globe, AXIS_Y, -1), -1);
}

static void a_point_on_an_edge_goes_east_or_north(void **state)
{
    (void)state;
    for (int i = 0; i < 10; i++) {
        assert_int_equal(grid_locate(&plane, AXIS_X, i / 10.0), i);
        assert_int_equal(grid_locate(&plane, AXIS_X, (i + 0.999) / 10.0), i);
    }
    assert_int_equal(grid_locate(&plane, AXIS_X, 1.0), 9);
    assert_int_equal(grid_locate(&globe, AXIS_Y, 90.0), 17);
    assert_int_equal(grid_locate(&plane, AXIS_X, 1.001), -1);
    assert_int_equal(grid_locate(&plane, AXIS_X, -0.001), -1);
    assert_int_equal(grid_locate(&plane, AXIS_X, NAN), -1);
    assert_int_equal(grid_locate(&globe, AXIS_X, INFINITY), -1);
}

static void longitudes_come_in_any_convention(void **state)
{
    (void)state;
    assert_int_equal(grid_locate(&globe, AXIS_X, -5.0), 35);
    assert_int_equal(grid_locate(&globe, AXIS_X, 360.0), 0);
    assert_int_equal(grid_locate(&atlantic, AXIS_X, 295.0), 0);
    assert_int_equal(grid_locate(&atlantic, AXIS_X, 380.0), 8);
    assert_int_equal(grid_locate(&atlantic, AXIS_X, 100.0), -1);
}

static void indices_pass_32_bits(void **state)
{
    (void)state;
    struct grid huge = plane;
    huge.cells[AXIS_X] = huge.cells[AXIS_Y] = INT32_MAX;
    const int64_t last = INT32_MAX - 1;
    assert_int_equal(box_index(grid_box(&huge), last, last), (int64_t)INT32_MAX * INT32_MAX - 1);
    assert_int_equal(grid_locate(&huge, AXIS_X, grid_centre(&huge, AXIS_X, last)), last);
}

static void distances(void **state)
{
    (void)state;
    assert_close(grid_distance(&plane, 1, 1, 4, -3), 5.0);
    assert_close(grid_distance(&globe, 123, 0, 0, 90), M_PI);
    assert_close(grid_distance(&globe, 0, 0, 180, 0), 2 * M_PI);
    assert_close(grid_distance(&globe, 175, 0, -175, 0), M_PI / 9);
    assert_close(grid_distance(&globe, 0, 60, 180, 60), 2 * M_PI / 3);
    assert_true(grid_distance(&globe, -20, 40, 340, 40) == 0.0);
}

static void cells_cover_the_surface(void **state)
{
    (void)state;
    assert_close(grid_area(&plane, 2), 0.05);
    double surface = 0.0;
    for (int row = 0; row < 18; row++)
        surface += 36 * grid_area(&globe, row);
    assert_close(surface, 16 * M_PI);
    assert_close(grid_area(&atlantic, 0), 4 * M_PI / 18 * sin(M_PI / 18));
}

static void faces_shrink_towards_the_poles(void **state)
{
    (void)state;
    assert_close(grid_west_face(&plane, 0).length, 0.5);
    assert_close(grid_west_face(&plane, 0).ratio, 5.0);
    assert_close(grid_south_face(&plane, 4).length, 0.1);
    assert_close(grid_south_face(&plane, 4).ratio, 0.2);

    assert_close(grid_west_face(&atlantic, 4).length, M_PI / 9);
    assert_close(grid_west_face(&atlantic, 4).ratio, M_SQRT2);
    assert_close(grid_south_face(&atlantic, 6).length, M_PI / 18);
    assert_close(grid_south_face(&atlantic, 6).ratio, 0.5);
    assert_true(grid_south_face(&globe, 0).ratio == 0.0);
    assert_true(grid_south_face(&globe, 18).length == 0.0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edges_and_centres),
        cmocka_unit_test(indices_wrap_only_on_periodic_axes),
        cmocka_unit_test(a_point_on_an_edge_goes_east_or_north),
        cmocka_unit_test(longitudes_come_in_any_convention),
        cmocka_unit_test(indices_pass_32_bits),
        cmocka_unit_test(distances),
        cmocka_unit_test(cells_cover_the_surface),
        cmocka_unit_test(faces_shrink_towards_the_poles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
