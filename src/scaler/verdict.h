/* What a scaler has found out about one optimizer's gradients in this iteration. */
#ifndef AMPKIT_SCALER_VERDICT_H
#define AMPKIT_SCALER_VERDICT_H

#include "optim/optimizer.h"

/* One stays pending if its unscaling failed, perhaps halfway. */
typedef enum verdict_stage { VERDICT_PENDING, VERDICT_UNSCALED, VERDICT_STEPPED } verdict_stage;

typedef struct verdict {
    amp_optimizer *optimizer; /* retained */
    amp_tensor *overflow;     /* one float32, on the gradients' device */
    tensor_stamp *stamps;     /* each parameter's gradient, when it was last read */
    int64_t stamp_count, stamp_capacity;
    verdict_stage stage;
} verdict;

/* Unscales the gradients that are still scaled, and checks those and all others that have changed
 * since this verdict last read them. `scale` is that of `iteration`; a gradient with another is
 * AMP_ERR_STATE. Needs an open scope. */
amp_status verdict_refresh(const char *call, verdict *self, amp_tensor *scale, scale_id iteration);

/* Notes that the optimizer has had its step, applied or skipped. */
void verdict_mark_stepped(verdict *self);

/* Releases what it holds and forgets which gradients are unscaled. In an iteration that was
 * `abandoned`, those that never got their step are dropped: nothing could use them rightly. */
void verdict_close(verdict *self, bool abandoned);

#endif
