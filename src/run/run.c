#include "run/run.h"

#include "base/system.h"
#include "base/world.h"
#include "run/progress.h"
#include "run/report.h"
#include "run/results.h"
#include "run/schedule.h"
#include "run/stop.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* The ranks meet about this often, in seconds, to show progress, to look at the wall clock and to
 * publish a snapshot that has been written. */
#define STRIDE_SECONDS 0.25

struct loop {
    struct state *state;
    struct results results;
    struct timings timings;
    struct stopper stopper;
    enum stop_cause stop;
    double stride;          /* steps until the ranks next meet */
    double last_checkpoint; /* on clock_seconds */
};

static bool is_due(struct span every, double dt, int64_t step)
{
    return step > 0 && schedule_next(every, dt, step - 1) == step;
}

static void count_output(struct loop *loop, double seconds, bool last)
{
    struct timings *timings = &loop->timings;
    const double copying = loop->state->copy_seconds - timings->copy_to_host;
    timings->output += seconds;
    timings->copy_to_host = loop->state->copy_seconds;
    if (last)
        timings->after_last_step = seconds - copying;
    else
        timings->waiting_for_disk = loop->results.snapshots.waited;
}

/* The snapshot comes first: a run that is killed in between then still has it after a restart. */
static void write_what_is_due(struct loop *loop)
{
    struct plan *plan = loop->state->plan;
    if (equilibrium_look(&loop->results.equilibrium))
        plan->steps = loop->state->step;
    const struct span snapshots = plan->settings.output_every;
    const struct span checkpoints = plan->settings.checkpoint_every;
    const int64_t step = loop->state->step;
    const bool last = step == plan->steps;
    const double began = clock_seconds();

    snapshot_writer_progress(&loop->results.snapshots);
    const bool scheduled = step == 0 || is_due(snapshots, plan->dt, step);
    if (snapshots.kind != SPAN_NEVER && (scheduled || last))
        results_snapshot(&loop->results, scheduled);
    const bool overdue = checkpoints.kind == SPAN_WALL && step > loop->results.origin->step &&
                         world_any(began - loop->last_checkpoint >= checkpoints.seconds);
    /* A stop gets no snapshot, so that the run ends with those of one that never stopped. */
    loop->stop = last ? STOP_NONE : stopper_ask(&loop->stopper);
    const bool checkpoints_now =
        loop->stop || (checkpoints.kind != SPAN_NEVER &&
                       (last || overdue || is_due(checkpoints, plan->dt, step)));
    if (checkpoints_now) {
        results_checkpoint(&loop->results);
        loop->last_checkpoint = clock_seconds();
    }
    if (last || loop->stop) {
        snapshot_writer_wait(&loop->results.snapshots);
        state_fetch(loop->state);
    }
    stopper_note_output(&loop->stopper, clock_seconds() - began, checkpoints_now);
    count_output(loop, clock_seconds() - began, last || loop->stop);
}

static void take_stride(struct loop *loop)
{
    const struct plan *plan = loop->state->plan;
    const int64_t step = loop->state->step;
    const int64_t stop =
        min64(min64(plan->steps, equilibrium_next(&loop->results.equilibrium)),
              min64(schedule_next(plan->settings.output_every, plan->dt, step),
                    schedule_next(plan->settings.checkpoint_every, plan->dt, step)));
    const int64_t steps = min64(stop - step, round_up((int64_t)loop->stride, plan->stepping.depth));

    const double began = clock_seconds();
    state_advance(loop->state, steps);
    const double slowest = world_max(clock_seconds() - began);
    loop->timings.stepping += clock_seconds() - began;
    loop->stopper.stride = fmax(slowest, 1e-9);
    loop->stride = fmax(1.0, (double)steps * fmin(16.0, STRIDE_SECONDS / slowest));
}

static void tell_of_equilibrium(const struct equilibrium *equilibrium, bool talk)
{
    const double within = equilibrium->state->plan->settings.steady_within;
    if (within == 0.0)
        return;
    if (isinf(equilibrium->drift))
        notice("warning: time.end came before two whole years, which time.steady_within needs");
    else if (equilibrium->drift > within)
        notice("warning: not yet steady at time.end: an annual mean still moved by %.3g in a year",
               equilibrium->drift);
    else if (talk)
        printf("steady   no annual mean moved by more than %.3g in the last year\n",
               equilibrium->drift);
}

/* scripts/slurm/requeue.sh reads these lines, and those that start the run. */
static void finish(struct loop *loop, bool talk)
{
    const struct state *state = loop->state;
    struct plan *plan = state->plan;
    if (loop->stop)
        notice("stopped by %s at step %" PRId64 " of %" PRId64
               ", with a checkpoint in %s; --restart goes on",
               stop_cause_names[loop->stop], state->step, plan->steps, plan->settings.directory);
    plan->steps = state->step;
    const double rate = results_finish(&loop->results, loop->timings, stop_cause_names[loop->stop]);
    if (loop->stop)
        return;
    tell_of_equilibrium(&loop->results.equilibrium, talk);
    if (talk)
        printf("finished in %s, at %.3g cell updates a second; mean %.9g, from %.6g to %.6g\n"
               "results  %s\n",
               duration_text(loop->timings.total).chars, rate, state->statistics.mean,
               state->statistics.min, state->statistics.max, plan->settings.directory);
}

static enum exit_code time_loop(struct state *state, const struct origin *origin, bool quiet,
                                double launched)
{
    const struct plan *plan = state->plan;
    const bool talk = !quiet && world_rank() == 0;
    struct loop loop = {.state = state,
                        .stopper = stopper_open(plan),
                        .stride = 1.0,
                        .last_checkpoint = clock_seconds()};
    if (talk) {
        report_print_plan(plan);
        if (origin->state_path)
            printf("start    %s %s\n", origin->resumed ? "going on from" : "a branch of",
                   origin->state_path);
        fflush(stdout);
    }
    results_open(&loop.results, state, origin);
    loop.timings.setup = clock_seconds() - launched;
    struct progress progress = progress_start(quiet, state->step, plan->steps, plan->dt);

    write_what_is_due(&loop);
    while (state->step < plan->steps && !loop.stop) {
        take_stride(&loop);
        write_what_is_due(&loop);
        progress.last_step = plan->steps;
        progress_show(&progress, state->step);
    }

    loop.timings.total = clock_seconds() - launched;
    progress_end(&progress, state->step);
    finish(&loop, talk);
    stopper_close(&loop.stopper, loop.stop);
    results_close(&loop.results);
    return loop.stop ? EXIT_STOPPED : EXIT_FINISHED;
}

static bool ends_later(const struct plan *plan, const struct origin *origin, struct error *error)
{
    if (plan->steps >= origin->step)
        return true;
    error_write(error,
                "is step %" PRId64 ", but %s is already at step %" PRId64
                "; it counts from the very start of the run",
                plan->steps, origin->state_path, origin->step);
    return settings_blame(&plan->settings, "time.end", error);
}

enum exit_code run_case(const struct run_request *request, struct error *error)
{
    const double launched = clock_seconds();
    struct plan plan;
    struct origin origin = {0};
    enum exit_code code = EXIT_REFUSED;
    bool ok = plan_read_case(&plan, request->case_path, request->overrides, error) &&
              snapshot_writer_check_environment(error) &&
              origin_inspect(&origin, request->start, &plan.settings, error) &&
              plan_make(&plan, 0, error);
    if (ok) {
        struct state state;
        state_create(&state, &plan);
        ok = origin_load(&origin, &plan, state.host, error) &&
             plan_time(&plan, origin.dt, origin.start_seconds, error) &&
             ends_later(&plan, &origin, error) &&
             state_start(&state, origin.state_path, origin.step, error) &&
             origin_claim_folder(&origin, &plan, error);
        if (ok)
            code = time_loop(&state, &origin, request->quiet, launched);
        state_destroy(&state);
    }
    origin_free(&origin);
    plan_free(&plan);
    return code;
}
