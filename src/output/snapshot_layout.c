#include "output/snapshot_layout.h"

#include <inttypes.h>
#include <math.h>

#define MOST_DATED_DAYS 106751000.0 /* cftime counts microseconds in 63 bits: 292,000 years */

static const struct axis_style {
    const char *name, *bounds, *standard_name, *units, *letter;
} styles[][AXES] = {
    [GEOMETRY_PLANE] = {{"x", "x_bnds", "projection_x_coordinate", "m", "X"},
                        {"y", "y_bnds", "projection_y_coordinate", "m", "Y"}},
    [GEOMETRY_SPHERE] = {{"lon", "lon_bnds", "longitude", "degrees_east", "X"},
                         {"lat", "lat_bnds", "latitude", "degrees_north", "Y"}},
};

double snapshot_time(const struct snapshot *s, double seconds_back)
{
    const double unit = s->grid->geometry == GEOMETRY_SPHERE ? 86400.0 : 1.0;
    return (s->start_seconds + s->seconds - seconds_back) / unit;
}

/* CF wants a reference date on every time axis. UDUNITS, whose syntax it uses, reads "since" in any
 * letter case, but xarray makes dates only for the lower case. So "Since" leaves it the numbers: on
 * the plane, where a step may be a nanosecond, and where it would fail to open the file. */
static struct label time_units(const struct snapshot *s)
{
    const double first = snapshot_time(s, s->averaged_seconds);
    const double last = snapshot_time(s, 0.0);
    const bool sphere = s->grid->geometry == GEOMETRY_SPHERE;
    const bool dated = sphere && fmax(last, 0.0) - fmin(first, 0.0) < MOST_DATED_DAYS;
    return label_format("%s %s %04" PRId64 "-01-01 00:00:00", sphere ? "days" : "seconds",
                        dated ? "since" : "Since", s->start_year);
}

static int add_variable(struct snapshot_layout *layout, struct snapshot_variable variable)
{
    layout->variables[layout->variable_count] = variable;
    return layout->variable_count++;
}

static int add_dimension(struct snapshot_layout *layout, enum snapshot_dimension dimension,
                         const char *name, int64_t length, enum snapshot_content content)
{
    layout->dimension_names[dimension] = name;
    layout->lengths[dimension] = length;
    return add_variable(layout,
                        (struct snapshot_variable){name, content, 1, {dimension}, .field = 0});
}

static struct snapshot_attribute *add_attribute(struct snapshot_layout *layout, int owner,
                                                const char *name, int type)
{
    struct snapshot_attribute *attribute = &layout->attributes[layout->attribute_count++];
    *attribute = (struct snapshot_attribute){
        .name = name, .type = type, .owner = owner, .after = layout->variable_count - 1};
    return attribute;
}

/* Adds nothing if the text is NULL. */
static void add_text(struct snapshot_layout *layout, int owner, const char *name, const char *text)
{
    if (text)
        add_attribute(layout, owner, name, ATTRIBUTE_TEXT)->text = text;
}

static void add_global_attributes(struct snapshot_layout *layout, const struct snapshot *s)
{
    const int root = SNAPSHOT_ROOT;
    add_text(layout, root, "Conventions", "CF-1.8");
    add_text(layout, root, "title", "A snapshot of a halocline run");
    /* The history has no date, so that a restart writes the same bytes. */
    add_text(layout, root, "history", "halocline run");
    add_text(layout, root, "source", "halocline " PACKAGE_VERSION);
    add_text(layout, root, "version", PACKAGE_VERSION);
    add_text(layout, root, "variable", s->variable);
    add_attribute(layout, root, "step", ATTRIBUTE_INTEGER)->integer = s->step;
    add_attribute(layout, root, "seconds", ATTRIBUTE_NUMBER)->number = s->seconds;
    add_attribute(layout, root, "year", ATTRIBUTE_NUMBER)->number = s->year;
    add_attribute(layout, root, "averaged_seconds", ATTRIBUTE_NUMBER)->number = s->averaged_seconds;
    add_text(layout, root, "parent", s->parent);
    add_text(layout, root, "settings", s->settings);
}

static void add_time(struct snapshot_layout *layout)
{
    const int time = add_dimension(layout, DIMENSION_TIME, "time", 1, CONTENT_TIME);
    add_text(layout, time, "standard_name", "time");
    add_text(layout, time, "axis", "T");
    add_text(layout, time, "units", layout->time_units.chars);
    add_text(layout, time, "calendar", "proleptic_gregorian");
    add_dimension(layout, DIMENSION_BOUNDS, "bnds", 2, CONTENT_PLACEHOLDER);
    if (!layout->snapshot->has_bounds)
        return;
    add_variable(
        layout,
        (struct snapshot_variable){
            "time_bnds", CONTENT_TIME_BOUNDS, 2, {DIMENSION_TIME, DIMENSION_BOUNDS}, .field = 0});
    add_text(layout, time, "bounds", "time_bnds");
}

static void add_axis(struct snapshot_layout *layout, enum axis axis, enum snapshot_dimension along)
{
    const struct grid *grid = layout->snapshot->grid;
    const struct axis_style *style = &styles[grid->geometry][axis];
    const int centres =
        add_dimension(layout, along, style->name, grid->cells[axis], CONTENT_CENTRES);
    add_text(layout, centres, "standard_name", style->standard_name);
    add_text(layout, centres, "units", style->units);
    add_text(layout, centres, "axis", style->letter);
    add_text(layout, centres, "bounds", style->bounds);
    add_variable(layout,
                 (struct snapshot_variable){
                     style->bounds, CONTENT_EDGES, 2, {along, DIMENSION_BOUNDS}, .field = 0});
}

static void add_kept_attributes(struct snapshot_layout *layout, int kept_owner, int owner)
{
    const struct kept_coordinates *kept = layout->snapshot->kept;
    for (const struct kept_attribute *from = kept->attributes;
         from < kept->attributes + kept->attribute_count; from++) {
        if (from->owner != kept_owner)
            continue;
        struct snapshot_attribute *to = add_attribute(layout, owner, from->name,
                                                      from->text         ? ATTRIBUTE_TEXT
                                                      : from->is_integer ? ATTRIBUTE_INTEGER
                                                                         : ATTRIBUTE_NUMBER);
        to->text = from->text;
        to->number = from->numbers[0];
        to->integer = from->is_integer ? (int64_t)from->numbers[0] : 0;
        to->numbers = from->numbers;
        to->count = from->count;
    }
}

/* A dimension comes before any variable that lies along it. */
static void add_kept(struct snapshot_layout *layout)
{
    const struct kept_coordinates *kept = layout->snapshot->kept;
    add_kept_attributes(layout, SNAPSHOT_ROOT, SNAPSHOT_ROOT);
    for (enum snapshot_dimension d = DIMENSION_Y; d < DIMENSIONS; d++) {
        if (!kept->dimension_names[d])
            continue;
        bool has_variable = false;
        for (int k = 0; k < kept->variable_count; k++)
            has_variable |= kept->variables[k].rank == 1 && kept->variables[k].dimensions[0] == d;
        layout->dimension_names[d] = kept->dimension_names[d];
        layout->lengths[d] = kept->lengths[d];
        if (!has_variable)
            add_dimension(layout, d, kept->dimension_names[d], kept->lengths[d],
                          CONTENT_PLACEHOLDER);
    }
    for (int k = 0; k < kept->variable_count; k++) {
        const struct kept_variable *v = &kept->variables[k];
        const enum snapshot_dimension *d = v->dimensions;
        add_kept_attributes(
            layout, k,
            add_variable(layout,
                         (struct snapshot_variable){
                             v->name, CONTENT_KEPT, v->rank, {d[0], d[1], d[2]}, .kept = v}));
    }
}

static void add_links(struct snapshot_layout *layout, int owner)
{
    const struct kept_coordinates *kept = layout->snapshot->kept;
    add_text(layout, owner, "coordinates", kept ? kept->coordinates : NULL);
    add_text(layout, owner, "grid_mapping", kept ? kept->mapping : NULL);
}

static void add_field(struct snapshot_layout *layout, struct snapshot_field field, int index)
{
    const struct snapshot *s = layout->snapshot;
    const int owner =
        add_variable(layout, (struct snapshot_variable){field.name,
                                                        CONTENT_FIELD,
                                                        3,
                                                        {DIMENSION_TIME, DIMENSION_Y, DIMENSION_X},
                                                        .field = index});
    add_attribute(layout, owner, "_FillValue", ATTRIBUTE_NUMBER)->number = NAN;
    add_text(layout, owner, "long_name", field.long_name);
    add_text(layout, owner, "units", field.units);
    add_text(layout, owner, "cell_measures", "area: cell_area");
    add_links(layout, owner);
    if (s->has_bounds)
        add_text(layout, owner, "cell_methods",
                 s->averaged_seconds > 0.0 ? "time: mean" : "time: point");
}

void snapshot_lay_out(struct snapshot_layout *layout, const struct snapshot *s)
{
    *layout = (struct snapshot_layout){.snapshot = s, .time_units = time_units(s)};
    add_global_attributes(layout, s);
    add_time(layout);
    if (!snapshot_storage(s)) {
        add_axis(layout, AXIS_Y, DIMENSION_Y);
        add_axis(layout, AXIS_X, DIMENSION_X);
    }
    if (s->kept)
        add_kept(layout);
    add_field(layout, (struct snapshot_field){s->variable, s->variable, s->units, NULL}, -1);
    for (int k = 0; k < s->field_count; k++)
        add_field(layout, s->fields[k], k);
    const int area = add_variable(
        layout, (struct snapshot_variable){
                    "cell_area", CONTENT_AREA, 2, {DIMENSION_Y, DIMENSION_X}, .field = 0});
    add_text(layout, area, "standard_name", "cell_area");
    add_text(layout, area, "units", "m2");
    add_links(layout, area);
}

struct box snapshot_extent(const struct snapshot_layout *layout,
                           const struct snapshot_variable *variable)
{
    const enum snapshot_dimension *last = &variable->dimensions[variable->rank - 1];
    return (struct box){0, layout->lengths[*last], 0,
                        variable->rank > 1 ? layout->lengths[last[-1]] : 1};
}

double snapshot_value(const struct snapshot_layout *layout,
                      const struct snapshot_variable *variable, int64_t i, int64_t j)
{
    const struct snapshot *s = layout->snapshot;
    const enum axis axis = variable->dimensions[0] == DIMENSION_X ? AXIS_X : AXIS_Y;
    switch (variable->content) {
    case CONTENT_TIME:
        return snapshot_time(s, 0.5 * s->averaged_seconds);
    case CONTENT_TIME_BOUNDS:
        return snapshot_time(s, i == 0 ? s->averaged_seconds : 0.0);
    case CONTENT_CENTRES:
        return grid_centre(s->grid, axis, i);
    case CONTENT_EDGES:
        return grid_edge(s->grid, axis, j + i);
    case CONTENT_AREA:
        return grid_area(s->grid, j);
    default:
        return (double)i;
    }
}
