#include "system/worker.h"

#include <sched.h>
#include <string.h>

static void *run_job(void *argument)
{
    struct worker *worker = argument;
    struct guard guard;
    guard_enter(&guard, (struct failure_handler){0});
    if (setjmp(guard.point)) {
        worker->ok = false;
        worker->error = guard.cause;
    } else {
        worker->ok = worker->job(worker->argument, &worker->error);
    }
    guard_leave(&guard);
    atomic_store(&worker->busy, false);
    return NULL;
}

void worker_start(struct worker *worker, worker_job *job, void *argument)
{
    worker->job = job;
    worker->argument = argument;
    worker->started = true;
    atomic_store(&worker->busy, true);
    const int cause = pthread_create(&worker->thread, NULL, run_job, worker);
    if (cause != 0)
        fail("cannot start a thread: %s", strerror(cause));
}

bool worker_is_busy(struct worker *worker)
{
    return atomic_load(&worker->busy);
}

bool worker_collect(struct worker *worker, struct error *error)
{
    if (!worker->started)
        return true;
    const int cause = pthread_join(worker->thread, NULL);
    if (cause != 0)
        fail("cannot wait for a thread: %s", strerror(cause));
    worker->started = false;
    if (!worker->ok)
        *error = worker->error;
    return worker->ok;
}

bool worker_has_a_core(void)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    return sched_getaffinity(0, sizeof mask, &mask) != 0 || CPU_COUNT(&mask) > 1;
}
