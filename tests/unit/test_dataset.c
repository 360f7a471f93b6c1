#include "data_files.h"
#include "tests/unit/alone.h"

static const struct grid globe = {GEOMETRY_SPHERE, {4, 2},        {0, -90},
                                  {360, 90},       {true, false}, .radius = 1};
static const double map[] = {1, 2, 3, 4, 5, 6, 7, 8};
static const double longitudes[] = {45, 135, 225, 315};
static const double latitudes[] = {-45, 45};

static int start_globe(void)
{
    int file = create_file(NC_NETCDF4);
    add_axis(file, "lat", "degrees_north", 2, latitudes);
    add_axis(file, "lon", "degrees_east", 4, longitudes);
    return file;
}

static void axes_are_found_by_each_attribute_in_any_order(void **state)
{
    (void)state;
    const char *const ways[][3] = {{"units", "degree_E", "degreesN"},
                                   {"standard_name", "longitude", "latitude"},
                                   {"axis", "X", "Y"}};
    for (int k = 0; k < COUNT_OF(ways); k++) {
        int file = create_file(NC_NETCDF4);
        add_dimension(file, "i", 4);
        add_dimension(file, "j", 2);
        add_text(file, add_variable(file, "p", NC_FLOAT, "i", NUMBERS(135, 45, -45, -135)),
                 ways[k][0], ways[k][1]);
        add_text(file, add_variable(file, "q", NC_FLOAT, "j", NUMBERS(45, -45)), ways[k][0],
                 ways[k][2]);
        add_variable(file, "v", NC_INT, "i j", NUMBERS(6, 2, 5, 1, 8, 4, 7, 3));
        OK(nc_close(file));
        expect_values(selection_for("v"), &globe, 8, map);
    }
}

static void indices_pick_a_slice(void **state)
{
    (void)state;
    int file = start_globe();
    add_dimension(file, "time", 2);
    add_dimension(file, "depth", 1);
    add_variable(file, "v", NC_FLOAT, "time depth lat lon",
                 NUMBERS(0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8));
    add_variable(file, "flat", NC_FLOAT, "lat lon", map);
    OK(nc_close(file));
    struct data_selection selection = selection_for("v");
    expect_refusal(selection, NULL, "needs an index for the axis 'time' (length 2)");
    selection.indices[0] = 1;
    for (selection.index_count = 1; selection.index_count <= 2; selection.index_count++)
        expect_values(selection, NULL, 8, map);
    selection.index_count = 1;
    selection.indices[0] = 2;
    expect_refusal(selection, NULL, "index 2 is beyond the axis 'time' (length 2)");
    selection.variable = "flat";
    expect_refusal(selection, NULL, "takes no index");
}

static void majority_and_fill_apply(void **state)
{
    (void)state;
    int file = start_globe();
    add_variable(file, "v", NC_FLOAT, "lat lon", NUMBERS(1, 5, NAN, NAN, 5, 5, NAN, 2));
    OK(nc_close(file));
    struct grid halves = globe;
    halves.cells[AXIS_X] = 2;
    halves.cells[AXIS_Y] = 1;
    struct data_selection selection = selection_for("v");
    selection.majority = true;
    expect_values(selection, &halves, 2, NUMBERS(5, NAN));
    selection.has_fill = true;
    selection.fill = -3;
    expect_values(selection, &halves, 2, NUMBERS(5, -3));
}

static void add_bounded_axis(int file, const struct grid *grid, enum axis axis)
{
    bool sphere = grid->geometry == GEOMETRY_SPHERE;
    const char *name = axis == AXIS_X ? "x" : "y";
    const char *units = axis == AXIS_X ? "degrees_east" : "degrees_north";
    double centres[8];
    double bounds[8][2];
    for (int64_t k = 0; k < grid->cells[axis]; k++) {
        centres[k] = grid_centre(grid, axis, k);
        bounds[k][0] = grid_edge(grid, axis, k);
        bounds[k][1] = grid_edge(grid, axis, k + 1);
    }
    struct label bounds_name = label_format("%s_bnds", name);
    int id = add_axis(file, name, sphere ? units : "m", (size_t)grid->cells[axis], centres);
    add_text(file, id, "bounds", bounds_name.chars);
    add_variable(file, bounds_name.chars, NC_DOUBLE, label_format("%s nv", name).chars, bounds[0]);
}

static void snapshots_come_back_on_their_grid(void **state)
{
    (void)state;
    const struct grid grids[] = {
        {.geometry = GEOMETRY_PLANE, .cells = {7, 1}, .from = {-0.1, 1e9}, .to = {M_PI, 1e9 + 0.3}},
        {.geometry = GEOMETRY_SPHERE, .cells = {7, 1}, .from = {-20.1, -75}, .to = {339.9, 75}},
        {.geometry = GEOMETRY_SPHERE, .cells = {1, 7}, .from = {0, -90}, .to = {360, 90}}};
    const double values[] = {0.1, NAN, 1e-310, -1e308, 1.0 / 3.0, 0, 7};
    for (int k = 0; k < COUNT_OF(grids); k++) {
        int file = create_file(NC_NETCDF4);
        add_dimension(file, "nv", 2);
        add_axis(file, "time", "days since 2000-01-01", 1, NUMBERS(0));
        add_bounded_axis(file, &grids[k], AXIS_X);
        add_bounded_axis(file, &grids[k], AXIS_Y);
        int id = define_variable(file, "v", NC_DOUBLE, "time y x");
        OK(nc_def_var_fill(file, id, NC_FILL, NUMBERS(NAN)));
        OK(nc_def_var_deflate(file, id, 1, 1, 1));
        OK(nc_put_var_double(file, id, values));
        OK(nc_close(file));
        expect_grid("v", grids[k], true);
        expect_values(selection_for("v"), &grids[k], 7, values);
    }
}

static void rows_on_the_poles_give_the_nearest_grid(void **state)
{
    (void)state;
    int file = create_file(NC_NETCDF4);
    add_axis(file, "lat", NULL, 3, NUMBERS(90, 0, -90));
    add_axis(file, "lon", NULL, 5, NUMBERS(45, 135, 225, 315, 405));
    define_variable(file, "v", NC_FLOAT, "lat lon");
    OK(nc_close(file));
    expect_grid("v", globe, false);
}

static void geometries_mix_only_in_degrees(void **state)
{
    (void)state;
    int file = start_globe();
    add_variable(file, "round", NC_FLOAT, "lat lon", map);
    add_axis(file, "y", "km", 2, NUMBERS(0.5, 1.5));
    add_axis(file, "x", "km", 4, NUMBERS(0.5, 1.5, 2.5, 3.5));
    add_variable(file, "flat", NC_FLOAT, "y x", map);
    OK(nc_close(file));
    struct grid plane = globe;
    plane.geometry = GEOMETRY_PLANE;
    expect_values(selection_for("round"), &plane, 8, map);
    expect_refusal(selection_for("round"), &(struct grid){.cells = {4, 2}, .to = {1, 1}},
                   "grid.geometry = sphere");
    expect_refusal(selection_for("flat"), &globe, "in metres");
    expect_grid("flat", (struct grid){.cells = {4, 2}, .to = {4000, 2000}}, true);
}

static void other_grids_are_refused_by_name(void **state)
{
    (void)state;
    int file = start_globe();
    add_dimension(file, "j", 2);
    add_dimension(file, "i", 4);
    add_text(file, add_variable(file, "tlon", NC_FLOAT, "j i", map), "units", "degrees_east");
    add_variable(file, "curved", NC_FLOAT, "j i", map);
    add_text(file, add_variable(file, "geolat", NC_FLOAT, "lat lon", map), "units", "degrees_N");
    add_text(file, add_variable(file, "tripolar", NC_FLOAT, "lat lon", map), "coordinates",
             "geolat");
    add_dimension(file, "cell", 8);
    add_variable(file, "longitude", NC_FLOAT, "cell", map);
    add_variable(file, "latitude", NC_FLOAT, "cell", map);
    add_variable(file, "scattered", NC_FLOAT, "cell", map);
    add_axis(file, "rlat", "degrees", 2, map);
    add_axis(file, "rlon", "degrees", 4, map);
    add_variable(file, "rotated", NC_FLOAT, "rlat rlon", map);
    add_axis(file, "t", "days since 2000-01-01", 4, map);
    add_variable(file, "section", NC_FLOAT, "t lat", map);
    OK(nc_close(file));
    expect_refusal(selection_for("curved"), NULL, "curvilinear");
    expect_refusal(selection_for("tripolar"), NULL, "curvilinear");
    expect_refusal(selection_for("scattered"), NULL, "unstructured");
    expect_refusal(selection_for("rotated"), NULL, "rotated pole");
    expect_refusal(selection_for("section"), NULL, "no longitude or x axis");
    expect_refusal(selection_for("t"), NULL, "not a map");
}

static uint64_t fingerprint(const char *variable, int parts)
{
    struct error error;
    struct data_selection selection = selection_for(variable);
    struct dataset *dataset = dataset_open(alone(), &selection, &error);
    assert_non_null(dataset);
    uint64_t total = 0;
    for (int part = 0; part < parts; part++) {
        uint64_t sum = 0;
        assert_true(dataset_fingerprint(dataset, part, parts, &sum, &error));
        total += sum;
    }
    dataset_close(dataset);
    return total;
}

static void the_fingerprint_sees_values_and_axes_but_not_parts(void **state)
{
    (void)state;
    int file = start_globe();
    add_axis(file, "latitude", NULL, 2, NUMBERS(-40, 40));
    add_variable(file, "v", NC_FLOAT, "lat lon", map);
    add_variable(file, "copy", NC_SHORT, "lon lat", NUMBERS(1, 5, 2, 6, 3, 7, 4, 8));
    add_variable(file, "swapped", NC_FLOAT, "lat lon", NUMBERS(1, 2, 3, 4, 5, 6, 8, 7));
    add_variable(file, "moved", NC_FLOAT, "latitude lon", map);
    OK(nc_close(file));
    uint64_t whole = fingerprint("v", 1);
    for (int parts = 1; parts <= 5; parts++)
        assert_true(fingerprint("copy", parts) == whole);
    assert_true(fingerprint("swapped", 1) != whole);
    assert_true(fingerprint("moved", 1) != whole);
}

/* Checkpoints of format 1 hold these sums. If one changes, their runs no longer restart. */
static void the_fingerprint_is_that_of_format_1(void **state)
{
    (void)state;
    int file = start_globe();
    add_variable(file, "globe", NC_FLOAT, "lat lon", map);
    add_axis(file, "y", NULL, 2, NUMBERS(15, 5));
    add_axis(file, "x", NULL, 4, NUMBERS(5, 15, 25, 35));
    add_dimension(file, "nv", 2);
    add_variable(file, "y_bounds", NC_FLOAT, "y nv", NUMBERS(20, 10, 10, 0));
    int y = 0;
    OK(nc_inq_varid(file, "y", &y));
    add_text(file, y, "bounds", "y_bounds");
    add_variable(file, "plane", NC_SHORT, "x y", map);
    OK(nc_close(file));
    assert_int_equal(fingerprint("globe", 1), UINT64_C(0xd93dcb7ad1847dc8));
    assert_int_equal(fingerprint("plane", 1), UINT64_C(0x92494a7509ee0821));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(axes_are_found_by_each_attribute_in_any_order),
        cmocka_unit_test(indices_pick_a_slice),
        cmocka_unit_test(majority_and_fill_apply),
        cmocka_unit_test(snapshots_come_back_on_their_grid),
        cmocka_unit_test(rows_on_the_poles_give_the_nearest_grid),
        cmocka_unit_test(geometries_mix_only_in_degrees),
        cmocka_unit_test(other_grids_are_refused_by_name),
        cmocka_unit_test(the_fingerprint_sees_values_and_axes_but_not_parts),
        cmocka_unit_test(the_fingerprint_is_that_of_format_1),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
