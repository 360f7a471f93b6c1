#include "compare/transfers.h"

#include "base/world.h"
#include "compare/crossing.h"
#include "compare/record_files.h"
#include "compare/table.h"

#include <stdio.h>
#include <stdlib.h>

#define SMALLEST_BYTES ((size_t)1 << 10)
#define LARGEST_BYTES ((size_t)64 << 20)
#define SIZE_FACTOR 4

struct records {
    struct json json;
    struct csv csv;
};

static void start_tables(struct csv *csv)
{
    static const char *const titles[] = {
        "memory",        "method",      "status",         "reason",
        "bytes",         "allocate",    "to_device_min",  "to_device_median",
        "to_device_max", "to_host_min", "to_host_median", "to_host_max"};
    for (int k = 0; k < COUNT_OF(titles); k++)
        csv_text(csv, titles[k]);
    csv_end_row(csv);
    printf("\nMedian microseconds to the device (>) and to the host (<)\n%-17s", "memory");
    for (size_t bytes = SMALLEST_BYTES; bytes <= LARGEST_BYTES; bytes *= SIZE_FACTOR)
        printf(" %7s", bytes_text((double)bytes).chars);
    printf(" %7s\n", "GB/s");
}

static void start_row(struct csv *csv, const struct crossing *crossing, const char *reason)
{
    csv_text(csv, crossing->name);
    csv_text(csv, crossing->method);
    csv_text(csv, reason ? "unavailable" : "ok");
    csv_text(csv, reason);
}

static void record_size(struct records *records, const struct crossing *crossing, size_t bytes,
                        struct crossing_times times)
{
    json_open(&records->json, NULL, '{');
    json_integer(&records->json, "bytes", (int64_t)bytes);
    json_number(&records->json, "allocate", times.allocate);
    json_spread(&records->json, "to_device", times.to_device);
    json_spread(&records->json, "to_host", times.to_host);
    json_close(&records->json, '}');
    start_row(&records->csv, crossing, NULL);
    csv_number(&records->csv, (double)bytes);
    csv_number(&records->csv, times.allocate);
    csv_spread(&records->csv, times.to_device);
    csv_spread(&records->csv, times.to_host);
    csv_end_row(&records->csv);
}

static void time_sizes(struct records *records, const struct crossing *crossing,
                       struct device *device, int64_t repeat)
{
    struct text lines[2] = {{0}, {0}};
    struct crossing_times times = {0};
    json_open(&records->json, "sizes", '[');
    for (size_t bytes = SMALLEST_BYTES; bytes <= LARGEST_BYTES; bytes *= SIZE_FACTOR) {
        times = crossing_time(crossing, device, bytes, repeat);
        record_size(records, crossing, bytes, times);
        text_add(&lines[0], " %7.1f", 1e6 * times.to_device.median);
        text_add(&lines[1], " %7.1f", 1e6 * times.to_host.median);
    }
    json_close(&records->json, ']');
    printf("%-15s >%s %7.1f\n%-15s <%s %7.1f\n", crossing->name, lines[0].chars,
           1e-9 * LARGEST_BYTES / times.to_device.median, "", lines[1].chars,
           1e-9 * LARGEST_BYTES / times.to_host.median);
    fflush(stdout);
    free(lines[0].chars);
    free(lines[1].chars);
}

static void time_all(struct device *device, const struct machine *machine, const char *folder,
                     int64_t repeat)
{
    struct records records = {.json = machine_start_json(machine, "transfers")};
    json_integer(&records.json, "repeat", repeat);
    json_open(&records.json, "transfers", '[');
    start_tables(&records.csv);
    for (const struct crossing *c = crossings; c < crossings + crossing_count; c++) {
        struct error why;
        const bool usable = crossing_check(c, device, LARGEST_BYTES, &why);
        json_open(&records.json, NULL, '{');
        json_string(&records.json, "memory", c->name);
        json_string(&records.json, "method", c->method);
        json_string(&records.json, "status", usable ? "ok" : "unavailable");
        if (usable) {
            time_sizes(&records, c, device, repeat);
        } else {
            json_string(&records.json, "reason", why.message);
            start_row(&records.csv, c, why.message);
            csv_end_row(&records.csv);
            printf("%-17s unavailable: %s\n", c->name, why.message);
        }
        json_close(&records.json, '}');
    }
    json_close(&records.json, ']');
    record_files_write(folder, "transfers", &records.json, &records.csv);
}

bool compare_transfers(struct device *device, const char *folder, int64_t repeat, bool overwrite,
                       struct error *error)
{
    if (!record_files_check(folder, "transfers", overwrite, error) ||
        !record_files_make_folder(folder, error))
        return false;
    struct machine machine = machine_describe(device);
    table_print_machine(&machine);
    if (world_rank() == 0)
        time_all(device, &machine, folder, repeat);
    table_print_end(&machine, folder, "transfers", "");
    machine_free(&machine);
    world_barrier();
    return true;
}
