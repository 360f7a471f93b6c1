#include "device/cuda_memory.h"

#include "core/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* The driver shares and migrates memory in blocks of up to this size. Two buffers in one block
 * would be opened together, or fight over where it lives. */
#define DRIVER_BLOCK ((int64_t)2 << 20)

_Static_assert(sizeof(cudaIpcMemHandle_t) <= sizeof(struct memory_handle), "it must fit");

void cuda_check(cudaError_t status, const char *call)
{
    if (status != cudaSuccess)
        fail("%s: %s", call, cudaGetErrorString(status));
}

bool cuda_worked(cudaError_t status, const char *what, struct error *error)
{
    if (status == cudaSuccess)
        return true;
    (void)cudaGetLastError(); /* or the next launch would report it as its own */
    return error_set(error, "%s (%s)", what, cudaGetErrorString(status));
}

/* CUDA 13 names a place by a struct, where 12 takes a number. */
#if CUDART_VERSION >= 13000
static struct cudaMemLocation place(const struct device *device, bool host)
{
    return (struct cudaMemLocation){
        .type = host ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice,
        .id = host ? 0 : device->index,
    };
}
#define PREFETCH(memory, bytes, to, stream) cudaMemPrefetchAsync(memory, bytes, to, 0, stream)
#else
static int place(const struct device *device, bool host)
{
    return host ? cudaCpuDeviceId : device->index;
}
#define PREFETCH cudaMemPrefetchAsync
#endif

double cuda_free_memory(struct device *device)
{
    size_t available = 0;
    size_t total = 0;
    CUDA_CHECK(cudaMemGetInfo(&available, &total));
    return (double)available;
}

/* In whole pages of its own, since a page cannot be registered twice. */
static cudaError_t allocate_own(void **memory, size_t bytes, bool registered)
{
    const int64_t page = sysconf(_SC_PAGESIZE);
    const size_t whole = (size_t)round_up((int64_t)bytes, page);
    if (posix_memalign(memory, (size_t)page, whole) != 0)
        return cudaErrorMemoryAllocation;
    return registered ? cudaHostRegister(*memory, whole, cudaHostRegisterDefault) : cudaSuccess;
}

static cudaError_t allocate_kind(void **memory, enum memory_kind kind, size_t bytes)
{
    const size_t blocks = (size_t)round_up((int64_t)bytes, DRIVER_BLOCK);
    if (memory_is_on_card(kind))
        return cudaMalloc(memory, kind == MEMORY_SHARED ? blocks : bytes);
    if (memory_is_managed(kind))
        return cudaMallocManaged(memory, blocks, cudaMemAttachGlobal);
    if (kind == MEMORY_PINNED || kind == MEMORY_MAPPED)
        return cudaHostAlloc(memory, bytes,
                             kind == MEMORY_MAPPED ? cudaHostAllocMapped : cudaHostAllocDefault);
    return allocate_own(memory, bytes, kind == MEMORY_REGISTERED);
}

void *cuda_allocate(struct device *device, enum memory_kind kind, size_t bytes)
{
    void *memory = NULL;
    const cudaError_t status = allocate_kind(&memory, kind, bytes);
    if (status != cudaSuccess)
        fail("cannot allocate %s of %s memory: %s", bytes_text((double)bytes).chars,
             memory_names[kind], cudaGetErrorString(status));
    if (kind == MEMORY_ADVISED) {
        CUDA_CHECK(
            cudaMemAdvise(memory, bytes, cudaMemAdviseSetPreferredLocation, place(device, true)));
        CUDA_CHECK(cudaMemAdvise(memory, bytes, cudaMemAdviseSetAccessedBy, place(device, false)));
        memset(memory, 0, bytes); /* pages exist, and are mapped, only once they are touched */
    }
    return memory;
}

void cuda_release(struct device *device, enum memory_kind kind, void *memory)
{
    if (kind == MEMORY_REGISTERED)
        CUDA_CHECK(cudaHostUnregister(memory));
    if (kind == MEMORY_REGISTERED || kind == MEMORY_PAGEABLE)
        free(memory);
    else if (kind == MEMORY_PINNED || kind == MEMORY_MAPPED)
        CUDA_CHECK(cudaFreeHost(memory));
    else
        CUDA_CHECK(cudaFree(memory));
}

bool cuda_lock(struct device *device, void *memory, size_t bytes, struct error *error)
{
    return cuda_worked(cudaHostRegister(memory, bytes, cudaHostRegisterMapped),
                       "cudaHostRegister failed", error);
}

void cuda_unlock(struct device *device, void *memory)
{
    CUDA_CHECK(cudaHostUnregister(memory));
}

void *cuda_kernel_view(struct device *device, void *mapped)
{
    void *view = NULL;
    CUDA_CHECK(cudaHostGetDevicePointer(&view, mapped, 0));
    return view;
}

void cuda_prefetch(struct device *device, struct stream *stream, void *managed, size_t bytes,
                   bool to_host)
{
    CUDA_CHECK(PREFETCH(managed, bytes, place(device, to_host), (cudaStream_t)stream));
}

bool cuda_share(struct device *device, void *shared, struct memory_handle *handle,
                struct error *error)
{
    cudaIpcMemHandle_t own;
    if (!cuda_worked(cudaIpcGetMemHandle(&own, shared), "cudaIpcGetMemHandle failed", error))
        return false;
    memcpy(handle->bytes, &own, sizeof own);
    return true;
}

void *cuda_open_shared(struct device *device, const struct memory_handle *handle,
                       struct error *error)
{
    cudaIpcMemHandle_t other;
    memcpy(&other, handle->bytes, sizeof other);
    void *memory = NULL;
    const cudaError_t status = cudaIpcOpenMemHandle(&memory, other, cudaIpcMemLazyEnablePeerAccess);
    return cuda_worked(status, "cudaIpcOpenMemHandle failed", error) ? memory : NULL;
}

void cuda_close_shared(struct device *device, void *opened)
{
    CUDA_CHECK(cudaIpcCloseMemHandle(opened));
}
