/* Finds the variables that give each of a map's cells its longitude and latitude, or its x and y.
 */
#ifndef HALOCLINE_INPUT_DATASET_CELLS_H
#define HALOCLINE_INPUT_DATASET_CELLS_H

#include "input/dataset_search.h"

/* Goes by names and attributes, and reads no values. */
struct cell_coordinates cells_find(const struct search *search);
void cells_transpose(struct cell_coordinates *cells);

/* Whether the data lie on a mesh, or one of their axes has both a longitude and a latitude. */
bool cells_are_in_a_list(const struct search *search);

/* Whether a variable is such a longitude or latitude itself. */
bool cells_is_angle(const struct input_variable *variable);

#endif
