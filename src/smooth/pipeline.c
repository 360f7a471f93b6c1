#include "smooth/pipeline.h"

#include "core/collectives.h"

#include <stdlib.h>
#include <string.h>

/* The most that a rank holds of maps that the file interleaves. */
#define BATCH_BYTES (INT64_C(64) << 20)

static int64_t result_bytes(const struct pipeline_setup *setup, int part)
{
    return output_is_single(setup->request, &setup->slices[part]) ? sizeof(float) : sizeof(double);
}

static struct box whole_map(const struct mesh *mesh)
{
    return (struct box){0, mesh->storage->stored[AXIS_X], 0, mesh->storage->stored[AXIS_Y]};
}

/* The rows that a slot's results hold. */
static struct box held_rows(const struct pipeline_setup *setup)
{
    return setup->mesh->context->rank == 0 && setup->request->out_path ? whole_map(setup->mesh)
                                                                       : setup->mesh->stored;
}

static void open_stack(struct stack *stack, const struct pipeline_setup *setup, int part)
{
    const struct mesh *mesh = setup->mesh;
    const double output_bytes =
        (double)(setup->parts * result_bytes(setup, part) * box_cells(whole_map(mesh))) *
        slice_count(setup->slices);
    stack_open(stack, &setup->slices[part],
               (struct stack_setup){.area = mesh->stored,
                                    .batch_bytes = BATCH_BYTES / setup->parts,
                                    .beside = setup->request->out_path,
                                    .other_bytes = output_bytes,
                                    .sharing = setup->parts * mesh->context->size,
                                    .leader = setup->slices});
}

/* Then the results take the place of the numbers. */
static bool works_in_place(const struct pipeline_setup *setup, const struct stack *stack, int part)
{
    return stack->value_bytes == result_bytes(setup, part) &&
           box_equals(held_rows(setup), setup->mesh->stored);
}

double pipeline_bytes(const struct pipeline_setup *setup)
{
    double bytes = 0.0;
    for (int part = 0; part < setup->parts; part++) {
        struct stack stack;
        open_stack(&stack, setup, part);
        /* Two slots, and the library's copy to convert. */
        bytes += 3.0 * (double)stack.value_bytes * (double)box_cells(setup->mesh->stored) +
                 slice_chunk_bytes(&setup->slices[part]) + stack_bytes(&stack);
        bytes += works_in_place(setup, &stack, part) ? 0.0
                                                     : 2.0 * (double)result_bytes(setup, part) *
                                                           (double)box_cells(held_rows(setup));
        stack_close(&stack);
    }
    return bytes;
}

static void write_slot(struct pipeline *self, struct slot *slot)
{
    const struct pipeline_setup *setup = &self->setup;
    for (int part = 0; slot->has_results && part < setup->parts; part++)
        output_write(setup->output, &setup->variables[part], &setup->slices[part], slot->start,
                     slot->results[part]);
    slot->has_results = false;
}

static bool write_and_read(void *pipeline, struct error *error)
{
    (void)error;
    struct pipeline *self = pipeline;
    write_slot(self, self->other);
    if (!self->more)
        return true;
    memcpy(self->other->start, self->setup.slices->start, sizeof self->other->start);
    for (int part = 0; !self->unreadable && part < self->setup.parts; part++) {
        self->unreadable =
            !stack_read(&self->stacks[part], self->other->numbers[part], &self->cause);
        self->more = stack_next(&self->stacks[part]);
    }
    return true;
}

static void wait_for_worker(void *pipeline)
{
    struct error ignored;
    (void)worker_collect(&((struct pipeline *)pipeline)->worker, &ignored);
}

void pipeline_open(struct pipeline *self, const struct pipeline_setup *setup)
{
    *self = (struct pipeline){
        .setup = *setup, .at_hand = &self->slots[0], .other = &self->slots[1], .more = true};
    for (int part = 0; part < setup->parts; part++) {
        struct stack *stack = &self->stacks[part];
        open_stack(stack, setup, part);
        for (struct slot *slot = self->slots; slot < self->slots + 2; slot++) {
            slot->numbers[part] =
                allocate((size_t)box_cells(setup->mesh->stored), (size_t)stack->value_bytes);
            slot->results[part] = works_in_place(setup, stack, part)
                                      ? slot->numbers[part]
                                      : allocate((size_t)box_cells(held_rows(setup)),
                                                 (size_t)result_bytes(setup, part));
        }
    }
    cleanup_push(&self->cleanup, wait_for_worker, self);
    (void)write_and_read(self, &self->cause);
}

void pipeline_close(struct pipeline *self, bool finish)
{
    pipeline_pause(self);
    cleanup_pop(&self->cleanup);
    if (finish)
        write_slot(self, self->at_hand);
    for (int part = 0; part < self->setup.parts; part++) {
        stack_close(&self->stacks[part]);
        slice_rest(&self->setup.slices[part]);
        for (struct slot *slot = self->slots; slot < self->slots + 2; slot++) {
            if (slot->results[part] != slot->numbers[part])
                free(slot->results[part]);
            free(slot->numbers[part]);
        }
    }
}

void pipeline_resume(struct pipeline *self)
{
    worker_start(&self->worker, write_and_read, self);
}

void pipeline_pause(struct pipeline *self)
{
    struct error error;
    if (!worker_collect(&self->worker, &error))
        fail("%s", error.message);
}

/* Where the rows of a rank start among those results. */
static char *rows_in(const struct pipeline *self, int part, struct box rows)
{
    return (char *)self->at_hand->results[part] +
           box_index(held_rows(&self->setup), 0, rows.y0) * result_bytes(&self->setup, part);
}

bool pipeline_next(struct pipeline *self, struct stored_maps *maps, struct error *error)
{
    const struct pipeline_setup *setup = &self->setup;
    pipeline_pause(self);
    if (self->unreadable)
        error_write(error, "%s: %s", setup->request->in.path, self->cause.message);
    if (!error_agree(setup->mesh->context, !self->unreadable, error))
        return false;
    struct slot *done = self->at_hand;
    self->at_hand = self->other;
    self->other = done;
    for (int part = 0; part < setup->parts; part++)
        maps->part[part] = (struct stored_map){&setup->slices[part],
                                               self->at_hand->numbers[part],
                                               rows_in(self, part, setup->mesh->stored),
                                               self->stacks[part].value_bytes == sizeof(float),
                                               setup->variables[part].single,
                                               setup->variables[part].missing};
    return true;
}

static struct box rows_of(const struct mesh *mesh, int rank)
{
    return storage_rows(mesh->storage, mesh_band(mesh->context, &mesh->grid, rank).cells);
}

static void gather_on_first_rank(const struct pipeline *self, int part)
{
    const struct mesh *mesh = self->setup.mesh;
    const struct context *context = mesh->context;
    MPI_Datatype row = MPI_DATATYPE_NULL;
    MPI_CHECK(MPI_Type_contiguous(
        (int)mesh->stored.x1, self->setup.variables[part].single ? MPI_FLOAT : MPI_DOUBLE, &row));
    MPI_CHECK(MPI_Type_commit(&row));
    if (context->rank != 0)
        MPI_CHECK(MPI_Ssend(rows_in(self, part, mesh->stored), (int)box_height(mesh->stored), row,
                            0, 0, context->comm));
    for (int rank = 1; context->rank == 0 && rank < context->size; rank++)
        MPI_CHECK(MPI_Recv(rows_in(self, part, rows_of(mesh, rank)),
                           (int)box_height(rows_of(mesh, rank)), row, rank, 0, context->comm,
                           MPI_STATUS_IGNORE));
    MPI_CHECK(MPI_Type_free(&row));
}

/* Into every rank's array of the whole variable. */
static void share(const struct pipeline *self, int part)
{
    const struct mesh *mesh = self->setup.mesh;
    const struct slice *slice = &self->setup.slices[part];
    int64_t stride[INPUT_MAX_RANK] = {0}, size = 1, first = 0;
    for (int k = slice->variable.rank - 1; k >= 0; size *= slice->variable.length[k--]) {
        stride[k] = size;
        first += slice_is_horizontal(slice, k) ? 0 : (int64_t)self->at_hand->start[k] * size;
    }
    double *values = self->setup.values + part * size + first;
    for (int rank = 0; rank < mesh->context->size; rank++) {
        const struct box box = rows_of(mesh, rank);
        const size_t bytes = (size_t)box_cells(box) * sizeof(double);
        double *others = rank == mesh->context->rank ? NULL : allocate(bytes, 1);
        double *rows = others ? others : self->at_hand->results[part];
        ranks_broadcast(mesh->context, rows, bytes, rank);
        for (int64_t j = box.y0; j < box.y1; j++)
            for (int64_t i = 0; i < box.x1; i++)
                values[j * stride[slice->position[AXIS_Y]] + i * stride[slice->position[AXIS_X]]] =
                    rows[box_index(box, i, j)];
        free(others);
    }
}

void pipeline_deliver(struct pipeline *self)
{
    const struct context *context = self->setup.mesh->context;
    for (int part = 0; part < self->setup.parts; part++)
        if (!self->setup.request->out_path)
            share(self, part);
        else if (context->size > 1)
            gather_on_first_rank(self, part);
    self->at_hand->has_results = self->setup.request->out_path && context->rank == 0;
}
