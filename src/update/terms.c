#include "update/terms.h"

#include "problem/assemble.h"

static bool changes_forcing(const struct updater *self)
{
    return self->field[FIELD_SOURCE].changing || self->field[FIELD_DAMPING].changing ||
           self->equation.deep;
}

/* The conductances come with it, if there is an operator for them. */
static void find_limit(struct updater *self, const struct tile_operator *op)
{
    struct field_call call = updater_call(self, FIELDS_RATE);
    call.box = op ? self->site.inside : call.box;
    for (int k = 0; op && k < 2; k++)
        call.target[k] = target_of(&op->term[TERM_WEST + k]);
    call.finds_fronts = self->watches_fronts;
    if (self->changes_matrix && (self->setup.has_limit || self->watches_fronts))
        updater_launch_and_find(self, &call, FINDING_RATE);
}

void terms_find_limit(struct updater *self)
{
    find_limit(self, NULL);
}

/* Two terms, each by row or by cell. One that is by row is stored twice. */
static void update_pair(struct updater *self, const struct tile_operator *op, enum field_job job,
                        enum term first, double factor)
{
    for (int by_cell = 0; by_cell < 2; by_cell++) {
        struct field_call call = updater_call(self, job);
        const struct box inside = self->site.inside;
        call.box = by_cell ? inside : (struct box){0, 2, inside.y0, inside.y1};
        call.by_row = !by_cell;
        call.factor = factor;
        for (int k = 0; k < 2; k++)
            if (op->kind.by_cell[first + k] == by_cell)
                call.target[k] = target_of(&op->term[first + k]);
        if (call.target[0].origin || call.target[1].origin)
            updater_launch(self, &call);
    }
}

static void update_wall(struct updater *self, const struct tile_operator *op, enum side side,
                        double factor)
{
    struct field_call call = updater_call(self, FIELDS_WALL_RULES);
    struct wall_rule *rules = array_at(&op->wall[side], 0, 0);
    const int64_t apart = sizeof *rules / sizeof(double);
    call.box = self->field[FIELDS + side].value.box;
    call.side = side;
    call.for_uniform = op->kind.form == STENCIL_UNIFORM;
    call.factor = factor;
    call.target[0] =
        (struct target){&rules->slope, side <= EAST ? apart : 0, side <= EAST ? 0 : apart};
    call.target[1] = call.target[0];
    call.target[1].origin = &rules->offset;
    updater_launch(self, &call);
}

static bool update_weights(const struct updater *self, struct stencil *stencil, double seconds)
{
    const struct stencil before = *stencil;
    double values[FIELDS];
    for (int f = 0; f < FIELDS; f++)
        values[f] =
            self->field[f].changing ? self->field[f].number : self->setup.validation->least[f];
    assemble_uniform_weights(stencil, self->setup.problem, values, seconds);
    return stencil->weight_x != before.weight_x || stencil->weight_y != before.weight_y ||
           stencil->weight_centre != before.weight_centre || stencil->offset != before.offset;
}

bool terms_update_operator(struct updater *self, struct tile_operator *op, double seconds,
                           double gain_dt)
{
    const bool rescales = self->changes_matrix && self->setup.linearises;
    const bool conducts_anew = self->changes_conductances || rescales;
    const bool with_limit = !self->setup.linearises && conducts_anew && op->kind.by_cell[TERM_WEST];
    if (!self->setup.linearises)
        find_limit(self, with_limit ? op : NULL);
    if (conducts_anew && !with_limit)
        update_pair(self, op, FIELDS_CONDUCTANCES, TERM_WEST, seconds / gain_dt);
    if (changes_forcing(self) || rescales)
        update_pair(self, op, FIELDS_TILE_FORCING, TERM_SOURCE, seconds);
    for (int side = 0; side < SIDES; side++)
        if (self->equation.wall[side].kind != WALL_NONE &&
            (self->field[FIELDS + side].changing || conducts_anew))
            update_wall(self, op, side, seconds / gain_dt);
    return op->kind.form == STENCIL_UNIFORM && update_weights(self, &op->stencil, seconds);
}

static struct field_call band_forcing(const struct updater *self, const struct band *band)
{
    struct field_call call = updater_call(self, FIELDS_BAND_FORCING);
    for (int k = 0; k < FIELD_TARGETS; k++)
        call.target[k] = target_of(&band->term[BAND_SINK + k]);
    if (!self->field[FIELD_ALBEDO].changing)
        call.target[BAND_ALBEDO - BAND_SINK].origin = NULL;
    if (!self->field[FIELD_SUN].changing)
        call.target[BAND_SUN - BAND_SINK].origin = NULL;
    return call;
}

void terms_update_band(struct updater *self, const struct band *band)
{
    struct field_call call = updater_call(self, FIELDS_CONDUCTANCES);
    const int64_t *cells = self->setup.problem->grid->cells;
    call.box.y1 = self->site.inside.y1; /* for the last row's north faces */
    /* With one cell along an axis, a face can only lead to a wall or to the cell itself. */
    for (int axis = 0; axis < AXES; axis++)
        if (cells[axis] > 1)
            call.target[axis] = target_of(&band->term[BAND_WEST + axis]);
    if (self->changes_conductances)
        updater_launch(self, &call);
    terms_find_limit(self);
    call = band_forcing(self, band);
    updater_launch_and_find(self, &call, FINDING_OTHER);
}

void terms_update_band_walls(struct updater *self, const struct band *band)
{
    struct field_call call = updater_call(self, FIELDS_BAND_FORCING);
    const struct box own = call.box;
    call.target[BAND_SOURCE - BAND_SINK] = target_of(&band->term[BAND_SOURCE]);
    for (int index = FIELDS; index < SOURCES; index++) {
        call.box = box_overlap(own, self->field[index].value.box);
        if (self->field[index].changing)
            updater_launch(self, &call);
    }
}

void terms_update_band_radiation(struct updater *self, const struct band *band)
{
    struct field_call call = band_forcing(self, band);
    if (band->term[BAND_RADIATIVE_SINK].memory)
        call.target[0].origin = call.target[1].origin = NULL;
    updater_launch(self, &call);
}
