#ifndef AMPKIT_RAW_ADAMW_H
#define AMPKIT_RAW_ADAMW_H

#include <ampkit/raw_optim.h>

/* An error unless 0 <= value < limit, which is 1 or INFINITY. */
amp_status check_hyperparameter(const char *call, const char *name, double value, double limit);

/* Whether the fused kernel takes weights and gradients of this type. */
static inline bool adamw_takes(amp_dtype dtype)
{
    return dtype == AMP_FLOAT32 || dtype == AMP_BFLOAT16 || dtype == AMP_FLOAT16;
}

static inline int64_t adamw_block_count(int64_t elements)
{
    return elements / AMP_ADAMW_BLOCK + (elements % AMP_ADAMW_BLOCK != 0);
}

#endif
