/* One step of BLOCK_ROWS rows of a window, blind to walls. This is the arithmetic of
 * kernels/update.h lane by lane, with the terms that two cells share computed once. */
#ifndef HALOCLINE_KERNELS_CPU_STRIP_BLOCK_H
#define HALOCLINE_KERNELS_CPU_STRIP_BLOCK_H

#include "kernels/cpu/strip_rows.h"

#define BLOCK_PREFETCHES 2

/* u[1] to u[BLOCK_ROWS] are the block's rows, between their south and north neighbours. The new
 * values of u[r + 1] replace u[r], whose old ones nothing needs any more. */
struct block {
    lanes *const *u;
    struct window_row *const *planes; /* planes[r] goes with u[r + 1] */
    int64_t length;
    const struct blend *blend;              /* NULL for a plain step */
    const double *coming[BLOCK_PREFETCHES]; /* rows of the tile to fetch meanwhile */
};

/* A copy of a block that no store can alias, and the column of vectors that a loop has reached. */
struct cursor {
    lanes *u[BLOCK_ROWS + 2];
    struct window_row *planes[BLOCK_ROWS + 1];
    const double *coming[BLOCK_PREFETCHES];
    int64_t length;
    lanes centre[BLOCK_ROWS + 2], west[BLOCK_ROWS + 2];
    int64_t varies[PLANES]; /* all bits set, or none */
    bool recurs;
    lanes stepped_share, base_share;
};

LANES_INLINE void start_cursor(struct cursor *c, const struct stencil *s, const struct block *block,
                               bool recurs)
{
    c->varies[PLANE_WEST] = s->form == STENCIL_ROWS ? -1 : -s->west.step;
    c->varies[PLANE_SOUTH] = s->form == STENCIL_ROWS ? -1 : -s->south.step;
    c->varies[PLANE_GAIN] = -s->gain.step;
    c->varies[PLANE_SOURCE] = -s->source.step;
    c->varies[PLANE_DAMPING] = -s->damping.step;
    c->varies[PLANE_BASE] = c->varies[PLANE_BEFORE] = -1;
    c->recurs = recurs;
    c->stepped_share = broadcast(recurs ? block->blend->stepped : 0.0);
    c->base_share = broadcast(recurs ? block->blend->base : 0.0);
    c->length = block->length;
    UNROLLED
    for (int r = 0; r < BLOCK_ROWS + 2; r++) {
        c->u[r] = block->u[r];
        c->centre[r] = c->u[r][0];
    }
    UNROLLED
    for (int r = 1; r <= BLOCK_ROWS; r++) {
        c->west[r] = rotate_up(c->u[r][c->length - 1]);
        c->u[r][c->length] = rotate_down(c->centre[r]);
    }
    UNROLLED
    for (int r = 0; r <= BLOCK_ROWS; r++)
        c->planes[r] = block->planes[r];
    UNROLLED
    for (int p = 0; p < BLOCK_PREFETCHES; p++)
        c->coming[p] = block->coming[p];
}

/* A line at a time, into the second-level cache: a burst would stall the arithmetic. */
LANES_INLINE void prefetch(const struct cursor *c, int64_t k)
{
    UNROLLED
    for (int p = 0; p < BLOCK_PREFETCHES; p++)
        __builtin_prefetch(c->coming[p] + k * LANES, 0, 2);
}

LANES_INLINE lanes north_of(const struct cursor *c, int r, int64_t k)
{
    if (r < BLOCK_ROWS)
        return c->centre[r + 1];
    return c->u[r + 1][k];
}

/* A coefficient of the cells u[r][k]. */
LANES_INLINE lanes plane_at(const struct cursor *c, enum plane plane, int r, int64_t k)
{
    return vectors_of(&c->planes[r - 1][plane])[k & c->varies[plane]];
}

LANES_INLINE lanes forcing_of(const struct cursor *c, int r, int64_t k, lanes u)
{
    return fused(-plane_at(c, PLANE_DAMPING, r, k), u, plane_at(c, PLANE_SOURCE, r, k));
}

/* Ends the step of the cells u[r][k], which are still the cursor's centre. */
LANES_INLINE void put(const struct cursor *c, int r, int64_t k, lanes stepped, bool forced)
{
    if (c->recurs) {
        const lanes before = plane_at(c, PLANE_BEFORE, r, k);
        const lanes rest = fused(c->base_share, plane_at(c, PLANE_BASE, r, k) - before, before);
        lanes rise = stepped - before;
        if (forced)
            rise += forcing_of(c, r, k, c->centre[r]);
        stepped = fused(c->stepped_share, rise, rest);
        vectors_of(&c->planes[r - 1][PLANE_BEFORE])[k] = c->centre[r];
    }
    c->u[r - 1][k] = stepped;
}

LANES_INLINE void step_square(const struct stencil *s, const struct block *block, bool recurs)
{
    const lanes weight = broadcast(s->weight_x), weight_centre = broadcast(s->weight_centre);
    const lanes offset = broadcast(s->offset);
    struct cursor c;
    start_cursor(&c, s, block, recurs);
    lanes south_west[BLOCK_ROWS + 2];
    UNROLLED
    for (int r = 1; r <= BLOCK_ROWS; r++)
        south_west[r] = c.centre[r - 1] + c.west[r];
#pragma GCC unroll 2
    for (int64_t k = 0; k < c.length; k++) {
        prefetch(&c, k);
        lanes shared = c.centre[1] + c.u[0][k + 1];
        UNROLLED
        for (int r = 1; r <= BLOCK_ROWS; r++) {
            const lanes east = c.u[r][k + 1];
            const lanes north_east = north_of(&c, r, k) + east;
            const lanes start =
                fused(weight, south_west[r], fused(weight_centre, c.centre[r], offset));
            put(&c, r, k, fused(weight, north_east, start), false);
            south_west[r] = shared;
            shared = north_east;
            c.centre[r] = east;
        }
    }
}

LANES_INLINE void step_uniform(const struct stencil *s, const struct block *block, bool forced,
                               bool recurs)
{
    const lanes weight_x = broadcast(s->weight_x), weight_y = broadcast(s->weight_y);
    const lanes weight_centre = broadcast(s->weight_centre);
    const lanes offset = broadcast(s->offset);
    struct cursor c;
    start_cursor(&c, s, block, recurs);
#pragma GCC unroll 2
    for (int64_t k = 0; k < c.length; k++) {
        prefetch(&c, k);
        lanes south = c.u[0][k];
        UNROLLED
        for (int r = 1; r <= BLOCK_ROWS; r++) {
            const lanes u = c.centre[r], east = c.u[r][k + 1];
            const lanes north = north_of(&c, r, k);
            lanes start = fused(weight_centre, u,
                                fused(weight_x, c.west[r] + east, fused(weight_y, south, offset)));
            if (forced && !recurs)
                start += forcing_of(&c, r, k, u);
            put(&c, r, k, fused(weight_y, north, start), forced);
            south = c.west[r] = u;
            c.centre[r] = east;
        }
    }
}

LANES_INLINE void step_fluxes(const struct stencil *s, const struct block *block, bool forced,
                              bool recurs, bool symmetric)
{
    struct cursor c;
    start_cursor(&c, s, block, recurs);
    lanes west_flux[BLOCK_ROWS + 2];
    UNROLLED
    for (int r = 1; r <= BLOCK_ROWS; r++)
        west_flux[r] = plane_at(&c, PLANE_WEST, r, 0) * (c.centre[r] - c.west[r]);
    for (int64_t k = 0; k < c.length; k++) {
        prefetch(&c, k);
        /* Of the face south of row r, and then of the one north of it. */
        lanes conductance = plane_at(&c, PLANE_SOUTH, 1, k);
        lanes rise = c.centre[1] - c.u[0][k];
        UNROLLED
        for (int r = 1; r <= BLOCK_ROWS; r++) {
            const lanes u = c.centre[r], east = c.u[r][k + 1];
            const lanes east_flux = plane_at(&c, PLANE_WEST, r, k + 1) * (east - u);
            const lanes across = east_flux - west_flux[r];
            const lanes south_flux = conductance * rise, start = fused(-conductance, rise, across);
            conductance = plane_at(&c, PLANE_SOUTH, r + 1, k);
            rise = north_of(&c, r, k) - u;
            lanes inflow = fused(conductance, rise, start);
            if (symmetric)
                inflow = across + (conductance * rise - south_flux);
            lanes base = u;
            if (forced && !recurs)
                base += forcing_of(&c, r, k, u);
            put(&c, r, k, fused(plane_at(&c, PLANE_GAIN, r, k), inflow, base), forced);
            west_flux[r] = east_flux;
            c.centre[r] = east;
        }
    }
}

/* The flags are constants at each call, so each loop is compiled for each of their values. */
LANES_INLINE void step_any(const struct stencil *s, const struct block *block, bool recurs)
{
    if (s->symmetric && s->forced)
        step_fluxes(s, block, true, recurs, true);
    else if (s->symmetric)
        step_fluxes(s, block, false, recurs, true);
    else if (s->form != STENCIL_UNIFORM && s->forced)
        step_fluxes(s, block, true, recurs, false);
    else if (s->form != STENCIL_UNIFORM)
        step_fluxes(s, block, false, recurs, false);
    else if (s->forced)
        step_uniform(s, block, true, recurs);
    else
        step_uniform(s, block, false, recurs);
}

LANES_APART void step_plain_square(const struct stencil *s, const struct block *block)
{
    step_square(s, block, false);
}

LANES_APART void step_recurring(const struct stencil *s, const struct block *block)
{
    if (s->square)
        step_square(s, block, true);
    else
        step_any(s, block, true);
}

LANES_APART void step_block(const struct stencil *s, const struct block *block)
{
    if (block->blend)
        step_recurring(s, block);
    else if (s->square)
        step_plain_square(s, block);
    else
        step_any(s, block, false);
}

#endif
