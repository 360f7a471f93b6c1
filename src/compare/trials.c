/* Every trial takes its turn in every round: one to find its pace, one for its checksum and phases,
 * then the timed ones. Only those give the headline time, and they record no timed event.
 *
 * The trials share one set of arrays, so a comparison needs no more of a card than a run. It is
 * built anew when the next trial wants its fields in the other kind of memory. */
#include "compare/trials.h"

#include "base/world.h"
#include "compare/entries.h"
#include "run/tune.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SECONDS_PER_REPEAT 1.0
#define SECONDS_FOR_PACE 0.02
#define WARM_UP_CYCLES 2
#define PHASE_CYCLES 16
#define PART_SHARE 4 /* the parts alone take this many times fewer steps */

enum { ROUND_PACE = -2, ROUND_CHECK = -1 };

struct arena {
    struct contest *contest;
    struct plan *plan;
    const struct compare_request *request;
    struct state state;
    bool built;
    double *initial;
    double *samples; /* for each trial, part and repeat */
};

static double *samples_of(const struct arena *arena, const struct trial *trial,
                          enum step_parts parts)
{
    return arena->samples +
           ((trial - arena->contest->trials) * STEP_WHOLE + parts - 1) * arena->request->repeat;
}

static bool build(struct arena *arena, enum memory_kind memory, struct error *error)
{
    struct plan *plan = arena->plan;
    if (arena->built && plan->stepping.memory == memory)
        return true;
    if (arena->built)
        state_destroy(&arena->state);
    plan->stepping.memory = memory;
    plan->stepping.mode = halo_default_mode(plan->device_kind);
    plan->stepping.depth = 1;
    state_create(&arena->state, plan);
    arena->built = true;
    if (!state_start(&arena->state, NULL, 0, error))
        return false;
    memcpy(arena->initial, arena->state.host, (size_t)box_cells(plan->tile.cells) * sizeof(double));
    return true;
}

static void find_pace(struct arena *arena, struct trial *trial)
{
    struct state *state = &arena->state;
    if (trial->tuned)
        trial->how = tune(state, entries_auto_depths(trial, arena->plan, arena->request));
    if (arena->request->steps)
        return;
    state_change(state, trial->how);
    trial->whole.median = time_briefly(state, trial->how.depth, SECONDS_FOR_PACE);
}

/* A second for the average trial, in whole cycles of every depth if there are enough steps. */
static int64_t choose_steps(const struct contest *contest)
{
    double seconds = 0.0;
    int count = 0;
    for (int k = 0; k < contest->count; k++)
        if (trial_ran(&contest->trials[k])) {
            seconds += contest->trials[k].whole.median;
            count++;
        }
    const int64_t steps = (int64_t)ceil(SECONDS_PER_REPEAT * count / seconds);
    int64_t unit = 1;
    for (int k = 0; k < contest->count; k++) {
        const int64_t depth = trial_ran(&contest->trials[k]) ? contest->trials[k].how.depth : 1;
        int64_t multiple = unit;
        while (multiple % depth && multiple <= steps)
            multiple += unit;
        unit = multiple % depth ? max64(unit, depth) : multiple;
    }
    return round_up(steps, unit);
}

static void time_phases(struct arena *arena, struct trial *trial)
{
    const int64_t steps = min64(arena->contest->steps, PHASE_CYCLES * trial->how.depth);
    struct phase_clock clock = {.device = arena->plan->device};
    double seconds[PHASES];
    for (int pass = 0; pass < 2; pass++) { /* the first makes the events */
        world_barrier();
        const double bytes = state_rehearse(&arena->state, steps, STEP_WHOLE, &clock);
        trial->bytes_per_step = world_sum(bytes) / (double)steps;
        phase_clock_read(&clock, seconds);
    }
    phase_clock_free(&clock);
    for (int phase = 0; phase < PHASES; phase++) {
        const double own = seconds[phase] / (double)steps;
        struct over_ranks *all = &trial->phases[phase];
        *all = (struct over_ranks){.min = world_min(own)};
        all->max = world_max(own);
        all->mean = fmin(all->max, fmax(all->min, world_sum(own) / world_size()));
    }
}

static void check(struct arena *arena, struct trial *trial)
{
    struct state *state = &arena->state;
    const int64_t steps = arena->contest->steps;
    state_change(state, trial->how);
    state_upload(state, arena->initial);
    state_advance(state, steps);
    state->step = 0;
    state_copy_to_host(state);
    state_tally(state, world_threads());
    struct error not_finite;
    if (state_conclude(state, steps, &not_finite))
        trial->checksum = state->statistics.checksum;

    time_phases(arena, trial);
}

static void time_once(struct arena *arena, struct trial *trial, int64_t repeat)
{
    struct state *state = &arena->state;
    const int64_t steps = arena->contest->steps;
    const int64_t fewer = min64(steps, round_up(ceil_div(steps, PART_SHARE), trial->how.depth));
    state_change(state, trial->how);
    state_upload(state, arena->initial);
    (void)time_steps(state, min64(steps, WARM_UP_CYCLES * trial->how.depth), STEP_WHOLE);
    const bool has_parts = !settings_in_bands(&arena->plan->settings);
    for (int parts = STEP_WHOLE; parts >= STEP_EXCHANGE; parts--)
        samples_of(arena, trial, parts)[repeat] =
            parts != STEP_WHOLE && !has_parts
                ? NAN
                : time_steps(state, parts == STEP_WHOLE ? steps : fewer, parts);
}

/* Every other round goes backwards, so that a drift in the machine favours no trial. */
static bool hold_round(struct arena *arena, int64_t round, struct error *error)
{
    const int count = arena->contest->count;
    for (int turn = 0; turn < 2 * count; turn++) {
        const int place = round % 2 ? 2 * count - 1 - turn : turn;
        struct trial *trial = &arena->contest->trials[place % count];
        if (!trial_ran(trial) || (trial->how.memory == MEMORY_MANAGED) != (place >= count) ||
            (round == ROUND_PACE && arena->request->steps && !trial->tuned))
            continue;
        if (!build(arena, trial->how.memory, error))
            return false;
        if (round == ROUND_PACE)
            find_pace(arena, trial);
        else if (round == ROUND_CHECK)
            check(arena, trial);
        else
            time_once(arena, trial, round);
    }
    return true;
}

static void show_progress(const struct arena *arena, int64_t round)
{
    if (arena->request->quiet || world_rank() != 0 || round == ROUND_PACE)
        return;
    if (round == ROUND_CHECK)
        printf("\nwarming up and checking, with %" PRId64 " steps each\n", arena->contest->steps);
    else
        printf("timing round %" PRId64 " of %" PRId64 "\n", round + 1, arena->request->repeat);
    fflush(stdout);
}

bool trials_run(struct contest *contest, struct plan *plan, const struct compare_request *request,
                struct error *error)
{
    const int64_t repeat = request->repeat;
    struct arena arena = {
        .contest = contest,
        .plan = plan,
        .request = request,
        .initial = allocate((size_t)box_cells(plan->tile.cells), sizeof(double)),
        .samples = allocate((size_t)(repeat * contest->count * STEP_WHOLE), sizeof(double))};
    bool ok = true;
    for (int64_t round = ROUND_PACE; ok && round < repeat; round++) {
        if (round == ROUND_CHECK)
            contest->steps = request->steps ? request->steps : choose_steps(contest);
        show_progress(&arena, round);
        ok = hold_round(&arena, round, error);
    }
    for (struct trial *trial = contest->trials; trial < contest->trials + contest->count; trial++) {
        trial->whole = spread_of(samples_of(&arena, trial, STEP_WHOLE), repeat);
        trial->kernels_alone = spread_of(samples_of(&arena, trial, STEP_KERNELS), repeat).median;
        trial->exchange_alone = spread_of(samples_of(&arena, trial, STEP_EXCHANGE), repeat).median;
    }
    if (arena.built)
        state_destroy(&arena.state);
    free(arena.initial);
    free(arena.samples);
    return ok;
}
