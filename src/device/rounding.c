#include "device/rounding.h"

#include "formats/limits.h"

#include <float.h>

value_id emit_stochastic_rounding(program *p, value_id x, amp_dtype dtype, value_id key)
{
    float_limits limits = float_limits_of(dtype);
    value_id kept = emit_constant(p, limits.fraction_bits);
    if (limits.min_normal == FLT_MIN)
        return emit(p, AMP_OP_ROUND_STOCHASTIC, x, key, kept);

    /* Subnormals are spaced as the lowest normal binade is, so they are rounded there. */
    value_id zero = emit_constant(p, 0), least = emit_constant(p, limits.min_normal);
    value_id size = emit_unary(p, AMP_OP_ABS, x);
    value_id lift = emit_mul(p, emit_binary(p, AMP_OP_LESS, size, least), least);
    value_id lifted = emit(p, AMP_OP_ROUND_STOCHASTIC, emit_add(p, size, lift), key, kept);
    value_id rounded = emit_sub(p, lifted, lift);
    value_id with_sign = emit_select(p, emit_binary(p, AMP_OP_LESS, x, zero),
                                     emit_unary(p, AMP_OP_NEG, rounded), rounded);
    return emit_select(p, x, with_sign, x); /* which keeps -0 */
}
