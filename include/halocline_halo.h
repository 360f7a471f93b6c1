/* The halo exchange alone, for another code's arrays, in any of the solver's modes.
 * docs/halo-library.md is the reference. */
#ifndef HALOCLINE_HALO_H
#define HALOCLINE_HALO_H

#include "halocline_context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Where a fold runs: along the last row's northern edges, or through its centres. */
enum halocline_fold { HALOCLINE_FOLD_NONE, HALOCLINE_FOLD_EDGES, HALOCLINE_FOLD_CENTRES };

/* One rank's tile, and how its arrays lie in memory. Start from {0}. In each pair the first is for
 * x, the axis along a row: the last index in C, and the first in Fortran.
 *
 * An array begins with its south-western ghost cell, and has ghost cells on all sides, also at
 * walls. So cell (i, j) of level k, where (0, 0) is the first of the rank's own, is element
 *     k * level_stride + (j + width[1]) * pitch + (i + width[0]),
 * or with levels_innermost
 *     (j + width[1]) * pitch + (i + width[0]) * levels + k. */
typedef struct halocline_halo_shape {
    /* These may differ from rank to rank, as long as neighbours' faces match. */
    int64_t cells[2];     /* the rank's own */
    int64_t pitch;        /* elements from row to row; 0 for no padding */
    int64_t level_stride; /* elements from level to level; 0 for no padding */
    int place[2];         /* of the tile in the layout, counted from 0 */

    /* The rest is the same on all ranks. MPI_Cart_get gives layout, periodic and place. */
    int layout[2]; /* tiles on each axis, one for each rank; 0 means 1 */
    int periodic[2];
    int width[2];         /* of the halo; 0 exchanges nothing across that axis */
    int corners;          /* whether the ghost cells of diagonal neighbours are filled too */
    int levels;           /* they have no halo; 0 means 1 */
    int levels_innermost; /* whether a cell's levels lie side by side */
    int fields;           /* arrays that travel in one message; 0 means 1 */
    int element_bytes;    /* 4 or 8 */
    int trust_cuda_aware; /* allows the mode cuda-aware without asking MPI */
    /* The last row of a tripolar grid meets itself: column i of the whole grid, counted from 0,
     * faces column fold_mirror - i, modulo the columns. It needs periodic x, and no periodic y. */
    int fold; /* an enum halocline_fold */
    int fold_mirror;
    int reserved[7];
} halocline_halo_shape;

typedef struct halocline_halo halocline_halo;

/* The names of all modes from index 0 on, and then NULL. */
HALOCLINE_API const char *halocline_halo_mode_name(int index);

/* `mode` is one of those names, or NULL for the device's default. "auto" times those that are safe
 * with any MPI, on an array of its own. A mode that cannot work is refused with the cause. */
HALOCLINE_API int halocline_halo_create(halocline_context *context,
                                        const halocline_halo_shape *shape, const char *mode,
                                        halocline_halo **halo);
/* Waits for the device. */
HALOCLINE_API int halocline_halo_destroy(halocline_halo *halo);

/* The mode in use, which is never "auto". */
HALOCLINE_API const char *halocline_halo_mode(const halocline_halo *halo);

/* Every rank makes the calls below, but they involve only its neighbours. So a refusal is this
 * rank's alone: nothing has changed, and its neighbours wait until it has called again. */

/* `fields` lists the arrays, in the device's memory, and may list others each time. `stream` is a
 * cudaStream_t, or NULL; the cpu device ignores it. The edges are read after the work that is
 * queued on the stream so far, and before any that follows. Nothing may touch the ghost cells until
 * the exchange has ended. It does not wait for the stream. */
HALOCLINE_API int halocline_halo_begin(halocline_halo *halo, void *const *fields, void *stream);
/* Optional: moves the messages on, for a host that is busy between begin and end. `arrived` may be
 * NULL; else it is set to whether ending would return without waiting. */
HALOCLINE_API int halocline_halo_progress(halocline_halo *halo, int *arrived);
/* Waits for the messages. Work that is queued on the stream from then on sees the ghost cells. The
 * halos of one context may be in flight together, and end in any order. */
HALOCLINE_API int halocline_halo_end(halocline_halo *halo);

/* Begins and ends. */
HALOCLINE_API int halocline_halo_exchange(halocline_halo *halo, void *const *fields, void *stream);

#ifdef __cplusplus
}
#endif

#endif
