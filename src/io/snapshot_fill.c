#include "io/snapshot_fill.h"

#include "base/world.h"
#include "io/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/vfs.h>

#define BLOCK_CELLS (INT64_C(1) << 20)
#define CELL_BYTES ((int64_t)sizeof(double))

/* By the type that statfs gives. */
static const uint32_t parallel_file_systems[] = {
    0x0bd00bd0, /* Lustre */
    0x47504653, /* GPFS */
    0x19830326, /* BeeGFS */
    0x00c36400, /* CephFS */
};

bool snapshot_may_fill_at_once(const char *folder)
{
    bool safe = world_node_size() == world_size();
    struct statfs system;
    if (!safe && statfs(folder, &system) == 0)
        for (int k = 0; k < COUNT_OF(parallel_file_systems); k++)
            safe = safe || (uint32_t)system.f_type == parallel_file_systems[k];
    return !world_any(!safe);
}

/* `array` is the offset of an array that is `nx` wide. */
static bool write_block(int file, int64_t array, int64_t nx, struct box block, const double *values)
{
    const int64_t start = array + (block.y0 * nx + block.x0) * CELL_BYTES;
    if (box_width(block) == nx) {
        const int64_t bytes = box_cells(block) * CELL_BYTES;
        if (!file_write_at(file, values, (size_t)bytes, start))
            return false;
        /* Only a hint, which sets the disk to work while the next block is copied. */
        (void)sync_file_range(file, start, bytes, SYNC_FILE_RANGE_WRITE);
        return true;
    }
    for (int64_t j = 0; j < box_height(block); j++)
        if (!file_write_at(file, values + j * box_width(block),
                           (size_t)(box_width(block) * CELL_BYTES), start + j * nx * CELL_BYTES))
            return false;
    return true;
}

static void compute_areas(const struct grid *grid, struct box block, double *areas)
{
    for (int64_t j = block.y0; j < block.y1; j++) {
        const double area = grid_area(grid, j);
        double *row = areas + box_index(block, block.x0, j);
        for (int64_t i = 0; i < box_width(block); i++)
            row[i] = area;
    }
}

/* A block is whole rows of the tile, or part of one, so it is contiguous in memory. */
static bool write_arrays(int file, const struct snapshot_part *part, double *areas)
{
    const int64_t nx = part->grid->cells[AXIS_X];
    const int64_t rows = max64(1, BLOCK_CELLS / box_width(part->tile));
    const int64_t blocks = box_blocks(part->tile, BLOCK_CELLS, rows);
    bool ok = true;
    for (int64_t b = 0; ok && b < blocks; b++) {
        const struct box block = box_block(part->tile, BLOCK_CELLS, rows, b);
        const int64_t first = box_index(part->tile, block.x0, block.y0);
        ok = write_block(file, part->offsets.values, nx, block, part->values + first);
        for (int k = 0; ok && k < MOST_SNAPSHOT_FIELDS && part->fields[k]; k++)
            ok = write_block(file, part->offsets.fields[k], nx, block, part->fields[k] + first);
    }
    for (int64_t b = 0; ok && b < blocks; b++) {
        const struct box block = box_block(part->tile, BLOCK_CELLS, rows, b);
        compute_areas(part->grid, block, areas);
        ok = write_block(file, part->offsets.area, nx, block, areas);
    }
    return ok;
}

bool snapshot_fill(const struct snapshot_part *part, struct error *error)
{
    double *areas = malloc(BLOCK_CELLS * sizeof(double));
    if (!areas)
        return error_set(error, "cannot write %s: out of memory", part->path);
    const int file = open(file_temporary(part->path).chars, O_WRONLY);
    const bool ok =
        file_finish(file, file >= 0 && write_arrays(file, part, areas), part->path, error);
    free(areas);
    return ok;
}
