/* The ranks that a launcher started, from MPI's start to the end of the process. */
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

/* How many ranks the launcher says there are: Open MPI's, or MPICH's and Slurm's. 0 if unknown. */
static long promised_ranks(void)
{
    const char *count = getenv("OMPI_COMM_WORLD_SIZE");
    count = count ? count : getenv("PMI_SIZE");
    return count ? strtol(count, NULL, 10) : 0;
}

static bool has_company(void)
{
    const char *request = getenv("AMPKIT_MPI");
    if (request && *request)
        return strcmp(request, "0") != 0;
    return promised_ranks() > 1 || (promised_ranks() == 0 && getenv("PMIX_RANK"));
}

/* A rank that is still at work learns from this that it waits in vain. */
static bool see_others_out(void)
{
    while (!comm_is_alone(&world) && !world.is_broken && world.exchanges_under_way == 0)
        if (roll_call_take("exit", &world.roll, roll_answer_new("the end of its program")) ==
            AMP_OK)
            return true;
    return comm_is_alone(&world);
}

/* The process is on its way out already. Finalizing would wait for ranks that wait for it. */
static void leave(int exit_status, void *unused)
{
    (void)unused;
    if (world.process != getpid() || !world.mpi->is_running())
        return;
    fflush(NULL);
    if (exit_status == 0 && see_others_out())
        world.mpi->finish();
    else
        world.mpi->end_all_ranks(exit_status != 0 ? exit_status : EXIT_FAILURE);
}

static amp_status join(void)
{
    const mpi_module *mpi = comm_load_mpi(CALL);
    if (!mpi)
        return error_last();
    if (!mpi->is_running()) {
        TRY(comm_outcome(CALL, &world, mpi->start()));
        on_exit(leave, NULL);
    }
    TRY(comm_open(CALL, &world, mpi, mpi->world()));
    if (promised_ranks() > 1 && promised_ranks() != world.place.size)
        return FAIL(AMP_ERR_UNSUPPORTED,
                    CALL ": the launcher started %ld ranks and MPI sees %d; use the launcher of "
                         "the MPI that ampkit was built with",
                    promised_ranks(), world.place.size);
    parallel_limit_default(world.place.cpus);
    return AMP_OK;
}

static void join_if_launched(void)
{
    outcome = has_company() ? join() : AMP_OK;
    if (outcome == AMP_OK)
        return;
    world.is_broken = true;
    snprintf(reason, sizeof reason, "%s", amp_error_message());
}

amp_comm *amp_comm_world(void)
{
    static pthread_once_t joined = PTHREAD_ONCE_INIT;
    pthread_once(&joined, join_if_launched);
    return outcome == AMP_OK ? &world : FAIL_NULL(outcome, "%s", reason);
}
