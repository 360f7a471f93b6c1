/* ROWS_RELAX, for a row that fits a block's registers. */
#include "kernels/cuda/row_scan.cuh"

namespace
{

/* A thread's adjacent cells of some array. Those beyond the row's end are loaded, but never stored.
 */
template <class REAL, int CELLS>
struct held {
    static_assert(ROW_ALIGNMENT % CELLS == 0, "a thread's cells must lie within the pitch");
    static constexpr int PIECE = 16 / sizeof(REAL);
    struct alignas(16) piece {
        REAL of[PIECE];
    };

    REAL of[CELLS];

    held() = default;

    __device__ __forceinline__ explicit held(const REAL *first)
    {
#pragma unroll
        for (int k = 0; k < CELLS; k += PIECE) {
            const piece some = *reinterpret_cast<const piece *>(first + k);
#pragma unroll
            for (int n = 0; n < PIECE; n++)
                of[k + n] = some.of[n];
        }
    }

    __device__ __forceinline__ void store(REAL *first, int count) const
    {
#pragma unroll
        for (int k = 0; k < CELLS; k += PIECE) {
            piece some;
#pragma unroll
            for (int n = 0; n < PIECE; n++)
                some.of[n] = of[k + n];
            if (k + PIECE <= count)
                *reinterpret_cast<piece *>(first + k) = some;
            else
#pragma unroll
                for (int n = 0; n < PIECE - 1; n++)
                    if (k + n < count)
                        first[k + n] = of[k + n];
        }
    }

    __device__ __forceinline__ void add(const held &other)
    {
#pragma unroll
        for (int k = 0; k < CELLS; k++)
            of[k] += other.of[k];
    }

    /* Solves of[k] += factor(k) times the value before it. The first `count` are the row's. */
    template <bool WESTWARDS, class FACTOR>
    __device__ __forceinline__ void recur(int count, REAL closure, FACTOR factor)
    {
        affine<REAL> own = {1, 0};
#pragma unroll
        for (int n = 0; n < CELLS; n++)
            if (const int k = WESTWARDS ? CELLS - 1 - n : n; k < count)
                own = own.then({factor(k), of[k]});
        REAL carried = entering<WESTWARDS>(own, closure);
#pragma unroll
        for (int n = 0; n < CELLS; n++)
            if (const int k = WESTWARDS ? CELLS - 1 - n : n; k < count)
                of[k] = carried = fma(factor(k), carried, of[k]);
    }
};

/* The conductances between a thread's cells and the rows beside them. */
template <class REAL, int CELLS>
struct faces {
    held<REAL, CELLS> south, north;

    __device__ __forceinline__ void load(const REAL *first, int64_t pitch)
    {
        south = held<REAL, CELLS>(first);
        north = held<REAL, CELLS>(first + pitch);
    }

    __device__ __forceinline__ held<REAL, CELLS> inflow(const REAL *z, int64_t pitch) const
    {
        held<REAL, CELLS> sum(z - pitch), above(z + pitch);
#pragma unroll
        for (int k = 0; k < CELLS; k++)
            sum.of[k] = south.of[k] * sum.of[k] + north.of[k] * above.of[k];
        return sum;
    }
};

/* The matrix is loaded while the kernel before still runs, and the rest before any store. So a
 * small level waits for memory only once. */
template <class REAL, int CELLS, bool RESTRICTS, bool COUPLED, bool CORRECTS>
__global__ void __launch_bounds__(MOST_THREADS) relax_kernel(const __grid_constant__ rows c)
{
    using cells = held<REAL, CELLS>;
    admit_next_kernel();
    const auto &l = arrays_of<REAL>(c.here), &finer = arrays_of<REAL>(c.finer);
    const int64_t j = row_of_block(c), pitch = pitch_of<REAL>(c), start = j * pitch;
    const int column = CELLS * threadIdx.x, count = min(CELLS, (int)c.nx - column);
    const int64_t at = start + (count > 0 ? column : 0),
                  finer_at = at + (c.finer_first + j) * pitch;

    const cells lower(l.lower + at), pivot(l.pivot + at);
    const REAL next_lower = l.lower[column + CELLS < c.nx ? at + CELLS : start];
    const REAL closure = c.here.closure[j];
    [[maybe_unused]] faces<REAL, CELLS> first_faces;
    if constexpr (RESTRICTS || COUPLED)
        first_faces.load(RESTRICTS ? finer.south + finer_at : l.south + at, pitch);
    await_earlier_kernels();

    cells y = RESTRICTS ? first_faces.inflow(finer.z + finer_at, pitch) : cells(l.b + at);
    [[maybe_unused]] const cells b = y;
    if constexpr (RESTRICTS && COUPLED)
        first_faces.load(l.south + at, pitch);
    if constexpr (COUPLED)
        y.add(first_faces.inflow(l.z + at, pitch));
    [[maybe_unused]] cells corrected = CORRECTS ? cells(finer.z + finer_at) : y;
    if constexpr (RESTRICTS)
        b.store(l.b + at, count);

    y.template recur<false>(count, closure, [&](int k) { return lower.of[k]; });
#pragma unroll
    for (int k = 0; k < CELLS; k++)
        y.of[k] *= pivot.of[k];
    y.template recur<true>(count, closure, [&](int k) {
        return k + 1 < count ? lower.of[(k + 1) % CELLS] : next_lower;
    });
    y.store(l.z + at, count);
    if constexpr (CORRECTS) {
        corrected.add(y);
        corrected.store(finer.z + finer_at, count);
    }
    if (COUPLED && !RESTRICTS && !CORRECTS && c.ends_cycle) {
        double share = 0.0;
#pragma unroll
        for (int k = 0; k < CELLS; k++)
            share += k < count ? (double)b.of[k] * y.of[k] : 0.0;
        store_sum(c, j, 0, share);
    }
}

template <class REAL, int CELLS, bool... KNOWN>
cudaError_t launch(const rows &call, cudaStream_t stream)
{
    if constexpr (sizeof...(KNOWN) == 3) {
        const dim3 threads(round_up(ceil_div(call.nx, CELLS), WARP));
        return launch_chained<relax_kernel<REAL, CELLS, KNOWN...>>({dim3(call.count), threads},
                                                                   stream, call);
    } else {
        const bool wanted[] = {call.restricts, call.coupled, call.corrects};
        return wanted[sizeof...(KNOWN)] ? launch<REAL, CELLS, KNOWN..., true>(call, stream)
                                        : launch<REAL, CELLS, KNOWN..., false>(call, stream);
    }
}

} // namespace

cudaError_t rows_relax(const rows &call, cudaStream_t stream)
{
    if (call.nx <= 4 * MOST_THREADS)
        return call.single ? launch<float, 4>(call, stream) : launch<double, 4>(call, stream);
    return call.single && call.nx <= 8 * MOST_THREADS ? launch<float, 8>(call, stream)
                                                      : rows_relax_long(call, stream);
}
