#include "distributed/comm.h"

#include "base/loader.h"
#include "base/options.h"
#include "base/scope.h"
#include "base/warning.h"
#include "tensor/trace_hooks.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

const mpi_module *comm_load_mpi(const char *call)
{
    loader_reason why;
    const mpi_module *mpi = loader_open_module("mpi", "amp_mpi_module", &why);
    if (!mpi)
        return FAIL_NULL(AMP_ERR_UNSUPPORTED, "%s: MPI is needed, but %s", call, why.text);
    if (mpi->version != MPI_MODULE_VERSION)
        return FAIL_NULL(AMP_ERR_UNSUPPORTED, "%s: the MPI module is from another release", call);
    return mpi;
}

amp_status comm_outcome(const char *call, amp_comm *self, mpi_fault fault)
{
    if (!fault)
        return AMP_OK;
    self->is_broken = true;
    return FAIL(AMP_ERR_IO, "%s: MPI failed: %s", call, fault);
}

amp_status comm_check_thread(const char *call, const mpi_module *mpi)
{
    if (mpi->allows_this_thread())
        return AMP_OK;
    return FAIL(AMP_ERR_STATE,
                "%s: MPI's thread level lets only the thread that started it call it; call from "
                "that one, or start it with MPI_Init_thread() and MPI_THREAD_SERIALIZED",
                call);
}

/* No error, since the kernels' threads never call MPI, and common MPIs do not mind them. */
static void warn_of_thread_level(const mpi_module *mpi)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (!mpi->allows_threads() && amp_get_num_threads() > 1 &&
        !atomic_flag_test_and_set(&has_warned))
        warning_emit(AMP_WARNING_USAGE,
                     "MPI was started with MPI_THREAD_SINGLE, but ampkit's kernels use threads; "
                     "start it with MPI_Init_thread() and MPI_THREAD_FUNNELED or higher");
}

amp_status comm_open(const char *call, amp_comm *self, const mpi_module *mpi, mpi_channel original)
{
    warn_of_thread_level(mpi);
    self->mpi = mpi;
    self->process = getpid();
    TRY(comm_outcome(call, self, mpi->duplicate(original, &self->channel)));
    TRY(comm_outcome(call, self, mpi->find_place(self->channel, &self->place)));
    return consistency_init(&self->check, self);
}

amp_status comm_check_usable(const char *call, const amp_comm *self)
{
    TRY(error_stuck());
    TRY(require_handle(self, call, "the communicator"));
    TRACE_HOOK(graph_break("it communicates with the other ranks"));
    if (comm_is_alone(self))
        return AMP_OK;
    if (self->process != getpid())
        return FAIL(AMP_ERR_STATE, "%s: a forked child is not one of the ranks", call);
    if (!self->mpi->is_running())
        return FAIL(AMP_ERR_IO, "%s: MPI has been finalized", call);
    if (self->is_broken)
        return FAIL(AMP_ERR_IO,
                    "%s: an earlier call failed halfway, which has cut this rank off from the "
                    "others; end the process",
                    call);
    return comm_check_thread(call, self->mpi);
}

amp_status comm_share_failure(const char *call, amp_comm *self, mpi_channel channel, int32_t rank)
{
    error_state failure = *error_thread_state();
    TRY(comm_outcome(call, self, self->mpi->broadcast(channel, &failure, sizeof failure, rank)));
    return FAIL(failure.code, "%s: rank %d failed: %s", call, rank, failure.message);
}

/* The first rank that has failed; -1 if none has, or if the ranks are at different calls. */
static int32_t first_failed(const amp_comm *self)
{
    const rank_report *reports = self->check.reports;
    int32_t failed = -1;
    for (int32_t rank = self->place.size - 1; rank >= 0; rank--) {
        if (strcmp(reports[rank].text, reports[0].text) != 0)
            return -1;
        failed = reports[rank].has_failed ? rank : failed;
    }
    return failed;
}

amp_status comm_agree(const char *call, amp_comm *self, rank_report report)
{
    report.has_failed = error_stuck() != AMP_OK;
    TRY(consistency_start(call, &self->check, report));
    TRY(consistency_wait(call, &self->check));
    int32_t failed = first_failed(self);
    return failed >= 0 ? comm_share_failure(call, self, self->channel, failed)
                       : consistency_compare(call, &self->check);
}

void comm_close_channel(const amp_comm *self, mpi_channel channel)
{
    if (!self->is_broken && self->process == getpid() && self->mpi->is_running() &&
        self->mpi->allows_this_thread())
        self->mpi->close(channel);
}

static void destroy_comm(void *handle)
{
    amp_comm *self = handle;
    consistency_destroy(&self->check);
    comm_close_channel(self, self->channel);
}

static amp_status check_handle(const char *call, const mpi_module *mpi, int32_t handle)
{
    if (!mpi->is_running())
        return FAIL(AMP_ERR_STATE,
                    "%s: MPI is not running: call MPI_Init() first, of the MPI that ampkit was "
                    "built with",
                    call);
    TRY(comm_check_thread(call, mpi));
    if (!mpi->is_channel(handle))
        return FAIL(AMP_ERR_ARGUMENT, "%s: %d is not MPI_Comm_c2f() of an intracommunicator", call,
                    handle);
    return AMP_OK;
}

amp_comm *amp_comm_adopt(int32_t fortran_handle)
{
    const char *call = "comm_adopt";
    const mpi_module *mpi = error_stuck() == AMP_OK ? comm_load_mpi(call) : NULL;
    if (!mpi || check_handle(call, mpi, fortran_handle) != AMP_OK)
        return NULL;
    amp_comm *self = object_new(sizeof *self, destroy_comm);
    if (self && comm_open(call, self, mpi, fortran_handle) == AMP_OK)
        return scope_adopt(self);
    amp_release(self);
    return NULL;
}

int32_t amp_comm_rank(const amp_comm *comm)
{
    return require_handle(comm, "comm_rank", "the communicator") == AMP_OK ? comm->place.rank : -1;
}

int32_t amp_comm_size(const amp_comm *comm)
{
    return require_handle(comm, "comm_size", "the communicator") == AMP_OK ? comm->place.size : -1;
}

amp_status amp_comm_get_info(const amp_comm *comm, amp_comm_info *info, size_t size)
{
    TRY(require_handle(comm, "comm_get_info", "the communicator"));
    amp_comm_info ours = {.local_rank = comm->place.local_rank,
                          .local_size = comm->place.local_size,
                          .gradient_bytes_sent = comm->gradient_bytes_sent,
                          .weight_bytes_sent = comm->weight_bytes_sent};
    return sized_write("comm_get_info", info, size, &ours, sizeof ours);
}
