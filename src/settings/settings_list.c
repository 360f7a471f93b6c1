/* The resolved settings, as they are printed, stored in files and compared at a restart. */
#include "settings/data_setting.h"
#include "settings/setting_values.h"

#include <ctype.h>
#include <stdlib.h>

void settings_resolve(struct settings *settings, const char *key, const char *value)
{
    struct setting_value *slot = settings_value(settings, key);
    char *listed = text_copy(value);
    free(slot->listed);
    slot->listed = listed;
}

const char *settings_implied(const char *key)
{
    const int index = key_find(key);
    return index >= 0 && keys[index].flags & KEY_IMPLIED ? keys[index].fallback : NULL;
}

/* A folder's name, or the units in a data file, may hold line breaks. */
static char *on_one_line(char *text)
{
    for (char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = ' ';
    return text;
}

static struct setting_entry data_entry(const struct data_selection *data)
{
    if (data->timing == DATA_TABLE) {
        char *name = table_name_text(data->path, data->columns);
        char *value = on_one_line(text_format("table %s", name));
        free(name);
        return (struct setting_entry){text_format("data.%s", data->name), value,
                                      text_copy("table")};
    }
    char *selection = on_one_line(data_setting_selection(data));
    return (struct setting_entry){text_format("data.%s", data->name),
                                  on_one_line(text_format("%s:%s", data->path, selection)),
                                  selection};
}

static struct setting_entry key_entry(const struct key *key, const struct setting_value *value)
{
    struct setting_entry entry = {text_copy(key->name), on_one_line(text_copy(value->listed)),
                                  NULL};
    if (!(key->flags & KEY_MAY_CHANGE))
        entry.identity = on_one_line(text_copy(value->identity ? value->identity : value->listed));
    return entry;
}

struct setting_entry *settings_list(const struct settings *settings)
{
    struct setting_entry *entries = allocate(
        (size_t)settings->data_count + (size_t)settings->point_count + (size_t)key_count + 1,
        sizeof *entries);
    int count = 0;
    for (int k = 0; k < settings->data_count; k++)
        entries[count++] = data_entry(&settings->data[k]);
    for (int k = 0; k < key_count; k++)
        if (settings->values->of_key[k].listed)
            entries[count++] = key_entry(&keys[k], &settings->values->of_key[k]);
    for (const struct point *point = settings->points;
         point < settings->points + settings->point_count; point++)
        entries[count++] = (struct setting_entry){
            .key = text_format("points.%s", point->name),
            .value = text_format("%s %s", number_text(point->place[AXIS_X]).chars,
                                 number_text(point->place[AXIS_Y]).chars)};
    return entries;
}

void settings_list_free(struct setting_entry *entries)
{
    for (struct setting_entry *entry = entries; entry && entry->key; entry++) {
        free(entry->key);
        free(entry->value);
        free(entry->identity);
    }
    free(entries);
}
