/* ROWS_RELAX, for rows that do not fit a block's registers. */
#include "kernels/cuda/row_scan.cuh"

namespace
{

constexpr int THREADS = 256;
constexpr int BATCH = 4;
constexpr int STATIC_SHARED_BYTES = 2048; /* more than the scans and sums take */

/* Solves y[i] += lower[i] y[i - 1], or westwards y[i] += lower[i + 1] y[i + 1], round the row. Each
 * thread has a stretch, whose length is odd so that the threads meet different banks. */
template <bool WESTWARDS, class REAL>
__device__ void recur(REAL *y, const REAL *lower, int count, REAL closure)
{
    const int length = ((count - 1) / THREADS + 1) | 1;
    const int begin = (int)min(int64_t{count}, int64_t{length} * threadIdx.x);
    const int end = begin + min(length, count - begin);
    auto cell = [count](int k) { return WESTWARDS ? count - 1 - k : k; };
    auto factor = [=](int k) { return lower[WESTWARDS && k ? count - k : k]; };

    affine<REAL> own = {1, 0};
    for (int k = begin; k < end; k++)
        own = own.then({factor(k), y[cell(k)]});
    REAL carried = entering<false>(own, closure);
    for (int k = begin; k < end; k++)
        y[cell(k)] = carried = fma(factor(k), carried, y[cell(k)]);
}

/* Over a thread's cells. It loads several before it stores any, so that their waits overlap. */
template <class LOAD, class STORE>
__device__ void in_batches(int64_t count, LOAD load, STORE store)
{
    for (int64_t first = threadIdx.x; first < count; first += BATCH * THREADS) {
        decltype(load(first)) values[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            values[k] = load(min(first + k * THREADS, count - 1));
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (first + k * THREADS < count)
                store(first + k * THREADS, values[k]);
    }
}

/* A row that is too long to be STAGED in shared memory is solved where it lies. */
template <class REAL, bool STAGED>
__global__ void __launch_bounds__(THREADS) long_row_kernel(const __grid_constant__ rows c)
{
    extern __shared__ double staged[];
    const auto &l = arrays_of<REAL>(c.here), &finer = arrays_of<REAL>(c.finer);
    const int64_t j = begin_row(c), pitch = pitch_of<REAL>(c);
    const int64_t start = j * pitch, shift = (c.finer_first + j) * pitch;
    const REAL closure = c.here.closure[j];
    REAL *y = STAGED ? reinterpret_cast<REAL *>(staged) : l.z + start;
    REAL *lower = STAGED ? y + c.nx : l.lower + start;
    auto beside = [pitch](const auto &level, int64_t at) {
        return level.south[at] * level.z[at - pitch] +
               level.south[at + pitch] * level.z[at + pitch];
    };
    auto take = [&](auto wanted) {
        in_batches(
            c.nx,
            [&](int64_t i) {
                return affine<REAL>{l.lower[start + i], wanted(start + i)};
            },
            [&](int64_t i, affine<REAL> cell) {
                y[i] = cell.offset;
                if (STAGED)
                    lower[i] = cell.factor;
                if (c.restricts)
                    l.b[start + i] = cell.offset;
            });
    };
    if (c.restricts)
        take([&](int64_t at) { return beside(finer, at + shift); });
    else
        take([&](int64_t at) { return l.b[at]; });
    if (c.coupled)
        in_batches(
            c.nx, [&](int64_t i) { return beside(l, start + i); },
            [&](int64_t i, REAL more) { y[i] += more; });
    __syncthreads();
    recur<false>(y, lower, (int)c.nx, closure);
    __syncthreads();
    in_batches(
        c.nx, [&](int64_t i) { return l.pivot[start + i]; },
        [&](int64_t i, REAL pivot) { y[i] *= pivot; });
    __syncthreads();
    recur<true>(y, lower, (int)c.nx, closure);
    __syncthreads();
    for (int64_t i = threadIdx.x; STAGED && i < c.nx; i += THREADS)
        l.z[start + i] = y[i];
    if (c.corrects)
        in_batches(
            c.nx, [&](int64_t i) { return finer.z[start + shift + i]; },
            [&](int64_t i, REAL before) { finer.z[start + shift + i] = before + y[i]; });
    if (c.ends_cycle)
        store_dot(c, j, l.b + start, y);
}

template <class REAL>
cudaError_t allow_staging(int *bytes)
{
    int card = 0;
    if (cudaError_t status = cudaGetDevice(&card))
        return status;
    if (cudaError_t status =
            cudaDeviceGetAttribute(bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, card))
        return status;
    *bytes -= STATIC_SHARED_BYTES;
    return cudaFuncSetAttribute(long_row_kernel<REAL, true>,
                                cudaFuncAttributeMaxDynamicSharedMemorySize, *bytes);
}

template <class REAL>
cudaError_t launch(const rows &call, cudaStream_t stream)
{
    static int most_bytes; /* a process uses one card */
    if (cudaError_t status = most_bytes ? cudaSuccess : allow_staging<REAL>(&most_bytes))
        return status;
    const size_t bytes = 2 * call.nx * sizeof(REAL);
    const dim3 blocks(call.count);
    return bytes <= (size_t)most_bytes
               ? launch_chained<long_row_kernel<REAL, true>>({blocks, THREADS, bytes}, stream, call)
               : launch_chained<long_row_kernel<REAL, false>>({blocks, THREADS}, stream, call);
}

} // namespace

cudaError_t rows_relax_long(const rows &call, cudaStream_t stream)
{
    return call.single ? launch<float>(call, stream) : launch<double>(call, stream);
}
