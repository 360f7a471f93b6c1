/* What `halocline compare` is asked, and what it finds. Times are the same on all ranks. */
#ifndef HALOCLINE_COMPARE_COMPARISON_H
#define HALOCLINE_COMPARE_COMPARISON_H

#include "compare/machine.h"
#include "run/plan.h"
#include "run/timing.h"

#define MOST_LISTED 64

/* Ascending, without repeats. */
struct counts {
    int count;
    int64_t each[MOST_LISTED];
};

struct compare_request {
    const char *case_path;
    const char *const *overrides; /* NULL-terminated */
    const char *const *modes;     /* NULL-terminated; NULL for all that the device has */
    struct counts depths, sizes;  /* empty for the case's own */
    int64_t steps;                /* 0 for about a second's worth */
    int64_t repeat;
    struct link link;
    bool overwrite, quiet;
};

struct over_ranks {
    double min, mean, max;
};

/* One mode at one depth. Times are seconds for each step. */
struct trial {
    const char *name;    /* as it was asked for */
    struct stepping how; /* once `auto` has chosen, its choice */
    bool tuned;
    char *reason; /* why it is unavailable, and then the rest is unset; else NULL */

    struct label checksum; /* empty if the state is not finite */
    struct spread whole;
    double kernels_alone, exchange_alone; /* NaN on bands */
    struct over_ranks phases[PHASES];
    double bytes_per_step; /* sent by all ranks */
};

/* The trials on one grid. */
struct contest {
    int64_t cells[AXES], layout[AXES], tile[AXES]; /* all but `tile` are 0 if it has no plan */
    const char *form;
    int steps_per_pass;
    int64_t steps;
    int count;
    struct trial *trials;
};

struct comparison {
    const struct compare_request *request;
    struct machine machine;
    char *folder;
    struct setting_entry *settings; /* of the last contest that ran */
    int count;
    struct contest contests[MOST_LISTED];
};

static inline bool trial_ran(const struct trial *trial)
{
    return !trial->reason;
}

/* Collective. False if it is refused, and then nothing was written. Ends the run with EXIT_FAILED,
 * after writing its files, if the modes give different results. */
bool compare_case(const struct compare_request *request, struct error *error);

#endif
