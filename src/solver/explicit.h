/* Forward Euler steps on one tile, with deep halos and the exchange hidden behind the interior. */
#ifndef HALOCLINE_SOLVER_EXPLICIT_H
#define HALOCLINE_SOLVER_EXPLICIT_H

#include "grid/operator.h"
#include "halo/exchange.h"

struct stepping {
    const struct halo_mode *mode;
    enum memory_kind memory;
    int64_t depth; /* steps between exchanges */
    bool reference, overlap;
    struct link link;
};

struct stepper;

/* The depth that suits a tile of this size on that device, before it is cut to fit. */
int64_t stepper_auto_depth(enum device_kind device, struct operator_kind kind, bool reference,
                           struct box tile);

/* Collective. Allocates the two states, full of zeros. The device and the operator, which was
 * planned for the same depth, must outlive the stepper. */
struct stepper *stepper_create(struct device *device, const struct tile_operator *op,
                               const struct tile *tile, struct stepping how);
void stepper_destroy(struct stepper *stepper);

/* Collective. Goes on with the same state in another way: all but the memory may differ, and the
 * depth may be up to the operator's. */
void stepper_change(struct stepper *stepper, struct stepping how);

/* The current state; another array after each stepper_advance. */
const struct array *stepper_state(const struct stepper *stepper);

/* Collective. The device must be idle, and is so again on return, with no message in flight. */
void stepper_advance(struct stepper *stepper, int64_t steps);

/* The same, for measurements. Unless both parts are taken, the state is meaningless afterwards.
 * Returns the bytes that this rank sent. */
enum step_parts { STEP_EXCHANGE = 1, STEP_KERNELS = 2, STEP_WHOLE = 3 };
double stepper_rehearse(struct stepper *stepper, int64_t steps, enum step_parts parts,
                        struct phase_clock *clock);

#endif
