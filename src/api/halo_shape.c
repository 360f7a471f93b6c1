#include "api/halo_shape.h"

#include "halo/fold.h"

#include <inttypes.h>
#include <stdlib.h>

/* Far beyond any memory, and small enough for sums of sizes to stay within 64 bits. */
#define MOST_BYTES 0x1p56

static const char axis_letters[AXES] = {'x', 'y'};

static halocline_halo_shape with_defaults(halocline_halo_shape s)
{
    for (int axis = 0; axis < AXES; axis++) {
        s.layout[axis] = s.layout[axis] ? s.layout[axis] : 1;
        s.periodic[axis] = s.periodic[axis] != 0;
    }
    s.levels = s.levels ? s.levels : 1;
    s.fields = s.fields ? s.fields : 1;
    s.corners = s.corners != 0;
    s.levels_innermost = s.levels_innermost != 0;
    s.trust_cuda_aware = s.trust_cuda_aware != 0;
    return s;
}

static bool check_axis(const halocline_halo_shape *s, int axis, struct error *error)
{
    if (s->cells[axis] < 1 || s->width[axis] < 0)
        return error_set(error,
                         "a tile needs at least 1 cell and a width of at least 0, but has %" PRId64
                         " and %d along %c",
                         s->cells[axis], s->width[axis], axis_letters[axis]);
    if (s->place[axis] < 0 || s->place[axis] >= s->layout[axis])
        return error_set(error, "place %d is outside the layout's %d tiles along %c",
                         s->place[axis], s->layout[axis], axis_letters[axis]);
    if ((s->layout[axis] > 1 || s->periodic[axis]) && s->width[axis] > s->cells[axis])
        return error_set(error, "the width %d is larger than the tile's %" PRId64 " cells along %c",
                         s->width[axis], s->cells[axis], axis_letters[axis]);
    return true;
}

static struct fold fold_of(const halocline_halo_shape *s)
{
    return (struct fold){(enum fold_kind)s->fold, s->fold_mirror};
}

static bool check_fold(const halocline_halo_shape *s, struct error *error)
{
    if (s->fold < HALOCLINE_FOLD_NONE || s->fold > HALOCLINE_FOLD_CENTRES)
        return error_set(error, "fold must be 0, 1 or 2, not %d", s->fold);
    if (s->fold && (!s->periodic[AXIS_X] || s->periodic[AXIS_Y]))
        return error_set(error, "a fold needs a grid that is periodic along x, and not along y");
    const int64_t rows = s->width[AXIS_Y] + fold_rows(fold_of(s));
    return !s->fold || s->place[AXIS_Y] < s->layout[AXIS_Y] - 1 || rows <= s->cells[AXIS_Y] ||
           error_set(error,
                     "a tile at the fold needs %" PRId64 " rows for the width %d, but has %" PRId64,
                     rows, s->width[AXIS_Y], s->cells[AXIS_Y]);
}

static bool check_counts(const halocline_halo_shape *s, int ranks, struct error *error)
{
    if (s->element_bytes != 4 && s->element_bytes != 8)
        return error_set(error, "element_bytes must be 4 or 8, not %d", s->element_bytes);
    if (s->levels < 0 || s->fields < 0 || s->pitch < 0 || s->level_stride < 0)
        return error_set(error, "levels, fields, pitch and level_stride cannot be negative");
    if (s->levels_innermost && s->level_stride)
        return error_set(error, "with levels_innermost, level_stride must be left at 0");
    if (s->layout[AXIS_X] < 0 || (int64_t)s->layout[AXIS_X] * s->layout[AXIS_Y] != ranks)
        return error_set(error, "a layout of %d x %d tiles does not suit %d rank%s",
                         s->layout[AXIS_X], s->layout[AXIS_Y], ranks, ranks == 1 ? "" : "s");
    return check_axis(s, AXIS_X, error) && check_axis(s, AXIS_Y, error) && check_fold(s, error);
}

static bool check_size(const halocline_halo_shape *s, struct error *error)
{
    const double row = (double)s->cells[AXIS_X] + 2.0 * s->width[AXIS_X];
    const double rows = (double)s->cells[AXIS_Y] + 2.0 * s->width[AXIS_Y];
    const double elements = (row * rows * s->fields + (double)s->level_stride) * s->levels +
                            (double)s->pitch * rows * (s->level_stride ? 1 : s->levels);
    return elements * s->element_bytes <= MOST_BYTES ||
           error_set(error, "the arrays would be larger than any memory");
}

/* Levels that lie side by side are exchanged as one level with longer rows. */
static int64_t elements_per_cell(const halocline_halo_shape *s)
{
    return s->levels_innermost ? s->levels : 1;
}

static bool find_storage(const halocline_halo_shape *s, struct halo_storage *storage,
                         struct error *error)
{
    const int64_t levels = s->levels / elements_per_cell(s);
    const int64_t width = s->width[AXIS_X] * elements_per_cell(s);
    const int64_t row = s->cells[AXIS_X] * elements_per_cell(s) + 2 * width;
    const int64_t rows = s->cells[AXIS_Y] + 2 * (int64_t)s->width[AXIS_Y];
    const int64_t pitch = s->pitch ? s->pitch : row;
    const int64_t stride = s->level_stride ? s->level_stride : rows * pitch;
    if (pitch < row)
        return error_set(error,
                         "the pitch %" PRId64 " is less than a row of %" PRId64
                         " elements, ghost cells included",
                         pitch, row);
    const bool after_all_rows = stride >= (rows - 1) * pitch + row;
    const bool between_rows = stride >= row && (levels - 1) * stride + row <= pitch;
    if (levels > 1 && !after_all_rows && !between_rows)
        return error_set(error,
                         "with a level_stride of %" PRId64 " and a pitch of %" PRId64
                         ", the levels overlap",
                         stride, pitch);
    *storage = (struct halo_storage){pitch, stride, s->width[AXIS_Y] * pitch + width,
                                     (levels - 1) * stride + (rows - 1) * pitch + row - 1};
    return true;
}

static bool agrees(const halocline_halo_shape *own, const halocline_halo_shape *first,
                   struct error *error)
{
#define MEMBER(name)                                                                               \
    {                                                                                              \
#name, own->name, first->name                                                              \
    }
    const struct {
        const char *name;
        int own, first;
    } members[] = {MEMBER(layout[0]),     MEMBER(layout[1]),
                   MEMBER(periodic[0]),   MEMBER(periodic[1]),
                   MEMBER(width[0]),      MEMBER(width[1]),
                   MEMBER(corners),       MEMBER(levels),
                   MEMBER(fields),        MEMBER(levels_innermost),
                   MEMBER(element_bytes), MEMBER(trust_cuda_aware),
                   MEMBER(fold),          MEMBER(fold_mirror)};
    for (int k = 0; k < COUNT_OF(members); k++)
        if (members[k].own != members[k].first)
            return error_set(error, "the ranks disagree: %s is %d here, but %d on rank 0",
                             members[k].name, members[k].own, members[k].first);
    return true;
}

/* Lists the rank at each place, row by row. */
static bool find_places(const struct context *context, const halocline_halo_shape *all, int *ranks,
                        struct error *error)
{
    const halocline_halo_shape *own = &all[context->rank];
    const int across = own->layout[AXIS_X];
    for (int rank = 0; rank < context->size; rank++)
        ranks[all[rank].place[AXIS_Y] * across + all[rank].place[AXIS_X]] = rank;
    const int holder = ranks[own->place[AXIS_Y] * across + own->place[AXIS_X]];
    return holder == context->rank || error_set(error, "its place (%d, %d) is also that of rank %d",
                                                own->place[AXIS_X], own->place[AXIS_Y], holder);
}

static struct halo_shape connect(const halocline_halo_shape *s, const int *ranks)
{
    const int64_t per_cell = elements_per_cell(s);
    const struct grid grid = {.cells = {s->layout[AXIS_X], s->layout[AXIS_Y]},
                              .periodic = {s->periodic[AXIS_X], s->periodic[AXIS_Y]}};
    /* A grid of one cell to a tile has the same neighbours. */
    struct tile tile =
        tile_of(&grid, grid.cells, s->place[AXIS_Y] * grid.cells[AXIS_X] + s->place[AXIS_X]);
    tile.cells = (struct box){0, s->cells[AXIS_X] * per_cell, 0, s->cells[AXIS_Y]};
    tile.ranks = ranks;
    struct halo_shape shape =
        halo_shape_of_widths(&tile, s->width[AXIS_X] * per_cell, s->width[AXIS_Y], s->corners);
    shape.levels = s->levels / per_cell;
    shape.fields = s->fields;
    shape.element = s->element_bytes;
    return shape;
}

static bool connect_fold(const halocline_halo_shape *s, const halocline_halo_shape *all,
                         const int *ranks, struct halo_shape *shape, struct error *error)
{
    const int across = s->layout[AXIS_X];
    const int *last_row = ranks + (ptrdiff_t)(s->layout[AXIS_Y] - 1) * across;
    int64_t *edges = allocate((size_t)across + 1, sizeof *edges);
    for (int k = 0; k < across; k++)
        edges[k + 1] = edges[k] + all[last_row[k]].cells[AXIS_X];
    const struct fold_row row = {
        fold_of(s),
        across,
        edges,
        last_row,
        .place = s->place[AXIS_Y] == s->layout[AXIS_Y] - 1 ? s->place[AXIS_X] : -1,
        .cell = (int)elements_per_cell(s),
        .corners = s->corners};
    const bool ok = fold_plan(shape, &row);
    free(edges);
    return ok ||
           error_set(
               error,
               "its tile faces more than %d across the fold; make the tiles more alike in width",
               DIRECTIONS);
}

static bool faces_match(const halocline_halo_shape *own, const halocline_halo_shape *all,
                        const struct halo_shape *shape, struct error *error)
{
    for (int side = 0; side < SIDES; side++) {
        const int rank = shape->neighbours[side];
        const int along = direction_steps[side][AXIS_X] ? AXIS_Y : AXIS_X;
        if (rank >= 0 && all[rank].cells[along] != own->cells[along])
            return error_set(error,
                             "the faces do not match: it has %" PRId64
                             " cells along %c, but its neighbour, rank %d, has %" PRId64,
                             own->cells[along], axis_letters[along], rank, all[rank].cells[along]);
    }
    return true;
}

static bool all_pass(const struct context *context, bool ok, struct error *error)
{
    if (!ok && context->size > 1)
        error_write_prefix(error, "rank %d: ", context->rank);
    return error_agree(context, ok, error);
}

bool halo_shape_read(const struct context *context, const halocline_halo_shape *given,
                     struct halo_shape *shape, struct halo_storage *storage, struct error *error)
{
    const halocline_halo_shape own = with_defaults(given ? *given : (halocline_halo_shape){0});
    if (!all_pass(context,
                  (given || error_set(error, "the shape is NULL")) &&
                      check_counts(&own, context->size, error) && check_size(&own, error) &&
                      find_storage(&own, storage, error),
                  error))
        return false;
    halocline_halo_shape *all = ranks_gather(context, &own, sizeof own);
    int *ranks = allocate((size_t)context->size, sizeof *ranks);
    bool ok = all_pass(context, agrees(&own, &all[0], error), error) &&
              all_pass(context, find_places(context, all, ranks, error), error);
    if (ok) {
        *shape = connect(&own, ranks);
        ok = all_pass(context, faces_match(&own, all, shape, error), error) &&
             all_pass(context, !own.fold || connect_fold(&own, all, ranks, shape, error), error);
    }
    free(ranks);
    free(all);
    return ok;
}
