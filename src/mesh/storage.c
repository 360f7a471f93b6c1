#include "mesh/storage.h"

#include <inttypes.h>
#include <stdlib.h>

void storage_list_columns(struct storage *s, int64_t first)
{
    const int64_t nx = s->grid.cells[AXIS_X];
    s->cell_of = allocate((size_t)s->stored[AXIS_X], sizeof *s->cell_of);
    s->stored_of = allocate((size_t)nx, sizeof *s->stored_of);
    s->repeats = allocate((size_t)(s->stored[AXIS_X] - nx), sizeof *s->repeats);
    for (int64_t i = 0; i < s->stored[AXIS_X]; i++) {
        s->cell_of[i] = grid_wrap(&s->grid, AXIS_X, i - first);
        if (s->cell_of[i] == i - first)
            s->stored_of[i - first] = i;
        else
            s->repeats[s->repeat_count++] = (struct repeated_column){i, s->cell_of[i], 0.0};
    }
    storage_list_runs(s);
}

void storage_list_runs(struct storage *s)
{
    const int64_t last = s->stored[AXIS_X] - 1;
    s->run_of = allocate((size_t)last + 1, sizeof *s->run_of);
    for (int64_t i = last; i >= 0; i--) {
        const int64_t next = s->cell_of[i] + 1;
        const bool goes_on =
            i < last && next < s->grid.cells[AXIS_X] && s->stored_of[next] == i + 1;
        s->run_of[i] = goes_on ? s->run_of[i + 1] + 1 : 1;
    }
}

void storage_free(struct storage *s)
{
    free(s->cell_of);
    free(s->stored_of);
    free(s->run_of);
    free(s->repeats);
    *s = (struct storage){0};
}

struct cell storage_cell(const struct storage *s, int64_t i, int64_t j)
{
    struct cell cell = {s->cell_of[i], storage_row(s, j), false};
    if (cell.j >= s->grid.cells[AXIS_Y])
        (void)grid_cell(&s->grid, cell.i, cell.j, &cell);
    return cell;
}

static int64_t repeated_rows(const struct storage *s)
{
    return s->stored[AXIS_Y] - s->grid.cells[AXIS_Y];
}

bool storage_is_plain(const struct storage *s)
{
    return !s->descending && s->repeat_count == 0 && repeated_rows(s) == 0;
}

static struct box in_file_order(const struct storage *s, struct box box)
{
    const int64_t rows = s->stored[AXIS_Y];
    return s->descending ? (struct box){box.x0, box.x1, rows - box.y1, rows - box.y0} : box;
}

struct box storage_rows(const struct storage *s, struct box band)
{
    const int64_t end = band.y1 == s->grid.cells[AXIS_Y] ? s->stored[AXIS_Y] : band.y1;
    return in_file_order(s, (struct box){0, s->stored[AXIS_X], band.y0, end});
}

int64_t storage_last_rows(const struct storage *s)
{
    return max64(1, repeated_rows(s)) + fold_rows(s->grid.fold);
}

int storage_boxes(const struct storage *s, struct box tile, struct box boxes[MOST_STORED_BOXES])
{
    boxes[0] = tile;
    if (!s)
        return 1;
    const int64_t nx = s->grid.cells[AXIS_X], ny = s->grid.cells[AXIS_Y];
    const int64_t across = s->grid.fold.mirror + 1, up = 2 * ny - fold_rows(s->grid.fold);
    const struct box image = {across - tile.x1, across - tile.x0, max64(ny, up - tile.y1),
                              up - tile.y0};
    const struct box all = {0, s->stored[AXIS_X], 0, s->stored[AXIS_Y]};
    int count = 0;
    for (int k = 0; k < MOST_STORED_BOXES; k++) {
        const int64_t turn = k % 4 - 1;
        const struct box box =
            box_overlap(all, box_shift(k < 4 ? tile : image, s->stored_of[0] + turn * nx, 0));
        if (!box_is_empty(box))
            boxes[count++] = in_file_order(s, box);
    }
    return count;
}

static struct label with_repeated(int64_t count, const char *what)
{
    return count ? label_format(", with %" PRId64 " repeated %s%s", count, what,
                                count == 1 ? "" : "s")
                 : (struct label){""};
}

struct label storage_seam_text(const struct storage *s)
{
    return s->grid.periodic[AXIS_X]
               ? label_format("; periodic%s", with_repeated(s->repeat_count, "column").chars)
               : (struct label){""};
}

struct label storage_fold_text(const struct storage *s)
{
    if (!s->grid.fold.kind)
        return (struct label){""};
    return label_format("; tripolar fold %s%s",
                        fold_rows(s->grid.fold) ? "through the centres (T pivot)"
                                                : "along the edges (F pivot)",
                        with_repeated(repeated_rows(s), "row").chars);
}
