/* The filter: a function of the Laplacian among the cells that are not missing. It takes explicit
 * sweeps, or solves where narrow cells make those cheaper. All calls are collective. */
#ifndef HALOCLINE_SMOOTH_FILTER_H
#define HALOCLINE_SMOOTH_FILTER_H

#include "smooth/canvas.h"
#include "smooth/engine.h"

/* Sets the engine up for the canvas's roles. `sigmas` is over the band, in metres, and valid in the
 * free cells; or NULL for `sigma` everywhere. */
enum exit_code filter_set_up(struct engine *engine, const struct shape *shape,
                             const struct canvas *canvas, const double *sigmas, double sigma,
                             struct error *error);

/* Smooths the canvas's values in place. Its extremes must be those of all ranks. False if the
 * solver does not converge. */
bool filter_apply(struct engine *engine, struct canvas *canvas, struct error *error);

#endif
