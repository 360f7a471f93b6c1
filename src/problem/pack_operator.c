/* Packs the equation for the explicit kernels, with the step folded into its terms. */
#include "problem/packer.h"

#include <math.h>
#include <stdlib.h>

struct operator_packer {
    struct packer packer;
    struct tile_operator *op;
    double dt;
    double *of_row[TERMS]; /* pairs, for the terms that have one value to a row */
};

static void find_term(const struct packer *packer, int term, struct span_of_cells span,
                      double *values)
{
    const struct sample *s = packer->sample;
    if (term == TERM_WEST || term == TERM_SOUTH) {
        sample_conductances(s, term == TERM_WEST ? WEST : SOUTH, span, values);
        return;
    }
    const double dt = ((const struct operator_packer *)packer)->dt;
    double room[2][SPAN_CELLS];
    const double *capacity = sample_span(s, FIELD_CAPACITY, span, room[0]);
    if (term == TERM_GAIN) {
        sample_areas(s, span, values);
#pragma omp simd
        for (int64_t k = 0; k < span.count; k++)
            values[k] = dt / (capacity[k] * values[k]);
    } else {
        const double *rate =
            sample_span(s, term == TERM_SOURCE ? FIELD_SOURCE : FIELD_DAMPING, span, room[1]);
#pragma omp simd
        for (int64_t k = 0; k < span.count; k++)
            values[k] = dt * rate[k] / capacity[k];
    }
    sample_zero_left_out(s, span, values);
}

/* All cells of a row agree on such a term, but for those where it is switched off. */
static void fill_by_row(struct operator_packer *self, enum term term, struct box block)
{
#pragma omp parallel for if (box_cells(block) > 16384)
    for (int64_t j = block.y0; j < block.y1; j++) {
        double *pair = self->of_row[term] + 2 * (j - self->packer.extent.y0);
        double found = pair[0];
        for (int64_t i = block.x0; found == 0.0 && i < block.x1; i += SPAN_CELLS) {
            const struct span_of_cells span = span_from(i, j, block.x1);
            double values[SPAN_CELLS];
            find_term(&self->packer, term, span, values);
            for (int64_t k = 0; found == 0.0 && k < span.count; k++)
                found = values[k];
        }
        pair[0] = pair[1] = found;
    }
}

static void fill_faces(struct operator_packer *self, struct box block)
{
    const struct sample *s = self->packer.sample;
    const bool masked = self->op->kind.masked;
    /* Without a mask one row serves for all: zero conductances shut the other two walls. */
    if (!masked)
        block =
            box_overlap(block, (struct box){block.x0, block.x1, self->packer.job->tile->cells.y0,
                                            self->packer.job->tile->cells.y0 + 1});
    if (box_is_empty(block))
        return;
    uint8_t *faces = self->packer.scratch;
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
    packer_upload(&self->packer, &self->op->faces, block, faces);
}

static struct wall_rule rule_at(const struct sample *s, bool uniform, enum side side, int64_t i,
                                int64_t j)
{
    const int kind = s->problem->wall[side];
    if (kind == BOUNDARY_INSULATED || !sample_in_use(s, i, j))
        return (struct wall_rule){uniform ? 1.0 : 0.0, 0.0};

    const double value = sample_wall(s, side, i, j);
    const double conductance = sample_wall_conductance(s, side, i, j);
    if (kind == BOUNDARY_FIXED)
        return uniform ? (struct wall_rule){-1.0, 2.0 * value}
                       : (struct wall_rule){-conductance, conductance * value};
    const double inflow = value * sample_face(s, side, i, j).length;
    return uniform ? (struct wall_rule){1.0, 2.0 * inflow / conductance}
                   : (struct wall_rule){0.0, inflow};
}

static void fill_wall(struct operator_packer *self, enum side side, struct box block)
{
    const struct box cells = cells_at_wall(self->packer.job->problem->grid, block, side);
    if (box_is_empty(cells))
        return;
    struct wall_rule *rules = allocate((size_t)box_cells(cells), sizeof *rules);
    for (int64_t j = cells.y0; j < cells.y1; j++)
        for (int64_t i = cells.x0; i < cells.x1; i++)
            rules[box_index(cells, i, j)] =
                rule_at(self->packer.sample, self->op->kind.form == STENCIL_UNIFORM, side, i, j);
    const struct box tile = self->packer.job->tile->cells;
    const int64_t first = side <= EAST ? cells.y0 - tile.y0 : cells.x0 - tile.x0;
    array_upload(&self->op->wall[side], self->packer.job->device, self->packer.job->stream,
                 (struct box){first, first + box_cells(cells), 0, 1}, rules);
    free(rules);
}

static void pack_block(struct packer *packer, struct box block)
{
    struct operator_packer *self = (struct operator_packer *)packer;
    const struct tile_operator *op = self->op;
    for (int term = 0; term < TERMS; term++)
        if (self->of_row[term])
            fill_by_row(self, term, block);
        else if (op->term[term].memory)
            packer_fill(packer, term, &op->term[term], block);
    if (op->faces.memory)
        fill_faces(self, block);
    for (int side = 0; side < SIDES; side++)
        if (op->wall[side].memory)
            fill_wall(self, side, block);
}

/* As multiples of 2^-53 the five weights sum to exactly 1, so heat does not drift. */
void assemble_uniform_weights(struct stencil *s, const struct problem *problem,
                              const double *values, double dt)
{
    const struct grid *grid = problem->grid;
    const double mass = values[FIELD_CAPACITY] * grid_area(grid, 0);
    const double rate[AXES] = {dt * values[problem_diffusivity(problem, WEST)] / mass,
                               dt * values[problem_diffusivity(problem, SOUTH)] / mass};
    s->weight_x = 0x1p-53 * round(0x1p53 * rate[AXIS_X] * grid_west_face(grid, 0).ratio);
    s->weight_y = 0x1p-53 * round(0x1p53 * rate[AXIS_Y] * grid_south_face(grid, 0).ratio);
    s->weight_centre = 1.0 - 2.0 * s->weight_x - 2.0 * s->weight_y;
    if (!s->forced) {
        s->weight_centre -= dt * values[FIELD_DAMPING] / values[FIELD_CAPACITY];
        s->offset = dt * values[FIELD_SOURCE] / values[FIELD_CAPACITY];
    }
    s->square = !s->forced && s->weight_x == s->weight_y;
}

bool assemble_operator(const struct assembly *job, const struct validation *validation, double dt,
                       struct tile_operator *op, struct error *error)
{
    const struct box extent = box_shift(op->extent, job->tile->cells.x0, job->tile->cells.y0);
    struct operator_packer self = {.packer = {.job = job,
                                              .extent = extent,
                                              .in_use = op->in_use,
                                              .pack_block = pack_block,
                                              .find_term = find_term},
                                   .op = op,
                                   .dt = dt};
    for (int term = 0; term < TERMS; term++)
        if (op->term[term].memory && !op->kind.by_cell[term])
            self.of_row[term] = allocate((size_t)box_height(extent), 2 * sizeof(double));

    const bool ok = assemble(&self.packer, error);
    for (int term = 0; term < TERMS; term++) {
        if (self.of_row[term])
            array_upload(&op->term[term], job->device, job->stream,
                         (struct box){0, 2, op->extent.y0, op->extent.y1}, self.of_row[term]);
        free(self.of_row[term]);
    }
    if (op->kind.form == STENCIL_UNIFORM)
        assemble_uniform_weights(&op->stencil, job->problem, validation->least, dt);
    operator_prefetch(op, job->device, job->stream);
    return ok;
}
