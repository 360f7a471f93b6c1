#include "update/verdict.h"

#include "core/calendar.h"

/* A state is only right to the tolerance, so a field that follows it may pass the end of its range
 * by so many tolerances of its largest value, and then counts as that end. */
#define FORGIVEN_TOLERANCES 100.0
/* A span may last so many times the time in which a dry cell fills. */
#define MOST_FILLINGS 0.7
#define MOST_MISS 0.25 /* of the state's size */

static struct finding gather_own(const struct updater *self, int list)
{
    const struct box rows = box_overlap(self->found_in[list], tile_extent(&self->setup.tile, 0));
    const struct box tile = self->setup.tile.cells;
    const int64_t nx = self->setup.problem->grid->cells[AXIS_X];
    struct finding all = {-INFINITY, -INFINITY, INT64_MAX};
    for (int64_t j = rows.y0; !box_is_empty(rows) && j < rows.y1; j++) {
        const struct finding *row = &self->findings[list * self->equation.ny + j];
        all.size = row->size > all.size ? row->size : all.size;
        if (row->worst > all.worst) {
            all.worst = row->worst;
            all.column = (tile.y0 + j) * nx + tile.x0 + row->column;
        }
    }
    return all;
}

static struct label place_of_worst(const struct updater *self, const struct verdict *verdict,
                                   int list)
{
    const struct finding own = verdict->own[list];
    const struct problem *problem = self->setup.problem;
    return grid_place_of(problem->grid,
                         ranks_min_integer(problem->context, own.worst == verdict->worst[list]
                                                                 ? own.column
                                                                 : INT64_MAX));
}

static struct label time_text(const struct updater *self, double seconds)
{
    const struct problem *problem = self->setup.problem;
    if (self->setup.dt == 0.0)
        return label_format("on the way to the steady state");
    return label_format("at t = %.9g s, in the year %.9g", seconds,
                        problem->first_year + seconds / YEAR_SECONDS);
}

static bool refuse_flaw(const struct updater *self, const struct verdict *verdict, int index,
                        double seconds, struct error *error)
{
    const double flaw = verdict->worst[index];
    const char *what = flaw == FOUND_MISSING         ? "is missing"
                       : flaw == FOUND_NOT_FINITE    ? "is not a finite number"
                       : flaw == FOUND_NO_FACE_VALUE ? "fits no value of u on the face"
                                                     : NULL;
    const char *advice =
        flaw == FOUND_MISSING ? "; add 'fill NUMBER' to its data, or mask such cells"
        : !what && problem_source_follows_state(self->setup.problem, index)
            ? "; if u has only overshot, bound it in the formula, as with max(u, 0)"
            : "";
    error_write(error, "%s%s at %s %s%s", what ? what : "is ",
                what ? "" : source_range(index).otherwise,
                place_of_worst(self, verdict, index).chars, time_text(self, seconds).chars, advice);
    return source_blame(self->field[index].source, error);
}

static double forgiven(const struct updater *self, const struct verdict *verdict, int index)
{
    return problem_source_follows_state(self->setup.problem, index)
               ? FORGIVEN_TOLERANCES * fmin(self->setup.tolerance, 1e-6) *
                     fmax(verdict->size[index], 0.0)
               : 0.0;
}

static const char *key_of_span(const struct updater *self)
{
    return self->setup.steps_in_span > 1.0 ? "time.update_every" : "time.step";
}

/* These findings are of the span before. */
static void warn_of_missed_line(struct updater *self, const struct verdict *verdict)
{
    for (int k = 0; k < LINEARISED_FIELDS && self->watches_lines; k++) {
        const int list = FINDING_MISS + k;
        if (!(verdict->worst[list] > MOST_MISS * fmax(verdict->size[list], 0.0)))
            continue;
        self->watches_lines = false;
        notice(self->setup.problem->context,
               "warning: %s%s u had moved too far at %s for the formula to be held for %s, so the "
               "result is far off there. Take a shorter %s.",
               self->field[linearised_field(k)].source->name,
               time_text(self, (double)self->span.first * self->setup.dt).chars,
               place_of_worst(self, verdict, list).chars, duration_text(self->equation.span).chars,
               key_of_span(self));
    }
}

/* A dry cell passes nothing on while its K is held. */
static void warn_of_held_front(struct updater *self, const struct verdict *verdict, double seconds)
{
    const double rate = verdict->size[FINDING_RATE];
    if (!self->watches_fronts || !(rate * self->equation.span > MOST_FILLINGS))
        return;
    self->watches_fronts = false;
    notice(self->setup.problem->context,
           "warning: %s the edge of the region where the diffusivity is 0 falls behind, since it "
           "moves one cell at most while fields are held for %s. Take a %s below %s.",
           time_text(self, seconds).chars, duration_text(self->equation.span).chars,
           key_of_span(self), duration_text(0.5 * MOST_FILLINGS / rate).chars);
}

bool verdict_reach(struct updater *self, double seconds, struct verdict *verdict,
                   struct error *error)
{
    const struct context *context = self->setup.problem->context;
    if (self->history_exchange)
        exchange_synchronize(self->history_exchange, self->site.stream);
    else
        self->site.device->ops->stream_synchronize(self->site.device, self->site.stream);
    double largest[2 * FINDINGS + 1] = {*self->unread.message != '\0'};
    for (int list = 0; list < FINDINGS; list++) {
        verdict->own[list] = gather_own(self, list);
        self->found_in[list] = (struct box){0};
        largest[1 + list] = verdict->own[list].worst;
        largest[1 + FINDINGS + list] = verdict->own[list].size;
    }
    ranks_reduce(context, largest, COUNT_OF(largest), MPI_DOUBLE, MPI_MAX);
    for (int list = 0; list < FINDINGS; list++) {
        verdict->worst[list] = largest[1 + list];
        verdict->size[list] = largest[1 + FINDINGS + list];
    }
    if (largest[0] > 0.0) {
        *error = self->unread;
        *self->unread.message = '\0';
        return error_agree(context, !*error->message, error);
    }
    warn_of_missed_line(self, verdict);
    for (int index = 0; index < SOURCES; index++)
        if (verdict->worst[index] > forgiven(self, verdict, index))
            return refuse_flaw(self, verdict, index, seconds, error);
    warn_of_held_front(self, verdict, seconds);
    return true;
}

/* The likeliest, if several change. */
static const struct source *cause_of_limit(const struct updater *self)
{
    static const int suspects[] = {FIELD_DIFFUSIVITY, FIELD_DIFFUSIVITY_X, FIELD_DIFFUSIVITY_Y,
                                   FIELD_DAMPING};
    for (int k = 0; k < COUNT_OF(suspects); k++)
        if (self->field[suspects[k]].changing)
            return self->field[suspects[k]].source;
    int index = 0;
    while (index + 1 < SOURCES && !problem_source_follows_state(self->setup.problem, index))
        index++;
    return self->setup.problem->source[index];
}

bool verdict_refuse_limit(const struct updater *self, const struct verdict *verdict, double seconds,
                          const char *objection, struct error *error)
{
    error_write(error,
                "%s the stability limit of explicit steps is %.6g s, set by the cell at %s%s",
                time_text(self, seconds).chars, 1.0 / verdict->worst[FINDING_RATE],
                place_of_worst(self, verdict, FINDING_RATE).chars, objection);
    return source_blame(cause_of_limit(self), error);
}
