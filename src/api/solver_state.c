/* Copies between a solver's state and the caller's arrays. */
#include "api/solver.h"

#include <inttypes.h>
#include <math.h>

static bool check_array(const halocline_solver *solver, enum halocline_memory where,
                        const double *values, int64_t pitch, struct error *error)
{
    const int64_t width = box_width(solver->plan.tile.cells);
    if (!values)
        return error_set(error, "the state's array is NULL");
    if (pitch != 0 && pitch < width)
        return error_set(error,
                         "the pitch is %" PRId64 ", but this rank's tile is %" PRId64 " cells wide",
                         pitch, width);
    if (where != HALOCLINE_HOST && where != HALOCLINE_DEVICE)
        return error_set(error, "the memory is neither HALOCLINE_HOST nor HALOCLINE_DEVICE");
    struct device *device = solver->plan.device;
    if (where == HALOCLINE_HOST)
        return !device_hides(device, values) ||
               error_set(error, "the state's array is on the GPU, not on the host");
    return device_reaches(device, values) ||
           error_set(error, "the state's array is not on the solver's GPU");
}

static void copy_on_host(const halocline_solver *solver, struct masked_copy call)
{
    const uint8_t *in_use = solver->state.integrator->in_use;
#pragma omp parallel for if (call.nx * call.ny > 16384)
    for (int64_t j = 0; j < call.ny; j++)
        for (int64_t i = 0; i < call.nx; i++)
            call.to[j * call.to_pitch + i] = !in_use || in_use[j * call.nx + i]
                                                 ? call.from[j * call.from_pitch + i]
                                                 : call.elsewhere;
}

static void copy_on_device(halocline_solver *solver, struct masked_copy call)
{
    const struct integrator *integrator = solver->state.integrator;
    struct device *device = integrator->device;
    const size_t cells = (size_t)(call.nx * call.ny);
    device->ops->synchronize(device); /* the caller's work comes first */
    if (integrator->in_use && !solver->mask) {
        solver->mask = device->ops->allocate(device, MEMORY_DEVICE, cells);
        device->ops->copy(device, integrator->stream,
                          copy_of(solver->mask, integrator->in_use, cells));
    }
    call.in_use = solver->mask;
    const size_t size = sizeof(double);
    if (call.in_use)
        device->ops->masked_copy(device, integrator->stream, &call);
    else
        device->ops->copy(device, integrator->stream,
                          (struct copy){call.to, call.from, (size_t)call.nx * size, (size_t)call.ny,
                                        (size_t)call.to_pitch * size,
                                        (size_t)call.from_pitch * size});
    device->ops->synchronize(device);
}

static int copy_out(halocline_solver *solver, enum halocline_memory where, double *values,
                    int64_t pitch, struct error *error)
{
    if (!solver_has_state(solver, error))
        return HALOCLINE_REFUSED;
    struct state *state = &solver->state;
    const struct box tile = solver->plan.tile.cells;
    const struct array *array = integrator_state(state->integrator);
    struct masked_copy copy = {.to = values,
                               .from = array_at(array, 0, 0),
                               .nx = box_width(tile),
                               .ny = box_height(tile),
                               .to_pitch = pitch ? pitch : box_width(tile),
                               .from_pitch = array->pitch,
                               .elsewhere = NAN};
    if (where == HALOCLINE_DEVICE) {
        copy_on_device(solver, copy);
    } else {
        state_get(state, array, state->host);
        copy.from = state->host;
        copy.from_pitch = copy.nx;
        copy_on_host(solver, copy);
    }
    state->host_step = -1;
    return HALOCLINE_OK;
}

int halocline_solver_get_state(halocline_solver *solver, enum halocline_memory where,
                               double *values, int64_t pitch)
{
    struct call call;
    SOLVER_BEGIN(&call, solver);
    const bool ok = call_agree(&call, check_array(solver, where, values, pitch, &call.error));
    return solver_end(&call, solver,
                      ok ? copy_out(solver, where, values, pitch, &call.error) : HALOCLINE_REFUSED);
}

int halocline_solver_peek_state(halocline_solver *solver, enum halocline_memory where,
                                double *values, int64_t pitch)
{
    struct call call;
    SOLVER_BEGIN(&call, solver);
    const bool ok = check_array(solver, where, values, pitch, &call.error);
    return solver_end(&call, solver,
                      ok ? copy_out(solver, where, values, pitch, &call.error) : HALOCLINE_REFUSED);
}

static bool is_finite_where_used(const halocline_solver *solver, struct masked_copy given,
                                 struct error *error)
{
    const uint8_t *in_use = solver->state.integrator->in_use;
    const struct box tile = solver->plan.tile.cells;
    for (int64_t j = 0; j < given.ny; j++)
        for (int64_t i = 0; i < given.nx; i++)
            if (!isfinite(given.from[j * given.from_pitch + i]) &&
                (!in_use || in_use[j * given.nx + i]))
                return error_set(
                    error, "the state is not a finite number at %s, which is in use",
                    grid_place(solver->plan.model.grid, tile.x0 + i, tile.y0 + j).chars);
    return true;
}

int halocline_solver_set_state(halocline_solver *solver, enum halocline_memory where,
                               const double *values, int64_t pitch)
{
    struct call call;
    SOLVER_BEGIN(&call, solver);
    struct state *state = &solver->state;
    const struct box tile = solver->plan.tile.cells;
    const struct array *array = integrator_state(state->integrator);
    struct masked_copy copy = {.to = array_at(array, 0, 0),
                               .from = values,
                               .nx = box_width(tile),
                               .ny = box_height(tile),
                               .to_pitch = array->pitch,
                               .from_pitch = pitch ? pitch : box_width(tile)};
    const bool ok = check_array(solver, where, values, pitch, &call.error) &&
                    (where == HALOCLINE_DEVICE || is_finite_where_used(solver, copy, &call.error));
    if (!call_agree(&call, ok))
        return solver_end(&call, solver, HALOCLINE_REFUSED);
    if (where == HALOCLINE_DEVICE) {
        copy_on_device(solver, copy);
    } else {
        copy.to = state->host;
        copy.to_pitch = copy.nx;
        copy_on_host(solver, copy);
        state_upload(state, state->host);
    }
    state->host_step = -1;
    solver->spoilt = false;
    integrator_forget_span(state->integrator);
    return solver_end(&call, solver, HALOCLINE_OK);
}
