#include "compare/machine.h"

#include "base/world.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define RECORD_FORMAT_VERSION 1

static void add_line_once(struct text *text, const char *line)
{
    for (const char *at = text->chars; at && *at; at = next_line(at))
        if (strncmp(at, line, strlen(line)) == 0 && at[strlen(line)] == '\n')
            return;
    text_add(text, "%s\n", line);
}

void machine_warn(struct machine *machine, const char *warning)
{
    add_line_once(&machine->warnings, warning);
}

static void gather_card_names(struct machine *machine, const struct device *device)
{
    const int size = sizeof device->name;
    char *names = allocate(world_rank() == 0 ? (size_t)world_size() : 1, (size_t)size);
    MPI_CHECK(MPI_Gather(device->name, size, MPI_CHAR, names, size, MPI_CHAR, 0, MPI_COMM_WORLD));
    for (int rank = 0; world_rank() == 0 && rank < world_size(); rank++)
        add_line_once(&machine->cards, names + (size_t)rank * size);
    free(names);
}

struct machine machine_describe(const struct device *device)
{
    struct machine machine = {.kind = device->kind, .driver = label_format("%s", device->driver)};
    if (device->kind == DEVICE_CPU)
        return machine;
    const struct card_sharing sharing = device_sharing(device);
    machine.gpus = (int64_t)world_wrapping_sum(sharing.first);
    machine.ranks_per_card = world_max_integer(sharing.ranks);
    gather_card_names(&machine, device);
    if (device->kind == DEVICE_EMULATED)
        machine_warn(&machine, "the device is emulated, so its timings are meaningless");
    if (machine.ranks_per_card > 1)
        machine_warn(&machine,
                     label_format("%" PRId64 " ranks share a card and take turns on it, so these "
                                  "are not scaling results",
                                  machine.ranks_per_card)
                         .chars);
    return machine;
}

void machine_free(struct machine *machine)
{
    free(machine->cards.chars);
    free(machine->warnings.chars);
}

static void add_place_and_date(struct json *json)
{
    char host[MPI_MAX_PROCESSOR_NAME];
    int length = 0;
    MPI_CHECK(MPI_Get_processor_name(host, &length));
    json_string(json, "host", host);
    const time_t now = time(NULL);
    struct tm parts;
    char date[32];
    const bool known = gmtime_r(&now, &parts) && strftime(date, sizeof date, "%FT%TZ", &parts);
    json_string(json, "date", known ? date : NULL);
}

struct json machine_start_json(const struct machine *machine, const char *kind)
{
    struct json json = json_start(RECORD_FORMAT_VERSION);
    json_string(&json, "kind", kind);
    json_string(&json, "version", PACKAGE_VERSION);
    json_open(&json, "machine", '{');
    json_string(&json, "device", device_names[machine->kind]);
    json_lines(&json, "cards", machine->cards.chars);
    json_integer(&json, "gpus", machine->gpus);
    json_integer(&json, "nodes", world_nodes());
    json_integer(&json, "ranks", world_size());
    json_integer(&json, "ranks_per_card", machine->ranks_per_card);
    json_integer(&json, "threads", world_threads());
    json_string(&json, "driver", *machine->driver.chars ? machine->driver.chars : NULL);
    json_string(&json, "cuda", machine->kind == DEVICE_CUDA ? device_cuda_version().chars : NULL);
    json_string(&json, "mpi", world_mpi_name().chars);
    add_place_and_date(&json);
    json_close(&json, '}');
    json_lines(&json, "warnings", machine->warnings.chars);
    return json;
}
