/* Chooses the strip kernel's design for a stencil, and the height of its strips. */
#include "kernels/cuda/strip.cuh"
#include "kernels/cuda/tuned.h"

namespace
{

/* A recurrence takes half as many registers again for each step, and has a row more in each slot.
 */
template <class USE>
auto with_recurring_design(sweep_kind kind, bool square, USE use)
{
    if (square)
        return use(strip_design<STENCIL_UNIFORM, false, 4, 7, 2, 8, true, true>{});
    if (kind.form == STENCIL_UNIFORM)
        return kind.forced ? use(strip_design<STENCIL_UNIFORM, true, 2, 8, 2, 10, false, true>{})
                           : use(strip_design<STENCIL_UNIFORM, false, 4, 7, 2, 8, false, true>{});
    if (kind.form == STENCIL_ROWS)
        return kind.forced ? use(strip_design<STENCIL_ROWS, true, 4, 4, 2, 8, false, true>{})
                           : use(strip_design<STENCIL_ROWS, false, 4, 6, 2, 8, false, true>{});
    return kind.forced ? use(strip_design<STENCIL_CELLS, true, 2, 8, 2, 6, false, true>{})
                       : use(strip_design<STENCIL_CELLS, false, 2, 8, 2, 8, false, true>{});
}

template <bool FORCED, bool RECURS>
using folded_design = symmetric_design<
    strip_design<STENCIL_CELLS, FORCED, 2, 8, 2, FORCED && RECURS ? 6 : 8, false, RECURS>>;

template <class USE>
auto with_folded_design(sweep_kind kind, USE use)
{
    if (kind.recurs)
        return kind.forced ? use(folded_design<true, true>{}) : use(folded_design<false, true>{});
    return kind.forced ? use(folded_design<true, false>{}) : use(folded_design<false, false>{});
}

template <variation FACES, variation GAIN>
using cells_design = strip_design<STENCIL_CELLS, false, 4, 8, 2, 4, false, false, FACES, GAIN>;

/* For five arrays of coefficients, wide strips would need too much shared memory. */
using general_design = strip_design<STENCIL_CELLS, true, 2, 8, 2, 8>;

template <stencil_form FORM, int WARPS_PER_SM, variation FACES, variation GAIN, class USE>
auto with_forced_design(const stencil &s, USE use)
{
    auto with = [&](auto source, auto damping) {
        if constexpr (FACES == BY_CELL && GAIN == BY_CELL && source == BY_CELL &&
                      damping == BY_CELL)
            return use(general_design{});
        else
            return use(strip_design<FORM, true, 4, 8, 2, WARPS_PER_SM, false, false, FACES, GAIN,
                                    source, damping>{});
    };
    const std::integral_constant<variation, BY_ROW> by_row;
    const std::integral_constant<variation, BY_CELL> by_cell;
    if (s.source.step)
        return s.damping.step ? with(by_cell, by_cell) : with(by_cell, by_row);
    return s.damping.step ? with(by_row, by_cell) : with(by_row, by_row);
}

template <variation FACES, variation GAIN, class USE>
auto with_cells_design(bool forced, const stencil &s, USE use)
{
    return forced ? with_forced_design<STENCIL_CELLS, 4, FACES, GAIN>(s, use)
                  : use(cells_design<FACES, GAIN>{});
}

/* Calls `use` with the design that was fastest on Hopper cards. Its steps must follow from the kind
 * alone, since the rest of the stencil is only known after a run is planned. */
template <class USE>
auto with_design(sweep_kind kind, const stencil &s, USE use)
{
    const auto [form, forced, recurs] = kind;
    if (s.symmetric)
        return with_folded_design(kind, use);
    if (recurs)
        return with_recurring_design(kind, s.square, use);
    if (s.square)
        return use(strip_design<STENCIL_UNIFORM, false, 4, 12, 3, 8, true>{});
    if (form == STENCIL_UNIFORM)
        return forced ? with_forced_design<STENCIL_UNIFORM, 8, EITHER_WAY, EITHER_WAY>(s, use)
                      : use(strip_design<STENCIL_UNIFORM, false, 4, 12, 3, 8>{});
    if (form == STENCIL_ROWS)
        return forced ? with_forced_design<STENCIL_ROWS, 8, EITHER_WAY, EITHER_WAY>(s, use)
                      : use(strip_design<STENCIL_ROWS, false, 4, 8, 4, 8>{});
    /* West and south vary alike, and they or the gain by cell. */
    return !s.west.step   ? with_cells_design<BY_ROW, BY_CELL>(forced, s, use)
           : !s.gain.step ? with_cells_design<BY_CELL, BY_ROW>(forced, s, use)
                          : with_cells_design<BY_CELL, BY_CELL>(forced, s, use);
}

constexpr int SHORTEST_STRIP = 4;
constexpr size_t LEAST_SHARED_BYTES = 64 << 10; /* of any card's multiprocessor */

/* The design that is shortest of arithmetic gains from repeating fewer rows; the others do not. */
template <class DESIGN>
constexpr int TALLEST_STRIP =
    DESIGN::form == STENCIL_UNIFORM && !DESIGN::forced && !DESIGN::square ? 512 : 256;

/* Tall strips repeat fewer rows, but there must be enough of them to fill the card. Strips run in
 * waves, so take the fewest waves, and the shortest strips that still fit into those. */
template <class DESIGN>
strip_plan choose_strips(const sweep &call, int resident)
{
    auto count = [&](int rows) { return plan_strips<DESIGN>(call, rows).strips; };
    const int64_t room = round_up(count(TALLEST_STRIP<DESIGN>), resident);
    int low = SHORTEST_STRIP, high = TALLEST_STRIP<DESIGN>;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (count(middle) <= room)
            high = middle;
        else
            low = middle + 1;
    }
    return plan_strips<DESIGN>(call, high);
}

/* How many of a design's warps a multiprocessor's shared memory and registers can hold. */
template <class DESIGN>
cudaError_t count_resident(int *warps)
{
    if (cudaError_t status = cudaFuncSetAttribute(strip_kernel<DESIGN>,
                                                  cudaFuncAttributePreferredSharedMemoryCarveout,
                                                  cudaSharedmemCarveoutMaxShared))
        return status;
    if (cudaError_t status =
            cudaOccupancyMaxActiveBlocksPerMultiprocessor(warps, strip_kernel<DESIGN>, WARP, 0))
        return status;
    return *warps ? cudaSuccess : cudaErrorLaunchOutOfResources;
}

/* Half as wide, for a card that could not give each of its schedulers a warp of the wide design. */
template <class DESIGN>
using narrow = std::conditional_t<DESIGN::form == STENCIL_CELLS && DESIGN::forced, general_design,
                                  strip_design<DESIGN::form, DESIGN::forced, 2, DESIGN::steps,
                                               DESIGN::ahead, DESIGN::warps_per_sm, DESIGN::square,
                                               DESIGN::recurs, DESIGN::faces, DESIGN::gain>>;

template <class DESIGN>
constexpr bool MAY_NEED_NARROWING = DESIGN::cells > 2 && DESIGN::form != STENCIL_ROWS &&
                                    (WARPS_AT_ONCE * sizeof(strip_ring<DESIGN>) >
                                     LEAST_SHARED_BYTES);

template <class DESIGN>
cudaError_t launch(const sweep &call, int multiprocessors, cudaStream_t stream)
{
    static int warps_per_sm; /* a process uses one card */
    if (cudaError_t status = warps_per_sm ? cudaSuccess : count_resident<DESIGN>(&warps_per_sm))
        return status;
    if constexpr (MAY_NEED_NARROWING<DESIGN>)
        if (warps_per_sm < WARPS_AT_ONCE)
            return launch<narrow<DESIGN>>(call, multiprocessors, stream);
    const strip_plan plan = choose_strips<DESIGN>(call, warps_per_sm * multiprocessors);
    strip_kernel<DESIGN><<<plan.strips, WARP, 0, stream>>>(call, plan);
    return cudaGetLastError();
}

} // namespace

int strips_steps(sweep_kind kind)
{
    return with_design(kind, stencil{}, [](auto design) { return decltype(design)::steps; });
}

int strips_width(sweep_kind kind)
{
    return with_design(kind, stencil{}, [](auto design) { return decltype(design)::width; });
}

cudaError_t strips_sweep(const sweep *call, int multiprocessors, cudaStream_t stream)
{
    return with_design(kind_of(*call), call->stencil, [&](auto design) {
        return launch<decltype(design)>(*call, multiprocessors, stream);
    });
}
