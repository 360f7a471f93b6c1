/* Several steps per pass on the host. The boxes are cut into strips that fit a core's cache, and
 * the threads share them out. Strips overlap by the number of steps, so none waits for another. */
#include "core/error.h"
#include "core/threads.h"
#include "kernels/cpu/strip.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

/* How a box is cut: into blocks of `frame`, which is the box widened to start on a cache line. */
struct cut {
    struct box frame;
    int64_t width, height, strips;
};

enum cpu_vectors cpu_best_vectors(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return __builtin_cpu_supports("avx512f") ? CPU_AVX512 : CPU_AVX2;
#endif
    return CPU_PORTABLE;
}

static pthread_key_t memory_key;
static bool has_key;

static void create_key(void)
{
    has_key = pthread_key_create(&memory_key, free) == 0;
}

/* Kept for the thread's life: fresh pages would cost more than a pass over a small tile. NULL if
 * there is no memory. */
static struct strip_memory *thread_memory(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const size_t alignment = _Alignof(struct strip_memory);
    if (pthread_once(&once, create_key) != 0 || !has_key)
        return NULL;
    char *bytes = pthread_getspecific(memory_key);
    if (!bytes) {
        bytes = calloc(1, sizeof(struct strip_memory) + alignment);
        if (!bytes || pthread_setspecific(memory_key, bytes) != 0) {
            free(bytes);
            return NULL;
        }
    }
    return (struct strip_memory *)(bytes + -(uintptr_t)bytes % alignment);
}

/* Whether no face is shut that a strip needs. Without a mask, only those on walls are. */
static bool is_wide_open(const struct sweep *call, struct box box)
{
    const struct stencil *s = &call->stencil;
    if (s->form != STENCIL_ROWS || s->faces_pitch != 0)
        return false;
    const struct box read = box_grow(box, call->steps);
    for (int64_t i = read.x0 + 1; i < read.x1; i++)
        if (s->faces[i] != (WEST_FACE_OPEN | SOUTH_FACE_OPEN))
            return false;
    return true;
}

static bool run_strip(const struct sweep *call, struct box box, enum cpu_vectors vectors,
                      const struct poll *poll)
{
    static void (*const kernels[])(const struct sweep *, struct box, struct strip_memory *) = {
        [CPU_PORTABLE] = cpu_strip_portable,
#ifdef __x86_64__
        [CPU_AVX2] = cpu_strip_avx2,
        [CPU_AVX512] = cpu_strip_avx512,
#endif
    };
    struct strip_memory *memory = thread_memory();
    if (!memory)
        return false;
    memory->poll = thread_index() == 0 ? poll : NULL;
    /* The form `cells` has the same arithmetic, and need not spell out a row's faces. */
    struct sweep own = *call;
    if (is_wide_open(call, box))
        own.stencil.form = STENCIL_CELLS;
    kernels[vectors](&own, box, memory);
    return true;
}

/* Shorter strips keep more threads busy, but each costs as much as about `steps` more rows. */
static int64_t best_height(int64_t rows, int64_t across, int steps)
{
    const int64_t threads = thread_count();
    int64_t best = rows, least_time = INT64_MAX;
    for (int64_t bands = 1; bands <= threads; bands++) {
        const int64_t height = ceil_div(rows, bands);
        const int64_t time = ceil_div(across * bands, threads) * (height + steps + BLOCK_ROWS);
        if (time < least_time) {
            least_time = time;
            best = height;
        }
    }
    return best;
}

static struct cut cut_box(const struct sweep *call, struct box box)
{
    struct cut cut = {.frame = {line_start(box.x0), box.x1, box.y0, box.y1}};
    if (box_is_empty(box))
        return cut;
    const int64_t overlap = 2 * round_up(call->steps, LINE_CELLS);
    const int64_t across = ceil_div(box_width(cut.frame), WINDOW_MOST - overlap);
    cut.width = round_up(ceil_div(box_width(cut.frame), across) + overlap, WINDOW_UNIT) - overlap;

    cut.height = best_height(box_height(box), across, call->steps);
    cut.strips = box_blocks(cut.frame, cut.width, cut.height);
    return cut;
}

void cpu_sweep_tuned(const struct sweep *call, enum cpu_vectors vectors, const struct poll *poll)
{
    struct cut cuts[SWEEP_MAX_BOXES];
    int64_t strips = 0, cells = 0;
    for (int b = 0; b < call->box_count; b++) {
        cuts[b] = cut_box(call, call->boxes[b]);
        strips += cuts[b].strips;
        cells += box_cells(call->boxes[b]);
    }
    bool ok = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : ok) if (strips > 1 && cells > 4096)
    for (int64_t k = 0; k < strips; k++) {
        int b = 0;
        int64_t index = k;
        while (index >= cuts[b].strips)
            index -= cuts[b++].strips;
        const struct box block = box_block(cuts[b].frame, cuts[b].width, cuts[b].height, index);
        ok = run_strip(call, box_overlap(block, call->boxes[b]), vectors, poll) && ok;
    }
    if (!ok)
        fail("out of memory: cannot allocate a thread's strip");
}
