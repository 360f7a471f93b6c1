/* The emulated device's streams. They run queued work in any order that CUDA's rules allow, so that
 * a missing wait gives a wrong result. Private to this folder. */
#ifndef HALOCLINE_DEVICE_EMULATED_QUEUE_H
#define HALOCLINE_DEVICE_EMULATED_QUEUE_H

#include "device/emulated_memory.h"

enum schedule { SCHEDULE_LATE, SCHEDULE_EARLY, SCHEDULE_RANDOM };

/* Done once the stream has finished `position` pieces of work. */
struct event {
    struct stream *stream;
    uint64_t position;
    uint64_t capture; /* if not 0, it was last recorded in that one, as the node at `position` */
    bool timed;
    double seconds; /* when it was done, if timed */
};

struct work {
    enum {
        WORK_WAIT,
        WORK_STAMP,
        WORK_SET_FLAGS,
        WORK_WAIT_FLAGS,
        WORK_NCCL, /* is never queued, only captured */
        WORK_CLEAR,
        WORK_COPY,
        WORK_PREFETCH,
        WORK_MASKED_COPY,
        WORK_PACK,
        WORK_SWEEP,
        WORK_ROWS,
        WORK_FIELDS
    } kind;
    union {
        struct event awaited;
        double *stamp;
        struct flags flags;
        struct {
            struct parcel sends[PACK_MAX_BOXES], receives[PACK_MAX_BOXES];
            int count;
        } group;
        struct copy copy; /* WORK_CLEAR uses `to` and `bytes` */
        struct masked_copy masked_copy;
        struct pack pack;
        struct sweep sweep;
        struct rows rows;
        struct field_call fields;
    };
    struct footprint footprint;
    void *owned; /* is freed once the work is done; may be NULL */
    bool faulty; /* a copy that spoils its first value */
    struct work *next;
};

struct queues {
    enum schedule schedule;
    uint64_t random;
    struct stream *streams;
    struct stream *default_stream; /* the one that NULL stands for; made at its first use */
    struct emulated_memory memory;
};

/* A stream lives until queues_close, since events may still point to it. */
struct stream *queues_new_stream(struct queues *queues);
/* Another stream, the same each time. */
struct stream *queues_twin(struct queues *queues, struct stream *stream);
void queues_close(struct queues *queues);

void queues_submit(struct queues *queues, struct stream *stream, const struct work *work);
struct event queues_mark(struct queues *queues, struct stream *stream);

/* Does one piece of the work that the event needs, if any. True if none was left. */
bool queues_advance(struct queues *queues, struct event event);
void queues_finish(struct queues *queues, struct event event);
void queues_finish_all(struct queues *queues);

/* Ends the run if any queued work would race with MPI. */
void queues_check_loans(const struct queues *queues);

#endif
