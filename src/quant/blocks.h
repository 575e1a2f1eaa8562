/* Any format with any block, in host memory. The rules of value.h hold. */
#ifndef AMPKIT_QUANT_BLOCKS_H
#define AMPKIT_QUANT_BLOCKS_H

#include "quant/value.h"

/* For elements of that shape. */
tensor_shape blocks_codes_shape(const tensor_shape *shape, const quant_scheme *scheme);
tensor_shape blocks_scales_shape(const tensor_shape *shape, const quant_scheme *scheme);

/* x may be on any device. With a `key` for the noise it rounds stochastically; NULL, to nearest. */
block_scaled blocks_encode(amp_tensor *x, const quant_scheme *scheme, const float *key);

/* `out` is contiguous, on any device. */
amp_status blocks_decode(amp_tensor *out, const block_scaled *value);

#endif
