/* A test aid: the CPU's kernels behind a GPU's asynchronous interface. docs/development.md lists
 * the environment variables that steer it. */
#include "device/emulated.h"

#include "core/context.h"
#include "core/hash.h"
#include "core/text.h"
#include "device/backends.h"
#include "device/emulated_streams.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

static void print_census(const struct device *device, const struct census *census)
{
    struct text line = {0};
    text_add(&line, "census: rank=%d card=%s prefetches=%" PRId64 " opened=%" PRId64,
             device->context->rank, device->identity, census->prefetches, census->opened);
    text_add(&line, " locked=%" PRId64 " nccl_groups=%" PRId64, census->locked,
             census->nccl_groups);
    const char *const titles[] = {"allocated", "copied_from", "packed_into", "sent_from"};
    const int64_t *const counts[] = {census->allocated, census->copied_from, census->packed_into,
                                     census->sent_from};
    for (int k = 0; k < COUNT_OF(titles); k++)
        for (int kind = 0; kind < MEMORY_KINDS; kind++)
            if (counts[k][kind])
                text_add(&line, " %s_%s=%" PRId64, titles[k], memory_names[kind], counts[k][kind]);
    text_add(&line,
             "\nordering: rank=%d graph_launches=%" PRId64 " flag_waits=%" PRId64
             " wrapping_sweeps=%" PRId64,
             device->context->rank, census->graph_launches, census->flag_waits,
             census->wrapping_sweeps);
    fprintf(stderr, "%s\n", line.chars);
    free(line.chars);
}

static void emulated_close(struct device *device)
{
    queues_close(queues_of(device));
    if (queues_of(device)->memory.blocks)
        fail("emulated device: closed with memory still allocated");
    if (emulated_of(device)->settings.census)
        print_census(device, &emulated_of(device)->census);
    free(device);
}

static double emulated_free_memory(struct device *device)
{
    return emulated_of(device)->settings.capacity - queues_of(device)->memory.bytes_on_card;
}

static void emulated_identify(const struct device *device, int index, char identity[IDENTITY_BYTES])
{
    snprintf(identity, IDENTITY_BYTES, "emulated-%d",
             ((const struct emulated *)device)->settings.visible[index]);
}

static void *emulated_allocate(struct device *device, enum memory_kind kind, size_t bytes)
{
    count_call(device, "an allocation");
    if (emulated_memory_takes_card(kind) && (double)bytes > emulated_free_memory(device))
        fail("emulated device: out of memory");
    emulated_of(device)->census.allocated[kind]++;
    return emulated_memory_allocate(&queues_of(device)->memory, kind, bytes);
}

static void *emulated_kernel_view(struct device *device, void *mapped)
{
    if (!emulated_memory_is_mapped(&queues_of(device)->memory, mapped))
        fail("emulated device: a kernel's view of memory that is not mapped");
    return mapped;
}

static bool emulated_share(struct device *device, void *shared, struct memory_handle *handle,
                           struct error *error)
{
    struct emulated_handle own = emulated_memory_share(&queues_of(device)->memory, shared);
    own.card = emulated_of(device)->settings.visible[device->index];
    memcpy(handle->bytes, &own, sizeof own);
    return true;
}

static void *emulated_open_shared(struct device *device, const struct memory_handle *handle,
                                  struct error *error)
{
    struct emulated_handle other;
    memcpy(&other, handle->bytes, sizeof other);
    emulated_of(device)->census.opened++;
    for (int k = 0; k < device->visible; k++)
        if (emulated_of(device)->settings.visible[k] == other.card)
            return emulated_memory_open(&queues_of(device)->memory, other, error);
    error_write(error, "card %d is not visible", other.card);
    return NULL;
}

static void emulated_close_shared(struct device *device, void *opened)
{
    queues_finish_all(queues_of(device));
    emulated_memory_release(&queues_of(device)->memory, MEMORY_SHARED, opened);
}

static void emulated_release(struct device *device, enum memory_kind kind, void *memory)
{
    emulated_synchronize(device); /* as cudaFree does */
    emulated_memory_release(&queues_of(device)->memory, kind, memory);
}

static bool emulated_lock(struct device *device, void *memory, size_t bytes, struct error *error)
{
    emulated_of(device)->census.locked++;
    emulated_memory_adopt(&queues_of(device)->memory, memory, bytes);
    return true;
}

static void emulated_unlock(struct device *device, void *memory)
{
    emulated_release(device, MEMORY_REGISTERED, memory);
}

static bool emulated_nccl_is_ready(struct device *device, struct error *error)
{
    return true;
}

static void emulated_nccl_group(struct device *device, struct stream *stream,
                                const struct parcel *sends, const struct parcel *receives,
                                int count)
{
    count_call(device, "a launch");
    emulated_of(device)->census.nccl_groups++;
    struct work work = {.kind = WORK_NCCL, .group.count = count};
    memcpy(work.group.sends, sends, (size_t)count * sizeof *sends);
    memcpy(work.group.receives, receives, (size_t)count * sizeof *receives);
    emulated_submit(device, stream, &work);
}

static void emulated_clear(struct device *device, struct stream *stream, void *memory, size_t bytes)
{
    struct work work = {.kind = WORK_CLEAR, .copy = copy_of(memory, NULL, bytes)};
    work.footprint.writes = (struct range){memory, bytes};
    emulated_submit(device, stream, &work);
}

static void emulated_copy(struct device *device, struct stream *stream, struct copy copy)
{
    count_call(device, "a copy");
    struct work work = {.kind = WORK_COPY, .copy = copy};
    work.footprint.reads =
        (struct range){copy.from, (copy.rows - 1) * copy.from_pitch + copy.bytes};
    work.footprint.writes = (struct range){copy.to, (copy.rows - 1) * copy.to_pitch + copy.bytes};
    const enum memory_kind from = kind_of(device, copy.from, copy.bytes);
    if (from < MEMORY_KINDS) {
        emulated_of(device)->census.copied_from[from]++;
        work.faulty = (int)from == emulated_of(device)->settings.faulty_memory;
    }
    emulated_submit(device, stream, &work);
}

static void emulated_prefetch(struct device *device, struct stream *stream, void *managed,
                              size_t bytes, bool to_host)
{
    struct work work = {.kind = WORK_PREFETCH};
    work.footprint.writes = (struct range){managed, bytes}; /* it takes the pages away */
    if (!device->concurrent_managed || kind_of(device, managed, bytes) != MEMORY_MANAGED)
        fail("emulated device: prefetch of memory that cannot be prefetched");
    emulated_of(device)->census.prefetches++;
    emulated_submit(device, stream, &work);
}

static bool emulated_reaches(struct device *device, const void *memory)
{
    const enum memory_kind kind = kind_of(device, memory, 1);
    return memory_is_on_card(kind) || memory_is_managed(kind) || kind == MEMORY_MAPPED;
}

static bool emulated_hides(struct device *device, const void *memory)
{
    return memory_is_on_card(kind_of(device, memory, 1));
}

static void emulated_masked_copy(struct device *device, struct stream *stream,
                                 const struct masked_copy *call)
{
    count_call(device, "a launch");
    const struct work work = {.kind = WORK_MASKED_COPY, .masked_copy = *call};
    emulated_submit(device, stream, &work);
}

static void emulated_pack(struct device *device, struct stream *stream, const struct pack *call)
{
    count_call(device, "a launch");
    struct work work = {.kind = WORK_PACK, .pack = *call};
    struct census *census = &emulated_of(device)->census;
    struct range *touched = call->unpack ? &work.footprint.reads : &work.footprint.writes;
    *touched = (struct range){call->buffers[0], 0};
    for (int b = 0; b < call->box_count && call->buffers[b]; b++) {
        const size_t bytes = (size_t)(box_cells(call->boxes[b]) * call->layers * call->element);
        check_reach(device, call->buffers[b], bytes);
        const enum memory_kind kind = kind_of(device, call->buffers[b], bytes);
        census->packed_into[kind] += !call->unpack && b == 0;
        census->copied_from[kind] += call->unpack && kind == MEMORY_SHARED;
        /* MPI gets only buffers whose boxes lie in a row. */
        touched->bytes += call->buffers[b] == touched->start + touched->bytes ? bytes : 0;
    }
    emulated_submit(device, stream, &work);
}

static void emulated_sweep(struct device *device, struct stream *stream, const struct sweep *call)
{
    count_call(device, "a launch");
    emulated_of(device)->census.wrapping_sweeps += call->wraps_x || call->wraps_y;
    emulated_submit(device, stream, &(struct work){.kind = WORK_SWEEP, .sweep = *call});
}

static void emulated_rows(struct device *device, struct stream *stream, const struct rows *call)
{
    count_call(device, "a launch");
    emulated_submit(device, stream, &(struct work){.kind = WORK_ROWS, .rows = *call});
}

static void emulated_fields(struct device *device, struct stream *stream,
                            const struct field_call *call)
{
    count_call(device, "a launch");
    emulated_submit(device, stream, &(struct work){.kind = WORK_FIELDS, .fields = *call});
}

static void emulated_lend(struct device *device, const void *buffer, size_t bytes, enum loan loan)
{
    const enum memory_kind kind = kind_of(device, buffer, bytes);
    if (memory_is_on_card(kind) && !device->mpi_aware)
        fail("emulated device: device memory was given to MPI");
    if (memory_is_managed(kind) && !device->concurrent_managed)
        fail("emulated device: the host touched managed memory while kernels may run");
    if ((int)kind == emulated_of(device)->settings.fatal_memory && raise(SIGKILL) != 0)
        fail("emulated device: cannot crash");
    if (kind < MEMORY_KINDS && loan == LOAN_FOR_READING)
        emulated_of(device)->census.sent_from[kind]++;
    emulated_memory_lend(&queues_of(device)->memory, (struct range){buffer, bytes}, loan);
    queues_check_loans(queues_of(device));
}

/* Short passes and narrow strips, so that even small tests have an interior and several passes,
 * and a rim that is widened. As on a card, only small tiles wrap within a sweep. */
struct sweep_shape emulated_sweep_shape(struct sweep_kind sweep, struct box tile)
{
    return (struct sweep_shape){
        .steps = 4, .strip_width = 16, .can_wrap = !sweep.recurs && box_width(tile) < 100};
}

static const struct nccl_ops emulated_nccl = {emulated_nccl_is_ready, emulated_nccl_is_ready,
                                              emulated_nccl_group, NULL};

static const struct device_ops emulated_ops = {
    .close = emulated_close,
    .free_memory = emulated_free_memory,
    .identify = emulated_identify,
    .allocate = emulated_allocate,
    .release = emulated_release,
    .kernel_view = emulated_kernel_view,
    .share = emulated_share,
    .open_shared = emulated_open_shared,
    .close_shared = emulated_close_shared,
    .lock = emulated_lock,
    .unlock = emulated_unlock,
    .nccl = &emulated_nccl,
    .stream_create = emulated_stream_create,
    .stream_destroy = emulated_stream_synchronize,
    .stream_wait_event = emulated_stream_wait_event,
    .stream_synchronize = emulated_stream_synchronize,
    .stream_set_flags = emulated_stream_set_flags,
    .stream_wait_flags = emulated_stream_wait_flags,
    .capture_begin = emulated_capture_begin,
    .capture_end = emulated_capture_end,
    .graph_launch = emulated_graph_launch,
    .graph_destroy = emulated_graph_destroy,
    .event_create = emulated_event_create,
    .event_destroy = emulated_event_destroy,
    .event_record = emulated_event_record,
    .event_done = emulated_event_done,
    .timer_create = emulated_timer_create,
    .seconds_between = emulated_seconds_between,
    .synchronize = emulated_synchronize,
    .clear = emulated_clear,
    .copy = emulated_copy,
    .prefetch = emulated_prefetch,
    .reaches = emulated_reaches,
    .hides = emulated_hides,
    .masked_copy = emulated_masked_copy,
    .pack = emulated_pack,
    .sweep = emulated_sweep,
    .rows = emulated_rows,
    .fields = emulated_fields,
    .lend = emulated_lend,
};

void emulated_claim(int local_rank)
{
    struct emulated_settings settings;
    struct error ignored;
    if (emulated_settings_read(&settings, &ignored) && settings.census)
        fprintf(stderr, "claim: local rank %d takes emulated-%d\n", local_rank,
                settings.visible[local_rank % settings.visible_count]);
}

struct device *emulated_open(const struct context *context, struct error *error)
{
    struct emulated_settings settings;
    if (!emulated_settings_read(&settings, error))
        return NULL;
    if (context->card >= settings.visible_count) {
        error_write(error, "there is no card %d", context->card);
        return NULL;
    }
    struct emulated *emulated = allocate(1, sizeof *emulated);
    emulated->settings = settings;
    emulated->queues.schedule = settings.schedule;
    emulated->queues.random = hash_join(settings.seed, (uint64_t)context->rank);

    struct device *device = &emulated->device;
    *device = (struct device){.ops = &emulated_ops,
                              .context = context,
                              .kind = DEVICE_EMULATED,
                              .name = "a test aid; its timings are meaningless",
                              .index = device_pick_card(context, settings.visible_count),
                              .visible = settings.visible_count,
                              .concurrent_managed = settings.concurrent};
    emulated_identify(device, device->index, device->identity);
    snprintf(device->pci_address, sizeof device->pci_address, "eeee:%02hhx:00.0",
             (unsigned char)settings.visible[device->index]);
    return device;
}
