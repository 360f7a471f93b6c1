/* For halo.c: seeded tilings of a grid, and arrays on the device of which every byte is known
 * before and after an exchange. */
#ifndef HALOCLINE_TESTS_HALO_ARRAYS_H
#define HALOCLINE_TESTS_HALO_ARRAYS_H

#include "api/call.h"
#include "tests/unit/seeded.h"

#include <halocline_halo.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == HALOCLINE_OK)
#define REFUSED(call, words) CHECK((call) == HALOCLINE_REFUSED && strstr(halocline_error(), words))

#define STREAMS 5
#define MOST_FIELDS 19
#define MOST_RANKS 64

static void check(bool holds, const char *text, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s (last error: %s)\n", line, text, halocline_error());
    abort();
}

struct group {
    MPI_Comm comm;
    int rank, size;
    halocline_context *context;
    struct device *device;
    struct stream *streams[STREAMS]; /* the first two are its own, and the rest default ones */
};

static struct group group_open(MPI_Comm comm, const char *device)
{
    struct group group = {.comm = comm};
    OK(comm == MPI_COMM_NULL ? halocline_context_create_alone(device, &group.context)
                             : halocline_context_create(comm, device, &group.context));
    group.rank = group.context->context.rank;
    group.size = group.context->context.size;
    group.device = group.context->device;
    CHECK(group.size <= MOST_RANKS);
    for (int k = 0; k < 2; k++)
        group.streams[k] = group.device->ops->stream_create(group.device, false);
    if (group.device->kind == DEVICE_CUDA) {
        group.streams[3] = (struct stream *)1; /* cudaStreamLegacy */
        group.streams[4] = (struct stream *)2; /* cudaStreamPerThread */
    }
    return group;
}

static void group_close(struct group *group)
{
    for (int k = 0; k < 2; k++)
        group->device->ops->stream_destroy(group->device, group->streams[k]);
    OK(halocline_context_destroy(group->context));
}

struct tiling {
    halocline_halo_shape shape;
    int64_t first[2], all[2]; /* the tile's first cell in the grid, and the grid's cells */
    int64_t margin;           /* elements before and after each array */
    uint64_t seed;
};

/* A periodic row of equal tiles. */
static struct tiling tiling_plain(const struct group *group, int64_t nx, int64_t ny)
{
    return (struct tiling){.shape = {.cells = {nx, ny},
                                     .place = {group->rank, 0},
                                     .layout = {group->size, 0},
                                     .periodic = {1, 1},
                                     .width = {1, 1},
                                     .element_bytes = 8},
                           .first = {group->rank * nx, 0},
                           .all = {group->size * nx, ny},
                           .margin = 1};
}

static int pick(uint64_t *seed, int least, int most)
{
    return (int)between(seed, least, most);
}

static int shuffled_place(const struct group *group, uint64_t *seed)
{
    int places[MOST_RANKS] = {0};
    for (int k = 0; k < group->size; k++) {
        const int other = pick(seed, 0, k);
        places[k] = places[other];
        places[other] = k;
    }
    return places[group->rank];
}

/* Without padding, padded, or with each row's levels together, as a rank likes. */
static void choose_storage(halocline_halo_shape *s, uint64_t seed)
{
    const int64_t row = (s->cells[0] + 2 * s->width[0]) * (s->levels_innermost ? s->levels : 1);
    const int kind = pick(&seed, 0, s->levels_innermost ? 1 : 3);
    if (kind == 1 || kind == 2)
        s->pitch = row + pick(&seed, 0, 5);
    if (kind == 2)
        s->level_stride = s->pitch * (s->cells[1] + 2 * s->width[1]) + pick(&seed, 0, 5);
    if (kind == 3) {
        s->level_stride = row + pick(&seed, 0, 2);
        s->pitch = s->level_stride * s->levels + pick(&seed, 0, 2);
    }
}

/* Uneven tiles, in any order of ranks, and half of the time with a fold. */
static struct tiling tiling_seeded(const struct group *group, uint64_t seed)
{
    struct tiling tiling = {.seed = seed};
    halocline_halo_shape *s = &tiling.shape;
    do {
        s->layout[0] = pick(&seed, 1, group->size);
        s->layout[1] = group->size / s->layout[0];
    } while (s->layout[0] * s->layout[1] != group->size);
    const int place = shuffled_place(group, &seed);
    s->fold = pick(&seed, 0, 1) ? pick(&seed, HALOCLINE_FOLD_EDGES, HALOCLINE_FOLD_CENTRES) : 0;
    s->fold_mirror = pick(&seed, -60, 60);
    for (int axis = 0; axis < 2; axis++) {
        const int on_fold = axis == 1 && s->fold == HALOCLINE_FOLD_CENTRES;
        s->place[axis] = axis ? place / s->layout[0] : place % s->layout[0];
        s->periodic[axis] = s->fold ? axis == 0 : pick(&seed, 0, 2);
        s->width[axis] = (pick(&seed, 0, 6) + 1) / 2;
        for (int k = 0; k < s->layout[axis]; k++) {
            const int64_t cells = max64(pick(&seed, -2, 14), max64(1, s->width[axis] + on_fold));
            if (k == s->place[axis]) {
                tiling.first[axis] = tiling.all[axis];
                s->cells[axis] = cells;
            }
            tiling.all[axis] += cells;
        }
    }
    s->corners = pick(&seed, 0, 2);
    s->levels = pick(&seed, 0, 2) ? pick(&seed, 2, 5) : 1;
    s->levels_innermost = !pick(&seed, 0, 2);
    s->fields = pick(&seed, 0, 5) ? pick(&seed, 1, 3) : pick(&seed, 8, MOST_FIELDS);
    s->element_bytes = 4 * pick(&seed, 1, 2);
    s->trust_cuda_aware = group->device->kind == DEVICE_EMULATED;
    tiling.margin = pick(&seed, 1, 4);
    choose_storage(s, hash_join(seed, (uint64_t)group->rank));
    return tiling;
}

/* All fields lie in one block, between margins. The host has three images of it. */
struct arrays {
    const struct group *group;
    const struct tiling *tiling;
    int64_t levels, pitch, level_stride, cell_stride, span; /* the last from field to field */
    size_t bytes;
    int field_count;
    enum memory_kind kind;
    char *block, *before, *expected, *found;
    void *fields[MOST_FIELDS];
};

static size_t offset_of(const struct arrays *a, int field, int64_t i, int64_t j, int64_t level)
{
    const halocline_halo_shape *s = &a->tiling->shape;
    return (size_t)((field * a->span + a->tiling->margin + level * a->level_stride +
                     (j + s->width[1]) * a->pitch + (i + s->width[0]) * a->cell_stride) *
                    s->element_bytes);
}

/* The grid's index for one of the tile's, or -1 beyond a wall. */
static int64_t in_grid(const struct tiling *tiling, int axis, int64_t index)
{
    const int64_t at = tiling->first[axis] + index;
    const int64_t all = tiling->all[axis];
    return tiling->shape.periodic[axis] ? (at + all) % all : at >= all ? -1 : max64(at, -1);
}

/* Any pattern of bits may come up, a signalling NaN too. */
static void write_cell(struct arrays *a, int64_t i, int64_t j, uint64_t salt)
{
    const halocline_halo_shape *s = &a->tiling->shape;
    const int outside = (i < 0 || i >= s->cells[0]) + (j < 0 || j >= s->cells[1]);
    const int64_t *all = a->tiling->all, beyond = a->tiling->first[1] + j - all[1];
    int64_t x = in_grid(a->tiling, 0, i);
    int64_t y = in_grid(a->tiling, 1, j);
    if (s->fold && beyond >= 0) {
        x = ((s->fold_mirror - x) % all[0] + all[0]) % all[0];
        y = all[1] - 1 - beyond - (s->fold == HALOCLINE_FOLD_CENTRES);
    }
    if (x < 0 || y < 0 || (outside == 2 && !s->corners))
        return;
    uint64_t value = hash_join(hash_join(salt, (uint64_t)x), (uint64_t)y);
    for (int field = 0; field < a->field_count; field++)
        for (int64_t level = 0; level < a->levels; level++) {
            const size_t at = offset_of(a, field, i, j, level);
            value = hash_join(value, 1);
            memcpy(a->expected + at, &value, (size_t)s->element_bytes);
            if (!outside)
                memcpy(a->before + at, &value, (size_t)s->element_bytes);
        }
}

static struct arrays arrays_create(const struct group *group, const struct tiling *tiling,
                                   uint64_t salt)
{
    const halocline_halo_shape *s = &tiling->shape;
    struct device *device = group->device;
    struct arrays a = {.group = group,
                       .tiling = tiling,
                       .levels = max64(s->levels, 1),
                       .field_count = (int)max64(s->fields, 1),
                       .kind = tiling->seed % 4 == 3 ? MEMORY_MANAGED : MEMORY_DEVICE};
    a.cell_stride = s->levels_innermost ? a.levels : 1;
    a.pitch = s->pitch ? s->pitch : (s->cells[0] + 2 * s->width[0]) * a.cell_stride;
    const int64_t level = a.pitch * (s->cells[1] + 2 * s->width[1]);
    a.level_stride = s->levels_innermost ? 1 : s->level_stride ? s->level_stride : level;
    a.span = (a.levels - 1) * a.level_stride + level + 2 * tiling->margin;
    a.bytes = (size_t)(a.field_count * a.span * s->element_bytes);
    a.block = device->ops->allocate(device, a.kind, a.bytes);
    a.before = device->ops->allocate(device, MEMORY_PINNED, 3 * a.bytes);
    a.expected = a.before + a.bytes;
    a.found = a.expected + a.bytes;
    memset(a.before, 0x50 + group->rank, 2 * a.bytes);
    for (int64_t j = -s->width[1]; j < s->cells[1] + s->width[1]; j++)
        for (int64_t i = -s->width[0]; i < s->cells[0] + s->width[0]; i++)
            write_cell(&a, i, j, hash_join(tiling->seed, salt));
    for (int field = 0; field < a.field_count; field++)
        a.fields[field] = a.block + offset_of(&a, field, -s->width[0], -s->width[1], 0);
    return a;
}

/* These three only queue their work. */
static void arrays_fill(const struct arrays *a, struct stream *stream)
{
    a->group->device->ops->copy(a->group->device, stream, copy_of(a->block, a->before, a->bytes));
}

static void arrays_fetch(const struct arrays *a, struct stream *stream)
{
    a->group->device->ops->copy(a->group->device, stream, copy_of(a->found, a->block, a->bytes));
}

/* The first row of the first level is enough to show that the edges were read before. */
static void arrays_clear_own_cells(const struct arrays *a, struct stream *stream)
{
    const halocline_halo_shape *s = &a->tiling->shape;
    const size_t at = offset_of(a, 0, 0, 0, 0);
    const size_t bytes = (size_t)(s->cells[0] * a->cell_stride * s->element_bytes);
    a->group->device->ops->clear(a->group->device, stream, a->block + at, bytes);
    memset(a->expected + at, 0, bytes);
}

static void arrays_check_and_free(const struct arrays *a)
{
    struct device *device = a->group->device;
    device->ops->synchronize(device);
    if (memcmp(a->found, a->expected, a->bytes) != 0) {
        size_t at = 0;
        while (a->found[at] == a->expected[at])
            at++;
        fprintf(stderr, "rank %d of %d, seed %" PRIu64 ": byte %zu of %zu is wrong\n",
                a->group->rank, a->group->size, a->tiling->seed, at, a->bytes);
        abort();
    }
    device->ops->release(device, a->kind, a->block);
    device->ops->release(device, MEMORY_PINNED, a->before);
}

#endif
