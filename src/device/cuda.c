/* An NVIDIA GPU, through the CUDA runtime, version 12 or 13. */
#include "core/text.h"
#include "device/backends.h"
#include "device/cuda_memory.h"
#include "device/cuda_streams.h"
#include "device/nccl.h"
#include "kernels/cuda/kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Part of NVIDIA's toolkit, but a package of its own on conda-forge. */
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define HAVE_NVTX
#endif

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct card {
    struct device device;
    int multiprocessors;
    size_t longest_pitch;
};

static struct card *card_of(struct device *device)
{
    return (struct card *)device;
}

static void cuda_close(struct device *device)
{
    nccl_disconnect(device);
    free(card_of(device));
}

static void cuda_select(struct device *device)
{
    CUDA_CHECK(cudaSetDevice(device->index));
}

static bool cuda_reaches(struct device *device, const void *memory)
{
    struct cudaPointerAttributes found;
    struct error ignored;
    return cuda_worked(cudaPointerGetAttributes(&found, memory), "no attributes", &ignored) &&
           found.devicePointer == memory &&
           (found.type != cudaMemoryTypeDevice || found.device == device->index);
}

static bool cuda_hides(struct device *device, const void *memory)
{
    struct cudaPointerAttributes found;
    struct error ignored;
    return cuda_worked(cudaPointerGetAttributes(&found, memory), "no attributes", &ignored) &&
           found.type == cudaMemoryTypeDevice;
}

static void write_identity(const struct cudaDeviceProp *properties, char identity[IDENTITY_BYTES])
{
    for (size_t k = 0; k < sizeof properties->uuid.bytes; k++)
        snprintf(identity + 2 * k, 3, "%02x", (unsigned char)properties->uuid.bytes[k]);
}

/* Asking for a card's properties takes no context on it. */
static void cuda_identify(const struct device *device, int index, char identity[IDENTITY_BYTES])
{
    struct cudaDeviceProp properties;
    struct error ignored;
    if (cuda_worked(cudaGetDeviceProperties(&properties, index), "no properties", &ignored))
        write_identity(&properties, identity);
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

static void cuda_run_masked_copy(struct device *device, struct stream *stream,
                                 const struct masked_copy *call)
{
    CUDA_CHECK(cuda_masked_copy(call, (cudaStream_t)stream));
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

static void cuda_run_rows(struct device *device, struct stream *stream, const struct rows *call)
{
    CUDA_CHECK(cuda_rows(call, (cudaStream_t)stream));
}

static void cuda_run_fields(struct device *device, struct stream *stream,
                            const struct field_call *call)
{
    CUDA_CHECK(cuda_fields(call, (cudaStream_t)stream));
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
    .select = cuda_select,
    .reaches = cuda_reaches,
    .hides = cuda_hides,
    .free_memory = cuda_free_memory,
    .identify = cuda_identify,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .kernel_view = cuda_kernel_view,
    .share = cuda_share,
    .open_shared = cuda_open_shared,
    .close_shared = cuda_close_shared,
    .lock = cuda_lock,
    .unlock = cuda_unlock,
    .nccl = &nccl_library,
    .stream_create = cuda_stream_create,
    .stream_destroy = cuda_stream_destroy,
    .stream_wait_event = cuda_stream_wait_event,
    .stream_synchronize = cuda_stream_synchronize,
    .stream_set_flags = cuda_stream_set_flags,
    .stream_wait_flags = cuda_stream_wait_flags,
    .capture_begin = cuda_capture_begin,
    .capture_end = cuda_capture_end,
    .graph_launch = cuda_graph_launch,
    .graph_destroy = cuda_graph_destroy,
    .event_create = cuda_event_create,
    .event_destroy = cuda_event_destroy,
    .event_record = cuda_event_record,
    .event_done = cuda_event_done,
    .timer_create = cuda_timer_create,
    .seconds_between = cuda_seconds_between,
    .synchronize = cuda_synchronize,
    .clear = cuda_clear,
    .copy = cuda_copy,
    .prefetch = cuda_prefetch,
    .masked_copy = cuda_run_masked_copy,
    .pack = cuda_run_pack,
    .sweep = cuda_run_sweep,
    .rows = cuda_run_rows,
    .fields = cuda_run_fields,
    .vectors_create = cuda_vectors_create,
    .vectors_assign = cuda_vectors_assign,
    .vectors_destroy = cuda_vectors_destroy,
#ifdef HAVE_NVTX
    .range = cuda_range,
#endif
};

/* The runtime knows only the CUDA version that the driver serves, so ask the kernel's module. */
static void find_driver_version(struct device *device)
{
    FILE *file = fopen("/proc/driver/nvidia/version", "r");
    if (!file)
        return;
    char word[sizeof device->driver];
    while (!*device->driver && fscanf(file, "%31s", word) == 1)
        if (strchr(word, '.') && strspn(word, "0123456789.") == strlen(word))
            memcpy(device->driver, word, sizeof word);
    (void)fclose(file);
}

static bool count_cards(int *visible, struct error *error)
{
    int driver = 0;
    if (!cuda_worked(cudaDriverGetVersion(&driver), "cannot reach the NVIDIA driver", error))
        return false;
    if (driver == 0)
        return error_set(error, "no NVIDIA driver is installed");
    return cuda_worked(cudaGetDeviceCount(visible), "no GPU can be used", error) &&
           (*visible > 0 || error_set(error, "no GPU is visible"));
}

/* From CUDA 12 on, cudaSetDevice also creates the card's context, which is what MPI looks for. */
void cuda_claim(int local_rank)
{
    int visible = 0;
    struct error ignored;
    if (count_cards(&visible, &ignored))
        (void)cuda_worked(cudaSetDevice(local_rank % visible), "cannot open the GPU", &ignored);
}

static bool choose_card(struct device *device, struct error *error)
{
    if (!count_cards(&device->visible, error))
        return false;
    device->index = device_pick_card(device->context, device->visible);
    return cuda_worked(cudaSetDevice(device->index), "cannot open the GPU", error) &&
           cuda_worked(cuda_kernels_load(),
                       "this build has no code for the GPU; see --with-gpu-arch", error);
}

struct device *cuda_open(const struct context *context, struct error *error)
{
    struct device device = {.ops = &cuda_ops, .context = context, .kind = DEVICE_CUDA};
    if (!choose_card(&device, error))
        return NULL;

    struct cudaDeviceProp properties;
    CUDA_CHECK(cudaGetDeviceProperties(&properties, device.index));
    snprintf(device.name, sizeof device.name, "%s", properties.name);
    write_identity(&properties, device.identity);
    snprintf(device.pci_address, sizeof device.pci_address, "%04hx:%02hhx:%02hhx.0",
             (unsigned short)properties.pciDomainID, (unsigned char)properties.pciBusID,
             (unsigned char)properties.pciDeviceID);
    device.concurrent_managed = properties.concurrentManagedAccess;
    find_driver_version(&device);

    struct card *card = allocate(1, sizeof *card);
    *card = (struct card){device, properties.multiProcessorCount, properties.memPitch};
    return &card->device;
}

struct sweep_shape cuda_shape(struct sweep_kind sweep, struct box tile)
{
    return cuda_sweep_shape(sweep, tile);
}

struct label device_cuda_version(void)
{
    return label_format("%d.%d", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}
