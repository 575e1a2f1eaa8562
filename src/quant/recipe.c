#include "quant/recipe.h"

#include "base/memory.h"
#include "quant/names.h"

#define CAST(format, dtype, rows, cols, ...)                                                       \
    {                                                                                              \
        &quant_formats[FORMAT_##format], AMP_##dtype, rows, cols, __VA_ARGS__                      \
    }
#define WHOLE(dtype) CAST(FLOAT8, FLOAT8_##dtype, 0, 0, .power_of_two_scales = false)
#define E4M3(rows, cols) CAST(FLOAT8, FLOAT8_E4M3FN, rows, cols, .power_of_two_scales = true)
#define MXFP8 CAST(MXFP8, FLOAT8_E4M3FN, 1, 32, .scale_mode = AMP_SCALE_RCEIL)
#define NVFP4(rows) CAST(NVFP4, FLOAT4_E2M1FN_X2, rows, 16, .power_of_two_scales = false)
#define NOT_CAST                                                                                   \
    {                                                                                              \
        .dtype = AMP_FLOAT8_E4M3FN                                                                 \
    }

/* The casts come in pairs: x and w for y, dy and w for dx, dy and x for dw. The float8 and MXFP8
 * rows are torchao's, and the blockwise and NVFP4 ones Transformer Engine's. */
const recipe recipes[] = {
    {"tensorwise",
     .casts = {WHOLE(E4M3FN), WHOLE(E4M3FN), WHOLE(E5M2), WHOLE(E4M3FN), WHOLE(E5M2),
               WHOLE(E4M3FN)},
     .error_limit = FLOAT8_ERROR_LIMIT},
    {"rowwise", .casts = {E4M3(1, 0), E4M3(1, 0), E4M3(1, 0), E4M3(1, 0), E4M3(1, 0), E4M3(1, 0)},
     .error_limit = FLOAT8_ERROR_LIMIT},
    {"rowwise_with_gw_hp",
     .casts = {E4M3(1, 0), E4M3(1, 0), E4M3(1, 0), E4M3(0, 0), NOT_CAST, NOT_CAST},
     .error_limit = FLOAT8_ERROR_LIMIT},
    {"blockwise",
     .casts = {E4M3(1, 128), E4M3(128, 128), E4M3(1, 128), E4M3(128, 128), E4M3(1, 128),
               E4M3(1, 128)},
     .error_limit = FLOAT8_ERROR_LIMIT},
    {"mxfp8", .casts = {MXFP8, MXFP8, MXFP8, MXFP8, MXFP8, MXFP8},
     .error_limit = FLOAT8_ERROR_LIMIT},
    {"nvfp4", .casts = {NVFP4(1), NVFP4(16), NVFP4(1), NVFP4(16), NVFP4(1), NVFP4(1)},
     .rounds_gradients_stochastically = true, .rotates_for_grad_weight = true,
     .error_limit = FLOAT4_ERROR_LIMIT},
    {"int8", .matmul = AMP_MATMUL_INT8},
    {"int8-backward", .matmul = AMP_MATMUL_INT8_BACKWARD},
};

const char *amp_recipe_name(int32_t index)
{
    return index >= 0 && index < COUNT_OF(recipes) ? recipes[index].name : NULL;
}

const recipe *recipe_named(const char *call, const char *name)
{
    int32_t index = name_find(call, "recipe", name, amp_recipe_name);
    return index < 0 ? NULL : &recipes[index];
}
