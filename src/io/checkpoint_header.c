#include "io/checkpoint_header.h"

#include "base/hash.h"
#include "base/world.h"

#include <inttypes.h>
#include <stdlib.h>

/* HDF5 would keep an attribute of over 64 KiB outside its own checksums, and it can crash on a
 * damaged one. So a longer text is stored in pieces. */
#define PIECE_BYTES 60000

static const char *const integer_names[] = {"nx", "ny", "step", "start_year"};
static const char *const number_names[] = {"dt", "start_seconds"};
static const char *const text_names[] = {"version",        "variable", "settings",
                                         "identity",       "parent",   "fields_checksum",
                                         "state_checksum", "numbers",  "arrays"};

static struct label header_checksum(const struct checkpoint_header *header)
{
    uint64_t sum = CHECKPOINT_FORMAT_VERSION;
    for (int k = 0; k < CHECKPOINT_INTEGERS; k++)
        sum = hash_join(sum, (uint64_t)header->integer[k]);
    for (int k = 0; k < CHECKPOINT_NUMBERS; k++)
        sum = hash_join(sum, bits_of(header->number[k]));
    for (int k = 0; k < CHECKPOINT_TEXTS; k++)
        sum = hash_text(sum, header->text[k]);
    return checksum_text(sum);
}

static struct label piece_name(const char *name, int index)
{
    return index ? label_format("%s.%d", name, index) : label_format("%s", name);
}

static void put_text(const struct h5_writer *w, const char *name, const char *text)
{
    for (int k = 0; k == 0 || *text; k++) {
        char *piece = text_format("%.*s", PIECE_BYTES, text);
        h5_put_text(w, w->file, piece_name(name, k).chars, piece);
        text += strlen(piece);
        free(piece);
    }
}

void checkpoint_put_header(const struct h5_writer *w, const struct checkpoint_header *header)
{
    h5_put_integer(w, w->file, "format_version", CHECKPOINT_FORMAT_VERSION);
    for (int k = 0; k < CHECKPOINT_INTEGERS; k++)
        h5_put_integer(w, w->file, integer_names[k], header->integer[k]);
    for (int k = 0; k < CHECKPOINT_NUMBERS; k++)
        h5_put_number(w, w->file, number_names[k], header->number[k]);
    for (int k = 0; k < CHECKPOINT_TEXTS; k++)
        put_text(w, text_names[k], header->text[k]);
    h5_put_text(w, w->file, "header_checksum", header_checksum(header).chars);
}

/* With a NULL `value`, reads a string into a new `*text`. */
static bool get_attribute(hid_t file, const char *name, hid_t type, void *value, char **text,
                          struct error *error)
{
    hid_t attribute = H5Aopen(file, name, H5P_DEFAULT);
    hid_t space = attribute < 0 ? -1 : H5Aget_space(attribute);
    hid_t stored = attribute < 0 ? -1 : H5Aget_type(attribute);
    bool ok = space >= 0 && stored >= 0 && H5Sget_simple_extent_npoints(space) == 1;
    if (ok && !value) {
        ok = H5Tget_class(stored) == H5T_STRING && H5Tis_variable_str(stored) == 0 &&
             H5Tget_size(stored) <= PIECE_BYTES;
        value = *text = ok ? allocate(H5Tget_size(stored) + 1, 1) : NULL;
        type = stored;
    }
    ok = ok && H5Aread(attribute, type, value) >= 0;
    h5_let_go(stored);
    h5_let_go(space);
    h5_let_go(attribute);
    return ok || error_set(error, "its attribute '%s' is missing or cannot be read", name);
}

static bool get_text(hid_t file, const char *name, char **whole, struct error *error)
{
    struct text text = {0};
    bool ok = true;
    for (int k = 0; ok && (k == 0 || H5Aexists(file, piece_name(name, k).chars) > 0); k++) {
        char *piece = NULL;
        ok = get_attribute(file, piece_name(name, k).chars, -1, NULL, &piece, error);
        if (ok)
            text_add(&text, "%s", piece);
        free(piece);
    }
    *whole = text_take(&text);
    return ok;
}

static bool get_header(hid_t file, struct checkpoint_header *header, struct error *error)
{
    bool ok = true;
    for (int k = 0; ok && k < CHECKPOINT_INTEGERS; k++)
        ok = get_attribute(file, integer_names[k], H5T_NATIVE_INT64, &header->integer[k], NULL,
                           error);
    for (int k = 0; ok && k < CHECKPOINT_NUMBERS; k++)
        ok = get_attribute(file, number_names[k], H5T_NATIVE_DOUBLE, &header->number[k], NULL,
                           error);
    for (int k = 0; ok && k < CHECKPOINT_TEXTS; k++)
        ok = get_text(file, text_names[k], &header->text[k], error);
    char *stored = NULL;
    ok = ok && get_attribute(file, "header_checksum", -1, NULL, &stored, error) &&
         (strcmp(stored, header_checksum(header).chars) == 0 ||
          error_set(error, "its attributes do not match their checksum"));
    free(stored);
    return ok;
}

enum checkpoint_verdict checkpoint_read_header(const char *path, struct checkpoint_header *header,
                                               struct error *error)
{
    *header = (struct checkpoint_header){0};
    int64_t version = 0;
    hid_t file = h5_open_to_read(path, error);
    bool ok =
        file >= 0 && get_attribute(file, "format_version", H5T_NATIVE_INT64, &version, NULL, error);
    if (ok && version != CHECKPOINT_FORMAT_VERSION)
        ok = error_set(error,
                       "it has format_version %" PRId64 ", and this halocline reads version %d",
                       version, CHECKPOINT_FORMAT_VERSION);
    ok = ok && get_header(file, header, error);
    h5_let_go(file);
    if (error_agree(ok, error) && ok)
        return CHECKPOINT_WHOLE;
    checkpoint_header_free(header);
    return world_any(version > CHECKPOINT_FORMAT_VERSION) ? CHECKPOINT_TOO_NEW : CHECKPOINT_DAMAGED;
}

void checkpoint_header_free(struct checkpoint_header *header)
{
    for (int k = 0; k < CHECKPOINT_TEXTS; k++)
        free(header->text[k]);
    *header = (struct checkpoint_header){0};
}
