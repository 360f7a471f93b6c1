/* Each guess is put to a vote among the cells, since land may have any coordinates or none. */
#include "mesh/topology.h"

#define MOST_REPEATED_COLUMNS 8
#define MOST_REPEATED_ROWS 4
#define FEWEST_COLUMNS 6 /* of a grid that goes round */
#define SEAM_VOTERS 24   /* rows */
#define FOLD_PROPOSERS 32
#define MAJORITY 0.7
#define COINCIDES 0.1  /* of a step, within which two centres are one */
#define ONE_POINT 1e-4 /* of a step along the column, for a step along the row */

struct vote {
    int64_t ayes, all;
};

static bool is_carried(struct vote vote)
{
    return vote.all > 0 && (double)vote.ayes >= MAJORITY * (double)vote.all;
}

/* Whether the row goes on from its last cell to its first, by about a step, and not backwards. */
static void vote_on_seam(struct vote *vote, const struct points *row, int64_t first, int64_t last)
{
    const int64_t j = row->box.y0;
    const struct vector from = points_at(row, last, j), before = points_at(row, last - 1, j);
    const struct vector to = points_at(row, first, j), after = points_at(row, first + 1, j);
    const double step = 0.5 * (vector_distance(before, from) + vector_distance(to, after));
    const double gap = vector_distance(from, to);
    /* What lies beyond the last, if it has a place, must repeat the first. */
    const bool repeats = !(vector_distance(points_at(row, last + 1, j), to) > COINCIDES * step);
    vote->all += step > 0.0;
    vote->ayes += repeats && gap > 0.5 * step && gap < 1.5 * step &&
                  vector_distance(before, to) > 1.3 * gap &&
                  vector_distance(from, after) > 1.3 * gap;
}

/* Repeats lie on both sides, and an odd one in the east. */
static bool find_seam(struct storage *storage, struct point_source *source, struct error *error)
{
    const int64_t columns = source->stored[AXIS_X], rows = source->stored[AXIS_Y];
    const int64_t most = min64(MOST_REPEATED_COLUMNS, columns - FEWEST_COLUMNS);
    const int64_t voters = min64(SEAM_VOTERS, rows);
    struct vote votes[MOST_REPEATED_COLUMNS + 1] = {0};
    bool ok = true;
    for (int64_t k = 0; ok && k < voters; k++) {
        const int64_t j = (2 * k + 1) * rows / (2 * voters);
        struct points row;
        ok = points_read(&row, source, j, j + 1, error);
        for (int64_t repeats = 0; ok && repeats <= most; repeats++)
            vote_on_seam(&votes[repeats], &row, repeats / 2, columns - 1 - (repeats + 1) / 2);
        points_free(&row);
    }
    int64_t repeats = 0;
    while (repeats <= most && !is_carried(votes[repeats]))
        repeats++;
    storage->grid.periodic[AXIS_X] = repeats <= most;
    repeats = repeats <= most ? repeats : 0;
    storage->grid.cells[AXIS_X] = columns - repeats;
    storage_list_columns(storage, repeats / 2);
    return ok;
}

/* The rows at one end of the file, and a guess at which is the grid's last. */
struct fold_guess {
    const struct storage *storage;
    const struct points *points;
    int64_t last;
    struct fold fold;
};

static struct vector point_of(const struct fold_guess *guess, int64_t i, int64_t below)
{
    const struct storage *s = guess->storage;
    return points_at(guess->points, s->stored_of[grid_wrap(&s->grid, AXIS_X, i)],
                     storage_row(s, guess->last - below));
}

/* Where the cell that faces this one should be, and how far off it may lie. */
struct opposite {
    struct vector at, bent; /* along the column's tangent, and along its curve */
    double within;
};

static double miss_of(struct opposite opposite, struct vector point)
{
    return fmin(vector_distance(opposite.at, point), vector_distance(opposite.bent, point));
}

static struct opposite opposite_of(const struct fold_guess *guess, int64_t i)
{
    const struct vector own = point_of(guess, i, 0), below = point_of(guess, i, 1);
    const double up = vector_distance(own, below);
    const double along = vector_distance(own, point_of(guess, i + 1, 0));
    /* A row that is one point, such as a pole, has no say. */
    if (!(along > ONE_POINT * up))
        return (struct opposite){own, own, NAN};
    if (guess->fold.kind == FOLD_CENTRES)
        return (struct opposite){own, own, COINCIDES * fmin(along, up)};
    const struct vector bent =
        vector_sum(point_of(guess, i, 2), vector_times(3.0, vector_less(own, below)));
    return (struct opposite){vector_beyond(below, own), bent, 0.45 * up};
}

/* The mirror that would put the nearest other cell opposite this one; -1 if none is near. */
static int64_t proposal_of(const struct fold_guess *guess, int64_t i)
{
    const int64_t nx = guess->storage->grid.cells[AXIS_X];
    struct opposite opposite = opposite_of(guess, i);
    int64_t mirror = -1;
    for (int64_t other = 0; other < nx; other++) {
        const double off = miss_of(opposite, point_of(guess, other, 0));
        if (other != i && off < opposite.within) {
            opposite.within = off;
            mirror = (i + other) % nx;
        }
    }
    return mirror;
}

/* `off` gets the sum of the misses, in shares of what is allowed. */
static struct vote vote_on_fold(const struct fold_guess *guess, double *off)
{
    struct vote vote = {0};
    *off = 0.0;
    for (int64_t i = 0; i < guess->storage->grid.cells[AXIS_X]; i++) {
        const struct opposite opposite = opposite_of(guess, i);
        const double miss = miss_of(opposite, point_of(guess, guess->fold.mirror - i, 0));
        vote.all += !isnan(miss + opposite.within);
        vote.ayes += miss < opposite.within;
        *off += miss < opposite.within ? miss / opposite.within : 1.0;
    }
    return vote;
}

/* Gives the guess the mirror that fits best. False if none is carried. */
static bool choose_mirror(struct fold_guess *guess)
{
    const int64_t nx = guess->storage->grid.cells[AXIS_X];
    const int64_t proposers = min64(FOLD_PROPOSERS, nx);
    double least = INFINITY;
    struct fold_guess tried = *guess;
    for (int64_t k = 0; k < proposers; k++) {
        double off = 0.0;
        tried.fold.mirror = proposal_of(guess, k * nx / proposers);
        if (tried.fold.mirror >= 0 && is_carried(vote_on_fold(&tried, &off)) && off < least) {
            least = off;
            *guess = tried;
        }
    }
    return isfinite(least);
}

/* At the end of the file that the storage's order makes the last. */
static bool find_fold(struct storage *s, struct point_source *source, struct error *error)
{
    const int64_t rows = s->stored[AXIS_Y], read = MOST_REPEATED_ROWS + 3;
    const int64_t first = s->descending ? 0 : rows - read;
    struct points points;
    const bool ok = points_read(&points, source, first, first + read, error);
    for (int64_t repeats = 0; ok && repeats <= min64(MOST_REPEATED_ROWS, rows / 2 - 1); repeats++)
        for (enum fold_kind kind = FOLD_CENTRES; kind && !s->grid.fold.kind; kind--) {
            struct fold_guess guess = {s, &points, rows - 1 - repeats, {kind, 0}};
            if (choose_mirror(&guess)) {
                s->grid.fold = guess.fold;
                s->grid.cells[AXIS_Y] = guess.last + 1;
            }
        }
    points_free(&points);
    return ok;
}

bool topology_find(struct storage *storage, struct point_source *source, struct error *error)
{
    const int64_t *stored = source->stored;
    *storage = (struct storage){.grid = {source->on_sphere ? GEOMETRY_SPHERE : GEOMETRY_PLANE,
                                         {stored[AXIS_X], stored[AXIS_Y]}},
                                .stored = {stored[AXIS_X], stored[AXIS_Y]}};
    bool ok = find_seam(storage, source, error);
    for (int end = 0; ok && end < 2 && storage->grid.periodic[AXIS_X] && !storage->grid.fold.kind;
         end++) {
        storage->descending = end;
        ok = find_fold(storage, source, error);
    }
    storage->descending = storage->descending && storage->grid.fold.kind;
    return ok;
}
