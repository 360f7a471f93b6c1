#include "input/dataset_profile.h"

#include "input/input_pieces.h"
#include "input/input_values.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

struct profile profile_plan(const struct input_variable *variable, struct role role, int along,
                            int vertex)
{
    return (struct profile){.variable = variable,
                            .role = role,
                            .along = along,
                            .vertex = vertex,
                            .count = variable->length[along],
                            .vertices = vertex < 0 ? 1 : variable->length[vertex]};
}

double profile_distance(const struct profile *profile, double a, double b)
{
    const bool longitude = profile->role.kind == ROLE_X && profile->role.unit == UNIT_DEGREES;
    return fabs(longitude ? remainder(a - b, 360.0) : a - b);
}

bool profile_agrees(const struct profile *profile, double a, double b)
{
    const double size = profile->role.unit == UNIT_DEGREES ? 360.0 : fmax(fabs(a), fabs(b));
    return profile_distance(profile, a, b) <= 4.0 * FLT_EPSILON * size;
}

static void add_value(struct profile *profile, const size_t *index, double value)
{
    const size_t vertex = profile->vertex < 0 ? 0 : index[profile->vertex];
    double *known = &profile->values[index[profile->along] * (size_t)profile->vertices + vertex];
    if (!isfinite(value) || value == *known)
        return;
    if (isnan(*known)) {
        *known = value;
        return;
    }
    profile->spread = fmax(profile->spread, profile_distance(profile, value, *known));
    profile->uniform = profile_agrees(profile, value, *known);
}

static void add_piece(struct profile *profile, const struct pieces *piece, const double *values)
{
    size_t index[INPUT_MAX_RANK];
    for (int k = 0; k < INPUT_MAX_RANK; k++)
        index[k] = piece->start[k];
    for (size_t at = 0; profile->uniform && at < piece->values; at++) {
        add_value(profile, index, values[at] * profile->role.factor);
        for (int k = profile->variable->rank - 1;
             k >= 0 && ++index[k] == piece->start[k] + piece->count[k]; k--)
            index[k] = piece->start[k];
    }
}

bool profile_read(struct profile *profile, struct error *error)
{
    const int64_t total = profile->count * profile->vertices;
    profile->values = allocate((size_t)total, sizeof *profile->values);
    for (int64_t k = 0; k < total; k++)
        profile->values[k] = NAN;
    struct encoding encoding;
    if (!encoding_read_unlimited(profile->variable, &encoding, error))
        return false;

    struct pieces piece;
    bool more = pieces_first(&piece, profile->variable);
    double *values = allocate(piece.most_values, sizeof *values);
    bool ok = true;
    for (profile->uniform = true; more && profile->uniform; more = pieces_next(&piece)) {
        ok = input_read(profile->variable, &encoding, piece.start, piece.count, values, error);
        if (!ok)
            break;
        input_decode(&encoding, values, (int64_t)piece.values, &(struct range_count){0});
        add_piece(profile, &piece, values);
    }
    free(values);
    profile->complete = true;
    for (int64_t k = 0; k < total; k++)
        profile->complete = profile->complete && !isnan(profile->values[k]);
    return ok;
}
