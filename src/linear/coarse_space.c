#include "linear/coarse_space.h"

#include "core/collectives.h"

/* A face with less than this share of the strongest of either of its cells parts two clusters. */
#define WEAK_FACE 1e-3

static struct rows call_on(const struct hierarchy *hierarchy, const struct regions *partition,
                           enum row_job job, const double *mass)
{
    struct rows call = hierarchy_call(hierarchy, 0, job, ALL_ROWS);
    call.segments = partition->on_device;
    call.physics.mass = mass;
    return call;
}

static void add_up(struct hierarchy *hierarchy, struct regions *partition, enum level_array which,
                   const double *mass)
{
    struct rows call = call_on(hierarchy, partition, ROWS_SEGMENT_SUMS, mass);
    call.x = array_at(&hierarchy->levels[0].array[which], 0, 0);
    hierarchy_launch(hierarchy, &call);
    hierarchy_wait(hierarchy);
    regions_gather_sums(partition);
}

/* `losses` holds what each cell loses when its whole set is raised by 1. */
static void add_partition(struct coarse_space *space, struct hierarchy *hierarchy,
                          struct regions *partition, enum level_array losses, const double *mass)
{
    add_up(hierarchy, partition, losses, mass);
    for (int64_t k = 0; k < partition->count; k++)
        partition->each[k].diagonal = partition->each[k].sum;
    space->partition[space->count++] = partition;
}

/* Leaves the strong faces in the spare arrays, and the diagonal plus the weak faces in b. */
static bool cut_weak_faces(struct hierarchy *hierarchy)
{
    const struct array *south = &hierarchy->spare[1];
    hierarchy->device->ops->clear(hierarchy->device, hierarchy->stream, south->memory,
                                  (size_t)south->bytes);
    struct rows call = hierarchy_call(hierarchy, 0, ROWS_STRONGEST, ALL_ROWS);
    hierarchy_launch(hierarchy, &call);
    hierarchy_exchange(hierarchy, 0, &hierarchy->levels[0].array[Z_OF]);
    call.job = ROWS_CUT;
    call.alpha = WEAK_FACE;
    call.x = array_at(&hierarchy->spare[0], 0, 0);
    call.p = array_at(south, 0, 0);
    hierarchy_launch(hierarchy, &call);
    hierarchy_exchange(hierarchy, 0, south);
    const struct totals totals = hierarchy_totals(hierarchy);
    return totals.first > totals.second;
}

static bool has_several(const struct regions *regions)
{
    const struct context *context = regions->device->context;
    const int64_t first =
        ranks_min_integer(context, regions->count ? regions->each[0].first : INT64_MAX);
    return ranks_any(context, regions->count && regions->each[regions->count - 1].first > first);
}

void coarse_space_prepare(struct coarse_space *space, struct hierarchy *hierarchy,
                          const struct band *band, struct regions *regions)
{
    const double *mass = array_at(&band->term[BAND_MASS], 0, 0);
    if (has_several(regions))
        add_partition(space, hierarchy, regions, DIAGONAL_OF, mass);
    if (cut_weak_faces(hierarchy)) {
        struct band strong = *band;
        strong.term[BAND_WEST] = hierarchy->spare[0];
        strong.term[BAND_SOUTH] = hierarchy->spare[1];
        regions_find(&space->clusters, &strong, hierarchy->device, hierarchy->stream);
        add_partition(space, hierarchy, &space->clusters, B_OF, mass);
    }
}

void coarse_space_free(struct coarse_space *space)
{
    regions_free(&space->clusters);
    space->count = 0;
}

void coarse_space_correct(struct coarse_space *space, struct hierarchy *hierarchy,
                          const double *mass)
{
    for (int k = 0; k < space->count; k++) {
        struct regions *partition = space->partition[k];
        add_up(hierarchy, partition, B_OF, mass);
        for (int64_t n = 0; n < partition->segment_count; n++) {
            const struct region *set = &partition->each[partition->region_of[n]];
            partition->values[n] = set->diagonal > 0.0 ? set->sum / set->diagonal : 0.0;
        }
        const struct rows call = call_on(hierarchy, partition, ROWS_SEGMENT_RAISE, mass);
        hierarchy_launch(hierarchy, &call);
    }
}
