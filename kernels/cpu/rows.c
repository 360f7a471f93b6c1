/* The kernels of rows.h on the host, but for ROWS_RELAX. */
#include "core/exact_sum.h"
#include "kernels/cpu/row_lanes.h"
#include "kernels/row_factor.h"

#define CHUNK 256 /* cells whose terms are kept at a time */

INLINE void keep_terms(struct terms terms, int sums, double kept[ROW_SUMS][CHUNK], int64_t k)
{
    if (sums > 0)
        kept[0][k] = terms.of[0];
    if (sums > 1)
        kept[1][k] = terms.of[1];
}

INLINE void each_cell(enum row_job job, bool single, const struct rows *c, int64_t j)
{
    const int sums = sums_of_job(job);
    const int64_t start = j * c->pitch;
    double lanes[ROW_SUMS][SUM_LANES] = {{0.0}};
    double kept[ROW_SUMS][CHUNK];
    for (int64_t first = 0; first < c->nx; first += CHUNK) {
        const int64_t end = min64(first + CHUNK, c->nx);
        const int64_t inner_end = min64(end, c->nx - 1);
        if (first == 0)
            keep_terms(row_cell(job, single, c, place_of(c, 0, j)), sums, kept, 0);
#pragma omp simd
        for (int64_t i = max64(first, 1); i < inner_end; i++)
            keep_terms(row_cell(job, single, c,
                                (struct place){j, start + i, start + i - 1, start + i + 1}),
                       sums, kept, i - first);
        if (end == c->nx && end > 1)
            keep_terms(row_cell(job, single, c, place_of(c, end - 1, j)), sums, kept,
                       end - 1 - first);
        for (int k = 0; k < sums; k++)
            add_to_lanes(lanes[k], kept[k], end - first);
    }
    for (int k = 0; k < sums; k++)
        c->sums[ROW_SUMS * j + k] = sum_of_lanes(lanes[k]);
}

/* From a shut face, if there is one. */
INLINE void factor_row(const struct rows *c, int64_t j)
{
    int64_t i = 0;
    while (i < c->nx && c->here.west[j * c->pitch + i] > 0.0)
        i++;
    const double excess = i == c->nx ? ring_excess(ladder_of(c, j, 0, c->nx)) : 0.0;
    c->here.closure[j] = 1.0 / (1.0 - factor_stretch(c, j, i, c->nx, excess));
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
    c->sums[ROW_SUMS * j] =
        dot_of_doubles(c->here.b + j * c->pitch, c->here.z + j * c->pitch, c->nx);
}

#define OWN_LOOP(job)                                                                              \
    case job:                                                                                      \
        each_cell(job, false, c, j);                                                               \
        break
#define OWN_LOOPS(job)                                                                             \
    case job:                                                                                      \
        c->single ? each_cell(job, true, c, j) : each_cell(job, false, c, j);                      \
        break

/* The jobs that every solve has get loops of their own. */
INLINE void work_on_row(const struct rows *c, int64_t j)
{
    switch (c->job) {
        OWN_LOOP(ROWS_COMBINE);
        OWN_LOOP(ROWS_BEGIN);
        OWN_LOOP(ROWS_NARROW);
        OWN_LOOPS(ROWS_TURN);
        OWN_LOOP(ROWS_APPLY);
        OWN_LOOPS(ROWS_DESCEND);
        OWN_LOOP(ROWS_MOVED);
    case ROWS_EXTREMES:
        find_extremes(c, j);
        break;
    case ROWS_SEGMENT_SUMS:
        sum_segments(c, j);
        break;
    case ROWS_SEGMENT_RAISE:
        raise_segments(c, j);
        break;
    case ROWS_FACTOR:
        factor_row(c, j);
        break;
    default:
        each_cell(c->job, false, c, j);
    }
}

FOR_EACH_CPU static void work_on_group(const struct rows *call, int64_t first, int rows)
{
    const struct rows c = *call; /* which no store to an array can change */
    for (int64_t j = first; j < first + rows * c.stride; j += c.stride)
        work_on_row(&c, j);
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
        update_scalars(call, *call->scalars,
                       call->update.adds_rows ? total_of_rows(call) : call->update.total);
        return;
    }
    void (*work)(const struct rows *, int64_t, int) = call->job != ROWS_RELAX ? work_on_group
                                                      : call->single          ? cpu_relax_single
                                                                              : cpu_relax_double;
#pragma omp parallel for if (call->count * call->nx > 8192)
    for (int64_t k = 0; k < call->count; k += GROUP)
        work(call, call->first + k * call->stride, (int)min64(GROUP, call->count - k));
}
