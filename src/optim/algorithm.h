/* An optimization algorithm as one descriptor, and what its step is built from. */
#ifndef AMPKIT_OPTIM_ALGORITHM_H
#define AMPKIT_OPTIM_ALGORITHM_H

#include "optim/optimizer.h"

/* A tensor that an algorithm keeps for each parameter. It starts as zeros. */
typedef struct state_slot {
    const char *name; /* as in saved states */
    amp_dtype dtype;  /* AMP_DTYPE_DEFAULT for a moment, whose type follows the weight's */
    tensor_shape (*shape)(const tensor_shape *weight); /* NULL for the weight's */
    bool (*is_needed)(const amp_tensor *weight, const amp_optimizer_options *); /* NULL: always */
    bool is_optional; /* in a saved state */
} state_slot;

/* What a step's updates share: single numbers on the device. */
typedef struct step_context {
    amp_tensor *skip;
    amp_tensor *clock;                          /* the optimizer's count of applied steps */
    amp_tensor *rate, *grad_factor;             /* the group's; the factor is NULL if it is 1 */
    amp_tensor *step_size, *inverse_correction; /* room for Adam's bias corrections */
} step_context;

/* One parameter's part in a step. */
typedef struct update {
    const step_context *step;
    const amp_optimizer_options *options;
    const optimized_parameter *parameter; /* or one of its shards */
    int64_t index;
} update;

typedef struct algorithm_def {
    const char *name;
    double weight_decay;                /* the default */
    const state_slot *slots[MAX_SLOTS]; /* up to the first NULL */
    /* Refuses options that it has no use for. Their ranges have been checked. */
    amp_status (*validate)(const char *call, const amp_optimizer_options *options);
    /* Optional. Refuses a parameter, or allocates for it in the step's scope, before any changes.
     */
    amp_status (*prepare)(optimized_parameter *parameter, const amp_optimizer_options *options);
    /* Updates the weight and its state, its count of steps included. Allocates nothing. */
    amp_status (*step)(const update *self);
} algorithm_def;

extern const algorithm_def sgd_algorithm, adam_algorithm, adamw_algorithm, adamw8bit_algorithm;

const algorithm_def *optimizer_algorithm(const amp_optimizer *self);

/* NULL past the last. */
const state_slot *optimizer_slot(const amp_optimizer *self, int32_t slot);

tensor_shape slot_shape(const state_slot *slot, const tensor_shape *weight);

/* How many of its elements stand for so many of the weight's. */
int64_t slot_length(const state_slot *slot, int64_t weight_elements);

amp_dtype slot_dtype(const state_slot *slot, const amp_tensor *weight,
                     const amp_optimizer_options *options);

static inline bool has_master_weight(const amp_tensor *weight, const amp_optimizer_options *options)
{
    return options->master_weights && weight->dtype == AMP_BFLOAT16;
}

/* For the `validate` of an algorithm that has no such thing. */
amp_status refuse_momentum(const char *call, const amp_optimizer_options *options);
amp_status refuse_master_weights(const char *call, const amp_optimizer_options *options);

/* Adds 1, unless the step is skipped. */
amp_status count_step(const step_context *step, amp_tensor *steps);

#endif
