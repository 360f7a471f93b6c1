#include "kernels/cuda/kernels.h"
#include "kernels/update.h"

namespace
{

constexpr int THREADS = 128, MOST_BLOCKS = 2048, MOST_BLOCKS_IN_Z = 65535;

template <typename Element>
__device__ __forceinline__ void move(const pack &call, Element *level, int64_t i, int64_t j,
                                     int box, int64_t packed)
{
    Element &cell = level[j * call.pitch + i];
    Element *buffer = static_cast<Element *>(call.buffers[box]);
    if (!buffer)
        cell = (&cell)[period_back(j, call.ny) * call.pitch + period_back(i, call.nx)];
    else if (call.unpack)
        cell = buffer[packed];
    else
        buffer[packed] = cell;
}

/* The grid's x runs over the cells of all boxes, its y over fields, and its z over levels. The
 * exchange of one layer takes a few microseconds, so it has a kernel without the other two. */
template <typename Element, bool LAYERED>
__global__ void pack_kernel(const __grid_constant__ pack call)
{
    Element *field = static_cast<Element *>(call.fields[LAYERED ? blockIdx.y : 0]);
    int b = 0;
    for (int64_t k = blockIdx.x * THREADS + threadIdx.x; k < call.offsets[call.box_count];
         k += gridDim.x * THREADS) {
        while (k >= call.offsets[b + 1])
            b++;
        const box &area = call.boxes[b];
        const int64_t place = k - call.offsets[b], width = area.x1 - area.x0;
        const int64_t i = area.x0 + place % width, j = area.y0 + place / width;
        const int64_t packed = call.turned_cell ? turned_place(&call, b, place) : place;
        if (!LAYERED)
            move(call, field, i, j, b, packed);
        for (int64_t level = blockIdx.z; LAYERED && level < call.levels; level += gridDim.z) {
            const int64_t layer = call.first_layer + blockIdx.y * call.levels + level;
            move(call, field + level * call.level_stride, i, j, b,
                 packed_at(&call, b, layer) + packed);
        }
    }
}

template <typename Element>
void launch(const pack &call, cudaStream_t stream)
{
    const dim3 blocks(min64(ceil_div(call.offsets[call.box_count], THREADS), MOST_BLOCKS),
                      call.field_count, min64(call.levels, MOST_BLOCKS_IN_Z));
    if (call.layers > 1)
        pack_kernel<Element, true><<<blocks, THREADS, 0, stream>>>(call);
    else
        pack_kernel<Element, false><<<blocks, THREADS, 0, stream>>>(call);
}

} // namespace

cudaError_t cuda_pack(const pack *call, cudaStream_t stream)
{
    if (call->element == sizeof(uint64_t))
        launch<uint64_t>(*call, stream);
    else
        launch<uint32_t>(*call, stream);
    return cudaGetLastError();
}
