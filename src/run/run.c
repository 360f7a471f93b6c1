#include "run/run.h"

#include "case/report.h"
#include "case/schedule.h"
#include "core/collectives.h"
#include "folder/claim.h"
#include "run/results.h"
#include "run/stop.h"
#include "system/system.h"

#include <inttypes.h>
#include <math.h>

/* The ranks meet about this often, in seconds, to show progress, to look at the wall clock and to
 * publish a snapshot that has been written. */
#define STRIDE_SECONDS 0.25

/* All that a run holds. It points into itself, so it must not be moved. */
struct loop {
    const struct run_request *request;
    struct plan plan;
    struct restart_source start;
    struct state state;
    struct results results;
    struct timings timings;
    struct stopper stopper;
    enum stop_cause stop;
    double stride;          /* steps, or a polynomial's sweeps, until the ranks next meet */
    double last_checkpoint; /* on clock_seconds */
};

static bool has_folder(const struct loop *loop)
{
    return !loop->request->observer.taker.take;
}

static void count_output(struct loop *loop, double seconds, bool last)
{
    struct timings *timings = &loop->timings;
    const double copying = loop->state.copy_seconds - timings->copy_to_host;
    timings->output += seconds;
    timings->copy_to_host = loop->state.copy_seconds;
    if (last)
        timings->after_last_step = seconds - copying;
    else
        timings->waiting_for_disk = loop->results.snapshots.waited;
}

static enum stop_cause ask_for_stop(const struct loop *loop)
{
    const struct run_observer *observer = &loop->request->observer;
    return stopper_ask(loop->plan.context, &loop->stopper, observer->wants_stop(observer->user));
}

/* The snapshot comes first: a run that is killed in between then still has it after a restart. */
static void write_what_is_due(struct loop *loop)
{
    struct plan *plan = &loop->plan;
    if (equilibrium_look(&loop->results.equilibrium))
        plan->steps = loop->state.step;
    const struct span snapshots = plan->settings.output_every;
    const struct span checkpoints = plan->settings.checkpoint_every;
    const struct restart_source *start = &loop->start;
    const int64_t step = loop->state.step;
    const bool last = step == plan->steps;
    const double began = clock_seconds();

    snapshot_writer_progress(&loop->results.snapshots);
    results_add_to_series(&loop->results);
    const bool scheduled = step == 0 || schedule_is_due(snapshots, plan->dt, step);
    const bool wanted = snapshots.kind != SPAN_NEVER && (scheduled || last);
    if (start->resumed && step == start->step)
        results_snapshot_again(&loop->results, wanted, last);
    else if (wanted)
        results_snapshot(&loop->results);
    if (wanted && scheduled)
        output_fields_end_average(&loop->results.output);
    const bool overdue =
        checkpoints.kind == SPAN_WALL && step > start->step &&
        ranks_any(plan->context, began - loop->last_checkpoint >= checkpoints.seconds);
    /* A stop gets no snapshot, so that the run ends with those of one that never stopped. */
    loop->stop = last ? STOP_NONE : ask_for_stop(loop);
    const bool checkpoints_now =
        has_folder(loop) &&
        (loop->stop || (checkpoints.kind != SPAN_NEVER &&
                        (last || overdue || schedule_is_due(checkpoints, plan->dt, step))));
    if (checkpoints_now) {
        results_checkpoint(&loop->results);
        loop->last_checkpoint = clock_seconds();
    }
    output_fields_go_on(&loop->results.output);
    if (last || loop->stop)
        (void)results_settle(&loop->results);
    stopper_note_output(&loop->stopper, clock_seconds() - began, checkpoints_now);
    count_output(loop, clock_seconds() - began, last || loop->stop);
}

static int64_t sweeps_in_stride(const struct loop *loop)
{
    return round_up((int64_t)loop->stride, loop->plan.stepping.depth);
}

static void note_stride(struct loop *loop, double sweeps, double began)
{
    const double slowest = ranks_max(loop->plan.context, clock_seconds() - began);
    loop->timings.stepping += clock_seconds() - began;
    loop->stopper.stride = fmax(slowest, 1e-9);
    loop->stride = fmax(1.0, sweeps * fmin(16.0, STRIDE_SECONDS / slowest));
}

/* That is done of the step under way. */
static double part_of_step(const struct loop *loop)
{
    const double sweeps = (double)loop->plan.sweeps;
    return sweeps > 0.0 ? 1.0 - (double)integrator_sweeps_left(loop->state.integrator) / sweeps
                        : 0.0;
}

static void show(const struct loop *loop, int stage)
{
    const struct run_observer *observer = &loop->request->observer;
    observer->show(observer->user, (struct run_progress){stage, loop->state.step, loop->plan.steps,
                                                         loop->plan.dt, part_of_step(loop)});
}

/* A step that is longer than a stride is taken in parts. A stop gives up those, and keeps the state
 * from before the step. */
static void work_on_long_step(struct loop *loop)
{
    struct integrator *integrator = loop->state.integrator;
    while (!loop->stop && sweeps_in_stride(loop) < integrator_sweeps_left(integrator)) {
        const double began = clock_seconds();
        const int64_t sweeps = sweeps_in_stride(loop);
        integrator_work_ahead(integrator, sweeps);
        note_stride(loop, (double)sweeps, began);
        snapshot_writer_progress(&loop->results.snapshots);
        show(loop, RUN_GOES_ON);
        loop->stop = ask_for_stop(loop);
    }
    if (loop->stop && has_folder(loop)) {
        if (loop->state.step == loop->start.step)
            notice(loop->plan.context,
                   "warning: no step was finished, and the %.0f%% that was done of one is given "
                   "up. If a step does not fit into one job, start again with a shorter time.step.",
                   floor(100.0 * part_of_step(loop)));
        const double began = clock_seconds();
        results_checkpoint(&loop->results);
        count_output(loop, clock_seconds() - began, true);
    }
}

static void take_stride(struct loop *loop)
{
    const struct plan *plan = &loop->plan;
    const int64_t step = loop->state.step;
    const int64_t stop =
        min64(min64(min64(plan->steps, schedule_next(plan->settings.series_every, plan->dt, step)),
                    equilibrium_next(&loop->results.equilibrium)),
              min64(schedule_next(plan->settings.output_every, plan->dt, step),
                    schedule_next(plan->settings.checkpoint_every, plan->dt, step)));
    const int64_t first = integrator_sweeps_left(loop->state.integrator);
    const int64_t each = max64(1, plan->sweeps);
    const int64_t steps = min64(stop - step, 1 + (sweeps_in_stride(loop) - first) / each);

    const double began = clock_seconds();
    struct error error;
    if (!state_advance(&loop->state, steps, &error))
        results_fail(&loop->results, &error);
    note_stride(loop, (double)(first + (steps - 1) * each), began);
}

/* scripts/slurm/requeue.sh reads these lines, and those that start the run. */
static void finish(struct loop *loop, struct error *stop)
{
    const struct state *state = &loop->state;
    struct plan *plan = state->plan;
    if (loop->stop)
        error_write(stop, "stopped by %s at step %" PRId64 " of %" PRId64,
                    stop_cause_names[loop->stop], state->step, plan->steps);
    if (loop->stop && has_folder(loop))
        notice(plan->context, "%s, with a checkpoint in %s; --restart goes on", stop->message,
               plan->settings.directory);
    plan->steps = state->step;
    const double rate = results_finish(&loop->results, loop->timings, stop_cause_names[loop->stop]);
    if (loop->stop)
        return;
    equilibrium_tell(&loop->results.equilibrium);
    report(plan->context,
           "finished in %s, at %.3g cell updates a second; mean %.9g, from %.6g to %.6g",
           duration_text(loop->timings.total).chars, rate, state->statistics.mean,
           state->statistics.min, state->statistics.max);
    if (has_folder(loop))
        report(plan->context, "results  %s", plan->settings.directory);
}

static void announce(const struct plan *plan, const struct restart_source *start)
{
    report_plan(plan);
    if (start->state_path)
        report(plan->context, "start    %s %s", start->resumed ? "going on from" : "a branch of",
               start->state_path);
    else if (start->request.restart && start->found.count > 0)
        report(plan->context, "start    from step 0 again, since the folder has no checkpoint");
    if (start->parent && plan->model.climate)
        report(plan->context, "date     step 0 is in the year %.9g", plan_year(plan, 0));
}

static enum exit_code time_loop(struct loop *loop, double began, struct error *error)
{
    struct results *results = &loop->results;
    show(loop, RUN_BEGINS);
    loop->stopper = has_folder(loop) ? stopper_open(&loop->plan, loop->request->launched)
                                     : (struct stopper){.limit = INFINITY};
    loop->stride = 1.0;
    loop->last_checkpoint = clock_seconds();
    announce(&loop->plan, &loop->start);
    results_open(results, &loop->state, &loop->start, loop->request->observer.taker,
                 loop->request->observer.row_taker);
    loop->timings.setup = clock_seconds() - began;

    write_what_is_due(loop);
    while (loop->state.step < loop->plan.steps && !loop->stop && !results_have_failed(results)) {
        if (!state_begin_step(&loop->state, error)) {
            results_fail(results, error);
            break;
        }
        work_on_long_step(loop);
        if (loop->stop)
            break;
        take_stride(loop);
        if (results_have_failed(results))
            break;
        write_what_is_due(loop);
        show(loop, RUN_GOES_ON);
    }

    loop->timings.total = clock_seconds() - began;
    show(loop, RUN_ENDS);
    const bool ok = results_settle(results);
    *error = results->failure;
    if (ok)
        finish(loop, error);
    stopper_close(loop->plan.context, &loop->stopper, ok ? loop->stop : STOP_NONE);
    return !ok ? EXIT_FAILED : loop->stop ? EXIT_STOPPED : EXIT_FINISHED;
}

static bool ends_later(const struct plan *plan, const struct restart_source *start,
                       struct error *error)
{
    if (plan->steps >= start->step)
        return true;
    error_write(error,
                "is step %" PRId64 ", but %s is already at step %" PRId64
                "; it counts from the very start of the run",
                plan->steps, start->state_path, start->step);
    return settings_blame(&plan->settings, "time.end", error);
}

static bool set_up(struct loop *loop, struct error *error)
{
    struct plan *plan = &loop->plan;
    struct restart_source *start = &loop->start;
    if (start->request.restart && start->request.overwrite)
        return error_set(
            error, "--restart keeps the results and --overwrite replaces them; give only one");
    if (!plan_read_case(plan, &loop->request->of_case, error) ||
        !snapshot_writer_check_environment(plan->context, error) ||
        (has_folder(loop) && !claim_inspect(start, &plan->settings, error)))
        return false;
    plan->date_is_open = start->request.restart || start->request.branch_from;
    if (!plan_make(plan, 0, error))
        return false;
    state_create(&loop->state, plan);
    return restart_source_load(start, plan, loop->state.host, error) &&
           plan_time(plan, start->dt, date_model_seconds(start->date, plan->settings.start_year),
                     error) &&
           ends_later(plan, start, error) && state_start(&loop->state, start, error) &&
           (!has_folder(loop) || claim_folder(start, plan, error));
}

static void release(struct loop *loop)
{
    if (loop->results.state)
        results_close(&loop->results);
    state_destroy(&loop->state);
    restart_source_free(&loop->start);
    plan_free(&loop->plan);
}

/* A process may outlive `fail`. Releasing is collective, so only one that is alone can do it. */
static void abandon(void *argument)
{
    struct loop *loop = argument;
    struct error ignored;
    (void)worker_collect(&loop->results.snapshots.worker, &ignored);
    folder_unlock(&loop->start.lock);
    if (!context_has_mpi(loop->start.context))
        release(loop);
}

enum exit_code run_case(const struct run_request *request, struct error *error)
{
    const double began = clock_seconds();
    struct loop loop = {.request = request,
                        .start = {.context = request->of_case.context, .request = request->start}};
    struct cleanup cleanup;
    cleanup_push(&cleanup, abandon, &loop);
    const enum exit_code code =
        set_up(&loop, error) ? time_loop(&loop, began, error) : EXIT_REFUSED;
    cleanup_pop(&cleanup);
    release(&loop);
    return code;
}
