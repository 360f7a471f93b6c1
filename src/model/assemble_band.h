/* The second walk over a band: turns the surveyed fields into its terms and the first state. */
#ifndef HALOCLINE_MODEL_ASSEMBLE_BAND_H
#define HALOCLINE_MODEL_ASSEMBLE_BAND_H

#include "grid/band.h"
#include "model/model.h"

/* Lays out the terms that the model needs, but allocates nothing. It needs no survey. */
struct band assemble_band_plan(const struct model *model, const struct tile *tile);

/* Fills such a band, once allocated. For the energy balance its source holds -A, but neither
 * sunlight nor CO2. `initial` is on the host, holds the band row by row, gets 0 where a cell is
 * left out, and may be NULL. Not collective. Fails only if a data file can no longer be read. */
bool assemble_band(const struct model *model, struct device *device, struct stream *stream,
                   struct band *band, double *initial, struct error *error);

#endif
