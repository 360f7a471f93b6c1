#include "output/snapshot_check.h"

#include "core/collectives.h"
#include "output/h5_heap.h"
#include "output/h5_reader.h"
#include "output/snapshot_layout.h"

#include <fcntl.h>
#include <hdf5_hl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK_CELLS (INT64_C(1) << 18)

bool snapshot_opens(const char *path, struct error *error)
{
    struct h5_file file;
    const bool opens = h5_file_open(&file, path, O_RDONLY, error);
    h5_file_end(&file);
    return opens;
}

static herr_t read_attribute(hid_t object, const char *name, const H5A_info_t *info, void *unused)
{
    (void)info;
    (void)unused;
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    h5_let_go(attribute);
    return attribute < 0 ? -1 : 0;
}

/* netCDF does not open a file in which a dimension has lost its scale. */
static herr_t pass_scale(hid_t dataset, unsigned dimension, hid_t scale, void *unused)
{
    (void)dataset;
    (void)dimension;
    (void)scale;
    (void)unused;
    return 0;
}

static herr_t read_variable(hid_t file, const char *name, const H5L_info_t *info, void *unused)
{
    (void)info;
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    int rank = 0;
    bool ok =
        dataset >= 0 && H5LTget_dataset_ndims(file, name, &rank) >= 0 &&
        H5Aiterate2(dataset, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, read_attribute, unused) >= 0;
    for (unsigned k = 0; ok && rank > 1 && k < (unsigned)rank; k++)
        ok = H5DSiterate_scales(dataset, k, NULL, pass_scale, unused) >= 0;
    h5_let_go(dataset);
    return ok ? 0 : -1;
}

/* As h5_file_open, but false unless all of the metadata can be read. */
static bool open_whole(struct h5_file *file, const char *path, struct error *error)
{
    if (!h5_file_open(file, path, O_RDONLY, error))
        return false;
    return (h5_heap_is_sound(path) &&
            H5Aiterate2(file->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, read_attribute, NULL) >= 0 &&
            H5Literate(file->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, read_variable, NULL) >= 0 &&
            H5Aexists(file->id, "averaged_seconds") > 0) ||
           error_set(error, "its variables or attributes cannot be read");
}

bool snapshot_is_whole(const char *path, struct error *error)
{
    struct h5_file file;
    const bool whole = open_whole(&file, path, error);
    h5_file_end(&file);
    return whole;
}

char *snapshot_settings(const char *path, int64_t *step, struct error *error)
{
    struct h5_file file;
    char *settings = NULL;
    if (open_whole(&file, path, error) &&
        h5_get_attribute(file.id, "step", H5T_NATIVE_INT64, step, error))
        settings = h5_get_text(file.id, "settings", SIZE_MAX, error);
    h5_file_end(&file);
    return settings;
}

static enum snapshot_match compare_metadata(const char *path, const struct snapshot *s,
                                            struct error *error)
{
    struct h5_file file;
    double averaged = 0.0;
    int64_t step = 0;
    enum snapshot_match match = SNAPSHOT_DAMAGED;
    if (open_whole(&file, path, error) &&
        h5_get_attribute(file.id, "step", H5T_NATIVE_INT64, &step, error) &&
        h5_get_attribute(file.id, "averaged_seconds", H5T_NATIVE_DOUBLE, &averaged, error))
        match = step != s->step                   ? SNAPSHOT_OTHER_VALUES
                : averaged != s->averaged_seconds ? SNAPSHOT_OTHER_OUTPUT
                                                  : SNAPSHOT_SAME;
    for (int k = 0; match == SNAPSHOT_SAME && k < s->field_count; k++)
        if (H5Lexists(file.id, s->fields[k].name, H5P_DEFAULT) <= 0)
            match = SNAPSHOT_OTHER_OUTPUT;
    h5_file_end(&file);
    return match;
}

/* What a box of one variable should hold. */
struct expected_values {
    const struct snapshot_layout *layout;
    const struct snapshot_variable *variable;
    struct box box;
    const double *field; /* over the tile; NULL if the layout knows the values */
    struct box tile;
};

static bool row_is_same(const struct expected_values *e, struct box block, int64_t j,
                        const double *found)
{
    const struct storage *storage = snapshot_storage(e->layout->snapshot);
    if (e->field && !storage)
        return memcmp(found, e->field + box_index(e->box, block.x0, j),
                      (size_t)box_width(block) * sizeof(double)) == 0;
    for (int64_t i = block.x0; e->field && i < block.x1; i++) {
        const struct cell cell = storage_cell(storage, i, j);
        const double right = e->field[box_index(e->tile, cell.i, cell.j)];
        if (isnan(right) ? !isnan(found[i - block.x0]) : found[i - block.x0] != right)
            return false;
    }
    if (e->field)
        return true;
    /* Another maths library may round the geometry otherwise, but not the time. */
    const double tolerance = e->variable->dimensions[0] == DIMENSION_TIME ? 0.0 : 1e-12;
    bool same = true;
    for (int64_t i = block.x0; same && i < block.x1; i++) {
        const double right = snapshot_value(e->layout, e->variable, i, j);
        same = fabs(found[i - block.x0] - right) <= tolerance * fabs(right);
    }
    return same;
}

static bool holds(hid_t file, const struct expected_values *e, double *room)
{
    const hid_t dataset = H5Dopen2(file, e->variable->name, H5P_DEFAULT);
    const int64_t rows = max64(1, BLOCK_CELLS / box_width(e->box));
    bool same = dataset >= 0;
    for (int64_t b = 0; same && b < box_blocks(e->box, BLOCK_CELLS, rows); b++) {
        const struct box block = box_block(e->box, BLOCK_CELLS, rows, b);
        same = h5_read_box(dataset, block, room);
        for (int64_t j = block.y0; same && j < block.y1; j++)
            same = row_is_same(e, block, j, room + box_index(block, block.x0, j));
    }
    h5_let_go(dataset);
    return same;
}

/* Each rank checks its tile of the large arrays, and rank 0 also the coordinates, but for those
 * that come from a file. An instant may have been written with bounds in time or without. */
static bool holds_values(const struct context *context, const char *path, const struct snapshot *s,
                         struct box tile, const double *values)
{
    struct snapshot_layout layout;
    struct h5_file file;
    struct error unreadable;
    snapshot_lay_out(&layout, s);
    double *room = reallocate(NULL, BLOCK_CELLS, sizeof(double));
    struct box boxes[MOST_STORED_BOXES];
    const int count = storage_boxes(snapshot_storage(s), tile, boxes);
    bool same = h5_file_open(&file, path, O_RDONLY, &unreadable);
    for (int k = 0; same && k < layout.variable_count; k++) {
        const struct snapshot_variable *v = &layout.variables[k];
        if (v->kept || (v->content == CONTENT_AREA && snapshot_storage(s)))
            continue;
        const bool large = v->content >= CONTENT_AREA;
        struct expected_values e = {&layout, v, snapshot_extent(&layout, v), NULL, tile};
        if (v->content == CONTENT_FIELD)
            e.field = v->field < 0 ? values : s->fields[v->field].values;
        const bool optional = v->content == CONTENT_PLACEHOLDER ||
                              (v->content == CONTENT_TIME_BOUNDS && s->averaged_seconds == 0.0);
        if (!large && context->rank == 0 && !optional)
            same = holds(file.id, &e, room);
        for (int b = 0; large && same && b < count; b++) {
            e.box = boxes[b];
            same = holds(file.id, &e, room);
        }
    }
    h5_file_end(&file);
    free(room);
    return same;
}

enum snapshot_match snapshot_compare(const struct context *context, const char *path,
                                     const struct snapshot *snapshot, struct box tile,
                                     const double *values, struct error *error)
{
    enum snapshot_match match =
        context->rank == 0 ? compare_metadata(path, snapshot, error) : SNAPSHOT_SAME;
    ranks_broadcast(context, &match, sizeof match, 0);
    if (match == SNAPSHOT_SAME &&
        ranks_any(context, !holds_values(context, path, snapshot, tile, values)))
        return SNAPSHOT_OTHER_VALUES;
    return match;
}
