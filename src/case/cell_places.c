#include "case/cell_places.h"

#include "problem/places.h"

#include <math.h>
#include <stdlib.h>

static void lend(struct cell_places *places, struct formula_window *window)
{
    const size_t count = (size_t)(window->width * window->height);
    *places =
        (struct cell_places){{allocate(count, sizeof(double)), allocate(count, sizeof(double))},
                             allocate(count, sizeof(double)),
                             allocate(count, sizeof(int64_t))};
    window->x = places->at[AXIS_X];
    window->y = places->at[AXIS_Y];
    window->area = places->area;
    window->cell = places->cell;
}

/* Half a step on from the cell, away from its neighbour within. */
static void move_to_wall(const struct grid *grid, enum side wall, int64_t i, int64_t j, double *x,
                         double *y)
{
    i += (wall == WEST) - (wall == EAST);
    j += (wall == SOUTH) - (wall == NORTH);
    const double dx = *x - metric_of_cell(grid->metric, MEASURE_X, i, j);
    const double dy = *y - metric_of_cell(grid->metric, MEASURE_Y, i, j);
    if (isnan(dx))
        return;
    *x += 0.5 * (grid->geometry == GEOMETRY_SPHERE ? remainder(dx, 360.0) : dx);
    *y += 0.5 * dy;
}

bool cell_places_find(struct cell_places *places, const struct grid *grid,
                      const struct window *from, struct formula_window *window, struct error *error)
{
    const struct box box = from->box;
    const struct metric *metric = grid->metric;
    if (!grid_cover(grid, from->wall == SIDES ? box : box_grow(box, 1), error))
        return false;
    lend(places, window);
#pragma omp parallel for if (box_cells(box) > 16384)
    for (int64_t j = box.y0; j < box.y1; j++) {
        const struct span_of_cells row = {box.x0, j, box_width(box)};
        int64_t k = box_index(box, box.x0, j);
        metric->measure(metric, MEASURE_X, row, places->at[AXIS_X] + k);
        metric->measure(metric, MEASURE_Y, row, places->at[AXIS_Y] + k);
        metric->measure(metric, MEASURE_AREA, row, places->area + k);
        for (int64_t i = box.x0; i < box.x1; i++, k++) {
            struct cell cell;
            (void)grid_cell(grid, i, j, &cell);
            places->cell[k] = cell.j * grid->cells[AXIS_X] + cell.i;
            if (from->wall != SIDES)
                move_to_wall(grid, from->wall, i, j, &places->at[AXIS_X][k],
                             &places->at[AXIS_Y][k]);
        }
    }
    return true;
}

void cell_places_spread(struct cell_places *places, const struct grid *grid,
                        struct formula_window *window)
{
    const struct formula_window lattice = *window;
    lend(places, window);
    for (int64_t j = 0, k = 0; j < window->height; j++)
        for (int64_t i = 0; i < window->width; i++, k++) {
            places->at[AXIS_X][k] = lattice.x[i];
            places->at[AXIS_Y][k] = lattice.y[j];
            places->area[k] = 1.0;
            places->cell[k] = formula_cell(grid, &lattice, i, j);
        }
}

void cell_places_free(struct cell_places *places)
{
    free(places->at[AXIS_X]);
    free(places->at[AXIS_Y]);
    free(places->area);
    free(places->cell);
}
