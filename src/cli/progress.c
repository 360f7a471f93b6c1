#include "cli/progress.h"

#include "core/context.h"
#include "core/text.h"
#include "system/system.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BAR_WIDTH 24

/* mpirun gives its ranks a pseudo-terminal even when its own output is a log. Where it is this
 * process's parent, its output is what counts; an unknown launcher is taken for a log. */
static bool output_is_terminal(void)
{
    if (!isatty(STDOUT_FILENO))
        return false;
    if (!getenv("OMPI_COMM_WORLD_SIZE"))
        return true;
    char target[64] = "";
    struct label link = label_format("/proc/%ld/fd/1", (long)getppid());
    return readlink(link.chars, target, sizeof target - 1) > 0 &&
           (strncmp(target, "/dev/pts/", 9) == 0 || strncmp(target, "/dev/tty", 8) == 0);
}

struct progress progress_start(const struct context *context, bool quiet, int64_t first,
                               int64_t last, double dt)
{
    const double now = clock_seconds();
    return (struct progress){
        quiet || context->rank != 0, output_is_terminal(), first, last, dt, now, now};
}

void progress_show(struct progress *p, int64_t step, double part)
{
    const double now = clock_seconds();
    const bool done = step == p->last;
    /* A log gets a line every few seconds at first, and every ten minutes in a long run. */
    const double pause = p->bar ? 0.1 : fmin(fmax(0.1 * (now - p->started), 5.0), 600.0);
    const double taken = (double)(step - p->first) + part;
    if (p->silent || taken == 0.0 || (!done && now - p->shown < pause))
        return;
    p->shown = now;

    const double share = ((double)step + part) / (double)p->last;
    const double left = (now - p->started) * ((double)(p->last - step) - part) / taken;
    if (p->bar) {
        printf("\r[");
        for (int k = 0; k < BAR_WIDTH; k++)
            putchar(k < (int)(share * BAR_WIDTH) ? '#' : '.');
        printf("] ");
    }
    printf("%3d%%  %s %" PRId64, (int)(100.0 * share), isnan(p->dt) ? "map" : "step", step);
    if (!isnan(p->dt))
        printf(", at %s", duration_text((double)step * p->dt).chars);
    if (!done)
        printf(", %s left", duration_text(ceil(left)).chars);
    printf("%s%s", p->bar ? "\033[K" : "", p->bar && !done ? "" : "\n");
    fflush(stdout);
}

void progress_end(const struct progress *p, int64_t step)
{
    if (p->silent || !p->bar || step == p->last)
        return;
    printf("\n");
    fflush(stdout);
}
