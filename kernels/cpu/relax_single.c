#include "kernels/rows.h"

typedef float real;
typedef struct single_arrays arrays;
#define ARRAYS_OF(level) (level).single
#define FMA fmaf
#define ABS fabsf
#define DOT dot_of_singles
#include "kernels/cpu/relax.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

/* Far from a source, a row's solution decays through the denormals, which are slow on x86. */
void cpu_relax_single(const struct rows *call, int64_t first, int rows)
{
    /* The pointer keeps the arithmetic from being inlined, and then moved past the change of mode.
     */
    void (*volatile relax)(const struct rows *, int64_t, int) = relax_rows;
#ifdef __SSE__
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON);
    relax(call, first, rows);
    _mm_setcsr(mode);
#else
    relax(call, first, rows);
#endif
}
