/* One step, a thread to a cell: what the time-blocked kernel must match. */
#include "kernels/cell.h"
#include "kernels/cuda/kernels.h"

namespace
{

constexpr int BLOCK_COLUMNS = 128, BLOCK_ROWS = 2, MOST_BLOCKS_IN_Y = 65535;

/* It is also the baseline of benchmarks, so the compiler is told what a case does not have. */
template <stencil_form FORM, bool PLAIN>
__global__ void reference_kernel(const __grid_constant__ sweep call, const box area)
{
    stencil s = call.stencil;
    s.form = FORM;
    if (PLAIN) {
        s.forced = s.symmetric = false;
        s.wall[WEST] = s.wall[EAST] = s.wall[SOUTH] = s.wall[NORTH] = nullptr;
    }
    const int64_t i = area.x0 + int64_t{blockIdx.x} * BLOCK_COLUMNS + threadIdx.x;
    const int64_t j = area.y0 + blockIdx.y * BLOCK_ROWS + threadIdx.y;
    if (i >= area.x1 || j >= area.y1)
        return;
    sweep_cell(&call, &s, !PLAIN && call.recurrence.base, i, j);
}

template <bool PLAIN>
auto kernel_for(stencil_form form)
{
    return form == STENCIL_UNIFORM ? reference_kernel<STENCIL_UNIFORM, PLAIN>
           : form == STENCIL_ROWS  ? reference_kernel<STENCIL_ROWS, PLAIN>
                                   : reference_kernel<STENCIL_CELLS, PLAIN>;
}

} // namespace

cudaError_t cuda_sweep_reference(const sweep *call, cudaStream_t stream)
{
    const stencil &s = call->stencil;
    const bool plain = !(s.forced || s.symmetric || call->recurrence.base || s.wall[WEST] ||
                         s.wall[EAST] || s.wall[SOUTH] || s.wall[NORTH]);
    const auto kernel = plain ? kernel_for<true>(s.form) : kernel_for<false>(s.form);
    for (int b = 0; b < call->box_count; b++)
        for (box band = call->boxes[b]; !box_is_empty(band);
             band.y0 += MOST_BLOCKS_IN_Y * BLOCK_ROWS) {
            const dim3 blocks(ceil_div(box_width(band), BLOCK_COLUMNS),
                              min64(ceil_div(box_height(band), BLOCK_ROWS), MOST_BLOCKS_IN_Y));
            kernel<<<blocks, dim3(BLOCK_COLUMNS, BLOCK_ROWS), 0, stream>>>(*call, band);
            if (cudaError_t status = cudaGetLastError())
                return status;
        }
    return cudaSuccess;
}

cudaError_t cuda_kernels_load()
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, kernel_for<true>(STENCIL_UNIFORM));
}
