#include "kernels/cuda/kernels.h"
#include "kernels/update.h"

namespace
{

constexpr int THREADS = 128, MOST_BLOCKS = 2048;

__global__ void pack_kernel(const __grid_constant__ pack call)
{
    int b = 0;
    for (int64_t k = blockIdx.x * THREADS + threadIdx.x; k < call.offsets[call.box_count];
         k += gridDim.x * THREADS) {
        while (k >= call.offsets[b + 1])
            b++;
        const box &area = call.boxes[b];
        const int64_t place = k - call.offsets[b], width = area.x1 - area.x0;
        const int64_t i = area.x0 + place % width, j = area.y0 + place / width;
        double &cell = call.field[j * call.pitch + i];
        if (!call.buffer)
            cell = (&cell)[period_back(j, call.ny) * call.pitch + period_back(i, call.nx)];
        else if (call.unpack)
            cell = call.buffer[k];
        else
            call.buffer[k] = cell;
    }
}

} // namespace

cudaError_t cuda_pack(const pack *call, cudaStream_t stream)
{
    const int64_t blocks = min64(ceil_div(call->offsets[call->box_count], THREADS), MOST_BLOCKS);
    pack_kernel<<<blocks, THREADS, 0, stream>>>(*call);
    return cudaGetLastError();
}
