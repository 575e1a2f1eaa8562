/* One found_inf flag for all the processes that train one model. Both calls need an open scope. */
#ifndef AMPKIT_SCALER_SHARED_FOUND_INF_H
#define AMPKIT_SCALER_SHARED_FOUND_INF_H

#include "raw/loss_scale.h"
#include "scaler/inf_check.h"

/* Whether other ranks hold copies of any of its parameters. */
bool optimizer_is_replicated(const amp_optimizer *optimizer);

/* Sets `overflow` if it is set on a rank that shares a parameter of the checks' optimizers, or if
 * the user's reduction says so. With neither it does nothing, and does not wait for the device. */
amp_status share_overflow(const char *call, const loss_scale *scale, const inf_check *checks,
                          int64_t count, amp_tensor *overflow);

#endif
