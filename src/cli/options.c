#include "cli/options.h"

#include "core/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *argument, *key, *help;
} table[OPTIONS] = {
    {"--variable", "A,B", NULL, "the variables of IN; may be repeated; by default all maps"},
    {"--vector", "U,V", NULL, "the eastward and northward parts of a vector; may be repeated"},
    {"--scale", "LENGTH", NULL, "the filter scale, as in gcm-filters: 500km, or FILE:VARIABLE"},
    {"--sigma", "LENGTH", NULL, "or the Gaussian's standard deviation: scale / sqrt(12)"},
    {"--shape", "SHAPE", NULL, "gaussian, or the sharper taper; gaussian"},
    {"--mask", "FILE:VARIABLE", NULL,
     "cells where it is below 0.5 stay as they are, and pass nothing"},
    {"--set", "SECTION.KEY=VALUE", NULL, "override a key of the case; may be repeated"},
    {"--out", "DIR", "output.directory", "the folder for results"},
    {"--device", "DEVICE", "parallel.device", "auto, cpu, cuda or emulated"},
    {"--halo", "MODE", "parallel.halo", "how halos move; `halocline info` lists the modes"},
    {"--restart", NULL, NULL, "go on from the newest whole checkpoint, or start if none"},
    {"--branch-from", "PATH", NULL, "start from a checkpoint, or from a run's folder"},
    {"--overwrite", NULL, NULL, "replace the output that is already there"},
    {"--modes", "A,B", NULL, "the halo modes; by default all that the device has"},
    {"--depths", "1,8", NULL, "the depths; by default the case's"},
    {"--sizes", "512,4096", NULL, "the sides of each rank's tile; by default the case's grid"},
    {"--steps", "N", NULL, "steps in each timing; by default about a second's worth"},
    {"--repeat", "N", NULL, "timings of each; 5, or 9 with --transfers"},
    {"--latency", "MICROSECONDS", NULL, "delay messages as a network with this latency would"},
    {"--bandwidth", "GB/S", NULL, "the same, for each rank's outgoing bandwidth"},
    {"--transfers", NULL, NULL, "instead of a case, time each kind of memory to the GPU and back"},
    {"--network", NULL, NULL, "instead of a case, time MPI within and between nodes"},
    {"--exchange", NULL, NULL, "instead of a case, time the exchange alone, for these arrays:"},
    {"--tile", "NXxNY[xNZ]", NULL, "each rank's cells, and their levels"},
    {"--fields", "N", NULL, "the arrays that travel together; 1"},
    {"--width", "W", NULL, "the halo's width in cells; 1"},
    {"--type", "TYPE", NULL, "float32 or float64; float64"},
    {"--topology", NULL, NULL, "show each rank's host, cores, GPU and network card"},
    {"--ranks", "N", NULL, "plan for N ranks on another machine"},
    {"--size", "N", NULL, "time N x N cells; 16384 on a GPU, else 4096"},
    {"--all", NULL, NULL, "also time every way in which the fields may vary"},
    {"--json", NULL, NULL, "print JSON"},
    {"--quiet", NULL, NULL, "show no progress"},
    {"--help", NULL, NULL, "show this"},
};

static bool is_accepted(const struct command *command, int option)
{
    return option == OPTION_HELP || command->accepts & ACCEPTS(option);
}

static int find_option(const struct command *command, const char *word, struct error *error)
{
    const char *names[OPTIONS + 1] = {NULL};
    const struct label name = label_format("%.*s", (int)strcspn(word, "="), word);
    for (int option = 0, count = 0; option < OPTIONS; option++) {
        if (!is_accepted(command, option))
            continue;
        if (strcmp(name.chars, table[option].name) == 0)
            return option;
        names[count++] = table[option].name;
    }
    if (strcmp(word, "-h") == 0)
        return OPTION_HELP;
    const char *nearest = text_nearest(name.chars, names);
    if (nearest)
        error_write(error, "unknown option '%s' for %s; did you mean '%s'?", name.chars,
                    command->name, nearest);
    else
        error_write(error, "unknown option '%s'; see `halocline %s --help`", name.chars,
                    command->name);
    return -1;
}

/* Takes `--name value` or `--name=value`, and moves `*at` past it. */
static bool take_option(struct options *options, const struct command *command, char **argv,
                        int *at, struct error *error)
{
    const char *word = argv[(*at)++];
    const int option = find_option(command, word, error);
    if (option < 0)
        return false;
    const char *equals = strchr(word, '=');
    const char *value = "";
    if (!table[option].argument && equals)
        return error_set(error, "%s takes no value", table[option].name);
    if (table[option].argument) {
        value = equals                                          ? equals + 1
                : argv[*at] && strncmp(argv[*at], "--", 2) != 0 ? argv[(*at)++]
                                                                : "";
        if (!*value)
            return error_set(error, "%s needs a value: %s", table[option].name,
                             table[option].argument);
    }
    options->value[option] = value;
    options->given[options->given_count++] = (struct given_option){option, value};

    char **end = options->overrides;
    while (*end)
        end++;
    if (option == OPTION_SET)
        *end = text_copy(value);
    else if (table[option].key)
        *end = text_format("%s=%s", table[option].key, value);
    return true;
}

bool options_parse(struct options *options, const struct command *command, int argc, char **argv,
                   struct error *error)
{
    *options = (struct options){.overrides = allocate((size_t)argc + 1, sizeof(char *)),
                                .given = allocate((size_t)argc, sizeof(struct given_option))};
    for (int at = 0; at < argc;) {
        if (argv[at][0] == '-' && argv[at][1]) {
            if (!take_option(options, command, argv, &at, error))
                return false;
        } else if (command->case_use != CASE_NONE && !options->case_path) {
            options->case_path = argv[at++];
        } else if (command->in_and_out && !options->out_path) {
            *(options->in_path ? &options->out_path : &options->in_path) = argv[at++];
        } else {
            return error_set(error, "unexpected argument '%s'; see `halocline %s --help`", argv[at],
                             command->name);
        }
    }
    if (command->in_and_out && !options->out_path && !options->value[OPTION_HELP])
        return error_set(error, "%s needs an input and an output file; see `halocline %s --help`",
                         command->name, command->name);
    const bool needed = command->case_use == CASE_NEEDED || command->case_use == CHECKPOINT_NEEDED;
    return options->case_path || !needed || options->value[OPTION_HELP] ||
           error_set(error, "%s needs a %s; see `halocline %s --help`", command->name,
                     command->case_use == CASE_NEEDED ? "case file" : "checkpoint", command->name);
}

void options_free(struct options *options)
{
    for (char **override = options->overrides; *override; override++)
        free(*override);
    free(options->overrides);
    free(options->given);
}

bool options_count(const struct options *options, enum option option, int64_t *count,
                   struct error *error)
{
    const char *text = options->value[option];
    if (!text)
        return true;
    char *end = NULL;
    *count = strtoll(text, &end, 10);
    return (!*end && *count >= 1 && *count <= INT32_MAX) ||
           error_set(error, "%s must be a whole number from 1 to %d, not '%s'", table[option].name,
                     INT32_MAX, text);
}

bool options_device(const struct options *options, enum device_kind *kind, struct error *error)
{
    const char *name = options->value[OPTION_DEVICE];
    const int found = name ? text_find(name, device_names) : (int)*kind;
    if (found < 0)
        return error_set(error, "--device must be auto, cpu, cuda or emulated, not '%s'", name);
    *kind = (enum device_kind)found;
    return true;
}

static struct device *explained(struct device *device, enum device_kind kind, struct error *error)
{
    if (!device)
        error_write_prefix(error, "--device: %s is not available here: ", device_names[kind]);
    return device;
}

struct device *options_open_device(const struct options *options, enum device_kind kind,
                                   struct error *error)
{
    return options_device(options, &kind, error)
               ? explained(device_open(options->context, kind, error), kind, error)
               : NULL;
}

struct device *options_open_device_on_all_ranks(const struct options *options, struct error *error)
{
    enum device_kind kind = DEVICE_AUTO;
    return options_device(options, &kind, error)
               ? explained(device_open_on_all_ranks(options->context, kind, error), kind, error)
               : NULL;
}

const char *option_name(enum option option)
{
    return table[option].name;
}

void command_print_help(const struct command *command)
{
    printf("Usage: halocline %s%s [OPTION]...\n%s\n\n", command->name,
           command->in_and_out                      ? " IN OUT"
           : command->case_use == CHECKPOINT_NEEDED ? " FILE"
           : command->case_use != CASE_NONE         ? " CASE"
                                                    : "",
           command->summary);
    for (int option = 0; option < OPTIONS; option++)
        if (is_accepted(command, option))
            printf("  %-23s  %s\n",
                   label_format("%s %s", table[option].name,
                                table[option].argument ? table[option].argument : "")
                       .chars,
                   table[option].help);
    printf("\nExample:\n  %s\n", command->example);
}
