#include "config/formula_plan.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_PROGRAM 19999 /* muparser's limit, in characters */

/* The text so far of the formula itself, or within a pair of brackets. */
struct group {
    struct text text;
    enum stage stage;
    const struct function *function;
    size_t comma; /* where the last one is in the text */
};

struct planner {
    struct plan *plan;
    const struct grid *grid;
    struct text programs[STAGES];
    struct group groups[DEEPEST_BRACKETS + 1];
    int depth;
    bool hoists_groups;
};

static int add_slot(struct plan *plan, enum stage stage, const char *source)
{
    plan->slots = reallocate(plan->slots, (size_t)plan->slot_count + 1, sizeof *plan->slots);
    plan->slots[plan->slot_count] =
        (struct slot){.stage = stage, .source = source ? text_copy(source) : NULL, .data = -1};
    return plan->slot_count++;
}

static int find_slot(const struct plan *plan, const char *source)
{
    for (int k = 0; k < plan->slot_count; k++)
        if (plan->slots[k].source && strcmp(plan->slots[k].source, source) == 0)
            return k;
    return -1;
}

static int shared_slot(struct plan *plan, enum stage stage, const char *source)
{
    int slot = find_slot(plan, source);
    return slot >= 0 ? slot : add_slot(plan, stage, source);
}

static int number_slot(struct plan *plan, double number)
{
    int slot = shared_slot(plan, STAGE_ONCE, number_text(number).chars);
    plan->slots[slot].number = number;
    return slot;
}

static int data_slot(struct plan *plan, int data)
{
    int slot = shared_slot(plan, STAGE_CELL, label_format("data %d", data).chars);
    plan->slots[slot].data = data;
    return slot;
}

/* The slot that an expression is nothing but, or -1. */
static int bare_slot(const char *expression)
{
    if (expression[0] != '_' || expression[1 + strspn(expression + 1, "0123456789")] != '\0')
        return -1;
    return program_next_slot(&expression);
}

/* The slot in which the program of an early stage leaves the value of an expression. */
static int hoist(struct planner *planner, enum stage stage, const char *expression)
{
    int slot = bare_slot(expression);
    if (slot < 0)
        slot = find_slot(planner->plan, expression);
    if (slot >= 0)
        return slot;
    slot = add_slot(planner->plan, stage, expression);
    struct text *program = &planner->programs[stage];
    text_add(program, "%s_%d=(%s)", program->length > 0 ? "," : "", slot, expression);
    return slot;
}

static void put_slot(struct planner *planner, int slot)
{
    struct group *group = &planner->groups[planner->depth];
    text_add(&group->text, "_%d", slot);
    group->stage |= planner->plan->slots[slot].stage;
}

static void put_point(struct planner *planner, char *arguments, size_t comma)
{
    struct plan *plan = planner->plan;
    struct point point;
    arguments[comma] = '\0';
    point.place[AXIS_X] = hoist(planner, STAGE_ONCE, arguments);
    point.place[AXIS_Y] = hoist(planner, STAGE_ONCE, arguments + comma + 1);
    point.cell[AXIS_X] = add_slot(plan, STAGE_ONCE, NULL);
    point.cell[AXIS_Y] = add_slot(plan, STAGE_ONCE, NULL);
    point.density = add_slot(plan, STAGE_ONCE, NULL);
    plan->points = reallocate(plan->points, (size_t)plan->point_count + 1, sizeof point);
    plan->points[plan->point_count++] = point;

    struct label in_column = label_format("_%d==_%d", SLOT_COLUMN, point.cell[AXIS_X]);
    struct label in_row =
        label_format("_%d==_%d?_%d:0", SLOT_ROW, point.cell[AXIS_Y], point.density);
    int across = hoist(planner, STAGE_COLUMN, in_column.chars);
    int up = hoist(planner, STAGE_ROW, in_row.chars);
    struct group *group = &planner->groups[planner->depth];
    text_add(&group->text, "(_%d*_%d)", across, up);
    group->stage = STAGE_CELL;
}

static void put_distance(struct planner *planner, const char *arguments)
{
    struct group *group = &planner->groups[planner->depth];
    if (planner->grid->geometry == GEOMETRY_SPHERE)
        text_add(&group->text, "spheredistance(_%d,",
                 number_slot(planner->plan, planner->grid->radius));
    else
        text_add(&group->text, "planedistance(");
    text_add(&group->text, "_%d,_%d,%s)", SLOT_X, SLOT_Y, arguments);
    group->stage = STAGE_CELL;
}

static void put_group(struct planner *planner, const char *name, const char *inside,
                      enum stage stage)
{
    struct group *group = &planner->groups[planner->depth];
    bool early = planner->hoists_groups && stage != STAGE_CELL;
    if (*name == '\0' && (early || bare_slot(inside) >= 0)) {
        put_slot(planner, hoist(planner, stage, inside));
    } else if (early) {
        char *call = text_format("%s(%s)", name, inside);
        put_slot(planner, hoist(planner, stage, call));
        free(call);
    } else {
        text_add(&group->text, "%s(%s)", name, inside);
        group->stage |= stage;
    }
}

static bool close_group(struct planner *planner, struct error *error)
{
    struct group *closed = &planner->groups[planner->depth--];
    const char *name = closed->function ? closed->function->name : "";
    char *inside = text_take(&closed->text);
    bool ok = true;
    if (strcmp(name, "distance") == 0)
        put_distance(planner, inside);
    else if (strcmp(name, "point") != 0)
        put_group(planner, name, inside, closed->stage);
    else if (closed->stage == STAGE_ONCE)
        put_point(planner, inside, closed->comma);
    else
        ok = error_set(error, "the place of a point() cannot depend on coordinates or data");
    free(inside);
    return ok;
}

/* muparser multiplies these out, which is much faster than pow, if it sees the number. */
static bool is_small_power(const struct token *token, const struct token *first)
{
    return token > first && token[-1].text[0] == '^' &&
           (token->number == 2.0 || token->number == 3.0 || token->number == 4.0);
}

/* muparser takes no two signs in a row, so the last of a run stands for them all. */
static void put_sign(struct group *group, const struct token *token, const struct token *first)
{
    if (token[1].kind == TOKEN_SIGN)
        return;
    bool negative = token->text[0] == '-';
    for (; token > first && token[-1].kind == TOKEN_SIGN; token--)
        negative ^= token[-1].text[0] == '-';
    text_add(&group->text, "%s", negative ? "-" : "");
}

static bool put_token(struct planner *planner, const struct token *token, const struct token *first,
                      struct error *error)
{
    struct group *group = &planner->groups[planner->depth];
    bool called = token > first && token[-1].kind == TOKEN_FUNCTION;
    if (token->kind == TOKEN_CLOSE)
        return close_group(planner, error);
    if (token->kind == TOKEN_COMMA)
        group->comma = group->text.length;

    if (token->kind == TOKEN_OPEN)
        planner->groups[++planner->depth] =
            (struct group){.function = called ? token[-1].function : NULL};
    else if (token->kind == TOKEN_NUMBER && !is_small_power(token, first))
        put_slot(planner, number_slot(planner->plan, token->number));
    else if (token->kind == TOKEN_COORDINATE)
        put_slot(planner, token->index == AXIS_X ? SLOT_X : SLOT_Y);
    else if (token->kind == TOKEN_DATA)
        put_slot(planner, data_slot(planner->plan, token->index));
    else if (token->kind == TOKEN_SIGN)
        put_sign(group, token, first);
    else if (token->kind != TOKEN_FUNCTION)
        text_add(&group->text, "%s", token->text);
    return true;
}

static bool build(struct plan *plan, const struct token *tokens, const struct grid *grid,
                  bool hoists_groups, struct error *error)
{
    *plan = (struct plan){.result = -1};
    struct planner planner = {.plan = plan, .grid = grid, .hoists_groups = hoists_groups};
    for (int slot = SLOT_X; slot <= SLOT_ROW; slot++)
        add_slot(plan, slot == SLOT_X || slot == SLOT_COLUMN ? STAGE_COLUMN : STAGE_ROW, NULL);

    bool ok = true;
    for (const struct token *token = tokens; ok && token->kind != TOKEN_END; token++)
        ok = put_token(&planner, token, tokens, error);

    char *whole = text_take(&planner.groups[0].text);
    plan->stage = planner.groups[0].stage;
    if (ok && (plan->stage != STAGE_CELL || bare_slot(whole) >= 0))
        plan->result = hoist(&planner, plan->stage, whole);
    else
        text_add(&planner.programs[STAGE_CELL], "%s", whole);
    free(whole);
    for (int depth = 1; depth <= planner.depth; depth++)
        free(planner.groups[depth].text.chars);
    for (int stage = 0; stage < STAGES; stage++)
        plan->programs[stage] = planner.programs[stage].chars;
    return ok;
}

bool formula_plan_make(struct plan *plan, const struct token *tokens, const struct grid *grid,
                       struct error *error)
{
    if (!build(plan, tokens, grid, true, error))
        return false;
    /* Hoisting lengthens the text, which matters in a sum of a thousand groups. */
    for (int stage = 0; stage < STAGES; stage++)
        if (plan->programs[stage] && strlen(plan->programs[stage]) > LONGEST_PROGRAM) {
            formula_plan_free(plan);
            return build(plan, tokens, grid, false, error);
        }
    return true;
}

void formula_plan_free(struct plan *plan)
{
    for (int k = 0; k < plan->slot_count; k++)
        free(plan->slots[k].source);
    for (int stage = 0; stage < STAGES; stage++)
        free(plan->programs[stage]);
    free(plan->slots);
    free(plan->points);
}
