#include "update/live_field.h"

#include <stdlib.h>

static enum field_role role_of(int index)
{
    return index >= FIELDS           ? ROLE_WALL
           : index == FIELD_SOURCE   ? ROLE_SOURCE
           : index == FIELD_DAMPING  ? ROLE_DAMPING
           : index == FIELD_EMISSION ? ROLE_EMISSION
                                     : ROLE_PLAIN;
}

static enum side wall_of(int index)
{
    return index >= FIELDS ? (enum side)(index - FIELDS) : SIDES;
}

static int input_count(const struct live_field *field)
{
    return field->changing ? field->changing->input_count : 0;
}

void live_field_plan(struct live_field *field, const struct update_site *site,
                     const struct validation *validation, int index, struct timed_maps **list)
{
    struct source *source = site->problem->source[index];
    const enum side wall = wall_of(index);
    *field = (struct live_field){.index = index, .source = source, .changing = source->changing};
    field->is_constant =
        wall == SIDES && !source->changing && validation->variation[index] <= CONSTANT;
    field->number = wall == SIDES ? validation->least[index] : 0.0;
    field->value = region_map_plan(
        site, wall, wall != SIDES || (source->varies_along_rows && !field->is_constant), true);
    if (!source->changing)
        return;
    const bool is_fixed = wall != SIDES && site->problem->wall[wall] == BOUNDARY_FIXED;
    if (source->changing->follows_state && role_of(index) != ROLE_PLAIN && !is_fixed)
        field->more = field->value;
    field->inputs = allocate((size_t)input_count(field), sizeof *field->inputs);
    for (int k = 0; k < input_count(field); k++) {
        const struct changing_input input = source->changing->inputs[k];
        if (input.timeline)
            field->inputs[k].timed = timed_maps_find(list, site, input.timeline, wall);
        else
            field->inputs[k].of_place = region_map_plan(
                site, wall, input.of_place->varies_along_rows, !input.of_place->same_in_all_rows);
    }
}

double live_field_bytes(const struct live_field *field)
{
    double bytes = field->value.array.bytes + field->more.array.bytes;
    for (int k = 0; k < input_count(field); k++)
        bytes += field->inputs[k].of_place.array.bytes;
    return bytes;
}

bool live_field_open(struct live_field *field, const struct update_site *site, struct error *error)
{
    struct device *device = site->device;
    region_map_allocate(&field->value, site);
    region_map_allocate(&field->more, site);
    if (!field->changing) {
        struct source *constant = field->is_constant ? source_constant(field->number) : NULL;
        const bool ok =
            region_map_fill(&field->value, site, constant ? constant : field->source, true, error);
        source_free(constant);
        return ok;
    }
    const size_t bytes = (size_t)field->changing->length * sizeof *field->program;
    field->program = device->ops->allocate(device, MEMORY_DEVICE, bytes);
    device->ops->copy(device, site->stream,
                      copy_of(field->program, field->changing->program, bytes));
    device->ops->stream_synchronize(device, site->stream);
    for (int k = 0; k < input_count(field); k++) {
        struct source *of_place = field->changing->inputs[k].of_place;
        region_map_allocate(&field->inputs[k].of_place, site);
        if (of_place && !region_map_fill(&field->inputs[k].of_place, site, of_place, false, error))
            return false;
    }
    return true;
}

void live_field_close(struct live_field *field, struct device *device)
{
    array_release(&field->value.array, device);
    array_release(&field->more.array, device);
    for (int k = 0; k < input_count(field); k++)
        array_release(&field->inputs[k].of_place.array, device);
    if (field->program)
        device->ops->release(device, MEMORY_DEVICE, field->program);
    free(field->inputs);
}

bool live_field_evaluate(struct live_field *field, const struct update_site *site,
                         struct field_call *call, double seconds, double stride,
                         struct error *error)
{
    struct evaluation *e = &call->evaluation;
    call->box = box_overlap(call->box, field->value.box);
    if (box_is_empty(call->box))
        return true;
    call->by_row = field->index < FIELDS && !field->value.by_column;
    call->target[0] = region_map_writer(&field->value);
    call->target[1] = region_map_writer(&field->more);
    e->program = field->program;
    e->length = field->changing->length;
    e->follows_state = field->changing->follows_state;
    e->role = role_of(field->index);
    e->side = wall_of(field->index);
    e->least = source_range(field->index).least;
    e->most = source_range(field->index).most;
    field->changing->numbers_at(field->changing, seconds, e->numbers);
    field->number = e->numbers[0];
    for (int k = 0; k < input_count(field); k++) {
        const struct live_input *input = &field->inputs[k];
        e->inputs[k] = (struct program_input){.first = region_map_reader(&input->of_place)};
        if (input->timed && !timed_maps_at(input->timed, seconds, stride, &e->inputs[k], error))
            return false;
    }
    site->device->ops->fields(site->device, site->stream, call);
    return true;
}
