#include "device/cuda_streams.h"

#include "device/cuda_memory.h"
#include "system/loader.h"

#include <cuda.h>
#include <pthread.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct stream *cuda_stream_create(struct device *device, bool urgent)
{
    cudaStream_t stream = NULL;
    int least = 0;
    int greatest = 0;
    CUDA_CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    CUDA_CHECK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent ? greatest : 0));
    return (struct stream *)stream;
}

void cuda_stream_destroy(struct device *device, struct stream *stream)
{
    CUDA_CHECK(cudaStreamDestroy((cudaStream_t)stream));
}

void cuda_stream_wait_event(struct device *device, struct stream *stream, struct event *event)
{
    CUDA_CHECK(cudaStreamWaitEvent((cudaStream_t)stream, (cudaEvent_t)event, 0));
}

void cuda_stream_synchronize(struct device *device, struct stream *stream)
{
    CUDA_CHECK(cudaStreamSynchronize((cudaStream_t)stream));
}

struct event *cuda_event_create(struct device *device)
{
    cudaEvent_t event = NULL;
    CUDA_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return (struct event *)event;
}

void cuda_event_destroy(struct device *device, struct event *event)
{
    CUDA_CHECK(cudaEventDestroy((cudaEvent_t)event));
}

void cuda_event_record(struct device *device, struct event *event, struct stream *stream)
{
    CUDA_CHECK(cudaEventRecord((cudaEvent_t)event, (cudaStream_t)stream));
}

bool cuda_event_done(struct device *device, struct event *event)
{
    cudaError_t status = cudaEventQuery((cudaEvent_t)event);
    if (status == cudaErrorNotReady)
        return false;
    cuda_check(status, "cudaEventQuery");
    return true;
}

struct event *cuda_timer_create(struct device *device)
{
    cudaEvent_t event = NULL;
    CUDA_CHECK(cudaEventCreate(&event));
    return (struct event *)event;
}

double cuda_seconds_between(struct device *device, struct event *first, struct event *last)
{
    float milliseconds = 0.0F;
    CUDA_CHECK(cudaEventElapsedTime(&milliseconds, (cudaEvent_t)first, (cudaEvent_t)last));
    return 1e-3 * milliseconds;
}

/* The runtime has no stream memory operations, and the driver is not linked. */
static struct {
    LOADER_MEMBER(CUresult, batch, CUstream, unsigned, CUstreamBatchMemOpParams *, unsigned)
    bool loaded;
    struct error why_not;
} driver;

static void load_driver(void)
{
    const struct loader_symbol symbol = {"cuStreamBatchMemOp_v2", (void *)&driver.batch};
    driver.loaded = loader_open("libcuda.so.1", &symbol, 1, &driver.why_not);
}

static void queue_batch(struct stream *stream, CUstreamBatchMemOpParams *each, int count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pthread_once(&once, load_driver) != 0 || !driver.loaded)
        fail("cannot load the driver's stream memory operations: %s", driver.why_not.message);
    const CUresult status = driver.batch((CUstream)stream, (unsigned)count, each, 0);
    cuda_check((cudaError_t)status, "cuStreamBatchMemOp"); /* their codes agree */
}

void cuda_stream_set_flags(struct device *device, struct stream *stream, const struct flags *flags)
{
    CUstreamBatchMemOpParams each[COUNT_OF(flags->words)] = {0};
    for (int k = 0; k < flags->count; k++) {
        each[k].writeValue.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32;
        each[k].writeValue.address = (CUdeviceptr)flags->words[k];
        each[k].writeValue.value = flags->value;
    }
    queue_batch(stream, each, flags->count);
}

void cuda_stream_wait_flags(struct device *device, struct stream *stream, const struct flags *flags)
{
    CUstreamBatchMemOpParams each[COUNT_OF(flags->words)] = {0};
    for (int k = 0; k < flags->count; k++) {
        each[k].waitValue.operation = CU_STREAM_MEM_OP_WAIT_VALUE_32;
        each[k].waitValue.address = (CUdeviceptr)flags->words[k];
        each[k].waitValue.value = flags->value;
        each[k].waitValue.flags = CU_STREAM_WAIT_VALUE_EQ;
    }
    queue_batch(stream, each, flags->count);
}

void cuda_capture_begin(struct device *device, struct stream *stream)
{
    CUDA_CHECK(cudaStreamBeginCapture((cudaStream_t)stream, cudaStreamCaptureModeThreadLocal));
}

struct graph *cuda_capture_end(struct device *device, struct stream *stream)
{
    cudaGraph_t captured = NULL;
    cudaGraphExec_t graph = NULL;
    CUDA_CHECK(cudaStreamEndCapture((cudaStream_t)stream, &captured));
    CUDA_CHECK(
        cudaGraphInstantiateWithFlags(&graph, captured, cudaGraphInstantiateFlagUseNodePriority));
    CUDA_CHECK(cudaGraphDestroy(captured));
    CUDA_CHECK(cudaGraphUpload(graph, (cudaStream_t)stream));
    return (struct graph *)graph;
}

void cuda_graph_launch(struct device *device, struct stream *stream, struct graph *graph)
{
    CUDA_CHECK(cudaGraphLaunch((cudaGraphExec_t)graph, (cudaStream_t)stream));
}

void cuda_graph_destroy(struct device *device, struct graph *graph)
{
    CUDA_CHECK(cudaGraphExecDestroy((cudaGraphExec_t)graph));
}
