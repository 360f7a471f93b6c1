#include "kernels/rows.h"

typedef double real;
typedef struct level_arrays arrays;
#define ARRAYS_OF(level) (level)
#define FMA fma
#define ABS fabs
#define DOT dot_of_doubles
#include "kernels/cpu/relax.h"

void cpu_relax_double(const struct rows *call, int64_t first, int rows)
{
    relax_rows(call, first, rows);
}
