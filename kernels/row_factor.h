/* ROWS_FACTOR, for every device.
 *
 * A row is a ladder of conductances. Eliminating its cells from the west leaves each an `excess`:
 * its own leak, and that of the cell before in series with the face between them. This only ever
 * adds positive terms, so it is accurate however nearly singular the row is. */
#ifndef HALOCLINE_KERNELS_ROW_FACTOR_H
#define HALOCLINE_KERNELS_ROW_FACTOR_H

#include "kernels/row_cells.h"

/* Keeps a row solvable that leaks nowhere. Only the preconditioner sees it. */
#define LEAST_LEAK 1e-13
/* A face with less than this share of its cell's leak passes on no excess that counts. */
#define LEAST_FACE 1e-30

KERNEL_INLINE double leak_of(const struct rows *c, struct place p)
{
    const struct level_arrays *l = &c->here;
    const double leak = l->diagonal[p.at] + (l->south[p.at] + l->south[p.at + c->pitch]);
    const double least = LEAST_LEAK * (l->west[p.at] + l->west[p.east]);
    return leak > least ? leak : least;
}

/* What a stretch of cells makes of the excess e that enters it: (a e + b) / (g e + d). */
struct ladder {
    double a, b, g, d;
};

KERNEL_INLINE double excess_after(struct ladder stretch, double excess)
{
    return (stretch.a * excess + stretch.b) / (stretch.g * excess + stretch.d);
}

KERNEL_INLINE struct ladder ladder_joined(struct ladder first, struct ladder next)
{
    const double a = next.a * first.a + next.b * first.g;
    const double d = next.g * first.b + next.d * first.d;
    const double scale = 1.0 / (a + d);
    const struct ladder both = {a * scale, (next.a * first.b + next.b * first.d) * scale,
                                (next.g * first.a + next.d * first.g) * scale, d * scale};
    return both;
}

/* Of the columns from `begin` up to `end`. */
KERNEL_INLINE struct ladder ladder_of(const struct rows *c, int64_t j, int64_t begin, int64_t end)
{
    struct ladder stretch = {1.0, 0.0, 0.0, 1.0};
    for (int64_t i = begin; i < end; i++) {
        const struct place p = place_of(c, i, j);
        const double leak = leak_of(c, p);
        const double west = c->here.west[p.at];
        const bool open = west > LEAST_FACE * leak;
        const double resistance = open ? 1.0 / (west + leak) : 0.0;
        const double passed = open ? west * resistance : 1.0;
        const struct ladder cell = {open ? 1.0 : 0.0, leak * passed, resistance, passed};
        stretch = ladder_joined(stretch, cell);
    }
    return stretch;
}

/* The excess that comes back the same after a way round the row. */
KERNEL_INLINE double ring_excess(struct ladder row)
{
    const double lead = row.a - row.d;
    const double root = sqrt(lead * lead + 4.0 * row.b * row.g);
    return lead >= 0.0 ? (lead + root) / (2.0 * row.g) : 2.0 * row.b / (root - lead);
}

KERNEL_INLINE double product_of(double one, double other)
{
    return one > 1e-30 ? one * other : 0.0;
}

/* Factors `count` cells from column i on, round the row. Returns the product of their `lower`. */
KERNEL_INLINE double factor_stretch(const struct rows *c, int64_t j, int64_t i, int64_t count,
                                    double excess)
{
    const struct level_arrays *l = &c->here;
    double product = 1.0;
    for (int64_t done = 0; done < count; done++, i++) {
        i = i == c->nx ? 0 : i;
        const struct place p = place_of(c, i, j);
        const double lower = l->west[p.at] > 0.0 ? l->west[p.at] / (excess + l->west[p.at]) : 0.0;
        excess = leak_of(c, p) + lower * excess;
        const double diagonal = excess + l->west[p.east];
        l->lower[p.at] = lower;
        l->pivot[p.at] = diagonal > 1e-300 ? 1.0 / diagonal : 0.0;
        product = product_of(product, lower);
    }
    return product;
}

#endif
