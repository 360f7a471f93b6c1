/* Fills gaps with the solution of Laplace's equation: a steady state on the free cells, in which
 * each fixed neighbour acts as a damping towards its value. All calls are collective. */
#ifndef HALOCLINE_SMOOTH_GAPS_H
#define HALOCLINE_SMOOTH_GAPS_H

#include "smooth/canvas.h"
#include "smooth/engine.h"

#define GAPS_TOLERANCE 1e-9

/* What is known of the gaps while the roles stay the same. Start from {0}. */
struct gaps {
    bool any;          /* can be filled */
    uint8_t *stranded; /* over the band: in a gap that touches no data. NULL if no rank has any. */
    int64_t stranded_count, first_stranded; /* over all ranks; the second is a global index */
};

void gaps_free(struct gaps *gaps);

/* Fills the canvas's free cells, and makes NaN of those that are stranded. Its extremes must be
 * those of all ranks. Unless it is to `set_up`, the roles are those of the last call. */
enum exit_code gaps_fill(struct gaps *gaps, struct engine *engine, struct canvas *canvas,
                         bool set_up, struct error *error);

#endif
