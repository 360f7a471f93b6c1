/* Checks halocline.h on any number of ranks. Usage: solver DEVICE. It prints only what fails.
 * It reaches behind the header only to allocate memory on the solver's device. */
#include "api/solver.h"

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NX 37
#define NY 23
#define PITCH (NX + 5)
#define UNTOUCHED (-7.0)
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == HALOCLINE_OK)
#define REFUSED(call, words) CHECK((call) == HALOCLINE_REFUSED && strstr(halocline_error(), words))

static void check(bool holds, const char *text, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s (last error: %s)\n", line, text, halocline_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

struct group {
    halocline_context *context;
    int rank, size;
};

static struct group group_of(MPI_Comm comm, const char *device)
{
    struct group group = {.size = 1};
    if (comm == MPI_COMM_NULL) {
        OK(halocline_context_create_alone(device, &group.context));
        return group;
    }
    MPI_Comm_rank(comm, &group.rank);
    MPI_Comm_size(comm, &group.size);
    OK(halocline_context_create(comm, device, &group.context));
    return group;
}

static void set_all(halocline_case *spec, const char *const *pairs)
{
    for (; pairs && *pairs; pairs += 2)
        OK(halocline_case_set(spec, pairs[0], pairs[1]));
}

/* Cells are 1 m wide, so the formulas give exactly the arrays' values. */
static halocline_case *case_of(struct group group, const char *const *more)
{
    halocline_case *spec = NULL;
    OK(halocline_case_create(group.context, NULL, &spec));
    set_all(spec, LIST("grid.nx", "37", "grid.ny", "23", "grid.x", "0 37", "grid.y", "0 23",
                       "model.initial", "x*y", "model.diffusivity", "1+x+2*y", "model.mask",
                       "abs(x-20)+abs(y-9) > 4", "time.step", "0.002"));
    set_all(spec, more);
    return spec;
}

static halocline_solver *solver_of(halocline_case *spec)
{
    halocline_solver *solver = NULL;
    OK(halocline_solver_create(spec, &solver));
    OK(halocline_case_destroy(spec));
    return solver;
}

/* Destroys the solver. */
static uint64_t checksum_after(halocline_solver *solver, int64_t steps)
{
    halocline_statistics statistics;
    OK(halocline_solver_advance(solver, steps));
    OK(halocline_solver_statistics(solver, &statistics));
    OK(halocline_solver_destroy(solver));
    return statistics.checksum;
}

static bool is_left_out(int64_t i, int64_t j)
{
    return fabs((double)i + 0.5 - 20.0) + fabs((double)j + 0.5 - 9.0) <= 4.0;
}

enum cut { WHOLE, COLUMNS, OVERLAPPING_ROWS, ALL_ON_THE_LAST, CUTS };

static halocline_box part_of(struct group g, enum cut cut)
{
    const int64_t from = (cut == COLUMNS ? NX : NY) * g.rank / g.size;
    const int64_t to = (cut == COLUMNS ? NX : NY) * (g.rank + 1) / g.size;
    if (cut == COLUMNS)
        return (halocline_box){NX - to, 0, to - from, NY};
    if (cut == OVERLAPPING_ROWS)
        return (halocline_box){-2, from - 2, NX + 4, to - from + 4};
    return cut == WHOLE || g.rank == g.size - 1 ? (halocline_box){0, 0, NX, NY}
                                                : (halocline_box){0};
}

/* The arrays last until the next call. Beyond the grid they hold what must never be read. */
static halocline_case *case_of_arrays(struct group group, halocline_box box,
                                      const char *const *more)
{
    static double initial[(NY + 4) * PITCH];
    static double diffusivity[(NY + 4) * PITCH];
    for (int64_t k = 0; k < box.ny * PITCH; k++) {
        const int64_t i = box.x0 + k % PITCH;
        const int64_t j = box.y0 + k / PITCH;
        const bool inside = i >= 0 && i < NX && j >= 0 && j < NY;
        initial[k] = is_left_out(i, j) ? NAN : inside ? ((double)i + 0.5) * ((double)j + 0.5) : 1e9;
        diffusivity[k] = inside ? 2.5 + (double)(i + 2 * j) : -1.0;
    }
    halocline_case *spec =
        case_of(group, LIST("model.initial", "u0", "model.diffusivity", "K", "model.mask", "1"));
    OK(halocline_case_add_array(spec, "u0", box, initial, PITCH));
    OK(halocline_case_add_array(spec, "k", box, diffusivity, PITCH));
    set_all(spec, more);
    return spec;
}

static void arrays_in_any_parts_equal_the_formulas(struct group all, struct group alone)
{
    const char *const *const variants[][2] = {
        {LIST("boundary.west", "periodic", "boundary.east", "periodic", "boundary.south",
              "periodic", "boundary.north", "periodic", "parallel.depth", "5"),
         NULL},
        {LIST("time.scheme", "implicit", "boundary.west", "fixed 1.5+2*y"),
         LIST("boundary.west", "fixed k")}};
    for (int v = 0; v < COUNT_OF(variants); v++) {
        const uint64_t expected = checksum_after(solver_of(case_of(all, variants[v][0])), 7);
        CHECK(checksum_after(solver_of(case_of(alone, variants[v][0])), 7) == expected);
        CHECK(checksum_after(solver_of(case_of(all, variants[v][0])), 6) != expected);
        for (enum cut cut = WHOLE; cut < CUTS; cut++) {
            halocline_case *spec = case_of_arrays(all, part_of(all, cut), variants[v][0]);
            set_all(spec, variants[v][1]);
            CHECK(checksum_after(solver_of(spec), 7) == expected);
        }
    }
}

static void solvers_live_side_by_side(struct group all, struct group half, struct group alone)
{
    const char *const *own =
        all.rank % 2 ? LIST("time.scheme", "implicit") : LIST("model.source", "y");
    halocline_solver *of_all = solver_of(case_of(all, NULL));
    halocline_solver *of_half = solver_of(case_of(half, own));
    for (int turn = 0; turn < 3; turn++) {
        OK(halocline_solver_advance(of_half, 1 + all.rank % 2));
        OK(halocline_solver_advance(of_all, 3));
    }
    CHECK(halocline_solver_step(of_all) == 9 && halocline_solver_time(of_all) == 9 * 0.002);
    CHECK(checksum_after(of_half, 0) ==
          checksum_after(solver_of(case_of(alone, own)), 3 + 3 * (all.rank % 2)));
    CHECK(checksum_after(of_all, 0) == checksum_after(solver_of(case_of(alone, NULL)), 9));
}

static void move(halocline_solver *solver, double *to, const double *from)
{
    struct device *device = solver->plan.device;
    device->ops->copy(device, solver->state.integrator->stream,
                      copy_of(to, from, sizeof(double[NY * PITCH])));
    device->ops->synchronize(device);
}

/* Doubles the state through the caller's array. */
static void double_state(halocline_solver *solver, enum halocline_memory where, bool masked)
{
    struct device *device = solver->plan.device;
    const halocline_box tile = halocline_solver_tile(solver);
    double host[NY * PITCH];
    double *on_device = device->ops->allocate(device, MEMORY_DEVICE, sizeof host);
    double *array = where == HALOCLINE_HOST ? host : on_device;
    for (int k = 0; k < NY * PITCH; k++)
        host[k] = UNTOUCHED;
    move(solver, on_device, host);
    OK(halocline_solver_get_state(solver, where, array, PITCH));
    if (where == HALOCLINE_DEVICE)
        move(solver, host, on_device);
    for (int k = 0; k < NY * PITCH; k++) {
        const int64_t i = tile.x0 + k % PITCH;
        const int64_t j = tile.y0 + k / PITCH;
        if (k % PITCH >= tile.nx || k / PITCH >= tile.ny)
            CHECK(host[k] == UNTOUCHED);
        else if (masked && is_left_out(i, j))
            CHECK(isnan(host[k]));
        else
            CHECK(host[k] == ((double)i + 0.5) * ((double)j + 0.5));
        host[k] = isnan(host[k]) ? INFINITY : 2.0 * host[k];
    }
    move(solver, on_device, host);
    OK(halocline_solver_set_state(solver, where, array, PITCH));
    if (device->kind != DEVICE_CPU) {
        REFUSED(halocline_solver_set_state(solver, HALOCLINE_HOST, on_device, PITCH),
                "not on the host");
        REFUSED(halocline_solver_get_state(solver, HALOCLINE_DEVICE, host, PITCH),
                "not on the solver's GPU");
    }
    device->ops->release(device, MEMORY_DEVICE, on_device);
}

static void the_state_is_read_and_replaced(struct group all)
{
    for (int k = 0; k < 8; k++) {
        const char *const *keys = LIST("time.scheme", k & 1 ? "implicit" : "explicit",
                                       k & 2 ? "model.source" : "model.mask", k & 2 ? "0" : "1");
        halocline_case *doubled = case_of(all, keys);
        OK(halocline_case_set(doubled, "model.initial", "2*x*y"));
        halocline_solver *solver = solver_of(case_of(all, keys));
        double_state(solver, k & 4 ? HALOCLINE_DEVICE : HALOCLINE_HOST, k & 2);
        CHECK(checksum_after(solver, 5) == checksum_after(solver_of(doubled), 5));
    }
}

static void a_checkpoint_goes_on_among_other_ranks(struct group all, struct group half,
                                                   struct group alone)
{
    const char *const *keys = LIST("time.scheme", "implicit");
    halocline_solver *solver = solver_of(case_of_arrays(all, part_of(all, COLUMNS), keys));
    OK(halocline_solver_advance(solver, 3));
    REFUSED(halocline_solver_checkpoint(solver, "nowhere/three.h5"), "nowhere/three.h5");
    OK(halocline_solver_checkpoint(solver, "three.h5"));
    const uint64_t expected = checksum_after(solver, 4);
    for (int k = 0; k < 2; k++) {
        const struct group group = k ? half : alone;
        halocline_case *spec = case_of_arrays(group, part_of(group, OVERLAPPING_ROWS), keys);
        OK(halocline_solver_restart(spec, "three.h5", &solver));
        CHECK(halocline_solver_step(solver) == 3 && checksum_after(solver, 4) == expected);
        REFUSED(halocline_solver_restart(spec, "absent.h5", &solver), "absent.h5");
        static const double other[NX * NY] = {1.0};
        OK(halocline_case_add_array(spec, "K", part_of(group, WHOLE), other, 0));
        REFUSED(halocline_solver_restart(spec, "three.h5", &solver), "data.k has changed");
        CHECK(solver == NULL);
        OK(halocline_case_destroy(spec));
    }
}

/* Without diffusion, a source of x t that is held at each step's middle adds exactly x t^2 / 2. */
static void a_field_follows_the_time(struct group all)
{
    halocline_solver *solver = solver_of(
        case_of(all, LIST("model.diffusivity", "0", "model.source", "x*t", "time.step", "0.5")));
    double state[NX * NY];
    OK(halocline_solver_advance(solver, 3));
    OK(halocline_solver_advance(solver, 5));
    OK(halocline_solver_get_state(solver, HALOCLINE_HOST, state, 0));
    const halocline_box tile = halocline_solver_tile(solver);
    for (int64_t k = 0; k < tile.nx * tile.ny; k++) {
        const int64_t i = tile.x0 + k % tile.nx;
        const int64_t j = tile.y0 + k / tile.nx;
        CHECK(is_left_out(i, j) || fabs(state[k] - ((double)i + 0.5) * ((double)j + 8.5)) < 1e-11);
    }
    OK(halocline_solver_destroy(solver));
}

/* The arrays are read again at each update, after the case that borrowed them is gone. */
static void changing_fields_outlive_their_arrays(struct group all, struct group alone)
{
    const char *const *keys =
        LIST("model.diffusivity", "k/(1+50*t+u/900)", "boundary.west", "fixed k*t", "deep.capacity",
             "2", "deep.exchange", "k*t", "time.update_every", "2 steps");
    halocline_solver *solver = solver_of(case_of_arrays(all, part_of(all, COLUMNS), keys));
    OK(halocline_case_destroy(case_of_arrays(all, (halocline_box){3, 2, NX, NY}, NULL)));
    OK(halocline_solver_advance(solver, 3));
    const uint64_t in_pieces = checksum_after(solver, 4);
    CHECK(checksum_after(solver_of(case_of_arrays(alone, part_of(alone, WHOLE), keys)), 7) ==
          in_pieces);
}

static void a_field_that_turns_negative_fails_on_all(struct group all)
{
    halocline_solver *solver =
        solver_of(case_of(all, LIST("model.diffusivity", "1 - 200*t*(x > 36)*(y > 22)")));
    CHECK(halocline_solver_advance(solver, 9) == HALOCLINE_FAILED &&
          strstr(halocline_error(), "diffusivity: is negative at x = 36.5, y = 22.5 at t = 0.007"));
    OK(halocline_solver_destroy(solver));
}

struct table {
    char text[2048];
    int64_t stop_at; /* a step */
};

static void append(struct table *table, struct label cell)
{
    const size_t length = strlen(table->text);
    snprintf(table->text + length, sizeof table->text - length, "%s", cell.chars);
}

static int take_row(void *user, const halocline_row *row)
{
    struct table *table = user;
    if (row->step == 0) {
        append(table, label_format("step"));
        for (int k = 0; k < row->count; k++)
            append(table, label_format(",%s", row->names[k]));
    }
    append(table, label_format("\n%d", (int)row->step));
    for (int k = 0; k < row->count; k++)
        append(table, label_format(",%.17g", row->values[k]));
    return row->step == table->stop_at;
}

static int ignore_snapshot(void *user, const halocline_snapshot *snapshot)
{
    (void)user;
    (void)snapshot;
    return 0;
}

static void every_rank_gets_the_rows_of_the_series(struct group all)
{
    halocline_case *spec =
        case_of(all, LIST("model.source", "t*u", "time.end", "7 steps", "series.every", "2 steps",
                          "points.near", "1 1", "points.far", "36 22", "output.directory", "rows"));
    struct table with_folder = {.stop_at = -1};
    halocline_run_options options = {.overwrite = 1, .row = take_row, .user = &with_folder};
    OK(halocline_run(spec, &options));
    MPI_Barrier(MPI_COMM_WORLD);
    char written[sizeof with_folder.text] = "";
    FILE *file = fopen("rows/series.csv", "r");
    CHECK(file != NULL);
    const size_t length = fread(written, 1, sizeof written - 1, file);
    CHECK(fclose(file) == 0 && length > 0);
    written[length - 1] = '\0'; /* the last newline */
    CHECK(strstr(written, "total,near,far\n0,") && strstr(written, "\n6,"));
    CHECK(strcmp(with_folder.text, written) == 0);

    struct table without = {.stop_at = -1};
    options =
        (halocline_run_options){.snapshot = ignore_snapshot, .row = take_row, .user = &without};
    OK(halocline_run(spec, &options));
    CHECK(strcmp(without.text, written) == 0);

    without = (struct table){.stop_at = all.rank == all.size - 1 ? 2 : -1};
    CHECK(halocline_run(spec, &options) == HALOCLINE_STOPPED);
    CHECK(strstr(without.text, "\n2,") && !strstr(without.text, "\n4,"));
    OK(halocline_case_destroy(spec));
}

static void refuse_case(halocline_case *spec, const char *words)
{
    halocline_solver *solver = NULL;
    REFUSED(halocline_solver_create(spec, &solver), words);
    OK(halocline_case_destroy(spec));
}

static void one_ranks_bad_case_is_refused_on_all(struct group all)
{
    const bool last = all.rank == all.size - 1;
    halocline_box box = part_of(all, COLUMNS);
    box.ny -= last;
    refuse_case(case_of_arrays(all, box, NULL), "no rank gives cell");
    refuse_case(case_of_arrays(all, part_of(all, COLUMNS), LIST("model.diffusivity", "k-3")),
                "is negative in 1 cell");
    refuse_case(case_of(all, LIST("time.step", "1")), "unstable");

    halocline_case *spec = case_of(all, NULL);
    const double value = 1.0;
    REFUSED(halocline_case_set(spec, "time.stp", "1"), "did you mean 'step'");
    REFUSED(halocline_case_set(spec, "time.step", last ? NULL : "1"), "NULL");
    REFUSED(halocline_case_add_array(spec, "a b", box, &value, 0), "not a name");
    REFUSED(halocline_case_add_array(spec, "a", box, last ? NULL : &value, 0), "NULL");
    REFUSED(halocline_case_add_array(spec, "a", box, &value, last ? 1 : 0), "pitch");
    if (all.size > 1)
        REFUSED(halocline_case_set(spec, "grid.nx", last ? "5" : "6"), "different");
    (void)checksum_after(solver_of(spec), 1);
}

static void one_ranks_bad_call_is_refused_on_all(struct group all)
{
    const bool last = all.rank == all.size - 1;
    halocline_solver *solver = solver_of(case_of(all, NULL));
    double state[NX * NY];
    OK(halocline_solver_get_state(solver, HALOCLINE_HOST, state, 0));
    const halocline_box tile = halocline_solver_tile(solver);
    state[tile.nx * tile.ny - 1] = last ? NAN : 0.0;
    state[1] = 5.0;
    REFUSED(halocline_solver_set_state(solver, HALOCLINE_HOST, state, 0), "not a finite number");
    REFUSED(halocline_solver_get_state(solver, HALOCLINE_HOST, last ? NULL : state, 0), "NULL");
    REFUSED(halocline_solver_get_state(solver, HALOCLINE_HOST, state, last), "pitch");
    REFUSED(halocline_solver_advance(solver, -1), "-1 steps");
    REFUSED(halocline_solver_advance(NULL, 1), "NULL");
    if (all.size > 1)
        REFUSED(halocline_solver_advance(solver, last), "different");
    CHECK(checksum_after(solver, 2) == checksum_after(solver_of(case_of(all, NULL)), 2));
}

static void a_solver_that_diverged_takes_a_new_state(struct group all, bool implicit)
{
    const char *const *keys = LIST("time.scheme", implicit ? "implicit" : "explicit");
    halocline_solver *solver = solver_of(case_of(all, keys));
    double good[NX * NY];
    double huge[NX * NY];
    for (int k = 0; k < NX * NY; k++)
        huge[k] = k % 2 ? 1e308 : -1e308;
    OK(halocline_solver_get_state(solver, HALOCLINE_HOST, good, 0));
    OK(halocline_solver_set_state(solver, HALOCLINE_HOST, huge, 0));
    if (implicit) {
        CHECK(halocline_solver_advance(solver, 1) == HALOCLINE_FAILED &&
              strstr(halocline_error(), "in step 1, the solve does not converge"));
        REFUSED(halocline_solver_checkpoint(solver, "spoilt.h5"), "a step has failed");
    } else {
        OK(halocline_solver_advance(solver, 50));
        CHECK(halocline_solver_checkpoint(solver, "spoilt.h5") == HALOCLINE_FAILED &&
              strstr(halocline_error(), "no longer finite"));
    }
    OK(halocline_solver_set_state(solver, HALOCLINE_HOST, good, 0));
    CHECK(checksum_after(solver, 3) == checksum_after(solver_of(case_of(all, keys)), 3));
}

static void count_call(void *count, const char *cause)
{
    *(int *)count += strstr(cause, "injected failure") != NULL;
}

/* Each of the device's calls fails in turn, until a solver gets through. */
static void a_failing_device_ends_only_its_solver(void)
{
    int status = HALOCLINE_FATAL;
    int calls = 0;
    while (status != HALOCLINE_OK) {
        setenv("HALOCLINE_EMULATED_FAIL", label_format("%d", ++calls).chars, 1);
        const struct group group = group_of(MPI_COMM_NULL, "emulated");
        int handled = 0;
        halocline_context_set_fatal_handler(group.context, count_call, &handled);
        halocline_case *spec = case_of(group, NULL);
        halocline_solver *solver = NULL;
        status = halocline_solver_create(spec, &solver);
        if (status == HALOCLINE_OK)
            status = halocline_solver_advance(solver, 2);
        CHECK(status == HALOCLINE_OK || (status == HALOCLINE_FATAL && handled == 1));
        CHECK(status == HALOCLINE_OK || !solver ||
              halocline_solver_advance(solver, 1) == HALOCLINE_FATAL);
        OK(halocline_solver_destroy(solver));
        OK(halocline_case_destroy(spec));
        (void)halocline_context_destroy(group.context); /* it notices what a failure has leaked */
    }
    unsetenv("HALOCLINE_EMULATED_FAIL");
    CHECK(calls > 10);
}

static int threads_that_round(int mode, bool set)
{
    int count = 0;
#pragma omp parallel num_threads(2) reduction(+ : count)
    count += (!set || fesetround(mode) == 0) && fegetround() == mode;
    return count;
}

static void the_callers_arithmetic_changes_no_bit(struct group alone)
{
    const char *const *large = LIST("grid.nx", "200", "grid.ny", "100", "time.step", "auto");
    const uint64_t expected = checksum_after(solver_of(case_of(alone, large)), 3);
    halocline_context_set_threads(alone.context, 2);
    const int threads = threads_that_round(FE_UPWARD, true);
    CHECK(checksum_after(solver_of(case_of(alone, large)), 3) == expected);
    CHECK(threads_that_round(FE_UPWARD, false) == threads);
    CHECK(threads_that_round(FE_TONEAREST, true) == threads);
}

static uint64_t environment_sum(void)
{
    uint64_t sum = 0;
    for (char **entry = environ; *entry; entry++)
        for (const char *at = *entry; *at; at++)
            sum = 31 * sum + (unsigned char)*at;
    return sum;
}

int main(int argc, char **argv)
{
    halocline_context *context = NULL;
    const int too_early = halocline_context_create(MPI_COMM_WORLD, "cpu", &context);
    MPI_Init(&argc, &argv);
    CHECK(argc == 2);
    REFUSED(too_early, "MPI is not running");
    REFUSED(halocline_context_create(MPI_COMM_WORLD, "gpu", &context), "auto, cpu, cuda");
    REFUSED(halocline_context_create(MPI_COMM_WORLD, "emulated:3", &context), "no card 3");
    a_failing_device_ends_only_its_solver();

    const uint64_t environment = environment_sum();
    const struct group all = group_of(MPI_COMM_WORLD, argv[1]);
    MPI_Comm split = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, all.rank % 2, -all.rank, &split);
    const struct group half = group_of(split, argv[1]);
    MPI_Comm_free(&split);
    const struct group alone = group_of(MPI_COMM_NULL, argv[1]);

    arrays_in_any_parts_equal_the_formulas(all, alone);
    solvers_live_side_by_side(all, half, alone);
    the_state_is_read_and_replaced(all);
    a_checkpoint_goes_on_among_other_ranks(all, half, alone);
    a_field_follows_the_time(all);
    changing_fields_outlive_their_arrays(all, alone);
    a_field_that_turns_negative_fails_on_all(all);
    every_rank_gets_the_rows_of_the_series(all);
    one_ranks_bad_case_is_refused_on_all(all);
    one_ranks_bad_call_is_refused_on_all(all);
    a_solver_that_diverged_takes_a_new_state(all, true);
    a_solver_that_diverged_takes_a_new_state(all, false);
    the_callers_arithmetic_changes_no_bit(alone);
    CHECK(environment_sum() == environment);

    OK(halocline_context_destroy(alone.context));
    OK(halocline_context_destroy(half.context));
    OK(halocline_context_destroy(all.context));
    return MPI_Finalize();
}
