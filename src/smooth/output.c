#include "smooth/output.h"

#include "core/collectives.h"
#include "output/h5_file.h"
#include "smooth/companions.h"
#include "smooth/layout.h"

#include <stdlib.h>
#include <string.h>

#define CHUNK_VALUES (INT64_C(1) << 18)

/* A filled variable keeps its given values, to the last bit. */
bool output_is_single(const struct smooth_request *request, const struct slice *slice)
{
    const nc_type type = slice->variable.type;
    const bool is_wide = type == NC_INT || type == NC_UINT || type == NC_INT64 || type == NC_UINT64;
    return request->out_path && type != NC_DOUBLE &&
           !(request->fills && (is_wide || slice->encoding.packed));
}

/* A chunk is some whole rows of one map, so that a map is written in one pass in any order of axes.
 * Chunks are equally high, since the last takes its full size on the disk. */
static void define_result(const struct context *context, struct draft *draft,
                          const struct slice *slice, bool in_range, struct output_variable *result)
{
    const int64_t columns = slice->variable.length[slice->position[AXIS_X]];
    const int64_t rows = slice->variable.length[slice->position[AXIS_Y]];
    const nc_type type = result->single ? NC_FLOAT : NC_DOUBLE;
    result->owner = layout_define(context, draft, &slice->variable, type);
    result->chunk_rows = ceil_div(rows, ceil_div(rows, max64(1, CHUNK_VALUES / columns)));
    size_t chunk[INPUT_MAX_RANK];
    for (int k = 0; k < INPUT_MAX_RANK; k++)
        chunk[k] = 1;
    chunk[slice->position[AXIS_X]] = (size_t)min64(columns, CHUNK_VALUES);
    chunk[slice->position[AXIS_Y]] = (size_t)result->chunk_rows;
    layout_store(context, draft, &slice->variable, result->owner, chunk);
    result->missing = attributes_copy_unpacked(context, draft, &slice->variable, &slice->encoding,
                                               result->owner, type, in_range);
}

/* The results come first. Returns how many they are. */
static int list_variables(struct family *family, int input, const struct selection *selection)
{
    const struct subject *end = selection->subjects + selection->count;
    for (const struct subject *each = selection->subjects; each < end; each++)
        for (int part = 0; part < each->parts; part++)
            family_add(family, &each->variable[part]);
    const int results = family->count;
    for (const struct subject *each = selection->subjects; each < end; each++)
        family_add_coordinates(family, each->variable, &each->coordinates);
    family_add_companions(family);
    int count = 0;
    struct input_variable *all =
        selection->is_whole_file ? input_all_variables(input, &count) : NULL;
    for (int k = 0; k < count; k++)
        family_add(family, &all[k]);
    free(all);
    return results;
}

static bool copy_others(const struct context *context, const struct draft *draft, int input,
                        const struct selection *selection, struct error *error)
{
    struct family family = {0};
    const int first = list_variables(&family, input, selection);
    struct owner *to = allocate((size_t)family.count, sizeof *to);
    for (int k = first; k < family.count; k++)
        if (family.members[k].type > NC_MAX_ATOMIC_TYPE)
            notice(context, "the variable %s is left out, for its type", family.members[k].name);
        else
            to[k] = companion_define(context, draft, &family.members[k]);
    DRAFT_CHECK(draft, nc_enddef(draft->file));
    bool ok = true;
    for (int k = first; ok && k < family.count; k++)
        ok = family.members[k].type > NC_MAX_ATOMIC_TYPE ||
             companion_copy(draft, &family.members[k], to[k], error);
    free(family.members);
    free(to);
    return ok;
}

static bool start_on_this_rank(struct output *output, const struct smooth_request *request,
                               int input, const struct selection *selection,
                               struct slice (*slices)[MOST_PARTS], struct error *error)
{
    const struct context *context = request->device->context;
    struct draft *draft = &output->draft;
    if (!draft_create(draft, request->out_path, request->in.path, request->overwrite, error))
        return false;
    attributes_copy(context, draft, &(struct input_variable){.group = input, .id = NC_GLOBAL},
                    (struct owner){draft->file, NC_GLOBAL});
    char *command = smooth_command(request);
    attributes_add_history(draft, input, command);
    free(command);
    for (int k = 0; k < selection->count; k++)
        for (int part = 0, parts = selection->subjects[k].parts; part < parts; part++)
            define_result(context, draft, &slices[k][part],
                          request->fills || (parts == 1 && request->shape->keeps_range),
                          &output->variables[k][part]);
    if (copy_others(context, draft, input, selection, error))
        return true;
    draft_abandon(draft);
    return error_prefix(error, "%s: ", request->in.path);
}

bool output_start(struct output *output, const struct smooth_request *request, int input,
                  const struct selection *selection, struct slice (*slices)[MOST_PARTS],
                  struct error *error)
{
    const struct context *context = request->device->context;
    *output =
        (struct output){.variables = allocate((size_t)selection->count, sizeof *output->variables)};
    for (int k = 0; k < selection->count; k++)
        for (int part = 0; part < selection->subjects[k].parts; part++)
            output->variables[k][part] = (struct output_variable){
                .single = output_is_single(request, &slices[k][part]), .missing = NAN};
    const bool ok = context->rank != 0 || !request->out_path ||
                    start_on_this_rank(output, request, input, selection, slices, error);
    if (!error_agree(context, ok, error)) {
        free(output->variables);
        return false;
    }
    ranks_broadcast(context, output->variables,
                    (size_t)selection->count * sizeof *output->variables, 0);
    return true;
}

static void transpose(const char *from, char *to, int64_t width, int64_t height, bool single)
{
    for (int64_t j = 0; j < height; j++)
        for (int64_t i = 0; i < width; i++)
            if (single)
                memcpy(to + (i * height + j) * sizeof(float),
                       from + (j * width + i) * sizeof(float), sizeof(float));
            else
                memcpy(to + (i * height + j) * sizeof(double),
                       from + (j * width + i) * sizeof(double), sizeof(double));
}

void output_write(struct output *output, const struct output_variable *variable,
                  const struct slice *slice, const size_t *start, const void *map)
{
    const int x = slice->position[AXIS_X], y = slice->position[AXIS_Y];
    const int64_t width = slice->variable.length[x], height = slice->variable.length[y];
    const int64_t row_bytes = width * (int64_t)(variable->single ? sizeof(float) : sizeof(double));
    char *turned = x < y ? allocate((size_t)variable->chunk_rows, (size_t)row_bytes) : NULL;
    struct h5_silence silence;
    h5_silence_begin(&silence);
    for (int64_t first = 0; first < height; first += variable->chunk_rows) {
        const int64_t rows = min64(variable->chunk_rows, height - first);
        const char *piece = (const char *)map + first * row_bytes;
        size_t corner[INPUT_MAX_RANK], count[INPUT_MAX_RANK];
        for (int k = 0; k < slice->variable.rank; k++) {
            corner[k] = k == y ? (size_t)first : start[k];
            count[k] = (size_t)(k == x ? width : k == y ? rows : 1);
        }
        if (turned)
            transpose(piece, turned, width, rows, variable->single);
        DRAFT_CHECK(&output->draft, nc_put_vara(variable->owner.group, variable->owner.id, corner,
                                                count, turned ? turned : piece));
    }
    h5_silence_end(&silence);
    free(turned);
    draft_hurry(&output->draft);
}

void output_finish(struct output *output, const struct smooth_request *request, bool keep)
{
    const struct context *context = request->device->context;
    if (context->rank == 0 && request->out_path)
        (keep ? draft_publish : draft_abandon)(&output->draft);
    free(output->variables);
    ranks_barrier(context);
}
