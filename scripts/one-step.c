/* The yardstick for the CPU kernels: the loop that one would write first, one step per pass over a
 * periodic square grid, on one core. It prints its cell updates per second.
 *
 *   cc -O3 -march=native scripts/one-step.c -o one-step
 *   ./one-step uniform 6144 20
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define MOST_SIDE 100000

/* With one ghost cell all round, and on huge pages, as halocline's arrays are. */
static double *new_field(long n, double least, double spread)
{
    static size_t made;
    const size_t cells = (size_t)(n + 2) * (size_t)(n + 2);
    const size_t stagger = 72 * made++; /* or one cell of every field would share a cache set */
    const size_t bytes = ((cells + stagger) * sizeof(double) / HUGE_PAGE + 1) * HUGE_PAGE;
    double *field = aligned_alloc(HUGE_PAGE, bytes);
    if (!field) {
        fprintf(stderr, "one-step: out of memory\n");
        exit(1);
    }
#ifdef MADV_HUGEPAGE
    (void)madvise(field, bytes, MADV_HUGEPAGE);
#endif
    field += stagger;
    for (size_t k = 0; k < cells; k++)
        field[k] = least + spread * (double)(k % 101) / 101.0;
    return field;
}

static void wrap(long n, double *u)
{
    const long pitch = n + 2;
    for (long j = 1; j <= n; j++) {
        u[j * pitch] = u[j * pitch + n];
        u[j * pitch + n + 1] = u[j * pitch + 1];
    }
    memcpy(u, u + n * pitch, (size_t)pitch * sizeof *u);
    memcpy(u + (n + 1) * pitch, u + pitch, (size_t)pitch * sizeof *u);
}

static void step_uniform(long n, const double *restrict u, double *restrict next)
{
    const long pitch = n + 2;
    for (long j = 1; j <= n; j++)
        for (long k = j * pitch + 1; k <= j * pitch + n; k++)
            next[k] = 0.2 * u[k] + 0.2 * (u[k - 1] + u[k + 1] + u[k - pitch] + u[k + pitch]);
}

static void step_varying(long n, const double *restrict u, double *restrict next,
                         const double *west, const double *south, const double *gain)
{
    const long pitch = n + 2;
    for (long j = 1; j <= n; j++)
        for (long k = j * pitch + 1; k <= j * pitch + n; k++) {
            const double along_x = west[k] * (u[k - 1] - u[k]) + west[k + 1] * (u[k + 1] - u[k]);
            const double along_y =
                south[k] * (u[k - pitch] - u[k]) + south[k + pitch] * (u[k + pitch] - u[k]);
            next[k] = u[k] + gain[k] * (along_x + along_y);
        }
}

static double seconds(void)
{
    struct timespec now;
    if (clock_gettime(CLOCK_MONOTONIC, &now) != 0) {
        perror("one-step: clock_gettime");
        exit(1);
    }
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* 0 unless the text is a whole number from 1 to MOST_SIDE. */
static long count_from(const char *text)
{
    char *end = NULL;
    const long count = strtol(text, &end, 10);
    return *end || count < 1 || count > MOST_SIDE ? 0 : count;
}

int main(int argc, char **argv)
{
    const long n = argc == 4 ? count_from(argv[2]) : 0, steps = n ? count_from(argv[3]) : 0;
    const int varying = steps && strcmp(argv[1], "varying") == 0;
    if (!steps || (!varying && strcmp(argv[1], "uniform") != 0)) {
        fprintf(stderr, "usage: one-step uniform|varying SIDE STEPS (each from 1 to %d)\n",
                MOST_SIDE);
        return 2;
    }
    double *u[] = {new_field(n, 1.0, 1.0), new_field(n, 1.0, 1.0)};
    const double *west = varying ? new_field(n, 0.5, 0.5) : NULL;
    const double *south = varying ? new_field(n, 0.5, 0.5) : NULL;
    const double *gain = varying ? new_field(n, 0.1, 0.1) : NULL;

    const double start = seconds();
    for (long step = 0; step < steps; step++) {
        wrap(n, u[step % 2]);
        if (varying)
            step_varying(n, u[step % 2], u[1 - step % 2], west, south, gain);
        else
            step_uniform(n, u[step % 2], u[1 - step % 2]);
    }
    const double elapsed = seconds() - start;

    /* Using the result keeps the compiler from dropping the work. */
    const double middle = u[steps % 2][(n + 1) / 2 * (n + 3)];
    if (!(middle >= 0.99 && middle <= 2.01)) {
        fprintf(stderr, "one-step: the result, %g, left the range of the start\n", middle);
        return 1;
    }
    printf("%.4g\n", (double)n * (double)n * (double)steps / elapsed);
    return 0;
}
