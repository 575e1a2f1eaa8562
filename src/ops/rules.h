/* What the families of ops have in common. */
#ifndef AMPKIT_OPS_RULES_H
#define AMPKIT_OPS_RULES_H

#include "dispatch/dispatch.h"
#include "ops/families.h"
#include "tensor/launch.h"
#include "tensor/torch_layout.h"

#include <ampkit/ops.h>

amp_dtype promoted_dtype(amp_tensor *const *inputs, int32_t count);

/* The shape rule of elementwise ops: all inputs broadcast, and their types promote. */
amp_status infer_elementwise(const op_call *call, op_output *output);

/* The same, refusing a bool result. */
amp_status infer_numeric(const op_call *call, op_output *output);

/* The same, giving float32 for integers. */
amp_status infer_real(const op_call *call, op_output *output);

/* PyTorch layouts. The last has the channels last if input 0 has, and is otherwise contiguous. */
tensor_layout like_inputs(const op_call *given, const tensor_shape *shape);
tensor_layout like_first_input(const op_call *given, const tensor_shape *shape);
tensor_layout like_images(const op_call *given, const tensor_shape *shape);

/* For a result that is written element by element. */
static inline void lay_out_like_inputs(op_output *output)
{
    output->torch_layout = like_inputs;
    output->follows_torch_layout = true;
}

amp_status require_floating(const op_call *call, const char *argument, amp_dtype dtype);

/* Of the first `count` inputs, or of all, that are present. */
amp_status require_one_floating_type_of(const op_call *call, int32_t count);

static inline amp_status require_one_floating_type(const op_call *call)
{
    return require_one_floating_type_of(call, call->op->input_count);
}

static inline bool wants_grad(const backward_call *call, int32_t input)
{
    return edge_wants_grad(&call->edges[input]);
}

static inline amp_tensor *reshape_to(amp_tensor *x, const tensor_shape *shape)
{
    return amp_reshape(x, shape->dims, shape->ndim);
}

/* As a matrix, with all leading dimensions taken as rows. */
static inline amp_tensor *flattened_rows(amp_tensor *x)
{
    if (!x || x->layout.shape.ndim == 2)
        return x;
    tensor_shape rows = shape_as_rows(tensor_shape_of(x));
    return reshape_to(x, &rows);
}

/* In the type that it is computed in, so that a chain of ops does not round at each link. */
static inline amp_tensor *upcast(amp_tensor *x)
{
    return x ? amp_cast(x, dtype_compute(x->dtype)) : NULL;
}

/* Indices and labels may be of any integer type, and kernels read int64. */
static inline amp_tensor *as_indices(amp_tensor *x)
{
    return x && dtype_is_integer(x->dtype) ? amp_cast(x, AMP_INT64) : x;
}

/* For a launch: a b for matrices or stacks of one type, exactly, and with nothing recorded. The
 * result has the type that they are computed in. */
amp_tensor *launch_exact_matmul(amp_tensor *a, amp_tensor *b);

/* AMP_ERR_SHAPE unless they are [..., in], [out, in], and [out] or amp_none(). */
amp_status linear_check_shapes(const char *call, const amp_tensor *input, const amp_tensor *weights,
                               const amp_tensor *biases);

/* Reads a loss's options, which may be NULL. */
amp_status loss_options_read(const char *call, amp_loss_options *ours,
                             const amp_loss_options *theirs);

/* Writes `losses` to `result`, reduced as asked. */
amp_status reduce_losses(amp_tensor *result, amp_tensor *losses, amp_reduction reduction);

/* For a backward's matmul. A gradient that will itself be differentiated is a forward result. */
amp_matmul_role gradient_role(amp_matmul_role role);

#endif
