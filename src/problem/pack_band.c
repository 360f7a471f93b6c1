/* Packs the equation as a band's terms. */
#include "problem/packer.h"

#include <string.h>

struct band_packer {
    struct packer packer;
    struct band *band;
};

static bool has_only_radiation(const struct problem *problem)
{
    bool only = problem->source[FIELD_SOURCE]->is_zero && !problem_has_deep_layer(problem);
    for (int side = 0; side < SIDES; side++)
        only = only && !problem->source[FIELDS + side];
    return only;
}

struct band assemble_band_plan(const struct problem *problem, const struct tile *tile)
{
    if (!problem_radiates(problem))
        return band_plan(tile, BAND_SOURCE + 1);
    struct band band = band_plan(tile, has_only_radiation(problem) ? BAND_SUN + 1 : BAND_TERMS);
    if (!problem->source[FIELD_SUN])
        band.term[BAND_SUN] = (struct array){0};
    return band;
}

/* Adds what the walls give to BAND_SINK or BAND_SOURCE. */
static void add_walls(const struct sample *s, enum band_term term, struct span_of_cells span,
                      double *values)
{
    const struct box row = {span.i, span.i + span.count, span.j, span.j + 1};
    for (int side = 0; side < SIDES; side++) {
        const int kind = s->problem->wall[side];
        const struct box cells = cells_at_wall(s->problem->grid, row, side);
        if (box_is_empty(cells) || kind == BOUNDARY_INSULATED ||
            (kind == BOUNDARY_FLUX && term == BAND_SINK))
            continue;
        for (int64_t i = cells.x0; i < cells.x1; i++) {
            const double weight = kind == BOUNDARY_FIXED
                                      ? sample_wall_conductance(s, side, i, span.j)
                                      : sample_face(s, side, i, span.j).length;
            values[i - span.i] +=
                term == BAND_SINK ? weight : weight * sample_wall(s, side, i, span.j);
        }
    }
}

static void find_conductances(const struct sample *s, enum side side, struct span_of_cells span,
                              double *values)
{
    /* With one cell along an axis, a face can only lead to a wall or to the cell itself. */
    if (s->problem->grid->cells[side == WEST ? AXIS_X : AXIS_Y] == 1)
        memset(values, 0, (size_t)span.count * sizeof *values);
    else
        sample_conductances(s, side, span, values);
}

static void find_term(const struct packer *packer, int term, struct span_of_cells span,
                      double *values)
{
    const struct sample *s = packer->sample;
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
    sample_copy(s, field_of[term], span, values);
    if (term == BAND_SOURCE && s->problem->source[FIELD_EMISSION]) {
        double room[SPAN_CELLS];
        const double *emission = sample_span(s, FIELD_EMISSION, span, room);
#pragma omp simd
        for (int64_t k = 0; k < span.count; k++)
            values[k] -= emission[k];
    }
    if (term != BAND_ALBEDO && term != BAND_SUN)
        sample_scale_by_area(s, span, term == BAND_RADIATIVE_SOURCE ? -1.0 : 1.0, values);
    if (term == BAND_SINK || term == BAND_SOURCE)
        add_walls(s, term, span, values);
    sample_zero_left_out(s, span, values);
}

static void pack_block(struct packer *packer, struct box block)
{
    const struct band *band = ((struct band_packer *)packer)->band;
    for (int term = 0; term < BAND_TERMS; term++)
        if (band->term[term].memory && (!packer->job->only_source || term == BAND_SOURCE))
            packer_fill(packer, term, &band->term[term], block);
}

bool assemble_band(const struct assembly *job, struct band *band, struct error *error)
{
    struct band_packer self = {.packer = {.job = job,
                                          .extent = band->tile.cells,
                                          .in_use = band->in_use,
                                          .pack_block = pack_block,
                                          .find_term = find_term},
                               .band = band};
    const bool ok = assemble(&self.packer, error);
    for (int term = 0; term < BAND_TERMS; term++)
        array_prefetch(&band->term[term], job->device, job->stream, false);
    return ok;
}
