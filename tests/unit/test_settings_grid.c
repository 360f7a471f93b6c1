#include "config_checks.h"

#define SIZE "nx = 8\nny = 4\n"
#define SPHERE SIZE "geometry = sphere\n"

static const struct grid globe = {GEOMETRY_SPHERE, {180, 90}, {0, -90},
                                  {360, 90},       {0},       .radius = 0};
static const struct grid region = {GEOMETRY_SPHERE, {60, 20}, {-30, 10},
                                   {30, 30},        {0},      .radius = 0};

/* `keys` continues the section [grid]. The layout is 2x3. */
static bool complete(const char *keys, const struct grid *like, struct grid *grid,
                     struct error *error)
{
    struct settings settings;
    char *text = text_format("[data]\nd = f:v\n[model]\ninitial = 0\n[time]\nend = 0\n[grid]\n%s%s",
                             like ? "like = d\n" : "", keys);
    assert_ok(load_text(&settings, text, NULL, error), error);
    bool ok = settings_complete_grid(&settings, like, (const int64_t[AXES]){2, 3}, error);
    *grid = settings.grid;
    settings_free(&settings);
    free(text);
    return ok;
}

static void assert_grid(const char *keys, const struct grid *like, const char *expected)
{
    struct grid g;
    struct error error;
    assert_ok(complete(keys, like, &g, &error), &error);
    struct label found = label_format("%dx%d, %.17g %.17g%s, %.17g %.17g%s", (int)g.cells[AXIS_X],
                                      (int)g.cells[AXIS_Y], g.from[AXIS_X], g.to[AXIS_X],
                                      g.periodic[AXIS_X] ? " periodic" : "", g.from[AXIS_Y],
                                      g.to[AXIS_Y], g.periodic[AXIS_Y] ? " periodic" : "");
    assert_string_equal(found.chars, expected);
}

static void assert_refused(const char *keys, const struct grid *like, const char *words)
{
    struct grid grid;
    struct error error;
    assert_false(complete(keys, like, &grid, &error));
    assert_says(&error, words);
}

static void each_geometry_has_its_defaults(void **state)
{
    (void)state;
    assert_grid(SIZE, NULL, "8x4, 0 1, 0 1");
    assert_grid(SIZE "x = 0 360", NULL, "8x4, 0 360, 0 1");
    assert_grid(SIZE "[boundary]\nsouth = periodic\nnorth = periodic", NULL,
                "8x4, 0 1, 0 1 periodic");
    assert_grid(SPHERE, NULL, "8x4, 0 360 periodic, -90 90");
    assert_grid(SPHERE "lon = -180 180", NULL, "8x4, -180 180 periodic, -90 90");
    assert_grid(SPHERE "lon = 0 90", NULL, "8x4, 0 90, -90 90");
    assert_grid(SPHERE "lat = 0 90\n[boundary]\nwest = insulated\neast = flux 1\nsouth = fixed 0",
                NULL, "8x4, 0 360, 0 90");
    assert_grid(SIZE "tile = 5x7", NULL, "10x21, 0 1, 0 1");

    struct grid grid;
    struct error error;
    assert_true(complete("", &globe, &grid, &error));
    assert_true(grid.geometry == GEOMETRY_SPHERE && grid.radius == 6371e3);
}

static void what_does_not_fit_is_refused(void **state)
{
    (void)state;
    assert_refused(SIZE "lat = 0 1", NULL, "grid.lat: applies only to the sphere");
    assert_refused(SIZE "radius = 1", NULL, "grid.radius: applies only to the sphere");
    assert_refused(SPHERE "x = 0 1", NULL, "grid.x: applies only to the plane");
    assert_refused(SIZE "x = -1e308 1e308", NULL, "float64");
    assert_refused(SPHERE "radius = 1e200", NULL, "float64");
    assert_refused("tile = 2e9x1", NULL, "limit is 2147483647");
    assert_refused(SIZE "[boundary]\neast = periodic", NULL,
                   "needs boundary.west to be periodic too, and it is not given");
    assert_refused(SIZE "[boundary]\nsouth = periodic\nnorth = fixed 0", NULL, "boundary.north");
    assert_refused(SPHERE "[boundary]\nwest = insulated", NULL, "boundary.east is not given");
    assert_refused(SPHERE "[boundary]\nsouth = periodic\nnorth = periodic", NULL, "on the sphere");
    assert_refused(SPHERE "[boundary]\nnorth = flux 1", NULL,
                   "boundary.north: this side is a pole");
}

static void like_is_cropped_to_whole_cells(void **state)
{
    (void)state;
    assert_grid("", &globe, "180x90, 0 360 periodic, -90 90");
    assert_grid("lat = -74.5 75.5", &globe, "180x75, 0 360 periodic, -74 76");
    assert_grid("lat = -75 75", &globe, "180x76, 0 360 periodic, -76 76");
    assert_grid("lon = -30.4 30.4", &globe, "30x90, -30 30, -90 90");
    assert_grid("lon = 300 420", &globe, "60x90, 300 420, -90 90");
    assert_grid("lon = -179 181", &globe, "180x90, -180 180 periodic, -90 90");
    assert_grid("lon = 340 365\nlat = -90 20", &region, "25x10, 340 365, 10 20");
    assert_grid("lon = -180 180", &region, "60x20, -30 30, 10 30");
    assert_grid("lon = 0 20\nnx = 7", &region, "7x20, 0 20, 10 30");
    assert_refused("lon = 100 120", &region, "holds no cell");
    assert_refused("lon = 10 350", &region, "in two");
    assert_refused("geometry = plane", &region, "lie on a sphere");

    const struct grid plane = {GEOMETRY_PLANE, {10, 10}, {0, 0}, {1000, 10}, {0}, .radius = 0};
    assert_grid("x = 390 5000", &plane, "6x10, 400 1000, 0 10");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_geometry_has_its_defaults),
        cmocka_unit_test(what_does_not_fit_is_refused),
        cmocka_unit_test(like_is_cropped_to_whole_cells),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
