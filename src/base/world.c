#include "base/world.h"

#include "base/error.h"
#include "base/system.h"
#include "base/threads.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined HAVE_MPI_CUDA_QUERY && defined OPEN_MPI
#include <mpi-ext.h>
#endif

static struct {
    bool started;
    int rank, size, node_rank, node_size, nodes, threads;
    MPI_Comm node, failures;
} world = {.size = 1, .node_size = 1, .nodes = 1, .threads = 1};

void world_check(int status, const char *call)
{
    if (status == MPI_SUCCESS)
        return;
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    if (MPI_Error_string(status, text, &length) != MPI_SUCCESS)
        fail("%s: MPI error %d", call, status);
    fail("%s: %s", call, text);
}

/* A core that n ranks of the node may run on counts as 1 / n for each of them. */
static int fair_share_of_cores(void)
{
    int sharers[CPU_SETSIZE] = {0};
    cpu_set_t mask;
    CPU_ZERO(&mask);
    bool known = sched_getaffinity(0, sizeof mask, &mask) == 0;
    for (int core = 0; core < CPU_SETSIZE; core++)
        sharers[core] = known && CPU_ISSET(core, &mask);
    MPI_CHECK(MPI_Allreduce(MPI_IN_PLACE, sharers, CPU_SETSIZE, MPI_INT, MPI_SUM, world.node));

    double share = 1e-9;
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (known && CPU_ISSET(core, &mask))
            share += 1.0 / sharers[core];
    return share < 1.0 ? 1 : (int)share;
}

/* A test aid, which lets one machine stand for several. */
static void split_into_pretended_nodes(void)
{
    const char *text = getenv("HALOCLINE_RANKS_PER_NODE");
    if (!text)
        return;
    char *end = NULL;
    const long ranks = strtol(text, &end, 10);
    if (*end || ranks < 1)
        world_abort("HALOCLINE_RANKS_PER_NODE must be a whole number from 1 on", EXIT_REFUSED);
    MPI_Comm machine = world.node;
    MPI_CHECK(MPI_Comm_split(machine, (int)(world.rank / ranks), world.rank, &world.node));
    MPI_CHECK(MPI_Comm_free(&machine));
}

void world_start(int *argc, char ***argv)
{
    int support = 0;
    if (MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &support) != MPI_SUCCESS)
        fail("cannot start MPI");
    MPI_CHECK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    MPI_CHECK(MPI_Comm_rank(MPI_COMM_WORLD, &world.rank));
    MPI_CHECK(MPI_Comm_size(MPI_COMM_WORLD, &world.size));
    MPI_CHECK(MPI_Comm_dup(MPI_COMM_WORLD, &world.failures));
    world.started = true;

    MPI_CHECK(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, world.rank, MPI_INFO_NULL,
                                  &world.node));
    int share = fair_share_of_cores();
    world.threads = threads_choose(support >= MPI_THREAD_FUNNELED ? share : 1);
    split_into_pretended_nodes();
    MPI_CHECK(MPI_Comm_rank(world.node, &world.node_rank));
    MPI_CHECK(MPI_Comm_size(world.node, &world.node_size));
    world.nodes = (int)world_wrapping_sum(world.node_rank == 0);
}

void world_finish(void)
{
    MPI_CHECK(MPI_Comm_free(&world.node));
    MPI_CHECK(MPI_Comm_free(&world.failures));
    world.started = false;
    if (MPI_Finalize() != MPI_SUCCESS)
        fail("cannot finish MPI");
}

/* A failing rank tells all higher ones that the failure has been reported, and first waits a moment
 * for such word from a lower one. MPI's own errors are ignored here: the abort follows anyway. */
static bool lower_rank_reports(void)
{
    for (int higher = world.rank + 1; higher < world.size; higher++) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (MPI_Isend(NULL, 0, MPI_BYTE, higher, 0, world.failures, &request) == MPI_SUCCESS)
            (void)MPI_Request_free(&request);
    }
    int heard = 0;
    double patience = world.size > 1 ? 0.5 : 0.0;
    for (double end = clock_seconds() + patience; !heard && clock_seconds() < end; usleep(1000))
        (void)MPI_Iprobe(MPI_ANY_SOURCE, 0, world.failures, &heard, MPI_STATUS_IGNORE);
    return heard;
}

void world_abort(const char *message, int code)
{
    bool may_call_mpi = world.started && thread_is_main();
    fflush(stdout);
    if (may_call_mpi && lower_rank_reports())
        sleep(5);
    else if (world.size > 1)
        fprintf(stderr, "halocline: %s (on rank %d)\n", message, world.rank);
    else
        fprintf(stderr, "halocline: %s\n", message);
    if (may_call_mpi && world.size > 1)
        (void)MPI_Abort(MPI_COMM_WORLD, code);
    /* Not exit(): HDF5's exit handler would close a file whose write failed, which can hang. */
    _exit(code);
}

int world_rank(void)
{
    return world.rank;
}

int world_size(void)
{
    return world.size;
}

int world_node_rank(void)
{
    return world.node_rank;
}

int world_node_size(void)
{
    return world.node_size;
}

MPI_Comm world_node(void)
{
    return world.node;
}

bool world_shares_node(int rank)
{
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Group node = MPI_GROUP_NULL;
    int place = MPI_UNDEFINED;
    MPI_CHECK(MPI_Comm_group(MPI_COMM_WORLD, &all));
    MPI_CHECK(MPI_Comm_group(world.node, &node));
    MPI_CHECK(MPI_Group_translate_ranks(all, 1, &rank, node, &place));
    MPI_CHECK(MPI_Group_free(&all));
    MPI_CHECK(MPI_Group_free(&node));
    return place != MPI_UNDEFINED;
}

int world_nodes(void)
{
    return world.nodes;
}

struct label world_mpi_name(void)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_CHECK(MPI_Get_library_version(text, &length));
    return label_format("%.*s", (int)strcspn(text, ",\n"), text);
}

bool world_mpi_is_cuda_aware(void)
{
#ifdef HAVE_MPI_CUDA_QUERY
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
}

int world_threads(void)
{
    return world.threads;
}

void world_barrier(void)
{
    if (world.size > 1)
        MPI_CHECK(MPI_Barrier(MPI_COMM_WORLD));
}

void world_broadcast(void *data, size_t bytes, int root)
{
    if (bytes > INT_MAX)
        fail("cannot broadcast %zu bytes", bytes);
    if (world.size > 1)
        MPI_CHECK(MPI_Bcast(data, (int)bytes, MPI_BYTE, root, MPI_COMM_WORLD));
}

static void combine(void *value, MPI_Datatype type, MPI_Op operation)
{
    if (world.size > 1)
        MPI_CHECK(MPI_Allreduce(MPI_IN_PLACE, value, 1, type, operation, MPI_COMM_WORLD));
}

int64_t world_min_integer(int64_t value)
{
    combine(&value, MPI_INT64_T, MPI_MIN);
    return value;
}

int64_t world_max_integer(int64_t value)
{
    combine(&value, MPI_INT64_T, MPI_MAX);
    return value;
}

uint64_t world_wrapping_sum(uint64_t value)
{
    /* In halves, since MPI may saturate an unsigned sum instead of wrapping it. */
    uint64_t low = value & UINT32_MAX;
    uint64_t high = value >> 32;
    combine(&low, MPI_UINT64_T, MPI_SUM);
    combine(&high, MPI_UINT64_T, MPI_SUM);
    return (high << 32) + low;
}

double world_sum(double value)
{
    combine(&value, MPI_DOUBLE, MPI_SUM);
    return value;
}

double world_min(double value)
{
    combine(&value, MPI_DOUBLE, MPI_MIN);
    return value;
}

double world_max(double value)
{
    combine(&value, MPI_DOUBLE, MPI_MAX);
    return value;
}

bool world_any(bool value)
{
    return world_max_integer(value) != 0;
}
