/* AdamW with its moments in 8 bits each. backends/cpu/kernels/adamw.c explains the codes. */
#include "optim/fused_adamw.h"
#include "raw/adamw.h"

static tensor_shape shape_of_scales(const tensor_shape *weight)
{
    return (tensor_shape){2, {adamw_block_count(shape_numel(weight)), AMP_ADAMW_BLOCK_SCALES}};
}

static const state_slot exp_avg_codes = {"exp_avg_codes", .dtype = AMP_INT8};
static const state_slot exp_avg_sq_codes = {"exp_avg_sq_codes", .dtype = AMP_UINT8};
static const state_slot scales = {"block_scales", AMP_FLOAT32, .shape = shape_of_scales};

const algorithm_def adamw8bit_algorithm = {
    .name = "adamw8bit",
    .weight_decay = 0.01,
    .slots = {&exp_avg_codes, &exp_avg_sq_codes, &correction_slot, &scales},
    .validate = refuse_momentum,
    .prepare = fused_adamw_prepare,
    .step = fused_adamw_step,
};
