/* What a linear layer does to the operands of its three matmuls. */
#ifndef AMPKIT_QUANT_RECIPE_H
#define AMPKIT_QUANT_RECIPE_H

#include "quant/format.h"

/* Past this relative error, the monitor advises that a layer stay in 16 bits. Each is three to four
 * times the error of a matmul of Gaussian operands. */
#define INT8_ERROR_LIMIT 0.05
#define FLOAT8_ERROR_LIMIT 0.15
#define FLOAT4_ERROR_LIMIT 0.4

/* As amp_float8_config names them. */
typedef enum recipe_operand {
    OPERAND_INPUT,
    OPERAND_WEIGHT,
    OPERAND_GRAD_OUTPUT,
    OPERAND_WEIGHT_FOR_GRAD_INPUT,
    OPERAND_GRAD_OUTPUT_FOR_GRAD_WEIGHT,
    OPERAND_INPUT_FOR_GRAD_WEIGHT,
    OPERAND_COUNT
} recipe_operand;

typedef struct recipe {
    const char *name;
    /* Each as for a left operand, so that block_cols runs along the sum. With no format, the
     * operand stays as it is. */
    quant_scheme casts[OPERAND_COUNT];
    /* An int8 mode is the whole recipe: its engine quantizes as it packs, and keeps nothing. */
    amp_matmul_mode matmul;
    bool rounds_gradients_stochastically;
    bool rotates_for_grad_weight; /* by hadamard_rows() */
    bool keeps_input_quantized;
    double error_limit;
} recipe;

/* The first rows, which an amp_float8_config can express. */
enum { FLOAT8_RECIPE_COUNT = 3 };

extern const recipe recipes[];

/* NULL, with AMP_ERR_ARGUMENT, if there is none. */
const recipe *recipe_named(const char *call, const char *name);

static inline bool is_int8_mode(amp_matmul_mode mode)
{
    return mode == AMP_MATMUL_INT8 || mode == AMP_MATMUL_INT8_BACKWARD;
}

#endif
