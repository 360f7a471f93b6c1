#include "smooth/stack.h"

#include "smooth/scratch.h"

#include <stdlib.h>
#include <string.h>

/* A block, as doubles, takes this part of the memory of a batch. */
#define BLOCKS_PER_BATCH 8

static bool fits_float(nc_type type)
{
    return type == NC_FLOAT || type == NC_SHORT || type == NC_USHORT || type == NC_BYTE ||
           type == NC_UBYTE;
}

static int find_time(const struct slice *slice)
{
    const struct input_variable *variable = &slice->variable;
    for (int k = 0; k < variable->rank; k++) {
        char name[NC_MAX_NAME + 1];
        NETCDF_CHECK(nc_inq_dimname(variable->group, variable->dimension[k], name));
        if (!slice_is_horizontal(slice, k) &&
            (strcasestr(name, "time") || strcasecmp(name, "t") == 0))
            return k;
    }
    return -1;
}

void stack_open(struct stack *stack, struct slice *slice, struct stack_setup setup)
{
    const int64_t block_values = setup.batch_bytes / BLOCKS_PER_BATCH / (int64_t)sizeof(double);
    *stack = (struct stack){.slice = slice,
                            .setup = setup,
                            .plan = stack_plan_make(setup.leader ? setup.leader : slice, setup.area,
                                                    max64(1, block_values)),
                            .value_bytes =
                                fits_float(slice->variable.type) ? sizeof(float) : sizeof(double),
                            .time_position = find_time(slice),
                            .scratch = -1};
    const int64_t fitting =
        setup.batch_bytes / stack->value_bytes / max64(1, box_cells(setup.area));
    stack->batch_maps = max64(1, min64(fitting, stack->plan.maps));
}

void stack_close(struct stack *stack)
{
    scratch_close(stack->scratch);
    free(stack->plan.blocks);
    free(stack->block);
    free(stack->sorted);
    free(stack->batch);
}

/* A map that lies alone, in rows. */
static bool is_read_straight(const struct stack *stack)
{
    return stack->plan.maps == 1 && stack->slice->position[AXIS_Y] < stack->slice->position[AXIS_X];
}

double stack_bytes(const struct stack *stack)
{
    if (is_read_straight(stack))
        return 0.0;
    /* `block`, `sorted`, and the library's copy to convert. */
    const double copies = 3.0;
    return copies * sizeof(double) * (double)(stack->plan.maps * stack->plan.most_cells) +
           (double)(stack->batch_maps * box_cells(stack->setup.area) * stack->value_bytes);
}

/* The stack at hand. One at the end of an axis may be smaller than the others. */
struct hyperslab {
    size_t start[INPUT_MAX_RANK], count[INPUT_MAX_RANK];
    int64_t maps;
};

static struct hyperslab hyperslab_of(const struct stack *stack)
{
    const struct slice *slice = stack->slice;
    struct hyperslab slab = {.maps = 1};
    for (int k = 0; k < slice->variable.rank; k++) {
        const int64_t extent = stack->plan.extent[k];
        const int64_t start = (int64_t)slice->start[k] / extent * extent;
        slab.start[k] = (size_t)start;
        slab.count[k] = (size_t)min64(extent, slice->variable.length[k] - start);
        slab.maps *= (int64_t)slab.count[k];
    }
    return slab;
}

static struct hyperslab hyperslab_over(const struct stack *stack, struct box box)
{
    const int *position = stack->slice->position;
    struct hyperslab slab = hyperslab_of(stack);
    slab.start[position[AXIS_X]] = (size_t)box.x0;
    slab.start[position[AXIS_Y]] = (size_t)box.y0;
    slab.count[position[AXIS_X]] = (size_t)box_width(box);
    slab.count[position[AXIS_Y]] = (size_t)box_height(box);
    return slab;
}

bool stack_next(struct stack *stack)
{
    struct slice *slice = stack->slice;
    const struct hyperslab slab = hyperslab_of(stack);
    stack->map++;
    for (int k = slice->variable.rank - 1; k >= 0; k--) {
        if (++slice->start[k] < slab.start[k] + slab.count[k])
            return true;
        slice->start[k] = slab.start[k];
    }
    stack->map = 0;
    for (int turn = slice->variable.rank; turn >= 0; turn--) {
        const bool is_first = turn == slice->variable.rank;
        const int k = is_first ? stack->time_position : turn;
        if (k < 0 || slice_is_horizontal(slice, k) || (!is_first && k == stack->time_position))
            continue;
        slice->start[k] += slab.count[k];
        if ((int64_t)slice->start[k] < slice->variable.length[k])
            return true;
        slice->start[k] = 0;
    }
    return false;
}

/* Reads a block of the stack at hand, and puts maps `first` to `end` - 1 of it in `to`. */
static bool read_block(struct stack *stack, struct box box, int64_t first, int64_t end, void *to,
                       struct error *error)
{
    const struct slice *slice = stack->slice;
    const int x = slice->position[AXIS_X];
    const int y = slice->position[AXIS_Y];
    const struct hyperslab slab = hyperslab_over(stack, box);
    if (!input_read(&slice->variable, &slice->encoding, slab.start, slab.count, stack->block,
                    error))
        return false;
    int64_t stride[INPUT_MAX_RANK] = {0};
    for (int64_t k = slice->variable.rank - 1, size = 1; k >= 0; size *= (int64_t)slab.count[k--])
        stride[k] = size;
    for (int64_t map = first, at = 0; map < end; map++) {
        const double *from = stack->block;
        for (int64_t k = slice->variable.rank - 1, rest = map; k >= 0; k--)
            if (k != x && k != y) {
                from += rest % (int64_t)slab.count[k] * stride[k];
                rest /= (int64_t)slab.count[k];
            }
        for (int64_t j = 0; j < box_height(box); j++)
            for (int64_t i = 0; i < box_width(box); i++, at++)
                if (stack->value_bytes == sizeof(float))
                    ((float *)to)[at] = (float)from[j * stride[y] + i * stride[x]];
                else
                    ((double *)to)[at] = from[j * stride[y] + i * stride[x]];
    }
    return true;
}

static void give_up_scratch(struct stack *stack)
{
    scratch_close(stack->scratch);
    stack->scratch = -1;
}

/* False only if the input cannot be read. */
static bool fill_scratch(struct stack *stack, int64_t maps, struct error *error)
{
    int64_t offset = 0;
    for (int64_t k = 0; stack->scratch >= 0 && k < stack->plan.block_count; k++) {
        const struct box box = stack->plan.blocks[k];
        const int64_t bytes = maps * box_cells(box) * stack->value_bytes;
        if (!read_block(stack, box, 0, maps, stack->sorted, error))
            return false;
        if (!scratch_write(stack->scratch, stack->sorted, bytes, offset, &stack->no_scratch))
            give_up_scratch(stack);
        offset += bytes;
    }
    return true;
}

/* Starts a batch with the map at hand. */
static bool fill_batch(struct stack *stack, struct error *error)
{
    const int64_t maps = hyperslab_of(stack).maps;
    const int64_t first = stack->map;
    const int64_t end = min64(first + stack->batch_maps, maps);
    const bool large = maps > stack->batch_maps;
    if (large && first == 0 && !fill_scratch(stack, maps, error))
        return false;
    int64_t before = 0; /* the bytes of one map in the earlier blocks */
    for (int64_t k = 0; k < stack->plan.block_count; k++) {
        const struct box box = stack->plan.blocks[k];
        const int64_t bytes = box_cells(box) * stack->value_bytes;
        char *to = stack->batch + before * stack->batch_maps;
        if (large && stack->scratch >= 0 &&
            !scratch_read(stack->scratch, to, (end - first) * bytes, before * maps + first * bytes,
                          &stack->no_scratch))
            give_up_scratch(stack);
        if (!(large && stack->scratch >= 0) && !read_block(stack, box, first, end, to, error))
            return false;
        before += bytes;
    }
    return true;
}

static void take_room(struct stack *stack)
{
    const struct stack_setup *setup = &stack->setup;
    const int64_t map_bytes = box_cells(setup->area) * stack->value_bytes;
    const size_t block_values = (size_t)(stack->plan.maps * stack->plan.most_cells);
    stack_plan_list_blocks(&stack->plan);
    stack->block = allocate(block_values, sizeof *stack->block);
    stack->batch = allocate((size_t)stack->batch_maps, (size_t)map_bytes);
    if (stack->batch_maps == stack->plan.maps || !setup->beside)
        return;
    stack->sorted = allocate(block_values, (size_t)stack->value_bytes);
    const double all = (double)setup->sharing * (double)stack->plan.maps * (double)map_bytes;
    stack->scratch = scratch_open(setup->beside, all + setup->other_bytes, &stack->no_scratch);
}

static void copy_from_batch(const struct stack *stack, char *numbers)
{
    const int64_t size = stack->value_bytes;
    int64_t before = 0; /* the cells of one map in the earlier blocks */
    for (int64_t k = 0; k < stack->plan.block_count; k++) {
        const struct box box = stack->plan.blocks[k];
        int64_t at = before * stack->batch_maps + stack->map % stack->batch_maps * box_cells(box);
        for (int64_t j = box.y0; j < box.y1; j++, at += box_width(box))
            memcpy(numbers + size * box_index(stack->setup.area, box.x0, j),
                   stack->batch + size * at, (size_t)(size * box_width(box)));
        before += box_cells(box);
    }
}

bool stack_read(struct stack *stack, void *numbers, struct error *error)
{
    if (is_read_straight(stack)) {
        const struct slice *slice = stack->slice;
        const struct hyperslab slab = hyperslab_over(stack, stack->setup.area);
        return stack->value_bytes == sizeof(float)
                   ? input_read_single(&slice->variable, slab.start, slab.count, numbers, error)
                   : input_read(&slice->variable, &slice->encoding, slab.start, slab.count, numbers,
                                error);
    }
    if (!stack->batch)
        take_room(stack);
    if (stack->map % stack->batch_maps == 0 && !fill_batch(stack, error))
        return false;
    copy_from_batch(stack, numbers);
    return true;
}
