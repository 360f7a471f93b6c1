/* What takes a state's steps: the explicit stepper on tiles, or the solver on bands.
 * Private to this folder. */
#ifndef HALOCLINE_RUN_ENGINE_H
#define HALOCLINE_RUN_ENGINE_H

#include "run/state.h"

/* All but `array` are collective. They are what state.h's calls of those names do. */
struct engine {
    /* Builds the equation on the device, and sets the state's in_use and heat. `initial` gets
     * model.initial unless it is NULL. Call `stop` whether or not it succeeds. */
    bool (*start)(struct state *, struct stepping how, double *initial, struct error *);
    void (*stop)(struct state *);
    const struct array *(*array)(const struct state *);
    void (*advance)(struct state *, int64_t steps);
    void (*change)(struct state *, struct stepping how);
    double (*rehearse)(struct state *, int64_t steps, enum step_parts, struct phase_clock *);
};

extern const struct engine engine_tiles, engine_bands;

#endif
