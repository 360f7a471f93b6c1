#include "update/spans.h"

static double steps_of(const struct updater *self)
{
    return (double)(self->span.end - self->span.first);
}

void span_enter(struct updater *self, int64_t step, const struct array *state)
{
    self->span = updater_span_of(self, step);
    self->equation.span = steps_of(self) * self->setup.dt;
    self->equation.ahead = 0.5 * steps_of(self);
    if (step == self->span.first && self->equation.start)
        updater_copy(self, &self->history[HISTORY_START], state);
}

static double seconds_at(const struct updater *self, double share)
{
    return updater_seconds_in(self, self->span, share);
}

/* The call has its box and its state. What it finds goes into that list, unless that is FINDINGS.
 */
static void evaluate_one(struct updater *self, struct field_call call, int index, double seconds,
                         int list)
{
    struct error error;
    if (list < FINDINGS)
        call.findings = self->findings_view + list * self->equation.ny;
    if (!live_field_evaluate(&self->field[index], &self->site, &call, seconds, self->equation.span,
                             &error))
        self->unread = error;
    else if (call.findings)
        self->found_in[list] = call.box;
}

/* K comes before the walls, which need it. */
static void evaluate(struct updater *self, const struct field_call *call, int from, double seconds)
{
    for (int index = from; index < SOURCES; index++)
        if (self->field[index].changing)
            evaluate_one(self, *call, index, seconds, index);
}

static void exchange_history(struct updater *self)
{
    void *origins[HISTORIES];
    int count = 0;
    for (int k = 0; k < HISTORIES; k++)
        if (self->history[k].memory)
            origins[count++] = array_at(&self->history[k], 0, 0);
    exchange_begin(self->history_exchange, (struct halo_arrays){origins, self->equation.pitch, 0},
                   self->site.stream, NULL);
    exchange_end(self->history_exchange);
}

void span_evaluate(struct updater *self)
{
    if (self->history_exchange)
        exchange_history(self);
    struct field_call call = updater_call(self, FIELDS_EVALUATE);
    call.box = self->site.inside;
    evaluate(self, &call, 0, seconds_at(self, 0.5));
}

static void find_misses(struct updater *self, const struct array *state)
{
    struct field_call call = updater_call(self, FIELDS_EVALUATE);
    call.state = reader_of(state);
    call.evaluation.finds_miss = true;
    for (int k = 0; k < LINEARISED_FIELDS; k++)
        if (problem_source_follows_state(self->setup.problem, linearised_field(k)))
            evaluate_one(self, call, linearised_field(k), seconds_at(self, 0.5), FINDING_MISS + k);
}

void span_end(struct updater *self, const struct array *state)
{
    if (self->watches_lines)
        find_misses(self, state);
    struct field_call call = updater_call(self, FIELDS_END_SPAN);
    call.target[0] = target_of(state);
    call.factor = 1.0 / steps_of(self);
    if (self->equation.deep || self->equation.trend)
        updater_launch(self, &call);
    self->is_current = false;
}

bool span_has_stages(const struct updater *self)
{
    bool follow_time = false;
    for (int index = FIELDS; index < SOURCES; index++)
        follow_time |= problem_source_follows_time(self->setup.problem, index);
    return follow_time && self->setup.has_stages && self->setup.steps_in_span == 1.0;
}

void span_evaluate_walls(struct updater *self, double share)
{
    struct field_call call = updater_call(self, FIELDS_EVALUATE);
    call.evaluation.keeps_loss = true;
    call.equation.ahead = share;
    evaluate(self, &call, FIELDS, seconds_at(self, share));
}

static const struct array *with_ghosts(struct updater *self, const struct array *state)
{
    updater_copy(self, &self->probe, state);
    exchange_begin_array(self->probe_exchange, &self->probe, self->site.stream, NULL);
    exchange_end(self->probe_exchange);
    return &self->probe;
}

/* The flux through a fixed wall is a small difference over half a cell, so it needs the wall as the
 * last step saw it. */
static double seconds_of_instant(const struct updater *self, int index, int64_t step)
{
    const bool is_fixed = index >= FIELDS && self->equation.wall[index - FIELDS].kind == WALL_FIXED;
    if (!is_fixed || step == 0 || span_has_stages(self))
        return (double)step * self->setup.dt;
    return updater_seconds_in(self, updater_span_of(self, step - 1), 0.5);
}

void span_evaluate_instant(struct updater *self, int64_t step, const struct array *state)
{
    struct field_call call = updater_call(self, FIELDS_EVALUATE);
    if (self->setup.gives_fluxes) {
        state = with_ghosts(self, state);
        call.box = tile_extent(&self->setup.tile, 1);
    }
    call.state = reader_of(state);
    call.evaluation.flawed = NAN;
    for (int index = 0; index < SOURCES; index++)
        if (self->field[index].changing && index != FIELD_DEEP_EXCHANGE)
            evaluate_one(self, call, index, seconds_of_instant(self, index, step), FINDINGS);
    self->is_current = false;
    if (*self->unread.message)
        fail("%s", self->unread.message);
}

const struct array *span_observe(struct updater *self, enum field_job job,
                                 const struct array *state, double steps, const struct array *sum,
                                 double weight)
{
    struct field_call call = updater_call(self, job);
    if (job != FIELDS_DEEP)
        call.state = reader_of(with_ghosts(self, state));
    call.target[0] = target_of(sum ? sum : &self->observed);
    call.accumulates = sum != NULL;
    call.factor = sum ? weight : 1.0;
    call.elapsed = steps * self->setup.dt;
    updater_launch(self, &call);
    return &self->observed;
}
