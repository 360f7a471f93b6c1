#include "run/origin.h"

#include "base/world.h"
#include "io/checkpoint.h"
#include "io/files.h"
#include "run/identity.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define RECORD_FORMAT_VERSION "1"

static bool is_among_results(const struct origin *origin, const char *folder, const char *input)
{
    bool found = false;
    for (int k = 0; input && !found && k < origin->found.count; k++) {
        char *path = folder_path(folder, origin->found.names[k]);
        found = file_same(path, input) || file_same(folder, input);
        free(path);
    }
    return found;
}

static bool may_use_folder(const struct origin *origin, const struct settings *settings,
                           struct error *error)
{
    const char *folder = settings->directory;
    if (origin->found.count == 0 || origin->request.restart)
        return true;
    if (!origin->request.overwrite)
        return error_set(error,
                         "the folder %s already holds results, such as %s; go on with "
                         "--restart, replace them with --overwrite, or choose another with --out",
                         folder, origin->found.names[0]);
    for (int k = -3; k < settings->data_count; k++) {
        const char *input = k == -3   ? settings->co2.path
                            : k == -2 ? settings->case_path
                            : k == -1 ? origin->request.branch_from
                                      : settings->data[k].path;
        if (is_among_results(origin, folder, input))
            return error_set(error,
                             "--overwrite would destroy %s, which is an input of this run; "
                             "choose another folder with --out",
                             input);
    }
    return true;
}

bool origin_inspect(struct origin *origin, struct start_request request,
                    const struct settings *settings, struct error *error)
{
    origin->request = request;
    return error_agree(world_rank() != 0 || folder_lock(settings->directory, &origin->lock, error),
                       error) &&
           folder_list_shared(settings->directory, &origin->found, error) &&
           error_agree(world_rank() != 0 || may_use_folder(origin, settings, error), error);
}

static bool same_case(const struct origin *origin, const struct plan *plan, const char *before,
                      struct error *error)
{
    if (identity_matches(&plan->settings, origin->identity, before, "", error))
        return true;
    const struct error change = *error;
    return error_set(error,
                     "cannot restart in %s: %s; to go on from its state with other settings, "
                     "use --branch-from %s with a new --out",
                     plan->settings.directory, change.message, plan->settings.directory);
}

/* A checkpoint that is whole but does not belong to this case is not passed over. */
enum attempt { ATTEMPT_LOADED, ATTEMPT_DAMAGED, ATTEMPT_REFUSED };

static enum attempt try_checkpoint(const struct origin *origin, const struct plan *plan,
                                   const char *path, bool own, struct checkpoint_header *header,
                                   double *state, struct error *error)
{
    const enum checkpoint_verdict verdict = checkpoint_read_header(path, header, error);
    if (verdict == CHECKPOINT_WHOLE) {
        const char *identity = header->text[CHECKPOINT_IDENTITY];
        if (own ? !same_case(origin, plan, identity, error)
                : !identity_matches(&plan->settings, origin->identity, identity, "grid.", error) &&
                      !error_prefix(error,
                                    "cannot branch from %s, since a branch keeps the grid: ", path))
            return ATTEMPT_REFUSED;
        if (checkpoint_read_state(path, header, plan->tile.cells, state, error))
            return ATTEMPT_LOADED;
        checkpoint_header_free(header);
    }
    checkpoint_blame(path, verdict, error);
    return verdict == CHECKPOINT_TOO_NEW ? ATTEMPT_REFUSED : ATTEMPT_DAMAGED;
}

/* Under a later step's name it would pass for the newest, and every restart would go back to it. */
static bool is_named_for_its_step(const char *path, int64_t named, int64_t step,
                                  struct error *error)
{
    return named == step ||
           error_set(error,
                     "%s holds step %" PRId64
                     ", which is not the step in its name; rename it or move it away",
                     path, step);
}

static bool load_newest(struct origin *origin, const struct plan *plan, const char *folder,
                        const struct listing *listing, struct checkpoint_header *header,
                        double *state, struct error *error)
{
    const bool own = listing == &origin->found;
    struct text passed_over = {0};
    enum attempt attempt = ATTEMPT_DAMAGED;
    for (int k = 0; attempt == ATTEMPT_DAMAGED && k < listing->checkpoint_count; k++) {
        free(origin->state_path);
        origin->state_path = folder_series_path(folder, SERIES_CHECKPOINT, listing->checkpoints[k]);
        attempt = try_checkpoint(origin, plan, origin->state_path, own, header, state, error);
        if (attempt == ATTEMPT_LOADED &&
            !is_named_for_its_step(origin->state_path, listing->checkpoints[k],
                                   header->integer[CHECKPOINT_STEP], error))
            attempt = ATTEMPT_REFUSED;
        if (attempt == ATTEMPT_DAMAGED)
            text_add(&passed_over, "%s; ", error->message);
        origin->damaged = own ? k : 0;
    }
    if (attempt == ATTEMPT_LOADED && passed_over.chars)
        notice("warning: %sfalling back to %s", passed_over.chars, origin->state_path);
    if (attempt == ATTEMPT_DAMAGED)
        error_write(error, "%sthe folder %s holds no whole checkpoint",
                    passed_over.chars ? passed_over.chars : "", folder);
    free(passed_over.chars);
    return attempt == ATTEMPT_LOADED;
}

static bool resume(struct origin *origin, const struct plan *plan, double *state,
                   struct error *error)
{
    struct checkpoint_header header = {0};
    bool ok =
        load_newest(origin, plan, plan->settings.directory, &origin->found, &header, state, error);
    if (ok) {
        origin->resumed = true;
        origin->step = header.integer[CHECKPOINT_STEP];
        origin->dt = header.number[CHECKPOINT_DT];
        origin->start_seconds = header.number[CHECKPOINT_START_SECONDS];
        if (*header.text[CHECKPOINT_PARENT])
            origin->parent = text_copy(header.text[CHECKPOINT_PARENT]);
        if (strcmp(header.text[CHECKPOINT_FIELDS_CHECKSUM],
                   checksum_text(plan->survey.checksum).chars) != 0)
            notice(
                "warning: the settings and data match %s, but the fields evaluate to other bits, "
                "as under another maths library; going on",
                origin->state_path);
    }
    origin->header = header;
    return ok;
}

/* From the start of year 0 of the proleptic Gregorian calendar. */
static double seconds_before_year(int64_t year)
{
    return 86400.0 *
           (double)(365 * year + ceil_div(year, 4) - ceil_div(year, 100) + ceil_div(year, 400));
}

static bool branch(struct origin *origin, const struct plan *plan, double *state,
                   struct error *error)
{
    const char *path = origin->request.branch_from;
    struct checkpoint_header header = {0};
    struct listing listing = {0};
    bool ok = false;
    if (world_any(world_rank() == 0 && file_is_folder(path))) {
        ok = folder_list_shared(path, &listing, error) &&
             load_newest(origin, plan, path, &listing, &header, state, error);
    } else {
        origin->state_path = text_copy(path);
        ok = try_checkpoint(origin, plan, path, false, &header, state, error) == ATTEMPT_LOADED;
    }
    if (ok) {
        const int64_t step = header.integer[CHECKPOINT_STEP];
        origin->start_seconds = header.number[CHECKPOINT_START_SECONDS] +
                                (double)step * header.number[CHECKPOINT_DT] +
                                (seconds_before_year(header.integer[CHECKPOINT_START_YEAR]) -
                                 seconds_before_year(plan->settings.start_year));
        origin->parent = text_format("%s, step %" PRId64 ", checksum %s", origin->state_path, step,
                                     header.text[CHECKPOINT_STATE_CHECKSUM]);
        for (char *line_break = NULL; (line_break = strchr(origin->parent, '\n'));)
            *line_break = ' ';
    }
    listing_free(&listing);
    checkpoint_header_free(&header);
    return ok || error_prefix(error, "--branch-from: ");
}

/* The part that names the state, wherever its file has moved. */
static const char *parent_state(const char *parent)
{
    const char *last_word = parent ? strrchr(parent, ' ') : NULL;
    return last_word ? last_word : "";
}

/* Without a checkpoint the run starts again. Its record says whether the results that are there
 * belong to it, and gives the step that they were made with. */
static bool follow_record(struct origin *origin, const struct plan *plan, struct error *error)
{
    const char *folder = plan->settings.directory;
    char *path = folder_path(folder, RECORD_NAME);
    bool is_leftover = origin->found.count == 1 &&
                       strcmp(origin->found.names[0], RECORD_NAME TEMPORARY_SUFFIX) == 0;
    if (origin->found.count == 0 || is_leftover) {
        free(path);
        return true;
    }
    char *record = file_read(path, error);
    char *dt = record ? lines_value(record, "dt") : NULL;
    char *parent = record ? lines_value(record, "parent") : NULL;
    bool ok =
        (dt || error_set(error,
                         "cannot restart in %s: it holds results, but no checkpoint and no "
                         "readable " RECORD_NAME " that says whose; replace them with --overwrite",
                         folder)) &&
        same_case(origin, plan, record, error) &&
        (strcmp(parent_state(parent), parent_state(origin->parent)) == 0 ||
         error_set(error,
                   "cannot restart in %s: it has no checkpoint yet, and was started from %s; "
                   "give the same --branch-from as then",
                   folder, parent ? parent : "model.initial"));
    if (ok)
        origin->dt = strtod(dt, NULL);
    free(parent);
    free(dt);
    free(record);
    free(path);
    return ok;
}

bool origin_load(struct origin *origin, struct plan *plan, double *state, struct error *error)
{
    origin->identity = identity_of(&plan->model, error);
    if (!origin->identity)
        return false;
    if (origin->request.restart && origin->found.checkpoint_count > 0)
        return resume(origin, plan, state, error);
    if (origin->request.branch_from && !branch(origin, plan, state, error))
        return false;
    if (!origin->request.restart)
        return true;
    const bool ok = error_agree(world_rank() != 0 || follow_record(origin, plan, error), error);
    world_broadcast(&origin->dt, sizeof origin->dt, 0);
    return ok;
}

static void write_record(const struct origin *origin, const struct plan *plan)
{
    struct text text = {0};
    text_add(&text,
             "# The case that this folder holds. --restart refuses any other.\n"
             "format_version = " RECORD_FORMAT_VERSION "\ndt = %s\n",
             number_text(plan->dt).chars);
    if (origin->parent)
        text_add(&text, "parent = %s\n", origin->parent);
    text_add(&text, "%s", origin->identity);
    char *path = folder_path(plan->settings.directory, RECORD_NAME);
    file_write(path, text.chars);
    free(path);
    free(text.chars);
}

/* A folder that was not there to be locked may have been taken while this run was setting up. */
static bool take_folder(struct origin *origin, const char *folder, struct error *error)
{
    if (!folder_make(folder, error))
        return false;
    if (origin->lock.held || origin->found.count > 0)
        return true;
    struct listing now = {0};
    const bool ok =
        folder_lock(folder, &origin->lock, error) && folder_list(folder, &now, error) &&
        (now.count == 0 ||
         error_set(error,
                   "another run has just written to the folder %s; choose another with --out",
                   folder));
    listing_free(&now);
    return ok;
}

bool origin_claim_folder(struct origin *origin, const struct plan *plan, struct error *error)
{
    const char *folder = plan->settings.directory;
    if (!error_agree(world_rank() != 0 || take_folder(origin, folder, error), error))
        return false;
    if (world_rank() == 0) {
        folder_clear(folder, &origin->found, origin->request.overwrite);
        for (int k = 0; k < origin->damaged; k++)
            folder_set_aside(folder, origin->found.checkpoints[k]);
        write_record(origin, plan);
    }
    world_barrier();
    return true;
}

void origin_free(struct origin *origin)
{
    folder_unlock(&origin->lock);
    listing_free(&origin->found);
    checkpoint_header_free(&origin->header);
    free(origin->identity);
    free(origin->state_path);
    free(origin->parent);
}
