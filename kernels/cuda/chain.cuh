/* Programmatic dependent launch: a kernel's blocks are set up while the kernel before it on the
 * stream still runs. That hides most of a launch, where kernels take only microseconds. */
#ifndef HALOCLINE_KERNELS_CUDA_CHAIN_CUH
#define HALOCLINE_KERNELS_CUDA_CHAIN_CUH

#include <cuda_runtime.h>

/* A chained kernel calls it before it touches what the kernel before may write or read, in every
 * thread. */
static __device__ __forceinline__ void await_earlier_kernels()
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
}

/* Once all blocks have called it, the next kernel's may take their places and begin to wait. */
static __device__ __forceinline__ void admit_next_kernel()
{
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

struct launch_shape {
    dim3 blocks, threads;
    size_t shared_bytes = 0;
};

/* Code that was compiled for an older card does not wait, so its launch is a plain one. Graphs can
 * hold a chained launch from CUDA 12.3 on. */
template <auto KERNEL, class... ARGUMENTS>
cudaError_t launch_kernel(launch_shape shape, cudaStream_t stream, bool may_chain,
                          const ARGUMENTS &...arguments)
{
    static cudaFuncAttributes code; /* a process uses one card */
    if (cudaError_t status = code.ptxVersion ? cudaSuccess : cudaFuncGetAttributes(&code, KERNEL))
        return status;
    cudaLaunchAttribute chained = {};
    chained.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    chained.val.programmaticStreamSerializationAllowed = 1;
    const unsigned count = may_chain && CUDART_VERSION >= 12030 && code.ptxVersion >= 90;
    const cudaLaunchConfig_t config = {shape.blocks, shape.threads, shape.shared_bytes,
                                       stream,       &chained,      count};
    return cudaLaunchKernelEx(&config, KERNEL, arguments...);
}

template <auto KERNEL, class... ARGUMENTS>
cudaError_t launch_chained(launch_shape shape, cudaStream_t stream, const ARGUMENTS &...arguments)
{
    return launch_kernel<KERNEL>(shape, stream, true, arguments...);
}

#endif
