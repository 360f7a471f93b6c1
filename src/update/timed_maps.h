/* The two maps of a timeline that the device holds. The next is read ahead: the calling thread
 * takes it from its file, and a worker remaps it. No call is collective. Private to this folder. */
#ifndef HALOCLINE_UPDATE_TIMED_MAPS_H
#define HALOCLINE_UPDATE_TIMED_MAPS_H

#include "system/worker.h"
#include "update/site.h"

/* Borrows the site and the timeline, and owns the rest. It must not be moved. */
struct timed_maps {
    const struct update_site *site;
    struct timeline *timeline;
    struct region_map map[2];
    int64_t held[2]; /* which maps those are; -1 for none */
    struct places places;
    struct timeline_reader *reader;
    double *host;
    int64_t ahead; /* the map that the worker puts there; -1 for none */
    struct worker worker;
    struct timed_maps *next;
};

/* Those in the list for that timeline and wall, which are added if they are not there yet. */
struct timed_maps *timed_maps_find(struct timed_maps **list, const struct update_site *site,
                                   struct timeline *timeline, enum side wall);
void timed_maps_allocate(struct timed_maps *maps);
void timed_maps_free(struct timed_maps *list);

/* Brings the maps around that time to the device. The next call is expected `stride` later. */
bool timed_maps_at(struct timed_maps *maps, double seconds, double stride,
                   struct program_input *input, struct error *error);

#endif
