#include "device/emulated_queue.h"

#include "core/hash.h"
#include "device/backends.h"
#include "kernels/cpu/kernels.h"
#include "system/system.h"

#include <sched.h>
#include <stdlib.h>

struct stream {
    struct stream *next, *twin;
    struct work *first, *last;
    uint64_t submitted, finished;
};

struct stream *queues_new_stream(struct queues *queues)
{
    struct stream *stream = allocate(1, sizeof *stream);
    stream->next = queues->streams;
    queues->streams = stream;
    return stream;
}

struct stream *queues_twin(struct queues *queues, struct stream *stream)
{
    if (!stream->twin)
        stream->twin = queues_new_stream(queues);
    return stream->twin;
}

static struct stream *or_default(struct queues *queues, struct stream *stream)
{
    if (!stream && !queues->default_stream)
        queues->default_stream = queues_new_stream(queues);
    return stream ? stream : queues->default_stream;
}

void queues_close(struct queues *queues)
{
    queues_finish_all(queues);
    while (queues->streams) {
        struct stream *stream = queues->streams;
        queues->streams = stream->next;
        free(stream);
    }
}

static bool is_done(struct event event)
{
    return !event.stream || event.stream->finished >= event.position;
}

static bool waits_for_event(const struct work *work)
{
    return work->kind == WORK_WAIT && !is_done(work->awaited);
}

static bool waits_for_flags(struct queues *queues, const struct work *work)
{
    if (work->kind != WORK_WAIT_FLAGS)
        return false;
    bool waits = false;
    emulated_memory_expose(&queues->memory, true);
    for (int k = 0; k < work->flags.count; k++)
        waits |= __atomic_load_n(work->flags.words[k], __ATOMIC_ACQUIRE) != work->flags.value;
    emulated_memory_expose(&queues->memory, false);
    return waits;
}

static void set_flags(const struct flags *flags)
{
    for (int k = 0; k < flags->count; k++)
        __atomic_store_n(flags->words[k], flags->value, __ATOMIC_RELEASE);
}

/* The CPU's kernels read only ghost cells, so those are filled first. */
static void wrap_and_sweep(const struct sweep *call)
{
    const struct stencil *s = &call->stencil;
    const int64_t x[] = {-call->steps * call->wraps_x, 0, s->nx,
                         s->nx + call->steps * call->wraps_x};
    const int64_t y[] = {-call->steps * call->wraps_y, 0, s->ny,
                         s->ny + call->steps * call->wraps_y};
    struct pack wrap = {PACK_DOUBLES((double *)call->from), .unpack = true, .pitch = s->pitch,
                        .nx = s->nx, .ny = s->ny};
    for (int k = 0; k < 9; k++) {
        const struct box ghosts = {x[k % 3], x[k % 3 + 1], y[k / 3], y[k / 3 + 1]};
        if (k != 4 && !box_is_empty(ghosts))
            wrap.boxes[wrap.box_count++] = ghosts;
    }
    cpu_pack(&wrap);
    cpu_sweep(call, NULL);
}

static void perform(struct queues *queues, const struct work *work)
{
    if (work->kind == WORK_STAMP)
        *work->stamp = clock_seconds();
    if (work->kind == WORK_WAIT || work->kind == WORK_WAIT_FLAGS || work->kind == WORK_STAMP ||
        work->kind == WORK_PREFETCH)
        return;
    emulated_memory_expose(&queues->memory, true);
    if (work->kind == WORK_CLEAR)
        memset(work->copy.to, 0, work->copy.bytes);
    else if (work->kind == WORK_COPY)
        cpu_copy_now(work->copy);
    else if (work->kind == WORK_MASKED_COPY)
        cpu_masked_copy(&work->masked_copy);
    else if (work->kind == WORK_PACK)
        cpu_pack(&work->pack);
    else if (work->kind == WORK_ROWS)
        cpu_rows(&work->rows);
    else if (work->kind == WORK_FIELDS)
        cpu_fields(&work->fields);
    else if (work->kind == WORK_SET_FLAGS)
        set_flags(&work->flags);
    else
        wrap_and_sweep(&work->sweep);
    if (work->faulty)
        *(double *)work->copy.to += 1.0;
    emulated_memory_expose(&queues->memory, false);
}

static void run_first(struct queues *queues, struct stream *stream)
{
    struct work *work = stream->first;
    perform(queues, work);
    stream->first = work->next;
    stream->finished++;
    free(work->owned);
    free(work);
}

/* Gives every stream, with the given chance, its turn to do one piece of work. */
static bool run_round(struct queues *queues, unsigned chance_in_16)
{
    bool ran = false;
    for (struct stream *stream = queues->streams; stream; stream = stream->next)
        if (stream->first && !waits_for_event(stream->first) &&
            hash_mix(++queues->random) % 16 < chance_in_16 &&
            !waits_for_flags(queues, stream->first)) {
            run_first(queues, stream);
            ran = true;
        }
    return ran;
}

static void run_unasked(struct queues *queues)
{
    if (queues->schedule != SCHEDULE_LATE)
        while (run_round(queues, queues->schedule == SCHEDULE_EARLY ? 16 : 3))
            ;
}

void queues_submit(struct queues *queues, struct stream *stream, const struct work *work)
{
    stream = or_default(queues, stream);
    emulated_memory_check(&queues->memory, work->footprint);
    struct work *queued = allocate(1, sizeof *queued);
    *queued = *work;
    queued->next = NULL;
    if (stream->first)
        stream->last->next = queued;
    else
        stream->first = queued;
    stream->last = queued;
    stream->submitted++;
    run_unasked(queues);
}

struct event queues_mark(struct queues *queues, struct stream *stream)
{
    stream = or_default(queues, stream);
    return (struct event){.stream = stream, .position = stream->submitted};
}

bool queues_advance(struct queues *queues, struct event event)
{
    run_unasked(queues);
    if (is_done(event))
        return true;
    struct stream *stream = event.stream;
    while (waits_for_event(stream->first))
        stream = stream->first->awaited.stream;
    if (waits_for_flags(queues, stream->first))
        (void)sched_yield();
    else
        run_first(queues, stream);
    return false;
}

void queues_finish(struct queues *queues, struct event event)
{
    if (queues->schedule == SCHEDULE_LATE && is_done(event))
        return;
    emulated_memory_expose(&queues->memory, true);
    while (!queues_advance(queues, event))
        ;
    emulated_memory_expose(&queues->memory, false);
}

void queues_finish_all(struct queues *queues)
{
    for (struct stream *stream = queues->streams; stream; stream = stream->next)
        queues_finish(queues, queues_mark(queues, stream));
}

void queues_check_loans(const struct queues *queues)
{
    for (const struct stream *stream = queues->streams; stream; stream = stream->next)
        for (const struct work *work = stream->first; work; work = work->next)
            emulated_memory_check(&queues->memory, work->footprint);
}
