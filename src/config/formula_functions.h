/* The functions that a formula may call, and muparser set up with those alone. */
#ifndef HALOCLINE_CONFIG_FORMULA_FUNCTIONS_H
#define HALOCLINE_CONFIG_FORMULA_FUNCTIONS_H

#include "base/error.h"

/* `distance` and `point` have none of the three pointers: the plan spells them out. */
struct function {
    const char *name;
    int arguments; /* 0 for any number */
    double (*of_one)(double);
    double (*of_two)(double, double);
    double (*of_many)(const double *, int);
};

extern const struct function functions[];
extern const int function_count;

const struct function *function_find(const char *name);

/* A muparser handle that has compiled `program`, and run it once. In a program, _N is slots[N], and
 * there are also planedistance(x, y, a, b) and spheredistance(radius, lon, lat, a, b).
 * NULL if muparser refuses it. Only one thread at a time may call this. */
void *parser_create(const char *program, double *slots, struct error *error);
void parser_free(void *parser);
double parser_run(void *parser);

/* The number of the next slot that a program mentions, moving `at` past it; -1 at the end. */
int program_next_slot(const char **at);

#endif
