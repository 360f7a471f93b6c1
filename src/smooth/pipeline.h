/* Brings a subject's maps one after the other. While the caller works on one, a worker writes the
 * one before and reads the next, so the caller must pause it before touching any file. */
#ifndef HALOCLINE_SMOOTH_PIPELINE_H
#define HALOCLINE_SMOOTH_PIPELINE_H

#include "smooth/canvas.h"
#include "smooth/output.h"
#include "smooth/stack.h"
#include "system/worker.h"

/* Room for one map. Rank 0's results hold all of it; another's only its own rows. */
struct slot {
    size_t start[INPUT_MAX_RANK];
    void *numbers[MOST_PARTS], *results[MOST_PARTS];
    bool has_results; /* that are yet to be written */
};

/* All borrowed. */
struct pipeline_setup {
    const struct smooth_request *request;
    const struct mesh *mesh;
    int parts;
    struct slice *slices; /* at their first maps */
    struct output *output;
    const struct output_variable *variables;
    double *values; /* where the subject's go, if there is no file */
};

/* It must not be moved. */
struct pipeline {
    struct pipeline_setup setup;
    struct stack stacks[MOST_PARTS];
    struct slot slots[2];
    struct slot *at_hand, *other;
    bool more; /* maps are to be read */
    struct worker worker;
    struct cleanup cleanup;
    bool unreadable;
    struct error cause;
};

/* The most that it takes on the host. `output` and what follows need not be given. */
double pipeline_bytes(const struct pipeline_setup *setup);

void pipeline_open(struct pipeline *self, const struct pipeline_setup *setup);
/* Writes what is left, if it is to `finish`. */
void pipeline_close(struct pipeline *self, bool finish);

/* Collective. Makes the next map the one at hand, and leaves the worker paused. False if it cannot
 * be read. */
bool pipeline_next(struct pipeline *self, struct stored_maps *maps, struct error *error);
/* Once for each map. */
void pipeline_resume(struct pipeline *self);
void pipeline_pause(struct pipeline *self);
/* Collective. Takes the results of the map at hand. */
void pipeline_deliver(struct pipeline *self);

#endif
