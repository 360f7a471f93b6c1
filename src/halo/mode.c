#include "halo/mode.h"

#include "base/text.h"

const struct halo_mode *const halo_modes[] = {&halo_host, &halo_pinned, &halo_managed, &halo_direct,
                                              NULL};

const char *const *halo_mode_names(void)
{
    static const char *names[COUNT_OF(halo_modes)];
    for (int k = 0; halo_modes[k]; k++)
        names[k] = halo_modes[k]->name;
    return names;
}

const struct halo_mode *halo_default_mode(enum device_kind kind)
{
    return kind == DEVICE_CPU ? &halo_host : &halo_pinned;
}

const char *halo_obstacle(const struct halo_mode *mode, const struct device *device, int64_t ranks)
{
    const char *obstacle = mode->obstacle(device);
    return !obstacle && mode->wraps_on_device && ranks > 1
               ? "it has no exchange, so it is only for one rank"
               : obstacle;
}

const char *halo_needs_gpu(const struct device *device)
{
    return device->kind == DEVICE_CPU ? "it needs a GPU" : NULL;
}

const char *halo_needs_managed_memory(const struct device *device)
{
    if (device->kind == DEVICE_CPU || device->concurrent_managed)
        return halo_needs_gpu(device);
    return "this GPU has no concurrent managed access, so it cannot prefetch";
}
