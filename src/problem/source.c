#include "problem/source.h"

#include <stdlib.h>

struct constant {
    struct source source;
    double value;
};

static bool fill_constant(struct source *source, const struct window *window, double *values,
                          uint8_t *points, struct error *error)
{
    (void)points, (void)error;
    for (int64_t k = 0; k < box_cells(window->box); k++)
        values[k] = ((struct constant *)source)->value;
    return true;
}

struct source *source_constant(double value)
{
    struct constant *constant = allocate(1, sizeof *constant);
    *constant = (struct constant){
        {.fill = fill_constant, .same_in_all_rows = true, .is_zero = value == 0.0}, value};
    return &constant->source;
}

void source_free(struct source *source)
{
    if (!source)
        return;
    if (source->destroy)
        source->destroy(source);
    free(source->name);
    free(source);
}

bool source_blame(const struct source *source, struct error *error)
{
    return error_prefix(error, "%s", source->name ? source->name : "");
}
