/* Before any collective, each rank tells all the others what it is about to do. MPI hangs or
 * corrupts memory when ranks make different calls; this one is the same for all, so they can see
 * the difference and all back out.
 *
 * These calls work while an error sticks, since a rank that has failed must still answer. */
#ifndef AMPKIT_DISTRIBUTED_ROLL_CALL_H
#define AMPKIT_DISTRIBUTED_ROLL_CALL_H

#include "base/error.h"
#include "distributed/mpi_module.h"
#include "distributed/samples.h"

typedef struct roll_answer {
    char text[176];        /* must be the same on all ranks, */
    uint64_t digest;       /* and so must this, for what the text leaves out */
    int64_t value;         /* each rank's own, */
    sample_counts samples; /* as are these */
} roll_answer;

typedef struct roll_call {
    amp_comm *comm;
    roll_answer *answers; /* by rank */
    mpi_request request;
} roll_call;

amp_status roll_call_init(roll_call *self, amp_comm *comm);
void roll_call_destroy(roll_call *self);

roll_answer roll_answer_new(const char *format, ...) PRINTF_LIKE(1);

/* Continues a digest, which starts at 0, over more bytes. */
uint64_t digest_add(uint64_t digest, const void *data, size_t bytes);

/* Gives this rank's answer. The others' are there once a test says so, or after waiting. */
amp_status roll_call_start(const char *call, roll_call *self, roll_answer answer);
amp_status roll_call_test(const char *call, roll_call *self, bool *is_done);
amp_status roll_call_wait(const char *call, roll_call *self);

/* The first rank whose answer is not rank 0's; 0 if there is none. */
int32_t roll_call_dissenter(const roll_call *self);

/* AMP_ERR_STATE if there is one. */
amp_status roll_call_check(const char *call, const roll_call *self);

/* Starts, waits and checks. */
amp_status roll_call_take(const char *call, roll_call *self, roll_answer answer);

#endif
