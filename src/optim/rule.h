/* An update written as one pointwise program, and so one pass over memory on any back end. */
#ifndef AMPKIT_OPTIM_RULE_H
#define AMPKIT_OPTIM_RULE_H

#include "optim/algorithm.h"

/* Every rule's first inputs, which rule_apply() fills in. */
enum { WEIGHT, GRAD, RATE, CLOCK, FIRST_OWN_INPUT };

/* Its results are not yet rounded: the weight, and then the first slots of the state. */
typedef struct update_rule {
    program program;
    value_id direction, factor; /* whose product is added to the weight */
    amp_tensor *inputs[AMP_MAX_PROGRAM_OPERANDS];
} update_rule;

static inline value_id emit_grad_with_decay(program *p, double weight_decay)
{
    return weight_decay == 0 ? GRAD : emit_mul_add(p, WEIGHT, emit_constant(p, weight_decay), GRAD);
}

amp_status rule_apply(update_rule *rule, const update *self);

#endif
