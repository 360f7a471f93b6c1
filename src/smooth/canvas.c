#include "smooth/canvas.h"

#include "core/threads.h"
#include "core/wide_loops.h"
#include "input/stored_rows.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#define THREADED_CELLS 65536

void canvas_open(struct canvas *canvas, const struct mesh *mesh, struct device *device, bool fills)
{
    const struct box band = mesh->band;
    const size_t cells = (size_t)box_cells(band);
    *canvas = (struct canvas){mesh,
                              device,
                              fills,
                              device->ops->allocate(device, MEMORY_PINNED, cells * sizeof(double)),
                              allocate(cells, 1),
                              allocate(cells, 1),
                              .open = allocate(cells, 1)};
    for (int64_t j = band.y0; j < band.y1; j++) {
        mesh->grid.metric->measure(mesh->grid.metric, MEASURE_AREA,
                                   (struct span_of_cells){0, j, band.x1}, canvas->values);
        for (int64_t i = 0; i < band.x1; i++)
            canvas->placed[box_index(band, i, j)] = canvas->values[i] > 0.0;
    }
    memcpy(canvas->open, canvas->placed, cells);
}

void canvas_close(struct canvas *canvas)
{
    if (canvas->values)
        canvas->device->ops->release(canvas->device, MEMORY_PINNED, canvas->values);
    free(canvas->roles);
    free(canvas->placed);
    free(canvas->open);
    *canvas = (struct canvas){0};
}

static void level_row(const struct canvas *canvas, int64_t j)
{
    const struct separable *grid = &canvas->mesh->separable;
    const int64_t count = canvas->mesh->band.x1;
    const uint8_t *roles = canvas->roles + box_index(canvas->mesh->band, 0, j);
    double *row = canvas->values + box_index(canvas->mesh->band, 0, j);
    /* Starting at a wall or a coast keeps a stretch across the seam in one piece. */
    int64_t start = 0;
    while (start < count && roles[start] && source_axis_joins(&grid->axes[AXIS_X], start))
        start++;
    for (int64_t from = start, to = start; from < start + count; from = ++to) {
        double sum[CELL_FIXED + 1] = {0.0}, area[CELL_FIXED + 1] = {0.0};
        for (; to < start + count && roles[to % count]; to++) {
            const double own = grid->factors[AXIS_X][to % count].of[MEASURE_AREA];
            sum[roles[to % count]] += own * row[to % count];
            area[roles[to % count]] += own;
        }
        const enum cell_role by = area[CELL_FIXED] > 0.0 ? CELL_FIXED : CELL_FREE;
        for (int64_t i = from; i < to; i++)
            row[i % count] = roles[i % count] == CELL_FREE ? sum[by] / area[by] : row[i % count];
    }
}

void canvas_level_poles(const struct canvas *canvas)
{
    const struct mesh *mesh = canvas->mesh;
    if (mesh->separable.on_pole[SOUTH] && mesh->band.y0 == 0)
        level_row(canvas, 0);
    if (mesh->separable.on_pole[NORTH] && mesh->band.y1 == mesh->grid.cells[AXIS_Y])
        level_row(canvas, mesh->band.y1 - 1);
}

WIDE_LOOPS static void decode_row(const struct stored_map *map, int64_t first, int64_t count,
                                  double *row, struct range_count *range)
{
    const float *singles = (const float *)map->numbers + first;
    if (map->single_numbers) {
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            row[i] = singles[i];
    } else {
        memcpy(row, (const double *)map->numbers + first, (size_t)count * sizeof *row);
    }
    input_decode(&map->slice->encoding, row, count, range);
}

/* The index of the first, or -1. */
WIDE_LOOPS static int64_t find_too_large(const double *row, int64_t count, double most)
{
    int64_t large = 0;
#pragma omp simd reduction(+ : large)
    for (int64_t i = 0; i < count; i++)
        large += fabs(row[i]) > most;
    for (int64_t i = 0; large && i < count; i++)
        if (fabs(row[i]) > most)
            return i;
    return -1;
}

/* What one thread has met. */
struct gatherer {
    struct canvas found; /* a copy, for what canvas_gather finds */
    struct census census[MOST_PARTS];
    struct flawed_number flaw;
    double *rows[MOST_PARTS];
};

static struct gatherer gatherer_start(const struct canvas *canvas)
{
    const size_t width = (size_t)canvas->mesh->stored.x1;
    struct gatherer g = {
        *canvas, .flaw.index = INT64_MAX,
        .rows = {allocate(width, sizeof(double)), allocate(width, sizeof(double))}};
    g.found.changed = g.found.has_unplaced = g.found.has_lone_parts = false;
    g.found.least = INFINITY;
    g.found.most = -INFINITY;
    return g;
}

static void put_row(struct gatherer *g, const struct stored_maps *maps, int cartesian,
                    const struct band_of_cells *band, int64_t j)
{
    const struct mesh *mesh = g->found.mesh;
    const int64_t width = mesh->stored.x1,
                  first = box_index(mesh->stored, 0, storage_row(mesh->storage, j));
    for (int p = 0; p < (maps->bases ? MOST_PARTS : 1); p++) {
        const struct stored_map *map = &maps->part[p];
        decode_row(map, first, width, g->rows[p], &g->census[p].range);
        const int64_t i = find_too_large(
            g->rows[p], width,
            map->slice->variable.type == NC_DOUBLE || g->found.fills ? DBL_MAX : FLT_MAX);
        if (i >= 0 && first + i < g->flaw.index)
            g->flaw = (struct flawed_number){first + i, p, g->rows[p][i]};
    }
    for (int64_t i = 0; maps->bases && i < width; i++) {
        const struct basis *basis = &maps->bases[first + i];
        g->found.has_lone_parts |= isnan(g->rows[0][i]) != isnan(g->rows[1][i]);
        g->rows[0][i] = g->rows[0][i] * basis->part[AXIS_X][cartesian] +
                        g->rows[1][i] * basis->part[AXIS_Y][cartesian];
    }
    band_put_row(band, j, g->rows[0], &g->census[0]);
}

WIDE_LOOPS static void assign_roles(struct canvas *canvas, int64_t j)
{
    const int64_t count = canvas->mesh->band.x1, first = box_index(canvas->mesh->band, 0, j);
    double *values = canvas->values + first, least = canvas->least, most = canvas->most;
    uint8_t *roles = canvas->roles + first;
    const uint8_t *open = canvas->open + first, *placed = canvas->placed + first;
    const uint8_t if_given = canvas->fills ? CELL_FIXED : CELL_FREE,
                  if_not = canvas->fills ? CELL_FREE : CELL_OUT;
    const uint8_t fills_all = canvas->fills_all;
    uint8_t changed = 0, unplaced = 0;
#pragma omp simd reduction(| : changed, unplaced)
    for (int64_t i = 0; i < count; i++) {
        const uint8_t given = values[i] == values[i];
        const uint8_t role = (uint8_t)(open[i] * (given ? if_given : if_not));
        changed |= role ^ roles[i];
        unplaced |= (given | fills_all) & (placed[i] ^ 1);
        roles[i] = role;
    }
#pragma omp simd reduction(min : least) reduction(max : most)
    for (int64_t i = 0; i < count; i++) {
        const double value = values[i];
        const bool counts = roles[i] == if_given;
        const double low = counts ? value : INFINITY, high = counts ? value : -INFINITY;
        least = low < least ? low : least;
        most = high > most ? high : most;
        values[i] = counts ? value : 0.0;
    }
    canvas->changed |= changed != 0;
    canvas->has_unplaced |= unplaced != 0;
    canvas->least = least;
    canvas->most = most;
}

static void gatherer_end(struct gatherer *g, struct gatherer *all)
{
    for (int p = 0; p < MOST_PARTS; p++) {
        census_merge(&all->census[p], &g->census[p]);
        free(g->rows[p]);
    }
    all->found.changed |= g->found.changed;
    all->found.has_unplaced |= g->found.has_unplaced;
    all->found.has_lone_parts |= g->found.has_lone_parts;
    all->found.least = fmin(all->found.least, g->found.least);
    all->found.most = fmax(all->found.most, g->found.most);
    all->flaw = g->flaw.index < all->flaw.index ? g->flaw : all->flaw;
}

struct flawed_number canvas_gather(struct canvas *canvas, const struct stored_maps *maps,
                                   int cartesian)
{
    const struct mesh *mesh = canvas->mesh;
    const struct band_of_cells band = {mesh->storage, mesh->band, .values = canvas->values};
    /* Rows from here on may still take values from beyond the fold. */
    const int64_t settled =
        min64(band.box.y1, mesh->grid.cells[AXIS_Y] - storage_last_rows(mesh->storage));
    const int threads = box_cells(band.box) > THREADED_CELLS ? thread_count() : 1;
    struct gatherer *each = allocate((size_t)threads, sizeof *each);
    for (int k = 0; k < threads; k++)
        each[k] = gatherer_start(canvas);
#pragma omp parallel for num_threads(threads)
    for (int64_t j = band.box.y0; j < band.box.y1; j++) {
        put_row(&each[thread_index()], maps, cartesian, &band, j);
        if (j < settled)
            assign_roles(&each[thread_index()].found, j);
    }
    for (int64_t j = band.box.y1; j < band.box.y0 + box_height(mesh->stored); j++)
        put_row(each, maps, cartesian, &band, j);
    band_close_fold(&band, each->census);
    for (int64_t j = max64(settled, band.box.y0); j < band.box.y1; j++)
        assign_roles(&each->found, j);
    for (int k = 1; k < threads; k++)
        gatherer_end(&each[k], each);
    for (int p = 0; p < MOST_PARTS; p++) {
        if (p == 0 || maps->bases)
            census_merge(&maps->part[p].slice->census, &each->census[p]);
        free(each->rows[p]);
    }
    *canvas = each->found;
    const struct flawed_number flaw = each->flaw;
    free(each);
    return flaw;
}

/* A value that happens to equal the mark for "missing" moves to the next number. */
WIDE_LOOPS static void encode_row(const struct stored_map *map, int64_t first, int64_t count,
                                  const double *row)
{
    if (map->single_results) {
        float *results = (float *)map->results + first;
        const float mark = (float)map->missing, next = nextafterf(mark, INFINITY);
#pragma omp simd
        for (int64_t i = 0; i < count; i++) {
            const float value = (float)row[i], moved = value == mark ? next : value;
            results[i] = value == value ? moved : mark;
        }
        return;
    }
    double *results = (double *)map->results + first;
    const double mark = map->missing, next = nextafter(mark, INFINITY);
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        const double value = row[i], moved = value == mark ? next : value;
        results[i] = value == value ? moved : mark;
    }
}

/* Cells that follow each other in the file and in the band. */
struct run_in_row {
    int64_t stored, cell, count;
};

static struct run_in_row run_from(const struct mesh *mesh, int64_t i, int64_t j)
{
    const struct cell cell = storage_cell(mesh->storage, i, j);
    return (struct run_in_row){i, box_index(mesh->band, cell.i, cell.j),
                               cell.turned ? 1 : mesh->storage->run_of[i]};
}

/* A gap takes any value that its cell has; else only a given value is replaced. */
WIDE_LOOPS static void take_run(const struct canvas *canvas, struct run_in_row run,
                                const double *band, double *row)
{
    const uint8_t *roles = canvas->roles + run.cell;
    const double least = canvas->least, most = canvas->most;
    const bool fills = canvas->fills;
    band += run.cell;
    row += run.stored;
#pragma omp simd
    for (int64_t k = 0; k < run.count; k++) {
        const double own = row[k], found = band[k];
        const double above = found < least ? least : found, within = above > most ? most : above;
        row[k] = (roles[k] != CELL_OUT) & ((own != own) == fills) ? within : own;
    }
}

static void take_vector_run(const struct canvas *canvas, struct run_in_row run,
                            const struct basis *bases, const double *const *bands,
                            double *const rows[MOST_PARTS])
{
    for (int64_t i = run.stored, k = run.cell; k < run.cell + run.count; i++, k++) {
        if (!canvas->roles[k] || isnan(rows[0][i] + rows[1][i] + bases[i].part[AXIS_X][0]))
            continue;
        for (int p = 0; p < MOST_PARTS; p++)
            rows[p][i] = bands[0][k] * bases[i].part[p][0] + bands[1][k] * bases[i].part[p][1] +
                         bands[2][k] * bases[i].part[p][2];
    }
}

static void scatter_row(const struct canvas *canvas, const struct stored_maps *maps,
                        const double *const *bands, int64_t j, double *room)
{
    const struct mesh *mesh = canvas->mesh;
    const int64_t width = mesh->stored.x1, first = box_index(mesh->stored, 0, j);
    const int parts = maps->bases ? MOST_PARTS : 1;
    double *const rows[MOST_PARTS] = {room, room + width};
    for (int p = 0; p < parts; p++)
        decode_row(&maps->part[p], first, width, rows[p], &(struct range_count){0});
    for (int64_t i = 0; i < width;) {
        const struct run_in_row run = run_from(mesh, i, j);
        if (maps->bases)
            take_vector_run(canvas, run, maps->bases + first, bands, rows);
        else
            take_run(canvas, run, bands[0], room);
        i += run.count;
    }
    for (int p = 0; p < parts; p++)
        encode_row(&maps->part[p], first, width, rows[p]);
}

void canvas_scatter(const struct canvas *canvas, const struct stored_maps *maps,
                    const double *const *bands)
{
    const struct box stored = canvas->mesh->stored;
    const int threads = box_cells(stored) > THREADED_CELLS ? thread_count() : 1;
    double *room = allocate((size_t)(threads * stored.x1), MOST_PARTS * sizeof *room);
#pragma omp parallel for num_threads(threads)
    for (int64_t j = stored.y0; j < stored.y1; j++)
        scatter_row(canvas, maps, bands, j, room + thread_index() * stored.x1 * MOST_PARTS);
    free(room);
}
