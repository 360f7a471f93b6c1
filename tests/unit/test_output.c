/* Checkpoints and snapshots in a process that never starts MPI, and that uses HDF5 itself. */
#include "data_files.h"
#include "output/checkpoint.h"
#include "output/h5_writer.h"
#include "output/json.h"
#include "output/snapshot_check.h"
#include "output/snapshot_fill.h"
#include "system/files.h"

#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>

enum { NX = 3, NY = 2 };
static const double map[NX * NY] = {1, NAN, 3, 4, 5, -0.0};
static const struct box tile = {0, NX, 0, NY};
static const struct grid sphere = {.geometry = GEOMETRY_SPHERE,
                                   .cells = {NX, NY},
                                   .from = {0.1, -90},
                                   .to = {360.1, 80},
                                   .radius = 6.371e6};
static const struct grid plane = {.geometry = GEOMETRY_PLANE, .cells = {NX, NY}, .to = {1, 0.7}};

static int errors_printed;

static herr_t count_error(hid_t stack, void *count)
{
    (void)stack;
    ++*(int *)count;
    return 0;
}

static int be_a_host(void **state)
{
    (void)alone();
    return H5Eset_auto2(H5E_DEFAULT, count_error, &errors_printed) < 0 ? -1 : make_folder(state);
}

static void expect_no_trace(int files)
{
    H5E_auto2_t print = NULL;
    void *data = NULL;
    int started = 1;
    assert_true(H5Eget_auto2(H5E_DEFAULT, &print, &data) >= 0);
    assert_true(print == count_error && data == &errors_printed);
    assert_int_equal(errors_printed, 0);
    assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
    assert_int_equal(MPI_Initialized(&started), MPI_SUCCESS);
    assert_false(started);
    DIR *listing = opendir(folder);
    assert_non_null(listing);
    int found = -2; /* "." and ".." */
    while (readdir(listing))
        found++;
    assert_int_equal(closedir(listing), 0);
    assert_int_equal(found, files);
}

static const char *fetch_map(const void *closure, int index, double *values)
{
    (void)closure, (void)index;
    memcpy(values, map, sizeof map);
    return "sums";
}

static bool write_checkpoint(const char *to, struct error *error)
{
    struct label checksum = checksum_text(checksum_cells(0, map, (int64_t)NX * NY));
    struct checkpoint_header header = {.integer = {NX, NY, 7, 1}};
    for (int k = 0; k < CHECKPOINT_TEXTS; k++)
        header.text[k] = k == CHECKPOINT_STATE_CHECKSUM ? checksum.chars : "u";
    return checkpoint_write(alone(), to, header, tile, map,
                            (struct checkpoint_arrays){1, fetch_map, NULL}, error);
}

static void expect_unwritten(const char *to, const char *cause)
{
    struct error error = {""};
    if (write_checkpoint(to, &error) || !strstr(error.message, cause) || !strstr(error.message, to))
        fail_msg("expected a refusal with '%s', got '%s'", cause, error.message);
}

static void a_checkpoint_is_written_or_refused_without_a_trace(void **state)
{
    (void)state;
    struct error error;
    assert_int_equal(mpi_file_trial(alone(), folder, &error), TRIAL_PASSED);
    assert_true(write_checkpoint(path, &error));
    expect_unwritten(folder, "it is a folder");
    char *nowhere = text_format("%s/no/such.h5", folder);
    expect_unwritten(nowhere, "No such file");
    free(nowhere);

    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    for (rlim_t bytes = 0; bytes <= 2000; bytes += 500) {
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, limit.rlim_max}), 0);
        const bool written = write_checkpoint(path, &error);
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
        assert_false(written);
        assert_non_null(strstr(error.message, "File too large"));
    }

    struct checkpoint_header header;
    double values[NX * NY];
    assert_int_equal(checkpoint_read_header(alone(), path, &header, &error), CHECKPOINT_WHOLE);
    assert_true(checkpoint_read_state(alone(), path, &header, tile, values, &error));
    assert_memory_equal(values, map, sizeof map);
    checkpoint_header_free(&header);
    assert_false(snapshot_is_whole(path, &error));
    /* This is the first call into libnetcdf, which turns off HDF5's printing. */
    expect_refusal(selection_for("v"), NULL, "no variable 'v'");
    assert_int_equal(truncate(path, 1000), 0);
    assert_int_equal(checkpoint_peek(path, &header, &error), CHECKPOINT_DAMAGED);
    expect_no_trace(1);
}

static void a_failure_leaves_no_file_open_or_behind(void **state)
{
    (void)state;
    static struct guard guard;
    static const struct snapshot clashing = {.grid = &plane, .variable = "time", .settings = ""};
    file_remove(path);
    guard_enter(&guard, (struct failure_handler){0});
    if (!setjmp(guard.point))
        snapshot_create(alone(), path, &clashing, (int64_t[]){1, 1});
    guard_leave(&guard);
    assert_non_null(strstr(guard.cause.message, "H5Dcreate2"));
    expect_no_trace(0);
}

static void read_attributes(struct json *json, int file, int id)
{
    int count = 0;
    OK(nc_inq_varnatts(file, id, &count));
    json_open(json, "attributes", '{');
    for (int k = 0; k < count; k++) {
        char name[NC_MAX_NAME + 1];
        char text[200] = "";
        double number = 0.0;
        nc_type type = NC_NAT;
        OK(nc_inq_attname(file, id, k, name));
        OK(nc_inq_atttype(file, id, name, &type));
        OK(type == NC_CHAR ? nc_get_att_text(file, id, name, text)
                           : nc_get_att_double(file, id, name, &number));
        json_open(json, name, '{');
        json_string(json, "type",
                    type == NC_INT64    ? "int64"
                    : type == NC_DOUBLE ? "float64"
                                        : "text");
        if (type == NC_CHAR)
            json_string(json, "value", text);
        else
            json_number(json, "value", number);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void read_variable(struct json *json, int file, int id)
{
    char name[NC_MAX_NAME + 1];
    int dimensions[3];
    int rank = 0;
    nc_type type = NC_NAT;
    OK(nc_inq_var(file, id, name, &type, &rank, dimensions, NULL));
    const bool by_row = strcmp(name, "cell_area") == 0;
    json_open(json, name, '{');
    json_open(json, "dimensions", '[');
    size_t count = 1;
    for (int k = 0; k < rank; k++) {
        size_t length = 0;
        OK(nc_inq_dim(file, dimensions[k], name, &length));
        json_string(json, NULL, name);
        count *= length;
    }
    json_close(json, ']');
    json_string(json, "type", type == NC_DOUBLE ? "float64" : "another");
    read_attributes(json, file, id);
    double values[2 * NX * NY];
    OK(nc_get_var_double(file, id, values));
    if (rank < 3) {
        json_open(json, by_row ? "row_values" : "values", '[');
        for (size_t k = 0; k < count; k += by_row ? NX : 1)
            json_number(json, NULL, values[k]);
        json_close(json, ']');
    }
    json_close(json, '}');
}

/* The description of the file, from what libnetcdf finds in it. */
static char *read_description(void)
{
    int file = 0;
    int dimensions = 0;
    int variables = 0;
    OK(nc_open(path, NC_NOWRITE, &file));
    OK(nc_inq(file, &dimensions, &variables, NULL, NULL));
    struct json json = json_start(1);
    json_open(&json, "dimensions", '{');
    for (int k = 0; k < dimensions; k++) {
        char name[NC_MAX_NAME + 1];
        size_t length = 0;
        OK(nc_inq_dim(file, k, name, &length));
        json_integer(&json, name, (int64_t)length);
    }
    json_close(&json, '}');
    json_open(&json, "variables", '{');
    for (int id = 0; id < variables; id++)
        read_variable(&json, file, id);
    json_close(&json, '}');
    read_attributes(&json, file, NC_GLOBAL);
    OK(nc_close(file));
    return json_finish(&json);
}

static void the_description_agrees_with_the_file(void **state)
{
    (void)state;
    const struct snapshot snapshots[] = {
        {.grid = &plane, .variable = "u", .settings = "a = \"b\"\n", .seconds = 1e-9 / 3},
        {.grid = &sphere,
         .variable = "temperature",
         .units = "degC",
         .parent = "old",
         .settings = "c",
         .step = 12,
         .start_year = 1850,
         .seconds = 1e7,
         .start_seconds = 5,
         .year = 1850.3,
         .has_bounds = true,
         .averaged_seconds = 1e6,
         .field_count = 3,
         .fields = {{"a", "A", "1", map}, {"b", "B", "W", map}, {"c", "C", "K", map}}}};
    for (const struct snapshot *s = snapshots; s < snapshots + COUNT_OF(snapshots); s++) {
        struct error error;
        const struct snapshot_chunks chunks = snapshot_create(alone(), path, s, (int64_t[]){1, 1});
        const struct snapshot_part part = {path, &chunks, s->grid, tile,
                                           .fields = {map, map, map, map}};
        assert_true(snapshot_fill(&part, &error) && file_publish(path, &error));
        free(chunks.offsets);
        assert_int_equal(snapshot_compare(alone(), path, s, tile, map, &error), SNAPSHOT_SAME);
        expect_no_trace(1);
        char *described = snapshot_describe(s);
        char *found = read_description();
        errors_printed = 0; /* libnetcdf may have met some while the test used it */
        assert_string_equal(described, found);
        free(described);
        free(found);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_checkpoint_is_written_or_refused_without_a_trace),
        cmocka_unit_test(a_failure_leaves_no_file_open_or_behind),
        cmocka_unit_test(the_description_agrees_with_the_file),
    };
    return cmocka_run_group_tests(tests, be_a_host, remove_folder);
}
