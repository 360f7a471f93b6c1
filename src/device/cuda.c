/* An NVIDIA GPU, through the CUDA runtime, version 12 or 13. */
#include "base/text.h"
#include "base/world.h"
#include "device/backends.h"
#include "kernels/cuda/kernels.h"

#include <stdio.h>
#include <stdlib.h>

/* Part of NVIDIA's toolkit, but a package of its own on conda-forge. */
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define HAVE_NVTX
#endif

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct card {
    struct device device;
    int multiprocessors, urgent_priority;
    size_t longest_pitch;
};

#define CUDA_CHECK(call) check((call), #call)

static void check(cudaError_t status, const char *call)
{
    if (status != cudaSuccess)
        fail("%s: %s", call, cudaGetErrorString(status));
}

static struct card *card_of(struct device *device)
{
    return (struct card *)device;
}

static void cuda_close(struct device *device)
{
    free(card_of(device));
}

static double cuda_free_memory(struct device *device)
{
    size_t available = 0;
    size_t total = 0;
    CUDA_CHECK(cudaMemGetInfo(&available, &total));
    return (double)available;
}

static void *cuda_allocate(struct device *device, enum memory_kind kind, size_t bytes)
{
    void *memory = NULL;
    cudaError_t status = kind == MEMORY_DEVICE ? cudaMalloc(&memory, bytes)
                         : kind == MEMORY_MANAGED
                             ? cudaMallocManaged(&memory, bytes, cudaMemAttachGlobal)
                             : cudaHostAlloc(&memory, bytes, cudaHostAllocDefault);
    static const char *const calls[] = {"cudaMalloc", "cudaMallocManaged", "cudaHostAlloc"};
    if (status != cudaSuccess)
        fail("%s of %s: %s", calls[kind], bytes_text((double)bytes).chars,
             cudaGetErrorString(status));
    return memory;
}

static void cuda_release(struct device *device, enum memory_kind kind, void *memory)
{
    if (kind == MEMORY_PINNED)
        CUDA_CHECK(cudaFreeHost(memory));
    else
        CUDA_CHECK(cudaFree(memory));
}

static struct stream *cuda_stream_create(struct device *device, bool urgent)
{
    cudaStream_t stream = NULL;
    CUDA_CHECK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking,
                                            urgent ? card_of(device)->urgent_priority : 0));
    return (struct stream *)stream;
}

static void cuda_stream_destroy(struct device *device, struct stream *stream)
{
    CUDA_CHECK(cudaStreamDestroy((cudaStream_t)stream));
}

static void cuda_stream_wait_event(struct device *device, struct stream *stream,
                                   struct event *event)
{
    CUDA_CHECK(cudaStreamWaitEvent((cudaStream_t)stream, (cudaEvent_t)event, 0));
}

static void cuda_stream_synchronize(struct device *device, struct stream *stream)
{
    CUDA_CHECK(cudaStreamSynchronize((cudaStream_t)stream));
}

static struct event *cuda_event_create(struct device *device)
{
    cudaEvent_t event = NULL;
    CUDA_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return (struct event *)event;
}

static void cuda_event_destroy(struct device *device, struct event *event)
{
    CUDA_CHECK(cudaEventDestroy((cudaEvent_t)event));
}

static void cuda_event_record(struct device *device, struct event *event, struct stream *stream)
{
    CUDA_CHECK(cudaEventRecord((cudaEvent_t)event, (cudaStream_t)stream));
}

static bool cuda_event_done(struct device *device, struct event *event)
{
    cudaError_t status = cudaEventQuery((cudaEvent_t)event);
    if (status == cudaErrorNotReady)
        return false;
    check(status, "cudaEventQuery");
    return true;
}

static void cuda_synchronize(struct device *device)
{
    CUDA_CHECK(cudaDeviceSynchronize());
}

static void cuda_clear(struct device *device, struct stream *stream, void *memory, size_t bytes)
{
    CUDA_CHECK(cudaMemsetAsync(memory, 0, bytes, (cudaStream_t)stream));
}

static void cuda_copy(struct device *device, struct stream *stream, struct copy copy)
{
    size_t longest = card_of(device)->longest_pitch;
    if (copy.rows > 1 && copy.to_pitch <= longest && copy.from_pitch <= longest) {
        CUDA_CHECK(cudaMemcpy2DAsync(copy.to, copy.to_pitch, copy.from, copy.from_pitch, copy.bytes,
                                     copy.rows, cudaMemcpyDefault, (cudaStream_t)stream));
        return;
    }
    for (size_t row = 0; row < copy.rows; row++)
        CUDA_CHECK(cudaMemcpyAsync((char *)copy.to + row * copy.to_pitch,
                                   (const char *)copy.from + row * copy.from_pitch, copy.bytes,
                                   cudaMemcpyDefault, (cudaStream_t)stream));
}

static void cuda_prefetch(struct device *device, struct stream *stream, void *managed, size_t bytes,
                          bool to_host)
{
#if CUDART_VERSION >= 13000
    struct cudaMemLocation place = {
        .type = to_host ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice,
        .id = to_host ? 0 : device->index,
    };
    CUDA_CHECK(cudaMemPrefetchAsync(managed, bytes, place, 0, (cudaStream_t)stream));
#else
    CUDA_CHECK(cudaMemPrefetchAsync(managed, bytes, to_host ? cudaCpuDeviceId : device->index,
                                    (cudaStream_t)stream));
#endif
}

static void cuda_run_pack(struct device *device, struct stream *stream, const struct pack *call)
{
    CUDA_CHECK(cuda_pack(call, (cudaStream_t)stream));
}

static void cuda_run_sweep(struct device *device, struct stream *stream, const struct sweep *call)
{
    if (call->reference)
        CUDA_CHECK(cuda_sweep_reference(call, (cudaStream_t)stream));
    else
        CUDA_CHECK(cuda_sweep_tuned(call, card_of(device)->multiprocessors, (cudaStream_t)stream));
}

#ifdef HAVE_NVTX
/* Both calls fail harmlessly when no profiler is attached. */
static void cuda_range(const char *name)
{
    (void)(name ? nvtxRangePushA(name) : nvtxRangePop());
}
#endif

static const struct device_ops cuda_ops = {
    .close = cuda_close,
    .free_memory = cuda_free_memory,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .stream_create = cuda_stream_create,
    .stream_destroy = cuda_stream_destroy,
    .stream_wait_event = cuda_stream_wait_event,
    .stream_synchronize = cuda_stream_synchronize,
    .event_create = cuda_event_create,
    .event_destroy = cuda_event_destroy,
    .event_record = cuda_event_record,
    .event_done = cuda_event_done,
    .synchronize = cuda_synchronize,
    .clear = cuda_clear,
    .copy = cuda_copy,
    .prefetch = cuda_prefetch,
    .pack = cuda_run_pack,
    .sweep = cuda_run_sweep,
#ifdef HAVE_NVTX
    .range = cuda_range,
#endif
};

static bool worked(cudaError_t status, const char *what, struct error *error)
{
    return status == cudaSuccess || error_set(error, "%s (%s)", what, cudaGetErrorString(status));
}

static bool choose_card(struct device *device, struct error *error)
{
    int driver = 0;
    if (!worked(cudaDriverGetVersion(&driver), "cannot reach the NVIDIA driver", error))
        return false;
    if (driver == 0)
        return error_set(error, "no NVIDIA driver is installed");
    if (!worked(cudaGetDeviceCount(&device->visible), "no GPU can be used", error))
        return false;
    if (device->visible == 0)
        return error_set(error, "no GPU is visible");
    device->index = world_node_rank() % device->visible;
    return worked(cudaSetDevice(device->index), "cannot open the GPU", error) &&
           worked(cuda_kernels_load(), "this build has no code for the GPU; see --with-gpu-arch",
                  error);
}

struct device *cuda_open(struct error *error)
{
    struct device device = {.ops = &cuda_ops, .kind = DEVICE_CUDA};
    if (!choose_card(&device, error))
        return NULL;

    struct cudaDeviceProp properties;
    CUDA_CHECK(cudaGetDeviceProperties(&properties, device.index));
    snprintf(device.name, sizeof device.name, "%s", properties.name);
    for (size_t k = 0; k < sizeof properties.uuid.bytes; k++)
        snprintf(device.identity + 2 * k, 3, "%02x", (unsigned char)properties.uuid.bytes[k]);
    device.concurrent_managed = properties.concurrentManagedAccess;

    struct card *card = allocate(1, sizeof *card);
    *card = (struct card){device, properties.multiProcessorCount, 0, properties.memPitch};
    int least_priority = 0;
    CUDA_CHECK(cudaDeviceGetStreamPriorityRange(&least_priority, &card->urgent_priority));
    return &card->device;
}

struct sweep_shape cuda_shape(enum stencil_form form, bool forced)
{
    return cuda_sweep_shape(form, forced);
}

int device_cuda_version(void)
{
    return CUDART_VERSION;
}
