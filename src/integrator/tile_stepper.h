/* Steps on one tile, with deep halos and the exchange hidden behind the interior. A step is one
 * sweep of the stencil, or a polynomial in it. */
#ifndef HALOCLINE_INTEGRATOR_TILE_STEPPER_H
#define HALOCLINE_INTEGRATOR_TILE_STEPPER_H

#include "integrator/integrator.h"

struct tile_stepper;

/* Without the operator's own. */
struct footprint_bytes tile_stepper_footprint(const struct tile_operator *op,
                                              const struct tile *tile, int64_t depth, bool recurs);

/* Collective. Allocates the state, full of zeros. The device, the polynomial (which may be NULL)
 * and the operator, which was planned for the same depth, must outlive the stepper. */
struct tile_stepper *tile_stepper_create(struct device *device, const struct tile_operator *op,
                                         const struct tile *tile,
                                         const struct polynomial *polynomial, struct stepping how);
void tile_stepper_destroy(struct tile_stepper *stepper);

/* Collective. Goes on with the same state in another way: all but the memory may differ, and the
 * depth may be up to the operator's. */
void tile_stepper_change(struct tile_stepper *stepper, struct stepping how);

/* The current state; another array after each tile_stepper_advance. */
const struct array *tile_stepper_state(const struct tile_stepper *stepper);

/* Of the step under way. */
int64_t tile_stepper_sweeps_left(const struct tile_stepper *stepper);

/* Forgets the sweeps that have been taken of the step under way. */
void tile_stepper_give_up_step(struct tile_stepper *stepper);

/* For when the operator's stencil has changed. */
void tile_stepper_forget_graphs(struct tile_stepper *stepper);

/* Collective. As integrator_prepare. */
void tile_stepper_prepare(struct tile_stepper *stepper, enum step_parts parts);

/* Collective. As integrator_timed_steps. No message is in flight on return. */
double tile_stepper_advance(struct tile_stepper *stepper, int64_t sweeps, enum step_parts parts,
                            struct phase_clock *clock);

#endif
