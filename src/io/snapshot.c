#include "io/snapshot.h"

#include "base/world.h"
#include "io/h5_writer.h"

#include <hdf5_hl.h>
#include <inttypes.h>
#include <stdlib.h>

#define AXIS_PIECE (INT64_C(1) << 16)

static const struct axis_style {
    const char *name, *bounds, *standard_name, *units, *letter;
} styles[][AXES] = {
    [GEOMETRY_PLANE] = {{"x", "x_bnds", "projection_x_coordinate", "m", "X"},
                        {"y", "y_bnds", "projection_y_coordinate", "m", "Y"}},
    [GEOMETRY_SPHERE] = {{"lon", "lon_bnds", "longitude", "degrees_east", "X"},
                         {"lat", "lat_bnds", "latitude", "degrees_north", "Y"}},
};

static hid_t make_dimension(const struct h5_writer *w, const char *name, int64_t length)
{
    hid_t scale = h5_dataset(w, name, 1, &length, false);
    H5_CHECK(w, H5DSset_scale(scale, name));
    return scale;
}

static void attach(const struct h5_writer *w, hid_t dataset, const hid_t *scales, int count)
{
    for (int k = 0; k < count; k++)
        H5_CHECK(w, H5DSattach_scale(dataset, scales[k], (unsigned)k));
}

static double time_of(const struct snapshot *s, double seconds_back)
{
    const double unit = s->grid->geometry == GEOMETRY_SPHERE ? 86400.0 : 1.0;
    return (s->start_seconds + s->seconds - seconds_back) / unit;
}

static void write_time_bounds(const struct h5_writer *w, const struct snapshot *s, hid_t time,
                              hid_t bnds)
{
    hid_t bounds = h5_dataset(w, "time_bnds", 2, (const int64_t[]){1, 2}, false);
    h5_write_box(w, bounds, (struct box){0, 2, 0, 1},
                 (const double[]){time_of(s, s->averaged_seconds), time_of(s, 0.0)});
    h5_put_text(w, time, "bounds", "time_bnds");
    attach(w, bounds, (const hid_t[]){time, bnds}, 2);
    h5_close(w, bounds);
}

static hid_t write_time(const struct h5_writer *w, const struct snapshot *s)
{
    const bool dated = s->grid->geometry == GEOMETRY_SPHERE;
    const double time = time_of(s, 0.5 * s->averaged_seconds);
    hid_t scale = make_dimension(w, "time", 1);
    h5_write_box(w, scale, (struct box){0, 1, 0, 1}, &time);
    h5_put_text(w, scale, "standard_name", "time");
    h5_put_text(w, scale, "axis", "T");
    h5_put_text(w, scale, "units",
                dated ? label_format("days since %04" PRId64 "-01-01 00:00:00", s->start_year).chars
                      : "s");
    if (dated)
        h5_put_text(w, scale, "calendar", "proleptic_gregorian");
    return scale;
}

/* By this name netCDF knows a dimension that has no variable. */
static hid_t write_bounds_dimension(const struct h5_writer *w)
{
    const int64_t two = 2;
    hid_t scale = h5_dataset(w, "bnds", 1, &two, false);
    h5_write_box(w, scale, (struct box){0, two, 0, 1}, (const double[]){0.0, 1.0});
    H5_CHECK(
        w, H5DSset_scale(scale, "This is a netCDF dimension but not a netCDF variable.         2"));
    return scale;
}

static void write_coordinates(const struct h5_writer *w, const struct grid *grid, enum axis axis,
                              hid_t centres, hid_t bounds)
{
    double *values = allocate((size_t)min64(AXIS_PIECE, grid->cells[axis]), 2 * sizeof(double));
    for (int64_t from = 0; from < grid->cells[axis]; from += AXIS_PIECE) {
        const int64_t count = min64(AXIS_PIECE, grid->cells[axis] - from);
        for (int64_t k = 0; k < count; k++)
            values[k] = grid_centre(grid, axis, from + k);
        h5_write_box(w, centres, (struct box){from, from + count, 0, 1}, values);
        for (int64_t k = 0; k < 2 * count; k++)
            values[k] = grid_edge(grid, axis, from + (k + 1) / 2);
        h5_write_box(w, bounds, (struct box){0, 2, from, from + count}, values);
    }
    free(values);
}

static hid_t write_axis(const struct h5_writer *w, const struct snapshot *s, enum axis axis,
                        hid_t bnds)
{
    const struct axis_style *style = &styles[s->grid->geometry][axis];
    hid_t scale = make_dimension(w, style->name, s->grid->cells[axis]);
    h5_put_text(w, scale, "standard_name", style->standard_name);
    h5_put_text(w, scale, "units", style->units);
    h5_put_text(w, scale, "axis", style->letter);
    h5_put_text(w, scale, "bounds", style->bounds);

    hid_t bounds =
        h5_dataset(w, style->bounds, 2, (const int64_t[]){s->grid->cells[axis], 2}, false);
    write_coordinates(w, s->grid, axis, scale, bounds);
    attach(w, bounds, (const hid_t[]){scale, bnds}, 2);
    h5_close(w, bounds);
    return scale;
}

static int64_t define_area(const struct h5_writer *w, const int64_t shape[2], const hid_t scales[2])
{
    hid_t dataset = h5_dataset(w, "cell_area", 2, shape, false);
    const int64_t offset = h5_offset(w, dataset);
    h5_put_text(w, dataset, "standard_name", "cell_area");
    h5_put_text(w, dataset, "units", "m2");
    attach(w, dataset, scales, 2);
    h5_close(w, dataset);
    return offset;
}

static int64_t define_field(const struct h5_writer *w, const struct snapshot *s,
                            struct snapshot_field field, const int64_t shape[3],
                            const hid_t scales[3])
{
    hid_t dataset = h5_dataset(w, field.name, 3, shape, true);
    const int64_t offset = h5_offset(w, dataset);
    h5_put_text(w, dataset, "long_name", field.long_name);
    if (field.units)
        h5_put_text(w, dataset, "units", field.units);
    h5_put_text(w, dataset, "cell_measures", "area: cell_area");
    if (s->has_bounds)
        h5_put_text(w, dataset, "cell_methods",
                    s->averaged_seconds > 0.0 ? "time: mean" : "time: point");
    attach(w, dataset, scales, 3);
    h5_close(w, dataset);
    return offset;
}

static void describe_file(const struct h5_writer *w, const struct snapshot *s)
{
    h5_put_text(w, w->file, "Conventions", "CF-1.8");
    h5_put_text(w, w->file, "source", "halocline " PACKAGE_VERSION);
    h5_put_text(w, w->file, "version", PACKAGE_VERSION);
    h5_put_text(w, w->file, "variable", s->variable);
    h5_put_integer(w, w->file, "step", s->step);
    h5_put_number(w, w->file, "seconds", s->seconds);
    h5_put_number(w, w->file, "averaged_seconds", s->averaged_seconds);
    if (s->parent)
        h5_put_text(w, w->file, "parent", s->parent);
    h5_put_text(w, w->file, "settings", s->settings);
}

static struct snapshot_offsets write_frame(const char *path, const struct snapshot *s)
{
    struct h5_writer w = h5_create(path, H5_THIS_RANK);
    describe_file(&w, s);
    hid_t scales[3];
    scales[0] = write_time(&w, s);
    hid_t bnds = write_bounds_dimension(&w);
    if (s->has_bounds)
        write_time_bounds(&w, s, scales[0], bnds);
    scales[1] = write_axis(&w, s, AXIS_Y, bnds);
    scales[2] = write_axis(&w, s, AXIS_X, bnds);

    const int64_t shape[] = {1, s->grid->cells[AXIS_Y], s->grid->cells[AXIS_X]};
    const struct snapshot_field first = {s->variable, s->variable, s->units, NULL};
    struct snapshot_offsets offsets = {.values = define_field(&w, s, first, shape, scales)};
    for (int k = 0; k < s->field_count; k++)
        offsets.fields[k] = define_field(&w, s, s->fields[k], shape, scales);
    offsets.area = define_area(&w, shape + 1, scales + 1);

    for (int k = 0; k < 3; k++)
        h5_close(&w, scales[k]);
    h5_close(&w, bnds);
    h5_finish(&w);
    return offsets;
}

bool snapshot_shows(const char *path, const struct snapshot *snapshot)
{
    struct error unreadable;
    hid_t file = h5_open_to_read(path, &unreadable);
    if (file < 0)
        return true;
    double averaged = 0.0;
    bool shows = H5LTget_attribute_double(file, "/", "averaged_seconds", &averaged) < 0 ||
                 averaged == snapshot->averaged_seconds;
    for (int k = 0; k < snapshot->field_count; k++)
        shows = shows && H5Lexists(file, snapshot->fields[k].name, H5P_DEFAULT) != 0;
    (void)H5Fclose(file); /* nothing was written */
    return shows;
}

struct snapshot_offsets snapshot_create(const char *path, const struct snapshot *snapshot)
{
    struct snapshot_offsets offsets = {0};
    if (world_rank() == 0)
        offsets = write_frame(path, snapshot);
    world_broadcast(&offsets, sizeof offsets, 0);
    return offsets;
}
