#include "base/host_memory.h"

#include <ampkit/device.h>

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* The number after `key` at the start of a line of folder/name; NaN if there is none, or "max". */
static double number_in_file(const char *folder, const char *name, const char *key)
{
    char path[PATH_MAX + 64], line[256], *end = NULL;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NAN;
    double number = NAN;
    while (isnan(number) && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) == 0) {
            double value = strtod(line + strlen(key), &end);
            number = end > line + strlen(key) ? value : NAN;
        }
    }
    fclose(file);
    return number;
}

/* Versions 2 and 1. The page cache does not count as used, since the kernel would drop it. */
static const struct cgroup_version {
    const char *controller, *mount, *limit, *used_key;
} versions[] = {{"::", "/sys/fs/cgroup", "memory.max", "anon "},
                {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "}};

/* A limit may be on any group above the process's own. fmin() passes over NaN. */
static double left_in_groups(const struct cgroup_version *version, const char *group)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%.*s/", version->mount, (int)strcspn(group, "\n"), group);
    double left = INFINITY;
    for (char *slash; (slash = strrchr(folder + strlen(version->mount), '/'));) {
        *slash = '\0';
        left = fmin(left, number_in_file(folder, version->limit, "") -
                              number_in_file(folder, "memory.stat", version->used_key));
    }
    return left;
}

static double left_in_cgroup(void)
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    double left = INFINITY;
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
            const char *found = strstr(line, versions[i].controller);
            if (found)
                left = fmin(left,
                            left_in_groups(&versions[i], found + strlen(versions[i].controller)));
        }
    }
    if (file)
        fclose(file);
    return left;
}

static double left_in_address_space(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return (double)limit.rlim_cur - 1024 * number_in_file("/proc/self", "status", "VmSize:");
}

bool is_on_host(const char *device)
{
    const char *host = amp_device_type_name(0);
    return strncmp(device, host, strlen(host)) == 0;
}

double host_memory_available(int sharers)
{
    double of_host = 1024 * (number_in_file("/proc", "meminfo", "MemAvailable:") +
                             number_in_file("/proc", "meminfo", "SwapFree:"));
    return fmax(fmin(fmin(of_host, left_in_cgroup()) / sharers, left_in_address_space()), 0);
}
