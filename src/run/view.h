/* What a snapshot shows: the state or its mean since the snapshot before, more fields, and the
 * energy balance's global means. All calls but view_arrays and view_carry are collective. */
#ifndef HALOCLINE_RUN_VIEW_H
#define HALOCLINE_RUN_VIEW_H

#include "io/snapshot.h"
#include "run/carried.h"

/* Borrows the state, whose list of sums it joins, and owns the rest. */
struct view {
    struct state *state;
    int count;                       /* of the observables that the model has */
    double *host[OBSERVABLES];       /* for those in output.fields */
    struct array cells[OBSERVABLES]; /* with output.average, for those that are written */
    struct running_sum sum[OBSERVABLES];
    double from; /* the step at which the sums began */
};

/* How many arrays over the tile it takes. */
void view_arrays(const struct settings *settings, int *on_device, int *on_host);

void view_open(struct view *view, struct state *state, const struct origin *origin);
void view_carry(struct view *view, struct carried *carried);
void view_close(struct view *view);

/* The columns that follow `total` in the diagnostics, each with a comma before it. */
const char *view_titles(const struct plan *plan);

/* Copies the main field as state_copy_to_host does, and adds the rest to `snapshot`, which borrows
 * them until the next call. The caller frees the columns that are returned. */
char *view_take(struct view *view, struct snapshot *snapshot);
void view_begin_average(struct view *view);

#endif
