/* The one assembly: turns a problem's fields into the discrete equation and the first state. A
 * packer puts the equation into the arrays that one family of kernels takes. */
#ifndef HALOCLINE_PROBLEM_ASSEMBLE_H
#define HALOCLINE_PROBLEM_ASSEMBLE_H

#include "problem/band.h"
#include "problem/validation.h"

/* All borrowed. */
struct assembly {
    const struct problem *problem;
    const struct tile *tile;
    struct device *device;
    struct stream *stream;
    double *initial;  /* on the host, 0 where a cell is left out; NULL if not wanted */
    bool only_source; /* has changed since the last assembly, so the rest may be left as it is */
};

/* These three are collective, fill arrays that are allocated, and fail only if a source does. */

/* For explicit steps of that length. It fills the ghost cells too. */
bool assemble_operator(const struct assembly *job, const struct validation *validation, double dt,
                       struct tile_operator *op, struct error *error);
/* With radiation, the band's source holds -A, but neither sunlight nor heat. */
bool assemble_band(const struct assembly *job, struct band *band, struct error *error);

/* A byte for each cell of the box, which is in the tile's own indices: whether it is in use. */
bool assemble_mask(const struct assembly *job, struct box box, const struct array *mask,
                   struct error *error);

/* Of the form `uniform`, from the only value of each field. */
void assemble_uniform_weights(struct stencil *stencil, const struct problem *problem,
                              const double *values, double dt);

/* Lays out the terms that assemble_band fills, but allocates nothing. */
struct band assemble_band_plan(const struct problem *problem, const struct tile *tile);

#endif
