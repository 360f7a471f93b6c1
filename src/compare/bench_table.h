/* `halocline bench --all`: the tuned kernel's rate for every way in which a case's fields may vary.
 */
#ifndef HALOCLINE_COMPARE_BENCH_TABLE_H
#define HALOCLINE_COMPARE_BENCH_TABLE_H

#include "device/device.h"
#include "output/json.h"

/* Adds the array `cases` to the JSON, and a line for each distinct kernel to the text. */
void bench_table(struct device *device, int64_t side, struct json *json, struct text *lines);

#endif
