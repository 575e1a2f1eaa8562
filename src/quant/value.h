/* The block-scaled value of every format. These calls need an open scope, which owns what they
 * make; after an error, which is sticky, the tensors are NULL. */
#ifndef AMPKIT_QUANT_VALUE_H
#define AMPKIT_QUANT_VALUE_H

#include "quant/format.h"
#include "tensor/tensor.h"

/* amp_quantized describes the tensors. */
typedef struct block_scaled {
    quant_scheme scheme;
    tensor_shape shape; /* of the elements */
    amp_tensor *codes, *scales, *tensor_scale;
} block_scaled;

/* Whether its scales broadcast over its codes, so that every device can cast and multiply it. */
static inline bool scales_broadcast(const quant_scheme *scheme)
{
    return scheme->format->scale_divides && scheme->block_rows <= 1 && scheme->block_cols <= 1;
}

/* The scheme has been checked. */
block_scaled quantize(amp_tensor *x, const quant_scheme *scheme);

/* Checks a caller's value, whose tensors it borrows. It needs no scope. */
amp_status block_scaled_read(block_scaled *value, const amp_quantized *theirs);

amp_tensor *dequantize(const block_scaled *value, amp_dtype dtype);

#endif
