/* The solver as a library. A case describes the equation with the keys of a case file; its fields
 * may be the caller's arrays. A solver steps a case under the caller's control, and halocline_run
 * does what the command does. docs/library.md is the reference. */
#ifndef HALOCLINE_H
#define HALOCLINE_H

#include "halocline_context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* nx by ny cells, of which the south-western one is cell (x0, y0) of the grid, counted from 0. An
 * array over a box runs from west to east, and its rows, `pitch` elements apart, from south to
 * north. A pitch of 0 means nx. */
typedef struct halocline_box {
    int64_t x0, y0, nx, ny;
} halocline_box;

typedef struct halocline_case halocline_case;

/* `path` names a case file, or is NULL for an empty case. The file is read, and the values are
 * checked, when a solver or a run is made from the case. */
HALOCLINE_API int halocline_case_create(halocline_context *context, const char *path,
                                        halocline_case **spec);
HALOCLINE_API int halocline_case_destroy(halocline_case *spec);

/* As --set does: halocline_case_set(spec, "time.scheme", "implicit"). The same on all ranks. */
HALOCLINE_API int halocline_case_set(halocline_case *spec, const char *key, const char *value);

/* Makes `name` stand for an array on the host, in any field or wall, as a name in [data] does. NaN
 * is a missing value. Each rank gives any box, perhaps empty or the whole grid; together they cover
 * the grid, and agree where they overlap. The array is borrowed until the case is destroyed. */
HALOCLINE_API int halocline_case_add_array(halocline_case *spec, const char *name,
                                           halocline_box box, const double *values, int64_t pitch);

/* The bytes of a netCDF or HDF5 file in memory, the same on all ranks. */
typedef struct halocline_image {
    const char *name;
    const void *data;
    size_t bytes;
} halocline_image;

/* Makes the image's name stand for it as a FILE in [data]. Unlike an array, it is remapped to the
 * grid. Its data are borrowed until the case and its solvers are destroyed. */
HALOCLINE_API int halocline_case_add_image(halocline_case *spec, const halocline_image *image);

typedef struct halocline_solver halocline_solver;

/* Starts at step 0 from model.initial. It needs no time.end, writes no output, and may outlive
 * the case. */
HALOCLINE_API int halocline_solver_create(const halocline_case *spec, halocline_solver **solver);
/* Goes on from a checkpoint of the same case, on any number of ranks. */
HALOCLINE_API int halocline_solver_restart(const halocline_case *spec, const char *checkpoint,
                                           halocline_solver **solver);
HALOCLINE_API int halocline_solver_destroy(halocline_solver *solver);

HALOCLINE_API int halocline_solver_advance(halocline_solver *solver, int64_t steps);

/* These are not collective. The tile is this rank's part of the grid. Times are in seconds. */
HALOCLINE_API halocline_box halocline_solver_grid(const halocline_solver *solver);
HALOCLINE_API halocline_box halocline_solver_tile(const halocline_solver *solver);
HALOCLINE_API int64_t halocline_solver_step(const halocline_solver *solver);
HALOCLINE_API double halocline_solver_time(const halocline_solver *solver);
HALOCLINE_API double halocline_solver_dt(const halocline_solver *solver);
/* What a key came to, such as "cuda" for "parallel.device"; NULL if the case has no such key. The
 * solver owns the text. */
HALOCLINE_API const char *halocline_solver_setting(const halocline_solver *solver, const char *key);

enum halocline_memory { HALOCLINE_HOST, HALOCLINE_DEVICE };

/* Copy the tile, and return when that is done. A cell that is left out reads as NaN, and what is
 * given for it is ignored. Work that is queued on the device, on any stream, comes first. */
HALOCLINE_API int halocline_solver_get_state(halocline_solver *solver, enum halocline_memory where,
                                             double *values, int64_t pitch);
HALOCLINE_API int halocline_solver_set_state(halocline_solver *solver, enum halocline_memory where,
                                             const double *values, int64_t pitch);
/* As halocline_solver_get_state, but not collective: a refusal is this rank's alone. */
HALOCLINE_API int halocline_solver_peek_state(halocline_solver *solver, enum halocline_memory where,
                                              double *values, int64_t pitch);

/* Over the cells in use, as in summary.json. None depends on the number of ranks. */
typedef struct halocline_statistics {
    double min, max, mean, total;
    uint64_t checksum;
} halocline_statistics;

HALOCLINE_API int halocline_solver_statistics(halocline_solver *solver,
                                              halocline_statistics *statistics);

/* Writes one file, which appears whole or not at all. */
HALOCLINE_API int halocline_solver_checkpoint(halocline_solver *solver, const char *path);

/* Called on every rank as the work goes on, with the steps or maps that are done. If it returns
 * other than 0 on any rank, the work ends with HALOCLINE_STOPPED. */
typedef int halocline_progress(void *user, int64_t done, int64_t total);

/* What a snapshot's file would hold. It lasts until the function that gets it returns. */
typedef struct halocline_snapshot {
    int64_t step;
    double time, time_bounds[2]; /* on the file's time axis */
    int is_mean, field_count;
    halocline_box grid, tile;
    const char *const *names;    /* of the fields, the state first */
    const double *const *values; /* of each on this rank's tile; NaN where a cell is left out */
    /* The file's coordinates and attributes, as JSON. Only the run's last snapshot has them. */
    const char *description;
} halocline_snapshot;

/* A row of series.csv. It lasts until the function that gets it returns. */
typedef struct halocline_row {
    int64_t step;
    int count;                /* of the other columns */
    const char *const *names; /* time, year, mean, total, and then the points */
    const double *values;
} halocline_row;

/* Start from {0}. The first three are the command's options, and the same on all ranks. */
typedef struct halocline_run_options {
    int restart, overwrite;
    const char *branch_from;
    halocline_progress *progress;
    /* If all ranks give this, it gets the snapshots, and the run has no folder and no checkpoints.
     * It returns as `progress` does. */
    int (*snapshot)(void *user, const halocline_snapshot *snapshot);
    void *user;
    /* Gets each row of the series, on every rank, with or without a folder. Likewise. */
    int (*row)(void *user, const halocline_row *row);
    void *reserved[7];
} halocline_run_options;

/* Does what `halocline run` does. `options` may be NULL. */
HALOCLINE_API int halocline_run(const halocline_case *spec, const halocline_run_options *options);

/* Does what `halocline smooth` does. `options` has the names and values of "variable", "vector",
 * "scale" or "sigma", "shape", "mask" and "halo" in turn, and then NULL. A mask or a map of scales
 * may be in `file` itself, by its name. On every rank `values` gets all `count` of the vectors'
 * parts and then of the variables, each in the file's order, unpacked, and NaN where missing.
 * `progress` may be NULL.
 */
HALOCLINE_API int halocline_smooth(halocline_context *context, const halocline_image *file,
                                   const char *const *options, double *values, size_t count,
                                   halocline_progress *progress, void *user);
/* The same for `halocline fill`, with the options "variable", "mask" and "halo". */
HALOCLINE_API int halocline_fill(halocline_context *context, const halocline_image *file,
                                 const char *const *options, double *values, size_t count,
                                 halocline_progress *progress, void *user);

/* Which two of a variable's axes, counted from 0, are those of its maps. Both are -1 unless those
 * commands would take it when no variable is named. It goes by coordinates, and reads no values. */
HALOCLINE_API int halocline_map_axes(halocline_context *context, const halocline_image *file,
                                     const char *variable, int axes[2]);

#ifdef __cplusplus
}
#endif

#endif
