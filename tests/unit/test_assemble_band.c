#include "problem/assemble.h"
#include "tests/unit/alone.h"

#include "model_checks.h"

struct assembled {
    struct opened c;
    struct device *device;
    struct band band;
    double *initial;
};

static void assemble_case(struct assembled *a, const char *text, const char *const *overrides,
                          int64_t ranks, int64_t rank)
{
    struct error *error = &a->c.error;
    const struct model *model = &a->c.model;
    assert_ok(open_case(&a->c, text, overrides, ranks), error);
    a->device = device_open(alone(), DEVICE_CPU, error);
    struct stream *stream = a->device->ops->stream_create(a->device, false);
    const struct tile tile = tile_of(model->grid, model->layout, rank);
    a->band = assemble_band_plan(&model->problem, &tile);
    band_allocate(&a->band, a->device, stream, MEMORY_DEVICE, true);
    a->initial = allocate((size_t)box_cells(tile.cells), sizeof(double));
    const struct assembly job = {&model->problem, &tile, a->device, stream, .initial = a->initial};
    assert_ok(assemble_band(&job, &a->band, error), error);
    a->device->ops->stream_destroy(a->device, stream);
}

static void release(struct assembled *a)
{
    free(a->initial);
    band_release(&a->band, a->device);
    device_close(a->device);
    close_case(&a->c);
}

/* In global indices. */
static double term_at(const struct assembled *a, enum band_term term, int64_t i, int64_t j)
{
    return *(const double *)array_at(&a->band.term[term], i, j - a->band.tile.cells.y0);
}

/* The cells of PLANE are 2 wide and 1 tall. */
static void walls_enter_the_sink_and_the_source(void **state)
{
    (void)state;
    struct assembled a;
    assemble_case(&a, PLANE,
                  LIST("time.scheme=implicit", "model.diffusivity=3", "model.capacity=5",
                       "model.source=7", "model.damping=0.5", "boundary.west=fixed 10*y",
                       "boundary.east=flux 4", "boundary.north=fixed x"),
                  1, 0);
    assert_null(a.band.term[BAND_ALBEDO].memory);
    /* A cell, then its terms in order. */
    const double cells[][7] = {{1, 1, 1.5, 6, 10, 1, 14},
                               {1, 0, 1.5, 0, 10, 1, 14},
                               {0, 1, 0, 6, 10, 1 + 3, 14 + 3 * 15},
                               {3, 1, 1.5, 6, 10, 1, 14 + 4},
                               {0, 2, 0, 6, 10, 1 + 3 + 12, 14 + 3 * 25 + 12 * 1},
                               {3, 2, 1.5, 6, 10, 1 + 12, 14 + 4 + 12 * 7}};
    for (int k = 0; k < COUNT_OF(cells); k++)
        for (int term = 0; term <= BAND_SOURCE; term++)
            assert_near(term_at(&a, term, (int64_t)cells[k][0], (int64_t)cells[k][1]),
                        cells[k][2 + term], 1e-13);
    assert_near(a.initial[4 + 3], 7.0, 0.0);
    release(&a);
}

static void periodic_faces_wrap_unless_onto_the_cell_itself(void **state)
{
    (void)state;
    const char *text = PLANE "scheme = steady\n[boundary]\nwest = periodic\neast = periodic\nsouth "
                             "= periodic\nnorth = periodic\n";
    struct assembled a;
    assemble_case(&a, text, LIST("model.diffusivity=x"), 1, 0);
    assert_near(term_at(&a, BAND_WEST, 0, 0), 0.5 * (2.0 * 1 * 7 / (1 + 7)), 1e-15);
    assert_near(term_at(&a, BAND_SOUTH, 1, 0), 2.0 * 3, 1e-15);
    release(&a);
    assemble_case(&a, text, LIST("grid.nx=1", "grid.ny=1"), 1, 0);
    assert_true(term_at(&a, BAND_WEST, 0, 0) == 0.0 && term_at(&a, BAND_SOUTH, 0, 0) == 0.0);
    release(&a);
}

static void a_cell_that_is_left_out_has_nothing(void **state)
{
    (void)state;
    struct assembled a;
    assemble_case(&a, PLANET,
                  LIST("model.mask=lon > 90 || lat > 0", "sun.insolation=340",
                       "boundary.west=fixed 1/(lat > 0)", "boundary.east=insulated"),
                  1, 0);
    for (int term = 0; term < BAND_TERMS; term++)
        assert_true(term_at(&a, term, 0, 8) == 0.0 && term_at(&a, term, 2, 8) != 0.0);
    assert_true(term_at(&a, BAND_WEST, 1, 8) == 0.0 && term_at(&a, BAND_SOUTH, 0, 9) == 0.0);
    assert_true(a.initial[8 * 4] == 0.0 && !a.band.in_use[8 * 4]);
    assert_true(a.initial[9 * 4] == 10.0 && a.band.in_use[9 * 4]);
    release(&a);
}

static void the_energy_balance_is_on_the_unit_sphere(void **state)
{
    (void)state;
    const char *text = PLANET "[grid]\nlat = -60 60\n[boundary]\nsouth = flux 3\nnorth = fixed "
                              "-5\n[model]\nsource = 10\n";
    struct assembled unit;
    struct assembled earth;
    assemble_case(&unit, text, LIST("grid.radius=1"), 1, 0);
    assemble_case(&earth, text, NULL, 1, 0);
    for (int64_t j = 0; j < 18; j++)
        for (int term = 0; term <= BAND_SOURCE; term++) {
            const double expected = term_at(&unit, term, 0, j);
            assert_near(term_at(&earth, term, 0, j) / (6371e3 * 6371e3), expected,
                        1e-14 * fabs(expected));
        }
    const double area = grid_area(unit.c.model.grid, 5);
    assert_near(term_at(&unit, BAND_SINK, 1, 5), 2.0 * area, 1e-15);
    assert_near(term_at(&unit, BAND_SOURCE, 1, 5), (10.0 - 210.0) * area, 1e-13);
    assert_near(term_at(&unit, BAND_SOUTH, 1, 9), 0.555 * 90.0 / (120.0 / 18), 1e-14);
    assert_near(term_at(&earth, BAND_ALBEDO, 1, 5), 0.3, 0.0);
    assert_null(earth.band.term[BAND_SUN].memory);
    const double at_wall = grid_area(unit.c.model.grid, 17);
    assert_near(term_at(&unit, BAND_RADIATIVE_SINK, 1, 17), 2.0 * at_wall, 1e-15);
    assert_near(term_at(&unit, BAND_RADIATIVE_SOURCE, 1, 17), -210.0 * at_wall, 1e-13);
    release(&unit);
    release(&earth);
}

static void a_band_of_many_blocks_matches_the_whole(void **state)
{
    (void)state;
    const char *const *wide = LIST("grid.nx=4100", "grid.ny=4", "model.diffusivity=1+lon+lat^2",
                                   "sun.insolation=lon", "model.initial=lon/10+lat");
    const char *const *tall = LIST("grid.ny=300", "model.diffusivity=1+lon+lat^2",
                                   "sun.insolation=lon", "model.initial=lon/10+lat");
    for (int turn = 0; turn < 2; turn++) {
        struct assembled whole;
        struct assembled part;
        assemble_case(&whole, PLANET, turn ? tall : wide, 1, 0);
        assemble_case(&part, PLANET, turn ? tall : wide, 2, 1);
        assert_null(part.band.term[BAND_RADIATIVE_SINK].memory);
        const struct box cells = part.band.tile.cells;
        for (int64_t j = cells.y0; j < cells.y1; j++)
            for (int64_t i = 0; i < cells.x1; i++) {
                const double lon = grid_centre(part.c.model.grid, AXIS_X, i);
                const double lat = grid_centre(part.c.model.grid, AXIS_Y, j);
                for (int term = 0; term <= BAND_SUN; term++)
                    assert_true(term_at(&part, term, i, j) == term_at(&whole, term, i, j));
                assert_true(term_at(&part, BAND_SUN, i, j) == lon);
                assert_near(part.initial[box_index(cells, i, j)], lon / 10 + lat, 1e-13);
            }
        release(&whole);
        release(&part);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walls_enter_the_sink_and_the_source),
        cmocka_unit_test(periodic_faces_wrap_unless_onto_the_cell_itself),
        cmocka_unit_test(a_cell_that_is_left_out_has_nothing),
        cmocka_unit_test(the_energy_balance_is_on_the_unit_sphere),
        cmocka_unit_test(a_band_of_many_blocks_matches_the_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
