/* Unless told otherwise, Open MPI binds each rank of a small job to a single core, however many the
 * host has. The program undoes that, and the ranks then divide the CPUs among them. A rank that was
 * given more than a core, or whose core the user asked for, stays where it is. */
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ANCESTORS = 16, COMMAND_BYTES = 16384 };

/* Each list holds prefixes. Open MPI 4 passes its options on to the ranks as variables. Open MPI 5
 * does not, so they are read from the launcher's command line, less their dashes. */
static const char *const binding_variables[] = {"OMPI_MCA_hwloc_base_bind",
                                                "OMPI_MCA_hwloc_base_cpu_",
                                                "OMPI_MCA_hwloc_base_slot_list",
                                                "OMPI_MCA_rmaps_base_cpus_per_",
                                                "OMPI_MCA_rmaps_rank_file_path",
                                                "OMPI_MCA_orte_rankfile",
                                                "PRTE_MCA_hwloc_default_",
                                                "OMPI_COMMAND=taskset",
                                                "OMPI_COMMAND=numactl",
                                                "OMPI_COMMAND=hwloc-bind",
                                                "OMP_PROC_BIND",
                                                "OMP_PLACES",
                                                "GOMP_CPU_AFFINITY",
                                                NULL};
static const char *const mapping_variables[] = {
    "OMPI_MCA_rmaps_base_mapping_policy=", "PRTE_MCA_rmaps_default_mapping_policy=", NULL};
static const char *const binding_options[] = {"bind-to",        "bindto",          "cpu-set",
                                              "cpu-list",       "rankfile",        "cpus-per-",
                                              "hwloc_default_", "hwloc_base_bind", NULL};
static const char *const mapping_options[] = {"map-by", "mapby", "rmaps_default_mapping_policy",
                                              "rmaps_base_mapping_policy", NULL};
static const char *const launchers[] = {"mpirun", "mpiexec", "orte", "prte", NULL};

/* What follows the first prefix that `text` has, or NULL. */
static const char *after_prefix(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return text + strlen(*prefixes);
    return NULL;
}

/* A mapping by node or slot says nothing of cores. Not strcasestr(), whose tables a glibc before
 * 2.32 sets up only later. */
static bool mapping_picks_cores(const char *policy)
{
    static const char *const words[] = {"core", "hwt", "cache", "pe=", "pe-list", "rankfile", NULL};
    for (; *policy; policy++)
        for (const char *const *word = words; *word; word++)
            if (strncasecmp(policy, *word, strlen(*word)) == 0)
                return true;
    return false;
}

static bool environment_binds(char *const *environment)
{
    for (; *environment; environment++) {
        const char *policy = after_prefix(*environment, mapping_variables);
        if (after_prefix(*environment, binding_variables) ||
            (policy && mapping_picks_cores(policy)))
            return true;
    }
    return false;
}

static bool command_binds(const char *word, const char *end)
{
    for (const char *next; word < end; word = next) {
        next = word + strlen(word) + 1;
        word += strspn(word, "-");
        const char *rest = after_prefix(word, mapping_options);
        const char *policy = rest && !*rest && next < end ? next : rest;
        if (after_prefix(word, binding_options) || (policy && mapping_picks_cores(policy)))
            return true;
    }
    return false;
}

static long number_in_variable(char *const *environment, const char *name_and_equals)
{
    for (; *environment; environment++)
        if (strncmp(*environment, name_and_equals, strlen(name_and_equals)) == 0)
            return strtol(*environment + strlen(name_and_equals), NULL, 10);
    return 0;
}

/* Reads the start of the file folder<number>/name as a string, and returns its length. */
static size_t read_text(const char *folder, int number, const char *name, char *text, size_t size)
{
    char path[128];
    snprintf(path, sizeof path, "%s%d/%s", folder, number, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t bytes = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0)
        close(file);
    size_t length = bytes > 0 ? (size_t)bytes : 0;
    text[length] = '\0';
    return length;
}

static bool is_one_core(const cpu_set_t *cpus)
{
    long core = -1;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        char siblings[32];
        size_t length = read_text("/sys/devices/system/cpu/cpu", cpu,
                                  "topology/thread_siblings_list", siblings, sizeof siblings);
        long first = length ? strtol(siblings, NULL, 10) : cpu;
        if (core >= 0 && core != first)
            return false;
        core = first;
    }
    return true;
}

static pid_t parent_of(pid_t process)
{
    char status[512];
    read_text("/proc/", process, "status", status, sizeof status);
    const char *line = strstr(status, "\nPPid:");
    return line ? (pid_t)strtol(line + strlen("\nPPid:"), NULL, 10) : 0;
}

/* Gets the CPUs of the launcher, above any scripts. False if the user has chosen the rank's `own`,
 * there or in a script. */
static bool find_launchers_cpus(const cpu_set_t *own, cpu_set_t *cpus)
{
    static char command[COMMAND_BYTES];
    pid_t process = getppid();
    for (int i = 0; i < MAX_ANCESTORS && process > 0; i++, process = parent_of(process)) {
        if (sched_getaffinity(process, sizeof *cpus, cpus) != 0)
            return false;
        size_t length = read_text("/proc/", process, "cmdline", command, sizeof command);
        if (after_prefix(basename(command), launchers))
            return !command_binds(command, command + length);
        if (!CPU_EQUAL(own, cpus))
            return false;
    }
    /* It is outside this container. The kernel cuts "all" down to what is allowed. */
    memset(cpus, 0xFF, sizeof *cpus);
    return true;
}

static void unpin(int argc, char **argv, char **environment)
{
    (void)argc, (void)argv;
    long ranks = number_in_variable(environment, "OMPI_COMM_WORLD_LOCAL_SIZE=");
    /* A single thread is best left where it is. */
    if (ranks < 1 || number_in_variable(environment, "OMP_NUM_THREADS=") == 1 ||
        environment_binds(environment))
        return;
    cpu_set_t own, wanted;
    if (sched_getaffinity(0, sizeof own, &own) == 0 && is_one_core(&own) &&
        find_launchers_cpus(&own, &wanted) && CPU_COUNT(&wanted) / CPU_COUNT(&own) > ranks)
        sched_setaffinity(0, sizeof wanted, &wanted);
}

/* OpenMP counts the CPUs as its library starts. Only this section runs earlier, and so before
 * getenv() works. */
__attribute__((used, section(".preinit_array"))) static __typeof__(&unpin) run_first = unpin;
