#include "ops/rules.h"
#include "tensor/create.h"

#include <ampkit/autograd.h>
#include <ampkit/torch_layout.h>

typedef struct copy_attributes {
    amp_dtype dtype;     /* AMP_DTYPE_DEFAULT: the same, and contiguous */
    device *target;      /* NULL: the same */
    bool in_torch_order; /* with no dtype: in x's PyTorch order instead */
} copy_attributes;

static amp_status copy_infer(const op_call *call, op_output *output)
{
    const copy_attributes *to = call->attributes;
    const amp_tensor *x = call->inputs[0];
    output->dtype = to->dtype != AMP_DTYPE_DEFAULT ? to->dtype : x->dtype;
    if (to->dtype != AMP_DTYPE_DEFAULT)
        lay_out_like_inputs(output);
    output->layout.shape = *tensor_shape_of(x);
    output->has_strides = to->in_torch_order;
    if (to->in_torch_order)
        output->layout = torch_layout_like(tensor_shape_of(x), call->inputs, 1);
    if (to->target)
        output->device = to->target;
    return tensor_check_dtype(call->op->name, output->device, output->dtype);
}

static amp_status copy_launch(const op_call *call, amp_tensor *const *outputs)
{
    return tensor_copy(outputs[0], call->inputs[0]);
}

static const op_def copy_op = {
    .name = "to",
    .input_count = 1,
    .attribute_bytes = sizeof(copy_attributes),
    .infer = copy_infer,
    .launch = copy_launch,
    .traits.kind = OP_COPY,
    .only_copies = true,
    .backward = pass_grad_through,
    .samples = SAMPLES({"3x5", &(const copy_attributes){0}},
                       {"3x5", &(const copy_attributes){.dtype = AMP_INT64}}),
};

/* ---- To and from packed types, on the CPU. The attribute is the dtype. ---- */

static amp_status repack_infer(const op_call *call, op_output *output)
{
    const amp_tensor *x = call->inputs[0];
    output->dtype = *(const amp_dtype *)call->attributes;
    tensor_shape *shape = &output->layout.shape;
    *shape = *tensor_shape_of(x);
    int32_t from = dtype_traits_of(x->dtype)->lanes, to = dtype_traits_of(output->dtype)->lanes;
    if (shape->ndim == 0 || shape->dims[shape->ndim - 1] * from % to != 0)
        return FAIL(AMP_ERR_SHAPE, "cast: %s packs the last dimension by %d, and x has shape %s",
                    amp_dtype_name(to > 1 ? output->dtype : x->dtype), to > 1 ? to : from,
                    SHAPE_TEXT(shape));
    shape->dims[shape->ndim - 1] = shape->dims[shape->ndim - 1] * from / to;
    return tensor_check_dtype("cast", output->device, output->dtype);
}

static amp_status repack_launch(const op_call *call, amp_tensor *const *outputs)
{
    amp_tensor *x = call->inputs[0];
    amp_tensor *on_host = tensor_new(device_host(), tensor_shape_of(outputs[0]), outputs[0]->dtype);
    const void *src = tensor_host_elements(x, x->dtype);
    void *dst = tensor_host_elements(on_host, outputs[0]->dtype);
    TRY(error_stuck());
    dtype_convert(dst, outputs[0]->dtype, src, x->dtype,
                  tensor_numel(x) * dtype_traits_of(x->dtype)->lanes);
    return tensor_copy(outputs[0], on_host);
}

static const op_def repack_op = {
    .name = "to",
    .input_count = 1,
    .attribute_bytes = sizeof(amp_dtype),
    .infer = repack_infer,
    .launch = repack_launch,
    .only_copies = true,
};

const op_def *const copy_ops[] = {&copy_op, NULL};

static amp_tensor *copy_unless(bool nothing_to_do, amp_tensor *x, copy_attributes to)
{
    return nothing_to_do ? scope_adopt(amp_retain(x)) : DISPATCH(&copy_op, {x}, &to);
}

amp_tensor *amp_cast(amp_tensor *x, amp_dtype dtype)
{
    if (tensor_require(x, "cast", "x") != AMP_OK || dtype_check("cast", dtype) != AMP_OK)
        return NULL;
    if (x->dtype == dtype || !(dtype_is_packed(x->dtype) || dtype_is_packed(dtype)))
        return copy_unless(x->dtype == dtype, x, (copy_attributes){.dtype = dtype});
    amp_scope scope = amp_scope_begin();
    return scope_return(scope, DISPATCH(&repack_op, {amp_detach(x)}, &dtype));
}

amp_tensor *amp_to_device(amp_tensor *x, const char *device_name)
{
    if (tensor_require(x, "to_device", "x") != AMP_OK)
        return NULL;
    device *target = device_find("to_device", device_name);
    if (!target)
        return NULL;
    return copy_unless(tensor_device(x) == target, x, (copy_attributes){.target = target});
}

amp_tensor *amp_contiguous(amp_tensor *x)
{
    if (tensor_require(x, "contiguous", "x") != AMP_OK)
        return NULL;
    return copy_unless(layout_is_contiguous(&x->layout), x, (copy_attributes){0});
}

amp_tensor *amp_clone(amp_tensor *x)
{
    if (tensor_require(x, "clone", "x") != AMP_OK)
        return NULL;
    return copy_unless(false, x, (copy_attributes){0});
}

amp_tensor *amp_torch_clone(amp_tensor *x, const char *device_name)
{
    if (tensor_require(x, "clone", "x") != AMP_OK)
        return NULL;
    device *target = device_name ? device_find("clone", device_name) : tensor_device(x);
    return target
               ? copy_unless(false, x, (copy_attributes){.target = target, .in_torch_order = true})
               : NULL;
}
