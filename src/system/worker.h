/* One job at a time, on a thread of its own. A job must not call MPI, HDF5 or the device. */
#ifndef HALOCLINE_SYSTEM_WORKER_H
#define HALOCLINE_SYSTEM_WORKER_H

#include "core/error.h"

#include <pthread.h>
#include <stdatomic.h>

typedef bool worker_job(void *argument, struct error *error);

/* Start from {0}. It must not be moved while it has a job. */
struct worker {
    bool started;
    atomic_bool busy;
    pthread_t thread;
    worker_job *job;
    void *argument;
    bool ok;
    struct error error;
};

/* Each job is collected before the next is started. */
void worker_start(struct worker *worker, worker_job *job, void *argument);
bool worker_is_busy(struct worker *worker);
/* Waits for the job and gives its result; true if there was none. */
bool worker_collect(struct worker *worker, struct error *error);

/* False if a worker would have to share the one core that this thread is bound to. */
bool worker_has_a_core(void);

#endif
