/* Builds again those of an integrator's terms that change, from an updater's fields. These only
 * queue work, and are not collective. */
#ifndef HALOCLINE_UPDATE_TERMS_H
#define HALOCLINE_UPDATE_TERMS_H

#include "problem/band.h"
#include "update/updater.h"

/* FINDING_RATE gives the stability limit, if that may change and the scheme needs it. The next two
 * find it by themselves, for explicit steps. */
void terms_find_limit(struct updater *self);

/* For sweeps of `seconds`, with a gain that stays that of `gain_dt`. Returns whether the stencil
 * itself has changed, and not only its arrays. */
bool terms_update_operator(struct updater *self, struct tile_operator *op, double seconds,
                           double gain_dt);

/* FINDING_OTHER is then above 0 if the sink has changed. */
void terms_update_band(struct updater *self, const struct band *band);
/* Only the source of the cells beside the walls. */
void terms_update_band_walls(struct updater *self, const struct band *band);
/* Only what the radiation's output needs. */
void terms_update_band_radiation(struct updater *self, const struct band *band);

#endif
