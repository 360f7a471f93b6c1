#include "data_files.h"

#include <sys/stat.h>

static const double map[] = {1, 2, 3, 4, 5, 6};

/* Neither variable fills a whole number of 4-byte words. */
static void write_records(int format, int record_variables)
{
    int file = create_file(format);
    add_dimension(file, "time", NC_UNLIMITED);
    add_dimension(file, "y", 2);
    add_dimension(file, "x", 3);
    add_text(file, NC_GLOBAL, "title", "records");
    int fixed = define_variable(file, "fixed", NC_SHORT, "y x");
    add_text(file, fixed, "units", "K");
    int ids[2];
    for (int k = 0; k < record_variables; k++)
        ids[k] = define_variable(file, k ? "b" : "a", k ? NC_SHORT : NC_BYTE, "time y x");
    OK(nc_enddef(file));
    OK(nc_put_var_double(file, fixed, map));
    for (size_t time = 0; time < 3; time++)
        for (int k = 0; k < record_variables; k++)
            OK(nc_put_vara_double(file, ids[k], (size_t[]){time, 0, 0}, (size_t[]){1, 2, 3}, map));
    OK(nc_close(file));
}

static void whole_files_are_read_and_truncated_ones_refused(void **state)
{
    (void)state;
    const int formats[] = {0, NC_64BIT_OFFSET, NC_64BIT_DATA, NC_NETCDF4};
    for (int k = 0; k < COUNT_OF(formats); k++)
        for (int record_variables = 0; record_variables <= 2; record_variables++) {
            write_records(formats[k], record_variables);
            expect_values(setting_for("fixed"), NULL, 6, map);
            struct stat status;
            assert_int_equal(stat(path, &status), 0);
            off_t step = formats[k] == NC_NETCDF4 ? 997 : 1;
            /* The last two bytes may be padding. */
            for (off_t length = status.st_size - 3; length >= 1; length -= step) {
                assert_int_equal(truncate(path, length), 0);
                expect_refusal(setting_for("fixed"), NULL, "truncated");
            }
        }
}

static void only_local_data_files_are_opened(void **state)
{
    (void)state;
    struct data_setting setting = setting_for("v");
    setting.path = "file:///no/such/data.nc";
    expect_refusal(setting, NULL, "not a URL");
    setting.path = "no-such-file.nc";
    expect_refusal(setting, NULL, "No such file");
    setting.path = folder;
    expect_refusal(setting, NULL, "folder");
    setting.path = text_format("%s/pipe", folder);
    assert_int_equal(mkfifo(setting.path, 0600), 0);
    expect_refusal(setting, NULL, "not a regular file");
    assert_int_equal(unlink(setting.path), 0);
    free(setting.path);
}

static void a_backslash_never_leads_to_another_file(void **state)
{
    (void)state;
    write_records(0, 0);
    struct data_setting setting = setting_for("fixed");
    setting.path = text_format("%s/.\\data.nc", folder);
    assert_int_equal(link(path, setting.path), 0);
    expect_refusal(setting, NULL, "backslash");
    assert_int_equal(unlink(setting.path), 0);
    free(setting.path);
}

static void other_downloads_are_told_by_their_start(void **state)
{
    (void)state;
    const char *const starts[][2] = {{"", "empty"},
                                     {"\211HD", "truncated"},
                                     {"1 2 3\n", "not a netCDF or HDF5 file"},
                                     {"<html>404 Not Found</html>\n", "web page"},
                                     {"\037\213\010", "gzip; unpack it"},
                                     {"GRIB2", "cdo -f nc copy"}};
    for (int k = 0; k < COUNT_OF(starts); k++) {
        FILE *file = fopen(path, "w");
        assert_non_null(file);
        assert_true(fputs(starts[k][0], file) >= 0);
        assert_int_equal(fclose(file), 0);
        expect_refusal(setting_for("v"), NULL, starts[k][1]);
    }
}

static void variables_are_found_in_groups_and_listed(void **state)
{
    (void)state;
    int file = create_file(NC_NETCDF4);
    int group = 0;
    add_axis(file, "y", "m", 2, NUMBERS(1, 0));
    add_axis(file, "x", "m", 3, NUMBERS(0, 1, 2));
    add_variable(file, "salt", NC_FLOAT, "y x", map);
    OK(nc_def_grp(file, "ocean", &group));
    add_variable(group, "sst", NC_FLOAT, "y x", map);
    OK(nc_close(file));
    expect_values(setting_for("ocean/sst"), NULL, 6, NUMBERS(4, 5, 6, 1, 2, 3));
    expect_values(setting_for("/ocean/sst"), NULL, 6, NUMBERS(4, 5, 6, 1, 2, 3));
    expect_refusal(setting_for("wind"), NULL, "no variable 'wind'; the file has salt, ocean/sst");
    expect_refusal(setting_for("slat"), NULL, "did you mean 'salt'?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_files_are_read_and_truncated_ones_refused),
        cmocka_unit_test(only_local_data_files_are_opened),
        cmocka_unit_test(a_backslash_never_leads_to_another_file),
        cmocka_unit_test(other_downloads_are_told_by_their_start),
        cmocka_unit_test(variables_are_found_in_groups_and_listed),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
