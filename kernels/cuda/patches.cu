/* Chooses the patch kernel's design, and its number of warps, for each sweep. The best are mostly
 * the smallest patches of which each multiprocessor gets only one. */
#include "kernels/cuda/patch.cuh"
#include "kernels/cuda/tuned.h"

namespace
{

struct candidate {
    cudaError_t (*launch)(launch_shape, cudaStream_t, bool, const sweep &, const strip_plan &);
    stencil_form form;
    bool forced, square, recurs, symmetric;
    int cells, rows, most_warps;
    size_t bytes_per_warp; /* of shared memory */
};

template <class DESIGN>
constexpr candidate candidate_of()
{
    constexpr size_t bytes = sizeof(patch_edges<DESIGN::cells>);
    static_assert(DESIGN::warps * bytes <= 48 << 10, "any card must have room");
    return {launch_kernel<patch_kernel<DESIGN>, sweep, strip_plan>,
            DESIGN::form,
            DESIGN::forced,
            DESIGN::square,
            DESIGN::recurs,
            DESIGN::symmetric,
            DESIGN::cells,
            DESIGN::rows,
            DESIGN::warps,
            bytes};
}

template <stencil_form FORM, bool FORCED, int CELLS, int ROWS, int WARPS, bool SQUARE = false,
          bool RECURS = false>
constexpr candidate design()
{
    return candidate_of<patch_design<FORM, FORCED, SQUARE, RECURS, CELLS, ROWS, WARPS>>();
}

template <bool FORCED, int ROWS, bool RECURS>
constexpr candidate folded_design()
{
    return candidate_of<
        symmetric_design<patch_design<STENCIL_CELLS, FORCED, false, RECURS, 2, ROWS, 8>>>();
}

const candidate CANDIDATES[] = {
    design<STENCIL_UNIFORM, false, 2, 6, 16, true>(),
    design<STENCIL_UNIFORM, false, 2, 8, 16, true>(),
    design<STENCIL_UNIFORM, false, 2, 10, 16, true>(),
    design<STENCIL_UNIFORM, false, 2, 12, 12, true>(),
    design<STENCIL_UNIFORM, false, 4, 12, 8, true>(),
    design<STENCIL_UNIFORM, false, 4, 16, 8, true>(),
    design<STENCIL_UNIFORM, false, 4, 18, 8, true>(),
    design<STENCIL_UNIFORM, false, 2, 6, 16>(),
    design<STENCIL_UNIFORM, false, 2, 10, 16>(),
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
    folded_design<false, 10, false>(),
    folded_design<true, 7, false>(),
    folded_design<false, 6, true>(),
    folded_design<true, 5, true>(),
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

/* A fit to an H200, in nanoseconds, for a multiprocessor that gets so many patches. They share its
 * throughput, and those that it holds at once wait out their latencies together. */
double time_for_patches(const candidate &design, int warps, int steps, int64_t patches)
{
    const int held = design.rows * design.cells;
    const double step = design.rows * (design.cells == 2 ? 1.9 : 3.1) + 4.3 * design.cells;
    const double work = warps * (40 + 7.6 * held + steps * step);
    const double latency = 250 + 18 * held + steps * (66 + 1.2 * held);
    return (double)patches * work + (double)ceil_div(patches, design.most_warps / warps) * latency;
}

/* A pass this short is all loads and stores, which small blocks overlap best. */
constexpr int SHORT_PASS = 2;

} // namespace

cudaError_t patches_sweep(const sweep *call, int multiprocessors, cudaStream_t stream)
{
    const stencil &s = call->stencil;
    const candidate *best = nullptr;
    int best_warps = 0;
    double least = INFINITY;
    for (const candidate &design : CANDIDATES) {
        if (design.form != s.form || design.forced != s.forced || design.square != s.square ||
            design.recurs != kind_of(*call).recurs || design.symmetric != s.symmetric)
            continue;
        for (int warps = call->steps <= SHORT_PASS ? WARPS_AT_ONCE : design.most_warps;
             warps * design.rows > 2 * call->steps; warps -= WARPS_AT_ONCE) {
            const int64_t each =
                ceil_div(plan_patches(*call, design, warps).strips, multiprocessors);
            const double time = time_for_patches(design, warps, call->steps, each);
            if (time < least) {
                least = time;
                best = &design;
                best_warps = warps;
            }
        }
    }
    if (!best)
        return cudaErrorInvalidConfiguration;
    const strip_plan plan = plan_patches(*call, *best, best_warps);
    const launch_shape shape = {plan.strips, dim3(WARP, best_warps),
                                best_warps * best->bytes_per_warp};
    /* The passes of a tile that wraps follow each other with nothing in between. */
    return best->launch(shape, stream, call->wraps_x || call->wraps_y, *call, plan);
}
