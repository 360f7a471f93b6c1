/* Chooses the patch kernel's design, and its number of warps, for each sweep. The best are the
 * smallest patches of which each multiprocessor gets only one. */
#include "kernels/cuda/patch.cuh"
#include "kernels/cuda/tuned.h"

namespace
{

struct candidate {
    void (*kernel)(sweep, strip_plan);
    stencil_form form;
    bool forced, square, recurs;
    int cells, rows, most_warps;
    size_t bytes_per_warp; /* of shared memory */
};

template <stencil_form FORM, bool FORCED, int CELLS, int ROWS, int WARPS, bool SQUARE = false,
          bool RECURS = false>
constexpr candidate design()
{
    static_assert(WARPS * sizeof(patch_edges<CELLS>) <= 48 << 10, "any card must have room");
    return {patch_kernel<patch_design<FORM, FORCED, SQUARE, RECURS, CELLS, ROWS, WARPS>>,
            FORM,
            FORCED,
            SQUARE,
            RECURS,
            CELLS,
            ROWS,
            WARPS,
            sizeof(patch_edges<CELLS>)};
}

const candidate CANDIDATES[] = {
    design<STENCIL_UNIFORM, false, 2, 6, 16, true>(),
    design<STENCIL_UNIFORM, false, 2, 10, 16, true>(),
    design<STENCIL_UNIFORM, false, 4, 12, 8, true>(),
    design<STENCIL_UNIFORM, false, 4, 16, 8, true>(),
    design<STENCIL_UNIFORM, false, 4, 18, 8, true>(),
    design<STENCIL_UNIFORM, false, 2, 6, 16>(),
    design<STENCIL_UNIFORM, false, 4, 16, 8>(),
    design<STENCIL_UNIFORM, true, 2, 4, 16>(),
    design<STENCIL_UNIFORM, true, 2, 12, 8>(),
    design<STENCIL_ROWS, false, 2, 6, 16>(),
    design<STENCIL_ROWS, false, 4, 10, 8>(),
    design<STENCIL_ROWS, true, 2, 8, 8>(),
    design<STENCIL_CELLS, false, 2, 4, 16>(),
    design<STENCIL_CELLS, false, 2, 10, 8>(),
    design<STENCIL_CELLS, true, 2, 7, 8>(),
    design<STENCIL_UNIFORM, false, 2, 10, 8, true, true>(),
    design<STENCIL_UNIFORM, false, 2, 10, 8, false, true>(),
    design<STENCIL_UNIFORM, true, 2, 7, 8, false, true>(),
    design<STENCIL_ROWS, false, 2, 7, 8, false, true>(),
    design<STENCIL_ROWS, true, 2, 5, 8, false, true>(),
    design<STENCIL_CELLS, false, 2, 6, 8, false, true>(),
    design<STENCIL_CELLS, true, 2, 5, 8, false, true>(),
};

strip_plan plan_patches(const sweep &call, const candidate &design, int warps)
{
    strip_plan plan;
    plan.part_count = 0;
    plan.strips = 0;
    for (int b = 0; b < call.box_count; b++)
        add_strips(plan, call.boxes[b],
                   WARP * design.cells - 2 * patch_margin(design.cells, call.steps),
                   warps * design.rows - 2 * call.steps);
    return plan;
}

/* Roughly, in a multiprocessor's clock cycles. A warp's step costs its rows and its two edges. */
double cycles_for_patch(const candidate &design, int warps, int steps)
{
    const double step =
        warps * (design.rows * (design.cells == 2 ? 5.0 : 8.5) + 6.0 * design.cells) + 60;
    const double load_and_store = warps * design.rows * design.cells * 10.0 + 1000;
    return load_and_store + steps * step;
}

} // namespace

cudaError_t patches_sweep(const sweep *call, int multiprocessors, cudaStream_t stream)
{
    const stencil &s = call->stencil;
    const candidate *best = nullptr;
    int best_warps = 0;
    double least = INFINITY;
    for (const candidate &design : CANDIDATES) {
        if (design.form != s.form || design.forced != s.forced || design.square != s.square ||
            design.recurs != kind_of(*call).recurs)
            continue;
        for (int warps = design.most_warps; warps * design.rows > 2 * call->steps;
             warps -= WARPS_AT_ONCE) {
            const int64_t waves =
                ceil_div(plan_patches(*call, design, warps).strips, multiprocessors);
            const double cycles = (double)waves * cycles_for_patch(design, warps, call->steps);
            if (cycles < least) {
                least = cycles;
                best = &design;
                best_warps = warps;
            }
        }
    }
    if (!best)
        return cudaErrorInvalidConfiguration;
    const strip_plan plan = plan_patches(*call, *best, best_warps);
    best->kernel<<<plan.strips, dim3(WARP, best_warps), best_warps * best->bytes_per_warp,
                   stream>>>(*call, plan);
    return cudaGetLastError();
}
