#include "case/identity.h"

#include "climate/climate.h"
#include "output/checkpoint.h"

#include <stdlib.h>
#include <string.h>

#define DATA_PREFIX "data."
#define CO2_KEY "radiation.co2"

static int data_index(const struct settings *settings, const char *key)
{
    for (int d = 0; strncmp(key, DATA_PREFIX, strlen(DATA_PREFIX)) == 0 && d < settings->data_count;
         d++)
        if (strcmp(key + strlen(DATA_PREFIX), settings->data[d].name) == 0)
            return d;
    return -1;
}

/* An identity leaves out what is implied, so that a new key does not change those of older runs. */
static bool is_implied(const struct setting_entry *entry)
{
    const char *implied = settings_implied(entry->key);
    return implied && strcmp(implied, entry->identity) == 0;
}

/* NULL if the lines neither give nor imply one. The caller frees it. */
static char *recorded_value(const char *lines, const char *key)
{
    char *value = lines_value(lines, key);
    const char *implied = settings_implied(key);
    return value || !implied ? value : text_copy(implied);
}

char *identity_of(const struct model *model, struct error *error)
{
    struct setting_entry *entries = settings_list(model->settings);
    struct text text = {0};
    bool ok = true;
    for (const struct setting_entry *entry = entries; ok && entry->key; entry++) {
        if (!entry->identity || is_implied(entry))
            continue;
        const int data = data_index(model->settings, entry->key);
        const bool table = strcmp(entry->key, CO2_KEY) == 0 && model->settings->climate.co2.path;
        const bool read = data >= 0 || table;
        uint64_t sum = table ? climate_fingerprint(model->climate) : 0;
        ok = data < 0 || model_fingerprint(model, data, &sum, error);
        text_add(&text, "%s = %s%s%s\n", entry->key, entry->identity, read ? " checksum " : "",
                 read ? checksum_text(sum).chars : "");
    }
    settings_list_free(entries);
    for (int d = model->settings->data_count; ok && d < model->names.count; d++) {
        uint64_t sum = 0;
        ok = model_fingerprint(model, d, &sum, error);
        text_add(&text, DATA_PREFIX "%s = array checksum %s\n", model->names.each[d].name,
                 checksum_text(sum).chars);
    }
    if (ok)
        return text_take(&text);
    free(text.chars);
    return NULL;
}

char *settings_lines(const struct settings *settings)
{
    struct setting_entry *entries = settings_list(settings);
    struct text text = {0};
    for (const struct setting_entry *entry = entries; entry->key; entry++)
        text_add(&text, "%s = %s\n", entry->key, entry->value);
    settings_list_free(entries);
    return text_take(&text);
}

static bool key_matches(const struct settings *settings, const char *key, const char *now,
                        const char *before, struct error *error)
{
    char *is = recorded_value(now, key);
    char *was = recorded_value(before, key);
    const bool same = is && was && strcmp(is, was) == 0;
    const int data = data_index(settings, key);
    const char *path = data >= 0                   ? settings->data[data].path
                       : strcmp(key, CO2_KEY) == 0 ? settings->climate.co2.path
                                                   : NULL;
    if (!same && path && was)
        error_write(error, "%s has changed: what it reads from %s is not what it was", key, path);
    else if (!same)
        error_write(error, "%s has changed from '%.200s' to '%.200s'", key, was ? was : "",
                    is ? is : "");
    free(is);
    free(was);
    return same;
}

bool identity_matches(const struct settings *settings, const char *now, const char *before,
                      const char *prefix, struct error *error)
{
    bool same = true;
    for (int turn = 0; turn < 2; turn++)
        for (const char *line = turn ? before : now; same && *line; line = next_line(line)) {
            char *key = text_format("%.*s", (int)strcspn(line, " \n"), line);
            /* Only a key has a dot: other lines belong to the file that holds the identity. */
            same = !strchr(key, '.') || strncmp(key, prefix, strlen(prefix)) != 0 ||
                   key_matches(settings, key, now, before, error);
            free(key);
        }
    return same;
}

bool identity_agrees_with_settings(const struct settings *settings, const char *lines)
{
    struct setting_entry *entries = settings_list(settings);
    bool same = true;
    for (const struct setting_entry *entry = entries; same && entry->key; entry++) {
        if (!entry->identity || data_index(settings, entry->key) >= 0 ||
            (strcmp(entry->key, CO2_KEY) == 0 && settings->climate.co2.path))
            continue;
        char *was = recorded_value(lines, entry->key);
        same = was && strcmp(was, entry->value) == 0;
        free(was);
    }
    settings_list_free(entries);
    return same;
}

const char *parent_checksum(const char *parent)
{
    const char *last_word = parent ? strrchr(parent, ' ') : NULL;
    return last_word ? last_word : "";
}

bool parents_match(const char *one, const char *other)
{
    return strcmp(parent_checksum(one), parent_checksum(other)) == 0;
}
