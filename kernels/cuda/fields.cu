/* The kernels of fields.h. A block takes a row. */
#define FIELD_LANES 4
#include "kernels/cuda/kernels.h"
#include "kernels/cuda/warp_row.cuh"
#include "kernels/field_cells.h"

namespace
{

constexpr int THREADS = 256;

static_assert(sizeof(field_call) <= 4096, "a kernel's arguments must fit older cards");

__device__ finding warp_finding(finding own)
{
    for (int apart = WARP / 2; apart > 0; apart /= 2)
        own = finding_joined(own, {__shfl_xor_sync(ALL_LANES, own.worst, apart),
                                   __shfl_xor_sync(ALL_LANES, own.size, apart),
                                   __shfl_xor_sync(ALL_LANES, own.column, apart)});
    return own;
}

/* `work` takes so many of a thread's cells at once. */
template <int CELLS = 1, class WORK>
__device__ __forceinline__ void work_on_row(const field_call &c, WORK work)
{
    __shared__ finding of_warp[WARP];
    const int64_t j = c.box.y0 + blockIdx.x;
    finding found = no_finding();
    for (int64_t i = c.box.x0 + threadIdx.x; i < c.box.x1; i += CELLS * blockDim.x)
        work(i, j, &found);
    if (!has_finding(&c, j))
        return;
    found = warp_finding(found);
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = found;
    __syncthreads();
    if (threadIdx.x >= WARP)
        return;
    found = warp_finding(threadIdx.x < blockDim.x / WARP ? of_warp[threadIdx.x] : no_finding());
    if (threadIdx.x == 0)
        c.findings[j] = found;
}

template <bool WITH_SLOPE>
__global__ void __launch_bounds__(THREADS, 2) evaluate_kernel(const __grid_constant__ field_call c)
{
    work_on_row<FIELD_LANES>(c, [&](int64_t i, int64_t j, finding *found) {
        evaluate_lanes(&c, {i, j, c.box.x1 - 1, (int)blockDim.x}, WITH_SLOPE, found);
    });
}

__global__ void __launch_bounds__(THREADS) wall_kernel(const __grid_constant__ field_call c)
{
    work_on_row(c, [&](int64_t i, int64_t j, finding *found) { evaluate_wall(&c, i, j, found); });
}

template <field_job JOB>
__global__ void __launch_bounds__(THREADS, 4) terms_kernel(const __grid_constant__ field_call c)
{
    work_on_row(c, [&](int64_t i, int64_t j, finding *found) { field_cell(JOB, &c, i, j, found); });
}

using kernel_type = void (*)(field_call);

template <int JOB = FIELDS_EVALUATE + 1>
kernel_type terms_kernel_for(field_job job)
{
    if constexpr (JOB + 1 < FIELD_JOBS)
        if (job != JOB)
            return terms_kernel_for<JOB + 1>(job);
    return terms_kernel<field_job(JOB)>;
}

} // namespace

cudaError_t cuda_fields(const field_call *call, cudaStream_t stream)
{
    const evaluation &e = call->evaluation;
    const kernel_type kernel = call->job != FIELDS_EVALUATE ? terms_kernel_for(call->job)
                               : e.role == ROLE_WALL        ? wall_kernel
                               : e.follows_state && e.role != ROLE_PLAIN ? evaluate_kernel<true>
                                                                         : evaluate_kernel<false>;
    const int threads = (int)min64(round_up(box_width(call->box), WARP), THREADS);
    kernel<<<box_height(call->box), threads, 0, stream>>>(*call);
    return cudaGetLastError();
}
