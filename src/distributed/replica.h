/* A rank's copy of a model. replica.c makes it, and exchange.c keeps it equal to the others. */
#ifndef AMPKIT_DISTRIBUTED_REPLICA_H
#define AMPKIT_DISTRIBUTED_REPLICA_H

#include "distributed/averager.h"
#include "engine/grad_hook.h"
#include "tensor/list.h"

/* A parameter or a buffer: whichever it is now, since either may be frozen or thawed. */
typedef struct member {
    amp_tensor *tensor;  /* the replica's list retains it, */
    const char *name;    /* and owns this */
    int64_t entry;       /* its last place in that list */
    tensor_stamp shared; /* a buffer as it was when all ranks last had the same */
    /* In an exchange: */
    bool is_averaged, is_packed;
    int64_t offset; /* among the averager's values */
} member;

typedef enum exchange_stage {
    EXCHANGE_NONE,
    EXCHANGE_ANNOUNCED, /* this rank has answered the roll call, and waits for the others */
    EXCHANGE_AGREED,
    EXCHANGE_CALLED_OFF
} exchange_stage;

struct amp_replica {
    grad_hook hook;
    amp_comm *comm; /* retained */
    amp_replica_options options;
    int64_t number; /* among its communicator's, from 1 */
    sample_counts samples;
    bool is_accumulating;
    bool has_accumulated; /* since the last exchange */

    amp_list *state;
    member *members; /* last to first, the order in which backward tends to finish them */
    int64_t member_count;
    pointer_map by_tensor;

    roll_call roll;
    averager averager;
    exchange_stage stage;
    const char *call;     /* that the exchange is part of */
    int64_t packed_count; /* the members before this one are all packed */
    int64_t *reports;     /* one for each member, and one for the rank */
};

extern const grad_hook_calls replica_hook_calls;

/* An exchange with no backward. Needs an open scope. */
void replica_exchange_now(const char *call, amp_replica *self);

#endif
