/* Times a device's kernels, and its copy bandwidth, on arrays of made-up values. One rank does it.
 */
#ifndef HALOCLINE_COMPARE_BENCH_H
#define HALOCLINE_COMPARE_BENCH_H

#include "problem/operator.h"

/* The most memory that the calls below take for a tile of side x side cells. */
double bench_bytes(int64_t side, bool forced);

/* Bytes read plus bytes written, per second. */
double bench_copy(struct device *device, int64_t side);

/* Cell updates per second of the kernel alone, without an exchange. */
double bench_kernel(struct device *device, int64_t side, struct operator_kind kind, bool reference);

/* What a one-step kernel moves for each cell: the copy bandwidth over this is its roofline. */
int bench_bytes_per_cell(struct operator_kind kind);

#endif
