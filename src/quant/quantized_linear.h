/* A linear layer whose weight is frozen and block-scaled. */
#ifndef AMPKIT_QUANT_QUANTIZED_LINEAR_H
#define AMPKIT_QUANT_QUANTIZED_LINEAR_H

#include "quant/recipe.h"

/* As amp_quantized_linear(), in the matmul mode of `how`, which may be NULL. */
amp_tensor *quantized_linear(amp_tensor *x, const amp_quantized *weight, amp_tensor *bias,
                             const recipe *how);

#endif
