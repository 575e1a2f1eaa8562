#include "base/cgroup.h"

#include "base/system_file.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

/* How one version of cgroups states one limit. */
typedef struct limit_def {
    const char *file_system;
    const char *controller;             /* "" in version 2, which has one tree for all */
    double (*read)(const char *folder); /* NaN if that group has no limit */
} limit_def;

static double cpu_quota_v1(const char *folder)
{
    double quota = system_file_number(folder, "cpu.cfs_quota_us", "", 0);
    return quota > 0 ? quota / system_file_number(folder, "cpu.cfs_period_us", "", 0) : NAN;
}

static double cpu_quota_v2(const char *folder)
{
    return system_file_number(folder, "cpu.max", "", 0) /
           system_file_number(folder, "cpu.max", "", 1);
}

/* Some sandboxes show a limit and no statistics. */
static double memory_used(const char *folder, const char *key)
{
    return fmax(system_file_number(folder, "memory.stat", key, 0), 0);
}

static double memory_left_v1(const char *folder)
{
    return system_file_number(folder, "memory.limit_in_bytes", "", 0) -
           memory_used(folder, "total_rss ");
}

static double memory_left_v2(const char *folder)
{
    return system_file_number(folder, "memory.max", "", 0) - memory_used(folder, "anon ");
}

/* Whether `item` is in a list with commas. An empty list has only the empty item. */
static bool list_has(const char *list, const char *item)
{
    for (size_t length;; list += length + 1) {
        length = strcspn(list, ",");
        if (length == strlen(item) && strncmp(list, item, length) == 0)
            return true;
        if (!list[length])
            return false;
    }
}

/* The process's group, from lines of the form "number:controllers:group". It points into `line`. */
static const char *find_group(const char *root, const limit_def *def, char line[PATH_MAX])
{
    FILE *file = system_file_open(root, "proc/self/cgroup");
    if (!file)
        return NULL;
    const char *group = NULL;
    while (!group && fgets(line, PATH_MAX, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        if (rest && list_has(controllers, def->controller))
            group = strsep(&rest, "\n");
    }
    fclose(file);
    return group;
}

/* In place. mountinfo writes a space or a backslash as a backslash and three octal digits. */
static const char *unescape(char *path)
{
    char *out = path;
    for (const char *in = path; *in; in++) {
        bool is_escape = *in == '\\' && strspn(in + 1, "01234567") >= 3;
        *out++ = (char)(is_escape ? (in[1] - '0') * 64 + (in[2] - '0') * 8 + (in[3] - '0') : *in);
        in += is_escape ? 3 : 0;
    }
    *out = '\0';
    return path;
}

/* A container's mount may show only the groups from `top` down. */
typedef struct cgroup_mount {
    const char *top, *folder;
} cgroup_mount;

/* Reads "id parent device top folder options [tags] - type source controllers". False for a mount
 * of anything else. */
static bool parse_mount(char *line, const limit_def *def, cgroup_mount *mount)
{
    char *rest = strstr(line, " - "), *fields[5];
    if (!rest)
        return false;
    *rest = '\0';
    rest += strlen(" - ");
    const char *type = strsep(&rest, " ");
    strsep(&rest, " ");
    for (int i = 0; i < 5; i++)
        fields[i] = strsep(&line, " ");
    if (!rest || !fields[4] || strcmp(type, def->file_system) != 0)
        return false;
    *mount = (cgroup_mount){unescape(fields[3]), unescape(fields[4])};
    return !*def->controller || list_has(strsep(&rest, "\n"), def->controller);
}

/* The path from a mount's top down to `group`, or NULL if the mount does not show it. */
static const char *path_below(const char *top, const char *group)
{
    if (strcmp(group, "/") == 0) /* of a cgroup namespace, which may be newer than the mount */
        return "";
    size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    bool is_below = strncmp(group, top, length) == 0 && (!group[length] || group[length] == '/');
    return is_below && strncmp(group + length, "/..", 3) != 0 ? group + length : NULL;
}

/* fmin() passes over NaN. */
static double least_up_to_top(const char *root, const limit_def *def, const char *mount,
                              const char *path)
{
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s%s/", root, mount, path) >= (int)sizeof folder)
        return INFINITY;
    double least = INFINITY;
    for (char *slash; (slash = strrchr(folder + strlen(root) + strlen(mount), '/'));) {
        *slash = '\0';
        least = fmin(least, def->read(folder));
    }
    return least;
}

static double least_limit(const char *root, const limit_def *def)
{
    char group_line[PATH_MAX], line[PATH_MAX];
    const char *group = find_group(root, def, group_line);
    FILE *mounts = group ? system_file_open(root, "proc/self/mountinfo") : NULL;
    if (!mounts)
        return INFINITY;
    double least = INFINITY;
    for (cgroup_mount mount; fgets(line, sizeof line, mounts);) {
        const char *path = parse_mount(line, def, &mount) ? path_below(mount.top, group) : NULL;
        if (path)
            least = fmin(least, least_up_to_top(root, def, mount.folder, path));
    }
    fclose(mounts);
    return least;
}

double cgroup_cpu_quota(const char *root)
{
    return fmin(least_limit(root, &(limit_def){"cgroup", "cpu", cpu_quota_v1}),
                least_limit(root, &(limit_def){"cgroup2", "", cpu_quota_v2}));
}

double cgroup_memory_left(const char *root)
{
    return fmin(least_limit(root, &(limit_def){"cgroup", "memory", memory_left_v1}),
                least_limit(root, &(limit_def){"cgroup2", "", memory_left_v2}));
}
