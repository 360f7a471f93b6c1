/* Checks halocline_halo.h on any number of ranks, or alone without MPI, and prints only what fails.
 * Usage: halo DEVICE SHAPES [alone]. It tries so many seeded shapes in each mode, and reaches
 * behind the header only for the device's memory and streams. */
#include "tests/library/halo_arrays.h"

#include "system/mpi_library.h"

#define ROUNDS 3

static bool is_refused_here(const struct group *group, const char *mode)
{
    const enum device_kind kind = group->device->kind;
    struct error why;
    if (!strcmp(mode, "auto") || !strcmp(mode, "direct"))
        return !strcmp(mode, "direct") && (group->size > 1 || kind == DEVICE_CPU);
    if ((kind == DEVICE_CPU) != !strcmp(mode, "host"))
        return true;
    if (!strcmp(mode, "nccl"))
        return ranks_any(group->device->context,
                         !group->device->ops->nccl->check(group->device, &why));
    return !strcmp(mode, "cuda-aware") &&
           (group->comm == MPI_COMM_NULL ||
            (kind == DEVICE_CUDA && !mpi_library_is_cuda_aware(&why)));
}

/* Each exchange has other arrays and another stream, and nothing waits in between. The
 * second overwrites its own cells once it has begun. */
static void check_exchanges(const struct group *group, const struct tiling *tiling,
                            const char *mode)
{
    halocline_halo *halo = NULL;
    OK(halocline_halo_create(group->context, &tiling->shape, mode, &halo));
    const char *chosen = halocline_halo_mode(halo);
    CHECK(strcmp(mode, "auto") ? !strcmp(chosen, mode)
                               : strcmp(chosen, "auto") != 0 && strcmp(chosen, "cuda-aware") != 0 &&
                                     !strstr(chosen, "managed"));
    struct arrays sets[ROUNDS];
    for (int k = 0; k < ROUNDS; k++)
        sets[k] = arrays_create(group, tiling, (uint64_t)k);
    for (int k = 0; k < ROUNDS; k++) {
        struct stream *stream = group->streams[(k + tiling->seed) % STREAMS];
        arrays_fill(&sets[k], stream);
        OK(halocline_halo_begin(halo, sets[k].fields, stream));
        if (k == 1)
            arrays_clear_own_cells(&sets[k], stream);
        for (int arrived = k != 2; !arrived;)
            OK(halocline_halo_progress(halo, &arrived));
        OK(halocline_halo_end(halo));
        arrays_fetch(&sets[k], stream);
    }
    for (int k = 0; k < ROUNDS; k++)
        arrays_check_and_free(&sets[k]);
    OK(halocline_halo_destroy(halo));
}

static void check_modes(const struct group *group, int shapes, uint64_t seed)
{
    const char *mode = NULL;
    for (int m = 0; (mode = halocline_halo_mode_name(m)); m++) {
        if (is_refused_here(group, mode)) {
            struct tiling tiling = tiling_seeded(group, seed);
            halocline_halo *halo = NULL;
            REFUSED(halocline_halo_create(group->context, &tiling.shape, mode, &halo),
                    "cannot work");
            CHECK(!halo);
            continue;
        }
        for (int k = 0; k < (strcmp(mode, "auto") ? shapes : 1); k++) {
            const struct tiling tiling = tiling_seeded(group, ++seed);
            check_exchanges(group, &tiling, mode);
        }
    }
}

/* Faces that go in several pieces, and more levels than a GPU's grid has blocks along z. */
static void check_large_faces(const struct group *group)
{
    struct tiling tiling = tiling_plain(group, 1, 1);
    tiling.shape.levels = 70001;
    tiling.shape.element_bytes = 4;
    tiling.shape.fields = 2;
    check_exchanges(group, &tiling, group->device->kind == DEVICE_CPU ? "host" : "pinned");
}

/* Neighbours end them in opposite orders. */
static void check_halos_in_flight_together(const struct group *group, uint64_t seed)
{
    const char *const gpu_modes[] = {"pinned", "ipc", "pageable", "managed", "pinned-shared"};
    enum { HALOS = COUNT_OF(gpu_modes) };
    struct tiling tilings[HALOS];
    struct arrays arrays[HALOS];
    halocline_halo *halos[HALOS];
    for (int k = 0; k < HALOS; k++) {
        tilings[k] = k < 2 ? tiling_plain(group, 5, 4) : tiling_seeded(group, seed + (uint64_t)k);
        arrays[k] = arrays_create(group, &tilings[k], (uint64_t)k);
        OK(halocline_halo_create(group->context, &tilings[k].shape,
                                 group->device->kind == DEVICE_CPU ? NULL : gpu_modes[k],
                                 &halos[k]));
    }
    for (int k = 0; k < HALOS; k++) {
        arrays_fill(&arrays[k], group->streams[k % STREAMS]);
        OK(halocline_halo_begin(halos[k], arrays[k].fields, group->streams[k % STREAMS]));
    }
    for (int turn = 0; turn < HALOS; turn++) {
        const int k = group->rank % 2 ? turn : HALOS - 1 - turn;
        OK(halocline_halo_end(halos[k]));
        arrays_fetch(&arrays[k], group->streams[k % STREAMS]);
    }
    for (int k = 0; k < HALOS; k++) {
        arrays_check_and_free(&arrays[k]);
        OK(halocline_halo_destroy(halos[k]));
    }
}

/* Only the last rank makes the change, and all must learn of it. */
#define SHAPE_REFUSED(change, words)                                                               \
    do {                                                                                           \
        halocline_halo_shape s = good;                                                             \
        if (last)                                                                                  \
            (change);                                                                              \
        REFUSED(halocline_halo_create(group->context, &s, NULL, &halo), words);                    \
    } while (0)

static void check_refused_shapes(const struct group *group)
{
    const halocline_halo_shape good = tiling_plain(group, 5, 4).shape;
    halocline_halo *halo = NULL;
    bool last = group->rank == group->size - 1;
    SHAPE_REFUSED(s.element_bytes = 2, "4 or 8");
    SHAPE_REFUSED(s.cells[1] = 0, "at least 1 cell");
    SHAPE_REFUSED(s.width[0] = -1, "width of at least 0");
    SHAPE_REFUSED(s.width[1] = 5, "larger than the tile's 4 cells along y");
    SHAPE_REFUSED(s.fields = -1, "negative");
    SHAPE_REFUSED(s.fold = 3, "fold must be");
    SHAPE_REFUSED(s.fold = HALOCLINE_FOLD_EDGES, "periodic along x, and not along y");
    SHAPE_REFUSED((s.fold = HALOCLINE_FOLD_CENTRES, s.periodic[1] = 0, s.width[1] = 4),
                  "needs 5 rows");
    SHAPE_REFUSED(s.pitch = 6, "less than a row of 7");
    SHAPE_REFUSED((s.levels = 2, s.level_stride = 41), "overlap");
    SHAPE_REFUSED((s.levels = 2, s.level_stride = 7, s.pitch = 13), "overlap");
    SHAPE_REFUSED((s.levels_innermost = 1, s.level_stride = 1), "left at 0");
    SHAPE_REFUSED(s.layout[1] = 2, "does not suit");
    SHAPE_REFUSED((s.layout[0] *= -1, s.layout[1] = -1), "does not suit");
    SHAPE_REFUSED(s.place[1] = 1, "outside the layout");
    SHAPE_REFUSED(s.cells[0] = INT64_MAX, "larger than any memory");
    SHAPE_REFUSED(s.pitch = INT64_MAX, "larger than any memory");
    SHAPE_REFUSED(s.cells[0] = INT64_C(1) << 45, "the halo does not fit");
    REFUSED(halocline_halo_create(group->context, last ? NULL : &good, NULL, &halo), "NULL");
    REFUSED(halocline_halo_create(group->context, &good, NULL, last ? NULL : &halo), "no place");
    REFUSED(halocline_halo_create(group->context, &good, last ? "pined" : NULL, &halo),
            "did you mean 'pinned'");
    if (group->size > 1) {
        SHAPE_REFUSED(s.cells[1] = 3, "faces do not match");
        SHAPE_REFUSED(s.place[0] = 0, "also that of rank");
        SHAPE_REFUSED(s.width[0] = 2, "disagree: width[0] is 2 here, but 1 on rank 0");
        SHAPE_REFUSED(s.periodic[1] = 0, "disagree: periodic[1]");
        SHAPE_REFUSED(s.fold_mirror = 1, "disagree: fold_mirror");
        SHAPE_REFUSED(s.element_bytes = 4, "disagree: element_bytes");
        REFUSED(halocline_halo_create(group->context, &good, last ? "auto" : NULL, &halo),
                "different halo modes");
    }
    last = true;
    SHAPE_REFUSED((s.levels = 1 << 30, s.fields = 1 << 10), "the halo does not fit");
    REFUSED(halocline_halo_create(NULL, &good, NULL, &halo), "NULL");
    CHECK(!halo && !halocline_halo_mode(NULL) && !halocline_halo_mode_name(-1));
}

/* One rank errs by itself, and the exchange still comes out right. */
static void check_refused_calls(const struct group *group)
{
    const struct tiling tiling = tiling_plain(group, 5, 4);
    struct arrays arrays = arrays_create(group, &tiling, 0);
    halocline_halo *halo = NULL;
    OK(halocline_halo_create(group->context, &tiling.shape, NULL, &halo));
    arrays_fill(&arrays, NULL);
    if (group->rank == 0) {
        double on_host[7 * 6];
        REFUSED(halocline_halo_end(halo), "has begun");
        REFUSED(halocline_halo_progress(halo, NULL), "has begun");
        REFUSED(halocline_halo_begin(NULL, arrays.fields, NULL), "NULL");
        REFUSED(halocline_halo_begin(halo, NULL, NULL), "field 0 is NULL");
        REFUSED(halocline_halo_exchange(halo, (void *[]){(char *)arrays.fields[0] + 4}, NULL),
                "not aligned");
        if (group->device->kind != DEVICE_CPU)
            REFUSED(halocline_halo_begin(halo, (void *[]){on_host}, NULL), "GPU can reach");
    }
    OK(halocline_halo_begin(halo, arrays.fields, NULL));
    REFUSED(halocline_halo_begin(halo, arrays.fields, NULL), "has not ended");
    REFUSED(halocline_halo_destroy(halo), "before destroying");
    OK(halocline_halo_end(halo));
    arrays_fetch(&arrays, NULL);
    arrays_check_and_free(&arrays);
    OK(halocline_halo_destroy(halo));
    OK(halocline_halo_destroy(NULL));
}

/* The halo is then the last to hold its context. */
static void check_halo_outlives_context(struct group *group)
{
    const struct tiling tiling = tiling_plain(group, 5, 4);
    halocline_halo *halo = NULL;
    OK(halocline_halo_create(group->context, &tiling.shape, NULL, &halo));
    group_close(group);
    OK(halocline_halo_destroy(halo));
}

static void check_group(MPI_Comm comm, const char *device, int shapes, uint64_t seed)
{
    struct group group = group_open(comm, device);
    check_refused_shapes(&group);
    check_refused_calls(&group);
    check_modes(&group, shapes, seed);
    check_halos_in_flight_together(&group, seed);
    if (seed == 0)
        check_large_faces(&group);
    check_halo_outlives_context(&group);
}

int main(int argc, char **argv)
{
    CHECK(argc >= 3);
    const int shapes = (int)strtol(argv[2], NULL, 10);
    if (argc > 3) {
        check_group(MPI_COMM_NULL, argv[1], shapes, 0);
        return 0;
    }
    int rank = 0;
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    check_group(MPI_COMM_WORLD, argv[1], shapes, 0);
    if (size > 2) {
        MPI_Comm half = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
        check_group(half, argv[1], (shapes + 3) / 4, (uint64_t)(1 + rank % 2) << 32);
        MPI_Comm_free(&half);
    }
    MPI_Finalize();
    return 0;
}
