#include "api/solver.h"

#include "run/state_checkpoint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void release(void *solver)
{
    halocline_solver *self = solver;
    if (self->mask)
        self->plan.device->ops->release(self->plan.device, MEMORY_DEVICE, self->mask);
    if (self->settings)
        settings_list_free(self->settings);
    state_destroy(&self->state);
    restart_source_free(&self->start);
    plan_free(&self->plan);
    free(self);
}

static bool set_up(halocline_solver *self, const halocline_case *spec, const char *checkpoint,
                   struct error *error)
{
    struct plan *plan = &self->plan;
    struct restart_source *start = &self->start;
    struct case_request request = case_request_of(spec);
    request.open_ended = true;
    start->context = request.context;
    if (!plan_read_case(plan, &request, error))
        return false;
    plan->date_is_open = checkpoint != NULL;
    if (!plan_make(plan, 0, error))
        return false;
    state_create(&self->state, plan);
    return restart_source_load(start, plan, self->state.host, error) &&
           (!checkpoint ||
            restart_source_resume_from(start, plan, checkpoint, self->state.host, error)) &&
           plan_time(plan, start->dt, date_model_seconds(start->date, plan->settings.start_year),
                     error) &&
           state_start(&self->state, start, error);
}

static int create(struct call *call, const halocline_case *spec, const char *checkpoint,
                  halocline_solver **solver)
{
    if (!call_agree(call, solver || error_set(&call->error, "there is no place for the solver")) ||
        !solver)
        return HALOCLINE_REFUSED;
    halocline_solver *self = allocate(1, sizeof *self);
    struct cleanup cleanup;
    /* Releasing is collective, so only a process on its own can do it after a failure. */
    cleanup_push(&cleanup, context_has_mpi(&spec->owner->context) ? free : release, self);
    const bool ok = set_up(self, spec, checkpoint, &call->error);
    cleanup_pop(&cleanup);
    if (!ok) {
        release(self);
        return HALOCLINE_REFUSED;
    }
    self->settings = settings_list(&self->plan.settings);
    self->owner = context_hold(spec->owner);
    *solver = self;
    return HALOCLINE_OK;
}

int halocline_solver_create(const halocline_case *spec, halocline_solver **solver)
{
    if (solver)
        *solver = NULL;
    struct call call;
    CALL_BEGIN(&call, spec ? spec->owner : NULL);
    return call_end(&call, create(&call, spec, NULL, solver));
}

static bool names_a_file(struct call *call, const char *path)
{
    return call_agree(call,
                      (path && *path) || error_set(&call->error, "the checkpoint has no name")) &&
           call_all_say(call, "names for the checkpoint", path);
}

int halocline_solver_restart(const halocline_case *spec, const char *checkpoint,
                             halocline_solver **solver)
{
    if (solver)
        *solver = NULL;
    struct call call;
    CALL_BEGIN(&call, spec ? spec->owner : NULL);
    return call_end(&call, names_a_file(&call, checkpoint) ? create(&call, spec, checkpoint, solver)
                                                           : HALOCLINE_REFUSED);
}

static int destroy(halocline_solver *solver)
{
    struct call call;
    CALL_BEGIN(&call, solver->owner);
    device_select(solver->plan.device);
    release(solver);
    return call_end(&call, HALOCLINE_OK);
}

int halocline_solver_destroy(halocline_solver *solver)
{
    if (!solver)
        return HALOCLINE_OK;
    halocline_context *owner = solver->owner;
    const int status = destroy(solver);
    return status == HALOCLINE_OK ? context_release(owner) : status;
}

static bool may_advance(struct call *call, const halocline_solver *solver, int64_t steps)
{
    const int64_t step = solver->state.step;
    if (!call_all_say(call, "numbers of steps", label_format("%" PRId64, steps).chars))
        return false;
    if (steps < 0 || steps > INT64_MAX - step)
        return error_set(&call->error, "cannot advance by %" PRId64 " steps", steps);
    return solver_has_state(solver, &call->error) &&
           plan_is_forced_until(&solver->plan, step + steps, &call->error);
}

int halocline_solver_advance(halocline_solver *solver, int64_t steps)
{
    struct call call;
    SOLVER_BEGIN(&call, solver);
    if (!may_advance(&call, solver, steps))
        return solver_end(&call, solver, HALOCLINE_REFUSED);
    solver->spoilt = steps > 0 && !state_advance(&solver->state, steps, &call.error);
    return solver_end(&call, solver, solver->spoilt ? HALOCLINE_FAILED : HALOCLINE_OK);
}

halocline_box halocline_solver_grid(const halocline_solver *solver)
{
    return public_box(solver ? grid_box(solver->plan.model.grid) : (struct box){0});
}

halocline_box halocline_solver_tile(const halocline_solver *solver)
{
    return public_box(solver ? solver->plan.tile.cells : (struct box){0});
}

int64_t halocline_solver_step(const halocline_solver *solver)
{
    return solver ? solver->state.step : 0;
}

double halocline_solver_dt(const halocline_solver *solver)
{
    return solver ? solver->plan.dt : 0.0;
}

double halocline_solver_time(const halocline_solver *solver)
{
    return (double)halocline_solver_step(solver) * halocline_solver_dt(solver);
}

const char *halocline_solver_setting(const halocline_solver *solver, const char *key)
{
    for (int k = 0; solver && key && solver->settings[k].key; k++)
        if (strcmp(solver->settings[k].key, key) == 0)
            return solver->settings[k].value;
    return NULL;
}

static int fetch(halocline_solver *solver, struct error *error)
{
    if (!solver_has_state(solver, error))
        return HALOCLINE_REFUSED;
    return state_fetch(&solver->state, error) ? HALOCLINE_OK : HALOCLINE_FAILED;
}

int halocline_solver_statistics(halocline_solver *solver, halocline_statistics *statistics)
{
    struct call call;
    SOLVER_BEGIN(&call, solver);
    const int status = fetch(solver, &call.error);
    const struct statistics *own = &solver->state.statistics;
    if (status == HALOCLINE_OK && statistics)
        *statistics = (halocline_statistics){own->min, own->max, own->mean, own->total,
                                             solver->state.reductions.checksum};
    return solver_end(&call, solver, status);
}

int halocline_solver_checkpoint(halocline_solver *solver, const char *path)
{
    struct call call;
    SOLVER_BEGIN(&call, solver);
    int status = names_a_file(&call, path) ? fetch(solver, &call.error) : HALOCLINE_REFUSED;
    if (status == HALOCLINE_OK &&
        !state_checkpoint((struct restart_variables){.state = &solver->state}, &solver->start, path,
                          &call.error))
        status = HALOCLINE_REFUSED;
    return solver_end(&call, solver, status);
}
