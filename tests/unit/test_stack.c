#include "data_files.h"

#include "smooth/stack.h"

enum { TIMES = 50, LEVELS = 3, ROWS = 23, COLUMNS = 31, RANK = 4 };
#define VALUES (TIMES * LEVELS * ROWS * COLUMNS)
#define SMALL (32 << 10) /* bytes: room for a few maps, and blocks of 512 values */
#define AMPLE (64 << 20)

static const struct box band = {0, COLUMNS, 4, 21};

/* The axes are t, z, y and x, in any order. */
struct chunking {
    const char *order;
    size_t chunk[RANK]; /* zeros for a classic file */
    nc_type type;
};

static int position(const struct chunking *storage, char axis)
{
    return (int)(strchr(storage->order, axis) - storage->order) / 2;
}

/* Each cell of each map has its own number. That of an int needs more digits than a float has. */
static double number(const struct chunking *storage, size_t t, size_t z, int64_t y, int64_t x)
{
    const double index = (double)(((t * LEVELS + z) * ROWS + (size_t)y) * COLUMNS + (size_t)x);
    return storage->type == NC_INT ? 1e9 + index : index;
}

static void write_file(const struct chunking *storage)
{
    const char *const names[RANK] = {"t", "z", "y", "x"};
    const size_t lengths[RANK] = {TIMES, LEVELS, ROWS, COLUMNS};
    size_t length[RANK];
    int file = create_file(storage->chunk[0] ? NC_NETCDF4 : 0);
    for (int k = 0; k < RANK; k++) {
        add_dimension(file, names[k], lengths[k]);
        length[position(storage, *names[k])] = lengths[k];
    }
    int id = define_variable(file, "v", storage->type, storage->order);
    if (storage->chunk[0]) {
        OK(nc_def_var_chunking(file, id, NC_CHUNKED, storage->chunk));
        OK(nc_def_var_deflate(file, id, 0, 1, 1));
    }
    OK(nc_enddef(file));
    double *values = allocate(VALUES, sizeof *values);
    for (size_t at = 0; at < VALUES; at++) {
        size_t index[RANK];
        size_t rest = at;
        for (int k = RANK - 1; k >= 0; rest /= length[k--])
            index[k] = rest % length[k];
        values[at] =
            number(storage, index[position(storage, 't')], index[position(storage, 'z')],
                   (int64_t)index[position(storage, 'y')], (int64_t)index[position(storage, 'x')]);
    }
    OK(nc_put_var_double(file, id, values));
    OK(nc_close(file));
    free(values);
}

/* By this process so far, from any file. */
static double bytes_read(void)
{
    char line[64] = "";
    FILE *file = fopen("/proc/self/io", "r");
    if (!file) {
        skip();
        return 0.0;
    }
    assert_non_null(fgets(line, sizeof line, file));
    assert_int_equal(fclose(file), 0);
    return strtod(line + strlen("rchar:"), NULL);
}

struct outcome {
    double bytes_read, memory;
    bool used_scratch, missed_scratch;
};

static void check_map(const struct chunking *storage, const struct slice *slice,
                      const double *values, bool seen[TIMES][LEVELS])
{
    const size_t t = slice->start[position(storage, 't')];
    const size_t z = slice->start[position(storage, 'z')];
    assert_false(seen[t][z]);
    seen[t][z] = true;
    for (int64_t y = band.y0; y < band.y1; y++)
        for (int64_t x = band.x0; x < band.x1; x++)
            if (values[box_index(band, x, y)] != number(storage, t, z, y, x))
                fail_msg("%s: map %zu, %zu is wrong at %d, %d", storage->order, t, z, (int)x,
                         (int)y);
}

static struct outcome read_every_map(const struct chunking *storage, int64_t bytes,
                                     const char *beside)
{
    struct error error;
    struct input_variable variable;
    struct slice slice;
    struct stack stack;
    struct input_file file;
    (void)alone(); /* for its guard */
    assert_true(input_open((struct input_source){.path = path}, &file, &error));
    assert_true(input_find(file.id, "v", &variable, &error));
    const int horizontal[AXES] = {position(storage, 'x'), position(storage, 'y')};
    assert_true(slice_select_first(&slice, &variable, horizontal, &error));
    stack_open(&stack, &slice, (struct stack_setup){band, bytes, beside, 0.0, 1, NULL});
    const double before = bytes_read();
    bool seen[TIMES][LEVELS] = {0};
    int maps = 0;
    do {
        double values[ROWS * COLUMNS];
        float singles[ROWS * COLUMNS];
        const bool single = stack.value_bytes == sizeof(float);
        assert_true(stack_read(&stack, single ? (void *)singles : values, &error));
        for (int64_t k = 0; single && k < box_cells(band); k++)
            values[k] = singles[k];
        input_decode(&slice.encoding, values, box_cells(band), &slice.census.range);
        check_map(storage, &slice, values, seen);
        maps++;
    } while (stack_next(&stack));
    assert_int_equal(maps, TIMES * LEVELS);
    const struct outcome outcome = {bytes_read() - before, stack_bytes(&stack), stack.scratch >= 0,
                                    *stack.no_scratch.message != '\0'};
    stack_close(&stack);
    input_close(&file);
    return outcome;
}

static void every_map_comes_once_and_whole(void **state)
{
    (void)state;
    const struct chunking ways[] = {{"t z y x", {1, 1, ROWS, COLUMNS}, NC_FLOAT},
                                    {"t z y x", {TIMES, 1, 3, 5}, NC_FLOAT},
                                    {"t z y x", {7, 2, 10, 10}, NC_INT},
                                    {"t z y x", {TIMES, LEVELS, ROWS, COLUMNS}, NC_DOUBLE},
                                    {"x y z t", {4, 4, 2, 33}, NC_FLOAT},
                                    {"y x t z", {0}, NC_INT},
                                    {"z x t y", {0}, NC_FLOAT}};
    char *nowhere = text_format("%s/none/out.nc", folder);
    for (int k = 0; k < COUNT_OF(ways); k++) {
        write_file(&ways[k]);
        assert_false(read_every_map(&ways[k], AMPLE, path).used_scratch);
        const struct outcome small = read_every_map(&ways[k], SMALL, path);
        assert_int_equal(small.used_scratch, k > 0);
        assert_true(small.memory < 1.5 * SMALL);
        assert_int_equal(read_every_map(&ways[k], SMALL, nowhere).missed_scratch, k > 0);
    }
    free(nowhere);
}

static void chunks_that_span_all_times_are_read_once(void **state)
{
    (void)state;
    const struct chunking by_map = {"t z y x", {1, 1, ROWS, COLUMNS}, NC_FLOAT};
    const struct chunking by_series = {"t z y x", {TIMES, 1, 6, 8}, NC_FLOAT};
    const int64_t bytes = 2 * SMALL;
    write_file(&by_map);
    const double least = read_every_map(&by_map, bytes, path).bytes_read;
    write_file(&by_series);
    assert_true(read_every_map(&by_series, AMPLE, path).bytes_read < 1.5 * least);
    const struct outcome outcome = read_every_map(&by_series, bytes, path);
    const double from_scratch = (double)(sizeof(float) * TIMES * LEVELS) * (double)box_cells(band);
    assert_true(outcome.used_scratch);
    assert_true(outcome.bytes_read - from_scratch < 1.5 * least);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_map_comes_once_and_whole),
        cmocka_unit_test(chunks_that_span_all_times_are_read_once),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
