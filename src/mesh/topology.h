/* Finds from a curvilinear grid's centres whether its columns go round, how many of them are
 * repeated, and whether its first or last rows fold onto themselves. */
#ifndef HALOCLINE_MESH_TOPOLOGY_H
#define HALOCLINE_MESH_TOPOLOGY_H

#include "mesh/points.h"
#include "mesh/storage.h"

/* False only if the points cannot be read. Call storage_free whether or not it succeeds. */
bool topology_find(struct storage *storage, struct point_source *source, struct error *error);

#endif
