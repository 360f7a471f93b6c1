#include "model/assemble_band.h"

#include "model/sample.h"

#include <stdlib.h>
#include <string.h>

/* Whether the text of the case shows that nothing else enters the sink and the source. */
static bool has_only_radiation(const struct model *model)
{
    char *source = formula_normalise(model->settings->field[FIELD_SOURCE]);
    bool only = strcmp(source, "0") == 0;
    free(source);
    for (int side = 0; side < SIDES; side++)
        only = only && !model->formula[FIELDS + side];
    return only;
}

struct band assemble_band_plan(const struct model *model, const struct tile *tile)
{
    if (model->settings->kind == MODEL_DIFFUSION)
        return band_plan(tile, BAND_SOURCE + 1);
    struct band band = band_plan(tile, has_only_radiation(model) ? BAND_SUN + 1 : BAND_TERMS);
    if (model->settings->sun != SUN_FIELD)
        band.term[BAND_SUN] = (struct array){0};
    return band;
}

static void copy_field(const struct sample *s, int field, struct span_of_cells span, double *values)
{
    const double *found = sample_span(s, field, span, values);
    if (found != values)
        memcpy(values, found, (size_t)span.count * sizeof *values);
}

/* Adds what the walls give to BAND_SINK or BAND_SOURCE. */
static void add_walls(const struct sample *s, enum band_term term, struct span_of_cells span,
                      double *values)
{
    const struct box row = {span.i, span.i + span.count, span.j, span.j + 1};
    for (int side = 0; side < SIDES; side++) {
        const int kind = s->model->settings->boundary[side].kind;
        const struct box cells = cells_at_wall(s->model->grid, row, side);
        if (box_is_empty(cells) || kind == BOUNDARY_INSULATED ||
            (kind == BOUNDARY_FLUX && term == BAND_SINK))
            continue;
        for (int64_t i = cells.x0; i < cells.x1; i++) {
            const double weight = kind == BOUNDARY_FIXED
                                      ? sample_wall_conductance(s, side, i, span.j)
                                      : sample_face(s, side, span.j).length;
            values[i - span.i] +=
                term == BAND_SINK ? weight : weight * sample_wall(s, side, i, span.j);
        }
    }
}

static void find_conductances(const struct sample *s, enum side side, struct span_of_cells span,
                              double *values)
{
    /* With one cell along an axis, a face can only lead to a wall or to the cell itself. */
    if (s->model->grid->cells[side == WEST ? AXIS_X : AXIS_Y] == 1)
        memset(values, 0, (size_t)span.count * sizeof *values);
    else
        sample_conductances(s, side, span, values);
}

static void find_term(const struct sample *s, enum band_term term, struct span_of_cells span,
                      double *values)
{
    static const int field_of[BAND_TERMS] = {[BAND_MASS] = FIELD_CAPACITY,
                                             [BAND_SINK] = FIELD_DAMPING,
                                             [BAND_SOURCE] = FIELD_SOURCE,
                                             [BAND_ALBEDO] = FIELD_ALBEDO,
                                             [BAND_SUN] = FIELD_SUN,
                                             [BAND_RADIATIVE_SINK] = FIELD_DAMPING,
                                             [BAND_RADIATIVE_SOURCE] = FIELD_EMISSION};
    if (term == BAND_WEST || term == BAND_SOUTH) {
        find_conductances(s, term == BAND_WEST ? WEST : SOUTH, span, values);
        return;
    }
    copy_field(s, field_of[term], span, values);
    if (term == BAND_SOURCE && s->model->fields > FIELD_EMISSION) {
        double room[SPAN_CELLS];
        const double *emission = sample_span(s, FIELD_EMISSION, span, room);
#pragma omp simd
        for (int64_t k = 0; k < span.count; k++)
            values[k] -= emission[k];
    }
    if (term != BAND_ALBEDO && term != BAND_SUN) {
        const double factor = (term == BAND_RADIATIVE_SOURCE ? -1.0 : 1.0) * sample_area(s, span.j);
#pragma omp simd
        for (int64_t k = 0; k < span.count; k++)
            values[k] *= factor;
    }
    if (term == BAND_SINK || term == BAND_SOURCE)
        add_walls(s, term, span, values);
    sample_zero_left_out(s, span, values);
}

static void find_block(const struct sample *s, enum band_term term, struct box block,
                       double *values)
{
#pragma omp parallel for if (box_cells(block) > 16384)
    for (int64_t j = block.y0; j < block.y1; j++)
        for (int64_t i = block.x0; i < block.x1; i += SPAN_CELLS)
            find_term(s, term, span_from(i, j, block.x1), values + box_index(block, i, j));
}

static void fill_host_arrays(const struct sample *s, struct box block, struct band *band,
                             double *initial)
{
#pragma omp parallel for if (box_cells(block) > 16384)
    for (int64_t j = block.y0; j < block.y1; j++) {
        const struct span_of_cells row = {block.x0, j, box_width(block)};
        const int64_t first = box_index(band->tile.cells, block.x0, j);
        if (initial) {
            copy_field(s, FIELD_INITIAL, row, initial + first);
            sample_zero_left_out(s, row, initial + first);
        }
        if (band->in_use)
            memcpy(band->in_use + first, s->in_use + box_index(s->box, block.x0, j),
                   (size_t)row.count);
    }
}

bool assemble_band(const struct model *model, struct device *device, struct stream *stream,
                   struct band *band, double *initial, struct error *error)
{
    const struct box cells = band->tile.cells;
    const struct band planned = assemble_band_plan(model, &band->tile);
    for (int term = 0; term < BAND_TERMS; term++)
        if (!band->term[term].memory != !planned.term[term].element)
            fail("internal error: term %d of the band is not as assemble_band_plan has it", term);

    struct sample sample;
    sample_create(&sample, model, cells);
    double *values =
        allocate((size_t)box_cells(box_block(cells, BLOCK_WIDTH, BLOCK_HEIGHT, 0)), sizeof *values);
    bool ok = true;
    for (int64_t b = 0; b < box_blocks(cells, BLOCK_WIDTH, BLOCK_HEIGHT); b++) {
        const struct box block = box_block(cells, BLOCK_WIDTH, BLOCK_HEIGHT, b);
        ok = sample_fill(&sample, block, error);
        if (!ok)
            break;
        for (int term = 0; term < BAND_TERMS; term++) {
            if (!band->term[term].memory)
                continue;
            find_block(&sample, term, block, values);
            array_upload(&band->term[term], device, stream, box_shift(block, -cells.x0, -cells.y0),
                         values);
        }
        fill_host_arrays(&sample, block, band, initial);
    }
    for (int term = 0; term < BAND_TERMS; term++)
        array_prefetch(&band->term[term], device, stream, false);
    free(values);
    sample_destroy(&sample);
    return ok;
}
