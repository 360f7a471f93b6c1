/* Streams northwards along a strip, BLOCK_ROWS rows at a time, and takes each block through all the
 * steps of the pass. Step t lags t rows behind the rows just loaded, and works in place, so that
 * all time levels fit a ring of 2 * steps + BLOCK_ROWS rows.
 *
 * Whole blocks and windows are computed. What they hold beyond the needed cells is meaningless, and
 * never reaches one of those. */
#ifndef HALOCLINE_KERNELS_CPU_STRIP_STREAM_H
#define HALOCLINE_KERNELS_CPU_STRIP_STREAM_H

#include "kernels/cpu/strip_block.h"

#define COMING_ROWS ((PLANES + 3) * BLOCK_ROWS)

struct cpu_strip {
    const struct sweep *call;
    struct box box;
    struct box read; /* the cells that the pass needs */
    struct strip_window window;
    bool walled;
    int16_t places[WINDOW_MOST + 2]; /* if so, where columns -1 on of the window lie in a row */

    /* Each ring is listed twice over, so that any run of its rows is a run of the list. */
    lanes *state[2 * STATE_ROWS];
    struct window_row *planes[2 * PLANE_ROWS];
    int state_rows, plane_rows;

    const double *coming[COMING_ROWS]; /* what the next block reads and this one writes */
    int coming_count;
};

/* The cells that must be right `steps` before the end of the pass. */
LANES_INLINE struct box needed(const struct stencil *s, struct box box, int steps)
{
    struct box within = {s->wall[WEST] ? 0 : INT64_MIN, s->wall[EAST] ? s->nx : INT64_MAX,
                         s->wall[SOUTH] ? 0 : INT64_MIN, s->wall[NORTH] ? s->ny : INT64_MAX};
    return box_overlap(box_grow(box, steps), within);
}

LANES_INLINE bool has_row(struct box box, int64_t j)
{
    return j >= box.y0 && j < box.y1;
}

LANES_INLINE bool is_wall_row(const struct stencil *s, int64_t j)
{
    return (s->wall[SOUTH] && j == 0) || (s->wall[NORTH] && j == s->ny - 1);
}

LANES_INLINE bool touches_wall(const struct stencil *s, struct box box)
{
    return (s->wall[WEST] && box.x0 == 0) || (s->wall[EAST] && box.x1 == s->nx) ||
           is_wall_row(s, box.y0) || is_wall_row(s, box.y1 - 1);
}

LANES_INLINE void start_strip(struct cpu_strip *strip, struct strip_memory *memory)
{
    const struct sweep *call = strip->call;
    strip->read = needed(&call->stencil, strip->box, call->steps);
    const int64_t x0 = line_start(strip->read.x0);
    const int64_t length = round_up(ceil_div(strip->read.x1 - x0, LANES), LANES);
    strip->window = (struct strip_window){x0, length};

    strip->walled = touches_wall(&call->stencil, strip->read);
    if (strip->walled) {
        for (int l = 0; l < LANES; l++)
            for (int64_t k = 0; k < length; k++)
                strip->places[1 + l * length + k] = (int16_t)(k * LANES + l);
    }

    const int state_rows = strip->state_rows = 2 * call->steps + BLOCK_ROWS;
    const int plane_rows = strip->plane_rows = call->steps + BLOCK_ROWS;
    for (int r = 0; r < state_rows; r++)
        strip->state[r] = strip->state[r + state_rows] = vectors_of(&memory->state[r]);
    for (int r = 0; r < plane_rows; r++)
        strip->planes[r] = strip->planes[r + plane_rows] = memory->coefficients[r];
}

/* The new value of cell (i, j), which lies in the block's row r. */
LANES_INLINE double careful_cell(const struct cpu_strip *strip, const struct block *block,
                                 int64_t r, int64_t i, int64_t j)
{
    lanes *const *u = block->u + r;
    const struct stencil *s = &strip->call->stencil;
    const int16_t *place = &strip->places[1 + i - strip->window.x0];
    const double *south = (double *)u[0], *row = (double *)u[1], *north = (double *)u[2];
    const struct neighbourhood around = {row[*place], row[place[-1]], row[place[1]], south[*place],
                                         north[*place]};
    const struct window_row *planes = block->planes[r];
    return block->blend
               ? recur_cell(s, i, j, around, *block->blend, planes[PLANE_BEFORE].cells[*place],
                            planes[PLANE_BASE].cells[*place])
               : update_cell(s, s->forced, i, j, around);
}

/* Works out the cells at walls beforehand, and puts them over the block's blind results. `cells`
 * are the needed ones of the block, whose first row is j0. */
LANES_APART void step_at_wall(const struct cpu_strip *strip, const struct block *block, int64_t j0,
                              struct box cells)
{
    const struct stencil *s = &strip->call->stencil;
    struct {
        double *place, value;
    } mended[2 * (WINDOW_MOST + BLOCK_ROWS)];
    int count = 0;
    for (int64_t j = cells.y0; j < cells.y1; j++) {
        lanes *const *u = block->u + (j - j0);
        const bool whole = is_wall_row(s, j);
        const int64_t east = s->wall[EAST] ? s->nx - 1 : INT64_MAX;
        int64_t i = whole || (s->wall[WEST] && cells.x0 == 0) ? cells.x0 : east;
        for (; i < cells.x1; i = whole ? i + 1 : max64(i + 1, east)) {
            mended[count].place = (double *)u[0] + strip->places[1 + i - strip->window.x0];
            mended[count++].value = careful_cell(strip, block, j - j0, i, j);
        }
    }
    step_block(s, block);
    for (int k = 0; k < count; k++)
        *mended[k].place = mended[k].value;
}

LANES_INLINE void expect(struct cpu_strip *strip, struct coefficient c, int64_t j)
{
    if (c.step)
        strip->coming[strip->coming_count++] = c.origin + j * c.pitch + strip->window.x0;
}

LANES_INLINE void expect_state(struct cpu_strip *strip, const double *state, int64_t j)
{
    if (state)
        expect(strip, (struct coefficient){state, strip->call->stencil.pitch, 1}, j);
}

LANES_INLINE void list_coming_rows(struct cpu_strip *strip, int64_t front)
{
    const struct sweep *call = strip->call;
    const struct stencil *s = &call->stencil;
    strip->coming_count = 0;
    for (int64_t j = front - call->steps; j < front - call->steps + BLOCK_ROWS; j++)
        if (has_row(strip->box, j)) {
            expect_state(strip, call->to, j);
            expect_state(strip, call->recurrence.to, j);
        }
    for (int64_t j = front + BLOCK_ROWS; j < min64(front + 2 * BLOCK_ROWS, strip->read.y1); j++) {
        expect_state(strip, call->from, j);
        expect_state(strip, call->recurrence.from, j);
        expect_state(strip, call->recurrence.base, j);
        if (s->form == STENCIL_CELLS) {
            expect(strip, s->west, j);
            expect(strip, s->south, j);
            expect(strip, s->gain, j);
        }
        if (s->forced) {
            expect(strip, s->source, j);
            expect(strip, s->damping, j);
        }
    }
}

/* Loads the rows from `front` on into u[0] and planes[0] on; the older rows lie before those. */
LANES_INLINE void advance_front(struct cpu_strip *strip, int64_t front, lanes *const *u,
                                struct window_row *const *planes)
{
    const struct sweep *call = strip->call;
    const struct stencil *s = &call->stencil;
    const struct recurrence *recurrence = &call->recurrence;
    for (int r = 0; r < BLOCK_ROWS && front + r < strip->read.y1; r++) {
        const int64_t start = (front + r) * s->pitch;
        load_row(u[r], strip->window, call->from + start);
        if (recurrence->base) {
            load_row(vectors_of(&planes[r][PLANE_BASE]), strip->window, recurrence->base + start);
            load_row(vectors_of(&planes[r][PLANE_BEFORE]), strip->window, recurrence->from + start);
        }
        load_coefficients(planes[r], strip->window, s, front + r);
    }
    list_coming_rows(strip, front);

    for (int t = 1; t <= call->steps; t++) {
        struct box cells = needed(s, strip->box, call->steps - t);
        cells.y0 = max64(cells.y0, front - t);
        cells.y1 = min64(cells.y1, front - t + BLOCK_ROWS);
        if (box_is_empty(cells))
            continue;
        struct block block = {u - 2 * t,
                              planes - t,
                              strip->window.length,
                              recurrence->base ? &recurrence->blends[t - 1] : NULL,
                              {NULL}};
        for (int p = 0; p < BLOCK_PREFETCHES; p++) {
            const int k = t - 1 + p * call->steps;
            block.coming[p] = k < strip->coming_count ? strip->coming[k] : (double *)block.u[1];
        }
        if (strip->walled && touches_wall(s, cells))
            step_at_wall(strip, &block, front - t, cells);
        else
            step_block(s, &block);
    }

    for (int r = 0; r < BLOCK_ROWS; r++) {
        const int64_t j = front - call->steps + r;
        if (!has_row(strip->box, j))
            continue;
        store_row(call->to + j * s->pitch, strip->box.x0, strip->box.x1, u[r - 2 * call->steps],
                  strip->window);
        if (recurrence->base)
            store_row(recurrence->to + j * s->pitch, strip->box.x0, strip->box.x1,
                      vectors_of(&planes[r - call->steps][PLANE_BEFORE]), strip->window);
    }
}

LANES_INLINE int next_block(int row, int ring_rows)
{
    return row + BLOCK_ROWS < ring_rows ? row + BLOCK_ROWS : row + BLOCK_ROWS - ring_rows;
}

LANES_INLINE void stream_strip(const struct sweep *call, struct box box,
                               struct strip_memory *memory)
{
    struct cpu_strip strip = {.call = call, .box = box};
    start_strip(&strip, memory);
    const int steps = call->steps;
    int oldest_state = 0, oldest_planes = 0, unpolled = 0;
    for (int64_t front = strip.read.y0; front < box.y1 + steps; front += BLOCK_ROWS) {
        advance_front(&strip, front, &strip.state[oldest_state + 2 * steps],
                      &strip.planes[oldest_planes + steps]);
        oldest_state = next_block(oldest_state, strip.state_rows);
        oldest_planes = next_block(oldest_planes, strip.plane_rows);
        if (memory->poll && (unpolled += BLOCK_ROWS * steps) >= POLL_ROWS) {
            memory->poll->function(memory->poll->user);
            unpolled = 0;
        }
    }
}

#endif
