/* One step, cell by cell: what every other kernel must match. */
#include "core/threads.h"
#include "kernels/cell.h"
#include "kernels/cpu/kernels.h"

#define POLL_CELLS 32768

FOR_EACH_CPU static void reference_row(const struct sweep *call, int64_t x0, int64_t x1, int64_t j)
{
    const struct stencil s = call->stencil;
    const bool recurs = call->recurrence.base;
    for (int64_t i = x0; i < x1; i++)
        sweep_cell(call, &s, recurs, i, j);
}

void cpu_sweep_reference(const struct sweep *call, const struct poll *poll)
{
    for (int b = 0; b < call->box_count; b++) {
        const struct box box = call->boxes[b];
        const int64_t poll_rows = ceil_div(POLL_CELLS, max64(1, box_width(box)));
#pragma omp parallel for if (box_cells(box) > 16384)
        for (int64_t j = box.y0; j < box.y1; j++) {
            reference_row(call, box.x0, box.x1, j);
            if (poll && j % poll_rows == 0 && thread_index() == 0)
                poll->function(poll->user);
        }
    }
}
