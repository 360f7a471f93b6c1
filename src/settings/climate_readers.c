#include "settings/climate_readers.h"

#include "parse/values.h"
#include "settings/data_setting.h"
#include "settings/key_readers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const output_field_names[] = {"albedo", "insolation", "net_radiation",
                                          "flux_x", "flux_y",     NULL};

/* The text without a comment and the unit. The caller frees it. */
static char *without_ppm(const char *text)
{
    char *copy = text_format("%.*s", (int)strcspn(text, "#;"), text);
    const size_t length = strlen(text_trim(copy));
    if (length > 3 && strcasecmp(copy + length - 3, "ppm") == 0)
        copy[length - 3] = '\0';
    text_trim(copy);
    return copy;
}

bool read_ppm(struct reading *reading)
{
    const char *text = reading->text;
    char *number = without_ppm(text);
    reading->text = number;
    const bool ok = read_number(reading);
    reading->text = text;
    free(number);
    return ok;
}

/* Also if it is a bad one, so that 400,5 is not looked for as a file. */
static bool is_meant_as_number(const char *text)
{
    char *number = without_ppm(text);
    double value = 0.0;
    const char *rest = number + value_scan_number(number, &value);
    const bool meant = rest > number && strspn(rest, "0123456789, ") == strlen(rest);
    free(number);
    return meant;
}

static bool read_table_name(struct reading *reading, char *text)
{
    struct co2_setting *co2 = reading->target;
    co2->path = table_name_read(text, "ppm", reading->beside, co2->columns, reading->error);
    if (!co2->path)
        return false;
    reading->identity = text_copy("table");
    reading->listed = table_name_text(co2->path, co2->columns);
    return true;
}

bool read_co2(struct reading *reading)
{
    struct co2_setting *co2 = reading->target;
    if (is_meant_as_number(reading->text)) {
        reading->target = &co2->ppm;
        return read_ppm(reading);
    }
    char *copy = text_copy(reading->text);
    const bool ok = read_table_name(reading, copy);
    free(copy);
    return ok;
}

bool read_output_fields(struct reading *reading)
{
    static const char separators[] = ", \t";
    unsigned *fields = reading->target;
    if (reading_is_word(reading, "none"))
        return true;
    for (const char *at = reading->text; *(at += strspn(at, separators));) {
        const size_t length = strcspn(at, separators);
        int index = 0;
        if (!value_choice(label_format("%.*s", (int)length, at).chars, output_field_names, &index,
                          reading->error))
            return false;
        *fields |= 1U << index;
        at += length;
    }
    struct text names = {0};
    for (int k = 0; output_field_names[k]; k++)
        if (*fields >> k & 1)
            text_add(&names, "%s%s", names.length ? ", " : "", output_field_names[k]);
    reading->identity = text_take(&names);
    return *fields || error_set(reading->error, "no field is named; for no fields, write none");
}

bool read_ice_albedo(struct reading *reading)
{
    struct settings *settings = reading->target;
    settings->ice.on = !reading_is_word(reading, "none");
    reading->target = &settings->ice.albedo;
    return !settings->ice.on || read_number(reading);
}

bool read_insolation(struct reading *reading)
{
    struct settings *settings = reading->target;
    settings->climate.sun = reading_is_word(reading, "seasonal") ? SUN_SEASONAL
                            : reading_is_word(reading, "annual") ? SUN_ANNUAL
                                                                 : SUN_FIELD;
    reading->target = &settings->field[FIELD_SUN];
    return settings->climate.sun != SUN_FIELD || read_field(reading);
}
