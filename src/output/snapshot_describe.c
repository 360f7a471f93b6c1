#include "mesh/metric.h"
#include "output/json.h"
#include "output/snapshot_layout.h"

#define DESCRIPTION_FORMAT_VERSION 1

static void describe_numbers(struct json *json, const char *key, const double *numbers,
                             int64_t count)
{
    json_open(json, key, '[');
    for (int64_t k = 0; k < count; k++)
        json_number(json, NULL, numbers[k]);
    json_close(json, ']');
}

/* Each of the file's cells gets its area, or else its index in the grid. */
static void describe_cells(struct json *json, const char *key, const struct snapshot *s, bool areas)
{
    const struct storage *storage = snapshot_storage(s);
    struct metric *metric = s->grid->metric;
    struct error error;
    if (areas && !metric->cover(metric, grid_box(s->grid), &error))
        fail("%s", error.message);
    json_open(json, key, '[');
    for (int64_t j = 0; j < storage->stored[AXIS_Y]; j++)
        for (int64_t i = 0; i < storage->stored[AXIS_X]; i++) {
            const struct cell cell = storage_cell(storage, i, j);
            if (areas)
                json_number(json, NULL,
                            storage_is_copy(storage, i, j)
                                ? 0.0
                                : grid_share_of_row(s->grid, cell.j) *
                                      metric_of_cell(metric, MEASURE_AREA, cell.i, cell.j));
            else
                json_integer(json, NULL, cell.j * s->grid->cells[AXIS_X] + cell.i);
        }
    json_close(json, ']');
}

static void describe_attributes(struct json *json, const struct snapshot_layout *layout, int owner)
{
    static const char *const types[] = {
        [ATTRIBUTE_TEXT] = "text", [ATTRIBUTE_INTEGER] = "int64", [ATTRIBUTE_NUMBER] = "float64"};
    json_open(json, "attributes", '{');
    for (int k = 0; k < layout->attribute_count; k++) {
        const struct snapshot_attribute *attribute = &layout->attributes[k];
        if (attribute->owner != owner)
            continue;
        json_open(json, attribute->name, '{');
        json_string(json, "type", types[attribute->type]);
        if (attribute->type == ATTRIBUTE_TEXT)
            json_string(json, "value", attribute->text);
        else if (attribute->type == ATTRIBUTE_INTEGER)
            json_integer(json, "value", attribute->integer);
        else if (attribute->count > 1)
            describe_numbers(json, "value", attribute->numbers, attribute->count);
        else
            json_number(json, "value", attribute->number);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void describe_variable(struct json *json, const struct snapshot_layout *layout, int index)
{
    const struct snapshot_variable *variable = &layout->variables[index];
    json_open(json, variable->name, '{');
    json_open(json, "dimensions", '[');
    for (int k = 0; k < variable->rank; k++)
        json_string(json, NULL, layout->dimension_names[variable->dimensions[k]]);
    json_close(json, ']');
    json_string(json, "type", variable->kept && variable->kept->single ? "float32" : "float64");
    describe_attributes(json, layout, index);
    if (variable->kept) {
        describe_numbers(json, "values", variable->kept->values, variable->kept->count);
    } else if (variable->content == CONTENT_AREA && snapshot_storage(layout->snapshot)) {
        describe_cells(json, "values", layout->snapshot, true);
    } else if (variable->content != CONTENT_FIELD) {
        const bool by_row = variable->content == CONTENT_AREA;
        const struct box extent = snapshot_extent(layout, variable);
        json_open(json, by_row ? "row_values" : "values", '[');
        for (int64_t j = 0; j < extent.y1; j++)
            for (int64_t i = 0; i < (by_row ? 1 : extent.x1); i++)
                json_number(json, NULL, snapshot_value(layout, variable, i, j));
        json_close(json, ']');
    }
    json_close(json, '}');
}

char *snapshot_describe(const struct snapshot *snapshot)
{
    struct snapshot_layout layout;
    snapshot_lay_out(&layout, snapshot);
    struct json json = json_start(DESCRIPTION_FORMAT_VERSION);
    json_open(&json, "dimensions", '{');
    for (int k = 0; k < DIMENSIONS; k++)
        if (layout.dimension_names[k])
            json_integer(&json, layout.dimension_names[k], layout.lengths[k]);
    json_close(&json, '}');
    json_open(&json, "variables", '{');
    for (int k = 0; k < layout.variable_count; k++)
        if (layout.variables[k].content != CONTENT_PLACEHOLDER)
            describe_variable(&json, &layout, k);
    json_close(&json, '}');
    describe_attributes(&json, &layout, SNAPSHOT_ROOT);
    if (snapshot_storage(snapshot))
        describe_cells(&json, "cells", snapshot, false);
    return json_finish(&json);
}
