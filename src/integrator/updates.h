/* How an integrator follows a problem that changes. Private to this folder. */
#ifndef HALOCLINE_INTEGRATOR_UPDATES_H
#define HALOCLINE_INTEGRATOR_UPDATES_H

#include "integrator/integrator.h"
#include "update/spans.h"
#include "update/terms.h"
#include "update/verdict.h"

struct updater_setup updates_setup(const struct integrator_setup *setup);
/* Gives the integrator an updater that works on that stream, if it needs one. */
void updates_open(struct integrator *integrator, struct stream *stream);

/* Collective. Waits for the span's evaluation. False if a field has a flaw, or the step has become
 * too long for the scheme. */
bool updates_judge(struct integrator *integrator, struct verdict *verdict, struct error *error);

static inline enum field_job updates_job_for(enum observable what)
{
    return what == OBSERVE_DEEP     ? FIELDS_DEEP
           : what == OBSERVE_FLUX_X ? FIELDS_FLUX_X
                                    : FIELDS_FLUX_Y;
}

#endif
