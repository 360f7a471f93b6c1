#include "input/dataset_crs.h"
#include "input/dataset_members.h"
#include "input/dataset_roles.h"

#include <string.h>

/* Where WRF has its projection. */
static const char *const projection_attributes[] = {
    "MAP_PROJ",     "MAP_PROJ_CHAR", "TRUELAT1", "TRUELAT2", "STAND_LON", "CEN_LAT", "CEN_LON",
    "MOAD_CEN_LAT", "POLE_LAT",      "POLE_LON", "DX",       "DY",        NULL};
/* These are true only of the stored numbers, or name what is not kept. */
static const char *const stale_attributes[] = {"scale_factor",
                                               "add_offset",
                                               "missing_value",
                                               "valid_range",
                                               "valid_min",
                                               "valid_max",
                                               "bounds",
                                               "edges",
                                               "coordinates",
                                               "grid_mapping",
                                               "cell_measures",
                                               "GeoTransform",
                                               "CLASS",
                                               "NAME",
                                               "DIMENSION_LIST",
                                               "REFERENCE_LIST",
                                               NULL};

struct keeper {
    struct dataset *dataset;
    struct kept_coordinates *kept;
    const char *variable;
    bool with_values;
};

static bool is_taken(const struct keeper *keeper, const char *name)
{
    const struct kept_coordinates *kept = keeper->kept;
    const char *const own[] = {"time", "time_bnds",      "bnds", "cell_area",
                               "deep", keeper->variable, NULL};
    const char *const axes[] = {"x", "y", "x_bnds", "y_bnds", NULL};
    bool taken = text_find(name, own) >= 0 || (!kept->storage && text_find(name, axes) >= 0);
    for (int d = 0; d < DIMENSIONS; d++)
        taken |= kept->dimension_names[d] && strcmp(name, kept->dimension_names[d]) == 0;
    return taken;
}

static char *free_name(const struct keeper *keeper, const char *name)
{
    return is_taken(keeper, name) ? text_format("%s_grid", name) : text_copy(name);
}

/* In place of any of that name. NULL if there is no room. */
static struct kept_attribute *new_attribute(struct kept_coordinates *kept, int owner,
                                            const char *name)
{
    struct kept_attribute *to = kept->attributes;
    while (to < kept->attributes + kept->attribute_count &&
           (to->owner != owner || strcmp(to->name, name) != 0))
        to++;
    if (to == kept->attributes + MOST_KEPT_ATTRIBUTES)
        return NULL;
    kept->attribute_count += to == kept->attributes + kept->attribute_count;
    free(to->name);
    free(to->text);
    *to = (struct kept_attribute){owner, text_copy(name), .count = 1};
    return to;
}

static void put_text(struct kept_coordinates *kept, int owner, const char *name, const char *text)
{
    struct kept_attribute *to = new_attribute(kept, owner, name);
    if (to)
        to->text = text_copy(text);
}

static void keep_attribute(struct kept_coordinates *kept, int owner,
                           const struct input_variable *from, const char *name)
{
    nc_type type = NC_NAT;
    size_t length = 0;
    if (nc_inq_att(from->group, from->id, name, &type, &length) != NC_NOERR || length == 0)
        return;
    if (type == NC_CHAR || type == NC_STRING) {
        char *text = input_text(from, name);
        put_text(kept, owner, name, text);
        free(text);
        return;
    }
    struct kept_attribute *to =
        type <= NC_UINT64 && length <= MOST_KEPT_NUMBERS ? new_attribute(kept, owner, name) : NULL;
    if (!to)
        return;
    NETCDF_CHECK(nc_get_att_double(from->group, from->id, name, to->numbers));
    to->count = (int)length;
    to->is_integer =
        length == 1 && type != NC_FLOAT && type != NC_DOUBLE && fabs(to->numbers[0]) < 0x1p53;
}

/* Takes over the name. `from` gives the attributes, and may be NULL. */
static int add_variable(const struct keeper *keeper, struct kept_variable variable,
                        const struct input_variable *from)
{
    struct kept_coordinates *kept = keeper->kept;
    const int index = kept->variable_count++;
    variable.values = keeper->with_values ? allocate((size_t)variable.count, sizeof(double)) : NULL;
    kept->variables[index] = variable;
    int count = 0;
    if (from)
        NETCDF_CHECK(nc_inq_varnatts(from->group, from->id, &count));
    for (int k = 0; k < count; k++) {
        char name[NC_MAX_NAME + 1];
        NETCDF_CHECK(nc_inq_attname(from->group, from->id, k, name));
        if (name[0] != '_' && text_find(name, stale_attributes) < 0)
            keep_attribute(kept, index, from, name);
    }
    return index;
}

static bool keep_axis(const struct keeper *keeper, enum axis axis, struct error *error)
{
    const struct slice *slice = &keeper->dataset->slice;
    const enum snapshot_dimension along = axis == AXIS_X ? DIMENSION_X : DIMENSION_Y;
    const int position = slice->position[axis];
    const size_t length = (size_t)slice->variable.length[position];
    char name[NC_MAX_NAME + 1];
    NETCDF_CHECK(nc_inq_dimname(slice->variable.group, slice->variable.dimension[position], name));
    char *kept_name = free_name(keeper, name);
    keeper->kept->dimension_names[along] = kept_name;
    keeper->kept->lengths[along] = (int64_t)length;
    struct input_variable from;
    struct encoding encoding;
    if (!input_find_near(&slice->variable, name, &from) || from.rank != 1 ||
        from.length[0] != (int64_t)length || !encoding_read_unlimited(&from, &encoding, error))
        return true;
    const int index = add_variable(keeper,
                                   (struct kept_variable){text_copy(kept_name),
                                                          1,
                                                          {along},
                                                          from.type == NC_FLOAT && !encoding.packed,
                                                          .count = (int64_t)length},
                                   &from);
    double *values = keeper->kept->variables[index].values;
    if (values && !input_read(&from, &encoding, &(size_t){0}, &length, values, error))
        return false;
    input_decode(&encoding, values, values ? (int64_t)length : 0, &(struct range_count){0});
    return true;
}

/* The centres, or the corners, in degrees or metres. `first` gets the index of the x. */
static bool keep_pair(const struct keeper *keeper, struct point_file *points, int each, int *first,
                      struct error *error)
{
    static const char *const names[AXES] = {"lon", "lat"}, *const units[AXES] = {"degrees_east",
                                                                                 "degrees_north"};
    struct kept_coordinates *kept = keeper->kept;
    const struct box all = {0, points->source.stored[AXIS_X], 0, points->source.stored[AXIS_Y]};
    *first = kept->variable_count;
    for (enum axis axis = AXIS_X; axis < AXES; axis++) {
        const struct point_variable *v =
            &(each == CORNERS ? points->corners : points->centres)[axis];
        const struct input_variable *from = points->from_pole ? NULL : &v->variable;
        const int index =
            add_variable(keeper,
                         (struct kept_variable){free_name(keeper, from ? from->name : names[axis]),
                                                each == CORNERS ? 3 : 2,
                                                {DIMENSION_Y, DIMENSION_X, DIMENSION_CORNERS},
                                                from && from->type == NC_FLOAT &&
                                                    !v->encoding.packed && v->factor == 1.0,
                                                .count = each * box_cells(all)},
                         each == CORNERS ? NULL : from);
        if (each == 1)
            put_text(kept, index, "units", points->source.on_sphere ? units[axis] : "m");
    }
    return !keeper->with_values ||
           points->source.read(&points->source, all, each, kept->variables[*first].values,
                               kept->variables[*first + 1].values, error);
}

static bool keep_points(const struct keeper *keeper, struct point_file *points, bool with_corners,
                        struct error *error)
{
    struct kept_coordinates *kept = keeper->kept;
    int centres = 0, corners = 0;
    bool ok = keep_pair(keeper, points, 1, &centres, error);
    kept->coordinates =
        text_format("%s %s", kept->variables[centres].name, kept->variables[centres + 1].name);
    if (ok && with_corners) {
        kept->dimension_names[DIMENSION_CORNERS] = free_name(keeper, "vertices");
        kept->lengths[DIMENSION_CORNERS] = CORNERS;
        ok = keep_pair(keeper, points, CORNERS, &corners, error);
        for (int axis = 0; axis < AXES; axis++)
            put_text(kept, centres + axis, "bounds", kept->variables[corners + axis].name);
    }
    points->source.rest(&points->source);
    return ok;
}

/* A plane's axes ascend, whatever the file's do. */
static void put_in_order(const struct coordinates *coordinates, double *values)
{
    const struct axis_points *x = &coordinates->points[AXIS_X], *y = &coordinates->points[AXIS_Y];
    const bool reversed[AXES] = {x->centres[0] > x->centres[x->count - 1],
                                 y->centres[0] > y->centres[y->count - 1]};
    for (int64_t k = 0; values && k < x->count * y->count; k++) {
        const int64_t i = k % x->count, j = k / x->count;
        const int64_t other = (reversed[AXIS_Y] ? y->count - 1 - j : j) * x->count +
                              (reversed[AXIS_X] ? x->count - 1 - i : i);
        const double own = values[k];
        if (other > k) {
            values[k] = values[other];
            values[other] = own;
        }
    }
}

static bool keep_places_of_plane(const struct keeper *keeper, const struct grid *grid,
                                 struct error *error)
{
    const struct dataset *dataset = keeper->dataset;
    const struct coordinates *coordinates = &dataset->coordinates;
    bool same = dataset->own_grid_is_exact && coordinates->cells.found &&
                coordinates->cells.on_sphere && coordinates->unit == UNIT_METRES;
    for (enum axis axis = AXIS_X; axis < AXES; axis++)
        same = same && grid->cells[axis] == dataset->own_grid.cells[axis] &&
               grid->from[axis] == dataset->own_grid.from[axis] &&
               grid->to[axis] == dataset->own_grid.to[axis];
    struct point_file points;
    if (!same || !point_file_open(&points, &dataset->slice.variable, coordinates, error))
        return true;
    if (!keep_points(keeper, &points, false, error))
        return false;
    for (int k = 0; k < AXES; k++)
        put_in_order(coordinates, keeper->kept->variables[k].values);
    return true;
}

/* CF has a false origin in the unit of the axes, and a plane's are in metres. */
static void keep_mapping(const struct keeper *keeper)
{
    const struct input_variable *data = &keeper->dataset->slice.variable;
    struct kept_coordinates *kept = keeper->kept;
    for (const char *const *name = projection_attributes; *name && kept->storage; name++)
        keep_attribute(kept, -1, &(struct input_variable){.group = data->group, .id = NC_GLOBAL},
                       *name);
    struct input_variable mapping, x;
    if (!crs_mapping(data, &mapping))
        return;
    kept->mapping = free_name(keeper, mapping.name);
    const int index = add_variable(
        keeper, (struct kept_variable){text_copy(kept->mapping), .count = 1}, &mapping);
    if (kept->storage || !input_find_near(data, keeper->dataset->coordinates.name[AXIS_X], &x))
        return;
    for (struct kept_attribute *each = kept->attributes;
         each < kept->attributes + kept->attribute_count; each++)
        if (each->owner == index && strncmp(each->name, "false_", strlen("false_")) == 0)
            each->numbers[0] *= role_of_variable(&x).factor;
}

bool dataset_keep(struct dataset *dataset, const struct grid *grid, const char *variable,
                  bool with_values, struct kept_coordinates *kept, struct error *error)
{
    const struct keeper keeper = {dataset, kept, variable, with_values};
    *kept =
        (struct kept_coordinates){.storage = grid->metric ? &dataset->curvilinear.storage : NULL};
    if (!grid->metric && grid->geometry == GEOMETRY_SPHERE)
        return true;
    const bool ok =
        grid->metric
            ? keep_axis(&keeper, AXIS_Y, error) && keep_axis(&keeper, AXIS_X, error) &&
                  keep_points(&keeper, &dataset->points, dataset->points.source.has_corners, error)
            : keep_places_of_plane(&keeper, grid, error);
    keep_mapping(&keeper);
    return ok || error_prefix(error, "%s: ", dataset->selection->path);
}
