/* Several steps per pass on the host. A thread streams northwards along a strip that fits its
 * cache, and keeps three rows of each time level. Strips overlap by the number of steps. */
#include "base/threads.h"
#include "kernels/cell.h"
#include "kernels/cpu/kernels.h"

#include <stddef.h>

#define STRIP_WIDTH 512
#define STRIP_MARGIN (CPU_PASS_STEPS + 8)
#define STRIP_ROWS 512

/* Pointers to the same column of three rows, and of the row that is computed from them. */
struct rows {
    const double *south, *centre, *north;
    double *out;
};

/* A coefficient along a row, as an array even where it is constant. */
struct spread {
    _Alignas(64) double values[STRIP_WIDTH + 2 * STRIP_MARGIN];
};

KERNEL_INLINE const double *along_row(struct coefficient c, int64_t i, int64_t j, int64_t count,
                                      struct spread *spare)
{
    const double *first = c.origin + j * c.pitch + i * c.step;
    if (c.step)
        return first;
    const double value = *first;
    for (int64_t k = 0; k < count; k++)
        spare->values[k] = value;
    return spare->values;
}

/* The `forced` of these three is a constant at each call, so each loop is compiled twice. */
KERNEL_INLINE void uniform_run(const struct stencil *s, struct rows r, int64_t count, bool forced,
                               const double *source, const double *damping)
{
#pragma omp simd
    for (int64_t k = 0; k < count; k++) {
        double start = uniform_start(s, r.centre[k], r.centre[k - 1], r.centre[k + 1], r.south[k]);
        if (forced)
            start += forcing(source[k], damping[k], r.centre[k]);
        r.out[k] = uniform_finish(s, start, r.north[k]);
    }
}

KERNEL_INLINE void square_run(const struct stencil *s, struct rows r, int64_t count)
{
#pragma omp simd
    for (int64_t k = 0; k < count; k++)
        r.out[k] = square_finish(s, r.centre[k], r.south[k] + r.centre[k - 1],
                                 r.north[k] + r.centre[k + 1]);
}

KERNEL_INLINE double flux_at(struct rows r, int64_t k, double west, double east, double south,
                             double north, double gain, double base)
{
    const double u = r.centre[k];
    const double start = flux_start(face_flux(face_between(west, r.centre[k - 1], u)),
                                    face_flux(face_between(east, u, r.centre[k + 1])),
                                    face_between(south, r.south[k], u));
    return flux_finish(start, face_between(north, u, r.north[k]), gain, base);
}

KERNEL_INLINE void rows_run(const struct stencil *s, struct rows r, int64_t i, int64_t j,
                            int64_t count, bool forced, const double *source, const double *damping)
{
    const uint8_t *open = s->faces + j * s->faces_pitch + i;
    const uint8_t *above = open + s->faces_pitch;
    const double zonal = coefficient_at(s->west, i, j);
    const double south = coefficient_at(s->south, i, j);
    const double north = coefficient_at(s->south, i, j + 1);
    const double gain = coefficient_at(s->gain, i, j);
#pragma omp simd
    for (int64_t k = 0; k < count; k++) {
        const double u = r.centre[k];
        r.out[k] = flux_at(r, k, open[k] & WEST_FACE_OPEN ? zonal : 0.0,
                           open[k + 1] & WEST_FACE_OPEN ? zonal : 0.0,
                           open[k] & SOUTH_FACE_OPEN ? south : 0.0,
                           above[k] & SOUTH_FACE_OPEN ? north : 0.0, gain,
                           forced ? u + forcing(source[k], damping[k], u) : u);
    }
}

KERNEL_INLINE void cells_run(const struct stencil *s, struct rows r, int64_t i, int64_t j,
                             int64_t count, bool forced, const double *source,
                             const double *damping)
{
    struct spread spare[4];
    const double *west = along_row(s->west, i, j, count + 1, &spare[0]);
    const double *south = along_row(s->south, i, j, count, &spare[1]);
    const double *north = along_row(s->south, i, j + 1, count, &spare[2]);
    const double *gain = along_row(s->gain, i, j, count, &spare[3]);
#pragma omp simd
    for (int64_t k = 0; k < count; k++) {
        const double u = r.centre[k];
        r.out[k] = flux_at(r, k, west[k], west[k + 1], south[k], north[k], gain[k],
                           forced ? u + forcing(source[k], damping[k], u) : u);
    }
}

KERNEL_INLINE void run_of_form(const struct stencil *s, struct rows r, int64_t i, int64_t j,
                               int64_t count, bool forced)
{
    struct spread spare[2];
    const double *source = forced ? along_row(s->source, i, j, count, &spare[0]) : NULL;
    const double *damping = forced ? along_row(s->damping, i, j, count, &spare[1]) : NULL;
    if (s->square)
        square_run(s, r, count);
    else if (s->form == STENCIL_UNIFORM)
        uniform_run(s, r, count, forced, source, damping);
    else if (s->form == STENCIL_ROWS)
        rows_run(s, r, i, j, count, forced, source, damping);
    else
        cells_run(s, r, i, j, count, forced, source, damping);
}

KERNEL_INLINE void careful_cell(const struct stencil *s, struct rows r, int64_t i, int64_t j,
                                int64_t k)
{
    r.out[k] = update_cell(s, i + k, j, r.south + k, r.centre + k, r.north + k);
}

/* Updates `count` cells of row j from column i on. Those at a wall are done again, with care. */
KERNEL_INLINE void update_row(const struct stencil *s, struct rows r, int64_t i, int64_t j,
                              int64_t count)
{
    if ((s->wall[SOUTH] && j == 0) || (s->wall[NORTH] && j == s->ny - 1)) {
        for (int64_t k = 0; k < count; k++)
            careful_cell(s, r, i, j, k);
        return;
    }
    if (s->forced)
        run_of_form(s, r, i, j, count, true);
    else
        run_of_form(s, r, i, j, count, false);
    if (s->wall[WEST] && i == 0)
        careful_cell(s, r, i, j, 0);
    if (s->wall[EAST] && i + count == s->nx)
        careful_cell(s, r, i, j, count - 1);
}

/* The cells that must be right `steps` before the end of the pass. */
KERNEL_INLINE struct box needed(const struct stencil *s, struct box strip, int steps)
{
    struct box within = {s->wall[WEST] ? 0 : INT64_MIN, s->wall[EAST] ? s->nx : INT64_MAX,
                         s->wall[SOUTH] ? 0 : INT64_MIN, s->wall[NORTH] ? s->ny : INT64_MAX};
    return box_overlap(box_grow(strip, steps), within);
}

FOR_EACH_CPU static void stream_strip(const struct sweep *call, struct box strip)
{
    const struct stencil s = call->stencil;
    const int steps = call->steps;
    struct spread ring[CPU_PASS_STEPS - 1][3];

    /* Level t, from 1, computes row `front` - t. */
    for (int64_t front = strip.y0 - steps + 2; front < strip.y1 + steps; front++)
        for (int t = 1; t <= steps; t++) {
            const struct box level = needed(&s, strip, steps - t);
            const int64_t j = front - t;
            if (j < level.y0 || j >= level.y1)
                continue;
            const int64_t column = level.x0 - strip.x0 + STRIP_MARGIN;
            const int64_t slot = j - strip.y0 + CPU_PASS_STEPS;
            struct rows r;
            if (t == 1) {
                r.centre = call->from + j * s.pitch + level.x0;
                r.south = r.centre - s.pitch;
                r.north = r.centre + s.pitch;
            } else {
                r.south = ring[t - 2][(slot + 2) % 3].values + column;
                r.centre = ring[t - 2][slot % 3].values + column;
                r.north = ring[t - 2][(slot + 1) % 3].values + column;
            }
            r.out = t == steps ? call->to + j * s.pitch + level.x0
                               : ring[t - 1][slot % 3].values + column;
            update_row(&s, r, level.x0, j, box_width(level));
        }
}

void cpu_sweep_tuned(const struct sweep *call)
{
    for (int b = 0; b < call->box_count; b++) {
        const struct box box = call->boxes[b];
        const int64_t across = ceil_div(box_width(box), STRIP_WIDTH);
        const int64_t width = round_up(ceil_div(box_width(box), across), 8);
        const int64_t bands =
            max64(ceil_div(box_height(box), STRIP_ROWS), ceil_div(thread_count(), across));
        const int64_t height = max64(ceil_div(box_height(box), bands), 32);
        const int64_t strips = box_blocks(box, width, height);
#pragma omp parallel for schedule(dynamic) if (strips > 1 && box_cells(box) > 4096)
        for (int64_t k = 0; k < strips; k++)
            stream_strip(call, box_block(box, width, height, k));
    }
}
