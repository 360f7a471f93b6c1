#include "api/call.h"
#include "api/halo_shape.h"
#include "api/probe.h"
#include "halo/fastest.h"
#include "parse/values.h"

#include <pthread.h>
#include <stdlib.h>

struct halocline_halo {
    halocline_context *owner;
    halocline_halo *next; /* of the owner's */
    const struct halo_mode *mode;
    struct halo_shape shape;
    struct halo_storage storage;
    struct exchange *exchange;
    enum { IDLE, IN_FLIGHT, BROKEN } state;
    /* Of the last exchange. The thread counts too, since one handle names each thread's stream. */
    struct stream *stream;
    pthread_t thread;
    struct event *ended;
    void *origins[];
};

const char *halocline_halo_mode_name(int index)
{
    return index >= 0 && index < HALO_MODES ? halo_modes[index]->name : NULL;
}

const char *halocline_halo_mode(const halocline_halo *halo)
{
    return halo ? halo->mode->name : NULL;
}

static struct link link_of(const halocline_context *context)
{
    return context->probe ? context->probe->link : (struct link){0};
}

/* Collective. NULL if the ranks do not name one mode that works at the site. */
static const struct halo_mode *read_mode(struct call *call, const struct halo_site *site,
                                         const char *name)
{
    struct error *error = &call->error;
    int index = 0;
    name = name ? name : halo_default_mode(site->kind)->name;
    if (!call_agree(call, value_choice(name, halo_mode_names(), &index, error) ||
                              error_prefix(error, "the halo mode ")) ||
        !call_all_say(call, "halo modes", halo_modes[index]->name))
        return NULL;
    if (halo_check(halo_modes[index], site, error))
        return halo_modes[index];
    error_write_prefix(error, "%s cannot work on the %s device: ", halo_modes[index]->name,
                       device_names[site->kind]);
    return NULL;
}

/* Collective. Fills in all of `plan` that can be refused. */
static bool plan_halo(struct call *call, const halocline_halo_shape *given, const char *mode,
                      halocline_halo *plan)
{
    const struct context *context = &call->owner->context;
    if (!halo_shape_read(context, given, &plan->shape, &plan->storage, &call->error) ||
        !call_device(call))
        return false;
    const struct halo_site site = {.context = context,
                                   .kind = call->owner->device->kind,
                                   .device = call->owner->device,
                                   .ranks = context->size,
                                   .injects_link = link_delays(link_of(call->owner)),
                                   .trust_cuda_aware = given->trust_cuda_aware,
                                   .how_to_trust = "trust_cuda_aware in the halo's shape"};
    plan->mode = read_mode(call, &site, mode);
    if (!plan->mode)
        return false;
    struct memory_need need = exchange_memory(plan->mode, site.kind, halo_bytes(plan->shape));
    need.host_bytes += 2.0 * plan->shape.fields * sizeof(void *);
    need.what = "the halo";
    if (!memory_check(site.device, need, &call->error))
        return false;
    if (plan->mode == &halo_auto)
        plan->mode = halo_fastest_mode(&site, plan->shape);
    halo_warn_if_unsuited(context, plan->mode);
    if (plan->mode->between_nodes && context->nodes > 1)
        notice(context, "%s", plan->mode->between_nodes);
    return true;
}

int halocline_halo_create(halocline_context *context, const halocline_halo_shape *shape,
                          const char *mode, halocline_halo **halo)
{
    if (halo)
        *halo = NULL;
    struct call call;
    CALL_BEGIN(&call, context);
    halocline_halo plan = {.thread = pthread_self()};
    if (!call_agree(&call, halo || error_set(&call.error, "there is no place for the halo")) ||
        !halo || !plan_halo(&call, shape, mode, &plan))
        return call_end(&call, HALOCLINE_REFUSED);
    struct device *device = context->device;
    plan.exchange =
        exchange_create(device, plan.shape, (struct exchange_setup){plan.mode, link_of(context)});
    plan.ended = device->ops->event_create(device);
    *halo = allocate(1, sizeof plan + (size_t)plan.shape.fields * sizeof(void *));
    plan.owner = context_hold(context);
    plan.next = context->halos;
    **halo = plan;
    context->halos = *halo;
    return call_end(&call, HALOCLINE_OK);
}

void probe_wait(halocline_halo *halo, struct stream *stream)
{
    exchange_synchronize(halo->exchange, stream);
}

static int close_halo(halocline_halo *halo)
{
    struct call call;
    CALL_BEGIN(&call, halo->owner);
    if (!call_agree(&call,
                    halo->state != IN_FLIGHT ||
                        error_set(&call.error, "end the halo's exchange before destroying it")))
        return call_end(&call, HALOCLINE_REFUSED);
    struct device *device = halo->owner->device;
    device->ops->synchronize(device);
    device->ops->event_destroy(device, halo->ended);
    exchange_destroy(halo->exchange);
    return call_end(&call, HALOCLINE_OK);
}

int halocline_halo_destroy(halocline_halo *halo)
{
    if (!halo)
        return HALOCLINE_OK;
    const int status = close_halo(halo);
    if (status == HALOCLINE_REFUSED)
        return status;
    halocline_context *owner = halo->owner;
    halocline_halo **link = &owner->halos;
    while (*link != halo)
        link = &(*link)->next;
    *link = halo->next;
    free(halo);
    const int released = context_release(owner);
    return status != HALOCLINE_OK ? status : released;
}

static bool check_state(const halocline_halo *halo, bool in_flight, struct error *error)
{
    if (halo->state == BROKEN)
        return error_set(error, "this halo has failed before, and can only be destroyed");
    return (halo->state == IN_FLIGHT) == in_flight ||
           error_set(error, in_flight ? "no exchange of this halo has begun"
                                      : "the last exchange of this halo has not ended");
}

static bool find_origins(halocline_halo *halo, void *const *fields, struct error *error)
{
    struct device *device = halo->owner->device;
    const int element = halo->shape.element;
    for (int k = 0; k < halo->shape.fields; k++) {
        char *first = fields ? fields[k] : NULL;
        if (!first)
            return error_set(error, "field %d is NULL", k);
        if ((uintptr_t)first & (uintptr_t)(element - 1))
            return error_set(error, "field %d is not aligned to its %d bytes", k, element);
        if (!device_reaches(device, first))
            return error_set(error,
                             "field %d is not in memory that this rank's GPU can reach; arrays on "
                             "the host need a context on the cpu device",
                             k);
        if (!device_reaches(device, first + halo->storage.last * element))
            return error_set(error, "field %d is shorter than its shape says", k);
        halo->origins[k] = first + halo->storage.origin * element;
    }
    return true;
}

/* Each of the three leaves the halo BROKEN if it does not return. */
static void begin(halocline_halo *halo, struct stream *stream)
{
    struct device *device = halo->owner->device;
    struct probe *probe = halo->owner->probe;
    halo->state = BROKEN;
    if (stream != halo->stream || !pthread_equal(halo->thread, pthread_self()))
        device->ops->stream_wait_event(device, stream, halo->ended);
    halo->stream = stream;
    halo->thread = pthread_self();
    exchange_begin(
        halo->exchange,
        (struct halo_arrays){halo->origins, halo->storage.pitch, halo->storage.level_stride},
        stream, probe ? probe->clock : NULL);
    if (probe)
        probe->bytes_sent += exchange_bytes_sent(halo->exchange);
    /* The cpu device has packed already, so its messages can leave before the caller's work. */
    if (device->kind == DEVICE_CPU)
        (void)exchange_progress(halo->exchange);
    halo->state = IN_FLIGHT;
}

/* Moves all the context's halos on, since a neighbour may be waiting for another of them. */
static bool progress(const halocline_halo *halo)
{
    bool arrived = false;
    for (halocline_halo *each = halo->owner->halos; each; each = each->next) {
        if (each->state != IN_FLIGHT)
            continue;
        each->state = BROKEN;
        const bool done = exchange_progress(each->exchange);
        each->state = IN_FLIGHT;
        arrived |= done && each == halo;
    }
    return arrived;
}

static void end(halocline_halo *halo)
{
    struct device *device = halo->owner->device;
    while (!progress(halo))
        ;
    halo->state = BROKEN;
    exchange_end(halo->exchange);
    device->ops->event_record(device, halo->ended, halo->stream);
    halo->state = IDLE;
}

int halocline_halo_begin(halocline_halo *halo, void *const *fields, void *stream)
{
    struct call call;
    CALL_BEGIN(&call, halo ? halo->owner : NULL);
    const bool ok =
        check_state(halo, false, &call.error) && find_origins(halo, fields, &call.error);
    if (ok)
        begin(halo, stream);
    return call_end(&call, refused_unless_ok(ok));
}

int halocline_halo_progress(halocline_halo *halo, int *arrived)
{
    struct call call;
    CALL_BEGIN(&call, halo ? halo->owner : NULL);
    const bool ok = check_state(halo, true, &call.error);
    const bool done = ok && progress(halo);
    if (arrived)
        *arrived = done;
    return call_end(&call, refused_unless_ok(ok));
}

int halocline_halo_end(halocline_halo *halo)
{
    struct call call;
    CALL_BEGIN(&call, halo ? halo->owner : NULL);
    const bool ok = check_state(halo, true, &call.error);
    if (ok)
        end(halo);
    return call_end(&call, refused_unless_ok(ok));
}

int halocline_halo_exchange(halocline_halo *halo, void *const *fields, void *stream)
{
    const int status = halocline_halo_begin(halo, fields, stream);
    return status == HALOCLINE_OK ? halocline_halo_end(halo) : status;
}
