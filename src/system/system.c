#include "system/system.h"

#include "core/text.h"
#include "system/control_group.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

double clock_seconds(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now); /* cannot fail for this clock */
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

long process_preemptions(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? usage.ru_nivcsw : 0;
}

unsigned long long process_birth(int process)
{
    FILE *file = fopen(label_format("/proc/%d/stat", process).chars, "r");
    if (!file)
        return 0;
    char line[1024];
    /* The state follows the command's name, which may hold anything, and the birth 19 fields later.
     */
    const char *field = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    (void)fclose(file);
    if (!field || strncmp(field, ") Z", 3) == 0)
        return 0;
    for (int k = 0; field && k < 20; k++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

double system_file_number(const char *path, const char *label)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return NAN;
    char line[LINE_MAX];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, label, strlen(label)) == 0;
    (void)fclose(file);
    if (!found)
        return NAN;
    const char *text = line + strlen(label);
    char *end = NULL;
    const double number = strtod(text, &end);
    return end == text ? NAN : number;
}

static bool has_unread_bytes(int descriptor)
{
    struct stat status;
    int bytes = 0;
    return fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode) &&
           ioctl(descriptor, FIONREAD, &bytes) == 0 && bytes > 0;
}

void output_pipes_drain(double seconds)
{
    const double end = clock_seconds() + seconds;
    while ((has_unread_bytes(STDERR_FILENO) || has_unread_bytes(STDOUT_FILENO)) &&
           clock_seconds() < end)
        usleep(1000);
}

double host_memory_available(void)
{
    double available = 1024.0 * system_file_number("/proc/meminfo", "MemAvailable:");
    if (isnan(available))
        available = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return fmin(available, control_group_memory_left(""));
}

double process_memory_limit(void)
{
    const int resources[] = {RLIMIT_AS, RLIMIT_DATA};
    double least = INFINITY;
    for (int k = 0; k < 2; k++) {
        struct rlimit limit;
        if (getrlimit(resources[k], &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
            least = fmin(least, (double)limit.rlim_cur);
    }
    return least;
}
