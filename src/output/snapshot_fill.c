#include "output/snapshot_fill.h"

#include "core/collectives.h"
#include "system/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#define BLOCK_CELLS (INT64_C(1) << 21) /* the most in one write */
#define CELL_BYTES ((int64_t)sizeof(double))

/* On these, nodes may write one file at once. The numbers are the types that statfs gives. */
static const uint32_t parallel_file_systems[] = {
    0x0bd00bd0, /* Lustre */
    0x47504653, /* GPFS */
    0x19830326, /* BeeGFS */
    0x00c36400, /* CephFS */
};

bool snapshot_may_fill_at_once(const struct context *context, const char *folder)
{
    bool safe = context->node_size == context->size;
    struct statfs system;
    if (!safe && statfs(folder, &system) == 0)
        for (int k = 0; k < COUNT_OF(parallel_file_systems); k++)
            safe = safe || (uint32_t)system.f_type == parallel_file_systems[k];
    return !ranks_any(context, !safe);
}

/* Puts a block of an array into `room`, in rows that are `pitch` apart and padded with zeros. */
static void gather(const struct snapshot_part *part, int array, struct box block, int64_t pitch,
                   double *room)
{
    const int64_t width = box_width(block);
    for (int64_t j = block.y0; j < block.y1; j++, room += pitch) {
        const bool is_field = array < part->chunks->arrays - 1;
        if (part->storage) {
            for (int64_t i = block.x0; i < block.x1; i++) {
                const struct cell cell = storage_cell(part->storage, i, j);
                const int64_t at = box_index(part->tile, cell.i, cell.j);
                room[i - block.x0] = is_field ? part->fields[array][at]
                                     : storage_is_copy(part->storage, i, j) ? 0.0
                                                                            : part->areas[at];
            }
        } else if (is_field) {
            memcpy(room, part->fields[array] + box_index(part->tile, block.x0, j),
                   (size_t)(width * CELL_BYTES));
        } else {
            const double area = grid_area(part->grid, j);
            for (int64_t i = 0; i < width; i++)
                room[i] = area;
        }
        memset(room + width, 0, (size_t)((pitch - width) * CELL_BYTES));
    }
}

/* Writes what a box of the file has of one chunk. That takes a write for each row only if other
 * ranks have cells of the same rows. */
static bool write_chunk(int file, const struct snapshot_part *part, struct box box, int array,
                        int64_t index, double *room)
{
    const struct snapshot_chunks *chunks = part->chunks;
    const struct box chunk = box_block(chunks->all, chunks->width, chunks->height, index);
    const struct box own = box_overlap(chunk, box);
    if (box_is_empty(own))
        return true;
    const bool whole_rows = box_width(own) == box_width(chunk) && chunks->width <= BLOCK_CELLS;
    const int64_t rows = whole_rows ? BLOCK_CELLS / chunks->width : 1;
    for (int64_t b = 0; b < box_blocks(own, BLOCK_CELLS, rows); b++) {
        const struct box block = box_block(own, BLOCK_CELLS, rows, b);
        const int64_t pitch = whole_rows ? chunks->width : box_width(block);
        const int64_t bytes = pitch * box_height(block) * CELL_BYTES;
        const int64_t start =
            chunks->offsets[array * chunks->count + index] +
            ((block.y0 - chunk.y0) * chunks->width + block.x0 - chunk.x0) * CELL_BYTES;
        const bool in_place = !part->storage && array < chunks->arrays - 1 &&
                              pitch == box_width(part->tile) && pitch == box_width(block);
        if (!in_place)
            gather(part, array, block, pitch, room);
        if (!file_write_at(
                file,
                in_place ? part->fields[array] + box_index(part->tile, block.x0, block.y0) : room,
                (size_t)bytes, start))
            return false;
        /* Only a hint, which sets the disk to work while the next block is copied. */
        if (whole_rows)
            (void)sync_file_range(file, start, bytes, SYNC_FILE_RANGE_WRITE);
    }
    return true;
}

static bool write_arrays(int file, const struct snapshot_part *part, double *room)
{
    struct box boxes[MOST_STORED_BOXES];
    const int count = storage_boxes(part->storage, part->tile, boxes);
    bool ok = true;
    for (int array = 0; array < part->chunks->arrays; array++)
        for (int64_t index = 0; ok && index < part->chunks->count; index++)
            for (int b = 0; ok && b < count; b++)
                ok = write_chunk(file, part, boxes[b], array, index, room);
    return ok;
}

bool snapshot_fill(const struct snapshot_part *part, struct error *error)
{
    double *room = malloc(BLOCK_CELLS * sizeof(double));
    if (!room)
        return error_set(error, "cannot write %s: out of memory", part->path);
    const int file = open(file_temporary(part->path).chars, O_WRONLY | O_CLOEXEC);
    const bool ok =
        file_finish(file, file >= 0 && write_arrays(file, part, room), part->path, error);
    free(room);
    return ok;
}
