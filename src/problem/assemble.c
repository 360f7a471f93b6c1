#include "problem/packer.h"

#include <stdlib.h>
#include <string.h>

void packer_upload(const struct packer *packer, const struct array *array, struct box box,
                   const void *host)
{
    const struct assembly *job = packer->job;
    const struct box tile = job->tile->cells;
    array_upload(array, job->device, job->stream, box_shift(box, -tile.x0, -tile.y0), host);
}

void packer_fill(const struct packer *packer, int term, const struct array *array, struct box block)
{
    double *values = packer->scratch;
#pragma omp parallel for if (box_cells(block) > 16384)
    for (int64_t j = block.y0; j < block.y1; j++)
        for (int64_t i = block.x0; i < block.x1; i += SPAN_CELLS)
            packer->find_term(packer, term, span_from(i, j, block.x1),
                              values + box_index(block, i, j));
    packer_upload(packer, array, block, values);
}

static void fill_host_arrays(const struct packer *packer, struct box block)
{
    const struct box tile = packer->job->tile->cells;
    const struct box own = box_overlap(block, tile);
    if (box_is_empty(own))
        return;
    const struct sample *s = packer->sample;
    double *initial = packer->job->initial;
#pragma omp parallel for if (box_cells(own) > 16384)
    for (int64_t j = own.y0; j < own.y1; j++) {
        const struct span_of_cells row = {own.x0, j, box_width(own)};
        const int64_t first = box_index(tile, own.x0, j);
        if (initial) {
            sample_copy(s, FIELD_INITIAL, row, initial + first);
            sample_zero_left_out(s, row, initial + first);
        }
        if (packer->in_use)
            memcpy(packer->in_use + first, s->in_use + box_index(s->box, own.x0, j),
                   (size_t)row.count);
    }
}

static void visit_block(void *closure, const struct sample *sample, struct box block)
{
    struct packer *packer = closure;
    packer->sample = sample;
    packer->pack_block(packer, block);
    fill_host_arrays(packer, block);
}

bool assemble(struct packer *packer, struct error *error)
{
    const struct box block = box_block(packer->extent, BLOCK_WIDTH, BLOCK_HEIGHT, 0);
    packer->scratch = allocate((size_t)box_cells(block), sizeof(double));
    const bool ok =
        sample_walk(packer->job->problem, packer->extent, INT64_MAX, visit_block, packer, error);
    free(packer->scratch);
    return ok;
}

struct mask_packer {
    struct packer packer;
    const struct array *mask;
};

static void pack_mask(struct packer *packer, struct box block)
{
    const struct sample *s = packer->sample;
    uint8_t *rows = packer->scratch;
    for (int64_t j = block.y0; j < block.y1; j++)
        memcpy(rows + box_index(block, block.x0, j), s->in_use + box_index(s->box, block.x0, j),
               (size_t)box_width(block));
    packer_upload(packer, ((struct mask_packer *)packer)->mask, block, rows);
}

bool assemble_mask(const struct assembly *job, struct box box, const struct array *mask,
                   struct error *error)
{
    const struct box tile = job->tile->cells;
    struct mask_packer self = {
        {.job = job, .extent = box_shift(box, tile.x0, tile.y0), .pack_block = pack_mask}, mask};
    return assemble(&self.packer, error);
}
