/* Works out the measures of some rows of a curvilinear grid. Private to this folder. */
#ifndef HALOCLINE_MESH_CURVILINEAR_ROWS_H
#define HALOCLINE_MESH_CURVILINEAR_ROWS_H

#include "mesh/curvilinear.h"

/* Fills those rows of what is held, for a radius of 1. A value depends only on its place. */
bool curvilinear_measure_rows(struct curvilinear *self, int64_t y0, int64_t y1,
                              struct error *error);

#endif
