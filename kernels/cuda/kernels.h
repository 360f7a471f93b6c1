/* Launchers of the CUDA kernels. They return once the work is queued on the stream. */
#ifndef HALOCLINE_KERNELS_CUDA_KERNELS_H
#define HALOCLINE_KERNELS_CUDA_KERNELS_H

#include "kernels/calls.h"
#include "kernels/fields.h"
#include "kernels/rows.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Fails if this build has no code for the current card. */
cudaError_t cuda_kernels_load(void);

struct sweep_shape cuda_sweep_shape(struct sweep_kind sweep, struct box tile);
cudaError_t cuda_sweep_reference(const struct sweep *call, cudaStream_t stream);
cudaError_t cuda_sweep_tuned(const struct sweep *call, int multiprocessors, cudaStream_t stream);
cudaError_t cuda_rows(const struct rows *call, cudaStream_t stream);
cudaError_t cuda_fields(const struct field_call *call, cudaStream_t stream);
cudaError_t cuda_masked_copy(const struct masked_copy *call, cudaStream_t stream);
cudaError_t cuda_pack(const struct pack *call, cudaStream_t stream);

/* As in struct device_ops. These wait for their work, and end the run if it fails. */
struct vectors *cuda_vectors_create(double **host, size_t count);
void cuda_vectors_assign(struct vectors *vectors, bool to_host);
void cuda_vectors_destroy(struct vectors *vectors);

#ifdef __cplusplus
}
#endif

#endif
