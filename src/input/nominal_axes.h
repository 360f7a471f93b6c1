/* Whether a variable's axes in degrees say where its cells are, beside the cells' own coordinates.
 * A tripolar grid's are true only in the south, whatever they are called. */
#ifndef HALOCLINE_INPUT_NOMINAL_AXES_H
#define HALOCLINE_INPUT_NOMINAL_AXES_H

#include "input/dataset_coordinates.h"
#include "mesh/points.h"

/* Whether the axes of rectilinear coordinates are those of the source, south of any tripolar cap.
 */
bool points_follow_axes(struct point_source *source, const struct coordinates *coordinates);

/* For axes of longitude and latitude, true or rotated. */
bool axes_are_nominal(struct point_source *source, const struct coordinates *coordinates);

#endif
