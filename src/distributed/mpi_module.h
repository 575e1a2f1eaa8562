/* What lib/ampkit/mpi.so exports. It is private, and changes with the library. */
#ifndef AMPKIT_DISTRIBUTED_MPI_MODULE_H
#define AMPKIT_DISTRIBUTED_MPI_MODULE_H

#include <ampkit/distributed.h>

enum { MPI_MODULE_VERSION = 3 };

/* Fortran handles, which are integers in every MPI. */
typedef int32_t mpi_channel; /* a communicator */
typedef int32_t mpi_request;

/* NULL, or what went wrong. The text lasts until the thread's next fault. */
typedef const char *mpi_fault;

typedef struct mpi_place {
    int32_t rank, size;
    int32_t local_rank, local_size;
} mpi_place;

/* Buffers must stay until their request is done. */
typedef struct mpi_module {
    int32_t version;

    bool (*is_running)(void);
    mpi_fault (*start)(void);
    void (*finish)(void);
    void (*end_all_ranks)(int exit_status);
    /* By the thread level that MPI was started with: whether the process may have other threads,
     * and whether the calling one may use MPI. */
    bool (*allows_threads)(void);
    bool (*allows_this_thread)(void);

    mpi_channel (*world)(void);
    bool (*is_channel)(int32_t handle);
    /* The copy reports its faults, where the original might abort. */
    mpi_fault (*duplicate)(mpi_channel channel, mpi_channel *copy);
    void (*close)(mpi_channel channel);
    mpi_fault (*find_place)(mpi_channel channel, mpi_place *place);
    /* In place, over the ranks of this host. */
    mpi_fault (*sum_on_host)(mpi_channel channel, int32_t *values, int32_t count);

    mpi_fault (*broadcast)(mpi_channel channel, void *data, int32_t bytes, int32_t root);
    /* In place, on float32, float64 or int64. A mean is left as a sum. */
    mpi_fault (*all_reduce)(mpi_channel channel, void *data, int32_t count, amp_dtype dtype,
                            amp_comm_op op);

    /* Between two ranks. Both wait, and messages arrive in the order of their sending. */
    mpi_fault (*send)(mpi_channel channel, const void *data, int32_t bytes, int32_t to);
    mpi_fault (*receive)(mpi_channel channel, void *data, int32_t bytes, int32_t from);

    /* Each buffer has a piece of `bytes` for every rank. Gathering is in place. */
    mpi_fault (*start_all_to_all)(mpi_channel channel, const void *outbox, void *inbox,
                                  int32_t bytes, mpi_request *request);
    mpi_fault (*start_all_gather)(mpi_channel channel, void *pieces, int32_t bytes,
                                  mpi_request *request);
    /* Also moves all other requests on. One that is done must not be tested again. */
    mpi_fault (*test)(mpi_request request, bool *is_done);
} mpi_module;

#endif
