#ifndef AMPKIT_OPTIM_OPTIMIZER_H
#define AMPKIT_OPTIM_OPTIMIZER_H

#include "device/program.h"
#include "tensor/tensor.h"

#include <ampkit/optim.h>

enum { MAX_SLOTS = 4 };

/* What an optimizer remembers about one parameter. All NULL until it needs any. */
typedef struct parameter_state {
    amp_tensor *steps;            /* one int64 */
    amp_tensor *slots[MAX_SLOTS]; /* as its algorithm lists them */
} parameter_state;

typedef struct optimized_parameter {
    amp_tensor *tensor;
    int64_t group;
    parameter_state state;
    amp_tensor *dense_weight,
        *dense_grad; /* during a fused step: `tensor`, or a copy that the scope holds */
    /* If the optimizer is sharded, this rank's shards have the state, and are stepped as parameters
     * of their own. A rank with none has an empty one, and so still knows the count of steps and
     * which slots there are. A shard's `tensor` is a view that the step's scope holds. */
    struct optimized_parameter *shards;
    int64_t shard_count;
    int64_t first, count; /* which elements, in row-major order; all, of one that has shards */
} optimized_parameter;

/* What has a parameter's state: its shards, or else itself. */
static inline int64_t part_count(const optimized_parameter *parameter)
{
    return parameter->shards ? parameter->shard_count : 1;
}

static inline optimized_parameter *part_at(optimized_parameter *parameter, int64_t index)
{
    return parameter->shards ? &parameter->shards[index] : parameter;
}

/* How a layer above spreads an optimizer over ranks: the start of a reference-counted object. */
typedef struct optimizer_sharding {
    object object;
    uint64_t digest; /* of which rank has which elements; never 0 */
    /* Takes the place of the two calls of optim/step.h, in an open scope. */
    amp_status (*step)(amp_optimizer *optimizer, device *where, amp_tensor *skip);
} optimizer_sharding;

struct amp_optimizer {
    object object;
    amp_optimizer_options *groups;
    int64_t group_count, group_capacity;
    optimized_parameter *parameters; /* in the order of their groups */
    int64_t parameter_count, parameter_capacity;
    amp_schedule schedule;
    amp_tensor *steps;            /* one int64 on the device; NULL before the first step */
    amp_tensor *last_skip;        /* what the latest step was given as `skip` */
    optimizer_sharding *sharding; /* retained; NULL if it has all of its state */
};

/* Steps, unless `skip` (one float32, or NULL) is not 0 when the device gets to it. */
amp_status optimizer_step_unless(amp_optimizer *self, amp_tensor *skip);

/* The device of the parameters that have gradients, or NULL if none has. */
amp_status optimizer_find_device(const char *call, const amp_optimizer *self, device **found);

amp_status optimizer_check_group(const char *call, const amp_optimizer *self, int64_t group);

/* AMP_ERR_STATE if a parameter has been resized since it was sharded. */
amp_status optimizer_check_shards(const char *call, const amp_optimizer *self);

void parameter_state_assign(parameter_state *state, const parameter_state *value);

/* Waits. State that was made for a step which the scaler then skipped is as good as none. */
bool parameter_state_is_used(const parameter_state *state);

/* A new optimizer with the same parameters, shards, groups and schedule, which has taken no step.
 * Needs an open scope. */
amp_optimizer *optimizer_blank_copy(const amp_optimizer *self);

/* amp_optimizer_adopt_state() for a blank copy, an entry at a time, and then its last check. Of a
 * sharded parameter's entry it keeps only copies of the shards. They need an open scope. */
amp_status optimizer_adopt_entry(amp_optimizer *blank, const char *name, amp_tensor *tensor);
amp_status optimizer_check_complete(const amp_optimizer *self);

/* Exchanges all that two optimizers hold. */
void optimizer_swap(amp_optimizer *a, amp_optimizer *b);

/* Writes a group's rate, after `steps` applied steps, to `rate`. Needs an open scope. */
amp_status schedule_compute_rate(const amp_optimizer *self, int64_t group, amp_tensor *steps,
                                 amp_tensor *rate);

#endif
