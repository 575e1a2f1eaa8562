/* Before any collective, each rank tells all the others what it is about to do. MPI hangs or
 * corrupts memory when ranks make different calls; this one is the same for all, so they can see
 * the difference and all back out.
 *
 * These calls work while an error sticks, since a rank that has failed must still report. */
#ifndef AMPKIT_DISTRIBUTED_CONSISTENCY_H
#define AMPKIT_DISTRIBUTED_CONSISTENCY_H

#include "base/error.h"
#include "distributed/mpi_module.h"
#include "distributed/samples.h"

typedef struct rank_report {
    char text[176];        /* must be the same on all ranks, */
    uint64_t digest;       /* and so must this, for what the text leaves out */
    int64_t value;         /* each rank's own, */
    sample_counts samples; /* as are these */
    bool has_failed;       /* set by comm_agree() */
} rank_report;

typedef struct consistency_check {
    amp_comm *comm;
    rank_report *reports; /* by rank */
    mpi_request request;
} consistency_check;

amp_status consistency_init(consistency_check *self, amp_comm *comm);
void consistency_destroy(consistency_check *self);

rank_report rank_report_new(const char *format, ...) PRINTF_LIKE(1);

/* Continues a digest, which starts at 0, over more bytes. */
uint64_t digest_add(uint64_t digest, const void *data, size_t bytes);

/* Gives this rank's report. The others' are there once a test says so, or after waiting. */
amp_status consistency_start(const char *call, consistency_check *self, rank_report report);
amp_status consistency_test(const char *call, consistency_check *self, bool *is_done);
amp_status consistency_wait(const char *call, consistency_check *self);

/* The first rank whose report is not rank 0's; 0 if there is none. */
int32_t consistency_first_mismatch(const consistency_check *self);

/* AMP_ERR_STATE if there is one. */
amp_status consistency_compare(const char *call, const consistency_check *self);

/* Starts, waits and checks. */
amp_status consistency_run(const char *call, consistency_check *self, rank_report report);

#endif
