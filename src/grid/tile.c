#include "grid/tile.h"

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

int64_t layout_deepest_halo(const struct grid *grid, const int64_t layout[AXES])
{
    int64_t deepest = INT64_MAX;
    for (int axis = 0; axis < AXES; axis++)
        if (layout[axis] > 1 || grid->periodic[axis])
            deepest = min64(deepest, grid->cells[axis] / layout[axis]);
    return deepest;
}

static int64_t first_cell(int64_t cells, int64_t parts, int64_t part)
{
    return part * (cells / parts) + min64(part, cells % parts);
}

struct tile tile_of(const struct grid *grid, const int64_t layout[AXES], int64_t rank)
{
    const int64_t across = layout[AXIS_X];
    const int64_t up = layout[AXIS_Y];
    const int64_t column = rank % across;
    const int64_t row = rank / across;
    return (struct tile){
        .layout = {across, up},
        .place = {column, row},
        .cells = {first_cell(grid->cells[AXIS_X], across, column),
                  first_cell(grid->cells[AXIS_X], across, column + 1),
                  first_cell(grid->cells[AXIS_Y], up, row),
                  first_cell(grid->cells[AXIS_Y], up, row + 1)},
        .joined = {[WEST] = grid->periodic[AXIS_X] || column > 0,
                   [EAST] = grid->periodic[AXIS_X] || column < across - 1,
                   [SOUTH] = grid->periodic[AXIS_Y] || row > 0,
                   [NORTH] = grid->periodic[AXIS_Y] || row < up - 1},
    };
}

int tile_neighbour(const struct tile *tile, int dx, int dy)
{
    if ((dx && !tile->joined[dx < 0 ? WEST : EAST]) ||
        (dy && !tile->joined[dy < 0 ? SOUTH : NORTH]))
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
