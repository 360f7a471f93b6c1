#include "compare/table.h"

#include "base/world.h"
#include "compare/verdict.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static void print_lines(const char *before, const char *lines, const char *after)
{
    for (const char *at = lines; at && *at; at = next_line(at))
        printf("%s%.*s%s", before, (int)strcspn(at, "\n"), at, after);
}

void table_print_machine(const struct machine *machine)
{
    if (world_rank() != 0)
        return;
    printf("device   %s", device_names[machine->kind]);
    print_lines(" (", machine->cards.chars, ")");
    if (*machine->driver.chars)
        printf(", driver %s", machine->driver.chars);
    if (machine->kind == DEVICE_CUDA)
        printf(", CUDA %s", device_cuda_version().chars);
    printf("\nranks    %d on %d node%s", world_size(), world_nodes(),
           world_nodes() == 1 ? "" : "s");
    if (machine->gpus)
        printf(" and %" PRId64 " GPU%s", machine->gpus, machine->gpus == 1 ? "" : "s");
    printf(", with %s\n", world_mpi_name().chars);
    fflush(stdout);
}

static struct label title_of(const struct trial *trial)
{
    return trial->tuned ? label_format("auto: %s", trial->how.mode->name)
                        : label_format("%s", trial->name);
}

static void print_headline(const struct trial *trial, const struct trial *fastest)
{
    const struct spread time = trial->whole;
    const double hidden = verdict_hidden(trial);
    printf("%-21s %5" PRId64 " %10.4g %20s %7.2f %6s %10s  %s\n", title_of(trial).chars,
           trial->how.depth, 1e6 * time.median,
           label_format("(%.4g to %.4g)", 1e6 * time.min, 1e6 * time.max).chars,
           time.median / fastest->whole.median,
           isnan(hidden) ? "-" : label_format("%.0f%%", 100.0 * hidden).chars,
           bytes_text(trial->bytes_per_step).chars,
           *trial->checksum.chars ? trial->checksum.chars : "not finite");
}

static void print_phases(const struct contest *contest)
{
    printf("\nPhases, in microseconds a step: the mean over ranks. They overlap.\n%-21s %5s",
           "mode", "depth");
    for (int phase = 0; phase < PHASES; phase++)
        printf(" %9s", phase_names[phase]);
    for (const struct trial *t = contest->trials; t < contest->trials + contest->count; t++) {
        if (!trial_ran(t))
            continue;
        printf("\n%-21s %5" PRId64, title_of(t).chars, t->how.depth);
        for (int phase = 0; phase < PHASES; phase++)
            printf(" %9.2f", 1e6 * t->phases[phase].mean);
    }
    printf("\n");
}

void table_print_contest(const struct contest *contest)
{
    const struct trial *fastest = verdict_fastest(contest, NULL);
    if (world_rank() != 0)
        return;
    printf("\nTiles of %" PRId64 " x %" PRId64 " cells", contest->tile[AXIS_X],
           contest->tile[AXIS_Y]);
    if (fastest)
        printf(" in the layout %" PRId64 "x%" PRId64 ", %" PRId64
               " steps\n%-21s %5s %10s %20s %7s %6s %10s  %s",
               contest->layout[AXIS_X], contest->layout[AXIS_Y], contest->steps, "mode", "depth",
               "us/step", "(range)", "x best", "hidden", "sent/step", "checksum");
    printf("\n");
    for (const struct trial *t = contest->trials; t < contest->trials + contest->count; t++)
        if (fastest && trial_ran(t))
            print_headline(t, fastest);
        else if (t == contest->trials || t[-1].name != t->name || trial_ran(t - 1))
            printf("%-21s unavailable: %s\n", t->name, t->reason);
    if (fastest)
        print_phases(contest);
    fflush(stdout);
}

void table_print_end(const struct machine *machine, const char *folder, const char *stem,
                     const char *verdict)
{
    if (world_rank() != 0)
        return;
    printf("\nresults  %s/%s.json and %s.csv\n", folder, stem, stem);
    print_lines("warning: ", machine->warnings.chars, "\n");
    printf("%s%s", *verdict ? "\n" : "", verdict);
    fflush(stdout);
}
