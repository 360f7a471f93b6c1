/* Coordinates with two axes or more. They describe a rectilinear grid if each changes along only
 * one of the data's axes, and else a curvilinear one. */
#ifndef HALOCLINE_INPUT_DATASET_AUXILIARY_H
#define HALOCLINE_INPUT_DATASET_AUXILIARY_H

#include "input/dataset_search.h"

/* Puts such coordinates in place of the vectors in `choice`, where they say more than those do.
 * False if the grid is curvilinear, which the search then notes. */
bool auxiliary_choose(struct search *search, struct choice choice[AXES], struct error *error);

#endif
