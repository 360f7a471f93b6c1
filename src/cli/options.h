/* The command line of one command. */
#ifndef HALOCLINE_CLI_OPTIONS_H
#define HALOCLINE_CLI_OPTIONS_H

#include "case/plan.h"

#include <stdint.h>

enum option {
    OPTION_VARIABLE,
    OPTION_VECTOR,
    OPTION_SCALE,
    OPTION_SIGMA,
    OPTION_SHAPE,
    OPTION_MASK,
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
    OPTION_NETWORK,
    OPTION_EXCHANGE,
    OPTION_TILE,
    OPTION_FIELDS,
    OPTION_WIDTH,
    OPTION_TYPE,
    OPTION_TOPOLOGY,
    OPTION_RANKS,
    OPTION_SIZE,
    OPTION_ALL,
    OPTION_JSON,
    OPTION_QUIET,
    OPTION_HELP,
    OPTIONS
};

#define ACCEPTS(option) (UINT64_C(1) << (option))
#define CASE_OPTIONS                                                                               \
    (ACCEPTS(OPTION_SET) | ACCEPTS(OPTION_OUT) | ACCEPTS(OPTION_DEVICE) | ACCEPTS(OPTION_HALO))

/* Points into argv, but owns its two lists. */
struct options {
    struct context *context; /* this and the next are set by whoever performs the command */
    double launched;         /* on clock_seconds */
    const char *case_path;   /* or the checkpoint's */
    const char *in_path, *out_path;
    const char *value[OPTIONS]; /* the last that was given, "" for a flag; else NULL */
    char **overrides;           /* --set and its short forms, in order; NULL-terminated */
    int given_count;
    struct given_option {
        enum option option;
        const char *value;
    } * given; /* all, in order */
};

struct command {
    const char *name, *summary, *example;
    enum { CASE_NONE, CASE_NEEDED, CASE_OPTIONAL, CHECKPOINT_NEEDED } case_use;
    bool in_and_out; /* it needs two files, and no case */
    enum { CARD_BY_DEVICE_OPTION, CARD_ON_FIRST_RANK } card_use;
    uint64_t accepts;
    /* Collective. With EXIT_FAILED or EXIT_REFUSED, the error has the cause. */
    enum exit_code (*perform)(const struct options *, struct error *);
};

static inline enum exit_code refused_unless(bool ok)
{
    return ok ? EXIT_FINISHED : EXIT_REFUSED;
}

extern const struct command command_run, command_check, command_compare, command_smooth,
    command_fill, command_verify, command_info, command_bench;

/* argv holds what follows the command's name. Call options_free whether or not it succeeds. */
bool options_parse(struct options *options, const struct command *command, int argc, char **argv,
                   struct error *error);
void options_free(struct options *options);

static inline struct case_request options_case(const struct options *options)
{
    return (struct case_request){.context = options->context,
                                 .path = options->case_path,
                                 .overrides = (const char *const *)options->overrides};
}

/* Leaves `count` alone if the option was not given. */
bool options_count(const struct options *options, enum option option, int64_t *count,
                   struct error *error);

/* Leaves `kind` alone if --device was not given. */
bool options_device(const struct options *options, enum device_kind *kind, struct error *error);
/* Opens what --device names, or else that kind. NULL if it is not available. */
struct device *options_open_device(const struct options *options, enum device_kind kind,
                                   struct error *error);
/* Collective. The same for `auto`, but NULL on all ranks unless all get one kind of device. */
struct device *options_open_device_on_all_ranks(const struct options *options, struct error *error);

const char *option_name(enum option option);
void command_print_help(const struct command *command);

#endif
