#include "compare/bench.h"

#include "core/hash.h"
#include "integrator/timing.h"
#include "system/system.h"

#include <math.h>
#include <stdlib.h>

#define GHOSTS 32 /* a pass reads as many as it has steps */
#define PATTERN_ROWS 64
#define REPEATS 5
#define SECONDS_PER_REPEAT 0.1
#define MOST_CALLS 200 /* in a repeat */

struct kernel_trial {
    struct device *device;
    struct stream *stream;
    struct array state[2];
    struct sweep sweep; /* a copy instead if it has no boxes */
};

static struct box extent_of(int64_t side)
{
    return box_grow((struct box){0, side, 0, side}, GHOSTS);
}

double bench_bytes(int64_t side, bool forced)
{
    return (forced ? 7.0 : 5.0) * array_plan(extent_of(side), sizeof(double)).bytes;
}

int bench_bytes_per_cell(struct operator_kind kind)
{
    int bytes = 2 * sizeof(double) + kind.masked;
    for (int term = 0; term < TERMS; term++)
        bytes += kind.by_cell[term] * (int)sizeof(double);
    return bytes;
}

/* Not zeros, on which a chip draws less power and can run faster. The values keep a step stable. */
static void fill(const struct kernel_trial *trial, const struct array *array, struct box box)
{
    const int64_t count = box_width(box) * PATTERN_ROWS;
    double *values = allocate((size_t)count, sizeof(double));
    uint8_t *faces = (uint8_t *)values;
    const bool unmasked = box_height(box) == 1; /* one row of faces then serves all */
    for (int64_t k = 0; k < count; k++)
        if (array->element == 1)
            faces[k] = unmasked || hash_mix((uint64_t)k) % 8 ? WEST_FACE_OPEN | SOUTH_FACE_OPEN : 0;
        else
            values[k] = 0.2 + 0x1p-66 * (double)hash_mix((uint64_t)k);
    for (int64_t b = 0; array->memory && b < box_blocks(box, box_width(box), PATTERN_ROWS); b++)
        array_upload(array, trial->device, trial->stream,
                     box_block(box, box_width(box), PATTERN_ROWS, b), values);
    free(values);
}

static struct kernel_trial trial_open(struct device *device, int64_t side)
{
    struct kernel_trial trial = {.device = device,
                                 .stream = device->ops->stream_create(device, false)};
    for (int k = 0; k < 2; k++) {
        trial.state[k] = array_plan(extent_of(side), sizeof(double));
        array_allocate(&trial.state[k], device, trial.stream, MEMORY_DEVICE);
    }
    fill(&trial, &trial.state[0], extent_of(side));
    return trial;
}

static void trial_close(struct kernel_trial *trial)
{
    for (int k = 0; k < 2; k++)
        array_release(&trial->state[k], trial->device);
    trial->device->ops->stream_destroy(trial->device, trial->stream);
}

static double seconds_per_call(const struct kernel_trial *trial, int64_t calls)
{
    struct device *device = trial->device;
    const struct array *from = &trial->state[0];
    const size_t row = (size_t)from->pitch * sizeof(double);
    /* The host copies row by row, so that all its threads take part. */
    const struct copy copy =
        device->kind == DEVICE_CUDA
            ? copy_of(trial->state[1].memory, from->memory, (size_t)from->bytes)
            : (struct copy){trial->state[1].memory,    from->memory, row,
                            (size_t)from->bytes / row, row,          row};
    device->ops->synchronize(device);
    const double began = clock_seconds();
    for (int64_t k = 0; k < calls; k++)
        if (trial->sweep.box_count)
            device->ops->sweep(device, trial->stream, &trial->sweep);
        else
            device->ops->copy(device, trial->stream, copy);
    device->ops->synchronize(device);
    return (clock_seconds() - began) / (double)calls;
}

static double median_seconds(const struct kernel_trial *trial)
{
    (void)seconds_per_call(trial, 1); /* warms up */
    const int64_t calls =
        1 + (int64_t)fmin(MOST_CALLS, SECONDS_PER_REPEAT / seconds_per_call(trial, 1));
    double seconds[REPEATS];
    for (int k = 0; k < REPEATS; k++)
        seconds[k] = seconds_per_call(trial, calls);
    return spread_of(seconds, REPEATS).median;
}

double bench_copy(struct device *device, int64_t side)
{
    struct kernel_trial trial = trial_open(device, side);
    const double rate = 2.0 * trial.state[0].bytes / median_seconds(&trial);
    trial_close(&trial);
    return rate;
}

double bench_kernel(struct device *device, int64_t side, struct operator_kind kind, bool reference)
{
    const struct tile tile = {.cells = {0, side, 0, side}};
    struct kernel_trial trial = trial_open(device, side);
    struct tile_operator op = operator_plan(kind, &tile, GHOSTS);
    operator_allocate(&op, device, trial.stream, MEMORY_DEVICE);
    for (int term = 0; term < TERMS; term++)
        fill(&trial, &op.term[term],
             kind.by_cell[term] ? op.extent : (struct box){0, 2, op.extent.y0, op.extent.y1});
    fill(&trial, &op.faces,
         kind.masked ? op.extent : (struct box){op.extent.x0, op.extent.x1, 0, 1});
    op.stencil.weight_centre = op.stencil.weight_x = op.stencil.weight_y = 0.2;
    op.stencil.square = kind.form == STENCIL_UNIFORM && !kind.forced;

    const int pass = (int)min64(
        GHOSTS, device_sweep_shape(device->kind, (struct sweep_kind){kind.form, kind.forced, false},
                                   tile.cells)
                    .steps);
    trial.sweep = (struct sweep){.stencil = op.stencil,
                                 .from = array_at(&trial.state[0], 0, 0),
                                 .to = array_at(&trial.state[1], 0, 0),
                                 .steps = reference ? 1 : pass,
                                 .reference = reference,
                                 .box_count = 1,
                                 .boxes = {tile.cells}};
    const double rate = (double)box_cells(tile.cells) * trial.sweep.steps / median_seconds(&trial);
    operator_release(&op, device);
    trial_close(&trial);
    return rate;
}
