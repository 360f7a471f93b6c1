/* The second walk over a tile: turns the surveyed fields into the operator and the first state. */
#ifndef HALOCLINE_MODEL_ASSEMBLE_H
#define HALOCLINE_MODEL_ASSEMBLE_H

#include "model/survey.h"

/* All borrowed. */
struct assembly {
    const struct model *model;
    const struct survey *survey;
    const struct tile *tile;
    double dt;
    struct device *device;
    struct stream *stream;
    struct tile_operator *op; /* allocated; filled in, ghost cells included */
    double *initial;          /* on the host, 0 where a cell is left out; NULL if not wanted */
};

/* Fails only if a data file can no longer be read. */
bool assemble(const struct assembly *job, struct error *error);

#endif
