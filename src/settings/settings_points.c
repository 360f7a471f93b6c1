/* The section [points]. */
#include "settings/setting_values.h"

#include "parse/values.h"

bool settings_blame_point(const struct settings *settings, int index, struct error *error)
{
    const struct data_value *value = &settings->values->of_points[index];
    error_write_prefix(error, "points.%.80s: ", value->name);
    return setting_values_blame(settings->case_path, value->line, error);
}

bool settings_read_points(struct settings *settings, struct error *error)
{
    settings->point_count = settings->values->point_count;
    settings->points = allocate((size_t)settings->point_count, sizeof *settings->points);
    for (int k = 0; k < settings->point_count; k++) {
        const struct data_value *value = &settings->values->of_points[k];
        struct point *point = &settings->points[k];
        point->name = value->name;
        if (!value_pair(value->text, &point->place[AXIS_X], &point->place[AXIS_Y], error))
            return settings_blame_point(settings, k, error);
    }
    return true;
}

bool settings_locate_points(struct settings *settings, struct error *error)
{
    const struct grid *grid = &settings->grid;
    for (int k = 0; k < settings->point_count; k++) {
        struct point *point = &settings->points[k];
        int64_t cell = -1;
        if (!grid_find(grid, point->place, &cell, error))
            return false;
        point->cell[AXIS_X] = cell % grid->cells[AXIS_X];
        point->cell[AXIS_Y] = cell / grid->cells[AXIS_X];
        if (cell >= 0)
            continue;
        error_write(error, "%g %g lies outside the grid%s%s", point->place[AXIS_X],
                    point->place[AXIS_Y], grid_span_text(grid).chars,
                    grid->geometry == GEOMETRY_SPHERE ? "; the longitude comes first" : "");
        return settings_blame_point(settings, k, error);
    }
    return true;
}
