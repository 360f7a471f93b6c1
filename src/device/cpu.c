/* The host as a device. Work is done as it is queued, so streams and events have nothing to do. */
#include "core/context.h"
#include "core/text.h"
#include "core/threads.h"
#include "device/backends.h"
#include "device/cpu_team.h"
#include "kernels/cpu/kernels.h"
#include "system/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct host {
    struct device device;
    struct team team;
    struct team_period period; /* under way, with the preemptions before it */
};

/* For a kernel. The caller goes back to the number of threads that this returns. */
static int use_team(struct device *device)
{
    struct host *host = (struct host *)device;
    struct team_period *period = &host->period;
    const int before = thread_count();
    period->kernels++;
    period->ended = clock_seconds();
    if (host->team.full > 1 && period->ended > period->began + TEAM_SECONDS_BETWEEN_LOOKS) {
        const int64_t preemptions = process_preemptions();
        period->preemptions = preemptions - period->preemptions;
        team_adapt(&host->team, *period);
        *period = (struct team_period){.began = period->ended, .preemptions = preemptions};
    }
    threads_use(host->team.size < before ? host->team.size : before);
    return before;
}

static void cpu_close(struct device *device)
{
    free(device);
}

static double cpu_free_memory(struct device *device)
{
    return host_memory_available();
}

static void *cpu_allocate(struct device *device, enum memory_kind kind, size_t bytes)
{
    void *memory = NULL;
    bool large = bytes >= 4 * HUGE_PAGE;
    if (posix_memalign(&memory, large ? HUGE_PAGE : 128, bytes) != 0)
        fail("out of memory: cannot allocate %s", bytes_text((double)bytes).chars);
    return large ? with_huge_pages(memory, bytes) : memory; /* a strip meets a page in every row */
}

static void cpu_release(struct device *device, enum memory_kind kind, void *memory)
{
    free(memory);
}

static struct stream *cpu_stream_create(struct device *device, bool urgent)
{
    return NULL;
}

static void ignore_stream(struct device *device, struct stream *stream)
{
}

static void cpu_stream_wait_event(struct device *device, struct stream *stream, struct event *event)
{
}

static struct event *cpu_event_create(struct device *device)
{
    return NULL;
}

static void cpu_event_destroy(struct device *device, struct event *event)
{
    free(event);
}

static void cpu_event_record(struct device *device, struct event *event, struct stream *stream)
{
    if (event)
        *(double *)event = clock_seconds();
}

static struct event *cpu_timer_create(struct device *device)
{
    return allocate(1, sizeof(double));
}

static double cpu_seconds_between(struct device *device, struct event *first, struct event *last)
{
    return *(double *)last - *(double *)first;
}

static bool cpu_event_done(struct device *device, struct event *event)
{
    return true;
}

static void cpu_synchronize(struct device *device)
{
}

/* By all threads, so that the pages are spread over the sockets that will use them. */
static void cpu_clear(struct device *device, struct stream *stream, void *memory, size_t bytes)
{
#pragma omp parallel for if (bytes > HUGE_PAGE)
    for (size_t at = 0; at < bytes; at += HUGE_PAGE)
        memset((char *)memory + at, 0, bytes - at < HUGE_PAGE ? bytes - at : HUGE_PAGE);
}

void cpu_copy_now(struct copy copy)
{
#pragma omp parallel for if (copy.rows > 1 && copy.rows * copy.bytes > HUGE_PAGE)
    for (size_t row = 0; row < copy.rows; row++)
        memcpy((char *)copy.to + row * copy.to_pitch,
               (const char *)copy.from + row * copy.from_pitch, copy.bytes);
}

static void cpu_copy(struct device *device, struct stream *stream, struct copy copy)
{
    cpu_copy_now(copy);
}

static void cpu_run_masked_copy(struct device *device, struct stream *stream,
                                const struct masked_copy *call)
{
    cpu_masked_copy(call);
}

static void cpu_run_pack(struct device *device, struct stream *stream, const struct pack *call)
{
    cpu_pack(call);
}

static void cpu_sweep_and_poll(struct device *device, const struct sweep *call,
                               const struct poll *poll)
{
    const int threads = use_team(device);
    cpu_sweep(call, poll);
    threads_use(threads);
}

static void cpu_run_sweep(struct device *device, struct stream *stream, const struct sweep *call)
{
    cpu_sweep_and_poll(device, call, NULL);
}

static void cpu_run_rows(struct device *device, struct stream *stream, const struct rows *call)
{
    const int threads = use_team(device);
    cpu_rows(call);
    threads_use(threads);
}

static void cpu_run_fields(struct device *device, struct stream *stream,
                           const struct field_call *call)
{
    const int threads = use_team(device);
    cpu_fields(call);
    threads_use(threads);
}

static void *cpu_kernel_view(struct device *device, void *mapped)
{
    return mapped;
}

struct sweep_shape cpu_sweep_shape(struct sweep_kind sweep, struct box tile)
{
    return (struct sweep_shape){.steps = sweep.recurs ? RECURRENCE_MAX_STEPS : CPU_PASS_STEPS,
                                .strip_width = 128};
}

static const struct device_ops cpu_ops = {
    .close = cpu_close,
    .free_memory = cpu_free_memory,
    .allocate = cpu_allocate,
    .release = cpu_release,
    .kernel_view = cpu_kernel_view,
    .stream_create = cpu_stream_create,
    .stream_destroy = ignore_stream,
    .stream_wait_event = cpu_stream_wait_event,
    .stream_synchronize = ignore_stream,
    .event_create = cpu_event_create,
    .event_destroy = cpu_event_destroy,
    .event_record = cpu_event_record,
    .event_done = cpu_event_done,
    .timer_create = cpu_timer_create,
    .seconds_between = cpu_seconds_between,
    .synchronize = cpu_synchronize,
    .clear = cpu_clear,
    .copy = cpu_copy,
    .masked_copy = cpu_run_masked_copy,
    .pack = cpu_run_pack,
    .sweep = cpu_run_sweep,
    .sweep_and_poll = cpu_sweep_and_poll,
    .rows = cpu_run_rows,
    .fields = cpu_run_fields,
};

struct device *cpu_open(const struct context *context)
{
    struct host *host = allocate(1, sizeof *host);
    struct device *device = &host->device;
    host->team = team_of(context->threads);
    *device = (struct device){
        .ops = &cpu_ops, .context = context, .kind = DEVICE_CPU, .identity = "host", .visible = 1};
    snprintf(device->name, sizeof device->name, "%d thread%s per rank", context->threads,
             context->threads == 1 ? "" : "s");
    return device;
}
