#include "quant/scaled_matmul.h"

#include "autocast/state.h"
#include "device/fused_matmul.h"
#include "device/matmul_mode.h"
#include "ops/rules.h"
#include "quant/float8_quantize.h"
#include "tensor/create.h"

#define NAME "scaled_matmul"

/* ---- Launching ---- */

/* All are matrices, and the scales are NULL if there are none. */
typedef struct scaled_problem {
    amp_tensor *out, *a, *a_scales, *b, *b_scales;
    amp_dtype precision;
    amp_matmul_mode mode;
    amp_matmul_role role;
} scaled_problem;

static amp_tensor *as_matrix(amp_tensor *tensor)
{
    tensor_shape rows = shape_as_rows(tensor_shape_of(tensor));
    return tensor_reshaped(tensor, &rows);
}

/* A side of 1 is repeated. */
static amp_matmul_operand operand_of(const amp_tensor *matrix)
{
    if (!matrix)
        return (amp_matmul_operand){0};
    const tensor_layout *layout = &matrix->layout;
    return (amp_matmul_operand){.buffer = tensor_buffer(matrix),
                                .row_stride = layout->shape.dims[0] == 1 ? 0 : layout->strides[0],
                                .col_stride = layout->shape.dims[1] == 1 ? 0 : layout->strides[1]};
}

static amp_status multiply(const scaled_problem *p)
{
    if (!p->out || !p->a || !p->b)
        return error_last();
    amp_matmul_launch launch = {.size = sizeof launch,
                                .batch = 1,
                                .m = p->a->layout.shape.dims[0],
                                .n = p->b->layout.shape.dims[1],
                                .k = p->a->layout.shape.dims[1],
                                .out = operand_of(p->out),
                                .a = operand_of(p->a),
                                .b = operand_of(p->b),
                                .alpha = 1,
                                .precision = p->precision,
                                .mode = p->mode,
                                .role = p->role,
                                .a_scale = operand_of(p->a_scales),
                                .b_scale = operand_of(p->b_scales)};
    return device_fused_matmul(tensor_device(p->out), &launch);
}

/* bfloat16 holds every float8 value, and the order is kept. */
static amp_tensor *in_bfloat16(amp_tensor *values)
{
    if (values->dtype == AMP_BFLOAT16)
        return values;
    tensor_layout layout = tensor_layout_for_cast(values);
    amp_tensor *wide = tensor_new_strided(tensor_device(values), &layout, AMP_BFLOAT16);
    return tensor_copy(wide, values) == AMP_OK ? wide : NULL;
}

static amp_status multiply_composed(const scaled_problem *p)
{
    device *where = tensor_device(p->out);
    const tensor_shape *shape = tensor_shape_of(p->out);
    amp_tensor *sums =
        p->out->dtype == AMP_FLOAT32 ? p->out : tensor_new(where, shape, AMP_FLOAT32);
    TRY(multiply(&(scaled_problem){.out = sums,
                                   .a = in_bfloat16(p->a),
                                   .b = in_bfloat16(p->b),
                                   .precision = AMP_FLOAT32,
                                   .mode = p->mode,
                                   .role = p->role}));
    /* Storing it in that type is the one way to round that every back end has. */
    amp_tensor *rounded =
        p->precision == p->out->dtype ? p->out : tensor_new(where, shape, p->precision);
    program unscale;
    program_begin(&unscale, 3);
    value_id one = emit_constant(&unscale, 1), row_factor = emit_div(&unscale, one, 1);
    value_id factor = emit_mul(&unscale, row_factor, emit_div(&unscale, one, 2));
    program_output(&unscale, emit_mul(&unscale, factor, 0));
    TRY(tensor_run(&unscale, AMP_FLOAT32, TENSORS(sums, p->a_scales, p->b_scales), &rounded));
    return rounded == p->out ? AMP_OK : tensor_copy(p->out, rounded);
}

amp_status scaled_matmul_into(const op_call *call, amp_tensor *out, amp_dtype precision)
{
    if (tensor_numel(out) == 0)
        return AMP_OK;
    scaled_problem p = {.out = as_matrix(out),
                        .a = as_matrix(call->inputs[LEFT]),
                        .b = call->inputs[RIGHT],
                        .precision = precision,
                        .mode = matmul_mode_without_int8(call->matmul),
                        .role = call->role};
    if (amp_is_none(call->inputs[LEFT_SCALES]))
        return multiply(&p);
    p.a_scales = as_matrix(call->inputs[LEFT_SCALES]);
    p.b_scales = as_matrix(call->inputs[RIGHT_SCALES]);
    TRY(error_stuck());
    bool can_fuse = dtype_is_float8(p.b->dtype) && out->dtype != AMP_FLOAT64;
    amp_status status = can_fuse ? multiply(&p) : AMP_ERR_UNSUPPORTED;
    return status == AMP_ERR_UNSUPPORTED ? multiply_composed(&p) : status;
}

/* ---- The op. Its attribute is the precision. ---- */

static amp_status check_scales(const char *name, const amp_tensor *scales, tensor_shape most)
{
    if (scales->dtype != AMP_FLOAT32)
        return FAIL(AMP_ERR_DTYPE, NAME ": the scales of %s must be float32, not %s", name,
                    amp_dtype_name(scales->dtype));
    if (tensor_numel(scales) != 1 && !shape_equal(tensor_shape_of(scales), &most))
        return FAIL(AMP_ERR_SHAPE,
                    NAME ": the scales of %s have shape %s; there must be one, or shape %s", name,
                    SHAPE_TEXT(tensor_shape_of(scales)), SHAPE_TEXT(&most));
    return AMP_OK;
}

static amp_status check_quantized(amp_tensor *const *inputs)
{
    const amp_tensor *a = inputs[LEFT], *b = inputs[RIGHT];
    if (!(dtype_is_float8(a->dtype) && dtype_is_float8(b->dtype)) &&
        !(a->dtype == AMP_BFLOAT16 && b->dtype == AMP_BFLOAT16))
        return FAIL(AMP_ERR_DTYPE, NAME ": the operands are %s and %s; quantise both first",
                    amp_dtype_name(a->dtype), amp_dtype_name(b->dtype));
    TRY(check_scales("a", inputs[LEFT_SCALES], scales_shape(tensor_shape_of(a), true, false)));
    return check_scales("b", inputs[RIGHT_SCALES], scales_shape(tensor_shape_of(b), false, true));
}

static amp_status scaled_matmul_infer(const op_call *call, op_output *output)
{
    const tensor_shape *a = tensor_shape_of(call->inputs[LEFT]);
    const tensor_shape *b = tensor_shape_of(call->inputs[RIGHT]);
    if (a->ndim == 0 || b->ndim != 2 || a->dims[a->ndim - 1] != b->dims[0])
        return FAIL(AMP_ERR_SHAPE,
                    NAME ": the shapes are %s and %s; they must be [..., k] and [k, n]",
                    SHAPE_TEXT(a), SHAPE_TEXT(b));
    output->layout.shape = *a;
    output->layout.shape.dims[a->ndim - 1] = b->dims[1];
    output->dtype = call->dtype;
    if (!amp_dtype_is_floating(call->dtype) || dtype_is_storage_only(call->dtype))
        return FAIL(AMP_ERR_DTYPE,
                    NAME ": the result must have 16 bits or more of floating point, "
                         "and cannot be %s",
                    amp_dtype_name(call->dtype));
    TRY(tensor_check_dtype(NAME, call->device, call->dtype));
    return amp_is_none(call->inputs[LEFT_SCALES]) ? AMP_OK : check_quantized(call->inputs);
}

static amp_status scaled_matmul_launch(const op_call *call, amp_tensor *const *outputs)
{
    return scaled_matmul_into(call, outputs[0], *(const amp_dtype *)call->attributes);
}

static const op_def scaled_matmul_op = {
    .name = NAME,
    .input_count = MATMUL_INPUTS,
    .attribute_bytes = sizeof(amp_dtype),
    .optional = INPUT(LEFT_SCALES) | INPUT(RIGHT_SCALES),
    .infer = scaled_matmul_infer,
    .launch = scaled_matmul_launch,
    .handles_float8 = true,
};

amp_tensor *scaled_matmul(scaled_tensor a, scaled_tensor b, amp_dtype precision, amp_dtype dtype,
                          amp_matmul_mode mode, amp_matmul_role role)
{
    return DISPATCH(&scaled_matmul_op, {a.values, a.scales, b.values, b.scales}, &precision, dtype,
                    mode, role);
}

amp_tensor *amp_scaled_matmul(amp_tensor *a, amp_tensor *a_scales, amp_tensor *b,
                              amp_tensor *b_scales, amp_dtype dtype)
{
    if (tensor_require(a, NAME, "a") != AMP_OK ||
        tensor_require(a_scales, NAME, "a_scales") != AMP_OK ||
        tensor_require(b_scales, NAME, "b_scales") != AMP_OK)
        return NULL;
    dtype = dtype == AMP_DTYPE_DEFAULT ? AMP_FLOAT32 : dtype;
    bool lowered = autocast_is_enabled(tensor_device(a)->type);
    return scaled_matmul((scaled_tensor){a, a_scales}, (scaled_tensor){b, b_scales}, dtype, dtype,
                         lowered ? amp_get_autocast_matmul_mode() : AMP_MATMUL_EXACT,
                         AMP_MATMUL_FORWARD);
}
