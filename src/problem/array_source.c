#include "problem/array_source.h"

#include "core/hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct spread_array {
    struct source source;
    const struct context *context;
    const struct grid *grid;
    struct array_part part;
    struct box held; /* what was prepared; it may wrap around a periodic grid */
    double *values;
    uint8_t *given; /* whether some rank has given that cell; only while preparing */
};

/* What one rank has and wants. */
struct demand {
    struct box has, wants;
    bool needs_others;
};

/* Cells of the grid, and how far from there they lie in the box that wants them. */
struct piece {
    struct box cells;
    int64_t dx, dy;
};

static int64_t periods_below(int64_t index, int64_t period)
{
    return index < 0 ? -ceil_div(-index, period) : index / period;
}

/* The wanted box meets one copy of the grid for each period that it reaches into. Gives the
 * index-th of those meetings, which may be empty, and is false after the last. */
static bool piece_of(const struct grid *grid, struct box has, struct box wants, int64_t index,
                     struct piece *piece)
{
    const int64_t nx = grid->cells[AXIS_X];
    const int64_t ny = grid->cells[AXIS_Y];
    const struct box periods = {periods_below(wants.x0, nx), periods_below(wants.x1 - 1, nx) + 1,
                                periods_below(wants.y0, ny), periods_below(wants.y1 - 1, ny) + 1};
    if (box_is_empty(wants) || index >= box_cells(periods))
        return false;
    const struct box period = box_block(periods, 1, 1, index);
    *piece = (struct piece){.dx = period.x0 * nx, .dy = period.y0 * ny};
    piece->cells = box_overlap(has, box_shift(wants, -piece->dx, -piece->dy));
    return true;
}

static const double *own_cells(const struct spread_array *a, struct box cells)
{
    return a->part.values + (cells.y0 - a->part.box.y0) * a->part.pitch + cells.x0 - a->part.box.x0;
}

static MPI_Datatype rows_type(struct box cells, int64_t pitch)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_CHECK(MPI_Type_create_hvector((int)box_height(cells), (int)box_width(cells),
                                      pitch * (MPI_Aint)sizeof(double), MPI_DOUBLE, &type));
    MPI_CHECK(MPI_Type_commit(&type));
    return type;
}

/* Takes what `rank` has of the held box. */
static void receive_from(struct spread_array *a, int rank, struct box has)
{
    const int64_t pitch = box_width(a->held);
    struct piece piece;
    for (int64_t k = 0; piece_of(a->grid, has, a->held, k, &piece); k++) {
        const struct box cells = piece.cells;
        if (box_is_empty(cells))
            continue;
        const int64_t first = box_index(a->held, cells.x0 + piece.dx, cells.y0 + piece.dy);
        for (int64_t j = 0; j < box_height(cells); j++) {
            memset(a->given + first + j * pitch, 1, (size_t)box_width(cells));
            if (rank == a->context->rank)
                memcpy(a->values + first + j * pitch, own_cells(a, cells) + j * a->part.pitch,
                       (size_t)box_width(cells) * sizeof(double));
        }
        if (rank == a->context->rank)
            continue;
        MPI_Datatype type = rows_type(cells, pitch);
        MPI_CHECK(
            MPI_Recv(a->values + first, 1, type, rank, 0, a->context->comm, MPI_STATUS_IGNORE));
        MPI_CHECK(MPI_Type_free(&type));
    }
}

/* Parts may overlap, so they are received one after the other, once all are on their way. */
static void redistribute(struct spread_array *a, const struct demand *each)
{
    const struct context *context = a->context;
    const struct demand own = each[context->rank];
    MPI_Request *sends = NULL;
    int count = 0;
    struct piece piece;
    for (int rank = 0; rank < context->size; rank++)
        for (int64_t k = 0; rank != context->rank && each[rank].needs_others &&
                            piece_of(a->grid, own.has, each[rank].wants, k, &piece);
             k++) {
            if (box_is_empty(piece.cells))
                continue;
            MPI_Datatype type = rows_type(piece.cells, a->part.pitch);
            sends = reallocate(sends, (size_t)count + 1, sizeof(MPI_Request));
            MPI_CHECK(MPI_Isend(own_cells(a, piece.cells), 1, type, rank, 0, context->comm,
                                &sends[count++]));
            MPI_CHECK(MPI_Type_free(&type));
        }
    for (int rank = 0; rank < context->size; rank++)
        if (rank == context->rank || own.needs_others)
            receive_from(a, rank, each[rank].has);
    if (count)
        MPI_CHECK(MPI_Waitall(count, sends, MPI_STATUSES_IGNORE));
    free(sends);
}

static void release(struct source *source)
{
    struct spread_array *a = (struct spread_array *)source;
    free(a->values);
    a->values = NULL;
}

static bool prepare(struct source *source, struct box box, struct error *error)
{
    struct spread_array *a = (struct spread_array *)source;
    const struct box all = grid_box(a->grid);
    if (a->grid->fold.kind)
        box = grid_rows_under(a->grid, box);
    if (!ranks_any(a->context, !a->values || !box_equals(a->held, box)) && a->values)
        return true; /* several formulas use it */
    release(source);
    a->held = box;
    a->values = allocate((size_t)box_cells(box), sizeof(double));
    a->given = allocate((size_t)box_cells(box), 1);
    const struct box has = box_overlap(a->part.box, all);
    const struct demand own = {has, box, box_cells(has) < box_cells(all)};
    struct demand *each = ranks_gather(a->context, &own, sizeof own);
    redistribute(a, each);
    free(each);

    const uint8_t *gap = memchr(a->given, 0, (size_t)box_cells(box));
    if (gap) {
        const struct box cell = box_block(box, 1, 1, gap - a->given);
        const int64_t i = cell.x0 - periods_below(cell.x0, all.x1) * all.x1;
        const int64_t j = cell.y0 - periods_below(cell.y0, all.y1) * all.y1;
        error_write(error, "no rank gives cell (%lld, %lld) of the grid, which has %lld x %lld",
                    (long long)i, (long long)j, (long long)all.x1, (long long)all.y1);
    }
    const bool ok = !gap || source_blame(source, error);
    free(a->given);
    if (error_agree(a->context, ok, error))
        return true;
    release(source);
    return false;
}

static bool fill(struct source *source, const struct window *window, double *values,
                 uint8_t *points, struct error *error)
{
    (void)points, (void)error;
    const struct spread_array *a = (struct spread_array *)source;
    const struct box box = window->box;
    for (int64_t j = box.y0; j < box.y1; j++)
        if (a->grid->fold.kind)
            grid_take_row(a->grid, a->held, a->values,
                          (struct span_of_cells){box.x0, j, box_width(box)},
                          values + box_index(box, box.x0, j));
        else
            memcpy(values + box_index(box, box.x0, j), a->values + box_index(a->held, box.x0, j),
                   (size_t)box_width(box) * sizeof(double));
    return true;
}

struct source *array_source(const struct context *context, const struct grid *grid,
                            struct array_part part)
{
    struct spread_array *a = allocate(1, sizeof *a);
    *a = (struct spread_array){.source = {.fill = fill,
                                          .prepare = prepare,
                                          .destroy = release,
                                          .varies_along_rows = true,
                                          .may_be_missing = true},
                               .context = context,
                               .grid = grid,
                               .part = part};
    return &a->source;
}

bool array_redistribute(const struct context *context, const struct grid *grid,
                        struct array_part part, struct box box, double *values, struct error *error)
{
    struct source *source = array_source(context, grid, part);
    const bool ok = prepare(source, box, error) &&
                    fill(source, &(struct window){.box = box}, values, NULL, error);
    source_free(source);
    return ok;
}

bool array_source_fingerprint(struct source *source, struct box tile, uint64_t *sum,
                              struct error *error)
{
    const struct spread_array *a = (struct spread_array *)source;
    if (!prepare(source, tile, error))
        return false;
    uint64_t own = 0;
    for (int64_t j = tile.y0; j < tile.y1; j++)
        for (int64_t i = tile.x0; i < tile.x1; i++) {
            const double value = a->values[box_index(a->held, i, j)];
            own +=
                hash_cell((uint64_t)(j * a->grid->cells[AXIS_X] + i), isnan(value) ? NAN : value);
        }
    release(source);
    *sum = ranks_wrapping_sum(a->context, own);
    return true;
}
