/* A whole case file, from its bytes to the grid and the list of settings. */
#include "settings/settings.h"
#include "tests/unit/alone.h"

#include "fuzz.h"

static void check_case(const struct settings *settings)
{
    const struct grid *grid = &settings->grid;
    for (enum axis axis = AXIS_X; axis < AXES; axis++)
        require(grid->cells[axis] >= 1 && grid->cells[axis] <= INT32_MAX &&
                grid->from[axis] < grid->to[axis]);
    struct setting_entry *entries = settings_list(settings);
    for (const struct setting_entry *entry = entries; entry->key; entry++)
        require(*entry->value && !strpbrk(entry->value, "\r\n"));
    settings_list_free(entries);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const devices[] = {"auto", "cpu", NULL};
    static const char *const modes[] = {"host", "pinned", NULL};
    static const struct grid like = {GEOMETRY_SPHERE, {36, 18}, {0, -90},
                                     {360, 90},       {0},      .radius = 1};
    static const int64_t layout[AXES] = {2, 3};
    const struct label path = file_of(bytes, size);
    const struct settings_request request = {path.chars, NULL, devices, modes, false};
    struct settings settings;
    struct error error = {0};
    const bool ok =
        settings_load(alone(), &settings, &request, &error) &&
        settings_complete_grid(&settings, settings.like >= 0 ? &like : NULL, layout, &error);
    if (accepted(ok, &error))
        check_case(&settings);
    else
        require(strncmp(error.message, path.chars, strlen(path.chars)) == 0);
    settings_free(&settings);
    return 0;
}
