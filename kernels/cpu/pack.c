#include "kernels/cpu/kernels.h"
#include "kernels/update.h"

#include <string.h>

/* `packed` is NULL to wrap. Rows may overlap in an array that is only timed, hence memmove. */
static void pack_box(const struct pack *call, struct box box, char *level, char *packed)
{
    const int64_t bytes = box_width(box) * call->element;
    const int64_t pitch = call->pitch * call->element;
    char *cells = level + box.y0 * pitch + box.x0 * call->element;
    const int64_t step = packed ? bytes : pitch;
    if (!packed)
        packed = cells + period_back(box.y0, call->ny) * pitch +
                 period_back(box.x0, call->nx) * call->element;
    char *to = call->unpack ? cells : packed;
    const char *from = call->unpack ? packed : cells;
    const int64_t to_step = call->unpack ? pitch : step;
    const int64_t from_step = call->unpack ? step : pitch;
    for (int64_t j = 0; j < box_height(box); j++)
        memmove(to + j * to_step, from + j * from_step, (size_t)bytes);
}

static void unpack_turned(const struct pack *call, int b, char *level, const char *packed)
{
    const struct box box = call->boxes[b];
    const int64_t size = call->element;
    for (int64_t j = box.y0; j < box.y1; j++)
        for (int64_t i = box.x0; i < box.x1; i++)
            memcpy(level + (j * call->pitch + i) * size,
                   packed + turned_place(call, b, box_index(box, i, j)) * size, (size_t)size);
}

void cpu_pack(const struct pack *call)
{
    int64_t layer = call->first_layer;
    for (int field = 0; field < call->field_count; field++)
        for (int64_t k = 0; k < call->levels; k++, layer++) {
            char *level = (char *)call->fields[field] + k * call->level_stride * call->element;
            for (int b = 0; b < call->box_count; b++) {
                char *buffer = call->buffers[b];
                char *packed = buffer ? buffer + packed_at(call, b, layer) * call->element : NULL;
                if (packed && call->turned_cell)
                    unpack_turned(call, b, level, packed);
                else
                    pack_box(call, call->boxes[b], level, packed);
            }
        }
}
