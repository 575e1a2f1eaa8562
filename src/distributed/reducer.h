/* Averages the gradients over the ranks, in place and a bucket at a time, while more still come.
 *
 * A bucket has a piece for each rank. An all-to-all brings that rank everyone's values of its
 * piece, it sums them, and an all-gather hands out the sums. So each element is summed once, by
 * ampkit's kernels, in rank order and in at least float32: the ranks get the same bits, however
 * narrow the dtype that travels and whatever MPI's algorithms are.
 *
 * While an error sticks it sums nothing, but still sends and receives, so that no rank waits. */
#ifndef AMPKIT_DISTRIBUTED_REDUCER_H
#define AMPKIT_DISTRIBUTED_REDUCER_H

#include "distributed/comm.h"
#include "distributed/segment.h"

/* How many buckets may be on their way at once. */
enum { BUCKETS_IN_FLIGHT = 4 };

typedef struct gradient_reducer {
    amp_comm *comm;
    /* A channel's collectives must start in one order on all ranks, and between these two kinds the
     * order depends on timing. */
    mpi_channel scatter, gather;
    bool is_open;
    double *weights;    /* by rank; set before the first advance. With 0 its values are not read. */
    segment *gradients; /* their values are retained until the end */
    int64_t gradient_count;

    /* From begin to end: */
    amp_tensor *outboxes; /* on the host: a bucket of this rank's values, and then of the average */
    amp_tensor *inboxes, *partial_sum;
    int64_t length, bucket_length, bucket_count;
    bool only_scatters;
    int64_t sent, summed, gathered; /* how many buckets are so far */
    mpi_request scattering[BUCKETS_IN_FLIGHT], gathering[BUCKETS_IN_FLIGHT];
} gradient_reducer;

/* Collective, after a consistency check. */
amp_status reducer_open(const char *call, gradient_reducer *self, amp_comm *comm);
void reducer_close(gradient_reducer *self);

/* Lengths count elements. */
typedef struct reducer_plan {
    int64_t length, bucket_length;
    int64_t alignment; /* of a piece */
    amp_dtype dtype;
    bool only_scatters; /* with no all-gather: a rank gets its own pieces, and zeros elsewhere */
} reducer_plan;

/* Allocates all that it needs. Needs an open scope. */
amp_status reducer_begin(gradient_reducer *self, reducer_plan plan);

/* Does what can be done without waiting, given that the first `filled` values are there. This and
 * the next return only the faults of MPI. */
amp_status reducer_advance(const char *call, gradient_reducer *self, int64_t filled);

/* With all values there, waits for their average. */
amp_status reducer_finish(const char *call, gradient_reducer *self);

void reducer_end(gradient_reducer *self);

#endif
