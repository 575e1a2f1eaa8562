/* The inf check of one optimizer's gradients in this iteration: found_inf, and how far it has
 * got. */
#ifndef AMPKIT_SCALER_INF_CHECK_H
#define AMPKIT_SCALER_INF_CHECK_H

#include "optim/optimizer.h"

/* One stays pending if its unscaling failed, perhaps halfway. */
typedef enum inf_check_stage {
    INF_CHECK_PENDING,
    INF_CHECK_UNSCALED,
    INF_CHECK_STEPPED
} inf_check_stage;

typedef struct inf_check {
    amp_optimizer *optimizer; /* retained */
    amp_tensor *overflow;     /* one float32, on the gradients' device */
    tensor_stamp *stamps;     /* each parameter's gradient, when it was last read */
    int64_t stamp_count, stamp_capacity;
    inf_check_stage stage;
} inf_check;

/* Unscales the gradients that are still scaled, and checks those and all others that have changed
 * since this check last read them. `scale` is that of `iteration`; a gradient with another is
 * AMP_ERR_STATE. Needs an open scope. */
amp_status inf_check_refresh(const char *call, inf_check *self, amp_tensor *scale,
                             scale_id iteration);

/* Notes that the optimizer has had its step, applied or skipped. */
void inf_check_mark_stepped(inf_check *self);

/* Releases what it holds and forgets which gradients are unscaled. In an iteration that was
 * `abandoned`, those that never got their step are dropped: they could no longer be used
 * correctly. */
void inf_check_close(inf_check *self, bool abandoned);

#endif
