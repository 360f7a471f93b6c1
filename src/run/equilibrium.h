/* time.steady_within: whether the annual mean has stopped moving. Years count from step 0.
 * Without that key, these calls do nothing. All but equilibrium_carry are collective. */
#ifndef HALOCLINE_RUN_EQUILIBRIUM_H
#define HALOCLINE_RUN_EQUILIBRIUM_H

#include "run/carried.h"

#define EQUILIBRIUM_ARRAYS 2

/* Borrows the state, whose list of sums it joins, and owns its arrays. */
struct equilibrium {
    struct state *state;
    int64_t year_steps;           /* 0 without the key */
    struct array year, last_year; /* sums over their steps */
    struct running_sum sum;
    double from;  /* the step since which it has been watching */
    double until; /* the end of the last year that it has seen */
    double drift; /* the most that a cell's mean moved in that year; INFINITY until it is known */
};

void equilibrium_open(struct equilibrium *e, struct state *state, const struct origin *origin);
void equilibrium_carry(struct equilibrium *e, struct carried *carried);
void equilibrium_close(struct equilibrium *e);

/* The next step at which equilibrium_look has to be called, or INT64_MAX. */
int64_t equilibrium_next(const struct equilibrium *e);
/* True if a year ends at this step, and it was steady. */
bool equilibrium_look(struct equilibrium *e);

#endif
