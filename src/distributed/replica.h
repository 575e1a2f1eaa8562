/* A rank's copy of a model. replica.c makes it, and all_reduce.c keeps it equal to the others. */
#ifndef AMPKIT_DISTRIBUTED_REPLICA_H
#define AMPKIT_DISTRIBUTED_REPLICA_H

#include "distributed/reducer.h"
#include "distributed/sharding.h"
#include "engine/grad_hook.h"
#include "tensor/list.h"

/* A parameter or a buffer: whichever it is now, since either may be frozen or thawed. */
typedef struct member {
    amp_tensor *tensor;  /* the replica's list retains it, */
    const char *name;    /* and owns this */
    int64_t entry;       /* its last place in that list */
    tensor_stamp shared; /* a buffer as it was when all ranks last had the same */
    /* In an all-reduce: */
    bool is_averaged, is_packed;
} member;

typedef enum reduce_stage {
    REDUCE_IDLE,
    REDUCE_ANNOUNCED, /* this rank has sent its report, and waits for the others */
    REDUCE_AGREED,
    REDUCE_CANCELLED
} reduce_stage;

struct amp_replica {
    grad_hook hook;
    amp_comm *comm; /* retained */
    amp_replica_options options;
    int64_t number; /* among its communicator's, from 1 */
    sample_counts samples;
    bool is_accumulating;
    bool has_accumulated; /* since the last all-reduce */

    amp_list *state;
    member *members; /* last to first, the order in which backward tends to finish them */
    int64_t member_count;
    pointer_map by_tensor;
    shard_layout *scatter_layout; /* retained; NULL, or that of an optimizer with reduce_scatter */

    consistency_check check;
    gradient_reducer reducer;
    reduce_stage stage;
    const char *call;     /* that the all-reduce is part of */
    int64_t packed_count; /* the members before this one are all packed */
    int64_t *statuses;    /* one for each member, and one for the rank */
};

extern const grad_hook_calls replica_hook_calls;

/* An error for NULL, and inside a backward through it. */
amp_status replica_check_idle(const char *call, const amp_replica *self);

/* Of which members require a gradient, and their sizes. */
uint64_t replica_trained_digest(const amp_replica *self);

/* An all-reduce with no backward. Needs an open scope. */
void replica_all_reduce_now(const char *call, amp_replica *self);

#endif
