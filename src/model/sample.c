#include "model/sample.h"

#include "base/wide_loops.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_used(const struct model *model, int data_index)
{
    for (int f = 0; f < FORMULAS; f++)
        if (model->formula[f] && formula_uses_data(model->formula[f], data_index))
            return true;
    return false;
}

void sample_create(struct sample *s, const struct model *model, struct box area)
{
    const size_t side[AXES] = {(size_t)min64(box_width(area), BLOCK_WIDTH) + 2,
                               (size_t)min64(box_height(area), BLOCK_HEIGHT) + 2};
    const size_t cells = side[AXIS_X] * side[AXIS_Y];
    const size_t longer = side[AXIS_X] > side[AXIS_Y] ? side[AXIS_X] : side[AXIS_Y];
    *s = (struct sample){.model = model};
    for (int f = 0; f < model->fields; f++)
        s->by_cell[f] = formula_may_vary(model->formula[f], AXIS_X);
    for (int f = 0; f < FORMULAS; f++)
        s->value[f] = allocate(f < FIELDS && s->by_cell[f] ? cells : longer, sizeof(double));
    s->in_use = allocate(cells, 1);
    for (int f = 0; f < model->fields && !s->points; f++)
        if (formula_has_points(model->formula[f]))
            s->points = allocate(cells, sizeof *s->points);
    for (int axis = 0; axis < AXES; axis++) {
        s->index[axis] = allocate(side[axis], sizeof(int64_t));
        s->centre[axis] = allocate(side[axis], sizeof(double));
    }
    s->size = allocate(side[AXIS_Y], sizeof *s->size);
    s->data = allocate((size_t)model->settings->data_count, sizeof(double *));
    s->wall_data = allocate((size_t)model->settings->data_count, sizeof(double *));
    for (int d = 0; d < model->settings->data_count; d++)
        if (is_used(model, d)) {
            s->data[d] = allocate(cells, sizeof(double));
            s->wall_data[d] = allocate(longer, sizeof(double));
        }
}

void sample_destroy(struct sample *s)
{
    for (int f = 0; f < FORMULAS; f++)
        free(s->value[f]);
    for (int axis = 0; axis < AXES; axis++) {
        free(s->index[axis]);
        free(s->centre[axis]);
    }
    for (int d = 0; d < s->model->settings->data_count; d++) {
        free(s->data[d]);
        free(s->wall_data[d]);
    }
    free(s->data);
    free(s->wall_data);
    free(s->in_use);
    free(s->points);
    free(s->size);
}

struct box cells_at_wall(const struct grid *grid, struct box box, enum side side)
{
    const int64_t nx = grid->cells[AXIS_X];
    const int64_t ny = grid->cells[AXIS_Y];
    const struct box beside[SIDES] = {{0, 1, box.y0, box.y1},
                                      {nx - 1, nx, box.y0, box.y1},
                                      {box.x0, box.x1, 0, 1},
                                      {box.x0, box.x1, ny - 1, ny}};
    if (grid->periodic[side <= EAST ? AXIS_X : AXIS_Y])
        return (struct box){0};
    return box_overlap(box, beside[side]);
}

/* Beyond a wall the nearest cell stands in, so that formulas and data always get a real place. */
static void place_axis(struct sample *s, enum axis axis, int64_t from, int64_t to)
{
    const struct grid *grid = s->model->grid;
    for (int64_t k = from; k < to; k++) {
        int64_t cell = grid_wrap(grid, axis, k);
        cell = cell >= 0 ? cell : k < 0 ? 0 : grid->cells[axis] - 1;
        s->index[axis][k - from] = cell;
        s->centre[axis][k - from] = grid_centre(grid, axis, cell);
    }
}

/* The energy balance is on the unit sphere. Areas stay in square metres, so what passes through a
 * face is multiplied by the radius squared too, of which its length holds one factor already. */
static struct face_size scale_face(const struct model *model, struct face_size face)
{
    const double radius = model->grid->radius;
    if (model->settings->kind != MODEL_ENERGY_BALANCE)
        return face;
    return (struct face_size){face.length * radius, face.ratio * (radius * radius)};
}

static void measure_rows(struct sample *s)
{
    const struct grid *grid = s->model->grid;
    for (int64_t k = 0; k < box_height(s->box); k++) {
        const int64_t row = s->index[AXIS_Y][k];
        s->size[k] =
            (struct row_size){grid_area(grid, row), scale_face(s->model, grid_west_face(grid, row)),
                              scale_face(s->model, grid_south_face(grid, row)),
                              scale_face(s->model, grid_south_face(grid, row + 1))};
    }
}

static struct formula_window window_of(const struct sample *s)
{
    return (struct formula_window){.width = box_width(s->box),
                                   .height = box_height(s->box),
                                   .column = s->index[AXIS_X],
                                   .row = s->index[AXIS_Y],
                                   .x = s->centre[AXIS_X],
                                   .y = s->centre[AXIS_Y],
                                   .data = (const double *const *)s->data};
}

static bool evaluate(struct sample *s, int f, const struct formula_window *window, uint8_t *points,
                     struct error *error)
{
    return formula_evaluate(s->model->formula[f], window, s->value[f], points, error) ||
           model_blame_formula(s->model, f, error);
}

static bool evaluate_field(struct sample *s, int f, struct error *error)
{
    struct formula_window window = window_of(s);
    if (!s->by_cell[f])
        window.width = 1;
    if (!formula_has_points(s->model->formula[f]))
        return evaluate(s, f, &window, NULL, error);
    /* in_use is not yet filled, so it serves as scratch space. */
    const size_t cells = (size_t)box_cells(s->box);
    memset(s->in_use, 0, cells);
    if (!evaluate(s, f, &window, s->in_use, error))
        return false;
    if (memchr(s->in_use, 1, cells))
        for (size_t k = 0; k < cells; k++)
            s->points[k] |= (uint16_t)(s->in_use[k] << f);
    return true;
}

/* At the face itself, with the data of the cell beside it. */
static bool evaluate_wall(struct sample *s, enum side side, struct box cells, struct error *error)
{
    const struct grid *grid = s->model->grid;
    const enum axis across = side <= EAST ? AXIS_X : AXIS_Y;
    const double face = side == WEST || side == SOUTH ? grid->from[across] : grid->to[across];
    struct formula_window window = window_of(s);
    window.width = box_width(cells);
    window.height = box_height(cells);
    window.column += cells.x0 - s->box.x0;
    window.row += cells.y0 - s->box.y0;
    *(across == AXIS_X ? &window.x : &window.y) = &face;
    window.data = (const double *const *)s->wall_data;
    for (int d = 0; d < s->model->settings->data_count; d++)
        for (int64_t j = cells.y0; s->data[d] && j < cells.y1; j++)
            for (int64_t i = cells.x0; i < cells.x1; i++)
                s->wall_data[d][box_index(cells, i, j)] = s->data[d][box_index(s->box, i, j)];
    return evaluate(s, FIELDS + (int)side, &window, NULL, error);
}

/* Only data can be missing. */
static bool may_be_missing(const struct model *model, int field)
{
    for (int d = 0; d < model->settings->data_count; d++)
        if (formula_uses_data(model->formula[field], d))
            return true;
    return false;
}

static void mark_row(struct sample *s, int64_t j)
{
    const struct grid *grid = s->model->grid;
    const int64_t width = box_width(s->box);
    const int64_t first = box_index(s->box, s->box.x0, j);
    uint8_t *in_use = s->in_use + first;
    const bool open = grid_wrap(grid, AXIS_Y, j) >= 0 &&
                      (s->by_cell[FIELD_MASK] || sample_field(s, FIELD_MASK, s->box.x0, j) >= 0.5);
    memset(in_use, open, (size_t)width);
    if (!open)
        return;
    const double *mask = s->value[FIELD_MASK];
    if (s->by_cell[FIELD_MASK])
        for (int64_t k = 0; k < width; k++)
            in_use[k] = mask[first + k] >= 0.5;
    const double *initial = s->value[FIELD_INITIAL];
    if (may_be_missing(s->model, FIELD_INITIAL))
        for (int64_t k = 0; k < width; k++)
            in_use[k] &= !isnan(initial[first + k]);
    if (grid->periodic[AXIS_X])
        return;
    for (int64_t i = s->box.x0; i < min64(0, s->box.x1); i++)
        in_use[i - s->box.x0] = false;
    for (int64_t i = max64(grid->cells[AXIS_X], s->box.x0); i < s->box.x1; i++)
        in_use[i - s->box.x0] = false;
}

bool sample_fill(struct sample *s, struct box block, struct error *error)
{
    const struct model *model = s->model;
    s->box = box_grow(block, 1);
    place_axis(s, AXIS_X, s->box.x0, s->box.x1);
    place_axis(s, AXIS_Y, s->box.y0, s->box.y1);
    measure_rows(s);

    for (int d = 0; d < model->settings->data_count; d++)
        if (s->data[d] &&
            !dataset_remap(model->data[d], model->grid, s->index[AXIS_X], box_width(s->box),
                           s->index[AXIS_Y], box_height(s->box), s->data[d], error))
            return model_blame_data(model, d, error);

    if (s->points)
        memset(s->points, 0, (size_t)box_cells(s->box) * sizeof *s->points);
    for (int f = 0; f < model->fields; f++)
        if (!evaluate_field(s, f, error))
            return false;
    for (int side = 0; side < SIDES; side++) {
        const struct box cells = cells_at_wall(model->grid, s->box, side);
        if (model->formula[FIELDS + side] && !box_is_empty(cells) &&
            !evaluate_wall(s, side, cells, error))
            return false;
    }
#pragma omp parallel for if (box_cells(s->box) > 16384)
    for (int64_t j = s->box.y0; j < s->box.y1; j++)
        mark_row(s, j);
    return true;
}

const double *sample_span(const struct sample *s, int field, struct span_of_cells span,
                          double *room)
{
    if (s->by_cell[field])
        return s->value[field] + box_index(s->box, span.i, span.j);
    const double value = sample_field(s, field, span.i, span.j);
#pragma omp simd
    for (int64_t k = 0; k < span.count; k++)
        room[k] = value;
    return room;
}

void sample_zero_left_out(const struct sample *s, struct span_of_cells span, double *values)
{
    const uint8_t *in_use = s->in_use + box_index(s->box, span.i, span.j);
    if (memchr(in_use, 0, (size_t)span.count))
        for (int64_t k = 0; k < span.count; k++)
            if (!in_use[k])
                values[k] = 0.0;
}

/* That of equal values could be 0 / 0. In two loops, since compilers do not vectorise a division on
 * a condition. */
WIDE_LOOPS static void harmonic_means(const double *a, const double *b, double factor,
                                      int64_t count, double *means)
{
#pragma omp simd
    for (int64_t k = 0; k < count; k++)
        means[k] = 2.0 * (a[k] / (a[k] + b[k])) * b[k];
#pragma omp simd
    for (int64_t k = 0; k < count; k++) {
        const double mean = means[k];
        const double own = a[k];
        means[k] = (own == b[k] ? own : mean) * factor;
    }
}

void sample_conductances(const struct sample *s, enum side side, struct span_of_cells span,
                         double *conductances)
{
    const struct span_of_cells other = {span.i - (side == WEST), span.j - (side == SOUTH),
                                        span.count};
    double room[2][SPAN_CELLS];
    const double *a = sample_span(s, FIELD_DIFFUSIVITY, other, room[0]);
    const double *b = sample_span(s, FIELD_DIFFUSIVITY, span, room[1]);
    harmonic_means(a, b, sample_face(s, side, span.j).ratio, span.count, conductances);
    sample_zero_left_out(s, other, conductances);
    sample_zero_left_out(s, span, conductances);
}
