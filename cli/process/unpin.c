/* Unless told otherwise, Open MPI 4 pins each rank of a job of one or two to a single core, however
 * many the host has. The program undoes that, and the ranks then divide the CPUs among them. Larger
 * jobs get a socket to a rank, which is right as it is. */
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

/* Any of these shows that the user has placed the ranks or their threads. */
static const char *const placements[] = {"OMPI_MCA_hwloc_base_bind",
                                         "OMPI_MCA_hwloc_base_cpu_",
                                         "OMPI_MCA_hwloc_base_slot_list",
                                         "OMPI_MCA_rmaps_base_cpus_per_",
                                         "OMPI_MCA_rmaps_base_mapping_policy",
                                         "OMPI_MCA_rmaps_rank_file_path",
                                         "OMPI_MCA_orte_rankfile",
                                         "OMPI_COMMAND=taskset",
                                         "OMPI_COMMAND=numactl",
                                         "OMPI_COMMAND=hwloc-bind",
                                         "OMP_PROC_BIND",
                                         "OMP_PLACES",
                                         "GOMP_CPU_AFFINITY",
                                         NULL};

static bool has_variable(char *const *environment, const char *entry)
{
    while (*environment && strcmp(*environment, entry) != 0)
        environment++;
    return *environment != NULL;
}

static bool is_placement(const char *entry)
{
    const char *const *prefix = placements;
    while (*prefix && strncmp(entry, *prefix, strlen(*prefix)) != 0)
        prefix++;
    return *prefix != NULL;
}

static bool is_pinned_by_default(char *const *environment)
{
    for (char *const *entry = environment; *entry; entry++)
        if (is_placement(*entry))
            return false;
    return has_variable(environment, "OMPI_MCA_orte_bound_at_launch=1") &&
           (has_variable(environment, "OMPI_COMM_WORLD_SIZE=1") ||
            has_variable(environment, "OMPI_COMM_WORLD_SIZE=2"));
}

static void unpin(int argc, char **argv, char **environment)
{
    (void)argc, (void)argv;
    /* A single thread is best left where it is. */
    if (!is_pinned_by_default(environment) || has_variable(environment, "OMP_NUM_THREADS=1"))
        return;
    cpu_set_t own, wanted;
    if (sched_getaffinity(0, sizeof own, &own) != 0 ||
        sched_getaffinity(getppid(), sizeof wanted, &wanted) != 0)
        return;
    /* A parent that is pinned too is a script, not the launcher. The kernel cuts "all" down to a
     * container's or a batch system's CPUs. */
    if (CPU_EQUAL(&own, &wanted))
        memset(&wanted, 0xFF, sizeof wanted);
    sched_setaffinity(0, sizeof wanted, &wanted);
}

/* OpenMP counts the CPUs as its library starts. Only this section runs earlier, and so before
 * getenv() works. */
__attribute__((used, section(".preinit_array"))) static __typeof__(&unpin) run_first = unpin;
