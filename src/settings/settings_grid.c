/* From the keys of [grid] and [boundary] to the grid itself. */
#include "parse/values.h"
#include "settings/key_readers.h"
#include "settings/setting_values.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const char *const geometry_names[] = {"plane", "sphere"};
static const char *const cell_keys[AXES] = {"grid.nx", "grid.ny"};
static const char *const edge_keys[][AXES] = {{"grid.x", "grid.y"}, {"grid.lon", "grid.lat"}};
static const char *const side_keys[SIDES] = {"boundary.west", "boundary.east", "boundary.south",
                                             "boundary.north"};

/* Makes `text` both what is listed for the key, and what a restart compares. */
static void record(struct settings *settings, const char *key, const char *text)
{
    struct setting_value *value = settings_value(settings, key);
    free(value->identity);
    value->identity = NULL;
    settings_resolve(settings, key, text);
}

static bool goes_round(const struct grid *grid)
{
    if (grid->metric)
        return grid->periodic[AXIS_X];
    return grid->geometry == GEOMETRY_SPHERE &&
           grid->to[AXIS_X] - grid->from[AXIS_X] >= 360.0 - FULL_CIRCLE_ROUNDING;
}

static bool choose_geometry(struct settings *settings, const struct grid *like, struct error *error)
{
    struct grid *grid = &settings->grid;
    if (like && settings_given(settings, "grid.geometry") && grid->geometry != like->geometry)
        return settings_refuse(settings, "grid.geometry", error,
                               "the data of grid.like lie on a %s", geometry_names[like->geometry]);
    if (like)
        grid->geometry = like->geometry;

    bool sphere = grid->geometry == GEOMETRY_SPHERE;
    if (!sphere && settings->kind == MODEL_ENERGY_BALANCE)
        return settings_refuse(settings, "model.kind", error, "energy-balance needs the sphere%s",
                               like ? ", and grid.like gives a plane"
                                    : "; set grid.geometry = sphere");
    for (int k = 0; k < key_count; k++) {
        if (keys[k].flags & (sphere ? KEY_PLANE : KEY_SPHERE) && settings->values->of_key[k].text)
            return settings_refuse(
                settings, keys[k].name, error, "%s",
                sphere ? "applies only to the plane; the sphere has grid.lon and grid.lat"
                : like ? "applies only to the sphere, and grid.like gives a plane"
                       : "applies only to the sphere; set grid.geometry = sphere");
        if (keys[k].flags & (sphere ? KEY_SPHERE : KEY_PLANE) &&
            !settings_read_key(settings, k, NULL, error))
            return false;
    }
    return true;
}

/* Cells first to last - 1 of the data's grid, counted on past its ends if it goes round. */
struct crop {
    double first, last;
};

/* The cells whose centres lie between two coordinates. */
static struct crop cells_between(const struct grid *like, enum axis axis, double from, double to)
{
    const double rounding = 1e-6; /* of a cell */
    double cells = (double)like->cells[axis];
    double spacing = (like->to[axis] - like->from[axis]) / cells;
    double first = ceil((from - like->from[axis]) / spacing - 0.5 - rounding);
    double last = floor((to - like->from[axis]) / spacing + 0.5 + rounding);
    if (axis == AXIS_X && goes_round(like))
        return (struct crop){first, fmin(last, first + cells)};
    return (struct crop){fmax(first, 0.0), fmin(last, cells)};
}

static double cropped_edge(const struct grid *like, enum axis axis, double index)
{
    double turns = 0.0;
    double cells = (double)like->cells[axis];
    if (index < 0.0 || index > cells)
        turns = floor(index / cells);
    return grid_edge(like, axis, (int64_t)(index - turns * cells)) + 360.0 * turns;
}

/* Narrows the edges that were asked for to whole cells of `like`, in the user's longitudes. */
static bool crop_axis(struct grid *grid, const struct grid *like, enum axis axis,
                      struct error *error)
{
    double from = grid->from[axis];
    double to = grid->to[axis];
    double shift = 0.0;
    if (axis == AXIS_X && grid->geometry == GEOMETRY_SPHERE) {
        shift = 360.0 * round((from + to - like->from[axis] - like->to[axis]) / 720.0);
        if (!goes_round(like) && goes_round(grid)) {
            from = like->from[axis] + shift;
            to = like->to[axis] + shift;
        }
        for (int turn = -1; turn <= 1 && !goes_round(like); turn += 2) {
            double other = shift + 360.0 * turn;
            struct crop piece = cells_between(like, axis, from - other, to - other);
            if (piece.first < piece.last)
                return error_set(error, "cuts the grid of grid.like, from %g to %g, in two",
                                 like->from[axis], like->to[axis]);
        }
    }
    struct crop crop = cells_between(like, axis, from - shift, to - shift);
    if (!(crop.first < crop.last))
        return error_set(error, "holds no cell of the grid of grid.like, which runs from %g to %g",
                         like->from[axis], like->to[axis]);
    grid->cells[axis] = (int64_t)(crop.last - crop.first);
    grid->from[axis] = cropped_edge(like, axis, crop.first) + shift;
    grid->to[axis] = cropped_edge(like, axis, crop.last) + shift;
    return true;
}

static bool complete_axis(struct settings *settings, enum axis axis, const struct grid *like,
                          int64_t ranks, struct error *error)
{
    struct grid *grid = &settings->grid;
    const char *edge_key = edge_keys[grid->geometry][axis];
    if (like && like->metric && settings_given(settings, edge_key) &&
        (grid->from[axis] != like->from[axis] || grid->to[axis] != like->to[axis]))
        return settings_refuse(settings, edge_key, error,
                               "cannot cut a curvilinear grid; use model.mask, or cut its file");
    if (like && !like->metric && settings_given(settings, edge_key)) {
        if (!crop_axis(grid, like, axis, error))
            return settings_blame(settings, edge_key, error);
    } else if (like) {
        grid->cells[axis] = like->cells[axis];
        grid->from[axis] = like->from[axis];
        grid->to[axis] = like->to[axis];
    }
    if (!settings_read_key(settings, key_find(cell_keys[axis]), NULL, error))
        return false;
    if (settings->tile[axis] > 0)
        grid->cells[axis] = settings->tile[axis] * ranks;
    if (like && like->metric && grid->cells[axis] != like->cells[axis])
        return settings_refuse(
            settings, settings->tile[axis] > 0 ? "grid.tile" : cell_keys[axis], error,
            "cannot change a curvilinear grid, which has %" PRId64 " x %" PRId64 " cells",
            like->cells[AXIS_X], like->cells[AXIS_Y]);
    if (grid->cells[axis] > MOST_CELLS)
        return settings_refuse(settings, settings->tile[axis] > 0 ? "grid.tile" : "grid.like",
                               error,
                               "makes %" PRId64 " cells on a side, and the limit is %" PRId64,
                               grid->cells[axis], MOST_CELLS);

    double spacing = (grid->to[axis] - grid->from[axis]) / (double)grid->cells[axis];
    double farthest = fmax(fabs(grid->from[axis]), fabs(grid->to[axis]));
    if (!isnormal(spacing * spacing) || farthest + 0.5 * spacing == farthest)
        return settings_refuse(
            settings, edge_key, error,
            "cells of size %g at %g are beyond the range or precision of float64", spacing,
            farthest);
    record(settings, cell_keys[axis], label_format("%" PRId64, grid->cells[axis]).chars);
    record(settings, edge_key,
           label_format("%s %s", number_text(grid->from[axis]).chars,
                        number_text(grid->to[axis]).chars)
               .chars);
    return true;
}

static bool complete_side(struct settings *settings, enum side side, struct error *error)
{
    const struct grid *grid = &settings->grid;
    struct boundary *boundary = &settings->boundary[side];
    const char *key = side_keys[side];
    const bool folds = side == NORTH && grid->fold.kind;
    const bool periodic = side <= EAST && goes_round(grid);
    if (!settings_given(settings, key)) {
        boundary->kind = folds ? BOUNDARY_FOLD : periodic ? BOUNDARY_PERIODIC : BOUNDARY_INSULATED;
        record(settings, key, folds ? "fold" : periodic ? "periodic" : "insulated");
    }
    if (folds != (boundary->kind == BOUNDARY_FOLD))
        return settings_refuse(
            settings, key, error,
            folds ? "the grid of grid.like folds onto itself there, so it can only be 'fold'"
                  : "'fold' is only for the north of a tripolar grid from grid.like");
    if (grid->metric)
        return periodic == (boundary->kind == BOUNDARY_PERIODIC) ||
               settings_refuse(settings, key, error, "the grid of grid.like is %speriodic there",
                               periodic ? "" : "not ");
    if (grid->geometry == GEOMETRY_PLANE || side == WEST || side == EAST)
        return true;
    if (boundary->kind == BOUNDARY_PERIODIC)
        return settings_refuse(settings, key, error,
                               "south and north cannot be periodic on the sphere");
    double latitude = side == SOUTH ? grid->from[AXIS_Y] : grid->to[AXIS_Y];
    if (boundary->formula && fabs(latitude) >= 90.0)
        return settings_refuse(
            settings, key, error,
            "this side is a pole, which has no length, so it can only be insulated; "
            "end grid.lat short of the pole");
    return true;
}

static bool pair_sides(struct settings *settings, enum axis axis, struct error *error)
{
    enum side low = axis == AXIS_X ? WEST : SOUTH;
    enum side high = axis == AXIS_X ? EAST : NORTH;
    bool periodic = settings->boundary[low].kind == BOUNDARY_PERIODIC;
    settings->grid.periodic[axis] = periodic;
    if (periodic == (settings->boundary[high].kind == BOUNDARY_PERIODIC))
        return true;
    const char *lone = side_keys[periodic ? low : high];
    const char *wall = side_keys[periodic ? high : low];
    if (!settings_given(settings, lone))
        return settings_refuse(
            settings, wall, error,
            "%s is not given, and is periodic when the longitudes span 360 degrees; "
            "give both sides or neither",
            lone);
    return settings_refuse(settings, lone, error,
                           "periodic needs %s to be periodic too, and it is %s", wall,
                           settings_given(settings, wall) ? "not" : "not given");
}

/* Sunlight goes by rows, fluxes are eastward and northward, and the solver's bands know no fold. */
static bool adopt_metric(struct settings *settings, const struct grid *like, struct error *error)
{
    settings->grid.metric = like->metric;
    settings->grid.fold = like->fold;
    settings->grid.periodic[AXIS_X] = like->periodic[AXIS_X];
    const char *key = settings->kind == MODEL_ENERGY_BALANCE ? "model.kind"
                      : settings->output_fields              ? "output.fields"
                                                             : NULL;
    if (key)
        return settings_refuse(
            settings, key, error,
            "needs rows of latitude or of y, and grid.like gives a curvilinear grid");
    return !like->fold.kind || !settings->scheme->ops->whole_rows ||
           settings_refuse(settings, "time.scheme", error,
                           "%s cannot cross the fold of a tripolar grid; take exponential, whose "
                           "steps may be as long%s",
                           settings->scheme->name,
                           settings->average
                               ? ", and average its snapshots afterwards, since it keeps no means"
                               : "");
}

bool settings_complete_grid(struct settings *settings, const struct grid *like,
                            const int64_t layout[AXES], struct error *error)
{
    if (!choose_geometry(settings, like, error) ||
        (like && like->metric && !adopt_metric(settings, like, error)))
        return false;
    record(settings, "grid.geometry", geometry_names[settings->grid.geometry]);
    for (enum axis axis = AXIS_X; axis < AXES; axis++)
        if (!complete_axis(settings, axis, like, settings->tile[axis] > 0 ? layout[axis] : 1,
                           error))
            return false;
    if (settings->grid.geometry == GEOMETRY_SPHERE && !isnormal(grid_area(&settings->grid, 0)))
        return settings_refuse(settings, "grid.radius", error,
                               "the cells' areas are beyond float64's range");
    for (enum side side = WEST; side < SIDES; side++)
        if (!complete_side(settings, side, error))
            return false;
    return pair_sides(settings, AXIS_X, error) && pair_sides(settings, AXIS_Y, error) &&
           settings_locate_points(settings, error);
}
