#include "cli/options.h"
#include "compare/comparison.h"
#include "compare/transfers.h"
#include "config/values.h"

#include <stdlib.h>
#include <string.h>

#define MOST_REPEATS 10000

/* The words of a list, which point into `text`. */
struct words {
    char *text;
    const char *each[MOST_LISTED + 1];
};

/* The caller frees words->text, whether or not it succeeds. */
static bool split(const struct options *options, enum option option, struct words *words,
                  struct error *error)
{
    *words = (struct words){.text = text_lower(text_copy(options->value[option]))};
    int count = 0;
    for (char *rest = words->text; rest;) {
        const char *word = text_trim(strsep(&rest, ","));
        if (!*word)
            return error_set(error, "%s has an empty entry: '%s'", option_name(option),
                             options->value[option]);
        if (count == MOST_LISTED)
            return error_set(error, "%s has more than %d entries", option_name(option),
                             MOST_LISTED);
        if (text_find(word, words->each) < 0)
            words->each[count++] = word;
    }
    return true;
}

static void insert_in_order(struct counts *counts, int64_t value)
{
    int at = 0;
    while (at < counts->count && counts->each[at] < value)
        at++;
    if (at < counts->count && counts->each[at] == value)
        return;
    memmove(counts->each + at + 1, counts->each + at,
            (size_t)(counts->count++ - at) * sizeof value);
    counts->each[at] = value;
}

static bool read_counts(const struct options *options, enum option option, struct counts *counts,
                        struct error *error)
{
    if (!options->value[option])
        return true;
    struct words words;
    bool ok = split(options, option, &words, error);
    for (const char *const *word = words.each; ok && *word; word++) {
        int64_t value = 0;
        ok = value_count(*word, 1, MOST_CELLS, &value, error) ||
             error_prefix(error, "%s: ", option_name(option));
        insert_in_order(counts, value);
    }
    free(words.text);
    return ok;
}

/* Leaves `value` alone if the option was not given. */
static bool read_number(const struct options *options, enum option option, double least,
                        double most, double *value, struct error *error)
{
    const char *text = options->value[option];
    return !text || (value_number(text, value, error) && *value >= least && *value <= most) ||
           error_set(error, "%s must be a number from %g to %g, not '%s'", option_name(option),
                     least, most, text);
}

static bool read_link(const struct options *options, struct link *link, struct error *error)
{
    double microseconds = 0.0;
    double gigabytes = 0.0;
    if (!read_number(options, OPTION_LATENCY, 0.0, 1e6, &microseconds, error) ||
        !read_number(options, OPTION_BANDWIDTH, 1e-3, 1e6, &gigabytes, error))
        return false;
    *link = (struct link){microseconds / 1e6, gigabytes > 0.0 ? 1.0 / (1e9 * gigabytes) : 0.0};
    return true;
}

static bool compare_modes(const struct options *options, int64_t repeat, struct error *error)
{
    if (!options->case_path)
        return error_set(error, "compare needs a case file, or --transfers; see `halocline compare "
                                "--help`");
    if (options->value[OPTION_MODES] && options->value[OPTION_HALO])
        return error_set(error, "--halo names one mode and --modes several; give only one");
    const enum option listing = options->value[OPTION_HALO] ? OPTION_HALO : OPTION_MODES;
    struct words modes = {0};
    struct compare_request request = {.case_path = options->case_path,
                                      .overrides = (const char *const *)options->overrides,
                                      .modes = options->value[listing] ? modes.each : NULL,
                                      .repeat = repeat,
                                      .overwrite = options->value[OPTION_OVERWRITE] != NULL,
                                      .quiet = options->value[OPTION_QUIET] != NULL};
    const bool ok = (!request.modes || split(options, listing, &modes, error)) &&
                    read_counts(options, OPTION_DEPTHS, &request.depths, error) &&
                    read_counts(options, OPTION_SIZES, &request.sizes, error) &&
                    options_count(options, OPTION_STEPS, &request.steps, error) &&
                    read_link(options, &request.link, error) && compare_case(&request, error);
    free(modes.text);
    return ok;
}

static bool time_transfers(const struct options *options, int64_t repeat, struct error *error)
{
    static const enum option unused[] = {OPTION_SET,     OPTION_HALO,     OPTION_MODES,
                                         OPTION_DEPTHS,  OPTION_SIZES,    OPTION_STEPS,
                                         OPTION_LATENCY, OPTION_BANDWIDTH};
    if (options->case_path)
        return error_set(error, "--transfers times the bare link, and takes no case file");
    for (int k = 0; k < COUNT_OF(unused); k++)
        if (options->value[unused[k]])
            return error_set(error, "%s does not apply to --transfers", option_name(unused[k]));
    struct device *device = options_open_device(options, "cuda", error);
    const bool ok =
        error_agree(device && (device->kind != DEVICE_CPU ||
                               error_set(error, "--transfers needs a GPU: the cpu has no link")),
                    error) &&
        compare_transfers(device, options->value[OPTION_OUT] ? options->value[OPTION_OUT] : "out",
                          repeat, options->value[OPTION_OVERWRITE] != NULL, error);
    device_close(device);
    return ok;
}

static enum exit_code perform_compare(const struct options *options, struct error *error)
{
    const bool transfers = options->value[OPTION_TRANSFERS] != NULL;
    int64_t repeat = transfers ? 9 : 5;
    if (!options_count(options, OPTION_REPEAT, &repeat, error))
        return EXIT_REFUSED;
    if (repeat > MOST_REPEATS)
        return refused_unless(error_set(error, "--repeat must be at most %d", MOST_REPEATS));
    return refused_unless((transfers ? time_transfers : compare_modes)(options, repeat, error));
}

const struct command command_compare = {
    .name = "compare",
    .summary = "Times a case in each halo mode, or with --transfers the link to the GPU.",
    .example =
        "mpirun -n 4 halocline compare inputs/bench-uniform.ini --sizes 1024,4096 --out modes",
    .case_use = CASE_OPTIONAL,
    .accepts = CASE_OPTIONS | ACCEPTS(OPTION_MODES) | ACCEPTS(OPTION_DEPTHS) |
               ACCEPTS(OPTION_SIZES) | ACCEPTS(OPTION_STEPS) | ACCEPTS(OPTION_REPEAT) |
               ACCEPTS(OPTION_LATENCY) | ACCEPTS(OPTION_BANDWIDTH) | ACCEPTS(OPTION_TRANSFERS) |
               ACCEPTS(OPTION_OVERWRITE) | ACCEPTS(OPTION_QUIET),
    .perform = perform_compare,
};
