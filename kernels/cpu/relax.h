/* ROWS_RELAX on the host. The including file defines the types `real` and `arrays`, ARRAYS_OF a
 * level, and for that precision FMA, ABS and DOT. */
#ifndef HALOCLINE_KERNELS_CPU_RELAX_H
#define HALOCLINE_KERNELS_CPU_RELAX_H

#include "kernels/cpu/row_lanes.h"

#include <math.h>

/* What a way round the row still adds is dropped below this share. */
#define NEGLIGIBLE ((real)0x1p-34)

INLINE int64_t pitch_of(const struct rows *c)
{
    return c->pitch * (int64_t)sizeof(double) / (int64_t)sizeof(real);
}

INLINE real inflow_beside(const arrays *l, int64_t at, int64_t pitch)
{
    return l->south[at] * l->z[at - pitch] + l->south[at + pitch] * l->z[at + pitch];
}

INLINE void gather_right_side(const struct rows *c, int64_t j)
{
    const arrays l = ARRAYS_OF(c->here);
    const arrays finer = ARRAYS_OF(c->finer);
    const int64_t pitch = pitch_of(c);
    const int64_t start = j * pitch;
    const int64_t end = start + c->nx;
    const int64_t shift = (c->finer_first + j) * pitch;
    if (c->restricts) {
#pragma omp simd
        for (int64_t at = start; at < end; at++)
            l.b[at] = inflow_beside(&finer, at + shift, pitch);
    }
    if (c->coupled) {
#pragma omp simd
        for (int64_t at = start; at < end; at++)
            l.z[at] = l.b[at] + inflow_beside(&l, at, pitch);
    }
}

/* The recurrences started from 0. This adds what comes round from the row's other end. */
INLINE void close_eastwards(real *z, const real *lower, int64_t count, real closure)
{
    real carried = z[count - 1] * closure * lower[0];
    const real least = NEGLIGIBLE * ABS(carried);
    for (int64_t i = 0; ABS(carried) > least;) {
        z[i] += carried;
        carried = ++i < count ? carried * lower[i] : 0;
    }
}

INLINE void close_westwards(real *z, const real *lower, int64_t count, real closure)
{
    real carried = z[0] * closure * lower[0];
    const real least = NEGLIGIBLE * ABS(carried);
    for (int64_t i = count - 1; i >= 0 && ABS(carried) > least; i--) {
        z[i] += carried;
        carried *= lower[i];
    }
}

INLINE void solve_rows(const struct rows *c, int64_t first, int rows)
{
    const int64_t start = first * pitch_of(c);
    const int64_t gap = c->stride * pitch_of(c);
    const int64_t nx = c->nx;
    real *z = ARRAYS_OF(c->here).z + start;
    const real *wanted = c->coupled ? z : ARRAYS_OF(c->here).b + start;
    const real *lower = ARRAYS_OF(c->here).lower + start;
    const real *pivot = ARRAYS_OF(c->here).pivot + start;
    const double *closure = c->here.closure + first;
    real carried[GROUP] = {0};
    for (int64_t i = 0; i < nx; i++)
#pragma GCC unroll 4
        for (int r = 0; r < rows; r++)
            z[r * gap + i] = carried[r] = FMA(lower[r * gap + i], carried[r], wanted[r * gap + i]);

    for (int r = 0; r < rows; r++) {
        real *row = z + r * gap;
        close_eastwards(row, lower + r * gap, nx, (real)closure[r * c->stride]);
#pragma omp simd
        for (int64_t i = 0; i < nx; i++)
            row[i] *= pivot[r * gap + i];
        carried[r] = row[nx - 1];
    }
    for (int64_t i = nx - 2; i >= 0; i--)
#pragma GCC unroll 4
        for (int r = 0; r < rows; r++)
            z[r * gap + i] = carried[r] = FMA(lower[r * gap + i + 1], carried[r], z[r * gap + i]);
    for (int r = 0; r < rows; r++)
        close_westwards(z + r * gap, lower + r * gap, nx, (real)closure[r * c->stride]);
}

INLINE void pass_on_row(const struct rows *c, int64_t j)
{
    const int64_t pitch = pitch_of(c);
    const real *z = ARRAYS_OF(c->here).z + j * pitch;
    if (c->ends_cycle)
        c->sums[ROW_SUMS * j] = DOT(ARRAYS_OF(c->here).b + j * pitch, z, c->nx);
    if (!c->corrects)
        return;
    real *finer = ARRAYS_OF(c->finer).z + (c->finer_first + 2 * j) * pitch;
#pragma omp simd
    for (int64_t i = 0; i < c->nx; i++)
        finer[i] += z[i];
}

FOR_EACH_CPU static void relax_rows(const struct rows *call, int64_t first, int rows)
{
    const struct rows c = *call; /* which no store to an array can change */
    for (int r = 0; r < rows; r++)
        gather_right_side(&c, first + r * c.stride);
    if (rows == GROUP)
        solve_rows(&c, first, GROUP);
    else
        for (int r = 0; r < rows; r++)
            solve_rows(&c, first + r * c.stride, 1);
    for (int r = 0; r < rows; r++)
        pass_on_row(&c, first + r * c.stride);
}

#endif
