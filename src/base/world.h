/* The ranks of this launch: starting and ending MPI, checked calls, and small collectives.
 * Only the main thread calls MPI. */
#ifndef HALOCLINE_BASE_WORLD_H
#define HALOCLINE_BASE_WORLD_H

#include "base/text.h"

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MPI_CHECK(call) world_check((call), #call)
void world_check(int status, const char *call);

void world_start(int *argc, char ***argv);
void world_finish(void);

/* Prints the message once, even if several ranks get here together, and ends them all. */
_Noreturn void world_abort(const char *message, int code);

/* Before world_start these describe a single rank. */
int world_rank(void);
int world_size(void);
int world_node_rank(void);
int world_node_size(void);
MPI_Comm world_node(void); /* the ranks that share this rank's memory */

bool world_shares_node(int rank);
int world_nodes(void);

/* The first words of the library's own description. */
struct label world_mpi_name(void);
/* Whether MPI says that it takes pointers to a GPU's memory. */
bool world_mpi_is_cuda_aware(void);

/* How many threads this rank may use without taking cores from the others on its node. */
int world_threads(void);

void world_barrier(void);
void world_broadcast(void *data, size_t bytes, int root);
int64_t world_min_integer(int64_t value);
int64_t world_max_integer(int64_t value);
uint64_t world_wrapping_sum(uint64_t value);
double world_sum(double value);
double world_min(double value);
double world_max(double value);
bool world_any(bool value);

#endif
