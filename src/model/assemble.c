#include "model/assemble.h"

#include "model/sample.h"

#include <math.h>
#include <stdlib.h>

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

static inline double term_at(const struct sample *s, enum term term, double dt, int64_t i,
                             int64_t j)
{
    if (term == TERM_WEST || term == TERM_SOUTH)
        return sample_conductance(s, term == TERM_WEST ? WEST : SOUTH, i, j);
    if (!sample_in_use(s, i, j))
        return 0.0;
    const double capacity = sample_field(s, FIELD_CAPACITY, i, j);
    if (term == TERM_GAIN)
        return dt / (capacity * sample_area(s, j));
    return dt * sample_field(s, term == TERM_SOURCE ? FIELD_SOURCE : FIELD_DAMPING, i, j) /
           capacity;
}

static void fill_by_cell(struct assembler *a, enum term term, struct box block)
{
    double *values = a->scratch;
#pragma omp parallel for if (box_cells(block) > 16384)
    for (int64_t j = block.y0; j < block.y1; j++)
        for (int64_t i = block.x0; i < block.x1; i++)
            values[box_index(block, i, j)] = term_at(&a->sample, term, a->job.dt, i, j);
    upload(a, &a->job.op->term[term], block, values);
}

/* All cells of a row agree on such a term, but for those where it is switched off. */
static void fill_by_row(struct assembler *a, enum term term, struct box block)
{
    for (int64_t j = block.y0; j < block.y1; j++) {
        double *pair = a->of_row[term] + 2 * (j - a->extent.y0);
        for (int64_t i = block.x0; pair[0] == 0.0 && i < block.x1; i++)
            pair[0] = pair[1] = term_at(&a->sample, term, a->job.dt, i, j);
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
    for (int64_t j = block.y0; j < block.y1; j++)
        for (int64_t i = block.x0; i < block.x1; i++) {
            const bool here = sample_in_use(s, i, j);
            faces[box_index(block, i, j)] =
                (here && sample_in_use(s, i - 1, j) ? WEST_FACE_OPEN : 0) |
                (!masked || (here && sample_in_use(s, i, j - 1)) ? SOUTH_FACE_OPEN : 0);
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
#pragma omp parallel for if (box_cells(own) > 16384)
    for (int64_t j = own.y0; j < own.y1; j++)
        for (int64_t i = own.x0; i < own.x1; i++) {
            const bool in_use = sample_in_use(&a->sample, i, j);
            if (a->job.initial)
                a->job.initial[box_index(tile, i, j)] =
                    in_use ? sample_field(&a->sample, FIELD_INITIAL, i, j) : 0.0;
            if (a->job.op->in_use)
                a->job.op->in_use[box_index(tile, i, j)] = in_use;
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
