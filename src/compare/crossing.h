/* One buffer's way from the host to the device and back, for each kind of memory. */
#ifndef HALOCLINE_COMPARE_CROSSING_H
#define HALOCLINE_COMPARE_CROSSING_H

#include "run/timing.h"

struct crossing {
    const char *name, *method;
    enum memory_kind memory; /* MEMORY_KINDS for Thrust's own */
    enum { BY_COPY, BY_PREFETCH, BY_KERNEL, BY_FAULT, BY_THRUST } way;
};

extern const struct crossing crossings[];
extern const int crossing_count;

struct crossing_times {
    double allocate; /* on the host, with a first touch of every page */
    struct spread to_device, to_host;
};

/* The error says why it cannot be timed on this device, with buffers of up to that size. */
bool crossing_check(const struct crossing *crossing, struct device *device, size_t bytes,
                    struct error *error);

/* Ends the run if the values do not come back. */
struct crossing_times crossing_time(const struct crossing *crossing, struct device *device,
                                    size_t bytes, int64_t repeat);

#endif
