/* Measurements on standard output. Any rank may call these; only rank 0 prints. */
#ifndef HALOCLINE_COMPARE_TABLE_H
#define HALOCLINE_COMPARE_TABLE_H

#include "compare/comparison.h"

void table_print_machine(const struct machine *machine);
void table_print_contest(const struct contest *contest);
/* Where the files are, the warnings, and last the verdict. */
void table_print_end(const struct machine *machine, const char *folder, const char *stem,
                     const char *verdict);

#endif
