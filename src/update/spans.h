/* Evaluating an updater's fields, for a span or an instant, and what is observed of them. The calls
 * are collective, and queue their work. What an evaluation finds waits for verdict.h. */
#ifndef HALOCLINE_UPDATE_SPANS_H
#define HALOCLINE_UPDATE_SPANS_H

#include "update/updater.h"

/* Takes up the span that holds that step. If it begins there, the state becomes its start. */
void span_enter(struct updater *self, int64_t step, const struct array *state);
/* Evaluates all that changes, at the span's middle. */
void span_evaluate(struct updater *self);
/* Couples the state to the deep layer, and notes its trend. */
void span_end(struct updater *self, const struct array *state);

/* Whether the walls follow time, and each step is a span with stages. Not collective. */
bool span_has_stages(const struct updater *self);
/* The walls' values, after that share of the span. Their slopes stay. */
void span_evaluate_walls(struct updater *self, double share);

/* Evaluates all that an instant's output needs, at that step and state. The span's are lost. */
void span_evaluate_instant(struct updater *self, int64_t step, const struct array *state);

/* FIELDS_DEEP or a flux, `steps` into the span, with the fields as they are. It is added to `sum`
 * with that weight; or, if there is no sum, returned until the next call. */
const struct array *span_observe(struct updater *self, enum field_job job,
                                 const struct array *state, double steps, const struct array *sum,
                                 double weight);

#endif
