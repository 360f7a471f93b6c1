#include "run/resources.h"

#include "base/system.h"
#include "base/world.h"
#include "run/equilibrium.h"
#include "run/view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The driver rounds every allocation up, and needs some room of its own. */
#define CARD_RESERVE (64.0 * 1024 * 1024)

struct claim {
    char card[sizeof((struct device *)0)->identity];
    double device_bytes, host_bytes, card_free;
};

struct shared_claims {
    struct claim sum; /* over this rank's card, but host_bytes over its node */
    int on_card;
};

static struct shared_claims gather_claims(const struct plan *plan)
{
    struct claim own = {.device_bytes = plan->device_bytes,
                        .host_bytes = plan->host_bytes,
                        .card_free = plan->device->ops->free_memory(plan->device)};
    memcpy(own.card, plan->device->identity, sizeof own.card);
    struct claim *each = allocate((size_t)world_node_size(), sizeof own);
    MPI_CHECK(MPI_Allgather(&own, sizeof own, MPI_BYTE, each, sizeof own, MPI_BYTE, world_node()));

    struct shared_claims shared = {.sum.card_free = INFINITY};
    for (int rank = 0; rank < world_node_size(); rank++) {
        shared.sum.host_bytes += each[rank].host_bytes;
        if (strcmp(each[rank].card, own.card) != 0)
            continue;
        shared.on_card++;
        shared.sum.device_bytes += each[rank].device_bytes;
        shared.sum.card_free = fmin(shared.sum.card_free, each[rank].card_free);
    }
    free(each);
    return shared;
}

static bool open_device(struct plan *plan, struct error *error)
{
    const enum device_kind wanted = (enum device_kind)plan->settings.device;
    struct error why = {""};
    plan->device = device_open(wanted, &why);
    if (!error_agree(plan->device != NULL, &why) || !plan->device) {
        device_close(plan->device);
        plan->device = NULL;
        plan->device_kind = wanted;
        error_write(error, "%s is not available here: %s", device_names[wanted], why.message);
        if (!plan->elsewhere)
            return settings_blame(&plan->settings, "parallel.device", error);
        notice("%s", error->message);
        return true;
    }

    plan->device_kind = plan->device->kind;
    if (world_min_integer(plan->device_kind) != world_max_integer(plan->device_kind)) {
        (void)error_agree(plan->device_kind != DEVICE_CPU, &why);
        error_write(error,
                    "the ranks disagree: some have a usable GPU and some do not (%s); "
                    "choose with --device",
                    why.message);
        return settings_blame(&plan->settings, "parallel.device", error);
    }
    if (wanted == DEVICE_AUTO && plan->device_kind == DEVICE_CPU)
        plan->why_no_gpu = why;
    const bool counted = plan->device_kind != DEVICE_CPU && device_sharing(plan->device).first;
    plan->gpus = (int64_t)world_wrapping_sum(counted);
    return true;
}

struct halo_site resources_site(const struct plan *plan)
{
    return (struct halo_site){.kind = plan->device_kind,
                              .device = plan->elsewhere ? NULL : plan->device,
                              .ranks = plan->ranks,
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
        notice("planning for cuda, which is not available here: %s", plan->why_no_gpu.message);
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
           error_agree(halo_check_managed_memory(&site, error), error) ||
           blame(plan, "parallel.memory", "managed", error);
}

static bool fits(double needed, double available, const char *what, int ranks, struct error *error)
{
    if (needed <= available)
        return true;
    return error_set(
        error, "the grid does not fit: it needs %s of %s for %d rank%s, but only %s is free",
        bytes_text(needed).chars, what, ranks, ranks == 1 ? "" : "s", bytes_text(available).chars);
}

/* Of the arrays on the device. Adds to the tiles that the host holds for output. */
static double band_arrays(const struct plan *plan, int *host_tiles)
{
    int sums = 0;
    int fields = 0;
    view_arrays(&plan->settings, &sums, &fields);
    sums += plan->settings.steady_within > 0.0 ? EQUILIBRIUM_ARRAYS : 0;
    *host_tiles += fields + 1; /* and one in passing: sums for a checkpoint, or a flood's list */
    return band_bytes(&plan->band) + implicit_bytes(&plan->band) +
           sums * plan->band.term[BAND_MASS].bytes;
}

static void count_memory(struct plan *plan)
{
    const struct halo_mode *mode = plan->stepping.mode;
    const int buffer_count = mode->wraps_on_device                     ? 0
                             : mode->opens_peers || mode == &halo_auto ? 3
                                                                       : 2;
    const bool in_bands = settings_in_bands(&plan->settings);
    const double buffers =
        buffer_count * (in_bands ? log2(2.0 * (double)plan->model.grid->cells[AXIS_Y]) *
                                       exchange_buffer_bytes(&plan->band.tile, 1)
                                 : exchange_buffer_bytes(&plan->tile, plan->deepest));
    int host_tiles = 1 + plan->spare_host_tiles;
    const double arrays = in_bands ? band_arrays(plan, &host_tiles)
                                   : 2.0 * array_plan(plan->op.extent, sizeof(double)).bytes +
                                         operator_bytes(&plan->op);
    const bool on_host = plan->device_kind == DEVICE_CPU;
    plan->device_bytes = on_host ? 0.0 : ceil(arrays + buffers);
    plan->host_bytes =
        (double)box_cells(plan->tile.cells) * (8.0 * host_tiles + plan->survey.kind.masked) +
        ceil(buffers) + (on_host ? arrays : 0.0);
}

bool resources_check_memory(struct plan *plan, struct error *error)
{
    const struct halo_mode *mode = plan->stepping.mode;
    const bool on_host = plan->device_kind == DEVICE_CPU;
    count_memory(plan);
    if (!plan->device)
        return true;

    world_barrier(); /* every rank has opened its card, and taken what that costs */
    struct shared_claims shared = gather_claims(plan);
    if (plan->elsewhere)
        shared = (struct shared_claims){
            {"", plan->device_bytes, plan->host_bytes, shared.sum.card_free}, 1};
    const bool managed =
        plan->stepping.memory == MEMORY_MANAGED || mode->field_memory == MEMORY_MANAGED;
    const double reserve = plan->device_kind == DEVICE_CUDA ? shared.on_card * CARD_RESERVE : 0.0;
    const double emulated = plan->device_kind == DEVICE_EMULATED ? shared.sum.device_bytes : 0.0;
    bool ok = (on_host || fits(shared.sum.device_bytes + reserve, shared.sum.card_free,
                               managed ? "managed memory on one GPU" : "memory on one GPU",
                               shared.on_card, error)) &&
              fits(shared.sum.host_bytes + emulated, host_memory_available(), "memory on one node",
                   plan->elsewhere ? 1 : world_node_size(), error) &&
              fits(plan->host_bytes, process_memory_limit(), "memory under this ulimit", 1, error);
    if (error_agree(ok, error))
        return true;
    if (plan->elsewhere)
        notice("on this machine, %s", error->message);
    return plan->elsewhere;
}
