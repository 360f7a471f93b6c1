#include "device/emulated_graph.h"

#include <stdlib.h>

struct node {
    enum { NODE_WORK, NODE_RECORD, NODE_WAIT } kind;
    struct stream *stream;
    struct work work;
    int awaited; /* the node that recorded a wait's event */
    bool joined; /* the origin's end follows it */
};

struct graph {
    struct stream *origin;
    uint64_t capture;
    struct node *nodes;
    int count;
};

struct graph *graph_begin(struct stream *origin)
{
    static _Thread_local uint64_t captures;
    struct graph *graph = allocate(1, sizeof *graph);
    *graph = (struct graph){.origin = origin, .capture = ++captures};
    return graph;
}

void graph_free(struct graph *graph)
{
    free(graph->nodes);
    free(graph);
}

static bool has_stream(const struct graph *graph, const struct stream *stream)
{
    for (int k = graph->count - 1; k >= 0; k--)
        if (graph->nodes[k].stream == stream)
            return true;
    return stream == graph->origin;
}

static void add(struct graph *graph, const struct node *node)
{
    if (node->kind != NODE_WAIT && !has_stream(graph, node->stream))
        fail("emulated device: work on a stream that does not follow the capture");
    if (graph->count % 64 == 0)
        graph->nodes = reallocate(graph->nodes, (size_t)graph->count + 64, sizeof *node);
    graph->nodes[graph->count++] = *node;
}

void graph_add_work(struct graph *graph, struct stream *stream, const struct work *work)
{
    add(graph, &(struct node){.kind = NODE_WORK, .stream = stream, .work = *work});
}

void graph_add_record(struct graph *graph, struct stream *stream, struct event *event)
{
    if (event->timed)
        fail("emulated device: a timer in a capture");
    *event = (struct event){.capture = graph->capture, .position = (uint64_t)graph->count};
    add(graph, &(struct node){.kind = NODE_RECORD, .stream = stream});
}

void graph_add_wait(struct graph *graph, struct stream *stream, const struct event *event)
{
    if (event->capture != graph->capture)
        fail("emulated device: a capture waits for an event from outside it");
    add(graph,
        &(struct node){.kind = NODE_WAIT, .stream = stream, .awaited = (int)event->position});
}

void graph_end(struct graph *graph)
{
    for (int k = graph->count - 1; k >= 0; k--) {
        const struct node *node = &graph->nodes[k];
        if (node->stream != graph->origin && !node->joined) {
            if (node->kind == NODE_WORK)
                fail("emulated device: captured work does not lead back into the first stream");
            continue;
        }
        if (node->kind == NODE_WAIT)
            graph->nodes[node->awaited].joined = true;
        int before = k - 1;
        while (before >= 0 && graph->nodes[before].stream != node->stream)
            before--;
        if (before >= 0)
            graph->nodes[before].joined = true;
    }
}

/* A real graph does not use the streams of its capture, so it follows none of their earlier work.
 */
static struct stream *stand_in(const struct graph *graph, struct queues *queues,
                               struct stream *origin, struct stream *captured)
{
    return captured == graph->origin ? origin : queues_twin(queues, captured);
}

void graph_replay(const struct graph *graph, struct queues *queues, struct stream *origin,
                  void (*submit)(void *user, struct stream *, const struct work *), void *user)
{
    struct event *marks = allocate((size_t)graph->count + 1, sizeof *marks);
    for (int k = 0; k < graph->count; k++) {
        const struct node *node = &graph->nodes[k];
        struct stream *stream = stand_in(graph, queues, origin, node->stream);
        if (node->kind == NODE_RECORD)
            marks[k] = queues_mark(queues, stream);
        else if (node->kind == NODE_WAIT)
            submit(user, stream,
                   &(struct work){.kind = WORK_WAIT, .awaited = marks[node->awaited]});
        else
            submit(user, stream, &node->work);
    }
    free(marks);
}
