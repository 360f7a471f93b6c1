/* Chooses between the two time-blocked kernels. Strips repeat the fewest cells, but a warp takes
 * its rows one after the other, so they need a large box to keep the card busy. */
#include "kernels/cuda/tuned.h"

#include "kernels/cuda/kernels.h"

namespace
{

/* A box that is no wider or no higher than this, as a rim's are, suits patches however long it is.
 */
constexpr int THIN = 128;
/* But a patch takes a whole multiprocessor from the interior. Beyond this side, strips cost less.
 */
constexpr int64_t LARGEST_WITH_PATCHED_RIM = 3500;

bool has_patched_rim(int64_t cells)
{
    return cells <= LARGEST_WITH_PATCHED_RIM * LARGEST_WITH_PATCHED_RIM;
}

struct small_tile {
    int64_t side; /* of the largest square */
    int steps;    /* in a pass */
};

/* Coefficients and a recurrence take a patch's registers, and so make it smaller. */
small_tile small_tile_of(sweep_kind kind)
{
    if (kind.recurs)
        return {900, 8};
    return kind.form == STENCIL_UNIFORM && !kind.forced ? small_tile{1500, 16}
                                                        : small_tile{1100, 8};
}

bool suits_patches(const sweep &call)
{
    const stencil &s = call.stencil;
    const small_tile small = small_tile_of(kind_of(call));
    bool thin = has_patched_rim(s.nx * s.ny);
    for (int b = 0; b < call.box_count; b++)
        thin &= min64(box_width(call.boxes[b]), box_height(call.boxes[b])) <= THIN;
    return thin || s.nx * s.ny <= small.side * small.side;
}

} // namespace

sweep_shape cuda_sweep_shape(sweep_kind kind, box tile)
{
    const small_tile small = small_tile_of(kind);
    const bool is_small = box_cells(tile) <= small.side * small.side;
    const int steps = is_small ? small.steps : strips_steps(kind);
    const int width =
        has_patched_rim(box_cells(tile)) ? NARROWEST_PATCH - 2 * steps : strips_width(kind);
    return {steps, width, is_small && !kind.recurs};
}

cudaError_t cuda_sweep_tuned(const sweep *call, int multiprocessors, cudaStream_t stream)
{
    return (suits_patches(*call) ? patches_sweep : strips_sweep)(call, multiprocessors, stream);
}
