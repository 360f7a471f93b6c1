#include "device/emulated_streams.h"

#include "device/emulated.h"
#include "device/emulated_graph.h"
#include "device/emulated_nccl.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

void emulated_submit(void *device, struct stream *stream, const struct work *work)
{
    struct emulated *emulated = emulated_of(device);
    struct queues *queues = &emulated->queues;
    if (emulated->capture)
        graph_add_work(emulated->capture, stream, work);
    else if (work->kind == WORK_NCCL)
        emulated_nccl_exchange(emulated->device.context, queues, stream, work->group.sends,
                               work->group.receives, work->group.count);
    else
        queues_submit(queues, stream, work);
    /* A real card would set them by itself, while this rank might be waiting in MPI. */
    while (!emulated->capture && work->kind == WORK_SET_FLAGS &&
           !queues_advance(queues, queues_mark(queues, stream)))
        work->flags.meanwhile.function(work->flags.meanwhile.user);
}

static void refuse_during_capture(struct device *device)
{
    if (emulated_of(device)->capture)
        fail("emulated device: the host waited or asked during a capture");
}

static void refuse_captured(const struct event *event)
{
    if (event->capture)
        fail("emulated device: an event of a capture was used outside it");
}

void emulated_synchronize(struct device *device)
{
    refuse_during_capture(device);
    queues_finish_all(queues_of(device));
}

struct stream *emulated_stream_create(struct device *device, bool urgent)
{
    return queues_new_stream(queues_of(device));
}

void emulated_stream_synchronize(struct device *device, struct stream *stream)
{
    refuse_during_capture(device);
    queues_finish(queues_of(device), queues_mark(queues_of(device), stream));
}

void emulated_stream_wait_event(struct device *device, struct stream *stream, struct event *event)
{
    if (emulated_of(device)->capture) {
        graph_add_wait(emulated_of(device)->capture, stream, event);
        return;
    }
    refuse_captured(event);
    emulated_submit(device, stream, &(struct work){.kind = WORK_WAIT, .awaited = *event});
}

static void submit_flags(struct device *device, struct stream *stream, const struct work *work)
{
    for (int k = 0; k < work->flags.count; k++)
        check_reach(device, work->flags.words[k], sizeof(uint32_t));
    emulated_submit(device, stream, work);
}

void emulated_stream_set_flags(struct device *device, struct stream *stream,
                               const struct flags *flags)
{
    submit_flags(device, stream, &(struct work){.kind = WORK_SET_FLAGS, .flags = *flags});
}

void emulated_stream_wait_flags(struct device *device, struct stream *stream,
                                const struct flags *flags)
{
    emulated_of(device)->census.flag_waits++;
    submit_flags(device, stream, &(struct work){.kind = WORK_WAIT_FLAGS, .flags = *flags});
}

void emulated_capture_begin(struct device *device, struct stream *stream)
{
    refuse_during_capture(device);
    emulated_of(device)->capture = graph_begin(stream);
}

struct graph *emulated_capture_end(struct device *device, struct stream *stream)
{
    struct graph *graph = emulated_of(device)->capture;
    emulated_of(device)->capture = NULL;
    graph_end(graph);
    return graph;
}

void emulated_graph_launch(struct device *device, struct stream *stream, struct graph *graph)
{
    count_call(device, "a launch");
    emulated_of(device)->census.graph_launches++;
    graph_replay(graph, queues_of(device), stream, emulated_submit, device);
}

void emulated_graph_destroy(struct device *device, struct graph *graph)
{
    graph_free(graph);
}

struct event *emulated_event_create(struct device *device)
{
    return allocate(1, sizeof(struct event));
}

void emulated_event_destroy(struct device *device, struct event *event)
{
    free(event);
}

void emulated_event_record(struct device *device, struct event *event, struct stream *stream)
{
    if (emulated_of(device)->capture) {
        graph_add_record(emulated_of(device)->capture, stream, event);
        return;
    }
    const bool timed = event->timed;
    *event = (struct event){.timed = timed};
    if (timed)
        emulated_submit(device, stream,
                        &(struct work){.kind = WORK_STAMP, .stamp = &event->seconds});
    const struct event mark = queues_mark(queues_of(device), stream);
    event->stream = mark.stream;
    event->position = mark.position;
}

struct event *emulated_timer_create(struct device *device)
{
    struct event *event = emulated_event_create(device);
    event->timed = true;
    return event;
}

double emulated_seconds_between(struct device *device, struct event *first, struct event *last)
{
    if (first->seconds == 0.0 || last->seconds == 0.0)
        fail("emulated device: the time of an event that is not done, or not timed");
    return last->seconds - first->seconds;
}

bool emulated_event_done(struct device *device, struct event *event)
{
    refuse_during_capture(device);
    refuse_captured(event);
    return queues_advance(queues_of(device), *event);
}
