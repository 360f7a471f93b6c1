/* What a snapshot shows: the state or its mean since the snapshot before, more fields, and the
 * energy balance's global means. All calls but output_fields_list_variables are collective. */
#ifndef HALOCLINE_RUN_OUTPUT_FIELDS_H
#define HALOCLINE_RUN_OUTPUT_FIELDS_H

#include "output/snapshot.h"
#include "run/restart_variables.h"

/* Borrows the state, whose list of sums it joins, and owns the rest. */
struct output_fields {
    struct state *state;
    double *host[OBSERVABLES];       /* for those that are written */
    struct array cells[OBSERVABLES]; /* with output.average, for those that are written */
    struct running_sum sum[OBSERVABLES];
    double from;  /* the step at which the sums began */
    double ended; /* 1 from output_fields_end_average to output_fields_go_on, else 0 */
    /* The run took means up to its checkpoint, and the sums there do not give the last. */
    bool lacks_mean;
};

void output_fields_open(struct output_fields *output, struct state *state,
                        const struct restart_source *start);
void output_fields_list_variables(struct output_fields *output,
                                  struct restart_variables *variables);
void output_fields_close(struct output_fields *output);

/* The columns that follow `total` in the diagnostics, each with a comma before it. */
const char *output_fields_titles(const struct plan *plan);

/* Copies the main field as state_copy_to_host does, and adds the rest to `snapshot`, which borrows
 * them until the next call. The caller frees the columns that are returned. */
char *output_fields_take(struct output_fields *output, struct snapshot *snapshot);

/* The sums of a mean that has ended are cleared only by output_fields_go_on, before the next step.
 * So a checkpoint between the two holds them, and a restart can write that mean again. */
void output_fields_end_average(struct output_fields *output);
void output_fields_go_on(struct output_fields *output);

#endif
