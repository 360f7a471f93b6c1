#include "base/system.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

double clock_seconds(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now); /* cannot fail for this clock */
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Copies what follows `label` on the first line of the file that starts with it. */
static int read_after(const char *path, const char *label, char rest[PATH_MAX])
{
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    char line[PATH_MAX];
    int found = 0;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, label, strlen(label)) == 0;
    (void)fclose(file);
    if (found) {
        line[strcspn(line, "\n")] = '\0';
        snprintf(rest, PATH_MAX, "%s", line + strlen(label));
    }
    return found;
}

static double number_after(const char *path, const char *label)
{
    char text[PATH_MAX];
    if (!read_after(path, label, text))
        return INFINITY;
    char *end = NULL;
    double number = strtod(text, &end);
    return end == text ? INFINITY : number;
}

/* Slurm and containers limit a job through its control group, or one of that group's parents. */
static double control_group_limit(void)
{
    char group[PATH_MAX];
    double limit = INFINITY;
    if (!read_after("/proc/self/cgroup", "0::", group))
        return limit;
    for (char *cut = group + strlen(group); cut; cut = strrchr(group, '/')) {
        char path[PATH_MAX + 32];
        *cut = '\0';
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group);
        limit = fmin(limit, number_after(path, ""));
    }
    return limit;
}

double host_memory_available(void)
{
    double available = 1024.0 * number_after("/proc/meminfo", "MemAvailable:");
    if (isinf(available))
        available = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return fmin(available, control_group_limit());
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
