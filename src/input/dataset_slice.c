#include "input/dataset_slice.h"

#include "input/input_pieces.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_CACHE_BYTES (256.0 * 1024 * 1024)
#define SMALL_MAP_BYTES (16.0 * 1024 * 1024)
#define CACHE_SLOTS 10007 /* a prime, as HDF5 advises */

bool slice_is_horizontal(const struct slice *slice, int position)
{
    return position == slice->position[AXIS_X] || position == slice->position[AXIS_Y];
}

static bool needs_index(const struct slice *slice, int position)
{
    return !slice_is_horizontal(slice, position) && position != slice->time_position &&
           slice->variable.length[position] > 1;
}

/* "'time' (length 12)", or in plain HDF5 "at position 1 of 3 (length 12)" */
static struct label axis_text(const struct input_variable *variable, int position)
{
    if (!input_axis_is_named(variable, position))
        return label_format("at position %d of %d (length %" PRId64 ")", position + 1,
                            variable->rank, variable->length[position]);
    char name[NC_MAX_NAME + 1];
    NETCDF_CHECK(nc_inq_dimname(variable->group, variable->dimension[position], name));
    return label_format("'%.60s' (length %" PRId64 ")", name, variable->length[position]);
}

static void report_index_count(const struct slice *slice, int given, struct error *error)
{
    const struct input_variable *variable = &slice->variable;
    struct text axes = {0};
    struct text example = {0};
    for (int k = 0; k < variable->rank; k++)
        if (needs_index(slice, k)) {
            text_add(&axes, "%s%s", axes.length ? " and one for the axis " : "",
                     axis_text(variable, k).chars);
            text_add(&example, "[0]");
        }
    if (axes.length == 0)
        error_write(error, "'%s' takes no index, but has %d", variable->name, given);
    else
        error_write(error, "'%s' needs an index for the axis %s, as in %s%s, but has %d%s",
                    variable->name, axes.chars, variable->name, example.chars, given,
                    slice->time_position < 0
                        ? "; to follow a time axis instead, add 'timed' or 'cyclic'"
                        : "");
    free(text_take(&axes));
    free(text_take(&example));
}

static bool check_not_empty(const struct input_variable *variable, struct error *error)
{
    for (int k = 0; k < variable->rank; k++)
        if (variable->length[k] == 0)
            return error_set(error, "'%s' holds no values: the axis %s is empty", variable->name,
                             axis_text(variable, k).chars);
    return true;
}

/* Axes of length 1 may all have an index too. */
static bool apply_indices(struct slice *slice, const struct data_selection *selection,
                          struct error *error)
{
    const struct input_variable *variable = &slice->variable;
    int needed = 0;
    for (int k = 0; k < variable->rank; k++)
        needed += needs_index(slice, k);
    bool for_all = selection->index_count == variable->rank - AXES - (slice->time_position >= 0);
    if (!for_all && selection->index_count != needed) {
        report_index_count(slice, selection->index_count, error);
        return false;
    }
    for (int k = 0, used = 0; k < variable->rank; k++) {
        if (for_all ? slice_is_horizontal(slice, k) || k == slice->time_position
                    : !needs_index(slice, k))
            continue;
        int64_t index = selection->indices[used++];
        if (index < 0 || index >= variable->length[k])
            return error_set(error,
                             "index %" PRId64 " is beyond the axis %s of '%s'; indices start at 0",
                             index, axis_text(variable, k).chars, variable->name);
        slice->start[k] = (size_t)index;
    }
    return true;
}

double slice_chunk_bytes(const struct slice *slice)
{
    const struct input_variable *variable = &slice->variable;
    int storage = NC_CONTIGUOUS;
    size_t chunk[INPUT_MAX_RANK];
    NETCDF_CHECK(nc_inq_var_chunking(variable->group, variable->id, &storage, chunk));
    if (storage != NC_CHUNKED)
        return 0.0;
    size_t value_bytes = 0;
    NETCDF_CHECK(nc_inq_type(variable->group, variable->type, NULL, &value_bytes));
    double bytes = (double)value_bytes;
    for (int k = 0; k < variable->rank; k++)
        bytes *= (double)chunk[k];
    return bytes;
}

static void set_cache(const struct slice *slice, double chunks)
{
    const double one = slice_chunk_bytes(slice);
    const double bytes = fmax(one, fmin(chunks * one, MOST_CACHE_BYTES));
    if (bytes > 0.0)
        NETCDF_CHECK(nc_set_var_chunk_cache(slice->variable.group, slice->variable.id,
                                            (size_t)bytes, CACHE_SLOTS, 0.0F));
}

void slice_rest(const struct slice *slice)
{
    if (slice_chunk_bytes(slice) > 0.0)
        NETCDF_CHECK(nc_set_var_chunk_cache(slice->variable.group, slice->variable.id, 1, 1, 0.0F));
}

bool slice_select_first(struct slice *slice, const struct input_variable *variable,
                        const int position[AXES], struct error *error)
{
    *slice = (struct slice){.variable = *variable,
                            .position = {position[AXIS_X], position[AXIS_Y]},
                            .time_position = -1};
    if (!encoding_read(variable, &slice->encoding, error) || !check_not_empty(variable, error))
        return false;
    set_cache(slice, 1.0);
    return true;
}

bool slice_select(struct slice *slice, const struct input_variable *variable,
                  const int position[AXES], int time_position,
                  const struct data_selection *selection, struct error *error)
{
    if (!slice_select_first(slice, variable, position, error))
        return false;
    slice->time_position = time_position;
    /* A walk moves up the rows and never returns, so two rows of chunks are enough. Set-up makes
     * three walks, so a small map is kept whole. */
    size_t chunk[INPUT_MAX_RANK];
    const int x = position[AXIS_X];
    const int y = position[AXIS_Y];
    if (input_chunk_shape(variable, chunk)) {
        const double across = (double)ceil_div(variable->length[x], (int64_t)chunk[x]);
        const double all = across * (double)ceil_div(variable->length[y], (int64_t)chunk[y]);
        set_cache(slice, all * slice_chunk_bytes(slice) <= SMALL_MAP_BYTES ? all : 2.0 * across);
    }
    return apply_indices(slice, selection, error);
}

double slice_count(const struct slice *slice)
{
    double count = 1.0;
    for (int k = 0; k < slice->variable.rank; k++)
        if (needs_index(slice, k))
            count *= (double)slice->variable.length[k];
    return count;
}

char *slice_place(const struct slice *slice, const size_t *start)
{
    struct text text = {0};
    for (int k = 0; k < slice->variable.rank; k++)
        if (needs_index(slice, k)) {
            char name[NC_MAX_NAME + 1];
            NETCDF_CHECK(nc_inq_dimname(slice->variable.group, slice->variable.dimension[k], name));
            text_add(&text, "%s%s %zu", text.length ? ", " : "", name, start[k]);
        }
    return text_take(&text);
}

static bool read_stored(const struct slice *slice, struct box box, double *values, int64_t pitch,
                        struct error *error)
{
    int x = slice->position[AXIS_X];
    int y = slice->position[AXIS_Y];
    int64_t width = box_width(box);
    int64_t height = box_height(box);
    size_t start[INPUT_MAX_RANK];
    size_t count[INPUT_MAX_RANK];
    for (int k = 0; k < slice->variable.rank; k++) {
        start[k] = k == x ? (size_t)box.x0 : k == y ? (size_t)box.y0 : slice->start[k];
        count[k] = (size_t)(k == x ? width : k == y ? height : 1);
    }
    if (y < x && pitch == width)
        return input_read(&slice->variable, &slice->encoding, start, count, values, error);

    double *block = reallocate(NULL, (size_t)box_cells(box), sizeof *block);
    bool ok = input_read(&slice->variable, &slice->encoding, start, count, block, error);
    for (int64_t j = 0; ok && y < x && j < height; j++)
        memcpy(values + j * pitch, block + j * width, (size_t)width * sizeof *block);
    for (int64_t j = 0; ok && y > x && j < height; j++)
        for (int64_t i = 0; i < width; i++)
            values[j * pitch + i] = block[i * height + j];
    free(block);
    return ok;
}

bool slice_read(struct slice *slice, struct box box, double *values, int64_t pitch,
                struct error *error)
{
    if (!read_stored(slice, box, values, pitch, error))
        return false;
#pragma omp parallel if (box_cells(box) > 65536)
    {
        struct range_count range = {0};
#pragma omp for nowait
        for (int64_t j = 0; j < box_height(box); j++)
            input_decode(&slice->encoding, values + j * pitch, box_width(box), &range);
#pragma omp critical(range_count)
        range_count_merge(&slice->census.range, range);
    }
    return true;
}
