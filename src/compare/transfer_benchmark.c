/* Each repeat writes on the host, moves to the device, and moves back. The time of a move runs
 * from its call until the other side has the values. */
#include "compare/transfer_benchmark.h"

#include "core/text.h"
#include "system/system.h"

#include <stdlib.h>

#define PAGE_CELLS 512
#define WARM_UP_REPEATS 2

const struct transfer_path transfer_paths[] = {
    {"pageable", "cudaMemcpyAsync", MEMORY_PAGEABLE, BY_COPY},
    {"pinned", "cudaMemcpyAsync", MEMORY_PINNED, BY_COPY},
    {"registered", "cudaMemcpyAsync", MEMORY_REGISTERED, BY_COPY},
    {"mapped", "a kernel", MEMORY_MAPPED, BY_KERNEL},
    {"managed", "cudaMemPrefetchAsync", MEMORY_MANAGED, BY_PREFETCH},
    {"managed-fault", "page faults", MEMORY_MANAGED, BY_FAULT},
    {"managed-advised", "a kernel", MEMORY_ADVISED, BY_KERNEL},
    {"thrust", "device_vector = host_vector", MEMORY_KINDS, BY_THRUST},
    {"thrust-pinned", "device_vector from a pinned pointer", MEMORY_PINNED, BY_THRUST},
    {"opencl-pageable", "OpenCL's copy, with a plain pointer", MEMORY_PAGEABLE, BY_OPENCL},
    {"opencl-alloc-host", "OpenCL's copy, with CL_MEM_ALLOC_HOST_PTR", MEMORY_PINNED, BY_OPENCL},
    {"opencl-use-host", "OpenCL's copy, with CL_MEM_USE_HOST_PTR", MEMORY_REGISTERED, BY_OPENCL},
};
const int transfer_path_count = COUNT_OF(transfer_paths);

struct rig {
    const struct transfer_path *path;
    struct device *device;
    struct stream *stream;
    int64_t cells;
    double *host, *output, *card;
    struct vectors *vectors;
    struct opencl *opencl;
    void *opencl_card, *opencl_host; /* its buffers; the second may be NULL */
    void *own;                       /* the program's memory under `host`, if OpenCL is given any */
};

bool transfer_check(const struct transfer_path *path, struct device *device, size_t bytes,
                    struct error *error)
{
    if (path->way == BY_THRUST && !device->ops->vectors_create)
        return error_set(error, "Thrust needs the cuda device");
    const struct halo_site site = {
        .context = device->context, .kind = device->kind, .device = device};
    if (memory_is_managed(path->memory) && !halo_check_managed_memory(&site, error))
        return false;
    const double needed = 3.0 * (double)bytes; /* two buffers, and room for the driver */
    return needed <= device->ops->free_memory(device) ||
           error_set(error, "it needs %s of free memory on the GPU", bytes_text(needed).chars);
}

/* One cell of every page, which is enough to bring the page. */
static void write_pages(const struct rig *rig, double first)
{
    for (int64_t k = 0; k < rig->cells; k += PAGE_CELLS)
        rig->host[k] = first + (double)k;
}

static void expect_pages(const struct rig *rig, double first)
{
    for (int64_t k = 0; k < rig->cells; k += PAGE_CELLS)
        if (rig->host[k] != first + (double)k)
            fail("%s memory: what went to the device did not come back", rig->path->name);
}

static void run_kernel(const struct rig *rig, enum halo_way way)
{
    const struct pack call = {PACK_DOUBLES(rig->card),          .buffers = {rig->output},
                              .unpack = way == TO_DEVICE,       .box_count = 1,
                              .boxes = {{0, rig->cells, 0, 1}}, .offsets = {0, rig->cells}};
    rig->device->ops->pack(rig->device, rig->stream, &call);
}

static double timed_move(const struct rig *rig, enum halo_way way)
{
    struct device *device = rig->device;
    const size_t bytes = (size_t)rig->cells * sizeof(double);
    const double began = clock_seconds();
    if (rig->path->way == BY_OPENCL) {
        opencl_move(rig->opencl, rig->opencl_card, rig->host, bytes, way == TO_HOST);
        return clock_seconds() - began;
    }
    if (rig->path->way == BY_COPY)
        device->ops->copy(device, rig->stream,
                          way == TO_HOST ? copy_of(rig->host, rig->card, bytes)
                                         : copy_of(rig->card, rig->host, bytes));
    else if (rig->path->way == BY_PREFETCH)
        device->ops->prefetch(device, rig->stream, rig->host, bytes, way == TO_HOST);
    else if (rig->path->way == BY_THRUST)
        device->ops->vectors_assign(rig->vectors, way == TO_HOST);
    else
        run_kernel(rig, way);
    if (rig->path->way == BY_THRUST)
        device->ops->synchronize(device);
    else
        device->ops->stream_synchronize(device, rig->stream);
    return clock_seconds() - began;
}

/* Where there are two buffers, the host's is spoilt in between: that proves that the device has a
 * copy, and not a view. */
static void round_trip(const struct rig *rig, double value, double *to_device, double *to_host)
{
    write_pages(rig, value);
    *to_device = timed_move(rig, TO_DEVICE);
    if (rig->path->memory != MEMORY_MANAGED)
        write_pages(rig, -value);
    *to_host = timed_move(rig, TO_HOST);
    const double began = clock_seconds();
    expect_pages(rig, value);
    if (rig->path->way == BY_FAULT)
        *to_host += clock_seconds() - began;
}

/* Returns the seconds that the host's buffer took. */
static double rig_open(struct rig *rig)
{
    struct device *device = rig->device;
    rig->stream = device->ops->stream_create(device, false);
    const enum memory_kind memory = rig->path->memory;
    const size_t bytes = (size_t)rig->cells * sizeof(double);
    const double began = clock_seconds();
    if (memory != MEMORY_KINDS)
        rig->host = device->ops->allocate(device, memory, bytes);
    else
        rig->vectors = device->ops->vectors_create(&rig->host, (size_t)rig->cells);
    write_pages(rig, 1.0);
    const double seconds = clock_seconds() - began;

    rig->output = memory == MEMORY_MAPPED ? device->ops->kernel_view(device, rig->host) : rig->host;
    if (rig->path->way != BY_THRUST) {
        rig->card = device->ops->allocate(device, MEMORY_DEVICE, bytes);
    } else if (!rig->vectors) {
        rig->vectors = device->ops->vectors_create(&rig->host, (size_t)rig->cells);
        write_pages(rig, -1.0);
        (void)timed_move(rig, TO_HOST);
        expect_pages(rig, 1.0); /* so making the vector copied the values */
    }
    return seconds;
}

static void rig_close(struct rig *rig)
{
    struct device *device = rig->device;
    if (rig->vectors)
        device->ops->vectors_destroy(rig->vectors);
    else
        device->ops->release(device, MEMORY_DEVICE, rig->card);
    if (rig->path->memory != MEMORY_KINDS)
        device->ops->release(device, rig->path->memory, rig->host);
    device->ops->stream_destroy(device, rig->stream);
}

static double opencl_rig_open(struct rig *rig)
{
    const enum memory_kind memory = rig->path->memory;
    const size_t bytes = (size_t)rig->cells * sizeof(double);
    const double began = clock_seconds();
    if (memory != MEMORY_PINNED && posix_memalign(&rig->own, PAGE_CELLS * sizeof(double), bytes))
        fail("out of memory: cannot allocate %s", bytes_text((double)bytes).chars);
    if (memory != MEMORY_PAGEABLE)
        rig->opencl_host = opencl_buffer(
            rig->opencl, rig->own ? OPENCL_USE_HOST : OPENCL_ALLOC_HOST, bytes, rig->own);
    rig->host =
        memory == MEMORY_PAGEABLE ? rig->own : opencl_map(rig->opencl, rig->opencl_host, bytes);
    write_pages(rig, 1.0);
    const double seconds = clock_seconds() - began;
    rig->opencl_card = opencl_buffer(rig->opencl, OPENCL_DEVICE, bytes, NULL);
    return seconds;
}

static void opencl_rig_close(struct rig *rig)
{
    if (rig->opencl_host) {
        opencl_unmap(rig->opencl, rig->opencl_host, rig->host);
        opencl_release(rig->opencl, rig->opencl_host);
    }
    opencl_release(rig->opencl, rig->opencl_card);
    free(rig->own);
}

struct transfer_times transfer_time(const struct transfer_path *path, struct device *device,
                                    struct opencl *opencl, size_t bytes, int64_t repeat)
{
    struct rig rig = {.path = path,
                      .device = device,
                      .opencl = opencl,
                      .cells = (int64_t)(bytes / sizeof(double))};
    struct transfer_times times = {.allocate =
                                       (path->way == BY_OPENCL ? opencl_rig_open : rig_open)(&rig)};
    double *to_device = allocate(2 * (size_t)repeat, sizeof(double));
    double *to_host = to_device + repeat;
    for (int64_t k = -WARM_UP_REPEATS; k < repeat; k++)
        round_trip(&rig, 10.0 + (double)k, &to_device[max64(k, 0)], &to_host[max64(k, 0)]);
    times.to_device = spread_of(to_device, repeat);
    times.to_host = spread_of(to_host, repeat);
    free(to_device);
    (path->way == BY_OPENCL ? opencl_rig_close : rig_close)(&rig);
    return times;
}
