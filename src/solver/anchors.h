/* Whether a band has one steady state: every cell must be joined to one that has a sink. */
#ifndef HALOCLINE_SOLVER_ANCHORS_H
#define HALOCLINE_SOLVER_ANCHORS_H

#include "grid/band.h"

struct adrift {
    int64_t count;
    int64_t first; /* a global index */
};

/* Collective. The cells in use that are not. */
struct adrift anchors_find_adrift(const struct band *band, struct device *device,
                                  struct stream *stream);

#endif
