/* A tile's fields on its device, for a problem that changes or whose fluxes are wanted.
 *
 * They are evaluated once for each span of steps, at its middle, and held. The state there is
 * predicted from its trend over the span before. The calls queue work on the stream, and unless
 * they say otherwise they are collective. */
#ifndef HALOCLINE_UPDATE_UPDATER_H
#define HALOCLINE_UPDATE_UPDATER_H

#include "halo/exchange.h"
#include "update/live_field.h"

/* All borrowed. */
struct updater_setup {
    const struct problem *problem;
    const struct validation *validation;
    struct tile tile;
    int64_t depth;
    double dt, tolerance;
    double steps_in_span; /* at least 1; a span ends at the first step that reaches a multiple */
    bool on_bands;
    bool linearises; /* what follows the state, about its prediction */
    bool has_limit;  /* the scheme needs the explicit stability limit */
    bool has_stages; /* the scheme takes walls at several times in a step, if it can */
    bool gives_fluxes;
};

/* Steps `first` to `end` - 1. */
struct steps {
    int64_t first, end;
};

/* What a run carries from step to step, besides its state. */
enum history { HISTORY_START, HISTORY_TREND, HISTORY_DEEP, HISTORIES };

#define LINEARISED_FIELDS 3

static inline enum field linearised_field(int k)
{
    return k == 0 ? FIELD_SOURCE : k == 1 ? FIELD_DAMPING : FIELD_EMISSION;
}

/* Findings are kept for each source, and for these. Each linearised field has its miss. */
enum {
    FINDING_RATE = SOURCES,
    FINDING_OTHER,
    FINDING_MISS,
    FINDINGS = FINDING_MISS + LINEARISED_FIELDS
};

/* Owns all that is not in its setup. It points into itself. */
struct updater {
    struct updater_setup setup;
    struct update_site site;
    struct live_field field[SOURCES];
    struct timed_maps *timed;
    struct equation equation;
    struct array history[HISTORIES]; /* those that it lacks have no memory */
    struct array in_use, metric;
    struct array probe, observed; /* a state with its ghost cells, and what is observed of it */
    struct exchange *history_exchange, *probe_exchange; /* each may be NULL */

    struct finding *findings, *findings_view; /* mapped; FINDINGS lists of the tile's rows */
    struct box found_in[FINDINGS];            /* since they were last judged */
    struct error unread;                      /* why a map could not be read; else empty */

    struct steps span;
    bool is_current; /* the fields and the integrator's terms are those of the span */
    bool changes_conductances, changes_matrix;
    bool watches_fronts, watches_lines; /* each until it has warned */
};

static inline bool updater_is_needed(const struct updater_setup *setup)
{
    return problem_changes(setup->problem) || setup->gives_fluxes;
}

/* Not collective. */
struct updater_bytes {
    double device, host, edges;
};
struct updater_bytes updater_bytes(const struct updater_setup *setup);

struct updater *updater_create(const struct updater_setup *setup, struct device *device,
                               struct stream *stream, struct exchange_setup halo);
void updater_change_halo(struct updater *self, struct exchange_setup halo);
void updater_destroy(struct updater *self); /* takes NULL */

/* Brings what does not change to the device. `still` is the problem without what does. */
bool updater_fill(struct updater *self, const struct problem *still, struct error *error);
/* From FIELD_DEEP_INITIAL, or else from the state. */
bool updater_start_deep_layer(struct updater *self, const struct array *state, struct error *error);

/* Not collective. */
struct steps updater_span_of(const struct updater *self, int64_t step);

/* After that share of it. */
static inline double updater_seconds_in(const struct updater *self, struct steps span, double share)
{
    return ((double)span.first + share * (double)(span.end - span.first)) * self->setup.dt;
}

/* A call with the equation filled in, for the tile's own cells. */
struct field_call updater_call(const struct updater *self, enum field_job job);
void updater_launch(struct updater *self, const struct field_call *call);
/* The same, with its findings kept in that list. */
void updater_launch_and_find(struct updater *self, struct field_call *call, int list);
/* Copies the tile's own cells. */
void updater_copy(const struct updater *self, const struct array *to, const struct array *from);

static inline struct target target_of(const struct array *array)
{
    return (struct target){array_at(array, 0, 0), array->pitch, 1};
}

static inline struct coefficient reader_of(const struct array *array)
{
    return (struct coefficient){array_at(array, 0, 0), array->pitch, 1};
}

#endif
