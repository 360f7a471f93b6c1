/* What a scheme on bands makes its steps of. Every solve is for the change of the state, not the
 * state itself, so that the tolerance means the same in kelvin as in degrees Celsius, and a small
 * change is not lost in it. All calls are collective, and may leave work queued on the device.
 * Private to this folder. */
#ifndef HALOCLINE_INTEGRATOR_BAND_STEPPER_H
#define HALOCLINE_INTEGRATOR_BAND_STEPPER_H

#include "integrator/row_radiation.h"
#include "integrator/updates.h"

/* Borrows the device, the band and the problem. It points into itself. */
struct band_stepper {
    struct cg cg;
    struct array u;
    double *areas; /* of a cell of each row */
    struct row_radiation radiation;
    double settling_rate;

    /* Its owner sets these. */
    struct integrator *integrator;
    struct updater *updater; /* NULL while all fields are held still */
    double steps;            /* from step 0 to the state; the sums move it on by their shares */
};

/* The band must have been allocated. */
void band_stepper_open(struct band_stepper *s, struct device *device, const struct band *band,
                       const struct integrator_setup *setup, struct exchange_setup halo);
void band_stepper_close(struct band_stepper *s);

/* To be called when the band's terms have been filled, or changed. */
void band_stepper_prepare(struct band_stepper *s);

/* Builds the terms that change from the fields, which have just been evaluated, and judges those.
 */
bool band_stepper_update(struct band_stepper *s, struct error *error);
/* If the walls follow time and each step is a span, gives them their values after that share of it.
 */
bool band_stepper_move_walls(struct band_stepper *s, double share, struct error *error);

/* Takes the observable at the state plus `ahead` times the solve's x, and adds `weight` times it to
 * `sum`, unless that is NULL. Returns its sum over the cells, weighted by area. */
double band_stepper_observe(struct band_stepper *s, enum observable what, double ahead,
                            const struct array *sum, double weight);

/* The sums take the state plus `ahead` times x, under the radiation that is set, for a `share` of a
 * step. */
void band_stepper_add_to_sums(struct band_stepper *s, double ahead, double share,
                              struct running_sum *sums);

/* Adds `factor` times x to the state. The sums take the middle of that change. */
void band_stepper_commit(struct band_stepper *s, double factor, double share,
                         struct running_sum *sums);

/* Solves and commits a step of 1 / shift. */
bool band_stepper_backward_euler(struct band_stepper *s, double shift, double share,
                                 struct running_sum *sums, struct error *error);

/* After a solve that failed by overflow, the global index of the cell where the state changes
 * fastest; after any other failure, -1. */
int64_t band_stepper_overflow_cell(struct band_stepper *s);

#endif
