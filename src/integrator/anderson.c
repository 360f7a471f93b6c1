#include "integrator/anderson.h"

#include <math.h>
#include <string.h>

/* A residual whose square grows by this much shows that the history has misled. */
#define SETBACK 4.0
/* Of the scaled Gram matrix. Residuals that are nearly dependent then get moderate weights. */
#define RIDGE 1e-10

static struct array *array_number(struct anderson *a, int k)
{
    return k < ANDERSON_DEPTH       ? &a->image[k]
           : k < 2 * ANDERSON_DEPTH ? &a->residual[k - ANDERSON_DEPTH]
                                    : &a->guess;
}

static void combine(struct anderson *a, const struct array *out, double alpha,
                    const struct array *x, double beta, const struct array *y)
{
    cg_combine(a->cg, array_at(out, 0, 0), alpha, array_at(x, 0, 0), beta, array_at(y, 0, 0));
}

void anderson_open(struct anderson *a, struct cg *cg, const struct array *first_guess)
{
    const struct hierarchy *hierarchy = &cg->hierarchy;
    *a = (struct anderson){.cg = cg};
    for (int k = 0; k < ANDERSON_ARRAYS; k++) {
        *array_number(a, k) = band_array(hierarchy->nx, hierarchy->levels[0].rows);
        array_allocate(array_number(a, k), hierarchy->device, hierarchy->stream, MEMORY_DEVICE);
    }
    combine(a, &a->guess, 1.0, first_guess, 0.0, first_guess);
}

void anderson_close(struct anderson *a)
{
    hierarchy_wait(&a->cg->hierarchy);
    for (int k = 0; k < ANDERSON_ARRAYS; k++)
        array_release(array_number(a, k), a->cg->hierarchy.device);
}

static void make_room(struct array *arrays)
{
    const struct array oldest = arrays[ANDERSON_DEPTH - 1];
    memmove(arrays + 1, arrays, (ANDERSON_DEPTH - 1) * sizeof *arrays);
    arrays[0] = oldest;
}

static void extend_gram(struct anderson *a)
{
    for (int k = a->count - 1; k > 0; k--)
        memcpy(&a->gram[k][1], a->gram[k - 1], (ANDERSON_DEPTH - 1) * sizeof(double));
    for (int k = 0; k < a->count; k++) {
        struct rows call = cg_call(a->cg, ROWS_DOT, 0.0, 0.0);
        call.x = array_at(&a->residual[0], 0, 0);
        call.p = array_at(&a->residual[k], 0, 0);
        hierarchy_launch(&a->cg->hierarchy, &call);
        a->gram[0][k] = a->gram[k][0] = hierarchy_total(&a->cg->hierarchy, 0, NULL);
    }
}

/* Those that sum to 1 and give the least residual, by Gauss-Jordan elimination. False if rounding
 * leaves none. */
static bool find_weights(const struct anderson *a, double *weights)
{
    const int n = a->count;
    double system[ANDERSON_DEPTH][ANDERSON_DEPTH + 1] = {{0.0}};
    for (int r = 0; r < n; r++) {
        for (int c = 0; c < n; c++)
            system[r][c] =
                a->gram[r][c] / sqrt(a->gram[r][r]) / sqrt(a->gram[c][c]) + (r == c ? RIDGE : 0.0);
        system[r][n] = 1.0 / sqrt(a->gram[r][r]);
    }
    for (int p = 0; p < n; p++)
        for (int r = 0; r < n; r++) {
            const double factor = r == p ? 0.0 : system[r][p] / system[p][p];
            for (int c = p; c <= n; c++)
                system[r][c] -= factor * system[p][c];
        }
    double sum = 0.0;
    for (int r = 0; r < n; r++)
        sum += weights[r] = system[r][n] / system[r][r] / sqrt(a->gram[r][r]);
    for (int r = 0; r < n; r++)
        weights[r] /= sum;
    return isnormal(sum) && sum > 0.0;
}

void anderson_take(struct anderson *a, const struct array *image)
{
    make_room(a->image);
    make_room(a->residual);
    a->count += a->count < ANDERSON_DEPTH;
    combine(a, &a->image[0], 1.0, image, 0.0, image);
    combine(a, &a->residual[0], 1.0, image, -1.0, &a->guess);
    extend_gram(a);
    if (a->count > 2 && a->gram[0][0] > SETBACK * a->gram[1][1])
        a->count = 2;
    double weights[ANDERSON_DEPTH];
    if (!find_weights(a, weights))
        a->count = 1;
    /* In differences, so that rounding in the weights does not act on the state's whole size. */
    const struct array *difference = &a->cg->x;
    combine(a, &a->guess, 1.0, image, 0.0, image);
    for (int k = 1; k < a->count; k++) {
        combine(a, difference, 1.0, &a->image[k], -1.0, image);
        combine(a, &a->guess, 1.0, &a->guess, weights[k], difference);
    }
}
