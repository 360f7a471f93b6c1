/* One run, from its case file to its summary. */
#ifndef HALOCLINE_RUN_RUN_H
#define HALOCLINE_RUN_RUN_H

#include "run/origin.h"

struct run_request {
    const char *case_path;
    const char *const *overrides; /* NULL-terminated */
    struct start_request start;
    bool quiet;
};

/* Collective. If the run is refused, nothing was written. */
enum exit_code run_case(const struct run_request *request, struct error *error);

#endif
