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
} optimized_parameter;

struct amp_optimizer {
    object object;
    amp_optimizer_options *groups;
    int64_t group_count, group_capacity;
    optimized_parameter *parameters; /* in the order of their groups */
    int64_t parameter_count, parameter_capacity;
    amp_schedule schedule;
    amp_tensor *steps;     /* one int64 on the device; NULL before the first step */
    amp_tensor *last_skip; /* what the latest step was given as `skip` */
};

/* Steps, unless `skip` (one float32, or NULL) is not 0 when the device gets to it. */
amp_status optimizer_step_unless(amp_optimizer *self, amp_tensor *skip);

/* The device of the parameters that have gradients, or NULL if none has. */
amp_status optimizer_find_device(const char *call, const amp_optimizer *self, device **found);

amp_status optimizer_check_group(const char *call, const amp_optimizer *self, int64_t group);

void parameter_state_assign(parameter_state *state, const parameter_state *value);

/* Waits. State that was made for a step which the scaler then skipped is as good as none. */
bool parameter_state_is_used(const parameter_state *state);

/* A new optimizer with the same parameters, groups and schedule, which has taken no step. Needs
 * an open scope. */
amp_optimizer *optimizer_blank_copy(const amp_optimizer *self);

/* Exchanges all that two optimizers hold. */
void optimizer_swap(amp_optimizer *a, amp_optimizer *b);

/* Writes a group's rate, after `steps` applied steps, to `rate`. Needs an open scope. */
amp_status schedule_compute_rate(const amp_optimizer *self, int64_t group, amp_tensor *steps,
                                 amp_tensor *rate);

#endif
