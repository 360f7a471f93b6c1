#include "problem/validation.h"

#include "core/collectives.h"
#include "problem/field_statistics.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define FEW_CELLS 32

static struct field_statistics merge_over_ranks(const struct context *context,
                                                const struct field_statistics *own)
{
    struct field_statistics *each = ranks_gather(context, own, sizeof *own);
    struct field_statistics all = field_statistics_none();
    for (int rank = 0; rank < context->size; rank++)
        field_statistics_merge(&all, &each[rank]);
    free(each);
    return all;
}

static void visit_block(void *closure, const struct sample *sample, struct box block)
{
    struct field_statistics *all = closure;
    const struct field_statistics known = field_statistics_extremes(all);
#pragma omp parallel if (box_cells(block) > 16384)
    {
        struct field_statistics found = known;
#pragma omp for nowait
        for (int64_t j = block.y0; j < block.y1; j++)
            field_statistics_add_row(&found, sample, block, j);
#pragma omp critical
        field_statistics_merge(all, &found);
    }
}

static bool refuse_flaws(const struct problem *problem, const struct field_statistics *found,
                         bool provisional, struct error *error)
{
    for (int k = 0; k < SOURCES * FLAWS; k++) {
        const int f = k / FLAWS;
        const int64_t count = found->flawed[f][k % FLAWS];
        const int64_t cell = found->first_flawed[f][k % FLAWS];
        if (!count || (provisional && problem_source_changes(problem, f)))
            continue;
        const char *const what[] = {"missing", "not a finite number", source_range(f).otherwise};
        const struct label place = grid_place_of(problem->grid, cell);
        if (k % FLAWS == FLAW_POINT)
            error_write(error, "point() lies in a cell that is left out, not in use (%s)",
                        place.chars);
        else
            error_write(error, "is %s in %" PRId64 " cell%s in use, such as at %s%s",
                        what[k % FLAWS], count, count == 1 ? "" : "s", place.chars,
                        k % FLAWS == FLAW_MISSING ? "; add 'fill NUMBER' to its data, or mask them"
                                                  : "");
        return source_blame(problem->source[f], error);
    }
    return true;
}

static enum variation variation_of(const struct problem *problem,
                                   const struct field_statistics *found, int f)
{
    const struct source *source = problem->source[f];
    if (source->changing ? source->varies_along_rows || !source->same_in_all_rows
                         : found->least[f] < found->most[f])
        return source->varies_along_rows ? VARIES_BY_CELL : VARIES_BY_ROW;
    return source->changing || found->most[f] != 0.0 ? CONSTANT : ABSENT;
}

static struct operator_kind choose_kind(const struct problem *problem,
                                        const struct field_statistics *found)
{
    const struct grid *grid = problem->grid;
    struct operator_traits traits = {.on_plane = grid->geometry == GEOMETRY_PLANE && !grid->metric,
                                     .uneven = grid->metric && !grid->metric->by_row,
                                     .masked = found->left_out > 0};
    for (int f = 0; f < DIFFUSION_FIELDS; f++)
        traits.field[f] = variation_of(problem, found, f);
    const enum variation x = variation_of(problem, found, problem_diffusivity(problem, WEST));
    const enum variation y = variation_of(problem, found, problem_diffusivity(problem, SOUTH));
    traits.field[FIELD_DIFFUSIVITY] = x > y ? x : y;
    for (int side = 0; side < SIDES; side++) {
        traits.wall_has_value[side] = problem->source[FIELDS + side];
        /* The uniform form divides a wall's flux by K, which then may be 0. */
        if (problem->wall[side] == BOUNDARY_FLUX && traits.field[FIELD_DIFFUSIVITY] == CONSTANT &&
            (problem_diffusivity_changes(problem) || x == ABSENT || y == ABSENT))
            traits.field[FIELD_DIFFUSIVITY] = VARIES_BY_ROW;
    }
    /* The deep layer acts as a source. What follows the state is linearised, into both. */
    if (problem_has_deep_layer(problem) || problem_source_follows_state(problem, FIELD_DAMPING))
        traits.field[FIELD_SOURCE] = VARIES_BY_CELL;
    return operator_kind_of(&traits);
}

static bool has_front(const struct problem *problem, const struct field_statistics *found,
                      enum side side)
{
    const int f = problem_diffusivity(problem, side);
    return problem_source_follows_state(problem, f) && found->least[f] <= 1e-6 * found->most[f];
}

bool problem_validate_share(const struct problem *problem, struct box share, int64_t most_cells,
                            bool provisional, struct validation *validation, struct error *error)
{
    const struct context *context = problem->context;
    const struct grid *grid = problem->grid;
    struct field_statistics own = field_statistics_none();
    if (!sample_walk(problem, share, most_cells, visit_block, &own, error))
        return false;
    const struct field_statistics found = merge_over_ranks(context, &own);
    if (!refuse_flaws(problem, &found, provisional, error))
        return false;
    if (!found.in_use) {
        error_write(error, "no cell is in use: the mask, or missing initial data, leave out all");
        return source_blame(problem->source[FIELD_MASK], error);
    }
    const bool has_limit = found.limit.seconds >= DBL_MIN && found.limit.cell != INT64_MAX;
    const int64_t limiting_cell = has_limit ? found.limit.cell : 0;
    *validation = (struct validation){
        .stability_limit = has_limit ? found.limit.seconds : 0.0,
        .limiting_cell = {limiting_cell % grid->cells[AXIS_X], limiting_cell / grid->cells[AXIS_X]},
        .decay_time = found.decay.seconds,
        .fastest_decay = found.decay.cell,
        .cells_in_use = found.in_use,
        .kind = choose_kind(problem, &found),
        .coupling_time = found.coupling.seconds,
        .deep_memory = found.deep_memory,
        .has_front = has_front(problem, &found, WEST) || has_front(problem, &found, SOUTH),
        .skewed = {found.skewed, found.skew.cell, asin(-found.skew.seconds) * 180.0 / M_PI},
        .checksum = found.checksum,
        .sampled = found.in_use + found.left_out < box_cells(grid_box(grid)),
    };
    for (int f = 0; f < FIELDS; f++) {
        validation->variation[f] = problem->source[f] ? variation_of(problem, &found, f) : ABSENT;
        validation->least[f] = found.least[f];
    }
    return true;
}

bool problem_validate(const struct problem *problem, int64_t most_cells, bool provisional,
                      struct validation *validation, struct error *error)
{
    const struct context *context = problem->context;
    const struct grid *grid = problem->grid;
    int64_t layout[AXES];
    struct box share = context->rank == 0 ? grid_box(grid) : (struct box){0};
    if (layout_choose(grid->cells, context->size, layout))
        share = tile_of(grid, layout, context->rank).cells;
    return problem_validate_share(problem, share, most_cells, provisional, validation, error);
}

/* A few such cells lie round the poles of any tripolar grid. */
bool problem_warn_of_skew(const struct problem *problem, const struct validation *validation)
{
    const double share = (double)validation->skewed.count / (double)validation->cells_in_use;
    if (share < 0.005 || validation->skewed.count < FEW_CELLS)
        return false;
    notice(problem->context,
           "warning: %.3g%% of the cells are far from orthogonal, by 10 to %.0f degrees (the worst "
           "is at "
           "%s). They are treated as if they were, so there diffusion is not the same in all "
           "directions",
           100.0 * share, validation->skewed.degrees,
           grid_place_of(problem->grid, validation->skewed.worst).chars);
    return true;
}

static void note_use(void *in_use, const struct sample *sample, struct box cell)
{
    *(bool *)in_use = sample_in_use(sample, cell.x0, cell.y0);
}

bool problem_uses_cell(const struct problem *problem, const int64_t cell[AXES], bool *in_use,
                       struct error *error)
{
    const struct box box = {cell[AXIS_X], cell[AXIS_X] + 1, cell[AXIS_Y], cell[AXIS_Y] + 1};
    return sample_walk(problem, box, INT64_MAX, note_use, in_use, error);
}
