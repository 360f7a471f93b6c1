#include "smooth/layout.h"

#include "input/input_pieces.h"

#include <hdf5.h>
#include <netcdf_filter.h>
#include <stdlib.h>

/* The draft's group for one of the input's. */
static int twin_group(const struct context *context, const struct draft *draft, int group)
{
    int parent = 0;
    if (nc_inq_grp_parent(group, &parent) != NC_NOERR)
        return draft->file;
    const int twin_parent = twin_group(context, draft, parent);
    struct input_variable from = {.group = group, .id = NC_GLOBAL};
    struct owner to = {.id = NC_GLOBAL};
    NETCDF_CHECK(nc_inq_grpname(group, from.name));
    if (nc_inq_grp_ncid(twin_parent, from.name, &to.group) != NC_NOERR) {
        DRAFT_CHECK(draft, nc_def_grp(twin_parent, from.name, &to.group));
        attributes_copy(context, draft, &from, to);
    }
    return to.group;
}

static int list_own_axes(int group, int *count, int *ids)
{
    return nc_inq_dimids(group, count, ids, 0);
}

static bool is_among(int (*list)(int, int *, int *), int group, int dimension)
{
    int count = 0;
    NETCDF_CHECK(list(group, &count, NULL));
    int *ids = allocate((size_t)count, sizeof *ids);
    NETCDF_CHECK(list(group, &count, ids));
    bool found = false;
    for (int k = 0; k < count; k++)
        found = found || ids[k] == dimension;
    free(ids);
    return found;
}

static int twin_axis(const struct context *context, const struct draft *draft,
                     const struct input_variable *like, int position)
{
    const int dimension = like->dimension[position];
    int home = like->group;
    while (!is_among(list_own_axes, home, dimension) && nc_inq_grp_parent(home, &home) == NC_NOERR)
        continue;
    char name[NC_MAX_NAME + 1];
    NETCDF_CHECK(nc_inq_dimname(like->group, dimension, name));
    const int group = twin_group(context, draft, home);
    int twin = 0;
    if (nc_inq_dimid(group, name, &twin) == NC_NOERR && is_among(list_own_axes, group, twin))
        return twin;
    const bool unlimited = is_among(nc_inq_unlimdims, home, dimension);
    DRAFT_CHECK(
        draft,
        nc_def_dim(group, name, unlimited ? NC_UNLIMITED : (size_t)like->length[position], &twin));
    return twin;
}

struct owner layout_define(const struct context *context, const struct draft *draft,
                           const struct input_variable *like, nc_type type)
{
    int axes[INPUT_MAX_RANK] = {0};
    for (int k = 0; k < like->rank; k++)
        axes[k] = twin_axis(context, draft, like, k);
    struct owner made = {.group = twin_group(context, draft, like->group)};
    DRAFT_CHECK(draft, nc_def_var(made.group, like->name, type, like->rank, axes, &made.id));
    return made;
}

/* HDF5's n-bit and scale-offset filters are tied to the stored type, and the second loses digits.
 */
static int copy_filter(const struct input_variable *like, struct owner made, unsigned filter)
{
    if (filter == H5Z_FILTER_NBIT || filter == H5Z_FILTER_SCALEOFFSET)
        return NC_EFILTER;
    int coding = 0, block = 0;
    if (filter == H5Z_FILTER_SZIP) {
        NETCDF_CHECK(nc_inq_var_szip(like->group, like->id, &coding, &block));
        return nc_def_var_szip(made.group, made.id, coding & NC_SZIP_NN ? NC_SZIP_NN : NC_SZIP_EC,
                               block);
    }
    size_t count = 0;
    NETCDF_CHECK(nc_inq_var_filter_info(like->group, like->id, filter, &count, NULL));
    unsigned *parameters = allocate(count, sizeof *parameters);
    NETCDF_CHECK(nc_inq_var_filter_info(like->group, like->id, filter, &count, parameters));
    const int status = nc_def_var_filter(made.group, made.id, filter, count, parameters);
    free(parameters);
    return status;
}

/* The library orders shuffling and the checksum by itself. Any other filter is a compressor. */
void layout_store(const struct context *context, const struct draft *draft,
                  const struct input_variable *like, struct owner made, const size_t *chunk)
{
    DRAFT_CHECK(draft, nc_def_var_chunking(made.group, made.id, NC_CHUNKED, chunk));
    /* Chunks are written whole, so a cache would only take memory. */
    DRAFT_CHECK(draft, nc_set_var_chunk_cache(made.group, made.id, 1, 1, 0.0F));
    if (like->type == NC_STRING || !input_chunk_shape(like, (size_t[INPUT_MAX_RANK]){0}))
        return;
    int shuffle = 0, deflate = 0, level = 0, checksum = 0;
    NETCDF_CHECK(nc_inq_var_deflate(like->group, like->id, &shuffle, &deflate, &level));
    NETCDF_CHECK(nc_inq_var_fletcher32(like->group, like->id, &checksum));
    if (shuffle || deflate)
        DRAFT_CHECK(draft, nc_def_var_deflate(made.group, made.id, shuffle, deflate, level));
    if (checksum)
        DRAFT_CHECK(draft, nc_def_var_fletcher32(made.group, made.id, NC_FLETCHER32));
    size_t count = 0;
    NETCDF_CHECK(nc_inq_var_filter_ids(like->group, like->id, &count, NULL));
    unsigned *filters = allocate(count, sizeof *filters);
    NETCDF_CHECK(nc_inq_var_filter_ids(like->group, like->id, &count, filters));
    for (size_t k = 0; k < count; k++)
        if (filters[k] > H5Z_FILTER_FLETCHER32 && copy_filter(like, made, filters[k]) != NC_NOERR) {
            /* Without the filter at all, reading will fail, and say so. */
            if (H5Zfilter_avail((H5Z_filter_t)filters[k]) > 0)
                notice(
                    context,
                    "warning: '%s' is deflated instead, since the HDF5 filter %u cannot be written "
                    "here",
                    like->name, filters[k]);
            DRAFT_CHECK(draft, nc_def_var_deflate(made.group, made.id, 1, 1, 1));
        }
    free(filters);
}
