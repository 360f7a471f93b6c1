#include "mesh/tile.h"

bool layout_choose(const int64_t cells[AXES], int64_t ranks, int64_t layout[AXES])
{
    int64_t least = INT64_MAX;
    for (int64_t small = 1; small * small <= ranks; small++)
        for (int turn = 0; turn < 2 && ranks % small == 0; turn++) {
            int64_t across = turn ? ranks / small : small;
            int64_t up = ranks / across;
            int64_t sides = ceil_div(cells[AXIS_X], across) + ceil_div(cells[AXIS_Y], up);
            if (across <= cells[AXIS_X] && up <= cells[AXIS_Y] && sides < least) {
                least = sides;
                layout[AXIS_X] = across;
                layout[AXIS_Y] = up;
            }
        }
    return least < INT64_MAX;
}

/* Narrower tiles keep an even split, which leaves room for the deepest halos. */
#define NARROWEST_LAST_TILE 64

int64_t layout_common_width(int64_t nx, int64_t across)
{
    const int64_t width = ceil_div(nx, across);
    const int64_t last = nx - (across - 1) * width;
    return width - last <= 1 || last >= max64(NARROWEST_LAST_TILE, width / 2) ? width : 0;
}

static int64_t first_cell(const struct grid *grid, const int64_t layout[AXES], enum axis axis,
                          int64_t part)
{
    const int64_t cells = grid->cells[axis];
    const int64_t parts = layout[axis];
    const int64_t width = axis == AXIS_X ? layout_common_width(cells, parts) : 0;
    return width ? min64(part * width, cells) : part * (cells / parts) + min64(part, cells % parts);
}

int64_t layout_deepest_halo(const struct grid *grid, const int64_t layout[AXES])
{
    int64_t deepest = INT64_MAX;
    for (int axis = 0; axis < AXES; axis++)
        if (layout[axis] > 1 || grid->periodic[axis] || grid->fold.kind)
            deepest = min64(deepest, grid->cells[axis] -
                                         first_cell(grid, layout, axis, layout[axis] - 1) -
                                         (axis == AXIS_Y ? fold_rows(grid->fold) : 0));
    return deepest;
}

struct tile tile_of(const struct grid *grid, const int64_t layout[AXES], int64_t place)
{
    const int64_t across = layout[AXIS_X];
    const int64_t up = layout[AXIS_Y];
    const int64_t column = place % across;
    const int64_t row = place / across;
    return (struct tile){
        .layout = {across, up},
        .place = {column, row},
        .cells = {first_cell(grid, layout, AXIS_X, column),
                  first_cell(grid, layout, AXIS_X, column + 1),
                  first_cell(grid, layout, AXIS_Y, row), first_cell(grid, layout, AXIS_Y, row + 1)},
        .joined = {[WEST] = grid->periodic[AXIS_X] || column > 0,
                   [EAST] = grid->periodic[AXIS_X] || column < across - 1,
                   [SOUTH] = grid->periodic[AXIS_Y] || row > 0,
                   [NORTH] = grid->periodic[AXIS_Y] || grid->fold.kind || row < up - 1},
        .fold = grid->fold,
        .all_columns = grid->cells[AXIS_X],
    };
}

int tile_neighbour(const struct tile *tile, int dx, int dy)
{
    if ((dx && !tile->joined[dx < 0 ? WEST : EAST]) ||
        (dy && !tile->joined[dy < 0 ? SOUTH : NORTH]) || (dy > 0 && tile_meets_fold(tile)))
        return -1;
    int64_t column = (tile->place[AXIS_X] + dx + tile->layout[AXIS_X]) % tile->layout[AXIS_X];
    int64_t row = (tile->place[AXIS_Y] + dy + tile->layout[AXIS_Y]) % tile->layout[AXIS_Y];
    const int64_t place = row * tile->layout[AXIS_X] + column;
    return tile->ranks ? tile->ranks[place] : (int)place;
}

struct box tile_extent(const struct tile *tile, int64_t ghost)
{
    return (struct box){
        -ghost * tile->joined[WEST], box_width(tile->cells) + ghost * tile->joined[EAST],
        -ghost * tile->joined[SOUTH], box_height(tile->cells) + ghost * tile->joined[NORTH]};
}
