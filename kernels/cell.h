/* One step of one cell, with every case spelt out. The reference kernels are loops over this. */
#ifndef HALOCLINE_KERNELS_CELL_H
#define HALOCLINE_KERNELS_CELL_H

#include "kernels/update.h"

struct neighbourhood {
    double centre, west, east, south, north;
};

KERNEL_INLINE double coefficient_at(struct coefficient c, int64_t i, int64_t j)
{
    return c.origin[j * c.pitch + i * c.step];
}

KERNEL_INLINE double conductance_at(const struct stencil *s, int face, int64_t i, int64_t j)
{
    if (s->form == STENCIL_ROWS && !(s->faces[j * s->faces_pitch + i] & face))
        return 0.0;
    return coefficient_at(face == WEST_FACE_OPEN ? s->west : s->south, i, j);
}

KERNEL_INLINE double forcing_at(const struct stencil *s, int64_t i, int64_t j, double u)
{
    return forcing(coefficient_at(s->source, i, j), coefficient_at(s->damping, i, j), u);
}

KERNEL_INLINE double uniform_cell(const struct stencil *s, bool forced, int64_t i, int64_t j,
                                  struct neighbourhood u)
{
    if (s->wall[WEST] && i == 0)
        u.west = wall_value(s->wall[WEST][j], u.centre);
    if (s->wall[EAST] && i == s->nx - 1)
        u.east = wall_value(s->wall[EAST][j], u.centre);
    if (s->wall[SOUTH] && j == 0)
        u.south = wall_value(s->wall[SOUTH][i], u.centre);
    if (s->wall[NORTH] && j == s->ny - 1)
        u.north = wall_value(s->wall[NORTH][i], u.centre);

    if (s->square)
        return square_finish(s, u.centre, u.south + u.west, u.north + u.east);
    double start = uniform_start(s, u.centre, u.west, u.east, u.south);
    if (forced)
        start += forcing_at(s, i, j, u.centre);
    return uniform_finish(s, start, u.north);
}

KERNEL_INLINE double flux_cell(const struct stencil *s, bool forced, int64_t i, int64_t j,
                               struct neighbourhood u)
{
    struct face west = face_between(conductance_at(s, WEST_FACE_OPEN, i, j), u.west, u.centre);
    struct face east = face_between(conductance_at(s, WEST_FACE_OPEN, i + 1, j), u.centre, u.east);
    struct face south = face_between(conductance_at(s, SOUTH_FACE_OPEN, i, j), u.south, u.centre);
    struct face north =
        face_between(conductance_at(s, SOUTH_FACE_OPEN, i, j + 1), u.centre, u.north);
    if (s->wall[WEST] && i == 0)
        west = face_at_wall(WEST, s->wall[WEST][j], u.centre);
    if (s->wall[EAST] && i == s->nx - 1)
        east = face_at_wall(EAST, s->wall[EAST][j], u.centre);
    if (s->wall[SOUTH] && j == 0)
        south = face_at_wall(SOUTH, s->wall[SOUTH][i], u.centre);
    if (s->wall[NORTH] && j == s->ny - 1)
        north = face_at_wall(NORTH, s->wall[NORTH][i], u.centre);

    double base = forced ? u.centre + forcing_at(s, i, j, u.centre) : u.centre;
    const double gain = coefficient_at(s->gain, i, j);
    if (s->symmetric)
        return symmetric_finish(face_flux(east) - face_flux(west), face_flux(south),
                                face_flux(north), gain, base);
    return flux_finish(flux_start(face_flux(west), face_flux(east), south), north, gain, base);
}

KERNEL_INLINE double update_cell(const struct stencil *s, bool forced, int64_t i, int64_t j,
                                 struct neighbourhood u)
{
    return s->form == STENCIL_UNIFORM ? uniform_cell(s, forced, i, j, u)
                                      : flux_cell(s, forced, i, j, u);
}

KERNEL_INLINE double recur_cell(const struct stencil *s, int64_t i, int64_t j,
                                struct neighbourhood u, struct blend blend, double before,
                                double base)
{
    const double rise = update_cell(s, false, i, j, u) - before;
    return blended(blend, s->forced ? rise + forcing_at(s, i, j, u.centre) : rise, before, base);
}

/* `s` is the call's stencil, or a copy of which the compiler knows more. */
KERNEL_INLINE void sweep_cell(const struct sweep *call, const struct stencil *s, bool recurs,
                              int64_t i, int64_t j)
{
    const struct recurrence *r = &call->recurrence;
    const int64_t at = j * s->pitch + i;
    const double *u = call->from + at;
    const struct neighbourhood around = {u[0], u[-1], u[1], u[-s->pitch], u[s->pitch]};
    call->to[at] = recurs ? recur_cell(s, i, j, around, r->blends[0], r->from[at], r->base[at])
                          : update_cell(s, s->forced, i, j, around);
    if (recurs)
        r->to[at] = around.centre;
}

#endif
