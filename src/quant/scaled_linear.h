/* The linear op of recipes that cast its operands. */
#ifndef AMPKIT_QUANT_SCALED_LINEAR_H
#define AMPKIT_QUANT_SCALED_LINEAR_H

#include "quant/recipe.h"
#include "quant/scaled_matmul.h"

/* Its inputs after the matmul's: x and the weight before their casts. */
enum { UNCAST_X = MATMUL_INPUTS, UNCAST_WEIGHT };

/* Its attributes are the recipe. */
extern const op_def scaled_linear_op;

/* x w^T in x's dtype, for operands that have been checked. Needs an open scope. */
amp_tensor *scaled_linear(amp_tensor *x, amp_tensor *weight, const recipe *how);

#endif
