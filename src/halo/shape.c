#include "halo/shape.h"

#include "halo/fold.h"

const int direction_steps[DIRECTIONS][AXES] = {{0, -1},  {0, 1},  {-1, 0}, {1, 0},
                                               {-1, -1}, {1, -1}, {-1, 1}, {1, 1}};

struct halo_shape halo_shape_of_widths(const struct tile *tile, int64_t width_x, int64_t width_y,
                                       bool corners)
{
    struct halo_shape shape = {.nx = box_width(tile->cells),
                               .ny = box_height(tile->cells),
                               .levels = 1,
                               .width = {width_x, width_y},
                               .fields = 1,
                               .element = sizeof(double)};
    for (int k = 0; k < DIRECTIONS; k++) {
        const int dx = direction_steps[k][AXIS_X];
        const int dy = direction_steps[k][AXIS_Y];
        const bool wanted = (!dx || width_x) && (!dy || width_y) && (!dx || !dy || corners);
        shape.neighbours[k] = wanted ? tile_neighbour(tile, dx, dy) : -1;
    }
    if (tile->fold.kind)
        fold_plan_even(&shape, tile, corners);
    return shape;
}

static void span_of(int towards, int64_t cells, int64_t width, bool ghosts, int64_t *from,
                    int64_t *to)
{
    *from = towards < 0 ? -width * ghosts : towards > 0 ? cells - width * !ghosts : 0;
    *to = towards ? *from + width : cells;
}

struct box halo_face(const struct halo_shape *shape, int direction, bool ghosts)
{
    const int *step = direction_steps[direction];
    struct box box;
    span_of(step[AXIS_X], shape->nx, shape->width[AXIS_X], ghosts, &box.x0, &box.x1);
    span_of(step[AXIS_Y], shape->ny, shape->width[AXIS_Y], ghosts, &box.y0, &box.y1);
    return box;
}

static double bytes_of(const struct halo_shape *shape, struct box box)
{
    return (double)box_cells(box) * (double)shape->levels * shape->fields * shape->element;
}

double halo_face_bytes(const struct halo_shape *shape, int direction)
{
    return shape->neighbours[direction] < 0 ? 0.0
                                            : bytes_of(shape, halo_face(shape, direction, false));
}

double halo_bytes(struct halo_shape shape)
{
    double bytes = 0.0;
    for (int k = 0; k < DIRECTIONS; k++)
        bytes += halo_face_bytes(&shape, k) + bytes_of(&shape, shape.fold.sent[k].box);
    return bytes;
}
