#include "remap/remap.h"

#include "remap/gather.h"

#include <stdlib.h>

/* Threads share the columns, in spans of this many. */
#define SPAN_COLUMNS 128

struct job {
    const struct remap_source *source;
    struct gathering gathering;
    double *window; /* all x slots of the y slots from window_start to window_end - 1 */
    int64_t window_rows, window_start, window_end;
};

/* The end of the slots from `start` that are neighbours in the file, at most `limit`. */
static int64_t run_end(const struct overlaps *overlaps, int64_t start, int64_t limit)
{
    int64_t end = start + 1;
    while (end < limit && overlaps->stored[end] == overlaps->stored[end - 1] + 1)
        end++;
    return end;
}

/* Loads a row, and those that will be needed next. */
static bool move_window(struct job *job, int64_t slot, struct error *error)
{
    const struct remap_source *source = job->source;
    const struct overlaps *x = &job->gathering.x;
    const struct overlaps *y = &job->gathering.y;
    bool descending = source->axis[AXIS_Y].cells[0].stored > 0;
    job->window_start = descending ? max64(0, slot + 1 - job->window_rows) : slot;
    job->window_end = descending ? slot + 1 : min64(slot + job->window_rows, y->slots);
    for (int64_t j = job->window_start, j_end = 0; j < job->window_end; j = j_end) {
        j_end = run_end(y, j, job->window_end);
        for (int64_t i = 0, i_end = 0; i < x->slots; i = i_end) {
            i_end = run_end(x, i, x->slots);
            struct box box = {x->stored[i], x->stored[i_end - 1] + 1, y->stored[j],
                              y->stored[j_end - 1] + 1};
            double *corner = job->window + (j - job->window_start) * x->slots + i;
            if (!source->read(source->closure, box, corner, x->slots, error))
                return false;
        }
    }
    return true;
}

static bool is_loaded(const struct job *job, int64_t slot)
{
    return slot >= job->window_start && slot < job->window_end;
}

static void take_means(struct gathering *g, struct loaded_rows rows)
{
#pragma omp parallel for if ((rows.end - rows.begin) * g->x.first[g->columns] > 16384)
    for (int64_t i = 0; i < g->columns; i += SPAN_COLUMNS)
        gather_means(g, rows, i, min64(i + SPAN_COLUMNS, g->columns));
}

static bool stream_rows(struct job *job, struct error *error)
{
    struct gathering *g = &job->gathering;
    const int64_t count = g->y.first[g->rows];
    for (struct loaded_rows rows = {.values = job->window}; rows.end < count;) {
        rows.begin = rows.end;
        if (!move_window(job, g->y.list[rows.begin].slot, error))
            return false;
        rows.first_slot = job->window_start;
        while (rows.end < count && is_loaded(job, g->y.list[rows.end].slot))
            rows.end++;
        if (!job->source->majority)
            take_means(g, rows);
        else if (!gather_majorities(g, rows, error))
            return false;
    }
    return true;
}

bool remap(const struct remap_source *source, const struct remap_request *request, double *values,
           struct error *error)
{
    struct job job = {.source = source};
    gathering_open(&job.gathering, source, request, values);
    const int64_t width = job.gathering.x.slots;
    job.window_rows =
        max64(1, min64(source->window_cells / max64(1, width), job.gathering.y.slots));
    job.window = reallocate(NULL, (size_t)(job.window_rows * width), sizeof *job.window);
    const bool ok = stream_rows(&job, error);
    free(job.window);
    gathering_close(&job.gathering);
    return ok;
}
