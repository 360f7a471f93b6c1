#include "data_files.h"

#include <hdf5.h>
#include <hdf5_hl.h>
#include <sys/stat.h>

#define H5_OK(call) assert_true((call) >= 0)

static const struct grid globe = {GEOMETRY_SPHERE, {4, 2},        {0, -90},
                                  {360, 90},       {true, false}, .radius = 1};
static const double map[] = {1, 2, 3, 4, 5, 6, 7, 8};
static const double flipped[] = {5, 6, 7, 8, 1, 2, 3, 4};
static const double longitudes[] = {45, 135, 225, 315};
static const double north_first[] = {45, -45};

static void add_array(hid_t place, const char *name, int rank, const hsize_t *shape,
                      const double *values)
{
    hid_t space = H5Screate_simple(rank, shape, NULL);
    hid_t array =
        H5Dcreate2(place, name, H5T_IEEE_F64LE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    assert_true(H5Dwrite(array, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    assert_true(H5Dclose(array) >= 0 && H5Sclose(space) >= 0);
}

static void plain_hdf5_spans_the_grid_or_uses_its_x_and_y(void **state)
{
    (void)state;
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t group = H5Gcreate2(file, "group", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    add_array(file, "bare", 2, (hsize_t[]){2, 4}, map);
    add_array(group, "square", 2, (hsize_t[]){2, 2}, map);
    add_array(group, "x", 1, (hsize_t[]){2}, NUMBERS(1, 3));
    add_array(group, "y", 1, (hsize_t[]){2}, NUMBERS(15, 5));
    assert_true(H5Gclose(group) >= 0 && H5Fclose(file) >= 0);
    expect_values(selection_for("bare"), &globe, 8, map);
    expect_grid("bare", (struct grid){.cells = {4, 2}, .to = {1, 1}}, true);
    expect_grid("group/square", (struct grid){.cells = {2, 2}, .to = {4, 20}}, true);
    expect_values(selection_for("group/square"), NULL, 4, NUMBERS(3, 4, 1, 2));
}

/* With the map "v" and the empty group "geo". */
static hid_t start_file(hid_t creation)
{
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, creation, H5P_DEFAULT);
    add_array(file, "v", 2, (hsize_t[]){2, 4}, map);
    H5_OK(H5Gclose(H5Gcreate2(file, "geo", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
    return file;
}

static void finish_and_expect_refusal(hid_t file, const char *cause)
{
    H5_OK(H5Fclose(file));
    expect_refusal(selection_for("v"), &globe, cause);
}

static void finish_and_expect(hid_t file, const double *expected)
{
    H5_OK(H5Fclose(file));
    expect_values(selection_for("v"), &globe, 8, expected);
}

static void matlab_has_a_user_block_and_vectors_with_two_axes(void **state)
{
    (void)state;
    hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    H5_OK(H5Pset_userblock(creation, 512));
    hid_t file = start_file(creation);
    H5_OK(H5Pclose(creation));
    add_array(file, "lon", 2, (hsize_t[]){4, 1}, longitudes);
    add_array(file, "lat", 2, (hsize_t[]){1, 2}, north_first);
    finish_and_expect(file, flipped);

    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    for (off_t length = status.st_size - 1; length >= 520; length -= 97) {
        assert_int_equal(truncate(path, length), 0);
        expect_refusal(selection_for("v"), NULL, "truncated");
    }
}

static void coordinates_in_another_group_must_be_listed(void **state)
{
    (void)state;
    hid_t file = start_file(H5P_DEFAULT);
    add_array(file, "geo/lon", 1, (hsize_t[]){4}, longitudes);
    add_array(file, "geo/lat", 1, (hsize_t[]){2}, north_first);
    finish_and_expect_refusal(file, "'geo/lon' and 'geo/lat' look like them");
    file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
    H5_OK(H5LTset_attribute_string(file, "v", "coordinates", "/geo/lat geo/lon"));
    finish_and_expect(file, flipped);
}

static void edges_are_not_passed_over_but_other_grids_are(void **state)
{
    (void)state;
    hid_t file = start_file(H5P_DEFAULT);
    add_array(file, "lon_edges", 1, (hsize_t[]){5}, NUMBERS(0, 90, 180, 270, 360));
    add_array(file, "lat_edges", 1, (hsize_t[]){3}, NUMBERS(90, 0, -90));
    finish_and_expect_refusal(file, "'lon_edges' and 'lat_edges' look like them");
    file = start_file(H5P_DEFAULT);
    add_array(file, "lon", 1, (hsize_t[]){8}, map);
    add_array(file, "lat", 1, (hsize_t[]){7}, map);
    finish_and_expect(file, map);
}

static void links_within_the_file_must_end(void **state)
{
    (void)state;
    hid_t file = start_file(H5P_DEFAULT);
    H5_OK(H5Lmove(file, "v", file, "geo/w", H5P_DEFAULT, H5P_DEFAULT));
    H5_OK(H5Lcreate_soft("/geo/w", file, "v", H5P_DEFAULT, H5P_DEFAULT));
    finish_and_expect(file, map);
    file = start_file(H5P_DEFAULT);
    H5_OK(H5Lcreate_soft("/gone", file, "geo/w", H5P_DEFAULT, H5P_DEFAULT));
    finish_and_expect_refusal(file, "'geo/w' is a link that leads nowhere");
    file = start_file(H5P_DEFAULT);
    H5_OK(H5Lcreate_soft("/geo", file, "geo/again", H5P_DEFAULT, H5P_DEFAULT));
    finish_and_expect_refusal(file, "a group contains itself");
    file = start_file(H5P_DEFAULT);
    H5_OK(H5Lcreate_hard(file, "/", file, "geo/up", H5P_DEFAULT, H5P_DEFAULT));
    finish_and_expect_refusal(file, "a group contains itself");
}

static void an_attribute_with_two_axes_is_named(void **state)
{
    (void)state;
    hid_t file = start_file(H5P_DEFAULT);
    add_array(file, "w", 1, (hsize_t[]){8}, map);
    hid_t space = H5Screate_simple(2, (hsize_t[]){2, 2}, NULL);
    H5_OK(H5Aclose(H5Acreate_by_name(file, "w", "matrix", H5T_IEEE_F64LE, space, H5P_DEFAULT,
                                     H5P_DEFAULT, H5P_DEFAULT)));
    H5_OK(H5Sclose(space));
    finish_and_expect_refusal(file, "the attribute matrix of 'w' has 2 axes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_hdf5_spans_the_grid_or_uses_its_x_and_y),
        cmocka_unit_test(matlab_has_a_user_block_and_vectors_with_two_axes),
        cmocka_unit_test(coordinates_in_another_group_must_be_listed),
        cmocka_unit_test(edges_are_not_passed_over_but_other_grids_are),
        cmocka_unit_test(links_within_the_file_must_end),
        cmocka_unit_test(an_attribute_with_two_axes_is_named),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
