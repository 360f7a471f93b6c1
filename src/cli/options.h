/* The command line of one command. */
#ifndef HALOCLINE_CLI_OPTIONS_H
#define HALOCLINE_CLI_OPTIONS_H

#include "device/device.h"

#include <stdint.h>

enum option {
    OPTION_VARIABLE,
    OPTION_SCALE,
    OPTION_SIGMA,
    OPTION_SET,
    OPTION_OUT,
    OPTION_DEVICE,
    OPTION_HALO,
    OPTION_RESTART,
    OPTION_BRANCH_FROM,
    OPTION_OVERWRITE,
    OPTION_MODES,
    OPTION_DEPTHS,
    OPTION_SIZES,
    OPTION_STEPS,
    OPTION_REPEAT,
    OPTION_LATENCY,
    OPTION_BANDWIDTH,
    OPTION_TRANSFERS,
    OPTION_RANKS,
    OPTION_SIZE,
    OPTION_JSON,
    OPTION_QUIET,
    OPTION_HELP,
    OPTIONS
};

#define ACCEPTS(option) (1U << (option))
#define CASE_OPTIONS                                                                               \
    (ACCEPTS(OPTION_SET) | ACCEPTS(OPTION_OUT) | ACCEPTS(OPTION_DEVICE) | ACCEPTS(OPTION_HALO))

/* Points into argv, but owns `overrides`. */
struct options {
    const char *case_path; /* or the checkpoint's */
    const char *in_path, *out_path;
    const char *value[OPTIONS]; /* the last that was given, "" for a flag; else NULL */
    char **overrides;           /* --set and its short forms, in order; NULL-terminated */
};

struct command {
    const char *name, *summary, *example;
    enum { CASE_NONE, CASE_NEEDED, CASE_OPTIONAL, CHECKPOINT_NEEDED } case_use;
    bool in_and_out; /* it needs two files, and no case */
    unsigned accepts;
    /* Collective. With EXIT_FAILED or EXIT_REFUSED, the error has the cause. */
    enum exit_code (*perform)(const struct options *, struct error *);
};

static inline enum exit_code refused_unless(bool ok)
{
    return ok ? EXIT_FINISHED : EXIT_REFUSED;
}

extern const struct command command_run, command_check, command_compare, command_smooth,
    command_verify, command_info, command_bench;

/* argv holds what follows the command's name. Call options_free whether or not it succeeds. */
bool options_parse(struct options *options, const struct command *command, int argc, char **argv,
                   struct error *error);
void options_free(struct options *options);

/* Leaves `count` alone if the option was not given. */
bool options_count(const struct options *options, enum option option, int64_t *count,
                   struct error *error);

/* Opens what --device names, or else `fallback`. NULL if that is not available. */
struct device *options_open_device(const struct options *options, const char *fallback,
                                   struct error *error);

const char *option_name(enum option option);
void command_print_help(const struct command *command);

#endif
