/* No exchange at all: the baseline that shows what the other modes cost. */
#include "halo/mode.h"

static bool check_alone(const struct halo_site *site, struct error *error)
{
    return site->ranks == 1 || error_set(error, "it has no exchange, so it is only for one rank");
}

const struct halo_mode halo_direct = {
    .name = "direct",
    .cost = "the wrapping of the tile, which nothing hides",
    .wraps_on_device = true,
    .check = check_alone,
};
