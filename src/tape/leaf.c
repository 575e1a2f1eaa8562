/* A tensor's place in the graph, and its gradient. */
#include "tape/node.h"
#include "tensor/launch.h"
#include "tensor/torch_layout.h"

#include <ampkit/autograd.h>

static void note_gradient_use(void)
{
    TRACE_HOOK(graph_break("it reads or sets a gradient, or changes requires_grad"));
}

amp_status amp_set_requires_grad(amp_tensor *tensor, bool requires_grad)
{
    const char *call = "set_requires_grad";
    TRY(tensor_require(tensor, call, "the tensor"));
    if (requires_grad)
        TRY(dtype_check_trainable(call, tensor->dtype));
    if (tensor->requires_grad == requires_grad)
        return AMP_OK;
    note_gradient_use();
    if (tensor->node)
        return FAIL(AMP_ERR_STATE, "%s: the tensor is no leaf; detach it instead", call);
    tensor->requires_grad = requires_grad;
    return AMP_OK;
}

bool amp_requires_grad(const amp_tensor *tensor)
{
    if (require_handle(tensor, "requires_grad", "the tensor") != AMP_OK || amp_is_none(tensor))
        return false;
    return tensor->requires_grad;
}

bool amp_is_leaf(const amp_tensor *tensor)
{
    if (tensor_require(tensor, "is_leaf", "the tensor") != AMP_OK)
        return false;
    TRACE_HOOK(graph_break("it asks whether a tensor is a leaf"));
    return !tensor->node;
}

amp_tensor *amp_get_grad(amp_tensor *tensor)
{
    if (tensor_require(tensor, "get_grad", "the tensor") != AMP_OK)
        return NULL;
    note_gradient_use();
    return tensor->grad ? scope_adopt(amp_retain(tensor->grad)) : amp_none();
}

static amp_status check_grad_fits(const amp_tensor *tensor, const amp_tensor *grad)
{
    TRY(dtype_check_trainable("set_grad", tensor->dtype));
    if (!shape_equal(tensor_shape_of(tensor), tensor_shape_of(grad)))
        return FAIL(AMP_ERR_SHAPE, "set_grad: the gradient has shape %s and the tensor %s",
                    SHAPE_TEXT(tensor_shape_of(grad)), SHAPE_TEXT(tensor_shape_of(tensor)));
    if (tensor->dtype != grad->dtype)
        return FAIL(AMP_ERR_DTYPE, "set_grad: the gradient is %s and the tensor %s",
                    amp_dtype_name(grad->dtype), amp_dtype_name(tensor->dtype));
    if (tensor_device(tensor) != tensor_device(grad))
        return FAIL(AMP_ERR_DEVICE, "set_grad: the gradient is on %s and the tensor on %s",
                    tensor_device(grad)->name, tensor_device(tensor)->name);
    return AMP_OK;
}

/* An alias cannot lead back to the leaf. Gradients are written in place, so one that cannot be is
 * copied, and a later change to its source must not go unnoticed. */
static amp_tensor *as_gradient(amp_tensor *grad)
{
    if (tensor_check_current(grad, "set_grad") != AMP_OK)
        return NULL;
    const char *fault = tensor_why_unwritable(grad);
    if (!fault)
        return tensor_alias(grad, NULL);
    if (tensor_can_change_unseen(grad))
        return FAIL_NULL(AMP_ERR_STATE, "set_grad: the gradient %s; clone it first", fault);
    amp_tensor *copy = tensor_copy_as(grad, tensor_device(grad), grad->dtype);
    if (copy)
        tensor_tie_copy(copy, grad, true);
    return copy;
}

amp_status amp_set_grad(amp_tensor *tensor, amp_tensor *grad)
{
    TRY(tensor_require(tensor, "set_grad", "the tensor"));
    TRY(require_handle(grad, "set_grad", "the gradient"));
    note_gradient_use();
    if (amp_is_none(grad)) {
        tensor_assign(&tensor->grad, NULL);
        tensor->grad_stage = GRAD_AS_COMPUTED;
        tensor->grad_scale = SCALE_NONE;
        return AMP_OK;
    }
    TRY(check_grad_fits(tensor, grad));
    amp_scope scope = amp_scope_begin();
    amp_tensor *kept = as_gradient(grad);
    if (error_stuck() == AMP_OK) {
        if (!tensor->grad || tensor->grad->storage != grad->storage)
            tensor->grad_scale = SCALE_NONE;
        tensor_assign(&tensor->grad, kept);
    }
    return scope_close(scope);
}

amp_tensor *amp_detach(amp_tensor *tensor)
{
    return tensor_require(tensor, "detach", "the tensor") == AMP_OK ? tensor_alias(tensor, NULL)
                                                                    : NULL;
}
