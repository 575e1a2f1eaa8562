#include "autocast/state.h"
#include "base/memory.h"
#include "base/options.h"
#include "engine/plan.h"
#include "tensor/launch.h"

#include <ampkit/autograd.h>
#include <ampkit/ops.h>

#include <string.h>

/* ---- Delivering gradients ---- */

/* Undoes the broadcasting that took `shape` to that of `grad`. */
static amp_tensor *sum_to_shape(amp_tensor *grad, const tensor_shape *shape)
{
    const tensor_shape *wide = tensor_shape_of(grad);
    if (shape_equal(wide, shape))
        return grad;
    int64_t dims[AMP_MAX_DIMS];
    int32_t count = 0, added = wide->ndim - shape->ndim;
    for (int32_t d = 0; d < wide->ndim; d++)
        if (wide->dims[d] != (d < added ? 1 : shape->dims[d - added]))
            dims[count++] = d;
    if (count > 0)
        grad = amp_sum_dims(grad, dims, count, true, AMP_DTYPE_DEFAULT);
    return amp_reshape(grad, shape->dims, shape->ndim);
}

static amp_tensor *conform(amp_tensor *grad, const edge *link)
{
    grad = sum_to_shape(grad, &link->shape);
    if (grad && tensor_device(grad) != link->device)
        grad = amp_to_device(grad, link->device->name);
    return grad && grad->dtype != link->dtype ? amp_cast(grad, link->dtype) : grad;
}

/* Adds `grad`, which may be NULL for "none", to what waits at the end of `link`. */
static void deliver(backward_plan *plan, const edge *link, amp_tensor *grad)
{
    stop *target = plan_stop_at(plan, edge_target(link));
    target->edges_to_come--;
    if (!grad)
        return;
    amp_tensor **sum = &plan->grads[target->first_grad + (link->producer ? link->output : 0)];
    grad = conform(grad, link);
    tensor_assign(sum, *sum ? amp_add(*sum, grad) : grad);
}

/* Whether nobody else can see `grad`, so that a leaf can keep it with no copy. */
static bool is_free_to_keep(const amp_tensor *grad)
{
    return object_is_unique(grad) && object_is_unique(grad->storage) &&
           layout_is_contiguous(&grad->layout) && !grad->requires_grad &&
           !tensor_can_change_unseen(grad) &&
           grad->storage->block->bytes == tensor_numel(grad) * dtype_bytes(grad->dtype);
}

static amp_status add_to_leaf(amp_tensor *leaf, amp_tensor *grad)
{
    if (!leaf->requires_grad) /* frozen since the forward pass */
        return AMP_OK;
    amp_scope scope = amp_scope_begin();
    if (leaf->grad) {
        amp_add_inplace(leaf->grad, grad);
    } else if (is_free_to_keep(grad)) {
        grad->is_view = false;
        leaf->grad = amp_retain(grad);
    } else {
        leaf->grad = amp_retain(amp_clone(grad));
    }
    leaf->grad_stage = GRAD_AS_COMPUTED;
    return scope_close(scope);
}

/* Once all of a leaf's gradient has come, moves it to the leaf. */
static amp_status finish_leaf(backward_plan *plan, const edge *link)
{
    const stop *target = link->leaf ? plan_stop_at(plan, link->leaf) : NULL;
    if (!target || target->edges_to_come > 0 || !plan->grads[target->first_grad])
        return AMP_OK;
    amp_status status = add_to_leaf(link->leaf, plan->grads[target->first_grad]);
    tensor_assign(&plan->grads[target->first_grad], NULL);
    return status;
}

/* ---- Running the nodes ---- */

static void call_backward(node *step, amp_tensor *const *grad_outputs, amp_tensor **grads)
{
    bool reached = false;
    for (int32_t i = 0; i < step->output_count; i++)
        reached = reached || grad_outputs[i];
    memset((void *)grads, 0, (size_t)step->input_count * sizeof(amp_tensor *));
    if (reached && node_check_saved(step) == AMP_OK)
        step->backward(&(backward_call){.attributes = step->attributes,
                                        .matmul = step->matmul,
                                        .edges = step->edges,
                                        .inputs = step->saved,
                                        .outputs = step->saved + step->input_count,
                                        .grad_outputs = grad_outputs,
                                        .grads = grads});
}

static amp_status run_node(backward_plan *plan, node *step, amp_tensor **grads, bool retain_graph)
{
    amp_tensor **grad_outputs = &plan->grads[plan_stop_at(plan, step)->first_grad];
    amp_scope scope = amp_scope_begin();
    call_backward(step, grad_outputs, grads);
    for (int32_t i = 0; i < step->input_count && error_stuck() == AMP_OK; i++)
        if (edge_wants_grad(&step->edges[i]))
            deliver(plan, &step->edges[i], grads[i]);
    TRY(scope_close(scope));

    for (int32_t i = 0; i < step->output_count; i++)
        tensor_assign(&grad_outputs[i], NULL);
    if (!retain_graph)
        node_free_saved(step);
    for (int32_t i = 0; i < step->input_count; i++)
        TRY(finish_leaf(plan, &step->edges[i]));
    return AMP_OK;
}

static amp_status check_node(const node *step)
{
    if (!step->backward)
        return FAIL(AMP_ERR_UNSUPPORTED, "backward: %s has no derivative", step->name);
    for (int32_t i = 0; i < step->input_count; i++) {
        const edge *link = &step->edges[i];
        if (link->leaf &&
            (link->leaf->dtype != link->dtype || tensor_device(link->leaf) != link->device))
            return FAIL(AMP_ERR_STATE,
                        "backward: a parameter of %s was moved or converted after the forward pass",
                        step->name);
    }
    return node_check_saved(step);
}

static amp_status check_leaf(const amp_tensor *leaf)
{
    if (leaf->requires_grad && leaf->grad && leaf->grad_stage == GRAD_UNSCALED)
        return FAIL(AMP_ERR_STATE,
                    "backward: it would add a scaled gradient to one that is already unscaled; "
                    "unscale after the last backward, just before the step");
    return AMP_OK;
}

static amp_status run_plan(backward_plan *plan, const edge *root, amp_tensor *seed,
                           bool retain_graph)
{
    TRY(plan_build(plan, root));
    for (const stop *next = plan->stops; next < plan->stops + plan->stop_count; next++)
        TRY(next->node ? check_node(next->node) : check_leaf(next->leaf));
    deliver(plan, root, seed);
    TRY(error_stuck());
    TRY(finish_leaf(plan, root));

    amp_tensor **grads = memory_new((size_t)plan->most_inputs, sizeof(amp_tensor *));
    amp_status status = grads ? AMP_OK : AMP_ERR_MEMORY;
    for (int64_t i = 0; i < plan->node_count && status == AMP_OK; i++)
        status = run_node(plan, plan->order[i], grads, retain_graph);
    free((void *)grads);
    return status;
}

/* ---- The public calls ---- */

static amp_tensor *seed_for(const amp_tensor *output, amp_tensor *given)
{
    const tensor_shape *shape = tensor_shape_of(output);
    if (require_handle(given, "backward", "the gradient (amp_none() leaves it out)") != AMP_OK)
        return NULL;
    if (!amp_is_none(given) && !shape_equal(tensor_shape_of(given), shape))
        return FAIL_NULL(AMP_ERR_SHAPE, "backward: the gradient has shape %s and the output %s",
                         SHAPE_TEXT(tensor_shape_of(given)), SHAPE_TEXT(shape));
    if (!amp_is_none(given))
        return given;
    if (tensor_numel(output) != 1)
        return FAIL_NULL(AMP_ERR_SHAPE,
                         "backward: the loss has shape %s, not one element; reduce it, or give its "
                         "gradient",
                         SHAPE_TEXT(shape));
    return amp_full(1, shape->dims, shape->ndim, output->dtype, tensor_device(output)->name);
}

static void run_backward(amp_tensor *output, const amp_backward_options *options)
{
    amp_tensor *seed = seed_for(output, options->gradient);
    if (!seed || amp_no_grad_begin() != AMP_OK)
        return;
    uint32_t suspended = autocast_suspend();
    edge root = edge_to(output);
    backward_plan plan = {0};
    run_plan(&plan, &root, seed, options->retain_graph);
    plan_destroy(&plan);
    edge_release(&root);
    autocast_resume(suspended);
}

void amp_backward_options_init(amp_backward_options *options, size_t size)
{
    amp_backward_options defaults = {.gradient = amp_none()};
    sized_init(options, size, &defaults, sizeof defaults);
}

amp_status amp_backward_with(amp_tensor *output, const amp_backward_options *options)
{
    amp_backward_options ours;
    amp_backward_options_init(&ours, sizeof ours);
    TRY(error_stuck());
    TRY(tensor_require(output, "backward", "the loss"));
    TRY(sized_read("backward", &ours, sizeof ours, options));
    if (!output->requires_grad)
        return FAIL(AMP_ERR_STATE,
                    "backward: the loss depends on nothing that requires a gradient, or was "
                    "computed in a no-grad region");
    amp_scope scope = amp_scope_begin();
    run_backward(output, &ours);
    return scope_close(scope);
}

amp_status amp_backward(amp_tensor *loss)
{
    return amp_backward_with(loss, NULL);
}
