#include "base/host.h"

#include "base/cgroup.h"
#include "base/options.h"
#include "base/system_file.h"

#include <ampkit/library.h>

#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

static host_cpus own_cpus;

/* A core goes by its lowest CPU. Where the topology is hidden, each CPU counts as one. */
static int core_of(const char *root, int cpu)
{
    char name[96];
    snprintf(name, sizeof name, "sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
    double first = system_file_number(root, name, "", 0);
    return first >= 0 && first < cpu ? (int)first : cpu;
}

void host_count_cpus(const char *root, host_cpus *cpus)
{
    bool is_counted[HOST_MAX_CPUS] = {false};
    cpus->count = cpus->cores = 0;
    for (int cpu = 0; cpu < HOST_MAX_CPUS; cpu++) {
        if (!cpus->is_allowed[cpu])
            continue;
        int core = core_of(root, cpu);
        cpus->count++;
        cpus->cores += !is_counted[core];
        is_counted[core] = true;
    }
    cpus->quota = cgroup_cpu_quota(root);
}

/* The main thread's, since the caller may be a thread that was pinned. */
static void allow_affinity_mask(host_cpus *cpus)
{
    cpu_set_t mask[HOST_MAX_CPUS / CPU_SETSIZE];
    bool is_known = sched_getaffinity(getpid(), sizeof mask, mask) == 0;
    int count = is_known ? HOST_MAX_CPUS : omp_get_num_procs();
    for (int cpu = 0; cpu < count && cpu < HOST_MAX_CPUS; cpu++)
        cpus->is_allowed[cpu] = !is_known || CPU_ISSET_S(cpu, sizeof mask, mask);
}

/* Under OMP_PROC_BIND or OMP_PLACES, OpenMP has pinned the main thread to the first place. */
static void allow_places(host_cpus *cpus, int places)
{
    static int ids[HOST_MAX_CPUS];
    for (int place = 0; place < places; place++) {
        int count = omp_get_place_num_procs(place);
        if (count > HOST_MAX_CPUS)
            continue;
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++)
            if (ids[i] < HOST_MAX_CPUS)
                cpus->is_allowed[ids[i]] = true;
    }
}

static void read_own_cpus(void)
{
    int places = omp_get_proc_bind() == omp_proc_bind_false ? 0 : omp_get_num_places();
    allow_affinity_mask(&own_cpus);
    allow_places(&own_cpus, places);
    host_count_cpus("", &own_cpus);
    /* Where the places are hardware threads, fewer threads might crowd onto half of the cores. */
    if (places > own_cpus.cores)
        own_cpus.cores = places < own_cpus.count ? places : own_cpus.count;
}

const host_cpus *host_own_cpus(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_own_cpus);
    return &own_cpus;
}

/* Rounds down: once a group has used up its quota, the kernel stops all its threads. */
int32_t host_thread_count(const host_cpus *cpus, int32_t ranks, const int32_t *ranks_on_cpu)
{
    double share = 0;
    for (int cpu = 0; cpu < HOST_MAX_CPUS; cpu++)
        if (cpus->is_allowed[cpu])
            share += ranks_on_cpu ? 1.0 / ranks_on_cpu[cpu] : 1;
    double threads = fmin(share * cpus->cores / fmax(cpus->count, 1), cpus->quota / ranks);
    return (int32_t)fmax(threads + 1e-6, 1); /* or three thirds might not make one */
}

double host_memory_left(const char *root)
{
    double kibibytes = system_file_number(root, "proc/meminfo", "MemAvailable:", 0) +
                       system_file_number(root, "proc/meminfo", "SwapFree:", 0);
    return fmax(fmin(1024 * kibibytes, cgroup_memory_left(root)), 0);
}

static double address_space_left(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    double used = 1024 * fmax(system_file_number("/proc/self", "status", "VmSize:", 0), 0);
    return fmax((double)limit.rlim_cur - used, 0);
}

amp_status amp_host_get_info(amp_host_info *info, size_t size)
{
    const host_cpus *cpus = host_own_cpus();
    amp_host_info ours = {.cpus = cpus->count,
                          .cores = cpus->cores,
                          .cpu_quota = cpus->quota,
                          .memory_left = host_memory_left(""),
                          .address_space_left = address_space_left()};
    return sized_write("host_get_info", info, size, &ours, sizeof ours);
}
