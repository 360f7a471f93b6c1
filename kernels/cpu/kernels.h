/* The kernels for the host. They return when the work is done. */
#ifndef HALOCLINE_KERNELS_CPU_KERNELS_H
#define HALOCLINE_KERNELS_CPU_KERNELS_H

#include "kernels/calls.h"
#include "kernels/fields.h"
#include "kernels/rows.h"

#define CPU_PASS_STEPS 32

/* A portable x86-64 build compiles the reference kernel for each of these instruction sets, and the
 * loader picks one. Without FMA instructions fma() is slow, but gives the same bits. */
#if defined(HAVE_TARGET_CLONES) && !defined(__FMA__)
#define FOR_EACH_CPU __attribute__((target_clones("avx512f", "fma", "default")))
#else
#define FOR_EACH_CPU
#endif

/* The instruction sets of the tuned kernel. Each runs wherever a later one does. */
enum cpu_vectors { CPU_PORTABLE, CPU_AVX2, CPU_AVX512 };

enum cpu_vectors cpu_best_vectors(void);

/* Each sweep may be given NULL for its poll. */
void cpu_sweep_reference(const struct sweep *call, const struct poll *poll);
/* `vectors` is at most cpu_best_vectors(). */
void cpu_sweep_tuned(const struct sweep *call, enum cpu_vectors vectors, const struct poll *poll);
void cpu_masked_copy(const struct masked_copy *call);
void cpu_pack(const struct pack *call);
void cpu_rows(const struct rows *call);
void cpu_fields(const struct field_call *call);

static inline void cpu_sweep(const struct sweep *call, const struct poll *poll)
{
    if (call->reference)
        cpu_sweep_reference(call, poll);
    else
        cpu_sweep_tuned(call, cpu_best_vectors(), poll);
}

#endif
