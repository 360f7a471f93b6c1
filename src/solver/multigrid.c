#include "solver/multigrid.h"

static bool is_closely_coupled(struct ladder *ladder, int level)
{
    struct rows call = ladder_call(ladder, level, ROWS_COUPLED, ALL_ROWS);
    call.dot[0][0] = call.here.z;
    ladder_launch(ladder, &call);
    return ladder_total(ladder, level, 0, NULL) > 0.0;
}

static void coarsen(struct ladder *ladder, int level)
{
    const struct rung *fine = &ladder->rung[level];
    const struct array *z = &fine->array[Z_OF];
    struct rows respond = ladder_call(ladder, level, ROWS_RELAX, ODD_ROWS);
    struct rows gather = ladder_call(ladder, level + 1, ROWS_COARSEN, ALL_ROWS);
    gather.uncut_row = fine->all_rows % 2 && fine->first_row == 0 ? 0 : -1;
    gather.only_row = fine[1].all_rows == 1;
    double *const causes[] = {[RESPONSE_TO_SOUTH] = respond.here.south,
                              [RESPONSE_TO_NORTH] = respond.here.south + respond.pitch,
                              [RESPONSE_TO_STORE] = respond.here.store};
    ladder->device->ops->clear(ladder->device, ladder->stream, z->memory, (size_t)z->bytes);
    ladder_exchange(ladder, level, &fine->array[WEST_OF]);
    for (int stage = RESPONSE_TO_SOUTH; stage <= RESPONSE_TO_STORE; stage++) {
        respond.here.b = causes[stage];
        ladder_launch(ladder, &respond);
        ladder_exchange(ladder, level, z);
        gather.stage = (enum coarsening)stage;
        ladder_launch(ladder, &gather);
    }
    ladder_exchange(ladder, level + 1, &fine[1].array[SOUTH_OF]);
}

int multigrid_prepare(struct ladder *ladder)
{
    for (int level = 0;; level++) {
        const struct rows factor = ladder_call(ladder, level, ROWS_FACTOR, ALL_ROWS);
        ladder_launch(ladder, &factor);
        if (level + 1 == ladder->count || !is_closely_coupled(ladder, level))
            return level + 1;
        coarsen(ladder, level);
    }
}

enum { RESTRICTS = 1, COUPLED = 2, FINAL = 4 };

static void relax(struct ladder *ladder, int level, enum rows_taken taken, int how)
{
    struct rows call = ladder_call(ladder, level, ROWS_RELAX, taken);
    call.restricts = level > 0 && how & RESTRICTS;
    call.coupled = how & COUPLED;
    call.corrects = level > 0 && how & FINAL;
    if (level == 0 && how & FINAL) {
        call.dot[0][0] = call.here.b;
        call.dot[0][1] = call.here.z;
    }
    ladder_launch(ladder, &call);
}

static void share_z(struct ladder *ladder, int level)
{
    ladder_exchange(ladder, level, &ladder->rung[level].array[Z_OF]);
}

/* Even rows, odd rows, the coarser level, odd rows, even rows: the same backwards, as conjugate
 * gradients need. Solved odd rows have no residual, so the even rows' is the coarser level's b; and
 * solving them again interpolates what that level added. */
void multigrid_cycle(struct ladder *ladder, int levels)
{
    for (int level = 0; level < levels; level++) {
        relax(ladder, level, EVEN_ROWS, RESTRICTS);
        share_z(ladder, level);
        relax(ladder, level, ODD_ROWS, RESTRICTS | COUPLED | (level + 1 == levels ? FINAL : 0));
        share_z(ladder, level);
    }
    for (int level = levels - 1; level >= 0; level--) {
        if (level + 1 < levels) {
            share_z(ladder, level);
            relax(ladder, level, ODD_ROWS, COUPLED | FINAL);
            share_z(ladder, level);
        }
        relax(ladder, level, EVEN_ROWS, COUPLED | FINAL);
    }
}
