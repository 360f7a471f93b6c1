/* The emulated device's streams, events and graphs. Private to this folder. */
#ifndef HALOCLINE_DEVICE_EMULATED_STREAMS_H
#define HALOCLINE_DEVICE_EMULATED_STREAMS_H

#include "device/emulated_queue.h"

/* Queues the work, or adds it to the capture under way. */
void emulated_submit(void *device, struct stream *stream, const struct work *work);

/* As in struct device_ops. */
void emulated_synchronize(struct device *device);
struct stream *emulated_stream_create(struct device *device, bool urgent);
void emulated_stream_synchronize(struct device *device, struct stream *stream);
void emulated_stream_wait_event(struct device *device, struct stream *stream, struct event *event);
void emulated_stream_set_flags(struct device *device, struct stream *stream,
                               const struct flags *flags);
void emulated_stream_wait_flags(struct device *device, struct stream *stream,
                                const struct flags *flags);
void emulated_capture_begin(struct device *device, struct stream *stream);
struct graph *emulated_capture_end(struct device *device, struct stream *stream);
void emulated_graph_launch(struct device *device, struct stream *stream, struct graph *graph);
void emulated_graph_destroy(struct device *device, struct graph *graph);
struct event *emulated_event_create(struct device *device);
void emulated_event_destroy(struct device *device, struct event *event);
void emulated_event_record(struct device *device, struct event *event, struct stream *stream);
struct event *emulated_timer_create(struct device *device);
double emulated_seconds_between(struct device *device, struct event *first, struct event *last);
bool emulated_event_done(struct device *device, struct event *event);

#endif
