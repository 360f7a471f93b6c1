/* The integrator behind the filter and the filling of gaps, kept for as long as it serves. The
 * multigrid knows no fold, so it gets a folded grid twice over: the grid, and beyond the fold its
 * image. The solution on that is the same on both halves. All calls are collective. */
#ifndef HALOCLINE_SMOOTH_ENGINE_H
#define HALOCLINE_SMOOTH_ENGINE_H

#include "integrator/integrator.h"
#include "smooth/mesh.h"

/* Borrows the mesh and the device. It must not be moved. */
struct engine {
    struct mesh *mesh;
    struct device *device;
    const struct halo_mode *mode;
    bool varies;      /* K does */
    double tolerance; /* of a solve */
    bool warned;

    struct problem problem; /* its sources are the caller's, and only borrowed while it assembles */
    struct validation validation;
    struct grid grid; /* the integrator's */
    struct integrator *integrator;
};

/* Fill in its first five members first. */
void engine_open(struct engine *engine);
void engine_close(struct engine *engine);

/* What an integrator of that scheme would take. Not collective. */
struct memory_need engine_memory(const struct engine *engine, const struct scheme *scheme,
                                 bool unfolded);

/* Makes the metric ready for the rank's band. */
bool engine_cover(struct engine *engine, struct error *error);
/* Validates the problem, of which some cell must be in use. */
bool engine_validate(struct engine *engine, struct error *error);
/* EXIT_REFUSED if it would not fit the memory. */
enum exit_code engine_assemble(struct engine *engine, const struct scheme *scheme, bool unfolded,
                               struct error *error);

/* Takes a step from `values`, or from 0 if it is not to `upload` them, and leaves the result there.
 * They are the rank's band of the mesh. */
bool engine_step(struct engine *engine, double *values, bool upload, struct error *error);
/* From the integrator's band to the mesh's. */
bool engine_bring_home(const struct engine *engine, const double *from, double *values,
                       struct error *error);

#endif
