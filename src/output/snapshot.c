#include "output/snapshot.h"

#include "core/collectives.h"
#include "mesh/tile.h"
#include "output/h5_writer.h"
#include "output/snapshot_layout.h"
#include "system/files.h"

#include <hdf5_hl.h>
#include <inttypes.h>
#include <stdlib.h>

#define BLOCK_CELLS (INT64_C(1) << 16)
/* A tile has a few chunks, within these limits. Larger ones are slow to read a point from, and
 * smaller ones give rank 0 more to lay out. */
#define CHUNKS_PER_TILE 4
#define LEAST_CHUNK_CELLS (INT64_C(1) << 19)
#define MOST_CHUNK_CELLS (INT64_C(1) << 23)
/* By this name netCDF knows a dimension that has no variable. It ends with the length. */
#define PLACEHOLDER_NAME "This is a netCDF dimension but not a netCDF variable.%10" PRId64

static void put_attributes(const struct h5_writer *w, const struct snapshot_layout *layout,
                           const hid_t *datasets, int after)
{
    for (int k = 0; k < layout->attribute_count; k++) {
        const struct snapshot_attribute *attribute = &layout->attributes[k];
        if (attribute->after != after)
            continue;
        const hid_t owner =
            attribute->owner == SNAPSHOT_ROOT ? w->file.id : datasets[attribute->owner];
        if (attribute->type == ATTRIBUTE_TEXT)
            h5_put_text(w, owner, attribute->name, attribute->text);
        else if (attribute->type == ATTRIBUTE_INTEGER)
            h5_put_integer(w, owner, attribute->name, attribute->integer);
        else if (attribute->count > 1)
            h5_put_numbers(w, owner, attribute->name, attribute->numbers, attribute->count);
        else
            h5_put_number(w, owner, attribute->name, attribute->number);
    }
}

static void put_values(const struct h5_writer *w, const struct snapshot_layout *layout,
                       const struct snapshot_variable *variable, hid_t dataset)
{
    const struct box extent = snapshot_extent(layout, variable);
    const int64_t rows = max64(1, BLOCK_CELLS / box_width(extent));
    double *values = allocate((size_t)min64(BLOCK_CELLS, box_cells(extent)), sizeof *values);
    for (int64_t b = 0; b < box_blocks(extent, BLOCK_CELLS, rows); b++) {
        const struct box block = box_block(extent, BLOCK_CELLS, rows, b);
        for (int64_t j = block.y0; j < block.y1; j++)
            for (int64_t i = block.x0; i < block.x1; i++)
                values[box_index(block, i, j)] = snapshot_value(layout, variable, i, j);
        h5_write_box(w, dataset, block, values);
    }
    free(values);
}

/* Equal chunks waste the least on padding. */
static int64_t even_share(int64_t cells, int64_t most)
{
    return ceil_div(cells, ceil_div(cells, max64(1, most)));
}

static struct snapshot_chunks plan_chunks(const struct snapshot *snapshot,
                                          const int64_t layout[AXES])
{
    const struct storage *storage = snapshot_storage(snapshot);
    const int64_t *stored = storage ? storage->stored : snapshot->grid->cells;
    const struct grid *grid = &(struct grid){.cells = {stored[AXIS_X], stored[AXIS_Y]}};
    const int64_t share = box_cells(tile_of(grid, layout, 0).cells) / CHUNKS_PER_TILE;
    const int64_t cells = max64(LEAST_CHUNK_CELLS, min64(share, MOST_CHUNK_CELLS));
    const int64_t common = layout_common_width(grid->cells[AXIS_X], layout[AXIS_X]);
    struct snapshot_chunks chunks = {
        .width = even_share(common ? common : grid->cells[AXIS_X], MOST_CHUNK_CELLS),
        .arrays = snapshot->field_count + 2,
        .all = grid_box(grid)};
    chunks.height = even_share(grid->cells[AXIS_Y], cells / chunks.width);
    chunks.count = box_blocks(grid_box(grid), chunks.width, chunks.height);
    chunks.offsets = allocate((size_t)(chunks.arrays * chunks.count), sizeof *chunks.offsets);
    return chunks;
}

/* Time is unlimited, so that ncrcat joins snapshots, and HDF5 allows that only with chunks. */
static hid_t define_variable(const struct h5_writer *w, const struct snapshot_layout *layout,
                             const struct snapshot_variable *v,
                             const struct snapshot_chunks *chunks)
{
    const bool large = v->content >= CONTENT_AREA;
    struct h5_shape shape = {.rank = v->rank,
                             .unlimited = v->rank && v->dimensions[0] == DIMENSION_TIME,
                             .single = v->kept && v->kept->single};
    for (int d = 0; d < v->rank; d++) {
        shape.lengths[d] = layout->lengths[v->dimensions[d]];
        if (large || shape.unlimited)
            shape.chunk[d] = v->dimensions[d] == DIMENSION_X   ? chunks->width
                             : v->dimensions[d] == DIMENSION_Y ? chunks->height
                                                               : shape.lengths[d];
    }
    return h5_dataset(w, v->name, shape, v->content == CONTENT_FIELD);
}

/* The datasets stay open until the file is closed. */
static void put_layout(struct h5_writer *w, const struct snapshot_layout *layout,
                       struct snapshot_chunks *chunks)
{
    hid_t datasets[MOST_SNAPSHOT_VARIABLES] = {0};
    hid_t scales[DIMENSIONS] = {0};
    put_attributes(w, layout, datasets, SNAPSHOT_ROOT);
    for (int k = 0; k < layout->variable_count; k++) {
        const struct snapshot_variable *v = &layout->variables[k];
        datasets[k] = define_variable(w, layout, v, chunks);
        if (v->rank == 1) {
            scales[v->dimensions[0]] = datasets[k];
            H5_CHECK(
                w, H5DSset_scale(
                       datasets[k],
                       v->content == CONTENT_PLACEHOLDER
                           ? label_format(PLACEHOLDER_NAME, layout->lengths[v->dimensions[0]]).chars
                           : v->name));
        }
        put_attributes(w, layout, datasets, k);
        for (int d = 0; v->rank > 1 && d < v->rank; d++)
            H5_CHECK(w, H5DSattach_scale(datasets[k], scales[v->dimensions[d]], (unsigned)d));
        const int array = v->content == CONTENT_AREA ? chunks->arrays - 1 : v->field + 1;
        if (v->kept)
            h5_write_whole(w, datasets[k], v->kept->values);
        else if (v->content < CONTENT_AREA)
            put_values(w, layout, v, datasets[k]);
        else
            h5_allot_chunks(w, datasets[k], snapshot_extent(layout, v), chunks->width,
                            chunks->height, chunks->offsets + array * chunks->count);
    }
}

struct snapshot_chunks snapshot_create(const struct context *context, const char *path,
                                       const struct snapshot *snapshot, const int64_t tiles[AXES])
{
    struct snapshot_chunks chunks = plan_chunks(snapshot, tiles);
    struct cleanup cleanup;
    cleanup_push(&cleanup, free, chunks.offsets);
    if (context->rank == 0) {
        struct snapshot_layout layout;
        struct h5_writer w;
        struct error error;
        const struct temporary_name temporary = file_temporary(path);
        snapshot_lay_out(&layout, snapshot);
        if (h5_create(&w, path, temporary.chars, true))
            put_layout(&w, &layout, &chunks);
        if (!h5_finish(&w, &error))
            fail("%s", error.message);
    }
    ranks_broadcast(context, chunks.offsets,
                    (size_t)(chunks.arrays * chunks.count) * sizeof *chunks.offsets, 0);
    cleanup_pop(&cleanup);
    return chunks;
}
