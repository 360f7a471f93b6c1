/* The emulated device's graphs, and CUDA's rules for capturing one. Private to this folder. */
#ifndef HALOCLINE_DEVICE_EMULATED_GRAPH_H
#define HALOCLINE_DEVICE_EMULATED_GRAPH_H

#include "device/emulated_queue.h"

struct graph *graph_begin(struct stream *origin);
/* Ends the run unless all that was captured leads back into the origin. */
void graph_end(struct graph *graph);
void graph_free(struct graph *graph);

/* These take the place of queueing. Each ends the run if CUDA would refuse it. */
void graph_add_work(struct graph *graph, struct stream *stream, const struct work *work);
void graph_add_record(struct graph *graph, struct stream *stream, struct event *event);
void graph_add_wait(struct graph *graph, struct stream *stream, const struct event *event);

/* Gives each piece of work to `submit`, with its stream and in the order of the capture. */
void graph_replay(const struct graph *graph, struct queues *queues, struct stream *origin,
                  void (*submit)(void *user, struct stream *, const struct work *), void *user);

#endif
