/* Moves rows between the tile's arrays and a strip's rings.
 *
 * In a ring each lane owns `length` adjacent columns: lane l of vector k is column l * length + k
 * of the window. So the west and east neighbours of a vector are the vectors before and after it,
 * and the update needs neither shuffles nor unaligned loads. */
#ifndef HALOCLINE_KERNELS_CPU_STRIP_ROWS_H
#define HALOCLINE_KERNELS_CPU_STRIP_ROWS_H

#include "kernels/cell.h"
#include "kernels/cpu/lanes.h"
#include "kernels/cpu/strip.h"

struct strip_window {
    int64_t x0;     /* its first column */
    int64_t length; /* vectors in a row; a multiple of LANES */
};

LANES_INLINE lanes *vectors_of(struct window_row *row)
{
    return (lanes *)row->cells;
}

LANES_INLINE void put_transposed(lanes *to, lanes v[LANES])
{
    transpose(v);
    UNROLLED
    for (int l = 0; l < LANES; l++)
        to[l] = v[l];
}

/* `cells` addresses column 0. */
LANES_APART void load_row(lanes *row, struct strip_window w, const double *cells)
{
    for (int64_t k = 0; k < w.length; k += LANES) {
        lanes v[LANES];
        UNROLLED
        for (int l = 0; l < LANES; l++)
            v[l] = load_lanes(cells + w.x0 + l * w.length + k);
        put_transposed(row + k, v);
    }
}

LANES_APART void load_open_faces(lanes *row, struct strip_window w, const uint8_t *faces, int face,
                                 double conductance)
{
    for (int64_t k = 0; k < w.length; k += LANES) {
        lanes v[LANES];
        UNROLLED
        for (int l = 0; l < LANES; l++)
            v[l] = where_open(faces + w.x0 + l * w.length + k, face, broadcast(conductance));
        put_transposed(row + k, v);
    }
}

LANES_INLINE void load_coefficient(struct window_row *row, struct strip_window w,
                                   struct coefficient c, int64_t j)
{
    if (c.step)
        load_row(vectors_of(row), w, c.origin + j * c.pitch);
    else
        vectors_of(row)[0] = broadcast(coefficient_at(c, 0, j));
}

/* Spells out the faces for each cell, so that one loop serves both forms with fluxes. A plane that
 * is constant along its row has only its first vector, which then stays in the nearest cache. */
LANES_INLINE void load_coefficients(struct window_row planes[PLANES], struct strip_window w,
                                    const struct stencil *s, int64_t j)
{
    if (s->forced) {
        load_coefficient(&planes[PLANE_SOURCE], w, s->source, j);
        load_coefficient(&planes[PLANE_DAMPING], w, s->damping, j);
    }
    if (s->form == STENCIL_UNIFORM)
        return;
    lanes *west = vectors_of(&planes[PLANE_WEST]);
    if (s->form == STENCIL_ROWS) {
        const uint8_t *faces = s->faces + j * s->faces_pitch;
        load_open_faces(west, w, faces, WEST_FACE_OPEN, coefficient_at(s->west, 0, j));
        load_open_faces(vectors_of(&planes[PLANE_SOUTH]), w, faces, SOUTH_FACE_OPEN,
                        coefficient_at(s->south, 0, j));
    } else {
        load_coefficient(&planes[PLANE_WEST], w, s->west, j);
        load_coefficient(&planes[PLANE_SOUTH], w, s->south, j);
    }
    west[w.length] = rotate_down(west[0]);
    load_coefficient(&planes[PLANE_GAIN], w, s->gain, j);
}

/* Writes columns x0 to x1 - 1 alone. `cells` addresses column 0. */
LANES_APART void store_row(double *cells, int64_t x0, int64_t x1, const lanes *row,
                           struct strip_window w)
{
    struct window_row plain;
    for (int64_t k = 0; k < w.length; k += LANES) {
        lanes v[LANES];
        UNROLLED
        for (int l = 0; l < LANES; l++)
            v[l] = row[k + l];
        transpose(v);
        UNROLLED
        for (int l = 0; l < LANES; l++)
            *(lanes *)&plain.cells[l * w.length + k] = v[l];
    }
    int64_t i = x0;
    for (; i + LANES <= x1; i += LANES)
        memcpy(cells + i, &plain.cells[i - w.x0], sizeof(lanes));
    for (; i < x1; i++)
        cells[i] = plain.cells[i - w.x0];
}

#endif
