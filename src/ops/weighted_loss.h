/* Losses with a weight for each class. Each call needs an open scope. */
#ifndef AMPKIT_OPS_WEIGHTED_LOSS_H
#define AMPKIT_OPS_WEIGHTED_LOSS_H

#include "ops/rules.h"

/* An error unless `class_weight` is floating-point [classes]. */
amp_status check_class_weight(const char *call, const amp_tensor *class_weight, int64_t classes);

/* Multiplies the loss of each label by its class's weight, and reduces those. A mean divides by the
 * sum of the weights. */
amp_tensor *weigh_by_class(amp_tensor *losses, amp_tensor *labels, amp_tensor *class_weight,
                           const amp_loss_options *options);

#endif
