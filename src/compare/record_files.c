#include "compare/record_files.h"

#include "base/world.h"
#include "io/files.h"

#include <stdlib.h>

static const char *const suffixes[] = {"csv", "json"};

bool record_files_check(const char *folder, const char *stem, bool overwrite, struct error *error)
{
    bool ok = true;
    for (int k = 0; world_rank() == 0 && k < COUNT_OF(suffixes); k++) {
        char *path = text_format("%s/%s.%s", folder, stem, suffixes[k]);
        if (file_is_folder(path))
            ok = error_set(error, "%s is a folder; give another --out", path);
        else if (!overwrite && file_exists(path))
            ok = error_set(error, "%s exists; give --overwrite to replace it, or another --out",
                           path);
        free(path);
    }
    return error_agree(ok, error);
}

bool record_files_make_folder(const char *folder, struct error *error)
{
    return error_agree(world_rank() != 0 || folder_make(folder, error), error);
}

void record_files_write(const char *folder, const char *stem, struct json *json, struct csv *csv)
{
    char *const texts[] = {text_take(&csv->text), json_finish(json)};
    for (int k = 0; k < COUNT_OF(suffixes); k++) {
        char *path = text_format("%s/%s.%s", folder, stem, suffixes[k]);
        file_write(path, texts[k]);
        free(path);
        free(texts[k]);
    }
}

void json_spread(struct json *json, const char *key, struct spread spread)
{
    json_open(json, key, '{');
    json_number(json, "min", spread.min);
    json_number(json, "median", spread.median);
    json_number(json, "max", spread.max);
    json_close(json, '}');
}

void csv_spread(struct csv *csv, struct spread spread)
{
    csv_number(csv, spread.min);
    csv_number(csv, spread.median);
    csv_number(csv, spread.max);
}
