/* The kernels of fields.h. A block takes a row. */
#define FIELD_LANES 4
#include "kernels/cuda/kernels.h"
#include "kernels/cuda/warp_row.cuh"
#include "kernels/field_cells.h"

namespace
{

constexpr int THREADS = 256;
constexpr int MOST_COPIED = 128; /* instructions */

static_assert(sizeof(field_call) <= 4096, "a kernel's arguments must fit older cards");

__device__ finding warp_finding(finding own)
{
    for (int apart = WARP / 2; apart > 0; apart /= 2)
        own = finding_joined(own, {__shfl_xor_sync(ALL_LANES, own.worst, apart),
                                   __shfl_xor_sync(ALL_LANES, own.size, apart),
                                   __shfl_xor_sync(ALL_LANES, own.column, apart)});
    return own;
}

/* Joins what the block's threads have found in row j. */
__device__ __forceinline__ void report_row(const field_call &c, int64_t j, finding found)
{
    __shared__ finding of_warp[WARP];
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

/* `work` takes so many of a thread's cells at once. */
template <int CELLS = 1, class WORK>
__device__ __forceinline__ void work_on_row(const field_call &c, WORK work)
{
    const int64_t j = c.box.y0 + blockIdx.x;
    finding found = no_finding();
    for (int64_t i = c.box.x0 + threadIdx.x; i < c.box.x1; i += CELLS * blockDim.x)
        work(i, j, &found);
    report_row(c, j, found);
}

template <class T>
__device__ __forceinline__ void prefetch(const T *array, int64_t at)
{
    if (array)
        asm volatile("prefetch.global.L1 [%0];" ::"l"(array + at));
}

/* Few warps fit beside the interpreter's registers, so each of its waits for memory counts. */
template <bool WITH_SLOPE>
__global__ void __launch_bounds__(THREADS, 2) evaluate_kernel(const __grid_constant__ field_call c)
{
    __shared__ instruction copy[MOST_COPIED];
    const evaluation &e = c.evaluation;
    for (int k = threadIdx.x; k < min(e.length, MOST_COPIED); k += blockDim.x)
        copy[k] = e.program[k];
    __syncthreads();
    const instruction *program = e.length <= MOST_COPIED ? copy : e.program;
    work_on_row<FIELD_LANES>(c, [&](int64_t i, int64_t j, finding *found) {
        const int64_t next = i - threadIdx.x + FIELD_LANES * (blockDim.x + threadIdx.x);
        if (next < c.box.x1) {
            prefetch(e.follows_state ? c.equation.start : nullptr, j * c.equation.pitch + next);
            prefetch(c.equation.in_use, j * c.equation.pitch + next);
        }
        evaluate_lanes(&c, program, {i, j, c.box.x1 - 1, (int)blockDim.x}, WITH_SLOPE, found);
    });
}

/* Whether, away from the tile's edges, the rates of a row differ only by their damping. */
bool has_even_rates(const field_call &c)
{
    const equation &q = c.equation;
    return c.job == FIELDS_RATE && !c.target[0].origin && !c.finds_fronts && !q.in_use &&
           !q.diffusivity[0].step && !q.diffusivity[1].step && !q.capacity.step;
}

/* There a thread needs only the rate of its most damped cell. */
__global__ void __launch_bounds__(THREADS, 4) even_rate_kernel(const __grid_constant__ field_call c)
{
    const equation &q = c.equation;
    const int64_t j = c.box.y0 + blockIdx.x;
    if (j <= 0 || j >= q.ny - 1) {
        work_on_row(c,
                    [&](int64_t i, int64_t, finding *found) { find_rates(&c, true, i, j, found); });
        return;
    }
    double most = -INFINITY;
    int64_t column = q.nx - 1;
#pragma unroll 4
    for (int64_t i = 1 + threadIdx.x; i < q.nx - 1; i += blockDim.x) {
        const double damping = damping_for_stability(&q, i, j);
        column = damping > most ? i : column;
        most = damping > most ? damping : most;
    }
    finding found = no_finding();
    for (int k = threadIdx.x > 0; k < 3 - (threadIdx.x > 0); k++)
        find_rates(&c, true, k == 0 ? 0 : k == 1 ? column : q.nx - 1, j, &found);
    report_row(c, j, found);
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

kernel_type kernel_for(const field_call &c)
{
    if (c.job != FIELDS_EVALUATE)
        return has_even_rates(c) ? even_rate_kernel : terms_kernel_for(c.job);
    if (c.evaluation.role == ROLE_WALL)
        return wall_kernel;
    return wants_slope(&c.evaluation) ? evaluate_kernel<true> : evaluate_kernel<false>;
}

} // namespace

cudaError_t cuda_fields(const field_call *call, cudaStream_t stream)
{
    const int threads = (int)min64(round_up(box_width(call->box), WARP), THREADS);
    kernel_for(*call)<<<box_height(call->box), threads, 0, stream>>>(*call);
    return cudaGetLastError();
}
