#include "compare/bench_table.h"

#include "compare/bench.h"

#include <math.h>
#include <string.h>

#define CASES (3 * 3 * VARIATIONS * VARIATIONS * 2 * 2)
/* A kernel is marked if one that moves more bytes is faster by more than the noise. */
#define NOISE 1.05

static const char *const variation_names[] = {"absent", "constant", "by row", "by cell"};

struct timed_kind {
    struct operator_kind kind;
    double rate;
};

/* K and C are never absent. */
static struct operator_traits case_number(int number)
{
    struct operator_traits traits = {.on_plane = number % 2 == 0, .masked = number / 2 % 2};
    number /= 4;
    traits.field[FIELD_DAMPING] = number % VARIATIONS;
    traits.field[FIELD_SOURCE] = number / VARIATIONS % VARIATIONS;
    number /= VARIATIONS * VARIATIONS;
    traits.field[FIELD_CAPACITY] = CONSTANT + number % 3;
    traits.field[FIELD_DIFFUSIVITY] = CONSTANT + number / 3;
    return traits;
}

/* With periodic sides, and without what the kernel does not see. */
static struct operator_kind kernel_of(const struct operator_traits *traits)
{
    const struct operator_kind whole = operator_kind_folded(operator_kind_of(traits));
    struct operator_kind kind = {.form = whole.form,
                                 .forced = whole.forced,
                                 .masked = whole.masked && whole.form == STENCIL_ROWS};
    memcpy(kind.by_cell, whole.by_cell, sizeof kind.by_cell);
    return kind;
}

static bool is_same_kernel(struct operator_kind a, struct operator_kind b)
{
    return a.form == b.form && a.forced == b.forced && a.masked == b.masked &&
           memcmp(a.by_cell, b.by_cell, sizeof a.by_cell) == 0;
}

static void add_case(struct json *json, const struct operator_traits *traits,
                     struct timed_kind timed)
{
    json_open(json, NULL, '{');
    json_string(json, "diffusivity", variation_names[traits->field[FIELD_DIFFUSIVITY]]);
    json_string(json, "capacity", variation_names[traits->field[FIELD_CAPACITY]]);
    json_string(json, "source", variation_names[traits->field[FIELD_SOURCE]]);
    json_string(json, "damping", variation_names[traits->field[FIELD_DAMPING]]);
    json_boolean(json, "mask", traits->masked);
    json_string(json, "geometry", traits->on_plane ? "plane" : "sphere");
    json_string(json, "form", stencil_form_names[timed.kind.form]);
    json_integer(json, "bytes_per_cell", bench_bytes_per_cell(timed.kind));
    json_number(json, "cell_updates_per_second", timed.rate);
    json_close(json, '}');
}

static const char *stored_as(struct operator_kind kind, enum term term)
{
    const bool stored = term >= TERM_SOURCE ? kind.forced : kind.form != STENCIL_UNIFORM;
    return !stored ? "-" : kind.by_cell[term] ? "cell" : "row";
}

static void add_line(struct text *lines, const struct timed_kind *all, int count, int index)
{
    const struct operator_kind kind = all[index].kind;
    double rival = 0.0;
    for (int k = 0; k < count; k++)
        if (bench_bytes_per_cell(all[k].kind) > bench_bytes_per_cell(kind))
            rival = fmax(rival, all[k].rate);
    text_add(lines, "%-8s %-5s %-5s %-5s %-7s %-8s %5d %15.2f%s\n", stencil_form_names[kind.form],
             kind.masked ? "yes" : "-", stored_as(kind, TERM_WEST), stored_as(kind, TERM_GAIN),
             stored_as(kind, TERM_SOURCE), stored_as(kind, TERM_DAMPING),
             bench_bytes_per_cell(kind), 1e-9 * all[index].rate,
             rival > NOISE * all[index].rate ? "  slower than one that moves more" : "");
}

void bench_table(struct device *device, int64_t side, struct json *json, struct text *lines)
{
    struct timed_kind kernels[CASES];
    int count = 0;
    json_open(json, "cases", '[');
    for (int number = 0; number < CASES; number++) {
        const struct operator_traits traits = case_number(number);
        const struct operator_kind kind = kernel_of(&traits);
        int k = 0;
        while (k < count && !is_same_kernel(kernels[k].kind, kind))
            k++;
        if (k == count)
            kernels[count++] = (struct timed_kind){kind, bench_kernel(device, side, kind, false)};
        add_case(json, &traits, kernels[k]);
    }
    json_close(json, ']');
    text_add(lines, "form     mask  K     C     source  damping  bytes  10^9 updates/s\n");
    for (int k = 0; k < count; k++)
        add_line(lines, kernels, count, k);
}
