/* What the tuned kernel's driver shares with its code for each instruction set. */
#ifndef HALOCLINE_KERNELS_CPU_STRIP_H
#define HALOCLINE_KERNELS_CPU_STRIP_H

#include "kernels/cpu/kernels.h"

#define LINE_CELLS 8 /* in a cache line */

/* A strip works on a window of columns: its own and those that they need. The window starts on a
 * cache line, and its width is a multiple of the square of the number of lanes. */
#define WINDOW_UNIT 64
#define WINDOW_MOST 512

#define POLL_ROWS 512 /* updates of a window's row between two polls */

#define BLOCK_ROWS 4 /* are updated together */
#define STATE_ROWS (2 * CPU_PASS_STEPS + BLOCK_ROWS)
#define PLANE_ROWS (CPU_PASS_STEPS + BLOCK_ROWS)

/* PLANE_BEFORE is the only one that steps write: it follows the state, one step behind. */
enum plane {
    PLANE_WEST,
    PLANE_SOUTH,
    PLANE_GAIN,
    PLANE_SOURCE,
    PLANE_DAMPING,
    PLANE_BASE,
    PLANE_BEFORE,
    PLANES
};

/* The extra line holds a vector beyond the last, and spreads the rows over the cache's sets. */
struct window_row {
    _Alignas(64) double cells[WINDOW_MOST + LINE_CELLS];
};

/* One thread's rings of rows. What they hold between strips does not matter. */
struct strip_memory {
    struct window_row state[STATE_ROWS];
    struct window_row coefficients[PLANE_ROWS][PLANES];
    const struct poll *poll; /* NULL unless this thread has one to make */
};

static inline int64_t line_start(int64_t column)
{
    return column & -(int64_t)LINE_CELLS;
}

/* Each advances the cells of `box` by call->steps. Its window must fit WINDOW_MOST. */
void cpu_strip_portable(const struct sweep *call, struct box box, struct strip_memory *memory);
#ifdef __x86_64__
void cpu_strip_avx2(const struct sweep *call, struct box box, struct strip_memory *memory);
void cpu_strip_avx512(const struct sweep *call, struct box box, struct strip_memory *memory);
#endif

#endif
