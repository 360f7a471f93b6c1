/* The tuned kernel with two lanes, in plain C: for Arm, and for x86-64 without AVX2. */
#include "kernels/cpu/strip.h"

#include <math.h>

#define LANES 2
#define LANES_TARGET
#include "kernels/cpu/lanes.h"

LANES_INLINE lanes broadcast(double value)
{
    return (lanes){value, value};
}

/* a * b + c, rounded once. */
LANES_INLINE lanes fused(lanes a, lanes b, lanes c)
{
    return (lanes){fma(a[0], b[0], c[0]), fma(a[1], b[1], c[1])};
}

/* Moves each value to the next lane. */
LANES_INLINE lanes rotate_up(lanes v)
{
    return (lanes){v[1], v[0]};
}

/* Moves each value to the lane before. */
LANES_INLINE lanes rotate_down(lanes v)
{
    return rotate_up(v);
}

/* The conductance in the lanes whose cell has that face open, and 0 in the others. */
LANES_INLINE lanes where_open(const uint8_t *faces, int face, lanes conductance)
{
    return (lanes){faces[0] & face ? conductance[0] : 0.0, faces[1] & face ? conductance[1] : 0.0};
}

LANES_INLINE void transpose(lanes v[LANES])
{
    const lanes first = {v[0][0], v[1][0]};
    v[1] = (lanes){v[0][1], v[1][1]};
    v[0] = first;
}

#include "kernels/cpu/strip_stream.h"

void cpu_strip_portable(const struct sweep *call, struct box box, struct strip_memory *memory)
{
    stream_strip(call, box, memory);
}
