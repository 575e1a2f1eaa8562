/* The operands of recipes that no back end multiplies as they are. */
#ifndef AMPKIT_QUANT_EMULATE_H
#define AMPKIT_QUANT_EMULATE_H

#include "dispatch/op.h"
#include "quant/format.h"
#include "tensor/generator.h"

typedef struct block_rounding {
    quant_scheme scheme;
    amp_dtype result_dtype;
    random_range rng_range;
} block_rounding;

/* The one that rounds to nearest. Its attributes are a block_rounding. */
extern const op_def block_round_op;

/* x quantized and dequantized again, in a type that loses nothing more and that a matmul can take
 * to a result of `matmul_dtype`. */
amp_tensor *block_rounded(amp_tensor *x, const quant_scheme *scheme, bool is_stochastic,
                          amp_dtype matmul_dtype);

/* Pads a matrix with zero rows to a multiple of 16, and mixes each 16 by a Hadamard matrix with
 * fixed random signs. That spreads outliers, and leaves a^T b as it is. Needs an open scope. */
amp_tensor *hadamard_rows(amp_tensor *matrix);

#endif
