/* The two time-blocked kernels that tuned.cu chooses between. Private to this folder. */
#ifndef HALOCLINE_KERNELS_CUDA_TUNED_H
#define HALOCLINE_KERNELS_CUDA_TUNED_H

#include "kernels/calls.h"

#include <cuda_runtime_api.h>

/* A multiprocessor runs this many warps side by side. */
constexpr int WARPS_AT_ONCE = 4;

inline sweep_kind kind_of(const sweep &call)
{
    return {call.stencil.form, call.stencil.forced, call.recurrence.base != nullptr};
}

int strips_steps(sweep_kind kind); /* the most in a pass */
int strips_width(sweep_kind kind); /* the columns that one stores */
cudaError_t strips_sweep(const sweep *call, int multiprocessors, cudaStream_t stream);

constexpr int NARROWEST_PATCH = 64; /* columns, with its margins */
cudaError_t patches_sweep(const sweep *call, int multiprocessors, cudaStream_t stream);

#endif
