/* Which rank keeps the optimizer's state of which elements.
 *
 * The parameters are laid end to end in the order of the replica's all-reduce, and that array is
 * cut as the reducer cuts it: into buckets, each with an equal piece for every rank. A shard is
 * where a parameter and a piece overlap. So the ranks' shares are equal however large one tensor
 * is, a rank sums just the gradients that it steps with, and the weights return in the same
 * all-gathers that the gradients would. Frozen parameters come last, in buckets of their own. */
#ifndef AMPKIT_DISTRIBUTED_SHARDING_H
#define AMPKIT_DISTRIBUTED_SHARDING_H

#include "distributed/comm.h"
#include "optim/optimizer.h"

#include <ampkit/raw_optim.h>

/* Parameters and pieces start at multiples of it, so that no block of 8-bit moments is cut. */
enum { SHARD_ALIGNMENT = AMP_ADAMW_BLOCK };

/* Lengths and positions count elements. It does not change once it is made. */
typedef struct shard_layout {
    optimizer_sharding sharding;
    amp_comm *comm;   /* retained */
    int64_t *offsets; /* by the optimizer's parameter */
    int64_t trained_length, length, bucket_length;
    uint64_t trained_digest; /* replica_trained_digest() when it was made */
} shard_layout;

/* NULL unless the optimizer is sharded. */
static inline shard_layout *shard_layout_of(const amp_optimizer *optimizer)
{
    return (shard_layout *)optimizer->sharding;
}

typedef struct shard_bucket {
    int64_t start, end, piece;
} shard_bucket;

shard_bucket shard_bucket_at(const shard_layout *self, int64_t position);

/* Collective: the `step` of an optimizer_sharding. */
amp_status sharded_step(amp_optimizer *optimizer, device *where, amp_tensor *skip);

/* Collective, even while an error sticks. Gives rank 0 one whole slot of a parameter's state, on
 * the host, and the others NULL. If it fails on one rank it fails on all. Needs an open scope. */
amp_status shards_gather(const char *call, const amp_optimizer *optimizer, int64_t index,
                         int32_t slot, amp_tensor **whole);

#endif
