/* What the findings of an updater's kernels come to over all ranks. */
#ifndef HALOCLINE_UPDATE_VERDICT_H
#define HALOCLINE_UPDATE_VERDICT_H

#include "update/updater.h"

/* The largest of each list; -INFINITY for one that had none. */
struct verdict {
    double worst[FINDINGS], size[FINDINGS];
    struct finding own[FINDINGS]; /* this rank's, with a global index for the column */
};

/* Collective. Waits for the stream. False if a map could not be read, or a field has a flaw: the
 * message names its key, the place, and that time since step 0. */
bool verdict_reach(struct updater *self, double seconds, struct verdict *verdict,
                   struct error *error);

/* Collective. Refuses the stability limit that the verdict has found, and names the key that has
 * changed it. `objection` goes on from "the stability limit of explicit steps is 3 s". */
bool verdict_refuse_limit(const struct updater *self, const struct verdict *verdict, double seconds,
                          const char *objection, struct error *error);

#endif
