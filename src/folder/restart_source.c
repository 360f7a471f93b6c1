#include "folder/restart_source.h"

#include "case/identity.h"
#include "core/collectives.h"
#include "folder/case_record.h"
#include "folder/diagnostics.h"
#include "system/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool same_case(const struct restart_source *start, const struct plan *plan,
                      const char *before, const char *source, struct error *error)
{
    if (identity_matches(&plan->settings, start->identity, before, "", error))
        return true;
    const struct error change = *error;
    return error_set(error,
                     "cannot restart in %s: %s; to go on from its state with other settings, "
                     "use --branch-from %s with a new --out",
                     plan->settings.directory, change.message, source);
}

/* A checkpoint that is whole but does not belong to this case is not passed over. */
enum attempt { ATTEMPT_LOADED, ATTEMPT_DAMAGED, ATTEMPT_REFUSED };

static enum attempt try_checkpoint(const struct restart_source *start, const struct plan *plan,
                                   const char *path, bool own, struct checkpoint_header *header,
                                   double *state, struct error *error)
{
    const enum checkpoint_verdict verdict =
        checkpoint_read_header(start->context, path, header, error);
    if (verdict == CHECKPOINT_WHOLE) {
        const char *identity = header->text[CHECKPOINT_IDENTITY];
        if (own ? !same_case(start, plan, identity, path, error)
                : !identity_matches(&plan->settings, start->identity, identity, "grid.", error) &&
                      !error_prefix(error,
                                    "cannot branch from %s, since a branch keeps the grid: ", path))
            return ATTEMPT_REFUSED;
        if (checkpoint_read_state(start->context, path, header, plan->tile.cells, state, error))
            return ATTEMPT_LOADED;
        checkpoint_header_free(header);
    }
    checkpoint_blame(path, verdict, error);
    return verdict == CHECKPOINT_TOO_NEW || verdict == CHECKPOINT_OUT_OF_REACH ? ATTEMPT_REFUSED
                                                                               : ATTEMPT_DAMAGED;
}

/* Under a later step's name it would pass for the newest, and every restart would go back to it. */
static bool is_named_for_its_step(const char *path, const struct candidate *candidate,
                                  struct error *error)
{
    return candidate->naming != NAMED_BY_STEP || candidate->named_step == candidate->held_step ||
           error_set(error,
                     "%s holds step %" PRId64
                     ", which is not the step in its name; rename it or move it away",
                     path, candidate->held_step);
}

/* True, with none chosen, if there is no file that should have been whole. */
static bool load_newest(struct restart_source *start, const struct plan *plan, const char *folder,
                        struct candidates *candidates, struct checkpoint_header *header,
                        double *state, struct error *error)
{
    const bool own = candidates == &start->candidates;
    struct text passed_over = {0};
    enum attempt attempt = ATTEMPT_DAMAGED;
    for (int k = 0; attempt == ATTEMPT_DAMAGED && k < candidates->count; k++) {
        struct candidate *candidate = &candidates->each[k];
        char *path = folder_path(folder, candidate->name.chars);
        attempt = try_checkpoint(start, plan, path, own, header, state, error);
        if (attempt == ATTEMPT_LOADED && !is_named_for_its_step(path, candidate, error))
            attempt = ATTEMPT_REFUSED;
        if (attempt == ATTEMPT_LOADED) {
            candidates->chosen = k;
            start->state_path = text_copy(path);
        } else if (attempt == ATTEMPT_DAMAGED) {
            candidate->verdict = CHECKPOINT_DAMAGED;
            if (candidate_should_be_whole(candidate))
                text_add(&passed_over, "%s; ", error->message);
        }
        free(path);
    }
    if (attempt == ATTEMPT_LOADED && passed_over.chars)
        notice(start->context, "warning: %sfalling back to %s", passed_over.chars,
               start->state_path);
    if (attempt == ATTEMPT_DAMAGED && passed_over.chars) {
        error_write(error, "%sthe folder %s holds no whole checkpoint", passed_over.chars, folder);
        attempt = ATTEMPT_REFUSED;
    }
    free(passed_over.chars);
    return attempt != ATTEMPT_REFUSED;
}

/* A checkpoint that was copied in must not go on amid the snapshots and rows of another run. */
static bool belongs_to_folder(const struct restart_source *start, const struct plan *plan,
                              struct error *error)
{
    const char *folder = plan->settings.directory;
    struct case_record record = case_record_read(folder);
    const bool ok =
        !record.text ||
        (identity_matches(&plan->settings, start->identity, record.text, "", error) &&
         (parents_match(record.parent, start->parent) ||
          error_set(error, "it has another parent")) &&
         (strtod(record.dt, NULL) == start->dt || error_set(error, "it has another time step")));
    case_record_free(&record);
    return ok || error_prefix(error,
                              "cannot restart from %s, which is not of the run that %s/" RECORD_NAME
                              " describes, so give it a folder of its own: ",
                              start->state_path, folder);
}

/* A batch script gives the same --branch-from at each launch, which needs no warning. */
static void tell_of_unused_parent(const struct restart_source *start)
{
    const char *given = start->request.branch_from;
    if (!given)
        return;
    const char *parent = start->parent ? start->parent : "";
    const size_t length = strlen(given);
    if (length > 0 && strncmp(parent, given, length) == 0 &&
        (given[length - 1] == '/' || parent[length] == '/' || parent[length] == ','))
        return;
    notice(start->context,
           "--branch-from %s is not used: the run goes on from %s, and began from %s", given,
           start->state_path, *parent ? parent : "model.initial");
}

static void take_header(struct restart_source *start, const struct plan *plan)
{
    const struct context *context = start->context;
    const struct checkpoint_header *header = &start->header;
    start->resumed = true;
    start->step = header->integer[CHECKPOINT_STEP];
    start->dt = header->number[CHECKPOINT_DT];
    start->date = date_of_restart(header);
    if (*header->text[CHECKPOINT_PARENT])
        start->parent = text_copy(header->text[CHECKPOINT_PARENT]);
    if (strcmp(header->text[CHECKPOINT_FIELDS_CHECKSUM],
               checksum_text(plan->validation.checksum).chars) != 0)
        notice(context,
               "warning: the settings and data match %s, but the fields evaluate to other bits, "
               "as under another maths library or another version; going on",
               start->state_path);
}

static bool resume(struct restart_source *start, const struct plan *plan, struct error *error)
{
    const struct context *context = start->context;
    take_header(start, plan);
    if (!error_agree(context, context->rank != 0 || belongs_to_folder(start, plan, error), error))
        return false;
    tell_of_unused_parent(start);
    return true;
}

bool restart_source_resume_from(struct restart_source *start, const struct plan *plan,
                                const char *path, double *state, struct error *error)
{
    struct checkpoint_header *header = &start->header;
    const enum checkpoint_verdict verdict =
        checkpoint_read_header(start->context, path, header, error);
    if (verdict == CHECKPOINT_WHOLE &&
        !identity_matches(&plan->settings, start->identity, header->text[CHECKPOINT_IDENTITY], "",
                          error))
        return error_prefix(error, "cannot restart from %s: ", path);
    if (verdict != CHECKPOINT_WHOLE ||
        !checkpoint_read_state(start->context, path, header, plan->tile.cells, state, error)) {
        checkpoint_blame(path, verdict, error);
        return false;
    }
    start->state_path = text_copy(path);
    take_header(start, plan);
    return true;
}

/* The step that the run in a folder has reached. Its summary may be NULL. */
static int64_t step_reached(const char *folder, const struct listing *listing, const char *summary)
{
    const char *steps = summary ? strstr(summary, "\"steps\":") : NULL;
    return steps
               ? strtoll(strchr(steps, ':') + 1, NULL, 10)
               : max64(listing_last_step(listing, SERIES_SNAPSHOT), diagnostics_last_step(folder));
}

/* NULL if the run has finished, or if the folder only holds copies of checkpoints. */
static const char *why_unfinished(const struct listing *listing, const char *summary)
{
    if (summary)
        return strstr(summary, "\"status\": \"stopped\"") ? "was stopped before its end" : NULL;
    const bool has_end = listing_has(listing, folder_final_name(SERIES_CHECKPOINT));
    return listing_has(listing, RECORD_NAME) && !has_end
               ? "has no " SUMMARY_NAME ", so it may be under way, or have been killed"
               : NULL;
}

/* For rank 0. Whoever names a folder as the parent means the end of its run. */
static void warn_unless_at_end(const struct restart_source *start, const struct listing *listing,
                               const struct candidates *candidates)
{
    const struct context *context = start->context;
    const char *folder = start->request.branch_from;
    const struct candidate *chosen = &candidates->each[candidates->chosen];
    char *path = folder_path(folder, SUMMARY_NAME);
    struct error unreadable;
    char *summary = file_read(path, &unreadable);
    const int64_t reached = step_reached(folder, listing, summary);
    const char *unfinished = why_unfinished(listing, summary);
    free(summary);
    free(path);
    if (reached > chosen->held_step)
        notice(context,
               "warning: the run in %s has reached step %" PRId64
               ", but its newest whole checkpoint is of step %" PRId64 "; branching from %s",
               folder, reached, chosen->held_step, start->state_path);
    else if (unfinished)
        notice(context, "warning: the run in %s %s; branching from %s", folder, unfinished,
               start->state_path);
    for (int k = 0; k < candidates->count; k++)
        if (candidates->each[k].verdict == CHECKPOINT_WHOLE &&
            candidates->each[k].run_sum != chosen->run_sum) {
            notice(context, "warning: %s and %s are of different runs; branching from the first",
                   start->state_path, candidates->each[k].name.chars);
            break;
        }
}

static bool load_parent_in_folder(struct restart_source *start, const struct plan *plan,
                                  struct checkpoint_header *header, double *state,
                                  struct error *error)
{
    const struct context *context = start->context;
    const char *folder = start->request.branch_from;
    struct listing listing = {0};
    struct candidates candidates = {0};
    bool ok =
        error_agree(context, context->rank != 0 || folder_list(folder, &listing, error), error);
    if (ok)
        candidates_find(context, &candidates, folder, &listing);
    ok = ok && load_newest(start, plan, folder, &candidates, header, state, error) &&
         (start->state_path || error_set(error, "the folder %s holds no whole checkpoint", folder));
    if (ok && context->rank == 0) {
        warn_unless_at_end(start, &listing, &candidates);
        candidates_warn_of_others(context, folder, header->text[CHECKPOINT_IDENTITY],
                                  header->text[CHECKPOINT_PARENT],
                                  header->integer[CHECKPOINT_STEP]);
    }
    candidates_free(&candidates);
    listing_free(&listing);
    return ok;
}

static bool branch(struct restart_source *start, const struct plan *plan, double *state,
                   struct error *error)
{
    const char *path = start->request.branch_from;
    struct checkpoint_header header = {0};
    bool ok = false;
    if (ranks_any(start->context, start->context->rank == 0 && file_is_folder(path))) {
        ok = load_parent_in_folder(start, plan, &header, state, error);
    } else {
        start->state_path = text_copy(path);
        ok = try_checkpoint(start, plan, path, false, &header, state, error) == ATTEMPT_LOADED;
    }
    if (ok) {
        const int64_t step = header.integer[CHECKPOINT_STEP];
        start->date = date_of_branch(&header, &plan->settings);
        start->parent = text_format("%s, step %" PRId64 ", checksum %s", start->state_path, step,
                                    header.text[CHECKPOINT_STATE_CHECKSUM]);
        for (char *line_break = NULL; (line_break = strchr(start->parent, '\n'));)
            *line_break = ' ';
    }
    checkpoint_header_free(&start->header);
    start->header = header;
    return ok || error_prefix(error, "--branch-from: ");
}

/* Without a checkpoint the run starts again. Its record says whether the results that are there
 * belong to it, and gives the step that they were made with. */
static bool follow_record(struct restart_source *start, const struct plan *plan,
                          struct error *error)
{
    const char *folder = plan->settings.directory;
    if (start->found.count == listing_has(&start->found, RECORD_NAME TEMPORARY_SUFFIX))
        return true;
    struct case_record record = case_record_read(folder);
    if (!record.text)
        return error_set(error,
                         "cannot restart in %s: it holds results, but no checkpoint and no "
                         "readable " RECORD_NAME " that says whose; replace them with --overwrite",
                         folder);
    const bool ok =
        same_case(start, plan, record.text, folder, error) &&
        (parents_match(record.parent, start->parent) ||
         error_set(error,
                   "cannot restart in %s: it has no checkpoint yet, and was started from %s; "
                   "give the same --branch-from as then",
                   folder, record.parent ? record.parent : "model.initial"));
    if (ok)
        start->dt = strtod(record.dt, NULL);
    case_record_free(&record);
    return ok;
}

bool restart_source_load(struct restart_source *start, struct plan *plan, double *state,
                         struct error *error)
{
    const struct context *context = start->context;
    const char *folder = plan->settings.directory;
    start->date = date_of_new_run(&plan->settings);
    start->identity = identity_of(&plan->model, error);
    if (!start->identity)
        return false;
    if (start->request.restart) {
        candidates_find(context, &start->candidates, folder, &start->found);
        if (!load_newest(start, plan, folder, &start->candidates, &start->header, state, error))
            return false;
        if (start->state_path)
            return resume(start, plan, error);
    }
    if (start->request.branch_from && !branch(start, plan, state, error))
        return false;
    if (!start->request.restart)
        return true;
    const bool ok =
        error_agree(context, context->rank != 0 || follow_record(start, plan, error), error);
    ranks_broadcast(context, &start->dt, sizeof start->dt, 0);
    return ok;
}

void restart_source_free(struct restart_source *start)
{
    folder_unlock(&start->lock);
    listing_free(&start->found);
    candidates_free(&start->candidates);
    checkpoint_header_free(&start->header);
    free(start->identity);
    free(start->state_path);
    free(start->parent);
}
