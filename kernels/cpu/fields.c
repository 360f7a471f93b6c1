/* The kernels of fields.h on the host. */
#define FIELD_LANES 64
#include "kernels/cpu/kernels.h"
#include "kernels/field_cells.h"

static void evaluate_along_wall(const struct field_call *c, int64_t j, struct finding *found)
{
    for (int64_t i = c->box.x0; i < c->box.x1; i++)
        evaluate_wall(c, i, j, found);
}

static void evaluate_row(const struct field_call *c, int64_t j, struct finding *found)
{
    for (int64_t i = c->box.x0; i < c->box.x1; i += FIELD_LANES) {
        const struct lanes_at at = {i, j, min64(i + FIELD_LANES, c->box.x1) - 1, 1};
        evaluate_lanes(c, c->evaluation.program, at, wants_slope(&c->evaluation), found);
    }
}

#define OWN_LOOP(job)                                                                              \
    case job:                                                                                      \
        for (int64_t i = c->box.x0; i < c->box.x1; i++)                                            \
            field_cell(job, c, i, j, &found);                                                      \
        break

/* Nothing that it stores lies in the call. */
static struct finding work_on_row(const struct field_call *restrict c, int64_t j)
{
    struct finding found = no_finding();
    switch (c->job) {
    case FIELDS_EVALUATE:
        (c->evaluation.role == ROLE_WALL ? evaluate_along_wall : evaluate_row)(c, j, &found);
        break;
        OWN_LOOP(FIELDS_CONDUCTANCES);
        OWN_LOOP(FIELDS_TILE_FORCING);
        OWN_LOOP(FIELDS_BAND_FORCING);
        OWN_LOOP(FIELDS_RATE);
        OWN_LOOP(FIELDS_END_SPAN);
    default:
        for (int64_t i = c->box.x0; i < c->box.x1; i++)
            field_cell(c->job, c, i, j, &found);
    }
    return found;
}

void cpu_fields(const struct field_call *call)
{
#pragma omp parallel for if (box_cells(call->box) > 8192)
    for (int64_t j = call->box.y0; j < call->box.y1; j++) {
        const struct finding found = work_on_row(call, j);
        if (has_finding(call, j))
            call->findings[j] = found;
    }
}
