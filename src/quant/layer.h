/* A linear layer by any recipe. */
#ifndef AMPKIT_QUANT_LAYER_H
#define AMPKIT_QUANT_LAYER_H

#include "quant/recipe.h"

/* As amp_recipe_linear(). `call` is for messages. */
amp_tensor *recipe_linear(const char *call, amp_tensor *x, amp_tensor *weight, amp_tensor *bias,
                          const recipe *how);

/* As amp_module_linear_cross_entropy(). */
amp_tensor *recipe_linear_cross_entropy(const char *call, amp_tensor *x, amp_tensor *weight,
                                        amp_tensor *bias, amp_tensor *labels,
                                        const amp_linear_cross_entropy_options *options,
                                        const recipe *how);

#endif
