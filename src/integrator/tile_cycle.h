/* A cycle is one exchange and the `depth` sweeps that it allows, in passes of several each.
 * Private to tile_stepper.c. */
#ifndef HALOCLINE_INTEGRATOR_TILE_CYCLE_H
#define HALOCLINE_INTEGRATOR_TILE_CYCLE_H

#include "integrator/integrator.h"

struct tile_cycle {
    /* These are the stepper's. */
    struct device *device;
    const struct tile_operator *op;
    struct tile tile;
    struct array state[2];
    int current;
    /* With a polynomial, the state is the base, and the two above hold its recurrence. */
    const struct polynomial *polynomial; /* may be NULL */
    struct array base, before[2];
    int64_t terms_done; /* of the step under way */
    struct stream *rim, *interior;
    struct event *packed;
    enum step_parts parts; /* these two are those of the advance under way */
    struct phase_clock *clock;

    /* These last from tile_cycle_open to tile_cycle_close. */
    struct stepping how;
    struct sweep_shape shape;
    struct exchange *exchange;
    bool sends;                   /* else there is nothing for an interior to hide */
    bool wraps;                   /* the sweeps do, in place of an exchange */
    int turn;                     /* exchanges so far, within their period */
    int64_t most_passes;          /* in a cycle, on any rank */
    struct event **interior_done; /* for each pass */
    struct event *last_interior;  /* NULL if none was queued since tile_cycle_join */
};

/* What each cycle exchanges. */
struct halo_shape tile_cycle_halo(const struct tile *tile, int64_t depth, bool recurs);

/* Both are collective. */
void tile_cycle_open(struct tile_cycle *cycle, struct stepping how);
void tile_cycle_close(struct tile_cycle *cycle);

/* Of up to `depth` sweeps, and no more than a polynomial's step has left. */
void tile_cycle_queue(struct tile_cycle *cycle, int64_t steps);
/* Later work on the rim's stream follows all cycles so far. */
void tile_cycle_join(struct tile_cycle *cycle);

#endif
