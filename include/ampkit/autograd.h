/* Reverse-mode differentiation. */
#ifndef AMPKIT_AUTOGRAD_H
#define AMPKIT_AUTOGRAD_H

#include <ampkit/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sets whether backward accumulates a gradient for a leaf. AMP_ERR_DTYPE unless it is
 * floating-point; AMP_ERR_STATE when turning it off for a tensor that is not a leaf. */
AMP_API amp_status amp_set_requires_grad(amp_tensor *tensor, bool requires_grad);

/* Whether gradients flow to or through `tensor`. False, with an error, for NULL. */
AMP_API bool amp_requires_grad(const amp_tensor *tensor);

/* Whether `tensor` is a leaf: not the result of a recorded op. False, with an error, for NULL. */
AMP_API bool amp_is_leaf(const amp_tensor *tensor);

/* A new reference to a leaf's gradient, or amp_none() if it has none yet. */
AMP_API amp_tensor *amp_get_grad(amp_tensor *tensor);

/* Makes `grad` the tensor's gradient, sharing its memory; amp_none() drops the gradient. One that
 * cannot be written, such as an expanded one, is copied, and using the copy after the original has
 * changed is AMP_ERR_STATE, as is giving another library's read-only memory.
 * AMP_ERR_SHAPE, AMP_ERR_DTYPE or AMP_ERR_DEVICE if it differs from the tensor. */
AMP_API amp_status amp_set_grad(amp_tensor *tensor, amp_tensor *grad);

/* A new reference to a view of `tensor` that gradients do not flow through. */
AMP_API amp_tensor *amp_detach(amp_tensor *tensor);

/* Accumulates the gradient of the scalar `loss` into every leaf that requires one, and frees the
 * graph's saved tensors as it goes. Each op's backward runs in the precision of its forward,
 * whatever autocast says now.
 *
 * AMP_ERR_STATE, before any gradient changes, if `loss` does not require a
 * gradient, if a tensor that it needs was freed by an earlier backward or changed
 * in place, or if it would add to a gradient that is unscaled and not yet stepped.
 * After AMP_ERR_MEMORY, or a failure in a user's function or a checkpoint, some
 * gradients may have been added: zero them. */
AMP_API amp_status amp_backward(amp_tensor *loss);

typedef struct amp_backward_options {
    size_t size;
    amp_tensor *gradient; /* amp_none(); else the gradient of an output of any shape */
    bool retain_graph;    /* false; true keeps the graph for another backward */
    /* These two apply only to amp_grad(), and default to false. */
    bool create_graph; /* records the gradients' own graph, and retains this one */
    bool allow_unused; /* leaves out an input that the output does not depend on */
} amp_backward_options;

/* Fills in the defaults. */
AMP_API void amp_backward_options_init(amp_backward_options *options, size_t size);

/* As amp_backward(). AMP_ERR_SHAPE if the gradient's shape is not the output's. */
AMP_API amp_status amp_backward_with(amp_tensor *output, const amp_backward_options *options);

/* Returns a new reference to a list of the gradients of `output` with respect to `inputs`, in their
 * order and under their names. They need not be leaves, and no leaf's gradient changes. Fails as
 * amp_backward_with(), and with AMP_ERR_STATE for an input that gets no gradient. Going back
 * through an op with no second derivative later gives AMP_ERR_UNSUPPORTED. */
AMP_API amp_list *amp_grad(amp_tensor *output, const amp_list *inputs,
                           const amp_backward_options *options);

/* ---- Grad mode: whether this thread's ops are recorded. It starts on. ---- */

/* Opens a region in which nothing is recorded. Regions nest. Inside a scope, a call that
 * fails must still be paired with amp_no_grad_end(); with no scope open it must not. */
AMP_API amp_status amp_no_grad_begin(void);

/* Closes the innermost one and restores the mode. AMP_ERR_STATE if none is open. */
AMP_API amp_status amp_no_grad_end(void);

/* Read and set the mode directly. Neither can fail. */
AMP_API bool amp_is_grad_enabled(void);
AMP_API void amp_set_grad_enabled(bool enabled);

#ifdef __cplusplus
}
#endif

#endif
