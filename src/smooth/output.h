/* The file of results. Only rank 0 has it. */
#ifndef HALOCLINE_SMOOTH_OUTPUT_H
#define HALOCLINE_SMOOTH_OUTPUT_H

#include "input/dataset_slice.h"
#include "smooth/attributes.h"
#include "smooth/selection.h"

struct output_variable {
    struct owner owner;
    bool single;    /* float32 */
    double missing; /* the mark for that */
    int64_t chunk_rows;
};

/* Owns its list. */
struct output {
    struct draft draft;
    struct output_variable (*variables)[MOST_PARTS]; /* for each subject, on all ranks */
};

/* Whether a variable's results are float32. */
bool output_is_single(const struct smooth_request *request, const struct slice *slice);

/* Collective. Writes all but the results, of which `slices` has the first maps, subject by subject.
 * If it succeeds, output_finish must follow. Without an output path, it only lists the variables.
 */
bool output_start(struct output *output, const struct smooth_request *request, int input,
                  const struct selection *selection, struct slice (*slices)[MOST_PARTS],
                  struct error *error);

/* On rank 0, on any thread. Writes the whole map at `start`, in the file's order of rows. */
void output_write(struct output *output, const struct output_variable *variable,
                  const struct slice *slice, const size_t *start, const void *map);

/* Collective. Gives the file its name, or else removes it. */
void output_finish(struct output *output, const struct smooth_request *request, bool keep);

#endif
