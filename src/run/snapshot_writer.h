/* Takes one snapshot at a time from the device to the disk, while stepping goes on.
 *
 * The main thread copies the state and makes the file. On each rank a worker tallies the copy and
 * fills in the tile. When the ranks next meet and all are done, they combine the tallies, and
 * rank 0's worker names the file and adds its row to the diagnostics. All calls are collective. */
#ifndef HALOCLINE_RUN_SNAPSHOT_WRITER_H
#define HALOCLINE_RUN_SNAPSHOT_WRITER_H

#include "io/snapshot_fill.h"
#include "run/diagnostics.h"
#include "run/view.h"
#include "run/worker.h"

enum snapshot_stage { SNAPSHOT_IDLE, SNAPSHOT_FILLING, SNAPSHOT_PUBLISHING };

/* Borrows the state, whose host copy nobody else may use unless the stage is idle. */
struct snapshot_writer {
    struct state *state;
    bool in_background;
    struct diagnostics diagnostics;
    struct worker worker;
    double waited; /* seconds */

    enum snapshot_stage stage;
    int64_t step;
    char *path, *columns;
    bool is_new; /* else the folder has the file from before a restart, and keeps it */
    struct snapshot_part part;
};

/* False if HALOCLINE_SNAPSHOTS has a value that is not known. */
bool snapshot_writer_check_environment(struct error *error);

void snapshot_writer_open(struct snapshot_writer *writer, struct state *state);
/* First waits for the snapshot before. The view completes `snapshot`. */
void snapshot_writer_begin(struct snapshot_writer *writer, struct view *view,
                           struct snapshot *snapshot);
/* Both end the run if the snapshot failed. The first never waits for the disk. */
void snapshot_writer_progress(struct snapshot_writer *writer);
void snapshot_writer_wait(struct snapshot_writer *writer);
/* Once it is idle. */
void snapshot_writer_close(struct snapshot_writer *writer);

#endif
