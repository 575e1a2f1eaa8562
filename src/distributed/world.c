/* The ranks that a launcher started, from MPI's start to the end of the process. */
#include "base/host.h"
#include "base/parallel.h"
#include "distributed/comm.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CALL "comm_world"

static amp_comm world = {.place = {.size = 1, .local_size = 1}};

/* Of the one attempt to join it. */
static amp_status outcome;
static char reason[sizeof((error_state){0}.message)];

static long number_in_variable(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

/* How many ranks the launcher says there are: Open MPI's, or MPICH's and Slurm's. 0 if unknown. */
static long launched_ranks(void)
{
    long count = number_in_variable("OMPI_COMM_WORLD_SIZE");
    return count ? count : number_in_variable("PMI_SIZE");
}

/* How many tasks srun started, unless it was to start another launcher. A batch script is no step,
 * and so has 0. So has the first task under `srun --pty`, whose shell the user types into. */
static long slurm_tasks(void)
{
    bool is_shell = getenv("SLURM_PTY_PORT") && number_in_variable("SLURM_PROCID") == 0;
    return is_shell || launched_ranks() ? 0 : number_in_variable("SLURM_STEP_NUM_TASKS");
}

static amp_status refuse_slurm_tasks(void)
{
    return FAIL(AMP_ERR_UNSUPPORTED,
                CALL ": srun started %ld tasks that MPI cannot connect, so each would run alone "
                     "and write the same files; use srun --mpi=pmix (see srun --mpi=list) or "
                     "mpirun, or set AMPKIT_MPI=0 if they are separate runs",
                slurm_tasks());
}

/* A rank that is still at work learns from this that it waits in vain. */
static bool wait_for_others(void)
{
    while (!comm_is_alone(&world) && !world.is_broken && world.all_reduces_under_way == 0)
        if (consistency_run("exit", &world.check, rank_report_new("the end of its program")) ==
            AMP_OK)
            return true;
    return comm_is_alone(&world);
}

/* The process is on its way out already. Finalizing would wait for ranks that wait for it. */
static void finalize_at_exit(int exit_status, void *unused)
{
    (void)unused;
    if (world.process != getpid() || !world.mpi->is_running())
        return;
    fflush(NULL);
    if (exit_status == 0 && wait_for_others())
        world.mpi->finish();
    else
        world.mpi->end_all_ranks(exit_status != 0 ? exit_status : EXIT_FAILURE);
}

static amp_status share_cpus(void)
{
    static int32_t ranks_on_cpu[HOST_MAX_CPUS];
    const host_cpus *own = host_own_cpus();
    for (int cpu = 0; cpu < HOST_MAX_CPUS; cpu++)
        ranks_on_cpu[cpu] = own->is_allowed[cpu];
    TRY(comm_outcome(CALL, &world,
                     world.mpi->sum_on_host(world.channel, ranks_on_cpu, HOST_MAX_CPUS)));
    parallel_share_host(world.place.local_size, ranks_on_cpu);
    return AMP_OK;
}

static amp_status join(void)
{
    const mpi_module *mpi = comm_load_mpi(CALL);
    if (!mpi)
        return error_last();
    if (!mpi->is_running()) {
        TRY(comm_outcome(CALL, &world, mpi->start()));
        on_exit(finalize_at_exit, NULL);
    }
    TRY(comm_check_thread(CALL, mpi));
    TRY(comm_open(CALL, &world, mpi, mpi->world()));
    if (launched_ranks() > 1 && launched_ranks() != world.place.size)
        return FAIL(AMP_ERR_UNSUPPORTED,
                    CALL ": the launcher started %ld ranks and MPI sees %d; use the launcher of "
                         "the MPI that ampkit was built with",
                    launched_ranks(), world.place.size);
    return slurm_tasks() > 1 && comm_is_alone(&world) ? refuse_slurm_tasks() : share_cpus();
}

/* An MPI that finds no PMI may abort as it starts, so it is tried only on request. */
static amp_status join_if_launched(void)
{
    const char *request = getenv("AMPKIT_MPI");
    if (request && *request)
        return strcmp(request, "0") != 0 ? join() : AMP_OK;
    if (launched_ranks() > 1 || (launched_ranks() == 0 && getenv("PMIX_RANK")))
        return join();
    return slurm_tasks() > 1 ? refuse_slurm_tasks() : AMP_OK;
}

static void join_once(void)
{
    outcome = join_if_launched();
    if (outcome == AMP_OK)
        return;
    world.is_broken = true;
    snprintf(reason, sizeof reason, "%s", amp_error_message());
}

amp_comm *amp_comm_world(void)
{
    static pthread_once_t joined = PTHREAD_ONCE_INIT;
    pthread_once(&joined, join_once);
    return outcome == AMP_OK ? &world : FAIL_NULL(outcome, "%s", reason);
}
