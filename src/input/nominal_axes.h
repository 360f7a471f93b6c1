/* Whether a variable's axes say where its cells are, beside the cells' own coordinates. A tripolar
 * grid's are true only in the south, whatever they are called, and a projection's are distorted. */
#ifndef HALOCLINE_INPUT_NOMINAL_AXES_H
#define HALOCLINE_INPUT_NOMINAL_AXES_H

#include "input/dataset_coordinates.h"
#include "mesh/points.h"

/* Whether the axes of rectilinear coordinates are those of the source, south of any tripolar cap.
 */
bool points_follow_axes(struct point_source *source, const struct coordinates *coordinates);

/* For axes of longitude and latitude, true or rotated. */
bool axes_are_nominal(struct point_source *source, const struct coordinates *coordinates);

/* For projected axes: the larger factor by which the step to that cell from the one before is too
 * long or too short, beside the Earth's. NaN if it is unknown. */
double projection_stretch(struct point_source *source, const struct coordinates *coordinates,
                          int64_t i, int64_t j);

#endif
