/* The only code that knows MPI. It decides nothing: see src/distributed. */
#include "distributed/mpi_module.h"

#include <math.h>
#include <mpi.h>
#include <string.h>

static mpi_fault fault_of(int code)
{
    static _Thread_local char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    if (code == MPI_SUCCESS)
        return NULL;
    return MPI_Error_string(code, text, &length) == MPI_SUCCESS ? text : "an unknown error";
}

/* ---- The process ---- */

static bool has_finished(void)
{
    int finished = 0;
    MPI_Finalized(&finished);
    return finished;
}

static bool is_running(void)
{
    int started = 0;
    MPI_Initialized(&started);
    return started && !has_finished();
}

static mpi_fault start(void)
{
    int provided = 0;
    if (has_finished())
        return "it was finalized, and cannot start again";
    return fault_of(MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided));
}

static void finish(void)
{
    MPI_Finalize();
}

static void end_all_ranks(int exit_status)
{
    MPI_Abort(MPI_COMM_WORLD, exit_status);
}

static int thread_level(void)
{
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    return level;
}

static bool allows_threads(void)
{
    return thread_level() >= MPI_THREAD_FUNNELED;
}

static bool allows_this_thread(void)
{
    int is_main = 0;
    return thread_level() >= MPI_THREAD_SERIALIZED ||
           (MPI_Is_thread_main(&is_main) == MPI_SUCCESS && is_main);
}

/* ---- Communicators ---- */

static mpi_channel world(void)
{
    return MPI_Comm_c2f(MPI_COMM_WORLD);
}

static bool is_channel(int32_t handle)
{
    /* Open MPI gives a null pointer for a handle that it does not know. */
    MPI_Comm comm = MPI_Comm_f2c(handle);
    int joins_two_groups = 1;
    return comm && comm != MPI_COMM_NULL &&
           MPI_Comm_test_inter(comm, &joins_two_groups) == MPI_SUCCESS && !joins_two_groups;
}

static mpi_fault duplicate(mpi_channel channel, mpi_channel *copy)
{
    MPI_Comm made = MPI_COMM_NULL;
    int code = MPI_Comm_dup(MPI_Comm_f2c(channel), &made);
    if (code != MPI_SUCCESS)
        return fault_of(code);
    *copy = MPI_Comm_c2f(made);
    return fault_of(MPI_Comm_set_errhandler(made, MPI_ERRORS_RETURN));
}

static void close_channel(mpi_channel channel)
{
    MPI_Comm comm = MPI_Comm_f2c(channel);
    MPI_Comm_free(&comm);
}

static mpi_fault find_place(mpi_channel channel, mpi_place *place)
{
    MPI_Comm comm = MPI_Comm_f2c(channel), host = MPI_COMM_NULL;
    int code = MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    if (code != MPI_SUCCESS)
        return fault_of(code);
    MPI_Comm_rank(comm, &place->rank);
    MPI_Comm_size(comm, &place->size);
    MPI_Comm_rank(host, &place->local_rank);
    MPI_Comm_size(host, &place->local_size);
    MPI_Comm_free(&host);
    return NULL;
}

static mpi_fault sum_on_host(mpi_channel channel, int32_t *values, int32_t count)
{
    MPI_Comm comm = MPI_Comm_f2c(channel), host = MPI_COMM_NULL;
    int code = MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    if (code != MPI_SUCCESS)
        return fault_of(code);
    code = MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT32_T, MPI_SUM, host);
    MPI_Comm_free(&host);
    return fault_of(code);
}

/* ---- Collectives ---- */

static mpi_fault broadcast(mpi_channel channel, void *data, int32_t bytes, int32_t root)
{
    return fault_of(MPI_Bcast(data, bytes, MPI_BYTE, root, MPI_Comm_f2c(channel)));
}

static MPI_Datatype type_for(amp_dtype dtype)
{
    if (dtype == AMP_INT64)
        return MPI_INT64_T;
    return dtype == AMP_FLOAT64 ? MPI_DOUBLE : MPI_FLOAT;
}

/* MPI's own minimum and maximum keep or drop a NaN according to the rank that has it. */
static void keep_extremes(const void *theirs, void *ours, int count, MPI_Datatype type, double sign)
{
    bool is_wide = type == MPI_DOUBLE;
    size_t bytes = is_wide ? sizeof(double) : sizeof(float);
    for (size_t i = 0; i < (size_t)count; i++) {
        double offered = is_wide ? ((const double *)theirs)[i] : ((const float *)theirs)[i];
        double held = is_wide ? ((double *)ours)[i] : ((float *)ours)[i];
        if (isnan(offered) || sign * offered > sign * held)
            memcpy((char *)ours + i * bytes, (const char *)theirs + i * bytes, bytes);
    }
}

// NOLINTBEGIN(readability-non-const-parameter): MPI fixes their type
static void keep_least(void *theirs, void *ours, int *count, MPI_Datatype *type)
{
    keep_extremes(theirs, ours, *count, *type, -1);
}

static void keep_greatest(void *theirs, void *ours, int *count, MPI_Datatype *type)
{
    keep_extremes(theirs, ours, *count, *type, 1);
}
// NOLINTEND(readability-non-const-parameter)

static MPI_Op op_for(amp_comm_op op)
{
    if (op == AMP_COMM_MIN)
        return MPI_MIN;
    return op == AMP_COMM_MAX ? MPI_MAX : MPI_SUM;
}

static mpi_fault all_reduce(mpi_channel channel, void *data, int32_t count, amp_dtype dtype,
                            amp_comm_op op)
{
    MPI_Op combine = op_for(op);
    bool is_own = combine != MPI_SUM && dtype != AMP_INT64;
    int code = is_own
                   ? MPI_Op_create(op == AMP_COMM_MIN ? keep_least : keep_greatest, false, &combine)
                   : MPI_SUCCESS;
    if (code != MPI_SUCCESS)
        return fault_of(code);
    code =
        MPI_Allreduce(MPI_IN_PLACE, data, count, type_for(dtype), combine, MPI_Comm_f2c(channel));
    if (is_own)
        MPI_Op_free(&combine);
    return fault_of(code);
}

static mpi_fault send_to(mpi_channel channel, const void *data, int32_t bytes, int32_t to)
{
    return fault_of(MPI_Send(data, bytes, MPI_BYTE, to, 0, MPI_Comm_f2c(channel)));
}

static mpi_fault receive_from(mpi_channel channel, void *data, int32_t bytes, int32_t from)
{
    return fault_of(
        MPI_Recv(data, bytes, MPI_BYTE, from, 0, MPI_Comm_f2c(channel), MPI_STATUS_IGNORE));
}

/* The analyser cannot follow a request through its Fortran handle. */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
static mpi_fault start_all_to_all(mpi_channel channel, const void *outbox, void *inbox,
                                  int32_t bytes, mpi_request *request)
{
    MPI_Request started = MPI_REQUEST_NULL;
    int code = MPI_Ialltoall(outbox, bytes, MPI_BYTE, inbox, bytes, MPI_BYTE, MPI_Comm_f2c(channel),
                             &started);
    *request = MPI_Request_c2f(started);
    return fault_of(code);
}

static mpi_fault start_all_gather(mpi_channel channel, void *pieces, int32_t bytes,
                                  mpi_request *request)
{
    MPI_Request started = MPI_REQUEST_NULL;
    int code = MPI_Iallgather(MPI_IN_PLACE, bytes, MPI_BYTE, pieces, bytes, MPI_BYTE,
                              MPI_Comm_f2c(channel), &started);
    *request = MPI_Request_c2f(started);
    return fault_of(code);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static mpi_fault test(mpi_request request, bool *is_done)
{
    MPI_Request started = MPI_Request_f2c(request);
    int done = 0;
    int code = MPI_Test(&started, &done, MPI_STATUS_IGNORE);
    *is_done = done;
    return fault_of(code);
}

AMP_API const mpi_module amp_mpi_module = {
    .version = MPI_MODULE_VERSION,
    .is_running = is_running,
    .start = start,
    .finish = finish,
    .end_all_ranks = end_all_ranks,
    .allows_threads = allows_threads,
    .allows_this_thread = allows_this_thread,
    .world = world,
    .is_channel = is_channel,
    .duplicate = duplicate,
    .close = close_channel,
    .find_place = find_place,
    .sum_on_host = sum_on_host,
    .broadcast = broadcast,
    .all_reduce = all_reduce,
    .send = send_to,
    .receive = receive_from,
    .start_all_to_all = start_all_to_all,
    .start_all_gather = start_all_gather,
    .test = test,
};
