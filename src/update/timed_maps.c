#include "update/timed_maps.h"

#include "core/threads.h"

#include <stdlib.h>

struct timed_maps *timed_maps_find(struct timed_maps **list, const struct update_site *site,
                                   struct timeline *timeline, enum side wall)
{
    for (; *list; list = &(*list)->next)
        if ((*list)->timeline == timeline && (*list)->map->wall == wall)
            return *list;
    const struct region_map map = region_map_plan(site, wall, true, true);
    *list = allocate(1, sizeof **list);
    **list = (struct timed_maps){site, timeline, {map, map}, {-1, -1}, .ahead = -1};
    return *list;
}

void timed_maps_allocate(struct timed_maps *maps)
{
    const struct update_site *site = maps->site;
    const struct box box = maps->map->box;
    if (box_is_empty(box))
        return;
    for (int k = 0; k < 2; k++)
        region_map_allocate(&maps->map[k], site);
    maps->places = places_of(site->problem->grid, site_global(site, box), maps->map->wall);
    maps->reader = maps->timeline->open(maps->timeline, &maps->places.window);
    maps->host = site->device->ops->allocate(site->device, MEMORY_PINNED,
                                             (size_t)box_cells(box) * sizeof(double));
}

void timed_maps_free(struct timed_maps *list)
{
    for (struct timed_maps *next = NULL; list; list = next) {
        struct device *device = list->site->device;
        struct error ignored;
        (void)worker_collect(&list->worker, &ignored);
        if (list->reader) {
            list->reader->destroy(list->reader);
            device->ops->release(device, MEMORY_PINNED, list->host);
        }
        for (int k = 0; k < 2; k++)
            array_release(&list->map[k].array, device);
        places_free(&list->places);
        next = list->next;
        free(list);
    }
}

/* On the cpu device the other cores are busy with the steps. */
static bool finish_map(void *argument, struct error *error)
{
    struct timed_maps *maps = argument;
    const struct device *device = maps->site->device;
    threads_use(device->kind == DEVICE_CUDA ? (device->context->threads + 1) / 2 : 1);
    return maps->reader->finish(maps->reader, maps->host, error);
}

static int slot_of(const struct timed_maps *maps, int64_t map)
{
    return maps->held[0] == map ? 0 : maps->held[1] == map ? 1 : -1;
}

/* If reading ahead has failed, reading again gives the cause. */
static bool hold(struct timed_maps *maps, int64_t map, int64_t other, struct error *error)
{
    if (slot_of(maps, map) >= 0)
        return true;
    const bool is_there = worker_collect(&maps->worker, error) && maps->ahead == map;
    maps->ahead = -1;
    if (!is_there && !maps->reader->read(maps->reader, map, maps->host, error))
        return source_blame(maps->timeline->source, error);
    const int slot = slot_of(maps, other) == 0;
    region_map_upload(&maps->map[slot], maps->site, maps->map->box, maps->host);
    maps->held[slot] = map;
    return true;
}

static void read_ahead(struct timed_maps *maps, struct map_pair now, double later)
{
    const struct map_pair then = maps->timeline->pair_at(maps->timeline, later);
    const int64_t wanted = slot_of(maps, then.first) < 0    ? then.first
                           : slot_of(maps, then.second) < 0 ? then.second
                                                            : now.next;
    if (maps->ahead >= 0 || wanted < 0 || slot_of(maps, wanted) >= 0 ||
        !maps->reader->fetch(maps->reader, wanted))
        return;
    maps->ahead = wanted;
    worker_start(&maps->worker, finish_map, maps);
}

bool timed_maps_at(struct timed_maps *maps, double seconds, double stride,
                   struct program_input *input, struct error *error)
{
    const struct map_pair pair = maps->timeline->pair_at(maps->timeline, seconds);
    if (!hold(maps, pair.first, pair.second, error) || !hold(maps, pair.second, pair.first, error))
        return false;
    if (stride > 0.0)
        read_ahead(maps, pair, seconds + stride);
    const struct region_map *first = &maps->map[maps->held[1] == pair.first];
    const struct region_map *second = &maps->map[maps->held[1] == pair.second];
    *input = (struct program_input){region_map_reader(first), region_map_reader(second).origin,
                                    pair.share};
    return true;
}
