/* The rows that a warp has on their way from global memory, in a ring in shared memory.
 *
 * Asynchronous copies fill the ring several rows ahead at no cost in registers. Coefficients stay
 * in it until the last time level has used them. */
#ifndef HALOCLINE_KERNELS_CUDA_STRIP_RING_CUH
#define HALOCLINE_KERNELS_CUDA_STRIP_RING_CUH

#include "kernels/cuda/warp_row.cuh"

/* What a kernel knows of a coefficient when it is compiled. */
enum variation { EITHER_WAY, BY_ROW, BY_CELL };

/* Each lane holds CELLS adjacent columns at STEPS time levels, and loads AHEAD rows early. */
template <stencil_form FORM, bool FORCED, int CELLS, int STEPS, int AHEAD, int WARPS_PER_SM,
          bool SQUARE = false, bool RECURS = false, variation FACES = EITHER_WAY,
          variation GAIN = EITHER_WAY, variation SOURCE = EITHER_WAY,
          variation DAMPING = EITHER_WAY>
struct strip_design {
    static constexpr variation source = SOURCE, damping = DAMPING;
    static constexpr variation faces = FACES, gain = GAIN; /* of STENCIL_CELLS */
    static constexpr stencil_form form = FORM;
    static constexpr bool forced = FORCED, square = SQUARE, recurs = RECURS, symmetric = false;
    static constexpr int cells = CELLS, steps = STEPS, ahead = AHEAD, warps_per_sm = WARPS_PER_SM;
    static constexpr int columns = WARP * CELLS;
    /* Columns on each side that go stale during a pass, in whole lanes. */
    static constexpr int margin = (STEPS + CELLS - 1) / CELLS * CELLS;
    static constexpr int width = columns - 2 * margin;
    static_assert(columns <= SPARE_ELEMENTS, "a strip must stay within the arrays");
    static_assert(FORM != STENCIL_ROWS || CELLS == 4, "a lane loads its faces as one word");
};

template <int CELLS, variation VARIES>
struct coefficient_row : shared_row<CELLS> {
    __device__ void fetch(const double *first, int64_t step)
    {
        shared_row<CELLS>::fetch(first, VARIES == BY_CELL ? 1 : step);
    }
    __device__ void read(double (&values)[CELLS], int64_t step)
    {
        shared_row<CELLS>::read(values, VARIES == BY_CELL ? 1 : step);
    }
};

template <int CELLS>
struct coefficient_row<CELLS, BY_ROW> {
    double2 twice;

    __device__ void fetch(const double *first, int64_t)
    {
        if (threadIdx.x == 0)
            __pipeline_memcpy_async(&twice, first, sizeof twice);
    }
    __device__ void read(double (&values)[CELLS], int64_t) const
    {
#pragma unroll
        for (int v = 0; v < CELLS; v++)
            values[v] = twice.x;
    }
};

/* A lane's place in a coefficient, which moves north by a row with each fetch. */
struct coefficient_cursor {
    const double *at;

    __device__ void start(const coefficient &c, int64_t column, int64_t row)
    {
        at = c.origin + row * c.pitch + (column + 2 * threadIdx.x) * c.step;
    }

    template <class ROW>
    __device__ void fetch(const coefficient &c, ROW &into)
    {
        into.fetch(at, c.step);
        at += c.pitch;
    }
};

/* What a time level needs when row j arrives: the faces of row j, and the gain of row j - 1, which
 * it finishes then. `read` returns which faces are open, a byte to a cell. */
template <stencil_form FORM, int CELLS, variation FACES, variation GAIN>
struct diffusion_slot {
    struct cursor {
        __device__ void start(const stencil &, int64_t, int64_t)
        {
        }
        __device__ void fetch(const stencil &, diffusion_slot &)
        {
        }
    };
};

template <int CELLS, variation FACES, variation GAIN>
struct diffusion_slot<STENCIL_CELLS, CELLS, FACES, GAIN> {
    coefficient_row<CELLS, FACES> west_row, south_row;
    coefficient_row<CELLS, GAIN> gain_row;

    struct cursor {
        coefficient_cursor west, south, gain;

        __device__ void start(const stencil &s, int64_t column, int64_t row)
        {
            west.start(s.west, column, row);
            south.start(s.south, column, row);
            gain.start(s.gain, column, row - 1);
        }
        __device__ void fetch(const stencil &s, diffusion_slot &slot)
        {
            west.fetch(s.west, slot.west_row);
            south.fetch(s.south, slot.south_row);
            gain.fetch(s.gain, slot.gain_row);
        }
    };

    __device__ uint32_t read(const stencil &s, double (&west)[CELLS], double (&south)[CELLS],
                             double (&gain)[CELLS])
    {
        west_row.read(west, s.west.step);
        south_row.read(south, s.south.step);
        gain_row.read(gain, s.gain.step);
        return UINT32_MAX;
    }
};

template <int CELLS>
struct alignas(16) diffusion_slot<STENCIL_ROWS, CELLS, EITHER_WAY, EITHER_WAY> {
    double of_row[4]; /* west, south, gain; fetched by the first three lanes */
    uint32_t faces[WARP];

    struct cursor {
        const double *value;
        const uint8_t *faces;

        __device__ void start(const stencil &s, int64_t column, int64_t row)
        {
            const double *origin = threadIdx.x == 0   ? s.west.origin
                                   : threadIdx.x == 1 ? s.south.origin
                                                      : s.gain.origin - s.gain.pitch;
            value = origin + row * s.gain.pitch;
            faces = s.faces + row * s.faces_pitch + column + CELLS * threadIdx.x;
        }
        __device__ void fetch(const stencil &s, diffusion_slot &slot)
        {
            if (threadIdx.x < 3)
                __pipeline_memcpy_async(&slot.of_row[threadIdx.x], value, sizeof(double));
            __pipeline_memcpy_async(&slot.faces[threadIdx.x], faces, sizeof(uint32_t));
            value += s.gain.pitch;
            faces += s.faces_pitch;
        }
    };

    __device__ uint32_t read(const stencil &, double (&west)[CELLS], double (&south)[CELLS],
                             double (&gain)[CELLS])
    {
        const double row_west = of_row[0], row_south = of_row[1], row_gain = of_row[2];
#pragma unroll
        for (int v = 0; v < CELLS; v++) {
            west[v] = row_west;
            south[v] = row_south;
            gain[v] = row_gain;
        }
        return faces[threadIdx.x];
    }
};

template <bool FORCED, int CELLS, variation SOURCE, variation DAMPING>
struct forcing_slot {
    struct cursor {
        __device__ void start(const stencil &, int64_t, int64_t)
        {
        }
        __device__ void fetch(const stencil &, forcing_slot &)
        {
        }
    };
};

template <int CELLS, variation SOURCE, variation DAMPING>
struct forcing_slot<true, CELLS, SOURCE, DAMPING> {
    coefficient_row<CELLS, SOURCE> source;
    coefficient_row<CELLS, DAMPING> damping;

    struct cursor {
        coefficient_cursor source, damping;

        __device__ void start(const stencil &s, int64_t column, int64_t row)
        {
            source.start(s.source, column, row);
            damping.start(s.damping, column, row);
        }
        __device__ void fetch(const stencil &s, forcing_slot &slot)
        {
            source.fetch(s.source, slot.source);
            damping.fetch(s.damping, slot.damping);
        }
    };
};

/* A recurrence's rows of the step before, which arrive with the state's, and of its base, which a
 * time level needs for the row that it finishes. */
template <bool RECURS, int CELLS, int STATE_SLOTS, int SLOTS>
struct recurrence_rows {
    struct cursor {
        __device__ void start(const sweep &, int64_t)
        {
        }
        __device__ void fetch(const sweep &, recurrence_rows &, int, int)
        {
        }
    };
};

template <int CELLS, int STATE_SLOTS, int SLOTS>
struct recurrence_rows<true, CELLS, STATE_SLOTS, SLOTS> {
    shared_row<CELLS> before[STATE_SLOTS], base[SLOTS];

    struct cursor {
        int64_t at;

        __device__ void start(const sweep &, int64_t first)
        {
            at = first;
        }
        __device__ void fetch(const sweep &call, recurrence_rows &rows, int state_slot, int slot)
        {
            rows.before[state_slot].fetch(call.recurrence.from + at, 1);
            rows.base[slot].fetch(call.recurrence.base + at - call.stencil.pitch, 1);
            at += call.stencil.pitch;
        }
    };
};

template <class DESIGN>
struct strip_ring {
    using diffusion_type = diffusion_slot<DESIGN::form, DESIGN::cells, DESIGN::faces, DESIGN::gain>;
    using forcing_type =
        forcing_slot<DESIGN::forced, DESIGN::cells, DESIGN::source, DESIGN::damping>;
    static constexpr int state_slots = DESIGN::ahead + 1;
    static constexpr int slots = DESIGN::ahead + DESIGN::steps;
    using recurrence_type = recurrence_rows<DESIGN::recurs, DESIGN::cells, state_slots, slots>;

    shared_row<DESIGN::cells> state[state_slots];
    diffusion_type diffusion[slots];
    forcing_type forcing[slots];
    recurrence_type recurrence;
};

/* Fills a ring with the rows of a strip, from the south. */
template <class DESIGN>
struct ring_filler {
    using ring_type = strip_ring<DESIGN>;
    const double *state;
    typename ring_type::diffusion_type::cursor diffusion;
    typename ring_type::forcing_type::cursor forcing;
    typename ring_type::recurrence_type::cursor recurrence;
    int rows_left, state_slot = 0, slot = 0;

    __device__ ring_filler(const sweep &call, int64_t column, int64_t row, int rows)
        : state(call.from + row * call.stencil.pitch + column + 2 * threadIdx.x), rows_left(rows)
    {
        diffusion.start(call.stencil, column, row);
        recurrence.start(call, state - call.from);
        forcing.start(call.stencil, column, row - FORCING_LAG<DESIGN>);
    }

    __device__ void fetch_next(const sweep &call, ring_type &ring)
    {
        const stencil &s = call.stencil;
        if (rows_left > 0) {
            ring.state[state_slot].fetch(state, 1);
            state += s.pitch;
            diffusion.fetch(s, ring.diffusion[slot]);
            forcing.fetch(s, ring.forcing[slot]);
            recurrence.fetch(call, ring.recurrence, state_slot, slot);
        }
        __pipeline_commit();
        rows_left--;
        state_slot = state_slot + 1 == ring_type::state_slots ? 0 : state_slot + 1;
        slot = slot + 1 == ring_type::slots ? 0 : slot + 1;
    }
};

#endif
