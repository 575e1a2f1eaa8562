/* Differentiable functions of your own, and activation checkpointing.
 *
 *     static amp_status square(amp_context *context, amp_tensor *const *x, int32_t count,
 *                              void *user_data)
 *     {
 *         amp_scope scope = amp_scope_begin();
 *         amp_context_save(context, x[0]);
 *         amp_context_return(context, amp_mul(x[0], x[0]));
 *         return amp_scope_end(scope);
 *     }
 */
#ifndef AMPKIT_FUNCTION_H
#define AMPKIT_FUNCTION_H

#include <ampkit/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The context of one call, given to its callbacks. It is valid until the callback returns. */
typedef struct amp_context amp_context;

/* Runs with no scope open, and borrows `tensors`. Regions that it leaves open are closed. */
typedef amp_status (*amp_callback)(amp_context *context, amp_tensor *const *tensors, int32_t count,
                                   void *user_data);

typedef struct amp_function {
    size_t size;
    const char *name; /* for messages, amp_policy_register() and overrides; copied */

    /* Gets the inputs and returns the outputs. Nothing that it does is recorded, and it must not
     * change an input that requires a gradient. */
    amp_callback forward;

    /* Gets each output's gradient, or amp_none() for one that got none, and returns one gradient
     * or amp_none() for each input. Autocast is off in it, unless amp_custom_bwd() was called.
     * NULL if there is no derivative. */
    amp_callback backward;

    /* Optional. Runs once for each amp_apply() or amp_checkpoint() that could read this struct,
     * even one that fails, when the callbacks are no longer needed; perhaps on another thread. */
    void (*destroy)(void *user_data);
    void *user_data;

    /* Set by amp_custom_fwd() and amp_custom_bwd(). */
    const char *device_type;
    amp_dtype cast_inputs;
    bool autocast_backward;

    /* Never called. Reserved to keep the ABI. */
    void *(*copy)(void *user_data);
} amp_function;

/* Sets the name to "function" and everything else to nothing. */
AMP_API void amp_function_init(amp_function *function, size_t size);

/* Ties the function to the autocast of `device_type`, or with NULL to that of every type. If that
 * is on at a call and `cast_inputs` is not AMP_DTYPE_DEFAULT, the inputs that autocast may cast are
 * cast to it, and forward runs with autocast off. AMP_ERR_DEVICE for an unknown type;
 * AMP_ERR_DTYPE unless floating-point. */
AMP_API amp_status amp_custom_fwd(amp_function *function, const char *device_type,
                                  amp_dtype cast_inputs);

/* Makes backward run under the same autocast state as forward. AMP_ERR_STATE unless `device_type`
 * is NULL or is what amp_custom_fwd() got. */
AMP_API amp_status amp_custom_bwd(amp_function *function, const char *device_type);

/* Calls the function on `inputs`, any of which may be amp_none(), and returns a new reference to
 * a list of its outputs. The struct is copied. A callback's error comes back with the function's
 * name added; so does, from backward, a wrong number (AMP_ERR_CALLBACK) or shape (AMP_ERR_SHAPE)
 * of gradients. */
AMP_API amp_list *amp_apply(const amp_function *function, amp_tensor *const *inputs, int32_t count);

/* Likewise calls `forward`, but records what it does, and keeps none of the activations: backward
 * calls it again for them, under the same autocast state and overrides and with the same random
 * numbers. Gradients are the same, bit for bit, and reach parameters that it uses without their
 * being inputs. Checkpoints nest. The function's other callbacks and settings, `destroy` aside,
 * are not used. Backward fails with AMP_ERR_STATE if the second call differs from the first. */
AMP_API amp_list *amp_checkpoint(const amp_function *function, amp_tensor *const *inputs,
                                 int32_t count);

/* ---- Inside a callback ---- */

/* Retains the next result: an output in forward, a gradient in backward. */
AMP_API amp_status amp_context_return(amp_context *context, amp_tensor *tensor);

/* Keeps a tensor, or amp_none(), for backward, which fails if it changes in between.
 * AMP_ERR_STATE outside a function's forward. */
AMP_API amp_status amp_context_save(amp_context *context, amp_tensor *tensor);

/* In backward, what was saved, from 0. Borrowed. NULL, with AMP_ERR_INDEX, out of range. */
AMP_API amp_tensor *amp_context_saved(const amp_context *context, int32_t index);

/* Whether the gradient of an input will be used. False for an index out of range. */
AMP_API bool amp_context_needs_grad(const amp_context *context, int32_t input);

#ifdef __cplusplus
}
#endif

#endif
