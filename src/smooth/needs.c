#include "smooth/needs.h"

#include "base/system.h"
#include "base/world.h"

/* The driver rounds every allocation up, and needs some room of its own. */
#define CARD_RESERVE (64.0 * 1024 * 1024)

bool needs_check_device(struct device *device, const struct halo_mode *mode, struct error *error)
{
    if (world_min_integer(device->kind) != world_max_integer(device->kind))
        return error_set(error, "the ranks disagree: some have a usable GPU and some do not; "
                                "choose with --device");
    const struct halo_site site = {.kind = device->kind, .device = device, .ranks = world_size()};
    return (halo_check(mode, &site, error) &&
            (mode->field_memory != MEMORY_MANAGED ||
             error_agree(halo_check_managed_memory(&site, error), error))) ||
           error_prefix(error, "--halo: %s cannot work on the %s device: ", mode->name,
                        device_names[device->kind]);
}

static bool fits(double each, int ranks, double available, const char *what, struct error *error)
{
    return ranks * each <= available ||
           error_set(error,
                     "the grid does not fit: it needs %s of memory %s for %d rank%s, but only %s "
                     "is free",
                     bytes_text(ranks * each).chars, what, ranks, ranks == 1 ? "" : "s",
                     bytes_text(available).chars);
}

bool needs_check_memory(struct device *device, double device_bytes, double host_bytes,
                        struct error *error)
{
    /* Bands differ by a row at most, so the largest stands for all. */
    const double on_device = world_max(device_bytes);
    const double on_host = world_max(host_bytes) + (device->kind == DEVICE_CUDA ? 0.0 : on_device);
    const double reserve = device->kind == DEVICE_CUDA ? CARD_RESERVE : 0.0;
    const int on_card = device_sharing(device).ranks;
    const bool ok =
        (device->kind == DEVICE_CPU ||
         fits(on_device + reserve, on_card, device->ops->free_memory(device), "on one GPU",
              error)) &&
        fits(on_host, world_node_size(), host_memory_available(), "on one node", error) &&
        fits(on_host, 1, process_memory_limit(), "under this ulimit", error);
    return error_agree(ok, error);
}
