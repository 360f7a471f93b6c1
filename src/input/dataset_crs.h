/* The kind of coordinate reference system (CRS) that a file gives a variable. */
#ifndef HALOCLINE_INPUT_DATASET_CRS_H
#define HALOCLINE_INPUT_DATASET_CRS_H

#include "input/input_file.h"

enum crs { CRS_UNSTATED, CRS_GEOGRAPHIC, CRS_ROTATED, CRS_PROJECTED, CRS_UNREADABLE };

/* From its `grid_mapping`; else from a scalar among its `coordinates`, as rioxarray writes; else
 * from an attribute `crs`, its own or its group's. CRS_UNREADABLE if it comes to the group's
 * attributes, and libnetcdf cannot read them. */
enum crs crs_of(const struct input_variable *variable);

/* The grid mapping that its attributes name, or else the only one nearby. False if there is none.
 */
bool crs_mapping(const struct input_variable *variable, struct input_variable *mapping);

/* Arithmetic in xarray drops `grid_mapping`, and leaves the mapping in the file. Returns the name
 * of such a variable if it is geographic, as a static string; else NULL. */
const char *crs_geographic_nearby(const struct input_variable *variable);

/* 1 or -1 if its projection is centred on the North or the South Pole; else 0. `origin` gets the
 * pole's x and y, in the units of the axes. */
int crs_polar(const struct input_variable *variable, double origin[2]);

#endif
