#include "problem/sample.h"

#include "core/wide_loops.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void sample_create(struct sample *s, const struct problem *problem, struct box area)
{
    const size_t side[AXES] = {(size_t)min64(box_width(area), BLOCK_WIDTH) + 2,
                               (size_t)min64(box_height(area), BLOCK_HEIGHT) + 2};
    const size_t cells = side[AXIS_X] * side[AXIS_Y];
    const size_t longer = side[AXIS_X] > side[AXIS_Y] ? side[AXIS_X] : side[AXIS_Y];
    *s = (struct sample){.problem = problem};
    for (int f = 0; f < FIELDS; f++)
        s->by_cell[f] = problem->source[f] && problem->source[f]->varies_along_rows;
    for (int f = 0; f < SOURCES; f++)
        s->value[f] = allocate(f < FIELDS && s->by_cell[f] ? cells : longer, sizeof(double));
    s->in_use = allocate(cells, 1);
    for (int f = 0; f < FIELDS && !s->points; f++)
        if (problem->source[f] && problem->source[f]->has_points)
            s->points = allocate(cells, sizeof *s->points);
    for (int axis = 0; axis < AXES; axis++) {
        s->index[axis] = allocate(side[axis], sizeof(int64_t));
        s->centre[axis] = allocate(side[axis], sizeof(double));
    }
    s->size = allocate(side[AXIS_Y], sizeof *s->size);
}

static void sample_destroy(struct sample *s)
{
    for (int f = 0; f < SOURCES; f++)
        free(s->value[f]);
    for (int axis = 0; axis < AXES; axis++) {
        free(s->index[axis]);
        free(s->centre[axis]);
    }
    free(s->in_use);
    free(s->points);
    free(s->size);
}

/* Beyond a wall the nearest cell stands in, so that sources always get a real place. */
static void place_axis(struct sample *s, enum axis axis, int64_t from, int64_t to)
{
    const struct grid *grid = s->problem->grid;
    for (int64_t k = from; k < to; k++) {
        const int64_t cell = grid_nearest(grid, axis, k);
        s->index[axis][k - from] = cell;
        s->centre[axis][k - from] = grid_centre(grid, axis, cell);
    }
}

/* The box must lie within the sample's. */
static struct window window_of(const struct sample *s, struct box box)
{
    return (struct window){.box = box,
                           .wall = SIDES,
                           .column = s->index[AXIS_X] + (box.x0 - s->box.x0),
                           .row = s->index[AXIS_Y] + (box.y0 - s->box.y0),
                           .x = s->centre[AXIS_X] + (box.x0 - s->box.x0),
                           .y = s->centre[AXIS_Y] + (box.y0 - s->box.y0)};
}

static bool evaluate_field(struct sample *s, int f, struct error *error)
{
    struct source *source = s->problem->source[f];
    struct window window = window_of(s, s->box);
    if (!s->by_cell[f])
        window.box.x1 = window.box.x0 + 1;
    if (!source->has_points)
        return source->fill(source, &window, s->value[f], NULL, error);
    /* in_use is not yet filled, so it serves as scratch space. */
    const size_t cells = (size_t)box_cells(s->box);
    memset(s->in_use, 0, cells);
    if (!source->fill(source, &window, s->value[f], s->in_use, error))
        return false;
    if (memchr(s->in_use, 1, cells))
        for (size_t k = 0; k < cells; k++)
            s->points[k] |= (uint16_t)(s->in_use[k] << f);
    return true;
}

static bool evaluate_wall(struct sample *s, enum side side, struct error *error)
{
    const struct grid *grid = s->problem->grid;
    struct source *source = s->problem->source[FIELDS + side];
    const struct box cells = cells_at_wall(grid, s->box, side);
    if (!source || box_is_empty(cells))
        return true;
    const enum axis across = side <= EAST ? AXIS_X : AXIS_Y;
    const double face = side == WEST || side == SOUTH ? grid->from[across] : grid->to[across];
    struct window window = window_of(s, cells);
    window.wall = side;
    *(across == AXIS_X ? &window.x : &window.y) = &face;
    return source->fill(source, &window, s->value[FIELDS + side], NULL, error);
}

static void leave_out_unplaced(struct sample *s, int64_t j)
{
    for (int64_t i = s->box.x0; i < s->box.x1; i += SPAN_CELLS) {
        const struct span_of_cells span = span_from(i, j, s->box.x1);
        double areas[SPAN_CELLS];
        sample_areas(s, span, areas);
        for (int64_t k = 0; k < span.count; k++)
            s->in_use[box_index(s->box, i + k, j)] &= areas[k] > 0.0;
    }
}

static void mark_row(struct sample *s, int64_t j)
{
    const struct grid *grid = s->problem->grid;
    const int64_t width = box_width(s->box);
    const int64_t first = box_index(s->box, s->box.x0, j);
    uint8_t *in_use = s->in_use + first;
    const bool open = grid_cell(grid, 0, j, &(struct cell){0}) &&
                      (s->by_cell[FIELD_MASK] || sample_field(s, FIELD_MASK, s->box.x0, j) >= 0.5);
    memset(in_use, open, (size_t)width);
    if (!open)
        return;
    const double *mask = s->value[FIELD_MASK];
    if (s->by_cell[FIELD_MASK])
        for (int64_t k = 0; k < width; k++)
            in_use[k] = mask[first + k] >= 0.5;
    const double *initial = s->value[FIELD_INITIAL];
    if (s->problem->source[FIELD_INITIAL]->may_be_missing)
        for (int64_t k = 0; k < width; k++)
            in_use[k] &= !isnan(initial[first + k]);
    if (grid->metric)
        leave_out_unplaced(s, j);
    if (grid->periodic[AXIS_X])
        return;
    for (int64_t i = s->box.x0; i < min64(0, s->box.x1); i++)
        in_use[i - s->box.x0] = false;
    for (int64_t i = max64(grid->cells[AXIS_X], s->box.x0); i < s->box.x1; i++)
        in_use[i - s->box.x0] = false;
}

static bool sample_fill(struct sample *s, struct box block, struct error *error)
{
    s->box = box_grow(block, 1);
    place_axis(s, AXIS_X, s->box.x0, s->box.x1);
    place_axis(s, AXIS_Y, s->box.y0, s->box.y1);
    for (int64_t k = 0; k < box_height(s->box); k++)
        s->size[k] = measure_row(s->problem, s->index[AXIS_Y][k]);
    if (s->points)
        memset(s->points, 0, (size_t)box_cells(s->box) * sizeof *s->points);
    for (int f = 0; f < FIELDS; f++)
        if (s->problem->source[f] && !evaluate_field(s, f, error))
            return false;
    for (int side = 0; side < SIDES; side++)
        if (!evaluate_wall(s, side, error))
            return false;
#pragma omp parallel for if (box_cells(s->box) > 16384)
    for (int64_t j = s->box.y0; j < s->box.y1; j++)
        mark_row(s, j);
    return true;
}

static bool prepare_sources(const struct problem *problem, struct box box, struct error *error)
{
    for (int f = 0; f < SOURCES; f++) {
        struct source *source = problem->source[f];
        if (source && source->prepare && !source->prepare(source, box, error))
            return false;
    }
    return true;
}

bool sample_walk(const struct problem *problem, struct box area, int64_t most_cells,
                 block_visitor *visit, void *closure, struct error *error)
{
    const struct box around = box_is_empty(area) ? area : box_grow(area, 1);
    if (!prepare_sources(problem, around, error))
        return false;
    const int64_t blocks = box_blocks(area, BLOCK_WIDTH, BLOCK_HEIGHT);
    const int64_t visits = box_cells(area) <= most_cells
                               ? blocks
                               : min64(blocks, 2 + most_cells / BLOCK_WIDTH / BLOCK_HEIGHT);
    struct sample sample;
    sample_create(&sample, problem, area);
    bool ok = grid_cover(problem->grid, around, error);
    for (int64_t k = 0; ok && k < visits; k++) {
        const int64_t index = visits == blocks ? k : (blocks - 1) * k / (visits - 1);
        const struct box block = box_block(area, BLOCK_WIDTH, BLOCK_HEIGHT, index);
        ok = sample_fill(&sample, block, error);
        if (ok)
            visit(closure, &sample, block);
    }
    sample_destroy(&sample);
    return error_agree(problem->context, ok, error) &&
           prepare_sources(problem, (struct box){0}, error);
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

void sample_copy(const struct sample *s, int field, struct span_of_cells span, double *values)
{
    const double *found = sample_span(s, field, span, values);
    if (found != values)
        memcpy(values, found, (size_t)span.count * sizeof *values);
}

static void scale_by_measure(const struct sample *s, enum measure what, struct span_of_cells span,
                             double *values)
{
    const struct metric *metric = s->problem->grid->metric;
    if (!metric)
        return;
    double measures[SPAN_CELLS];
    metric->measure(metric, what, span, measures);
#pragma omp simd
    for (int64_t k = 0; k < span.count; k++)
        values[k] *= measures[k];
}

void sample_areas(const struct sample *s, struct span_of_cells span, double *areas)
{
    const double area = s->size[span.j - s->box.y0].area;
#pragma omp simd
    for (int64_t k = 0; k < span.count; k++)
        areas[k] = area;
    scale_by_measure(s, MEASURE_AREA, span, areas);
}

void sample_scale_by_area(const struct sample *s, struct span_of_cells span, double sign,
                          double *values)
{
    const double factor = sign * s->size[span.j - s->box.y0].area;
#pragma omp simd
    for (int64_t k = 0; k < span.count; k++)
        values[k] *= factor;
    scale_by_measure(s, MEASURE_AREA, span, values);
}

void sample_zero_left_out(const struct sample *s, struct span_of_cells span, double *values)
{
    const uint8_t *in_use = s->in_use + box_index(s->box, span.i, span.j);
    if (memchr(in_use, 0, (size_t)span.count))
        for (int64_t k = 0; k < span.count; k++)
            if (!in_use[k])
                values[k] = 0.0;
}

/* Two zeros would give 0 / 0, so equal values are their own mean. That takes a second loop, since
 * compilers do not vectorise a division on a condition. */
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

/* Halving first keeps the sum finite. */
WIDE_LOOPS static void arithmetic_means(const double *a, const double *b, double factor,
                                        int64_t count, double *means)
{
#pragma omp simd
    for (int64_t k = 0; k < count; k++)
        means[k] = (0.5 * a[k] + 0.5 * b[k]) * factor;
}

/* Beyond a fold a face's cells change sides, and its mean must keep its bits. */
static void put_in_order(const double **a, const double **b, int64_t count,
                         double room[2][SPAN_CELLS])
{
    for (int64_t k = 0; k < count; k++) {
        const double one = (*a)[k], other = (*b)[k];
        room[0][k] = one > other ? other : one;
        room[1][k] = one > other ? one : other;
    }
    *a = room[0];
    *b = room[1];
}

void sample_conductances(const struct sample *s, enum side side, struct span_of_cells span,
                         double *conductances)
{
    const struct span_of_cells other = {span.i - (side == WEST), span.j - (side == SOUTH),
                                        span.count};
    double room[2][SPAN_CELLS];
    const int field = problem_diffusivity(s->problem, side);
    const double *a = sample_span(s, field, other, room[0]);
    const double *b = sample_span(s, field, span, room[1]);
    const struct row_size *row = &s->size[span.j - s->box.y0];
    const double ratio = side == WEST ? row->west.ratio : row->south.ratio;
    if (s->problem->grid->fold.kind)
        put_in_order(&a, &b, span.count, room);
    if (s->problem->face_mean == FACE_ARITHMETIC)
        arithmetic_means(a, b, ratio, span.count, conductances);
    else
        harmonic_means(a, b, ratio, span.count, conductances);
    scale_by_measure(s, side == WEST ? MEASURE_WEST_RATIO : MEASURE_SOUTH_RATIO, span,
                     conductances);
    sample_zero_left_out(s, other, conductances);
    sample_zero_left_out(s, span, conductances);
}
