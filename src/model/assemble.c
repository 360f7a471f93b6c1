#include "model/assemble.h"

#include "model/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Boxes in this file are in global indices, and shifted only for the upload. */
struct assembler {
    struct assembly job;
    struct box extent;
    struct sample sample;
    void *scratch;         /* a block of any array */
    double *of_row[TERMS]; /* pairs, for the terms that have one value to a row */
};

static void upload(const struct assembler *a, const struct array *array, struct box box,
                   const void *host)
{
    const struct box tile = a->job.tile->cells;
    array_upload(array, a->job.device, a->job.stream, box_shift(box, -tile.x0, -tile.y0), host);
}

static void find_term(const struct assembler *a, enum term term, struct span_of_cells span,
                      double *values)
{
    const struct sample *s = &a->sample;
    if (term == TERM_WEST || term == TERM_SOUTH) {
        sample_conductances(s, term == TERM_WEST ? WEST : SOUTH, span, values);
        return;
    }
    const double dt = a->job.dt;
    double room[2][SPAN_CELLS];
    const double *capacity = sample_span(s, FIELD_CAPACITY, span, room[0]);
    if (term == TERM_GAIN) {
        const double area = sample_area(s, span.j);
#pragma omp simd
        for (int64_t k = 0; k < span.count; k++)
            values[k] = dt / (capacity[k] * area);
    } else {
        const double *rate =
            sample_span(s, term == TERM_SOURCE ? FIELD_SOURCE : FIELD_DAMPING, span, room[1]);
#pragma omp simd
        for (int64_t k = 0; k < span.count; k++)
            values[k] = dt * rate[k] / capacity[k];
    }
    sample_zero_left_out(s, span, values);
}

static void fill_by_cell(struct assembler *a, enum term term, struct box block)
{
    double *values = a->scratch;
#pragma omp parallel for if (box_cells(block) > 16384)
    for (int64_t j = block.y0; j < block.y1; j++)
        for (int64_t i = block.x0; i < block.x1; i += SPAN_CELLS)
            find_term(a, term, span_from(i, j, block.x1), values + box_index(block, i, j));
    upload(a, &a->job.op->term[term], block, values);
}

/* All cells of a row agree on such a term, but for those where it is switched off. */
static void fill_by_row(struct assembler *a, enum term term, struct box block)
{
#pragma omp parallel for if (box_cells(block) > 16384)
    for (int64_t j = block.y0; j < block.y1; j++) {
        double *pair = a->of_row[term] + 2 * (j - a->extent.y0);
        double found = pair[0];
        for (int64_t i = block.x0; found == 0.0 && i < block.x1; i += SPAN_CELLS) {
            const struct span_of_cells span = span_from(i, j, block.x1);
            double values[SPAN_CELLS];
            find_term(a, term, span, values);
            for (int64_t k = 0; found == 0.0 && k < span.count; k++)
                found = values[k];
        }
        pair[0] = pair[1] = found;
    }
}

static void fill_faces(struct assembler *a, struct box block)
{
    const struct sample *s = &a->sample;
    const bool masked = a->job.op->kind.masked;
    /* Without a mask one row serves for all, and zero conductances shut the south and north walls.
     */
    if (!masked)
        block = box_overlap(block, (struct box){block.x0, block.x1, a->job.tile->cells.y0,
                                                a->job.tile->cells.y0 + 1});
    if (box_is_empty(block))
        return;
    uint8_t *faces = a->scratch;
#pragma omp parallel for if (box_cells(block) > 16384)
    for (int64_t j = block.y0; j < block.y1; j++) {
        const uint8_t *here = s->in_use + box_index(s->box, block.x0, j);
        const uint8_t *south = here - box_width(s->box);
        uint8_t *row = faces + box_index(block, block.x0, j);
        const int always = masked ? 0 : SOUTH_FACE_OPEN;
        const int64_t width = box_width(block);
#pragma omp simd
        for (int64_t k = 0; k < width; k++)
            row[k] = (uint8_t)((here[k] & here[k - 1]) * WEST_FACE_OPEN |
                               (here[k] & south[k]) * SOUTH_FACE_OPEN | always);
    }
    upload(a, &a->job.op->faces, block, faces);
}

static struct wall_rule rule_at(const struct sample *s, bool uniform, enum side side, int64_t i,
                                int64_t j)
{
    const int kind = s->model->settings->boundary[side].kind;
    if (kind == BOUNDARY_INSULATED || !sample_in_use(s, i, j))
        return (struct wall_rule){uniform ? 1.0 : 0.0, 0.0};

    const double value = sample_wall(s, side, i, j);
    const double conductance = sample_wall_conductance(s, side, i, j);
    if (kind == BOUNDARY_FIXED)
        return uniform ? (struct wall_rule){-1.0, 2.0 * value}
                       : (struct wall_rule){-conductance, conductance * value};
    const double inflow = value * sample_face(s, side, j).length;
    return uniform ? (struct wall_rule){1.0, 2.0 * inflow / conductance}
                   : (struct wall_rule){0.0, inflow};
}

static void fill_wall(struct assembler *a, enum side side, struct box block)
{
    const struct box cells = cells_at_wall(a->job.model->grid, block, side);
    if (box_is_empty(cells))
        return;
    struct wall_rule *rules = allocate((size_t)box_cells(cells), sizeof *rules);
    for (int64_t j = cells.y0; j < cells.y1; j++)
        for (int64_t i = cells.x0; i < cells.x1; i++)
            rules[box_index(cells, i, j)] =
                rule_at(&a->sample, a->job.op->kind.form == STENCIL_UNIFORM, side, i, j);
    const struct box tile = a->job.tile->cells;
    const int64_t first = side <= EAST ? cells.y0 - tile.y0 : cells.x0 - tile.x0;
    array_upload(&a->job.op->wall[side], a->job.device, a->job.stream,
                 (struct box){first, first + box_cells(cells), 0, 1}, rules);
    free(rules);
}

static void fill_initial(struct assembler *a, struct box block)
{
    const struct box tile = a->job.tile->cells;
    const struct box own = box_overlap(block, tile);
    if (box_is_empty(own))
        return;
    const struct sample *s = &a->sample;
#pragma omp parallel for if (box_cells(own) > 16384)
    for (int64_t j = own.y0; j < own.y1; j++) {
        const struct span_of_cells row = {own.x0, j, box_width(own)};
        const int64_t first = box_index(tile, own.x0, j);
        if (a->job.initial) {
            double *initial = a->job.initial + first;
            const double *values = sample_span(s, FIELD_INITIAL, row, initial);
            if (values != initial)
                memcpy(initial, values, (size_t)row.count * sizeof(double));
            sample_zero_left_out(s, row, initial);
        }
        if (a->job.op->in_use)
            memcpy(a->job.op->in_use + first, s->in_use + box_index(s->box, own.x0, j),
                   (size_t)row.count);
    }
}

static void fill_block(struct assembler *a, struct box block)
{
    const struct tile_operator *op = a->job.op;
    for (int term = 0; term < TERMS; term++)
        if (a->of_row[term])
            fill_by_row(a, term, block);
        else if (op->term[term].memory)
            fill_by_cell(a, term, block);
    if (op->faces.memory)
        fill_faces(a, block);
    for (int side = 0; side < SIDES; side++)
        if (op->wall[side].memory)
            fill_wall(a, side, block);
    fill_initial(a, block);
}

/* As multiples of 2^-53 the five weights sum to exactly 1, so heat does not drift. */
static void set_uniform_weights(const struct assembly *job)
{
    const struct grid *grid = job->model->grid;
    const double rate =
        job->dt * job->survey->diffusivity / (job->survey->capacity * grid_area(grid, 0));
    struct stencil *s = &job->op->stencil;
    s->weight_x = 0x1p-53 * round(0x1p53 * rate * grid_west_face(grid, 0).ratio);
    s->weight_y = 0x1p-53 * round(0x1p53 * rate * grid_south_face(grid, 0).ratio);
    s->weight_centre = 1.0 - 2.0 * s->weight_x - 2.0 * s->weight_y;
    s->square = !s->forced && s->weight_x == s->weight_y;
}

bool assemble(const struct assembly *job, struct error *error)
{
    const struct tile_operator *op = job->op;
    struct assembler a = {
        .job = *job, .extent = box_shift(op->extent, job->tile->cells.x0, job->tile->cells.y0)};
    sample_create(&a.sample, job->model, a.extent);
    a.scratch = allocate((size_t)box_cells(box_block(a.extent, BLOCK_WIDTH, BLOCK_HEIGHT, 0)),
                         sizeof(double));
    for (int term = 0; term < TERMS; term++)
        if (op->term[term].memory && !op->kind.by_cell[term])
            a.of_row[term] = allocate((size_t)box_height(a.extent), 2 * sizeof(double));

    bool ok = true;
    for (int64_t b = 0; ok && b < box_blocks(a.extent, BLOCK_WIDTH, BLOCK_HEIGHT); b++) {
        const struct box block = box_block(a.extent, BLOCK_WIDTH, BLOCK_HEIGHT, b);
        ok = sample_fill(&a.sample, block, error);
        if (ok)
            fill_block(&a, block);
    }
    for (int term = 0; term < TERMS; term++) {
        if (a.of_row[term])
            array_upload(&op->term[term], job->device, job->stream,
                         (struct box){0, 2, op->extent.y0, op->extent.y1}, a.of_row[term]);
        free(a.of_row[term]);
    }
    if (op->kind.form == STENCIL_UNIFORM)
        set_uniform_weights(job);
    operator_prefetch(op, job->device, job->stream);
    free(a.scratch);
    sample_destroy(&a.sample);
    return ok;
}
