/* One step, a thread to a cell: what the time-blocked kernel must match. */
#include "kernels/cell.h"
#include "kernels/cuda/kernels.h"

namespace
{

constexpr int BLOCK_COLUMNS = 64, BLOCK_ROWS = 4, MOST_BLOCKS_IN_Y = 65535;

__global__ void reference_kernel(const __grid_constant__ sweep call, const box area)
{
    const stencil &s = call.stencil;
    const int64_t i = area.x0 + int64_t{blockIdx.x} * BLOCK_COLUMNS + threadIdx.x;
    if (i >= area.x1)
        return;
    for (int64_t j = area.y0 + blockIdx.y * BLOCK_ROWS + threadIdx.y; j < area.y1;
         j += gridDim.y * BLOCK_ROWS) {
        const double *u = call.from + j * s.pitch + i;
        call.to[j * s.pitch + i] = update_cell(&s, i, j, u - s.pitch, u, u + s.pitch);
    }
}

} // namespace

cudaError_t cuda_sweep_reference(const sweep *call, cudaStream_t stream)
{
    for (int b = 0; b < call->box_count; b++) {
        const box &area = call->boxes[b];
        const dim3 blocks(ceil_div(box_width(area), BLOCK_COLUMNS),
                          min64(ceil_div(box_height(area), BLOCK_ROWS), MOST_BLOCKS_IN_Y));
        reference_kernel<<<blocks, dim3(BLOCK_COLUMNS, BLOCK_ROWS), 0, stream>>>(*call, area);
        if (cudaError_t status = cudaGetLastError())
            return status;
    }
    return cudaSuccess;
}

cudaError_t cuda_kernels_load()
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, reference_kernel);
}
