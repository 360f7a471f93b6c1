/* The cuda device's streams, events and graphs, as in struct device_ops. Private to this folder. */
#ifndef HALOCLINE_DEVICE_CUDA_STREAMS_H
#define HALOCLINE_DEVICE_CUDA_STREAMS_H

#include "device/device.h"

struct stream *cuda_stream_create(struct device *device, bool urgent);
void cuda_stream_destroy(struct device *device, struct stream *stream);
void cuda_stream_wait_event(struct device *device, struct stream *stream, struct event *event);
void cuda_stream_synchronize(struct device *device, struct stream *stream);
struct event *cuda_event_create(struct device *device);
void cuda_event_destroy(struct device *device, struct event *event);
void cuda_event_record(struct device *device, struct event *event, struct stream *stream);
bool cuda_event_done(struct device *device, struct event *event);
struct event *cuda_timer_create(struct device *device);
double cuda_seconds_between(struct device *device, struct event *first, struct event *last);
void cuda_stream_set_flags(struct device *device, struct stream *stream, const struct flags *flags);
void cuda_stream_wait_flags(struct device *device, struct stream *stream,
                            const struct flags *flags);
void cuda_capture_begin(struct device *device, struct stream *stream);
struct graph *cuda_capture_end(struct device *device, struct stream *stream);
void cuda_graph_launch(struct device *device, struct stream *stream, struct graph *graph);
void cuda_graph_destroy(struct device *device, struct graph *graph);

#endif
