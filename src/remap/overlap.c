#include "remap/overlap.h"

#include "core/text.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define RADIANS (M_PI / 180.0)
#define LONGITUDE_NOISE 1e-12 /* degrees */

struct builder {
    const struct source_axis *source;
    bool by_sine;
    double from, to; /* the grid's cell */
    double snap;     /* an edge this near to either is on it */
    struct overlap *list;
    int64_t count, capacity;
    int64_t latest; /* the file's cell that was last appended */
};

/* Edges of real grids are multiples of 1 / (10^4 n) degrees. Returning them there makes their bits
 * the same from whichever longitude the file counts. */
static double turned(const struct source_axis *source, double edge, int turn)
{
    if (source->kind != AXIS_LONGITUDE)
        return edge;
    double parts = 1e4 * (double)source->count;
    double moved = edge + 360.0 * turn;
    double meant = round(moved * parts) / parts;
    return fabs(meant - moved) <= LONGITUDE_NOISE ? meant : moved;
}

static double snapped(const struct builder *builder, double edge)
{
    if (fabs(edge - builder->from) <= builder->snap)
        return builder->from;
    return fabs(edge - builder->to) <= builder->snap ? builder->to : edge;
}

/* sin(to) - sin(from), without the cancellation. */
static double band(double from, double to)
{
    return 2.0 * cos(0.5 * RADIANS * (from + to)) * sin(0.5 * RADIANS * (to - from));
}

/* Even axes count in their own cells, so that whole ones weigh exactly 1, and half of them 0.5. */
static double measure(const struct builder *builder, double from, double to, double cell_width)
{
    if (builder->by_sine)
        return band(from, to);
    return builder->source->even ? (to - from) / cell_width : to - from;
}

static void append(struct builder *builder, int64_t stored, double weight)
{
    if (builder->count == builder->capacity) {
        builder->capacity *= 2;
        builder->list = reallocate(builder->list, (size_t)builder->capacity, sizeof *builder->list);
    }
    builder->list[builder->count++] = (struct overlap){stored, weight};
}

/* The answer is mostly an end of the axis, or beside the latest cell, so those are tried first. */
static int64_t first_ending_after(const struct builder *builder, double place, int turn)
{
    const struct source_axis *source = builder->source;
    const int64_t likely[] = {source->count - 1, 0, builder->latest, builder->latest - 1,
                              builder->latest + 1};
    int64_t low = 0;
    int64_t high = source->count;
    for (int tried = 0; low < high; tried++) {
        const int64_t k = tried < COUNT_OF(likely) ? likely[tried] : low + (high - low) / 2;
        if (k < low || k >= high)
            continue;
        if (turned(source, source->cells[k].upper, turn) > place)
            high = k;
        else
            low = k + 1;
    }
    return low;
}

/* Returns how much of the grid's cell the file's cells cover, `turn` times 360 degrees further. */
static double add_turn(struct builder *builder, int turn)
{
    const struct source_axis *source = builder->source;
    double covered = 0.0;
    for (int64_t k = first_ending_after(builder, builder->from, turn); k < source->count; k++) {
        double lower = snapped(builder, turned(source, source->cells[k].lower, turn));
        double upper = snapped(builder, turned(source, source->cells[k].upper, turn));
        if (lower >= builder->to)
            break;
        double from = fmax(lower, builder->from);
        double to = fmin(upper, builder->to);
        if (to <= from)
            continue;
        append(builder, source->cells[k].stored, measure(builder, from, to, upper - lower));
        builder->latest = k;
        covered += builder->by_sine ? band(from, to) : to - from;
    }
    return covered;
}

/* Returns the size of the grid's cell in the unit of its weights. */
static double add_cell(struct builder *builder, double from, double to)
{
    const struct source_axis *source = builder->source;
    double noise = 8.0 * DBL_EPSILON * fmax(fabs(from), fabs(to)) + 1e-9 * (to - from);
    int first_turn = 0;
    int last_turn = 0;
    if (source->kind == AXIS_LONGITUDE) {
        first_turn = (int)floor((from - source_axis_to(source)) / 360.0);
        last_turn = (int)ceil((to - source_axis_from(source)) / 360.0);
        noise += LONGITUDE_NOISE;
    }
    builder->from = from;
    builder->to = to;
    builder->snap = fmin(2.0 * source->rounding + noise, 0.25 * (to - from));

    int64_t first = builder->count;
    double covered = 0.0;
    for (int turn = first_turn; turn <= last_turn; turn++)
        covered += add_turn(builder, turn);
    double weight = 0.0;
    for (int64_t k = first; k < builder->count; k++)
        weight += builder->list[k].weight;
    double size = builder->by_sine ? band(from, to) : to - from;
    return covered > 0.0 ? weight * (size / covered) : 1.0;
}

/* Until now each overlap's `slot` held the index in the file. */
static void assign_slots(struct overlaps *overlaps, int64_t count)
{
    int64_t end = 0;
    for (int64_t k = 0; k < count; k++)
        end = max64(end, overlaps->list[k].slot + 1);
    bool *needed = allocate((size_t)end, sizeof *needed);
    int64_t *slot_of = allocate((size_t)end, sizeof *slot_of);
    overlaps->stored = allocate((size_t)min64(count, end), sizeof *overlaps->stored);
    for (int64_t k = 0; k < count; k++)
        needed[overlaps->list[k].slot] = true;
    for (int64_t stored = 0; stored < end; stored++)
        if (needed[stored]) {
            slot_of[stored] = overlaps->slots;
            overlaps->stored[overlaps->slots++] = stored;
        }
    for (int64_t k = 0; k < count; k++)
        overlaps->list[k].slot = slot_of[overlaps->list[k].slot];
    free(needed);
    free(slot_of);
}

void overlaps_make(struct overlaps *overlaps, const struct source_axis *source,
                   const struct grid *grid, enum axis axis, const int64_t *index, int64_t count)
{
    struct builder builder = {.source = source,
                              .by_sine = grid->geometry == GEOMETRY_SPHERE && axis == AXIS_Y,
                              .list = allocate((size_t)count + 1, sizeof *builder.list),
                              .capacity = count + 1};
    *overlaps = (struct overlaps){.first = allocate((size_t)count + 1, sizeof *overlaps->first),
                                  .whole = allocate((size_t)count, sizeof *overlaps->whole)};
    for (int64_t k = 0; k < count; k++) {
        overlaps->whole[k] = add_cell(&builder, grid_edge(grid, axis, index[k]),
                                      grid_edge(grid, axis, index[k] + 1));
        overlaps->first[k + 1] = builder.count;
    }
    overlaps->list = builder.list;
    assign_slots(overlaps, builder.count);
}

void overlaps_free(struct overlaps *overlaps)
{
    free(overlaps->first);
    free(overlaps->list);
    free(overlaps->whole);
    free(overlaps->stored);
}
