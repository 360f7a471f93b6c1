/* Remapping a window asks the file for the same boxes, whatever the map. So the first reading notes
 * them, and later ones can take them from the file before anything is remapped. */
#include "input/dataset_members.h"

#include <stdlib.h>
#include <string.h>

/* A file that is so much finer than the grid is not read ahead, which would take its whole map. */
#define FEW_CELLS (INT64_C(1) << 22)
#define MOST_CELLS_FOR_EACH 1.1

struct dataset_reader {
    struct timeline_reader reader;
    struct dataset *dataset;
    const struct grid *grid;
    const struct window *window;
    struct box *boxes;
    int64_t box_count, cells;
    bool knows_boxes;
    double *fetched;
    const double *next; /* of those, the next box's */
};

static bool note_box(void *closure, struct box box, double *values, int64_t pitch,
                     struct error *error)
{
    struct dataset_reader *self = closure;
    self->boxes = reallocate(self->boxes, (size_t)self->box_count + 1, sizeof box);
    self->boxes[self->box_count++] = box;
    self->cells += box_cells(box);
    return self->dataset->source.read(self->dataset, box, values, pitch, error);
}

static bool replay_box(void *closure, struct box box, double *values, int64_t pitch,
                       struct error *error)
{
    (void)error;
    struct dataset_reader *self = closure;
    for (int64_t j = 0; j < box_height(box); j++, self->next += box_width(box))
        memcpy(values + j * pitch, self->next, (size_t)box_width(box) * sizeof *values);
    return true;
}

static bool read_map(struct timeline_reader *reader, int64_t map, double *values,
                     struct error *error)
{
    struct dataset_reader *self = (struct dataset_reader *)reader;
    dataset_select_map(self->dataset, map);
    if (self->grid->metric)
        return dataset_remap(self->dataset, self->grid, self->window, values, error);
    if (!dataset_prepare(self->dataset, self->grid, error))
        return false;
    struct remap_source source = self->dataset->source;
    source.read = note_box;
    source.closure = self;
    self->box_count = self->cells = 0;
    self->knows_boxes =
        dataset_remap_from(self->dataset, &source, self->grid, self->window, values, error);
    return self->knows_boxes;
}

static bool fetch_map(struct timeline_reader *reader, int64_t map)
{
    struct dataset_reader *self = (struct dataset_reader *)reader;
    if (!self->knows_boxes ||
        (self->cells > FEW_CELLS &&
         (double)self->cells > MOST_CELLS_FOR_EACH * (double)box_cells(self->window->box)))
        return false;
    if (!self->fetched)
        self->fetched = allocate((size_t)self->cells, sizeof(double));
    dataset_select_map(self->dataset, map);
    struct error ignored;
    double *values = self->fetched;
    for (const struct box *box = self->boxes; box < self->boxes + self->box_count;
         values += box_cells(*box++))
        if (!self->dataset->source.read(self->dataset, *box, values, box_width(*box), &ignored))
            return false;
    return true;
}

static bool finish_map(struct timeline_reader *reader, double *values, struct error *error)
{
    struct dataset_reader *self = (struct dataset_reader *)reader;
    struct remap_source source = self->dataset->source;
    source.read = replay_box;
    source.closure = self;
    self->next = self->fetched;
    return dataset_remap_from(self->dataset, &source, self->grid, self->window, values, error);
}

static void destroy(struct timeline_reader *reader)
{
    struct dataset_reader *self = (struct dataset_reader *)reader;
    free(self->boxes);
    free(self->fetched);
    free(self);
}

struct timeline_reader *dataset_reader(struct dataset *dataset, const struct grid *grid,
                                       const struct window *window)
{
    struct dataset_reader *self = allocate(1, sizeof *self);
    *self = (struct dataset_reader){.reader = {read_map, fetch_map, finish_map, destroy},
                                    .dataset = dataset,
                                    .grid = grid,
                                    .window = window};
    return &self->reader;
}
