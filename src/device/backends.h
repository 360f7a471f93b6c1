/* The devices that device_open chooses among. Private to this folder. */
#ifndef HALOCLINE_DEVICE_BACKENDS_H
#define HALOCLINE_DEVICE_BACKENDS_H

#include "device/device.h"

/* Which of the cards that this rank sees it takes. */
int device_pick_card(const struct context *context, int visible);

/* As placement_claim_card. */
void emulated_claim(int local_rank);
void cuda_claim(int local_rank);

struct device *cpu_open(const struct context *context);
struct sweep_shape cpu_sweep_shape(struct sweep_kind sweep, struct box tile);
void cpu_copy_now(struct copy copy);

struct device *emulated_open(const struct context *context, struct error *error);
struct sweep_shape emulated_sweep_shape(struct sweep_kind sweep, struct box tile);

struct device *cuda_open(const struct context *context, struct error *error);
struct sweep_shape cuda_shape(struct sweep_kind sweep, struct box tile);

#endif
