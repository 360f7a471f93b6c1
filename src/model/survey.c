#include "model/survey.h"

#include "base/world.h"
#include "model/findings.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Degrees: far hotter than any climate in Celsius, and far colder than any in kelvin. */
#define SURELY_KELVIN 150.0

static struct findings merge_over_ranks(const struct findings *own)
{
    if (world_size() == 1)
        return *own;
    struct findings *each = allocate((size_t)world_size(), sizeof *each);
    MPI_CHECK(
        MPI_Allgather(own, sizeof *own, MPI_BYTE, each, sizeof *own, MPI_BYTE, MPI_COMM_WORLD));
    struct findings all = findings_none();
    for (int rank = 0; rank < world_size(); rank++)
        findings_merge(&all, &each[rank]);
    free(each);
    return all;
}

static bool walk(const struct model *model, struct box area, int64_t most_cells,
                 struct findings *all, struct error *error)
{
    const int64_t blocks = box_blocks(area, BLOCK_WIDTH, BLOCK_HEIGHT);
    const int64_t visits = box_cells(area) <= most_cells
                               ? blocks
                               : min64(blocks, 2 + most_cells / BLOCK_WIDTH / BLOCK_HEIGHT);
    struct sample sample;
    sample_create(&sample, model, area);
    bool ok = true;
    for (int64_t visit = 0; ok && visit < visits; visit++) {
        const int64_t index = visits == blocks ? visit : (blocks - 1) * visit / (visits - 1);
        const struct box block = box_block(area, BLOCK_WIDTH, BLOCK_HEIGHT, index);
        ok = sample_fill(&sample, block, error);
        if (!ok)
            break;
        const struct findings known = findings_extremes(all);
#pragma omp parallel if (box_cells(block) > 16384)
        {
            struct findings found = known;
#pragma omp for nowait
            for (int64_t j = block.y0; j < block.y1; j++)
                findings_add_row(&found, &sample, block, j);
#pragma omp critical
            findings_merge(all, &found);
        }
    }
    sample_destroy(&sample);
    return ok;
}

static bool refuse_flaws(const struct model *model, const struct findings *found,
                         struct error *error)
{
    for (int k = 0; k < FORMULAS * FLAWS; k++) {
        const int f = k / FLAWS;
        const int64_t count = found->flawed[f][k % FLAWS];
        const int64_t cell = found->first_flawed[f][k % FLAWS];
        if (!count)
            continue;
        const char *const what[] = {"missing", "not a finite number",
                                    f == FIELD_CAPACITY ? "zero or negative"
                                    : f == FIELD_ALBEDO ? "outside 0 to 1"
                                                        : "negative"};
        const struct label place = grid_place_of(model->grid, cell);
        if (k % FLAWS == FLAW_POINT)
            error_write(error, "point() lies in a cell that is left out, not in use (%s)",
                        place.chars);
        else
            error_write(error, "is %s in %" PRId64 " cell%s in use, such as at %s%s",
                        what[k % FLAWS], count, count == 1 ? "" : "s", place.chars,
                        k % FLAWS == FLAW_MISSING ? "; add 'fill NUMBER' to its data, or mask them"
                                                  : "");
        return model_blame_formula(model, f, error);
    }
    return true;
}

static struct operator_kind choose_kind(const struct model *model, const struct findings *found)
{
    bool varies[DIFFUSION_FIELDS];
    bool by_cell[DIFFUSION_FIELDS];
    for (int f = 0; f < DIFFUSION_FIELDS; f++) {
        varies[f] = found->least[f] < found->most[f];
        by_cell[f] = varies[f] && formula_may_vary(model->formula[f], AXIS_X);
    }
    const bool heated = varies[FIELD_SOURCE] || found->most[FIELD_SOURCE] != 0.0;
    const bool damped = found->most[FIELD_DAMPING] > 0.0;
    struct operator_kind kind = {.forced = heated || damped, .masked = found->left_out > 0};

    kind.form = STENCIL_ROWS;
    if (by_cell[FIELD_DIFFUSIVITY] || by_cell[FIELD_CAPACITY])
        kind.form = STENCIL_CELLS;
    else if (model->grid->geometry == GEOMETRY_PLANE && !kind.masked && !varies[FIELD_CAPACITY] &&
             !varies[FIELD_DIFFUSIVITY] && found->least[FIELD_DIFFUSIVITY] > 0.0)
        kind.form = STENCIL_UNIFORM;

    kind.by_cell[TERM_WEST] = kind.by_cell[TERM_SOUTH] =
        kind.form == STENCIL_CELLS && (by_cell[FIELD_DIFFUSIVITY] || kind.masked);
    kind.by_cell[TERM_GAIN] = by_cell[FIELD_CAPACITY];
    kind.by_cell[TERM_SOURCE] =
        heated && (by_cell[FIELD_SOURCE] || by_cell[FIELD_CAPACITY] || kind.masked);
    kind.by_cell[TERM_DAMPING] = damped && (by_cell[FIELD_DAMPING] || by_cell[FIELD_CAPACITY]);

    for (int side = 0; side < SIDES; side++) {
        const bool zero_conductance_will_do =
            kind.form == STENCIL_ROWS ||
            (kind.form == STENCIL_CELLS && (side > EAST || kind.by_cell[TERM_WEST]));
        kind.wall_rule[side] = model->formula[FIELDS + side] || !zero_conductance_will_do;
    }
    return kind;
}

bool survey_model(const struct model *model, int64_t most_cells, struct survey *survey,
                  struct error *error)
{
    const struct grid *grid = model->grid;
    int64_t layout[AXES];
    struct box share = world_rank() == 0 ? grid_box(grid) : (struct box){0};
    if (layout_choose(grid->cells, world_size(), layout))
        share = tile_of(grid, layout, world_rank()).cells;

    struct findings own = findings_none();
    if (!error_agree(walk(model, share, most_cells, &own, error), error))
        return false;
    const struct findings found = merge_over_ranks(&own);
    if (!refuse_flaws(model, &found, error))
        return false;
    if (!found.in_use) {
        error_write(error, "no cell is in use: the mask, or missing initial data, leave out all");
        return model_blame_formula(model, FIELD_MASK, error);
    }
    if (model->settings->kind == MODEL_ENERGY_BALANCE &&
        found.least[FIELD_INITIAL] > SURELY_KELVIN) {
        error_write(error,
                    "is %g or more everywhere, so it seems to be in kelvin; the energy balance is "
                    "in degrees Celsius: subtract 273.15",
                    found.least[FIELD_INITIAL]);
        return model_blame_formula(model, FIELD_INITIAL, error);
    }
    const bool has_limit = found.limit >= DBL_MIN && found.limiting_cell != INT64_MAX;
    const int64_t limiting_cell = has_limit ? found.limiting_cell : 0;
    if (!has_limit && model->settings->scheme == SCHEME_EXPLICIT)
        return error_set(error, "the grid's size, the diffusivity and the capacity leave no step "
                                "that float64 can hold; check their units");

    *survey = (struct survey){
        .stability_limit = has_limit ? found.limit : 0.0,
        .limiting_cell = {limiting_cell % grid->cells[AXIS_X], limiting_cell / grid->cells[AXIS_X]},
        .cells_in_use = found.in_use,
        .kind = choose_kind(model, &found),
        .diffusivity = found.least[FIELD_DIFFUSIVITY],
        .capacity = found.least[FIELD_CAPACITY],
        .checksum = found.checksum,
        .sampled = found.in_use + found.left_out < box_cells(grid_box(grid)),
    };
    return true;
}
