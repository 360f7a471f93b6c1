#include "core/error.h"
#include "core/hash.h"
#include "kernels/cpu/kernels.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <cmocka.h>

#define TRIALS 72
#define MARGIN (CPU_PASS_STEPS + SPARE_ROWS)
#define UNTOUCHED (-7.0)

/* A random tile with a random stencil. It owns every array that the stencil points to. */
struct trial {
    uint64_t random;
    struct stencil stencil;
    struct box inside; /* the cells, ghosts included, that are not beyond a wall */
    size_t elements, origin;
    void *owned[32];
    int owned_count;
};

static int64_t random_below(struct trial *trial, int64_t limit)
{
    return (int64_t)(hash_mix(++trial->random) % (uint64_t)limit);
}

static double random_up_to(struct trial *trial, double limit)
{
    return limit * 0x1p-53 * (double)random_below(trial, INT64_C(1) << 53);
}

static void *owned(struct trial *trial, size_t count, size_t size)
{
    return trial->owned[trial->owned_count++] = allocate(count, size);
}

static double *new_field(struct trial *trial, double value)
{
    double *field = owned(trial, trial->elements, sizeof *field);
    for (size_t k = 0; k < trial->elements; k++)
        field[k] = value;
    return field + trial->origin;
}

static struct coefficient random_coefficient(struct trial *trial, bool may_vary, double limit)
{
    double *values = owned(trial, trial->elements, sizeof *values);
    for (size_t k = 0; k < trial->elements; k++)
        values[k] = random_up_to(trial, limit);
    if (may_vary && random_below(trial, 3))
        return (struct coefficient){values + trial->origin, trial->stencil.pitch, 1};
    return (struct coefficient){values + trial->origin, 2, 0};
}

static void choose_coefficients(struct trial *trial)
{
    struct stencil *s = &trial->stencil;
    s->weight_x = random_up_to(trial, 0.25);
    s->square = s->form == STENCIL_UNIFORM && !s->forced && random_below(trial, 2);
    s->weight_y = s->square ? s->weight_x : random_up_to(trial, 0.25);
    s->weight_centre = 1.0 - 2.0 * (s->weight_x + s->weight_y);
    s->offset = random_up_to(trial, 0.1);
    s->west = random_coefficient(trial, s->form == STENCIL_CELLS, 1.0);
    s->south = random_coefficient(trial, s->form == STENCIL_CELLS, 1.0);
    s->gain = random_coefficient(trial, s->form == STENCIL_CELLS, 0.25);
    s->source = random_coefficient(trial, true, 0.1);
    s->damping = random_coefficient(trial, true, 0.1);

    uint8_t *faces = owned(trial, trial->elements, 1);
    for (size_t k = 0; k < trial->elements; k++)
        faces[k] = (uint8_t)min64(random_below(trial, 6), WEST_FACE_OPEN | SOUTH_FACE_OPEN);
    s->faces = faces + trial->origin;
    s->faces_pitch = random_below(trial, 3) ? s->pitch : 0;
    s->symmetric = s->form == STENCIL_CELLS && random_below(trial, 2);
}

static void choose_walls(struct trial *trial)
{
    struct stencil *s = &trial->stencil;
    for (int side = 0; side < SIDES; side++) {
        if (random_below(trial, 2))
            continue;
        int64_t length = (side == WEST || side == EAST ? s->ny : s->nx) + 2 * (int64_t)MARGIN;
        struct wall_rule *rules = owned(trial, (size_t)length, sizeof *rules);
        for (int64_t k = 0; k < length; k++) {
            rules[k].slope = -random_up_to(trial, 1.0);
            rules[k].offset = random_up_to(trial, 1.0);
        }
        s->wall[side] = rules + MARGIN;
    }
    trial->inside =
        (struct box){s->wall[WEST] ? 0 : -MARGIN, s->nx + (s->wall[EAST] ? 0 : MARGIN),
                     s->wall[SOUTH] ? 0 : -MARGIN, s->ny + (s->wall[NORTH] ? 0 : MARGIN)};
}

/* Some tiles are wider than a strip, and some taller. */
static void start_trial(struct trial *trial, enum stencil_form form, int seed)
{
    static const int64_t least[][2] = {{1, 1}, {20, 20}, {1, 70}, {500, 1}, {1030, 1}, {1, 500}};
    *trial = (struct trial){.random = hash_join(form, (uint64_t)seed)};
    struct stencil *s = &trial->stencil;
    s->form = form;
    s->forced = random_below(trial, 2);
    s->nx = least[seed % 6][0] + random_below(trial, seed % 12 ? 40 : 3);
    s->ny = least[seed % 6][1] + random_below(trial, seed % 12 ? 40 : 3);
    const int64_t margin = round_up(MARGIN, ROW_ALIGNMENT);
    s->pitch = round_up(s->nx, ROW_ALIGNMENT) + 2 * margin;
    trial->origin = (size_t)(SPARE_ELEMENTS + MARGIN * s->pitch + margin);
    trial->elements = 2 * trial->origin + (size_t)(s->ny * s->pitch);
    choose_coefficients(trial);
    choose_walls(trial);
}

/* The whole tile or a part of it, cut into one box or two. */
static struct box choose_boxes(struct trial *trial, struct sweep *call)
{
    struct box all = {0, trial->stencil.nx, 0, trial->stencil.ny};
    if (random_below(trial, 2)) {
        all.x0 += random_below(trial, min64(box_width(all), 6));
        all.x1 -= random_below(trial, min64(box_width(all), 6));
        all.y0 += random_below(trial, min64(box_height(all), 6));
        all.y1 -= random_below(trial, min64(box_height(all), 6));
    }
    call->boxes[0] = call->boxes[1] = all;
    call->box_count = box_width(all) > 1 && random_below(trial, 3) == 0 ? 2 : 1;
    if (call->box_count == 2)
        call->boxes[0].x1 = call->boxes[1].x0 =
            all.x0 + 1 + random_below(trial, box_width(all) - 1);
    return all;
}

/* NaN wherever the pass has no business to read. */
static const double *random_state(struct trial *trial, struct box needed)
{
    double *field = new_field(trial, NAN);
    for (int64_t j = needed.y0; j < needed.y1; j++)
        for (int64_t i = needed.x0; i < needed.x1; i++)
            field[j * trial->stencil.pitch + i] = random_up_to(trial, 2.0) - 1.0;
    return field;
}

static void choose_recurrence(struct trial *trial, struct sweep *call, struct box needed)
{
    call->steps = (call->steps - 1) % RECURRENCE_MAX_STEPS + 1;
    call->recurrence.base = random_state(trial, needed);
    call->recurrence.from = random_state(trial, needed);
    for (int k = 0; k < call->steps; k++)
        call->recurrence.blends[k] =
            (struct blend){random_up_to(trial, 2.0), random_up_to(trial, 0.1)};
}

/* Returns the last of the reference kernel's calls. */
static struct sweep step_by_step(struct trial *trial, const struct sweep *pass, struct box box)
{
    double *between[] = {new_field(trial, NAN), new_field(trial, NAN), new_field(trial, NAN),
                         new_field(trial, NAN)};
    struct sweep call = *pass;
    call.steps = call.box_count = 1;
    call.reference = true;
    for (int left = pass->steps - 1; left >= 0; left--) {
        call.boxes[0] = box_overlap(box_grow(box, left), trial->inside);
        call.to = left ? between[left % 2] : new_field(trial, UNTOUCHED);
        call.recurrence.to = left ? between[2 + left % 2] : new_field(trial, UNTOUCHED);
        call.recurrence.blends[0] =
            pass->recurrence.blends[(pass->steps - 1 - left) % RECURRENCE_MAX_STEPS];
        cpu_sweep(&call, NULL);
        call.from = call.to;
        call.recurrence.from = call.recurrence.to;
    }
    return call;
}

static void assert_same_field(const struct trial *trial, const double *tuned,
                              const double *reference, int set, int seed)
{
    tuned -= trial->origin;
    reference -= trial->origin;
    for (size_t k = 0; k < trial->elements; k++)
        if (tuned[k] != reference[k])
            fail_msg("instruction set %d, seed %d, element %zu: %a, not %a", set, seed, k, tuned[k],
                     reference[k]);
}

static void assert_every_set_gives(struct trial *trial, struct sweep call, struct sweep expected,
                                   int seed)
{
    for (enum cpu_vectors set = CPU_PORTABLE; set <= cpu_best_vectors(); set++) {
        call.to = new_field(trial, UNTOUCHED);
        call.recurrence.to = new_field(trial, UNTOUCHED);
        cpu_sweep_tuned(&call, set, NULL);
        assert_same_field(trial, call.to, expected.to, (int)set, seed);
        assert_same_field(trial, call.recurrence.to, expected.recurrence.to, (int)set, seed);
    }
}

static void assert_tuned_equals_reference(enum stencil_form form)
{
    for (int seed = 0; seed < 2 * TRIALS; seed++) {
        struct trial trial;
        start_trial(&trial, form, seed);
        struct sweep call = {.stencil = trial.stencil};
        call.steps = seed % 5 ? 1 + (int)random_below(&trial, CPU_PASS_STEPS) : CPU_PASS_STEPS;
        const struct box box = choose_boxes(&trial, &call);
        const struct box needed = box_overlap(box_grow(box, call.steps), trial.inside);
        call.from = random_state(&trial, needed);
        if (seed >= TRIALS)
            choose_recurrence(&trial, &call, needed);
        assert_every_set_gives(&trial, call, step_by_step(&trial, &call, box), seed);
        while (trial.owned_count > 0)
            free(trial.owned[--trial.owned_count]);
    }
}

static void tuned_equals_reference_when_uniform(void **state)
{
    (void)state;
    assert_tuned_equals_reference(STENCIL_UNIFORM);
}

static void tuned_equals_reference_by_rows(void **state)
{
    (void)state;
    assert_tuned_equals_reference(STENCIL_ROWS);
}

static void tuned_equals_reference_by_cells(void **state)
{
    (void)state;
    assert_tuned_equals_reference(STENCIL_CELLS);
}

/* Rows 2^30 elements apart; only the few pages that are touched take memory. */
static void offsets_pass_32_bits(void **state)
{
    (void)state;
    const int64_t pitch = INT64_C(1) << 30;
    const size_t bytes = 7 * (size_t)pitch * sizeof(double);
    double *field = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (field == MAP_FAILED)
        skip();
    field[5 * pitch + 8] = 1.0;
    for (int reference = 0; reference < 2; reference++) {
        struct sweep call = {
            .stencil = {.nx = 16, .ny = 6, .pitch = pitch, .weight_y = 0.25},
            .from = field,
            .to = field + (reference ? 32 : 64),
            .steps = 1,
            .reference = reference,
            .box_count = 1,
            .boxes = {{4, 12, 4, 5}},
        };
        cpu_sweep(&call, NULL);
        double packed = 0.0;
        cpu_pack(&(struct pack){PACK_DOUBLES(call.to), .pitch = pitch, .buffers = {&packed},
                                .box_count = 1, .boxes = {{8, 9, 4, 5}}, .offsets = {0, 1}});
        assert_true(packed == 0.25);
    }
    assert_int_equal(munmap(field, bytes), 0);
}

static void boxes_are_packed_row_by_row_and_back(void **state)
{
    (void)state;
    double field[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    double buffer[6] = {0};
    struct pack call = {PACK_DOUBLES(field + 5),
                        .pitch = 4,
                        .buffers = {buffer, buffer + 4},
                        .box_count = 2,
                        .boxes = {{1, 3, 0, 2}, {-1, 0, -1, 1}},
                        .offsets = {0, 4, 6}};
    cpu_pack(&call);
    const double packed[] = {6, 7, 10, 11, 0, 4};
    assert_memory_equal(buffer, packed, sizeof packed);

    double blank[12] = {0};
    call.fields[0] = blank + 5;
    call.unpack = true;
    cpu_pack(&call);
    const double unpacked[] = {0, 0, 0, 0, 4, 0, 6, 7, 0, 0, 10, 11};
    assert_memory_equal(blank, unpacked, sizeof unpacked);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tuned_equals_reference_when_uniform),
        cmocka_unit_test(tuned_equals_reference_by_rows),
        cmocka_unit_test(tuned_equals_reference_by_cells),
        cmocka_unit_test(offsets_pass_32_bits),
        cmocka_unit_test(boxes_are_packed_row_by_row_and_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
