/* The arithmetic of one explicit step, written once for the host and the GPU.
 *
 * Every kernel builds a cell's new value from these functions alone, and the build turns
 * contraction off, so all of them round alike. The row to the north enters last: a kernel that
 * streams northwards can then finish a cell as soon as that row arrives. */
#ifndef HALOCLINE_KERNELS_UPDATE_H
#define HALOCLINE_KERNELS_UPDATE_H

#include "kernels/calls.h"

#include <math.h>

#ifdef __CUDACC__
#define KERNEL_INLINE static __device__ __forceinline__
#else
#define KERNEL_INLINE static inline __attribute__((always_inline))
#endif

/* How far a ghost cell is from the cell that it stands for, on a tile that is its own neighbour. */
KERNEL_INLINE int64_t period_back(int64_t index, int64_t cells)
{
    return index < 0 ? cells : index >= cells ? -cells : 0;
}

/* Where a layer of a box starts in its buffer, in elements. */
KERNEL_INLINE int64_t packed_at(const struct pack *call, int box, int64_t layer)
{
    return layer * (call->offsets[box + 1] - call->offsets[box]);
}

/* Which element of a layer of a box goes to that place, if the box is turned. */
KERNEL_INLINE int64_t turned_place(const struct pack *call, int box, int64_t place)
{
    const int64_t within = place % call->turned_cell;
    return packed_at(call, box, 1) - call->turned_cell - (place - within) + within;
}

KERNEL_INLINE double wall_value(struct wall_rule rule, double u)
{
    return fma(rule.slope, u, rule.offset);
}

KERNEL_INLINE double forcing(double source, double damping, double u)
{
    return fma(-damping, u, source);
}

KERNEL_INLINE double uniform_start(const struct stencil *s, double u, double west, double east,
                                   double south)
{
    return fma(s->weight_centre, u,
               fma(s->weight_x, west + east, fma(s->weight_y, south, s->offset)));
}

KERNEL_INLINE double uniform_finish(const struct stencil *s, double start, double north)
{
    return fma(s->weight_y, north, start);
}

/* With square cells, the sum of one cell's east and north neighbours is also the sum of the south
 * and west neighbours of the cell to its north-east. Sharing it saves one operation in five. */
KERNEL_INLINE double square_start(const struct stencil *s, double u, double south_west)
{
    return fma(s->weight_x, south_west, fma(s->weight_centre, u, s->offset));
}

KERNEL_INLINE double square_end(const struct stencil *s, double start, double north_east)
{
    return fma(s->weight_x, north_east, start);
}

KERNEL_INLINE double square_finish(const struct stencil *s, double u, double south_west,
                                   double north_east)
{
    return square_end(s, square_start(s, u, south_west), north_east);
}

/* A recurrence's new value. It is in differences, so that the shares sum to 1 however they were
 * rounded. `rise` is the unforced step's result less `before`, and then the forcing: added to the
 * state itself, that would round the same way in every sweep, and heat would drift. */
KERNEL_INLINE double blended(struct blend blend, double rise, double before, double base)
{
    return fma(blend.stepped, rise, fma(blend.base, base - before, before));
}

/* A face carries conductance * rise from the cell east or north of it to the other cell. */
struct face {
    double conductance, rise;
};

KERNEL_INLINE struct face face_between(double conductance, double lower, double upper)
{
    struct face face = {conductance, upper - lower};
    return face;
}

KERNEL_INLINE struct face face_at_wall(enum side side, struct wall_rule rule, double u)
{
    double inward = wall_value(rule, u);
    struct face face = {1.0, side == WEST || side == SOUTH ? -inward : inward};
    return face;
}

KERNEL_INLINE double face_flux(struct face face)
{
    return face.conductance * face.rise;
}

KERNEL_INLINE double flux_start(double west_flux, double east_flux, struct face south)
{
    return fma(-south.conductance, south.rise, east_flux - west_flux);
}

/* `base` is the cell's value, with its forcing added if the stencil is forced. */
KERNEL_INLINE double flux_finish(double start, struct face north, double gain, double base)
{
    return fma(gain, fma(north.conductance, north.rise, start), base);
}

/* Beyond a fold, ghost cells are stepped half a turn round. This rounds alike both ways round, so
 * they keep the bits of the cells that they stand for. `across` is the east flux less the west. */
KERNEL_INLINE double symmetric_finish(double across, double south_flux, double north_flux,
                                      double gain, double base)
{
    return fma(gain, across + (north_flux - south_flux), base);
}

#endif
