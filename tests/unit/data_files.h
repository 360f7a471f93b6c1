/* Small netCDF files for the tests of reading. A test program has one, in a temporary folder. */
#ifndef HALOCLINE_TESTS_DATA_FILES_H
#define HALOCLINE_TESTS_DATA_FILES_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "input/dataset.h"
#include "tests/unit/alone.h"

#include <cmocka.h>
#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OK(call) assert_int_equal((call), NC_NOERR)
#define NUMBERS(...) ((const double[]){__VA_ARGS__})

static char *folder;
static char *path;

static inline int make_folder(void **state)
{
    (void)state;
    const char *temporary = getenv("TMPDIR");
    folder = text_format("%s/halocline-data-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(folder))
        return -1;
    path = text_format("%s/data.nc", folder);
    return 0;
}

static inline int remove_folder(void **state)
{
    (void)state;
    int status = unlink(path) == 0 ? rmdir(folder) : -1;
    free(path);
    free(folder);
    return status;
}

static inline int create_file(int format)
{
    int file = 0;
    OK(nc_create(path, NC_CLOBBER | format, &file));
    return file;
}

static inline void add_dimension(int file, const char *name, size_t length)
{
    int id = 0;
    OK(nc_def_dim(file, name, length, &id));
}

/* `dimensions` are names with blanks between them. */
static inline int define_variable(int file, const char *name, nc_type type, const char *dimensions)
{
    int ids[8];
    int rank = 0;
    int id = 0;
    char *names = text_copy(dimensions);
    for (char *word = strtok(names, " "); word; word = strtok(NULL, " "))
        OK(nc_inq_dimid(file, word, &ids[rank++]));
    free(names);
    OK(nc_def_var(file, name, type, rank, ids, &id));
    return id;
}

/* This and add_axis are for netCDF-4 files, which need no nc_enddef. */
static inline int add_variable(int file, const char *name, nc_type type, const char *dimensions,
                               const double *values)
{
    int id = define_variable(file, name, type, dimensions);
    OK(nc_put_var_double(file, id, values));
    return id;
}

static inline void add_text(int file, int id, const char *name, const char *text)
{
    OK(nc_put_att_text(file, id, name, strlen(text), text));
}

static inline int add_axis(int file, const char *name, const char *units, size_t count,
                           const double *centres)
{
    add_dimension(file, name, count);
    int id = add_variable(file, name, NC_DOUBLE, name, centres);
    if (units)
        add_text(file, id, "units", units);
    return id;
}

static inline struct data_selection selection_for(const char *variable)
{
    return (struct data_selection){.path = path, .variable = (char *)variable};
}

/* All cells of `grid`, or of the data's own if that is NULL. NULL if refused; the caller frees it.
 */
static inline double *read_all(struct data_selection selection, const struct grid *grid,
                               struct error *error)
{
    struct dataset *dataset = dataset_open(alone(), &selection, error);
    if (!dataset)
        return NULL;
    struct grid own;
    bool exact = false;
    assert_true(dataset_grid(dataset, &own, &exact, error));
    grid = grid ? grid : &own;
    int64_t nx = grid->cells[AXIS_X];
    int64_t ny = grid->cells[AXIS_Y];
    int64_t *index = allocate((size_t)max64(nx, ny), sizeof *index);
    for (int64_t k = 0; k < max64(nx, ny); k++)
        index[k] = k;
    double *values = allocate((size_t)(nx * ny), sizeof *values);
    if (!dataset_remap(
            dataset, grid,
            &(struct window){.box = {0, nx, 0, ny}, .wall = SIDES, .column = index, .row = index},
            values, error)) {
        free(values);
        values = NULL;
    }
    free(index);
    dataset_close(dataset);
    return values;
}

static inline void expect_values(struct data_selection selection, const struct grid *grid,
                                 int count, const double *expected)
{
    struct error error = {0};
    double *values = read_all(selection, grid, &error);
    if (!values)
        fail_msg("%s", error.message);
    for (int k = 0; values && k < count; k++)
        if (values[k] != expected[k] && !(isnan(values[k]) && isnan(expected[k])))
            fail_msg("cell %d is %.17g, not %.17g", k, values[k], expected[k]);
    free(values);
}

static inline void expect_grid(const char *variable, struct grid expected, bool expected_exact)
{
    struct error error;
    struct data_selection selection = selection_for(variable);
    struct dataset *dataset = dataset_open(alone(), &selection, &error);
    assert_non_null(dataset);
    struct grid grid;
    bool exact = false;
    assert_true(dataset_grid(dataset, &grid, &exact, &error));
    dataset_close(dataset);
    assert_int_equal(exact, expected_exact);
    assert_int_equal(grid.geometry, expected.geometry);
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        assert_int_equal(grid.cells[axis], expected.cells[axis]);
        assert_true(grid.from[axis] == expected.from[axis] && grid.to[axis] == expected.to[axis]);
    }
}

static inline void expect_refusal(struct data_selection selection, const struct grid *grid,
                                  const char *cause)
{
    struct error error = {0};
    double *values = read_all(selection, grid, &error);
    bool refused = values == NULL;
    free(values);
    if (!refused || !strstr(error.message, cause) || !strstr(error.message, selection.path))
        fail_msg("expected a refusal with '%s', got '%s'", cause, error.message);
}

#endif
