#include "device/float8.h"

#include "formats/dtype.h"

#include <float.h>

value_id emit_float8_overflow(program *p, value_id x, amp_dtype dtype, bool saturate)
{
    float8_format format = float8_format_of(dtype);
    if (saturate) {
        value_id capped = emit_binary(p, AMP_OP_MIN, x, emit_constant(p, format.max));
        return emit_binary(p, AMP_OP_MAX, capped, emit_constant(p, -format.max));
    }
    if (format.limit > format.max)
        return x;
    /* Half a step past the largest value is a tie, which its even mantissa wins. */
    double tie = format.max + ldexp(0.5, ilogbf(format.max) - format.mantissa_bits);
    value_id above = emit_binary(p, AMP_OP_LESS, emit_constant(p, tie), x);
    value_id below = emit_binary(p, AMP_OP_LESS, x, emit_constant(p, -tie));
    value_id checked = emit_select(p, above, emit_constant(p, NAN), x);
    return emit_select(p, below, emit_constant(p, -NAN), checked);
}

amp_status device_float8_cast(device *self, amp_buffer dst, amp_buffer src, int64_t count,
                              bool saturate)
{
    if (count == 0)
        return AMP_OK;
    amp_float8_cast_launch fused = {sizeof fused, count, src, dst, saturate};
    amp_status status = dtype_can_cast_to_float8(src.dtype)
                            ? DEVICE_CALL_FUSED(self, float8_cast, &fused)
                            : AMP_ERR_UNSUPPORTED;
    if (status != AMP_ERR_UNSUPPORTED)
        return status;
    static const int64_t dense = 1;
    program p;
    program_begin(&p, 1);
    program_output(&p, emit_float8_overflow(&p, 0, dst.dtype, saturate));
    amp_pointwise_launch launch = {.shape = &count,
                                   .ndim = 1,
                                   .compute = dtype_promote(src.dtype, AMP_FLOAT32),
                                   .inputs = &(amp_strided){src, &dense},
                                   .outputs = &(amp_strided){dst, &dense}};
    return program_launch(&p, self, &launch);
}

/* The greatest power of two that is at most x, which is not negative. x 2^digits moves in steps of
 * twice that, and adding x takes it one step on, unless x is the power itself and so ties. */
static value_id emit_floor_power(program *p, amp_dtype compute, value_id x)
{
    int digits = compute == AMP_FLOAT64 ? DBL_MANT_DIG : FLT_MANT_DIG;
    value_id large = emit_mul(p, x, emit_constant(p, ldexp(1, digits)));
    value_id step = emit_sub(p, emit_add(p, large, x), large);
    return emit_select(p, step, emit_mul(p, step, emit_constant(p, 0.5)), x);
}

value_id emit_float8_rounding(program *p, value_id x, amp_dtype dtype)
{
    float8_format format = float8_format_of(dtype);
    value_id normal = emit_binary(p, AMP_OP_MAX, emit_unary(p, AMP_OP_ABS, x),
                                  emit_constant(p, float8_min_normal(format)));
    /* A sum of this size, whichever x's sign, has the format's step. */
    value_id rounder = emit_mul(p, emit_floor_power(p, AMP_FLOAT32, normal),
                                emit_constant(p, ldexp(1.5, 23 - format.mantissa_bits)));
    value_id rounded = emit_sub(p, emit_add(p, x, rounder), rounder);
    if (format.unsigned_zero)
        return rounded;
    /* The sum has lost the sign of what rounds to zero. */
    return emit_select(p, rounded, rounded, emit_mul(p, x, emit_constant(p, 0)));
}

value_id emit_float8_scale(program *p, amp_dtype compute, value_id amax, amp_dtype dtype,
                           bool power_of_two)
{
    /* Rounding a float64 quotient of two float32 values gives the float32 quotient. So only the
     * least amax needs float64, and the host works that one out. */
    float8_format format = float8_format_of(dtype);
    value_id is_tiny = emit_binary(p, AMP_OP_LESS_EQUAL, amax, emit_constant(p, FLOAT8_LEAST_AMAX));
    value_id quotient =
        emit_unary(p, AMP_OP_TO_FLOAT32, emit_div(p, emit_constant(p, format.max), amax));
    value_id scale =
        emit_select(p, is_tiny, emit_constant(p, float8_scale_for(0, format, false)), quotient);
    return power_of_two ? emit_floor_power(p, compute, scale) : scale;
}
