#include "kernels/cpu/kernels.h"
#include "kernels/update.h"

#include <string.h>

void cpu_pack(const struct pack *call)
{
    for (int b = 0; b < call->box_count; b++) {
        const struct box box = call->boxes[b];
        const size_t bytes = (size_t)box_width(box) * sizeof(double);
        for (int64_t j = box.y0; j < box.y1; j++) {
            double *cells = call->field + j * call->pitch + box.x0;
            double *packed = call->buffer
                                 ? call->buffer + call->offsets[b] + box_index(box, box.x0, j)
                                 : cells + period_back(j, call->ny) * call->pitch +
                                       period_back(box.x0, call->nx);
            memcpy(call->unpack ? cells : packed, call->unpack ? packed : cells, bytes);
        }
    }
}
