/* A test aid: the CPU's kernels behind a GPU's asynchronous interface. docs/development.md lists
 * the environment variables that steer it. */
#include "base/hash.h"
#include "base/system.h"
#include "base/text.h"
#include "base/world.h"
#include "device/backends.h"
#include "device/emulated_queue.h"

#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct emulated {
    struct device device;
    struct queues queues;
    double capacity;        /* bytes on the card */
    double calls_till_fail; /* 0 for never */
};

static struct queues *queues_of(struct device *device)
{
    return &((struct emulated *)device)->queues;
}

static void count_call(struct device *device, const char *what)
{
    struct emulated *emulated = (struct emulated *)device;
    if (emulated->calls_till_fail > 0 && --emulated->calls_till_fail <= 0)
        fail("emulated device: injected failure of %s", what);
}

static void emulated_close(struct device *device)
{
    queues_close(queues_of(device));
    if (queues_of(device)->memory.blocks)
        fail("emulated device: closed with memory still allocated");
    free(device);
}

static double emulated_free_memory(struct device *device)
{
    return ((struct emulated *)device)->capacity - queues_of(device)->memory.bytes_on_card;
}

static void *emulated_allocate(struct device *device, enum memory_kind kind, size_t bytes)
{
    count_call(device, "an allocation");
    if (kind != MEMORY_PINNED && (double)bytes > emulated_free_memory(device))
        fail("emulated device: out of memory");
    return emulated_memory_allocate(&queues_of(device)->memory, kind, bytes);
}

static void emulated_synchronize(struct device *device)
{
    queues_finish_all(queues_of(device));
}

static void emulated_release(struct device *device, enum memory_kind kind, void *memory)
{
    emulated_synchronize(device); /* as cudaFree does */
    emulated_memory_release(&queues_of(device)->memory, kind, memory);
}

static struct stream *emulated_stream_create(struct device *device, bool urgent)
{
    return queues_new_stream(queues_of(device));
}

static void emulated_stream_synchronize(struct device *device, struct stream *stream)
{
    queues_finish(queues_of(device), queues_mark(stream));
}

static void emulated_stream_wait_event(struct device *device, struct stream *stream,
                                       struct event *event)
{
    queues_submit(queues_of(device), stream, &(struct work){.kind = WORK_WAIT, .awaited = *event});
}

static struct event *emulated_event_create(struct device *device)
{
    return allocate(1, sizeof(struct event));
}

static void emulated_event_destroy(struct device *device, struct event *event)
{
    free(event);
}

static void emulated_event_record(struct device *device, struct event *event, struct stream *stream)
{
    *event = queues_mark(stream);
}

static bool emulated_event_done(struct device *device, struct event *event)
{
    return queues_advance(queues_of(device), *event);
}

static void emulated_clear(struct device *device, struct stream *stream, void *memory, size_t bytes)
{
    struct work work = {.kind = WORK_CLEAR, .copy = copy_of(memory, NULL, bytes)};
    work.footprint.writes = (struct range){memory, bytes};
    queues_submit(queues_of(device), stream, &work);
}

static void emulated_copy(struct device *device, struct stream *stream, struct copy copy)
{
    count_call(device, "a copy");
    struct work work = {.kind = WORK_COPY, .copy = copy};
    work.footprint.reads =
        (struct range){copy.from, (copy.rows - 1) * copy.from_pitch + copy.bytes};
    work.footprint.writes = (struct range){copy.to, (copy.rows - 1) * copy.to_pitch + copy.bytes};
    queues_submit(queues_of(device), stream, &work);
}

static void emulated_prefetch(struct device *device, struct stream *stream, void *managed,
                              size_t bytes, bool to_host)
{
    struct work work = {.kind = WORK_PREFETCH};
    work.footprint.writes = (struct range){managed, bytes}; /* it takes the pages away */
    if (!device->concurrent_managed ||
        !emulated_memory_holds(&queues_of(device)->memory, MEMORY_MANAGED, work.footprint.writes))
        fail("emulated device: prefetch of memory that cannot be prefetched");
    queues_submit(queues_of(device), stream, &work);
}

static void emulated_pack(struct device *device, struct stream *stream, const struct pack *call)
{
    count_call(device, "a launch");
    struct work work = {.kind = WORK_PACK, .pack = *call};
    if (call->buffer)
        *(call->unpack ? &work.footprint.reads : &work.footprint.writes) = (struct range){
            (const char *)call->buffer, (size_t)call->offsets[call->box_count] * sizeof(double)};
    queues_submit(queues_of(device), stream, &work);
}

static void emulated_sweep(struct device *device, struct stream *stream, const struct sweep *call)
{
    count_call(device, "a launch");
    queues_submit(queues_of(device), stream, &(struct work){.kind = WORK_SWEEP, .sweep = *call});
}

static void emulated_lend(struct device *device, const void *buffer, size_t bytes, enum loan loan)
{
    emulated_memory_lend(&queues_of(device)->memory, (struct range){buffer, bytes}, loan);
    queues_check_loans(queues_of(device));
}

/* Short passes and narrow strips, so that even small tests have an interior and several passes. */
struct sweep_shape emulated_sweep_shape(enum stencil_form form, bool forced)
{
    return (struct sweep_shape){.steps = 4, .strip_width = 8};
}

static const struct device_ops emulated_ops = {
    .close = emulated_close,
    .free_memory = emulated_free_memory,
    .allocate = emulated_allocate,
    .release = emulated_release,
    .stream_create = emulated_stream_create,
    .stream_destroy = emulated_stream_synchronize,
    .stream_wait_event = emulated_stream_wait_event,
    .stream_synchronize = emulated_stream_synchronize,
    .event_create = emulated_event_create,
    .event_destroy = emulated_event_destroy,
    .event_record = emulated_event_record,
    .event_done = emulated_event_done,
    .synchronize = emulated_synchronize,
    .clear = emulated_clear,
    .copy = emulated_copy,
    .prefetch = emulated_prefetch,
    .pack = emulated_pack,
    .sweep = emulated_sweep,
    .lend = emulated_lend,
};

/* Leaves `value` alone if the variable is not set. */
static bool read_setting(const char *name, double least, double *value, struct error *error)
{
    const char *text = getenv(name);
    if (!text)
        return true;
    char *end = NULL;
    *value = strtod(text, &end);
    return (end != text && !*end && *value >= least && *value < 1e18) ||
           error_set(error, "%s must be a number from %g on, not '%s'", name, least, text);
}

struct device *emulated_open(struct error *error)
{
    static const char *const schedules[] = {"late", "early", "random", NULL};
    const char *wanted = getenv("HALOCLINE_EMULATED_SCHEDULE");
    int schedule = wanted ? text_find(wanted, schedules) : SCHEDULE_LATE;
    if (schedule < 0) {
        error_write(error, "HALOCLINE_EMULATED_SCHEDULE must be late, early or random");
        return NULL;
    }
    double seed = 0;
    double cards = 1;
    double concurrent = 1;
    struct emulated model = {.capacity = host_memory_available()};
    if (!read_setting("HALOCLINE_EMULATED_SEED", 0, &seed, error) ||
        !read_setting("HALOCLINE_EMULATED_CARDS", 1, &cards, error) ||
        !read_setting("HALOCLINE_EMULATED_CONCURRENT", 0, &concurrent, error) ||
        !read_setting("HALOCLINE_EMULATED_MEMORY", 0, &model.capacity, error) ||
        !read_setting("HALOCLINE_EMULATED_FAIL", 0, &model.calls_till_fail, error))
        return NULL;

    model.queues.schedule = (enum schedule)schedule;
    model.queues.random = hash_join((uint64_t)seed, (uint64_t)world_rank());
    model.device = (struct device){.ops = &emulated_ops,
                                   .kind = DEVICE_EMULATED,
                                   .name = "a test aid; its timings are meaningless",
                                   .visible = (int)fmin(cards, 1024),
                                   .concurrent_managed = concurrent > 0};
    model.device.index = world_node_rank() % model.device.visible;
    snprintf(model.device.identity, sizeof model.device.identity, "emulated-%d",
             model.device.index);
    struct emulated *emulated = allocate(1, sizeof *emulated);
    *emulated = model;
    return &emulated->device;
}
