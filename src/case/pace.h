/* How fast a model's forcing changes. Times are in seconds since step 0. No call is collective. */
#ifndef HALOCLINE_CASE_PACE_H
#define HALOCLINE_CASE_PACE_H

#include "case/model.h"

/* The least time between two maps or rows of the data that it follows, up to `end`, and their name;
 * INFINITY if there are none. */
double pace_of_data(const struct model *model, double end, const char **name);

/* Into how many parts a step must be cut to follow the data and the formulas up to `end`. */
double pace_parts(const struct model *model, double step, double end);

/* A formula that swings too fast for that step, up to `end`; NULL if there is none. */
const struct source *pace_missed(const struct model *model, double step, double end);

/* Whether each year between those times has the same forcing. */
bool pace_is_yearly(const struct model *model, double from, double to);

#endif
