#include "linear/multigrid.h"

#include <math.h>

/* Rows whose faces to the south and north add up to no more than so many times their diagonal need
 * no coarser level: relaxing them takes as much of the error as the rest of the cycle does. */
#define WEAK_COUPLING 1.0

static bool is_closely_coupled(struct hierarchy *hierarchy, int level)
{
    struct rows call = hierarchy_call(hierarchy, level, ROWS_COUPLED, ALL_ROWS);
    call.alpha = WEAK_COUPLING;
    hierarchy_launch(hierarchy, &call);
    return hierarchy_total(hierarchy, level, NULL) > 0.0;
}

static void coarsen(struct hierarchy *hierarchy, int level)
{
    const struct level *fine = &hierarchy->levels[level];
    const struct array *z = &fine->array[Z_OF];
    struct rows respond = hierarchy_call(hierarchy, level, ROWS_RELAX, ODD_ROWS);
    struct rows gather = hierarchy_call(hierarchy, level + 1, ROWS_COARSEN, ALL_ROWS);
    gather.uncut_row = fine->all_rows % 2 && fine->first_row == 0 ? 0 : -1;
    gather.only_row = fine[1].all_rows == 1;
    double *const causes[] = {[RESPONSE_TO_SOUTH] = respond.here.south,
                              [RESPONSE_TO_NORTH] = respond.here.south + respond.pitch,
                              [RESPONSE_TO_DIAGONAL] = respond.here.diagonal};
    hierarchy->device->ops->clear(hierarchy->device, hierarchy->stream, z->memory,
                                  (size_t)z->bytes);
    hierarchy_exchange(hierarchy, level, &fine->array[WEST_OF]);
    for (int stage = RESPONSE_TO_SOUTH; stage <= RESPONSE_TO_DIAGONAL; stage++) {
        respond.here.b = causes[stage];
        hierarchy_launch(hierarchy, &respond);
        hierarchy_exchange(hierarchy, level, z);
        gather.stage = (enum coarsening)stage;
        hierarchy_launch(hierarchy, &gather);
    }
    hierarchy_exchange(hierarchy, level + 1, &fine[1].array[SOUTH_OF]);
}

struct cycle multigrid_prepare(struct hierarchy *hierarchy)
{
    for (int level = 0;; level++) {
        const struct rows factor = hierarchy_call(hierarchy, level, ROWS_FACTOR, ALL_ROWS);
        hierarchy_launch(hierarchy, &factor);
        if (!is_closely_coupled(hierarchy, level) || level + 1 == hierarchy->count)
            return (struct cycle){.levels = level + 1, .matrix_scale = 1.0};
        coarsen(hierarchy, level);
    }
}

bool multigrid_narrow(struct hierarchy *hierarchy, struct cycle *cycle, double typical_entry)
{
    if (!isnormal(typical_entry))
        return false;
    const double scale = ldexp(1.0, -ilogb(typical_entry));
    for (int level = 0; level < cycle->levels; level++) {
        struct rows call = hierarchy_call(hierarchy, level, ROWS_ROUND_FACTORS, ALL_ROWS);
        call.alpha = scale;
        hierarchy_launch(hierarchy, &call);
        if (hierarchy_total(hierarchy, level, NULL) != 0.0)
            return false;
    }
    for (int level = 0; level < cycle->levels; level++) {
        struct rows call = hierarchy_call(hierarchy, level, ROWS_PLACE_FACTORS, ALL_ROWS);
        call.alpha = scale;
        call.count += call.count > 0; /* for the last row's north faces */
        hierarchy_launch(hierarchy, &call);
    }
    hierarchy_wait(hierarchy);
    *cycle = (struct cycle){cycle->levels, true, scale};
    return true;
}

enum { RESTRICTS = 1, COUPLED = 2, FINAL = 4, SINGLE = 8 };

static void relax(struct hierarchy *hierarchy, int level, enum rows_taken taken, int how)
{
    struct rows call = hierarchy_call(hierarchy, level, ROWS_RELAX, taken);
    call.single = how & SINGLE;
    call.restricts = level > 0 && how & RESTRICTS;
    call.coupled = how & COUPLED;
    call.corrects = level > 0 && how & FINAL;
    call.ends_cycle = level == 0 && how & FINAL;
    hierarchy_launch(hierarchy, &call);
}

static void share_z(struct hierarchy *hierarchy, int level, enum rows_taken changed)
{
    hierarchy_exchange_rows(hierarchy, level, &hierarchy->levels[level].array[Z_OF], changed);
}

/* Even rows, odd rows, the coarser level, odd rows, even rows: the same backwards, as conjugate
 * gradients need. Solved odd rows have no residual, so the even rows' is the coarser level's b; and
 * solving them again interpolates what that level added. */
void multigrid_cycle(struct hierarchy *hierarchy, struct cycle cycle)
{
    const int levels = cycle.levels;
    const int down = RESTRICTS | (cycle.single ? SINGLE : 0);
    const int up = COUPLED | FINAL | (cycle.single ? SINGLE : 0);
    for (int level = 0; level < levels; level++) {
        relax(hierarchy, level, EVEN_ROWS, down);
        share_z(hierarchy, level, EVEN_ROWS);
        relax(hierarchy, level, ODD_ROWS, down | COUPLED | (level + 1 == levels ? FINAL : 0));
        share_z(hierarchy, level, ODD_ROWS);
    }
    for (int level = levels - 1; level >= 0; level--) {
        if (level + 1 < levels) {
            share_z(hierarchy, level, EVEN_ROWS);
            relax(hierarchy, level, ODD_ROWS, up);
            share_z(hierarchy, level, ODD_ROWS);
        }
        relax(hierarchy, level, EVEN_ROWS, up);
    }
}
