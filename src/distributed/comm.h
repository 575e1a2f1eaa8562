/* A communicator: this process's place among the ranks, and its channel to them. */
#ifndef AMPKIT_DISTRIBUTED_COMM_H
#define AMPKIT_DISTRIBUTED_COMM_H

#include "base/object.h"
#include "distributed/consistency.h"

#include <sys/types.h>

struct amp_comm {
    object object;
    const mpi_module *mpi; /* NULL for a process that is alone */
    mpi_channel channel;
    mpi_place place;
    pid_t process;
    consistency_check check; /* of the calls that wait for its result */
    /* The ranks can no longer tell what the others will do next, and MPI may still be using the
     * buffers of unfinished requests, which so are never freed. */
    bool is_broken;
    int32_t all_reduces_under_way;
    int64_t replicas_made, gradient_bytes_sent, weight_bytes_sent;
};

/* NULL, with an error, if the module cannot be loaded. */
const mpi_module *comm_load_mpi(const char *call);

/* Refuses a thread that the running MPI's thread level does not let call it. */
amp_status comm_check_thread(const char *call, const mpi_module *mpi);

/* Collective. Gives a zeroed communicator a duplicate of `original`. */
amp_status comm_open(const char *call, amp_comm *self, const mpi_module *mpi, mpi_channel original);

/* What every collective call checks first. */
amp_status comm_check_usable(const char *call, const amp_comm *self);

/* Takes what a call to the module returned. A fault is an error, and breaks the communicator. */
amp_status comm_outcome(const char *call, amp_comm *self, mpi_fault fault);

/* Collective. Gives all ranks the error that sticks on `rank`. */
amp_status comm_share_failure(const char *call, amp_comm *self, mpi_channel channel, int32_t rank);

/* A consistency check that also fails on all ranks if an error sticks on one. */
amp_status comm_agree(const char *call, amp_comm *self, rank_report report);

/* Closes one of its channels, unless MPI is past caring. */
void comm_close_channel(const amp_comm *self, mpi_channel channel);

static inline bool comm_is_alone(const amp_comm *self)
{
    return self->place.size == 1;
}

#endif
