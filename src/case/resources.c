#include "case/resources.h"

#include "core/collectives.h"
#include "device/placement.h"
#include "mesh/curvilinear.h"

/* NULL if it is not available on all ranks. */
static struct device *find_device(struct plan *plan, enum device_kind wanted, struct error *why)
{
    struct device **kept = plan->request.kept_device;
    plan->borrows_device =
        kept && (wanted == plan->request.default_device || (*kept && (*kept)->kind == wanted));
    if (!plan->borrows_device)
        return device_open_on_all_ranks(plan->context, wanted, why);
    if (!*kept)
        *kept = device_open_on_all_ranks(plan->context, wanted, why);
    return *kept;
}

static enum device_kind wanted_device(const struct plan *plan)
{
    const enum device_kind named = (enum device_kind)plan->settings.device;
    return named == DEVICE_AUTO ? plan->request.default_device : named;
}

static bool open_device(struct plan *plan, struct error *error)
{
    const enum device_kind wanted = wanted_device(plan);
    struct error why = {""};
    plan->device = find_device(plan, wanted, &why);
    plan->device_kind = plan->device ? plan->device->kind : wanted;
    if (!plan->device) {
        *error = why;
        if (!plan->elsewhere || wanted == DEVICE_AUTO)
            return settings_blame(&plan->settings, "parallel.device", error);
        notice(plan->context, "%s", error->message);
        return true;
    }
    if (wanted == DEVICE_AUTO && plan->device_kind == DEVICE_CPU)
        plan->why_no_gpu = why;
    const bool counted = plan->device_kind != DEVICE_CPU && device_sharing(plan->device).first;
    plan->gpus = (int64_t)ranks_wrapping_sum(plan->context, counted);
    return true;
}

struct halo_site resources_site(const struct plan *plan)
{
    return (struct halo_site){.context = plan->context,
                              .kind = plan->device_kind,
                              .device = plan->elsewhere ? NULL : plan->device,
                              .ranks = plan->ranks,
                              .injects_link = link_delays(plan->stepping.link),
                              .trust_cuda_aware = plan->settings.trust_cuda_aware};
}

bool resources_take_mode(struct plan *plan, const struct halo_mode *mode, struct error *error)
{
    const int managed = plan->settings.managed_memory;
    const struct halo_site site = resources_site(plan);
    plan->stepping.mode = mode;
    plan->stepping.memory = managed < 0 ? mode->field_memory
                            : managed   ? MEMORY_MANAGED
                                        : MEMORY_DEVICE;
    return halo_check(mode, &site, error);
}

/* Makes the reason in `error` a refusal of the key's value. */
static bool blame(const struct plan *plan, const char *key, const char *value, struct error *error)
{
    const struct error reason = *error;
    error_write(error, "%s cannot work on the %s device: %s%s%s", value,
                device_names[plan->device_kind], reason.message,
                *plan->why_no_gpu.message ? ", and " : "", plan->why_no_gpu.message);
    return settings_blame(&plan->settings, key, error);
}

bool resources_choose_device(struct plan *plan, struct error *error)
{
    const struct settings *settings = &plan->settings;
    if (!open_device(plan, error))
        return false;
    /* A case that asks for a GPU's halo mode is planned for a GPU, even where there is none. */
    if (plan->elsewhere && *plan->why_no_gpu.message &&
        ((settings->halo >= 0 && halo_modes[settings->halo]->runs_on == RUNS_ON_GPU) ||
         settings->managed_memory == 1)) {
        notice(plan->context, "planning for cuda, which is not available here: %s",
               plan->why_no_gpu.message);
        device_close(plan->device);
        plan->device = NULL;
        plan->device_kind = DEVICE_CUDA;
        plan->why_no_gpu.message[0] = '\0';
    }

    const struct halo_mode *mode =
        settings->halo >= 0 ? halo_modes[settings->halo] : halo_default_mode(plan->device_kind);
    if (!resources_take_mode(plan, mode, error))
        return blame(plan, "parallel.halo", mode->name, error);
    const struct halo_site site = resources_site(plan);
    return plan->stepping.memory != MEMORY_MANAGED ||
           error_agree(plan->context, halo_check_managed_memory(&site, error), error) ||
           blame(plan, "parallel.memory", "managed", error);
}

void resources_warn(const struct plan *plan)
{
    placement_warn(plan->device, wanted_device(plan));
    halo_warn_if_unsuited(plan->context, plan->stepping.mode);
}

bool resources_check_memory(struct plan *plan, struct error *error)
{
    const struct scheme *scheme = plan->settings.scheme;
    const struct integrator_setup setup = plan_integrator(plan);
    const struct output_arrays output = plan_output_arrays(plan);
    /* On bands one more tile is held in passing: a sum for a checkpoint, or the regions' lists. */
    const int host_tiles = 1 + plan->spare_host_tiles + output.fields +
                           (scheme->ops->keeps_sums || output.history) +
                           plan->request.inputs.array_count;
    plan->memory = integrator_memory(&setup, plan->device_kind, output.sums);
    plan->memory.host_bytes += (double)box_cells(plan->tile.cells) * sizeof(double) * host_tiles;
    const struct curvilinear *curvilinear = curvilinear_of(plan->model.grid);
    if (curvilinear)
        plan->memory.host_bytes +=
            curvilinear_bytes(curvilinear, box_grow(plan->tile.cells, plan->deepest)) +
            (double)box_cells(plan->tile.cells) * sizeof(double);
    plan->memory.unshared = plan->elsewhere;
    if (!plan->device || memory_check(plan->device, plan->memory, error))
        return true;
    if (plan->elsewhere)
        notice(plan->context, "on this machine, %s", error->message);
    return plan->elsewhere;
}
