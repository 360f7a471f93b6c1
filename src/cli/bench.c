#include "compare/bench.h"
#include "cli/options.h"
#include "compare/bench_table.h"
#include "core/collectives.h"
#include "output/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void measure(struct device *device, int64_t side, bool all, bool as_json)
{
    const double copy = bench_copy(device, side);
    struct json json = json_start(1);
    json_string(&json, "device", device_names[device->kind]);
    json_string(&json, "device_name", device->name);
    json_integer(&json, "size", side);
    json_number(&json, "copy_bytes_per_second", copy);
    json_open(&json, "kernels", '[');
    if (!as_json)
        printf("%s (%s), %" PRId64 " x %" PRId64 " cells; a copy moves %.1f GB/s\n\n"
               "form     kernel     10^9 updates/s  x one-step roofline\n",
               device_names[device->kind], device->name, side, side, 1e-9 * copy);

    for (int k = 0; k < 2 * (STENCIL_CELLS + 1); k++) {
        const enum stencil_form form = k / 2;
        const bool cells = form == STENCIL_CELLS;
        const struct operator_kind kind = {
            .form = form, .masked = form == STENCIL_ROWS, .by_cell = {cells, cells, cells}};
        const char *kernel = k % 2 ? "tuned" : "reference";
        const double rate = bench_kernel(device, side, kind, k % 2 == 0);
        const double roofline = copy / bench_bytes_per_cell(kind);
        json_open(&json, NULL, '{');
        json_string(&json, "form", stencil_form_names[form]);
        json_string(&json, "kernel", kernel);
        json_number(&json, "cell_updates_per_second", rate);
        json_number(&json, "roofline", roofline);
        json_close(&json, '}');
        if (!as_json)
            printf("%-8s %-10s %14.2f  %19.2f\n", stencil_form_names[form], kernel, 1e-9 * rate,
                   rate / roofline);
    }
    json_close(&json, ']');
    struct text lines = {0};
    if (all)
        bench_table(device, side, &json, &lines);
    char *text = json_finish(&json);
    if (as_json)
        printf("%s", text);
    else if (all)
        printf("\n%s", lines.chars);
    free(lines.chars);
    free(text);
}

static bool bench_on_this_rank(const struct options *options, struct error *error)
{
    struct device *device = options_open_device(options, DEVICE_AUTO, error);
    if (!device)
        return false;

    const bool all = options->value[OPTION_ALL];
    int64_t side = device->kind == DEVICE_CUDA ? 16384 : 4096;
    const double available = device->ops->free_memory(device);
    const bool ok =
        options_count(options, OPTION_SIZE, &side, error) &&
        (bench_bytes(side, all) < available ||
         error_set(error, "this needs %s of memory, but only %s is free; give a smaller --size",
                   bytes_text(bench_bytes(side, all)).chars, bytes_text(available).chars));
    if (ok)
        measure(device, side, all, options->value[OPTION_JSON] != NULL);
    device_close(device);
    return ok;
}

static enum exit_code perform_bench(const struct options *options, struct error *error)
{
    return refused_unless(
        error_agree(options->context,
                    options->context->rank != 0 || bench_on_this_rank(options, error), error));
}

const struct command command_bench = {
    .name = "bench",
    .summary = "Times the kernels beside the copy bandwidth of the same device.",
    .example = "halocline bench --device cuda --size 8192",
    .card_use = CARD_ON_FIRST_RANK,
    .accepts =
        ACCEPTS(OPTION_DEVICE) | ACCEPTS(OPTION_SIZE) | ACCEPTS(OPTION_ALL) | ACCEPTS(OPTION_JSON),
    .perform = perform_bench,
};
