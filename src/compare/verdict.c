#include "compare/verdict.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Repeats within one launch agree better than launches do, so less than this is never a win. */
#define LEAST_WIN 1.02

static bool is_faster(const struct trial *trial, const struct trial *best)
{
    return trial_ran(trial) && (!best || trial->whole.median < best->whole.median);
}

const struct trial *verdict_fastest(const struct contest *contest, const char *name)
{
    const struct trial *best = NULL;
    for (const struct trial *t = contest->trials; t < contest->trials + contest->count; t++)
        if (is_faster(t, best) && (!name || strcmp(t->name, name) == 0))
            best = t;
    return best;
}

/* Among the modes that really exchange: the fastest, or the slowest at its best depth. */
static const struct trial *extreme(const struct contest *contest, bool slowest)
{
    const struct trial *found = NULL;
    for (const struct trial *t = contest->trials; t < contest->trials + contest->count; t++)
        if (t == verdict_fastest(contest, t->name) && !t->how.mode->wraps_on_device && !t->tuned &&
            (!found || is_faster(t, found) != slowest))
            found = t;
    return found;
}

bool verdict_is_tie(const struct trial *a, const struct trial *b)
{
    const struct spread x = a->whole;
    const struct spread y = b->whole;
    return (x.min <= y.max && y.min <= x.max) ||
           fmax(x.median, y.median) < LEAST_WIN * fmin(x.median, y.median);
}

void verdict_ties(const struct contest *contest, const struct trial *with,
                  const char *names[MOST_LISTED + 1])
{
    int count = 0;
    for (const struct trial *t = contest->trials; t < contest->trials + contest->count; t++)
        if (t == verdict_fastest(contest, t->name) && strcmp(t->name, with->name) != 0 &&
            verdict_is_tie(t, with))
            names[count++] = t->name;
    names[count] = NULL;
}

double verdict_hidden(const struct trial *trial)
{
    if (trial->bytes_per_step == 0.0 || isnan(trial->exchange_alone))
        return NAN;
    const double exposed = (trial->whole.median - trial->kernels_alone) / trial->exchange_alone;
    return fmin(1.0, fmax(0.0, 1.0 - exposed));
}

bool verdict_checksums_agree(const struct contest *contest)
{
    const struct trial *first = verdict_fastest(contest, NULL);
    for (const struct trial *t = contest->trials; first && t < contest->trials + contest->count;
         t++)
        if (trial_ran(t) &&
            (!*t->checksum.chars || strcmp(t->checksum.chars, first->checksum.chars) != 0))
            return false;
    return true;
}

/* A cause is only named if the part that it lies in, timed alone, bears it out. A solve has no
 * such parts, so there the phases decide. */
static const char *cause(const struct trial *fast, const struct trial *slow)
{
    const double gap = slow->whole.median - fast->whole.median;
    if (isnan(slow->exchange_alone)) {
        const double in_solver =
            slow->phases[PHASE_INTERIOR].mean - fast->phases[PHASE_INTERIOR].mean;
        return in_solver > 0.5 * gap ? "in the kernels" : slow->how.mode->cost;
    }
    const double in_kernels = slow->kernels_alone - fast->kernels_alone;
    const double in_exchange = slow->exchange_alone - fast->exchange_alone;
    if (fmax(in_kernels, 0.0) + fmax(in_exchange, 0.0) < 0.5 * gap)
        return "how much of the exchange is hidden";
    if (in_exchange >= in_kernels)
        return slow->how.mode->cost;
    return slow->how.depth != fast->how.depth     ? "in the kernels, whose depths differ"
           : slow->how.memory != fast->how.memory ? "in the kernels, whose fields differ in kind"
                                                  : "in the kernels";
}

static void say_duel(struct text *text, const struct trial *a, const struct trial *b)
{
    const struct trial *fast = is_faster(b, a) ? b : a;
    const struct trial *slow = fast == a ? b : a;
    const double ratio = slow->whole.median / fast->whole.median;
    if (verdict_is_tie(a, b))
        text_add(text, "%s and %s are tied here: the difference is within the noise.\n", a->name,
                 b->name);
    else
        text_add(text, "%s is %.*fx faster than %s here; the difference is %s.\n", fast->name,
                 ratio < 1.2 ? 2 : 1, ratio, slow->name, cause(fast, slow));
}

static void say_leader(struct text *text, const struct contest *contest, const struct trial *leader)
{
    const char *tied[MOST_LISTED + 1];
    verdict_ties(contest, leader, tied);
    text_add(text, "%s is fastest, with %.*f microseconds a step at depth %" PRId64, leader->name,
             leader->whole.median < 1e-3 ? 2 : 0, 1e6 * leader->whole.median, leader->how.depth);
    for (int k = 0; tied[k]; k++)
        text_add(text, "%s%s", k == 0 ? ", in a tie with " : tied[k + 1] ? ", " : " and ", tied[k]);
    text_add(text, ".\n");
}

static void say_contest(struct text *text, const struct contest *contest, const char *prefix)
{
    const struct trial *fastest = verdict_fastest(contest, NULL);
    const struct trial *leader = extreme(contest, false);
    const struct trial *pinned = verdict_fastest(contest, halo_pinned.name);
    const struct trial *managed = verdict_fastest(contest, halo_managed.name);
    text_add(text, "%s", prefix);
    if (!verdict_checksums_agree(contest)) {
        text_add(text, "there is no verdict: the checksums differ, or a state is not finite.\n");
        return;
    }
    if (fastest->tuned)
        text_add(text, "auto took %s; ", fastest->how.mode->name);
    if (leader && fastest->how.mode->wraps_on_device)
        text_add(text, "%spart from direct, which has no exchange, ",
                 *prefix || fastest->tuned ? "a" : "A");
    say_leader(text, contest, leader && fastest->how.mode->wraps_on_device ? leader : fastest);
    const struct trial *last = extreme(contest, true);
    if (last == leader)
        return;
    text_add(text, "%s", prefix);
    if (pinned && managed)
        say_duel(text, pinned, managed);
    else
        say_duel(text, leader, last);
}

/* The lead changes hands only when the one that held it is clearly beaten. */
static void say_crossovers(struct text *text, const struct comparison *comparison)
{
    const struct contest *before = NULL;
    const char *holder = NULL;
    for (const struct contest *c = comparison->contests;
         c < comparison->contests + comparison->count; c++) {
        const struct trial *leader = extreme(c, false);
        if (!leader || !verdict_checksums_agree(c))
            continue;
        const struct trial *held = holder ? verdict_fastest(c, holder) : NULL;
        if (held && !verdict_is_tie(held, leader))
            text_add(text, "Between tiles of %" PRId64 " and %" PRId64 ", %s overtakes %s.\n",
                     before->tile[AXIS_X], c->tile[AXIS_X], leader->name, holder);
        if (!held || !verdict_is_tie(held, leader))
            holder = leader->name;
        before = c;
    }
}

char *verdict_words(const struct comparison *comparison)
{
    struct text text = {0};
    for (const struct contest *c = comparison->contests;
         c < comparison->contests + comparison->count; c++) {
        const struct label size = label_format("On tiles of %" PRId64 ", ", c->tile[AXIS_X]);
        if (verdict_fastest(c, NULL))
            say_contest(&text, c, comparison->count > 1 ? size.chars : "");
    }
    say_crossovers(&text, comparison);
    return text_take(&text);
}
