#include "model/survey.h"

#include "base/hash.h"
#include "base/world.h"
#include "model/sample.h"

#include <inttypes.h>
#include <stdlib.h>

enum flaw { FLAW_MISSING, FLAW_NOT_FINITE, FLAW_SIGN, FLAW_POINT, FLAWS };

/* What one thread has seen. Cells are named by their global index. */
struct findings {
    int64_t flawed[FORMULAS][FLAWS], first_flawed[FORMULAS][FLAWS];
    double least[FORMULAS], most[FORMULAS];
    double limit;
    int64_t limiting_cell, in_use, left_out;
    uint64_t checksum;
};

static struct findings no_findings(void)
{
    struct findings found = {.limit = INFINITY, .limiting_cell = INT64_MAX};
    for (int f = 0; f < FORMULAS; f++) {
        found.least[f] = INFINITY;
        found.most[f] = -INFINITY;
        for (int flaw = 0; flaw < FLAWS; flaw++)
            found.first_flawed[f][flaw] = INT64_MAX;
    }
    return found;
}

static void note_flaw(struct findings *found, int f, enum flaw flaw, int64_t cell)
{
    found->flawed[f][flaw]++;
    found->first_flawed[f][flaw] = min64(found->first_flawed[f][flaw], cell);
}

static inline void note_value(struct findings *found, int f, double value, int64_t cell)
{
    if (value >= found->least[f] && value <= found->most[f])
        return; /* between two good values */
    if (!isfinite(value))
        note_flaw(found, f, isnan(value) ? FLAW_MISSING : FLAW_NOT_FINITE, cell);
    else if (f == FIELD_CAPACITY ? value <= 0.0
                                 : (f == FIELD_DIFFUSIVITY || f == FIELD_DAMPING) && value < 0.0)
        note_flaw(found, f, FLAW_SIGN, cell);
    else {
        found->least[f] = fmin(found->least[f], value);
        found->most[f] = fmax(found->most[f], value);
    }
}

static void note_limit(struct findings *found, double limit, int64_t cell)
{
    if (limit < found->limit || (limit == found->limit && cell < found->limiting_cell)) {
        found->limit = limit;
        found->limiting_cell = cell;
    }
}

/* Notes the values on the cell's walls, and returns the conductance of those that are fixed. */
static double look_at_walls(const struct sample *s, int64_t i, int64_t j, int64_t cell,
                            struct findings *found)
{
    double conductance = 0.0;
    for (int side = 0; side < SIDES; side++) {
        if (!s->model->formula[FIELDS + side] ||
            box_is_empty(cells_at_wall(s->model->grid, (struct box){i, i + 1, j, j + 1}, side)))
            continue;
        const double value = sample_wall(s, side, i, j);
        note_value(found, FIELDS + side, value, cell);
        found->checksum += hash_cell((uint64_t)cell * FORMULAS + FIELDS + side, value);
        if (s->model->settings->boundary[side].kind == BOUNDARY_FIXED)
            conductance += sample_wall_conductance(s, side, i, j);
    }
    return conductance;
}

static void look_at_row(const struct sample *s, struct box block, int64_t j, struct findings *found)
{
    const int64_t nx = s->model->grid->cells[AXIS_X];
    const bool edge_row = j == 0 || j == s->model->grid->cells[AXIS_Y] - 1;
    const double area = sample_area(s, j);
    double west = sample_conductance(s, WEST, block.x0, j);
    for (int64_t i = block.x0; i < block.x1; i++) {
        const int64_t cell = j * nx + i;
        const double east = sample_conductance(s, WEST, i + 1, j);
        double loss = west + east;
        west = east;
        if (!sample_in_use(s, i, j)) {
            found->left_out++;
            for (int f = 0; s->points[box_index(s->box, i, j)] >> f; f++)
                if (f != FIELD_MASK && s->points[box_index(s->box, i, j)] >> f & 1)
                    note_flaw(found, f, FLAW_POINT, cell);
            continue;
        }
        found->in_use++;
        for (int f = 0; f < FIELDS; f++) {
            const double value = sample_field(s, f, i, j);
            note_value(found, f, value, cell);
            if (f != FIELD_INITIAL && (s->by_cell[f] || i == 0))
                found->checksum += hash_cell((uint64_t)cell * FORMULAS + f, value);
        }
        loss += sample_conductance(s, SOUTH, i, j) + sample_conductance(s, SOUTH, i, j + 1);
        if (edge_row || i == 0 || i == nx - 1)
            loss += look_at_walls(s, i, j, cell, found);
        loss += area * sample_field(s, FIELD_DAMPING, i, j);
        note_limit(found, sample_field(s, FIELD_CAPACITY, i, j) * area / loss, cell);
    }
}

static void merge(struct findings *all, const struct findings *part)
{
    for (int f = 0; f < FORMULAS; f++) {
        all->least[f] = fmin(all->least[f], part->least[f]);
        all->most[f] = fmax(all->most[f], part->most[f]);
        for (int flaw = 0; flaw < FLAWS; flaw++) {
            all->flawed[f][flaw] += part->flawed[f][flaw];
            all->first_flawed[f][flaw] =
                min64(all->first_flawed[f][flaw], part->first_flawed[f][flaw]);
        }
    }
    note_limit(all, part->limit, part->limiting_cell);
    all->in_use += part->in_use;
    all->left_out += part->left_out;
    all->checksum += part->checksum;
}

static struct findings merge_over_ranks(const struct findings *own)
{
    struct findings *each = allocate((size_t)world_size(), sizeof *each);
    MPI_CHECK(
        MPI_Allgather(own, sizeof *own, MPI_BYTE, each, sizeof *own, MPI_BYTE, MPI_COMM_WORLD));
    struct findings all = no_findings();
    for (int rank = 0; rank < world_size(); rank++)
        merge(&all, &each[rank]);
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
#pragma omp parallel if (box_cells(block) > 16384)
        {
            struct findings found = no_findings();
#pragma omp for nowait
            for (int64_t j = block.y0; j < block.y1; j++)
                look_at_row(&sample, block, j, &found);
#pragma omp critical
            merge(all, &found);
        }
    }
    sample_destroy(&sample);
    return ok;
}

static bool refuse_flaws(const struct model *model, const struct findings *found,
                         struct error *error)
{
    const int64_t nx = model->grid->cells[AXIS_X];
    for (int k = 0; k < FORMULAS * FLAWS; k++) {
        const int f = k / FLAWS;
        const int64_t count = found->flawed[f][k % FLAWS];
        const int64_t cell = found->first_flawed[f][k % FLAWS];
        if (!count)
            continue;
        const char *const what[] = {"missing", "not a finite number",
                                    f == FIELD_CAPACITY ? "zero or negative" : "negative"};
        const struct label place = grid_place(model->grid, cell % nx, cell / nx);
        if (k % FLAWS == FLAW_POINT)
            error_write(error, "point() lies in a cell that is left out, not in use (%s)",
                        place.chars);
        else
            error_write(error, "is %s in %" PRId64 " cell%s in use, such as at %s%s",
                        what[k % FLAWS], count, count == 1 ? "" : "s", place.chars,
                        k % FLAWS == FLAW_MISSING ? "; add 'fill NUMBER' to its data, or mask them"
                                                  : "");
        return settings_blame(model->settings, formula_keys[f], error);
    }
    return true;
}

static struct operator_kind choose_kind(const struct model *model, const struct findings *found)
{
    bool varies[FIELDS];
    bool by_cell[FIELDS];
    for (int f = 0; f < FIELDS; f++) {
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

    struct findings own = no_findings();
    if (!error_agree(walk(model, share, most_cells, &own, error), error))
        return false;
    const struct findings found = merge_over_ranks(&own);
    if (!refuse_flaws(model, &found, error))
        return false;
    if (!found.in_use) {
        error_write(error, "no cell is in use: the mask, or missing initial data, leave out all");
        return settings_blame(model->settings, formula_keys[FIELD_MASK], error);
    }
    if (!(found.limit > 0.0) || found.limiting_cell == INT64_MAX)
        return error_set(error, "the grid's size, the diffusivity and the capacity leave no step "
                                "that float64 can hold; check their units");

    *survey = (struct survey){
        .stability_limit = found.limit,
        .limiting_cell = {found.limiting_cell % grid->cells[AXIS_X],
                          found.limiting_cell / grid->cells[AXIS_X]},
        .cells_in_use = found.in_use,
        .kind = choose_kind(model, &found),
        .diffusivity = found.least[FIELD_DIFFUSIVITY],
        .capacity = found.least[FIELD_CAPACITY],
        .checksum = found.checksum,
        .sampled = found.in_use + found.left_out < box_cells(grid_box(grid)),
    };
    return true;
}
