/* Takes one snapshot at a time from the device to the disk, while stepping goes on.
 *
 * The main thread copies the state and makes the file. On each rank a worker reduces the copy and
 * fills in the tile. When the ranks next meet and all are done, they combine the reductions, and
 * rank 0's worker names the file and adds its row to the diagnostics. All calls are collective. */
#ifndef HALOCLINE_RUN_SNAPSHOT_WRITER_H
#define HALOCLINE_RUN_SNAPSHOT_WRITER_H

#include "folder/diagnostics.h"
#include "output/snapshot_fill.h"
#include "run/output_fields.h"
#include "system/worker.h"

enum snapshot_stage { SNAPSHOT_IDLE, SNAPSHOT_FILLING, SNAPSHOT_PUBLISHING };

/* Borrows the state, whose host copy nobody else may use unless the stage is idle. */
struct snapshot_writer {
    struct state *state;
    struct error *failure; /* borrowed; gets the cause if it is empty, and then no more is begun */
    bool gave_up;          /* so the diagnostics may hold a row that has no snapshot */
    bool in_background;
    struct diagnostics diagnostics;
    struct worker worker;
    double waited; /* seconds */

    enum snapshot_stage stage;
    int64_t step;
    char *path, *columns;
    bool is_new;        /* else the folder has the file from before a restart, and keeps it */
    bool at_checkpoint; /* of a restart, where a row that is there stays */
    int replaced;       /* how many files this launch has replaced */
    struct snapshot_chunks chunks;
    struct snapshot_part part;
};

/* False if HALOCLINE_SNAPSHOTS has a value that is not known. */
bool snapshot_writer_check_environment(const struct context *context, struct error *error);

void snapshot_writer_open(struct snapshot_writer *writer, struct state *state,
                          struct error *failure);
/* First waits for the snapshot before. `output` completes `snapshot`. A file that is there stays if
 * it holds the same; `at_checkpoint`, also if it was written under other output settings. */
void snapshot_writer_begin(struct snapshot_writer *writer, struct output_fields *output,
                           struct snapshot *snapshot, bool at_checkpoint);
/* These move the snapshot on: `progress` without waiting, `wait` until it is published, and `flush`
 * until all rows of the diagnostics are on the disk too. */
void snapshot_writer_progress(struct snapshot_writer *writer);
void snapshot_writer_wait(struct snapshot_writer *writer);
void snapshot_writer_flush(struct snapshot_writer *writer);
/* The writer must be idle. */
void snapshot_writer_close(struct snapshot_writer *writer);

#endif
