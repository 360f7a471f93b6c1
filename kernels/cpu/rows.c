/* The kernels of rows.h on the host. */
#include "core/exact_sum.h"
#include "kernels/cpu/kernels.h"
#include "kernels/row_factor.h"

#include <stddef.h>

#define INLINE static inline __attribute__((always_inline))

/* A row's recurrence waits for each cell before the next, so this many rows go side by side. */
#define GROUP 4
#define SUM_LANES 16
/* What a way round the row still adds is dropped below this share. It only feeds a preconditioner.
 */
#define NEGLIGIBLE 0x1p-34

/* In lanes that are fixed, so that the sum does not depend on the processor's vectors. */
INLINE double row_sum(const double *a, const double *b, int64_t count)
{
    double lanes[SUM_LANES] = {0.0};
    int64_t i = 0;
    for (; b && i + SUM_LANES <= count; i += SUM_LANES)
#pragma omp simd
        for (int k = 0; k < SUM_LANES; k++)
            lanes[k] += a[i + k] * b[i + k];
    for (; !b && i + SUM_LANES <= count; i += SUM_LANES)
#pragma omp simd
        for (int k = 0; k < SUM_LANES; k++)
            lanes[k] += a[i + k];
    for (; i < count; i++)
        lanes[i % SUM_LANES] += b ? a[i] * b[i] : a[i];
    double sum = 0.0;
    for (int k = 0; k < SUM_LANES; k++)
        sum += lanes[k];
    return sum;
}

INLINE void each_cell(enum row_job job, const struct rows *c, int64_t j)
{
    const int64_t start = j * c->pitch;
    const int64_t last = start + c->nx - 1;
    row_cell(job, c, place_of(c, 0, j));
#pragma omp simd
    for (int64_t at = start + 1; at < last; at++)
        row_cell(job, c, (struct place){j, at, at - 1, at + 1});
    if (c->nx > 1)
        row_cell(job, c, place_of(c, c->nx - 1, j));
}

INLINE void gather_right_side(const struct rows *c, int64_t j)
{
    const struct level_arrays l = c->here;
    const struct level_arrays finer = c->finer;
    const int64_t pitch = c->pitch;
    const int64_t start = j * pitch;
    const int64_t end = start + c->nx;
    const int64_t shift = finer_shift(c, j);
    if (c->restricts) {
#pragma omp simd
        for (int64_t at = start; at < end; at++)
            l.b[at] = from_beside(&finer, at + shift, pitch);
    }
    if (c->coupled) {
#pragma omp simd
        for (int64_t at = start; at < end; at++)
            l.z[at] = l.b[at] + from_beside(&l, at, pitch);
    }
}

/* The recurrences started from 0. This adds what comes round from the row's other end. */
INLINE void close_eastwards(double *z, const double *lower, int64_t count, double closure)
{
    double carried = z[count - 1] * closure * lower[0];
    const double least = NEGLIGIBLE * fabs(carried);
    for (int64_t i = 0; fabs(carried) > least;) {
        z[i] += carried;
        carried = ++i < count ? carried * lower[i] : 0.0;
    }
}

INLINE void close_westwards(double *z, const double *lower, int64_t count, double closure)
{
    double carried = z[0] * closure * lower[0];
    const double least = NEGLIGIBLE * fabs(carried);
    for (int64_t i = count - 1; i >= 0 && fabs(carried) > least; i--) {
        z[i] += carried;
        carried *= lower[i];
    }
}

INLINE void solve_rows(const struct rows *c, int64_t first, int rows)
{
    const int64_t gap = c->stride * c->pitch;
    const int64_t nx = c->nx;
    double *z = c->here.z + first * c->pitch;
    const double *wanted = c->coupled ? z : c->here.b + first * c->pitch;
    const double *lower = c->here.lower + first * c->pitch;
    const double *pivot = c->here.pivot + first * c->pitch;
    double carried[GROUP] = {0.0};
    for (int64_t i = 0; i < nx; i++)
#pragma GCC unroll 4
        for (int r = 0; r < rows; r++)
            z[r * gap + i] = carried[r] = fma(lower[r * gap + i], carried[r], wanted[r * gap + i]);

    for (int r = 0; r < rows; r++) {
        double *row = z + r * gap;
        close_eastwards(row, lower + r * gap, nx, c->here.closure[first + r * c->stride]);
#pragma omp simd
        for (int64_t i = 0; i < nx; i++)
            row[i] *= pivot[r * gap + i];
        carried[r] = row[nx - 1];
    }
    for (int64_t i = nx - 2; i >= 0; i--)
#pragma GCC unroll 4
        for (int r = 0; r < rows; r++)
            z[r * gap + i] = carried[r] = fma(lower[r * gap + i + 1], carried[r], z[r * gap + i]);
    for (int r = 0; r < rows; r++)
        close_westwards(z + r * gap, lower + r * gap, nx, c->here.closure[first + r * c->stride]);
}

INLINE void relax_rows(const struct rows *c, int64_t first, int rows)
{
    for (int r = 0; r < rows; r++)
        gather_right_side(c, first + r * c->stride);
    if (rows == GROUP)
        solve_rows(c, first, GROUP);
    else
        for (int r = 0; r < rows; r++)
            solve_rows(c, first + r * c->stride, 1);
    for (int r = 0; c->corrects && r < rows; r++) {
        const int64_t j = first + r * c->stride;
        const double *z = c->here.z + j * c->pitch;
        double *finer = c->finer.z + j * c->pitch + finer_shift(c, j);
#pragma omp simd
        for (int64_t i = 0; i < c->nx; i++)
            finer[i] += z[i];
    }
}

INLINE void take_extremes(const struct rows *c, int64_t at, int count,
                          double most[EXTREMES][SUM_LANES])
{
#pragma omp simd
    for (int k = 0; k < count; k++) {
        most[0][k] = larger(most[0][k], extreme_at(c, 0, at + k));
        most[1][k] = larger(most[1][k], extreme_at(c, 1, at + k));
        most[2][k] = larger(most[2][k], extreme_at(c, 2, at + k));
        most[3][k] = larger(most[3][k], extreme_at(c, 3, at + k));
    }
}

/* In lanes, since compilers do not vectorise a maximum that has to mind NaN. */
INLINE void find_extremes(const struct rows *c, int64_t j)
{
    _Static_assert(EXTREMES == 4, "take_extremes has a line for each");
    const struct segments *s = &c->segments;
    for (int64_t n = s->of_row[j]; n < s->of_row[j + 1]; n++) {
        double most[EXTREMES][SUM_LANES];
        for (int e = 0; e < EXTREMES; e++)
            for (int k = 0; k < SUM_LANES; k++)
                most[e][k] = -INFINITY;
        const int64_t end = j * c->pitch + s->each[n].end;
        int64_t at = j * c->pitch + s->each[n].begin;
        for (; at + SUM_LANES <= end; at += SUM_LANES)
            take_extremes(c, at, SUM_LANES, most);
        take_extremes(c, at, (int)(end - at), most);
        for (int e = 0; e < EXTREMES; e++) {
            for (int k = 1; k < SUM_LANES; k++)
                most[e][0] = larger(most[e][0], most[e][k]);
            s->values[n * EXTREMES + e] = most[e][0];
        }
    }
}

INLINE void sum_segments(const struct rows *c, int64_t j)
{
    const struct segments *s = &c->segments;
    for (int64_t n = s->of_row[j]; n < s->of_row[j + 1]; n++) {
        double sum = 0.0;
        for (int64_t at = j * c->pitch + s->each[n].begin; at < j * c->pitch + s->each[n].end; at++)
            sum += if_in_use(c, at, c->x[at]);
        s->values[n] = sum;
    }
}

INLINE void raise_segments(const struct rows *c, int64_t j)
{
    const struct segments *s = &c->segments;
    for (int64_t n = s->of_row[j]; n < s->of_row[j + 1]; n++) {
        const double rise = s->values[n];
        const int64_t end = j * c->pitch + s->each[n].end;
#pragma omp simd
        for (int64_t at = j * c->pitch + s->each[n].begin; at < end; at++)
            c->here.z[at] += if_in_use(c, at, rise);
    }
}

/* The jobs that every solve has get loops of their own. */
INLINE void work_on_row(const struct rows *c, int64_t j)
{
    if (c->job == ROWS_COMBINE)
        each_cell(ROWS_COMBINE, c, j);
    else if (c->job == ROWS_TURN)
        each_cell(ROWS_TURN, c, j);
    else if (c->job == ROWS_DESCEND)
        each_cell(ROWS_DESCEND, c, j);
    else if (c->job == ROWS_APPLY)
        each_cell(ROWS_APPLY, c, j);
    else if (c->job == ROWS_MOVED)
        each_cell(ROWS_MOVED, c, j);
    else if (c->job == ROWS_BEGIN)
        each_cell(ROWS_BEGIN, c, j);
    else if (c->job == ROWS_EXTREMES)
        find_extremes(c, j);
    else if (c->job == ROWS_SEGMENT_SUMS)
        sum_segments(c, j);
    else if (c->job == ROWS_SEGMENT_RAISE)
        raise_segments(c, j);
    else if (c->job == ROWS_FACTOR)
        factor_row(c, j);
    else if (c->job != ROWS_RELAX)
        for (int64_t i = 0; i < c->nx; i++)
            row_cell(c->job, c, place_of(c, i, j));
}

FOR_EACH_CPU static void work_on_group(const struct rows *call, int64_t first, int rows)
{
    const struct rows c = *call; /* which no store to an array can change */
    if (c.job == ROWS_RELAX)
        relax_rows(&c, first, rows);
    for (int64_t j = first; j < first + rows * c.stride; j += c.stride) {
        work_on_row(&c, j);
        for (int k = 0; k < ROW_SUMS; k++)
            if (c.dot[k][0])
                c.sums[ROW_SUMS * j + k] =
                    row_sum(c.dot[k][0] + j * c.pitch,
                            c.dot[k][1] ? c.dot[k][1] + j * c.pitch : NULL, c.nx);
    }
}

static double total_of_rows(const struct rows *call)
{
    struct exact_sum sum = {0};
    for (int64_t j = 0; j < call->count; j++)
        exact_sum_add(&sum, call->sums[ROW_SUMS * j]);
    return exact_sum_value(&sum);
}

void cpu_rows(const struct rows *call)
{
    if (call->job == ROWS_SCALARS) {
        update_scalars(call, call->update.adds_rows ? total_of_rows(call) : call->update.total);
        return;
    }
#pragma omp parallel for if (call->count * call->nx > 8192)
    for (int64_t k = 0; k < call->count; k += GROUP)
        work_on_group(call, call->first + k * call->stride, (int)min64(GROUP, call->count - k));
}
