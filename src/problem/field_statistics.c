#include "problem/field_statistics.h"

#include "core/hash.h"
#include "core/wide_loops.h"

#include <string.h>

struct field_statistics field_statistics_none(void)
{
    struct field_statistics found = {.limit = {INFINITY, INT64_MAX},
                                     .decay = {INFINITY, INT64_MAX},
                                     .coupling = {INFINITY, INT64_MAX}};
    for (int f = 0; f < SOURCES; f++) {
        found.least[f] = INFINITY;
        found.most[f] = -INFINITY;
        for (int flaw = 0; flaw < FLAWS; flaw++)
            found.first_flawed[f][flaw] = INT64_MAX;
    }
    return found;
}

struct field_statistics field_statistics_extremes(const struct field_statistics *known)
{
    struct field_statistics found = field_statistics_none();
    memcpy(found.least, known->least, sizeof found.least);
    memcpy(found.most, known->most, sizeof found.most);
    found.limit = known->limit;
    found.decay = known->decay;
    return found;
}

/* Notes a flaw in `count` cells of a row, from `cell` on. */
static void note_flaw(struct field_statistics *found, int f, enum flaw flaw, int64_t cell,
                      int64_t count)
{
    found->flawed[f][flaw] += count;
    found->first_flawed[f][flaw] = min64(found->first_flawed[f][flaw], cell);
}

static inline bool is_out_of_range(int f, double value)
{
    return value < source_range(f).least || value > source_range(f).most;
}

static inline void note_value(struct field_statistics *found, int f, double value, int64_t cell,
                              int64_t count)
{
    if (!isfinite(value))
        note_flaw(found, f, isnan(value) ? FLAW_MISSING : FLAW_NOT_FINITE, cell, count);
    else if (is_out_of_range(f, value))
        note_flaw(found, f, FLAW_RANGE, cell, count);
    else {
        found->least[f] = value < found->least[f] ? value : found->least[f];
        found->most[f] = value > found->most[f] ? value : found->most[f];
    }
}

/* Checkpoints store the checksum, so that of diffusion does not depend on other models' fields. */
static inline uint64_t hash_place(int f, int64_t cell)
{
    const uint64_t first = (uint64_t)cell * (DIFFUSION_FIELDS + SIDES);
    if (f >= FIELDS)
        return first + (uint64_t)(DIFFUSION_FIELDS + f - FIELDS);
    return first + (f < DIFFUSION_FIELDS ? (uint64_t)f : (uint64_t)f << 56);
}

/* Half the work of hash_cell, and enough for a checksum that only ever gives a warning. */
static inline uint64_t hash_value(int f, int64_t cell, double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return hash_mix(bits + hash_place(f, cell) * UINT64_C(0x9e3779b97f4a7c15));
}

WIDE_LOOPS static uint64_t hash_values(int f, int64_t cell, const double *values, int64_t count)
{
    uint64_t checksum = 0;
#pragma omp simd reduction(+ : checksum)
    for (int64_t k = 0; k < count; k++)
        checksum += hash_value(f, cell + k, values[k]);
    return checksum;
}

WIDE_LOOPS static bool all_within(const double *values, int64_t count, double least, double most)
{
    int64_t within = 0;
#pragma omp simd reduction(+ : within)
    for (int64_t k = 0; k < count; k++)
        within += (values[k] >= least) & (values[k] <= most);
    return within == count;
}

/* The cells are all in use. */
static void look_at_field(const struct sample *s, int f, struct span_of_cells run,
                          struct field_statistics *found)
{
    const int64_t cell = run.j * s->problem->grid->cells[AXIS_X] + run.i;
    if (!s->by_cell[f]) {
        const double value = sample_field(s, f, run.i, run.j);
        note_value(found, f, value, cell, run.count);
        if (f != FIELD_INITIAL && run.i == 0)
            found->checksum += hash_value(f, cell, value);
        return;
    }
    const double *values = s->value[f] + box_index(s->box, run.i, run.j);
    for (int64_t from = 0; from < run.count; from += SPAN_CELLS) {
        const int64_t count = min64(SPAN_CELLS, run.count - from);
        if (all_within(values + from, count, found->least[f], found->most[f]))
            continue; /* between two good values */
        for (int64_t k = from; k < from + count; k++)
            note_value(found, f, values[k], cell + k, 1);
    }
    if (f != FIELD_INITIAL)
        found->checksum += hash_values(f, cell, values, run.count);
}

static void keep_shorter(struct shortest *kept, struct shortest other)
{
    if (other.seconds < kept->seconds ||
        (other.seconds == kept->seconds && other.cell < kept->cell))
        *kept = other;
}

static void keep_shortest(struct shortest *kept, const double *seconds, int64_t cell, int64_t count)
{
    if (isinf(kept->seconds) ||
        !all_within(seconds, count, nextafter(kept->seconds, INFINITY), INFINITY))
        for (int64_t k = 0; k < count; k++)
            keep_shorter(kept, (struct shortest){seconds[k], cell + k});
}

/* Notes the values on the cell's walls, and returns the conductance of those that are fixed. One
 * that follows the state has at most as much. */
static double look_at_walls(const struct sample *s, int64_t i, int64_t j, int64_t cell,
                            struct field_statistics *found)
{
    double conductance = 0.0;
    for (int side = 0; side < SIDES; side++) {
        if (!s->problem->source[FIELDS + side] ||
            box_is_empty(cells_at_wall(s->problem->grid, (struct box){i, i + 1, j, j + 1}, side)))
            continue;
        const double value = sample_wall(s, side, i, j);
        note_value(found, FIELDS + side, value, cell, 1);
        found->checksum += hash_value(FIELDS + side, cell, value);
        if (s->problem->wall[side] == BOUNDARY_FIXED ||
            problem_source_follows_state(s->problem, FIELDS + side))
            conductance += sample_wall_conductance(s, side, i, j);
    }
    return conductance;
}

static bool is_edge_row(const struct sample *s, int64_t j)
{
    return j == 0 || j == s->problem->grid->cells[AXIS_Y] - 1;
}

/* The sum of the conductances around each cell, walls included. The cells are all in use. */
WIDE_LOOPS static void find_losses(const struct sample *s, struct span_of_cells span, double *loss,
                                   struct field_statistics *found)
{
    double west[SPAN_CELLS + 1];
    double south[SPAN_CELLS];
    double north[SPAN_CELLS];
    sample_conductances(s, WEST, span, west);
    sample_conductances(s, WEST, (struct span_of_cells){span.i + span.count, span.j, 1},
                        west + span.count);
    sample_conductances(s, SOUTH, span, south);
    sample_conductances(s, SOUTH, (struct span_of_cells){span.i, span.j + 1, span.count}, north);
#pragma omp simd
    for (int64_t k = 0; k < span.count; k++)
        loss[k] = (west[k] + west[k + 1]) + (south[k] + north[k]);

    const int64_t nx = s->problem->grid->cells[AXIS_X];
    const int64_t end = span.i + span.count;
    const int64_t stride = is_edge_row(s, span.j) ? 1 : max64(1, span.count - 1);
    for (int64_t i = span.i; i < end; i += stride)
        loss[i - span.i] += look_at_walls(s, i, span.j, span.j * nx + i, found);
}

WIDE_LOOPS static void look_at_limits(const struct sample *s, struct span_of_cells span,
                                      struct field_statistics *found)
{
    double limit[SPAN_CELLS];
    double room[2][SPAN_CELLS];
    const double *capacity = sample_span(s, FIELD_CAPACITY, span, room[0]);
    const double *damping = sample_span(s, FIELD_DAMPING, span, room[1]);
    double area[SPAN_CELLS];
    sample_areas(s, span, area);
    find_losses(s, span, limit, found);
#pragma omp simd
    for (int64_t k = 0; k < span.count; k++)
        limit[k] = capacity[k] * area[k] / (limit[k] + area[k] * damping[k]);

    const int64_t cell = span.j * s->problem->grid->cells[AXIS_X] + span.i;
    keep_shortest(&found->limit, limit, cell, span.count);
    if (!s->by_cell[FIELD_DAMPING] && damping[0] == 0.0)
        return;
    double decay[SPAN_CELLS];
#pragma omp simd
    for (int64_t k = 0; k < span.count; k++)
        decay[k] = capacity[k] / fabs(damping[k]); /* a formula may give -0 */
    keep_shortest(&found->decay, decay, cell, span.count);
}

static void look_at_coupling(const struct sample *s, struct span_of_cells run,
                             struct field_statistics *found)
{
    for (int64_t i = run.i; i < run.i + run.count; i++) {
        const double deep = sample_field(s, FIELD_DEEP_CAPACITY, i, run.j);
        const double exchange = fabs(sample_field(s, FIELD_DEEP_EXCHANGE, i, run.j));
        const double rate =
            (1.0 / sample_field(s, FIELD_CAPACITY, i, run.j) + 1.0 / deep) * exchange;
        if (exchange > 0.0)
            found->deep_memory = fmax(found->deep_memory, deep / exchange);
        keep_shorter(&found->coupling,
                     (struct shortest){1.0 / rate, run.j * s->problem->grid->cells[AXIS_X] + i});
    }
}

/* Whether all cells of a run but its two ends have the same stability limit. */
static bool is_even(const struct sample *s, struct span_of_cells run)
{
    const struct metric *metric = s->problem->grid->metric;
    return run.count > 2 && (!metric || metric->by_row) &&
           !s->by_cell[problem_diffusivity(s->problem, WEST)] &&
           !s->by_cell[problem_diffusivity(s->problem, SOUTH)] && !s->by_cell[FIELD_CAPACITY] &&
           !s->by_cell[FIELD_DAMPING] && !is_edge_row(s, run.j) &&
           !memchr(s->in_use + box_index(s->box, run.i, run.j - 1), 0, (size_t)run.count) &&
           !memchr(s->in_use + box_index(s->box, run.i, run.j + 1), 0, (size_t)run.count);
}

static void look_at_skew(const struct sample *s, struct span_of_cells span,
                         struct field_statistics *found)
{
    const struct grid *grid = s->problem->grid;
    double skew[SPAN_CELLS];
    grid->metric->measure(grid->metric, MEASURE_SKEW, span, skew);
    for (int64_t k = 0; k < span.count; k++)
        if (skew[k] > MOST_SKEW) {
            found->skewed++;
            keep_shorter(&found->skew,
                         (struct shortest){-skew[k], span.j * grid->cells[AXIS_X] + span.i + k});
        }
}

static void look_at_cells_in_use(const struct sample *s, struct span_of_cells run,
                                 struct field_statistics *found)
{
    const int64_t end = run.i + run.count;
    found->in_use += run.count;
    for (int f = 0; f < FIELDS; f++)
        if (s->problem->source[f])
            look_at_field(s, f, run, found);
    if (problem_has_deep_layer(s->problem))
        look_at_coupling(s, run, found);
    if (is_even(s, run)) {
        look_at_limits(s, (struct span_of_cells){run.i, run.j, 2}, found);
        look_at_limits(s, (struct span_of_cells){end - 1, run.j, 1}, found);
        return;
    }
    for (int64_t i = run.i; i < end; i += SPAN_CELLS) {
        look_at_limits(s, span_from(i, run.j, end), found);
        if (s->problem->grid->metric)
            look_at_skew(s, span_from(i, run.j, end), found);
    }
}

static void look_at_cells_left_out(const struct sample *s, struct span_of_cells run,
                                   struct field_statistics *found)
{
    found->left_out += run.count;
    for (int64_t i = run.i; s->points && i < run.i + run.count; i++) {
        const uint16_t points = s->points[box_index(s->box, i, run.j)];
        for (int f = 0; points >> f; f++)
            if (f != FIELD_MASK && points >> f & 1)
                note_flaw(found, f, FLAW_POINT, run.j * s->problem->grid->cells[AXIS_X] + i, 1);
    }
}

void field_statistics_add_row(struct field_statistics *found, const struct sample *s,
                              struct box block, int64_t j)
{
    for (int64_t i = block.x0; i < block.x1;) {
        const uint8_t *in_use = s->in_use + box_index(s->box, i, j);
        const uint8_t *change = memchr(in_use, !*in_use, (size_t)(block.x1 - i));
        const struct span_of_cells run = {i, j, change ? change - in_use : block.x1 - i};
        if (*in_use)
            look_at_cells_in_use(s, run, found);
        else
            look_at_cells_left_out(s, run, found);
        i += run.count;
    }
}

void field_statistics_merge(struct field_statistics *all, const struct field_statistics *part)
{
    for (int f = 0; f < SOURCES; f++) {
        all->least[f] = fmin(all->least[f], part->least[f]);
        all->most[f] = fmax(all->most[f], part->most[f]);
        for (int flaw = 0; flaw < FLAWS; flaw++) {
            all->flawed[f][flaw] += part->flawed[f][flaw];
            all->first_flawed[f][flaw] =
                min64(all->first_flawed[f][flaw], part->first_flawed[f][flaw]);
        }
    }
    keep_shorter(&all->limit, part->limit);
    keep_shorter(&all->decay, part->decay);
    keep_shorter(&all->coupling, part->coupling);
    all->deep_memory = fmax(all->deep_memory, part->deep_memory);
    keep_shorter(&all->skew, part->skew);
    all->skewed += part->skewed;
    all->in_use += part->in_use;
    all->left_out += part->left_out;
    all->checksum += part->checksum;
}
