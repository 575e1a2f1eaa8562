/* The two ways to ask for gradients: added to the leaves, and as values. */
#include "autocast/state.h"
#include "base/options.h"
#include "engine/backward_pass.h"
#include "engine/grad_hook.h"
#include "tape/grad_scale.h"
#include "tensor/list.h"
#include "tensor/torch_layout.h"

#include <ampkit/autograd.h>
#include <ampkit/ops.h>

#include <inttypes.h>

typedef struct request {
    amp_backward_options options;
    const amp_list *inputs; /* for amp_grad() */
    amp_list *grads;
    backward_plan plan;
    edge root;
    amp_tensor *seed;
} request;

/* ---- Into the leaves ---- */

/* Whether `grad` has no other reference, so that a leaf can keep it with no copy. */
static bool is_free_to_keep(const amp_tensor *grad)
{
    return object_is_unique(grad) && storage_is_unique(grad->storage) &&
           layout_is_contiguous(&grad->layout) && !grad->requires_grad &&
           !grad->storage->torch_layout && !tensor_can_change_unseen(grad) &&
           grad->storage->bytes == tensor_numel(grad) * dtype_bytes(grad->dtype);
}

static amp_tensor *copy_in_layout(amp_tensor *grad, const tensor_layout *layout)
{
    amp_tensor *copy = tensor_new_strided(tensor_device(grad), layout, grad->dtype);
    return amp_copy(copy, amp_detach(grad)) == AMP_OK ? copy : NULL;
}

/* As in PyTorch, a new gradient has its leaf's strides, unless those leave gaps. */
static amp_status accumulate(amp_tensor *leaf, amp_tensor *grad)
{
    amp_scope scope = amp_scope_begin();
    tensor_layout layout = torch_layout_of(leaf);
    if (leaf->grad) {
        amp_add_inplace(leaf->grad, grad);
    } else if (!layout_is_contiguous(&layout) && layout_is_gapless(&layout)) {
        leaf->grad = amp_retain(copy_in_layout(grad, &layout));
    } else if (is_free_to_keep(grad)) {
        grad->is_view = false;
        leaf->grad = amp_retain(grad);
    } else {
        leaf->grad = amp_retain(amp_clone(grad));
    }
    leaf->grad_stage = GRAD_AS_COMPUTED;
    return scope_close(scope);
}

static amp_status add_to_leaf(amp_tensor *leaf, amp_tensor **grad)
{
    if (!leaf->requires_grad) /* frozen since the forward pass */
        return AMP_OK;
    TRY(accumulate(leaf, *grad));
    tensor_assign(grad, NULL); /* so that a hook can tell if the leaf is its only holder */
    grad_hooks_notify(leaf);
    return error_stuck();
}

static amp_status check_leaf(const amp_tensor *leaf)
{
    if (leaf->requires_grad && leaf->grad && leaf->grad_stage == GRAD_UNSCALED)
        return FAIL(AMP_ERR_STATE,
                    "backward: it would add a scaled gradient to one that is already unscaled; "
                    "unscale after the last backward, just before the step");
    return AMP_OK;
}

/* The loss scale of this backward: that of the latest scaling node in the plan. */
static scale_id scale_of(const backward_plan *plan)
{
    for (int64_t i = 0; i < plan->node_count; i++)
        if (plan->order[i]->scale != SCALE_NONE)
            return plan->order[i]->scale;
    return SCALE_NONE;
}

static amp_status note_scales(const backward_plan *plan)
{
    scale_id scale = scale_of(plan);
    for (const plan_entry *next = plan->entries; next < plan->entries + plan->entry_count; next++)
        if (next->leaf && next->leaf->requires_grad)
            TRY(grad_scale_note(next->leaf, scale));
    return AMP_OK;
}

static amp_status backward_into_leaves(request *self)
{
    if (self->options.create_graph)
        return FAIL(AMP_ERR_UNSUPPORTED,
                    "backward: with create_graph a leaf and its gradient would keep each other "
                    "alive for good; take the gradients as values, with grad");
    for (plan_entry *next = self->plan.entries; next < self->plan.entries + self->plan.entry_count;
         next++) {
        next->is_target = next->leaf != NULL;
        if (next->leaf)
            TRY(check_leaf(next->leaf));
    }
    grad_hooks_enter(&self->plan);
    if (error_stuck() == AMP_OK && note_scales(&self->plan) == AMP_OK)
        run_backward_pass(&self->plan, &self->root, self->seed,
                          (backward_pass_options){self->options.retain_graph, add_to_leaf});
    grad_hooks_leave();
    for (plan_entry *next = self->plan.entries; next < self->plan.entries + self->plan.entry_count;
         next++)
        if (next->leaf && next->leaf->grad)
            next->leaf->grad_version = tensor_stamp_of(next->leaf->grad).version;
    return error_stuck();
}

/* ---- As values ---- */

static plan_entry *entry_of(const backward_plan *plan, const amp_tensor *input)
{
    return plan_entry_at(plan, input->node ? (const void *)input->node : input);
}

static amp_status refuse_unused(const request *self, int64_t index)
{
    if (self->options.allow_unused)
        return AMP_OK;
    return FAIL(AMP_ERR_STATE,
                "grad: the output does not depend on input %" PRId64
                "; set allow_unused if that is intended",
                index);
}

static amp_status backward_to_inputs(request *self)
{
    const list_entry *inputs = self->inputs->entries;
    for (int64_t i = 0; i < self->inputs->count; i++) {
        if (!inputs[i].tensor->requires_grad)
            return FAIL(AMP_ERR_STATE, "grad: input %" PRId64 " does not require a gradient", i);
        plan_entry *target = entry_of(&self->plan, inputs[i].tensor);
        if (target)
            target->is_target = true;
        else
            TRY(refuse_unused(self, i));
    }
    bool retain = self->options.retain_graph || self->options.create_graph;
    TRY(run_backward_pass(&self->plan, &self->root, self->seed,
                          (backward_pass_options){retain, NULL}));

    self->grads = amp_list_new();
    for (int64_t i = 0; i < self->inputs->count; i++) {
        const plan_entry *target = entry_of(&self->plan, inputs[i].tensor);
        amp_tensor *grad =
            target ? self->plan.grads[target->first_grad + inputs[i].tensor->output] : NULL;
        TRY(grad ? amp_list_append(self->grads, inputs[i].name, grad) : refuse_unused(self, i));
    }
    return AMP_OK;
}

/* ---- Shared by both ---- */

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

static amp_status read_request(request *self, const amp_tensor *output,
                               const amp_backward_options *options)
{
    amp_backward_options_init(&self->options, sizeof self->options);
    TRY(error_stuck());
    TRY(tensor_require(output, "backward", "the loss"));
    TRY(sized_read("backward", &self->options, sizeof self->options, options));
    if (!output->requires_grad)
        return FAIL(AMP_ERR_STATE,
                    "backward: the loss depends on nothing that requires a gradient, or was "
                    "computed in a no-grad region");
    self->seed = seed_for(output, self->options.gradient);
    return error_stuck();
}

/* Needs an open scope. */
static void run_request(request *self, amp_tensor *output, const amp_backward_options *options)
{
    if (read_request(self, output, options) != AMP_OK)
        return;
    TRACE_HOOK(graph_break("it calls backward or grad"));
    bool grad_was_enabled = amp_is_grad_enabled();
    uint32_t suspended = autocast_suspend();
    amp_set_grad_enabled(self->options.create_graph);
    self->root = edge_to(output);
    if (plan_build(&self->plan, &self->root) == AMP_OK)
        (self->inputs ? backward_to_inputs : backward_into_leaves)(self);
    plan_destroy(&self->plan);
    edge_release(&self->root);
    amp_set_grad_enabled(grad_was_enabled);
    autocast_resume(suspended);
}

void amp_backward_options_init(amp_backward_options *options, size_t size)
{
    amp_backward_options defaults = {.gradient = amp_none()};
    sized_init(options, size, &defaults, sizeof defaults);
}

amp_status amp_backward_with(amp_tensor *output, const amp_backward_options *options)
{
    request self = {0};
    amp_scope scope = amp_scope_begin();
    run_request(&self, output, options);
    return scope_close(scope);
}

amp_status amp_backward(amp_tensor *loss)
{
    return amp_backward_with(loss, NULL);
}

amp_list *amp_grad(amp_tensor *output, const amp_list *inputs, const amp_backward_options *options)
{
    request self = {.inputs = inputs};
    amp_scope scope = amp_scope_begin();
    if (require_handle(inputs, "grad", "the list of inputs") == AMP_OK)
        run_request(&self, output, options);
    return scope_return(scope, self.grads);
}
