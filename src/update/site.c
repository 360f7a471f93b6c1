#include "update/site.h"

#include <stdlib.h>

#define CELLS_AT_ONCE (INT64_C(1) << 19)

static struct box cells_along(const struct update_site *site, enum side wall)
{
    const struct box cells =
        cells_at_wall(site->problem->grid, site_global(site, site->inside), wall);
    return site->tile.joined[wall] ? (struct box){0}
                                   : box_shift(cells, -site->tile.cells.x0, -site->tile.cells.y0);
}

/* Where a part of the map lies in its array. */
static struct box stored_box(const struct region_map *map, struct box part)
{
    return (struct box){map->by_column ? part.x0 : 0, map->by_column ? part.x1 : 1,
                        map->by_row ? part.y0 : 0, map->by_row ? part.y1 : 1};
}

struct region_map region_map_plan(const struct update_site *site, enum side wall, bool by_column,
                                  bool by_row)
{
    struct region_map map = {.wall = wall,
                             .by_column = by_column && wall > EAST,
                             .by_row = by_row && (wall <= EAST || wall == SIDES)};
    map.box = wall == SIDES ? site->inside : cells_along(site, wall);
    if (box_is_empty(map.box))
        return map;
    if (!map.by_column && wall > EAST)
        map.box = (struct box){0, 1, map.box.y0, map.box.y1};
    if (!map.by_row && (wall <= EAST || wall == SIDES))
        map.box = (struct box){map.box.x0, map.box.x1, 0, 1};
    const struct box stored = stored_box(&map, map.box);
    map.array =
        map.by_column ? array_plan(stored, sizeof(double)) : array_plan_rows(stored.y0, stored.y1);
    return map;
}

struct target region_map_writer(const struct region_map *map)
{
    return (struct target){array_at(&map->array, 0, 0), map->by_row ? map->array.pitch : 0,
                           map->by_column};
}

struct coefficient region_map_reader(const struct region_map *map)
{
    const struct target target = region_map_writer(map);
    return (struct coefficient){target.origin, target.pitch, target.step};
}

void region_map_allocate(struct region_map *map, const struct update_site *site)
{
    array_allocate(&map->array, site->device, site->stream, MEMORY_DEVICE);
}

void region_map_upload(const struct region_map *map, const struct update_site *site,
                       struct box part, const double *values)
{
    array_upload(&map->array, site->device, site->stream, stored_box(map, part), values);
}

static bool fill_part(const struct region_map *map, const struct update_site *site,
                      struct source *source, struct box part, bool as_field, struct error *error)
{
    struct places places = places_of(site->problem->grid, site_global(site, part), map->wall);
    double *values = reallocate(NULL, (size_t)box_cells(part), sizeof *values);
    const bool ok = source->fill(source, &places.window, values, NULL, error);
    for (int64_t k = 0; ok && as_field && k < box_cells(part); k++)
        values[k] = isfinite(values[k]) ? values[k] : 0.0;
    if (ok)
        region_map_upload(map, site, part, values);
    free(values);
    places_free(&places);
    return ok;
}

static bool prepare(struct source *source, struct box box, struct error *error)
{
    return !source->prepare || source->prepare(source, box, error);
}

bool region_map_fill(const struct region_map *map, const struct update_site *site,
                     struct source *source, bool as_field, struct error *error)
{
    const struct box all = map->box;
    if (!prepare(source, box_is_empty(all) ? (struct box){0} : site_global(site, all), error))
        return false;
    const int64_t width = max64(1, box_width(all));
    const int64_t rows = ceil_div(CELLS_AT_ONCE, width);
    bool ok = true;
    for (int64_t k = 0; ok && k < box_blocks(all, width, rows); k++)
        ok = fill_part(map, site, source, box_block(all, width, rows, k), as_field, error);
    return error_agree(site->problem->context, ok, error) &&
           prepare(source, (struct box){0}, error);
}
