/* A first walk over the grid, before anything is allocated: are the fields valid, how long may a
 * step be, and which form of the stencil do they need? */
#ifndef HALOCLINE_MODEL_SURVEY_H
#define HALOCLINE_MODEL_SURVEY_H

#include "grid/operator.h"
#include "model/model.h"

struct survey {
    /* Of explicit steps, in seconds; INFINITY if nothing diffuses or is damped. For other schemes
     * it is 0 if float64 cannot hold it. */
    double stability_limit;
    int64_t limiting_cell[AXES];
    int64_t cells_in_use;
    struct operator_kind kind;
    double diffusivity, capacity; /* their only values, for STENCIL_UNIFORM */
    uint64_t checksum;            /* of the evaluated fields */
    bool sampled;                 /* only part of the grid was looked at */
};

/* Collective; the ranks share the work whatever the model's layout is. If a rank has more than
 * `most_cells` to look at, it looks at an even sample. */
bool survey_model(const struct model *model, int64_t most_cells, struct survey *survey,
                  struct error *error);

#endif
