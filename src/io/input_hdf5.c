#include "io/input_hdf5.h"

#include "base/text.h"
#include "io/h5_writer.h"

#include <stdlib.h>

#define MOST_DEPTH 64
#define OWN_DATA "data must lie in the file that is named"

/* What HDF5's iterators take from a visitor. They also return less than 0 if they fail. */
enum { GO_ON = 0, REFUSED = 1 };

struct place {
    const char *path; /* of the group or dataset; "" for the root */
    int depth;
    struct error *error;
};

static bool report_damage(struct error *error)
{
    return error_set(error, "the file is truncated, damaged or still being written");
}

static bool went_through(herr_t result, struct error *error)
{
    return result < 0 ? report_damage(error) : result == GO_ON;
}

static herr_t visit_link(hid_t root, const char *name, const H5L_info_t *link, void *error)
{
    (void)root;
    if (link->type == H5L_TYPE_HARD || link->type == H5L_TYPE_SOFT)
        return GO_ON;
    error_write(error, "'%.200s' is a link to another file; " OWN_DATA, name);
    return REFUSED;
}

static herr_t visit_attribute(hid_t dataset, const char *name, const H5A_info_t *info,
                              void *context)
{
    (void)info;
    const struct place *place = context;
    hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT);
    hid_t space = attribute < 0 ? -1 : H5Aget_space(attribute);
    int rank = space < 0 ? -1 : H5Sget_simple_extent_ndims(space);
    if (rank < 0)
        report_damage(place->error);
    if (rank > 1)
        error_write(place->error,
                    "the attribute %.200s of '%.200s' has %d axes, which the netCDF library cannot "
                    "read; store it with one",
                    name, place->path, rank);
    if (space >= 0)
        (void)H5Sclose(space);
    if (attribute >= 0)
        (void)H5Aclose(attribute);
    return rank < 0 || rank > 1 ? REFUSED : GO_ON;
}

/* This comes before any question about the dataset's shape, for which HDF5 may open its sources. */
static bool check_storage(hid_t dataset, const struct place *place)
{
    hid_t creation = H5Dget_create_plist(dataset);
    if (creation < 0)
        return report_damage(place->error);
    H5D_layout_t layout = H5Pget_layout(creation);
    int files = layout < 0 ? -1 : H5Pget_external_count(creation);
    if (files < 0)
        report_damage(place->error);
    else if (layout == H5D_VIRTUAL)
        error_write(place->error,
                    "'%.200s' is a virtual dataset, which may read any file; " OWN_DATA,
                    place->path);
    else if (files > 0)
        error_write(place->error, "'%.200s' keeps its values in another file; " OWN_DATA,
                    place->path);
    (void)H5Pclose(creation);
    return files == 0 && layout != H5D_VIRTUAL;
}

static bool check_dataset(hid_t dataset, struct place *place)
{
    return check_storage(dataset, place) &&
           went_through(
               H5Aiterate2(dataset, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, visit_attribute, place),
               place->error);
}

static herr_t visit_member(hid_t group, const char *name, const H5L_info_t *link, void *context);

static bool check_group(hid_t group, struct place *place)
{
    if (place->depth > MOST_DEPTH)
        return error_set(place->error,
                         "a group contains itself, or groups are more than %d deep, at '%.60s...'",
                         MOST_DEPTH, place->path);
    return went_through(H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, visit_member, place),
                        place->error);
}

static herr_t visit_member(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    const struct place *parent = context;
    char *path = text_format("%s%s%s", parent->path, parent->depth ? "/" : "", name);
    struct place place = {path, parent->depth + 1, parent->error};
    hid_t member = H5Oopen(group, name, H5P_DEFAULT);
    bool ok = true;
    if (member < 0 && link->type == H5L_TYPE_SOFT)
        ok = error_set(place.error, "'%.200s' is a link that leads nowhere", path);
    else if (member < 0)
        ok = report_damage(place.error);
    else if (H5Iget_type(member) == H5I_GROUP)
        ok = check_group(member, &place);
    else if (H5Iget_type(member) == H5I_DATASET)
        ok = check_dataset(member, &place);
    if (member >= 0)
        (void)H5Oclose(member);
    free(path);
    return ok ? GO_ON : REFUSED;
}

/* libnetcdf may have the file open for another variable. Under the same driver, HDF5 would share
 * that opening, and refuse one whose options differ. */
static hid_t open_apart(const char *path, struct error *error)
{
    hid_t access = H5Eset_auto2(H5E_DEFAULT, NULL, NULL) < 0 ? -1 : H5Pcreate(H5P_FILE_ACCESS);
    bool ready = access >= 0 && H5Pset_fapl_stdio(access) >= 0 && h5_without_locks(access) >= 0;
    hid_t file = ready ? H5Fopen(path, H5F_ACC_RDONLY, access) : -1;
    if (file < 0)
        report_damage(error);
    if (access >= 0)
        (void)H5Pclose(access);
    return file;
}

bool input_hdf5_check(const char *path, struct error *error)
{
    hid_t file = open_apart(path, error);
    if (file < 0)
        return false;
    /* A soft link may lead through one to another file, so none is followed until all are seen. */
    struct place root = {"", 0, error};
    bool ok =
        went_through(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, visit_link, error), error) &&
        check_group(file, &root);
    (void)H5Fclose(file);
    return ok;
}
