#include "quant/emulate.h"

#include "autocast/state.h"
#include "base/integer.h"
#include "ops/rules.h"
#include "quant/blocks.h"

/* ---- Rounding ---- */

static amp_status block_round_infer(const op_call *call, op_output *output)
{
    output->dtype = ((const block_rounding *)call->attributes)->result_dtype;
    output->layout.shape = *tensor_shape_of(call->inputs[0]);
    return AMP_OK;
}

static amp_status block_round_launch(const op_call *call, amp_tensor *const *outputs)
{
    const block_rounding *how = call->attributes;
    const float *key = NULL;
    if (call->op->traits.rng_range) {
        amp_tensor *draw = tensor_new_cell(device_host(), AMP_FLOAT32);
        TRY(generator_fill(draw, how->rng_range, false));
        key = tensor_host_elements(draw, AMP_FLOAT32);
    }
    block_scaled value = blocks_encode(call->inputs[0], &how->scheme, key);
    return blocks_decode(outputs[0], &value);
}

#define BLOCK_ROUND_OP(stretch_place)                                                              \
    {                                                                                              \
        .name = "block_round", .input_count = 1, .attribute_bytes = sizeof(block_rounding),        \
        .infer = block_round_infer, .launch = block_round_launch, .handles_float8 = true,          \
        .traits.rng_range = (stretch_place)                                                        \
    }

const op_def block_round_op = BLOCK_ROUND_OP(0);
static const op_def stochastic_op = BLOCK_ROUND_OP(PLACE_OF(block_rounding, rng_range));

/* bfloat16 holds a code times a power of two. */
static amp_dtype lossless_dtype(const quant_scheme *scheme, amp_dtype matmul_dtype)
{
    if (matmul_dtype == AMP_FLOAT64)
        return AMP_FLOAT64;
    bool scales_only_shift =
        scheme->power_of_two_scales || scheme->format->scale_dtype == AMP_FLOAT8_E8M0FNU;
    return scales_only_shift ? AMP_BFLOAT16 : AMP_FLOAT32;
}

amp_tensor *block_rounded(amp_tensor *x, const quant_scheme *scheme, bool is_stochastic,
                          amp_dtype matmul_dtype)
{
    block_rounding how = {*scheme, .result_dtype = lossless_dtype(scheme, matmul_dtype)};
    if (is_stochastic)
        how.rng_range = generator_take(generator_for_masks(amp_default_generator()), 1);
    return DISPATCH(is_stochastic ? &stochastic_op : &block_round_op, {x}, &how);
}

/* ---- The Hadamard transform ---- */

enum { POINTS = 16, RANDOM_SIGNS = 0xD7E8 };

static amp_tensor *hadamard_matrix(const char *where)
{
    float entries[POINTS][POINTS];
    for (uint32_t row = 0; row < POINTS; row++)
        for (uint32_t col = 0; col < POINTS; col++)
            entries[row][col] =
                (__builtin_popcount(row & col) + (RANDOM_SIGNS >> col)) & 1 ? -0.25F : 0.25F;
    return amp_from_data(entries, AMP_DIMS(POINTS, POINTS), AMP_FLOAT32, where);
}

amp_tensor *hadamard_rows(amp_tensor *matrix)
{
    if (error_stuck() != AMP_OK)
        return NULL;
    const char *where = tensor_device(matrix)->name;
    int64_t rows = matrix->layout.shape.dims[0], cols = matrix->layout.shape.dims[1];
    int64_t padded = round_up(rows, POINTS);
    uint32_t suspended = autocast_suspend();
    amp_tensor *wide = amp_cast(matrix, AMP_FLOAT32);
    if (padded > rows)
        wide = amp_cat(TENSORS(wide, amp_zeros(AMP_DIMS(padded - rows, cols), AMP_FLOAT32, where)),
                       2, 0);
    amp_tensor *groups = amp_reshape(wide, AMP_DIMS(padded / POINTS, POINTS, cols));
    amp_tensor *mixed = amp_matmul(hadamard_matrix(where), groups);
    autocast_resume(suspended);
    return amp_reshape(mixed, AMP_DIMS(padded, cols));
}
