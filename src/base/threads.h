/* OpenMP, for builds with and without it. No result depends on the number of threads. */
#ifndef HALOCLINE_BASE_THREADS_H
#define HALOCLINE_BASE_THREADS_H

#include <stdbool.h>

#ifdef _OPENMP
#include <omp.h>
#include <stdlib.h>

/* Sets the number of threads to `fair_share`, unless the user has chosen one, and returns it. */
static inline int threads_choose(int fair_share)
{
    if (!getenv("OMP_NUM_THREADS"))
        omp_set_num_threads(fair_share);
    return omp_get_max_threads();
}

static inline int thread_count(void)
{
    return omp_get_max_threads();
}

static inline int thread_index(void)
{
    return omp_get_thread_num();
}
#else
static inline int threads_choose(int fair_share)
{
    (void)fair_share;
    return 1;
}

static inline int thread_count(void)
{
    return 1;
}

static inline int thread_index(void)
{
    return 0;
}
#endif

static inline bool thread_is_main(void)
{
    return thread_index() == 0;
}

#endif
