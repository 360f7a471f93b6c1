#include "case/report.h"

#include "climate/climate.h"
#include "core/context.h"
#include "mesh/curvilinear.h"

#include <inttypes.h>
#include <stdlib.h>

static void add_co2(struct text *lines, const struct plan *plan)
{
    const struct climate *climate = plan->model.climate;
    const double from = plan_seconds(plan, 0);
    const double to = plan_seconds(plan, plan->steps);
    if (!climate_co2_path(climate))
        text_add(lines, "co2      %g ppm, which lowers A by %.4g W/m2\n",
                 climate_co2(climate, from), climate_forcing(climate, from));
    else
        text_add(lines, "co2      from %g to %g ppm, which lowers A by %.4g to %.4g W/m2\n",
                 climate_co2(climate, from), climate_co2(climate, to),
                 climate_forcing(climate, from), climate_forcing(climate, to));
}

static void add_plan(struct text *lines, const struct plan *plan)
{
    const struct grid *grid = plan->model.grid;
    const bool is_explicit = plan->settings.scheme->has_stability_limit;
    const int64_t *layout = plan->model.layout;
    text_add(lines, "grid     %" PRId64 " x %" PRId64 " cells on the %s", grid->cells[AXIS_X],
             grid->cells[AXIS_Y], grid->geometry == GEOMETRY_SPHERE ? "sphere" : "plane");
    if (plan->validation.kind.masked && !plan->validation.sampled)
        text_add(lines, ", %" PRId64 " in use", plan->validation.cells_in_use);
    const struct curvilinear *curvilinear = curvilinear_of(grid);
    if (curvilinear)
        text_add(lines, "; curvilinear%s%s", storage_seam_text(&curvilinear->storage).chars,
                 storage_fold_text(&curvilinear->storage).chars);
    if (plan->settings.scheme->is_steady)
        text_add(lines, "\ntime     the steady state\n");
    else
        text_add(lines, "\ntime     %s%s in %" PRId64 " %s%ssteps of %s\n",
                 plan->settings.steady_within > 0.0 ? "at most " : "",
                 duration_text((double)plan->steps * plan->dt).chars, plan->steps,
                 is_explicit ? "" : plan->settings.scheme->name, is_explicit ? "" : " ",
                 duration_text(plan->dt).chars);
    if (plan->sweeps)
        text_add(lines, "sweeps   %" PRId64 " in each step\n", plan->sweeps);
    if (plan->model.climate)
        add_co2(lines, plan);

    text_add(lines, "device   %s", device_names[plan->device_kind]);
    if (plan->device)
        text_add(lines, " (%s)", plan->device->name);
    if (*plan->why_no_gpu.message)
        text_add(lines, ", since %s", plan->why_no_gpu.message);
    text_add(lines, "\nranks    %" PRId64 " in the layout %" PRId64 "x%" PRId64, plan->ranks,
             layout[AXIS_X], layout[AXIS_Y]);
    if (plan->gpus && plan->gpus < plan->ranks && !plan->elsewhere)
        text_add(lines, ", sharing %" PRId64 " GPU%s", plan->gpus, plan->gpus == 1 ? "" : "s");
    text_add(lines, "; %s halos of depth %" PRId64 "%s", plan->stepping.mode->name,
             plan->stepping.depth, plan->tuned ? ", which auto found fastest" : "");
}

void report_plan(const struct plan *plan)
{
    struct text lines = {0};
    add_plan(&lines, plan);
    report(plan->context, "%s", lines.chars);
    free(lines.chars);
}

struct json report_start_json(const struct plan *plan)
{
    struct json json = json_start(SUMMARY_FORMAT_VERSION);
    json_string(&json, "version", PACKAGE_VERSION);
    json_string(&json, "device", device_names[plan->device_kind]);
    json_string(&json, "device_name", plan->device ? plan->device->name : NULL);
    json_string(&json, "halo", plan->stepping.mode->name);
    json_boolean(&json, "tuned", plan->tuned);
    json_string(&json, "memory", memory_names[plan->stepping.memory]);
    json_integer(&json, "ranks", plan->ranks);
    if (!plan->elsewhere) {
        json_integer(&json, "nodes", plan->context->nodes);
        json_integer(&json, "gpus", plan->gpus);
        json_integer(&json, "threads", plan->context->threads);
    }
    json_pair(&json, "layout", plan->model.layout);
    json_integer(&json, "depth", plan->stepping.depth);
    json_string(&json, "form", plan_form(plan));
    json_integer(&json, "nx", plan->model.grid->cells[AXIS_X]);
    json_integer(&json, "ny", plan->model.grid->cells[AXIS_Y]);
    json_integer(&json, "steps", plan->steps);
    json_number(&json, "time", (double)plan->steps * plan->dt);
    json_number(&json, "dt", plan->dt);
    if (plan->sweeps)
        json_integer(&json, "sweeps_per_step", plan->sweeps);
    json_number(&json, "stability_limit", plan->validation.stability_limit);
    json_pair(&json, "limiting_cell", plan->validation.limiting_cell);
    json_open(&json, "bytes_per_rank", '{');
    json_number(&json, "device", plan->memory.device_bytes);
    json_number(&json, "host", plan->memory.host_bytes);
    json_close(&json, '}');
    return json;
}

char *report_finish_json(struct json *json, const struct plan *plan)
{
    struct setting_entry *entries = settings_list(&plan->settings);
    json_open(json, "settings", '{');
    for (const struct setting_entry *entry = entries; entry->key; entry++)
        json_string(json, entry->key, entry->value);
    json_close(json, '}');
    settings_list_free(entries);
    return json_finish(json);
}
