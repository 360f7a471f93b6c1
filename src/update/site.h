/* Where a tile's changing fields lie, and what works on them. Private to this folder. */
#ifndef HALOCLINE_UPDATE_SITE_H
#define HALOCLINE_UPDATE_SITE_H

#include "mesh/array.h"
#include "mesh/tile.h"
#include "problem/places.h"

/* All borrowed. */
struct update_site {
    const struct problem *problem;
    struct device *device;
    struct stream *stream;
    struct tile tile;
    struct box inside; /* the tile and its ghost cells within the grid, in its own indices */
};

/* The cells that a map has a value for: all, one column or row of them, or those along a wall. */
struct region_map {
    struct box box;
    enum side wall;         /* SIDES for none */
    bool by_column, by_row; /* else that index is ignored */
    struct array array;
};

/* These allocate nothing. A wall that the tile does not meet has an empty box. */
struct region_map region_map_plan(const struct update_site *site, enum side wall, bool by_column,
                                  bool by_row);
struct coefficient region_map_reader(const struct region_map *map);
struct target region_map_writer(const struct region_map *map);

static inline struct box site_global(const struct update_site *site, struct box box)
{
    return box_shift(box, site->tile.cells.x0, site->tile.cells.y0);
}

/* Takes a map that is not needed. */
void region_map_allocate(struct region_map *map, const struct update_site *site);
/* `values` holds that part of the map's box. */
void region_map_upload(const struct region_map *map, const struct update_site *site,
                       struct box part, const double *values);
/* Collective. With `as_field`, what is not finite is stored as 0. */
bool region_map_fill(const struct region_map *map, const struct update_site *site,
                     struct source *source, bool as_field, struct error *error);

#endif
