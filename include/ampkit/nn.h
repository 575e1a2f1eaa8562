/* Modules: functions that own named parameters and other modules. */
#ifndef AMPKIT_NN_H
#define AMPKIT_NN_H

#include <ampkit/raw.h>
#include <ampkit/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct amp_module amp_module; /* a layer, or a whole network */

/* Runs `module` on `x` and returns a new reference; what it made on the way is
 * released. NULL with the error of whatever failed inside. */
AMP_API amp_tensor *amp_forward(amp_module *module, amp_tensor *x);

/* The same, with named tensors such as a mask or positions for the module's `forward_with`. A
 * module that has none ignores them. */
AMP_API amp_tensor *amp_forward_with(amp_module *module, amp_tensor *x, const amp_list *extras);

/* ---- Layers. Each call returns a new reference. Parameters start as float32 on
 * the CPU, drawn from the default generator with PyTorch's distributions. ---- */

/* Has "weight" [out, in] and, if asked, "bias" [out]. AMP_ERR_SHAPE for a bad size. */
AMP_API amp_module *amp_nn_linear(int64_t in_features, int64_t out_features, bool bias);

/* Has "weight" [rows, width], and takes int64 indices. AMP_ERR_SHAPE for a bad size. */
AMP_API amp_module *amp_nn_embedding(int64_t rows, int64_t width);

/* Each applies the op of its name. */
AMP_API amp_module *amp_nn_relu(void);
AMP_API amp_module *amp_nn_sigmoid(void);
AMP_API amp_module *amp_nn_tanh(void);
AMP_API amp_module *amp_nn_silu(void);
AMP_API amp_module *amp_nn_gelu(void);
AMP_API amp_module *amp_nn_gelu_tanh(void);

/* amp_dropout() from the default generator while it trains. AMP_ERR_ARGUMENT for a bad `p`. */
AMP_API amp_module *amp_nn_dropout(double p);

/* Runs its children in order, each with the same extra inputs. Retains `modules` as children "0",
 * "1" and so on; amp_module_add_child() appends more. */
AMP_API amp_module *amp_nn_sequential(amp_module *const *modules, int64_t count);

/* ---- Modules of your own ---- */

typedef struct amp_module_def {
    size_t size;
    const char *name; /* for messages; copied */
    /* Runs with no scope open, and returns a reference that it owns, or NULL:
     *
     *     amp_scope scope = amp_scope_begin();
     *     amp_tensor *y = amp_add(x, amp_forward(amp_module_child(self, "inner"), x));
     *     return amp_scope_return(scope, y);
     */
    amp_tensor *(*forward)(amp_module *self, amp_tensor *x, void *user_data);
    void (*destroy)(void *user_data); /* optional; runs when the module is freed */
    void *user_data;
    /* Optional, and run in the place of `forward`. It borrows the list of amp_forward_with(), or an
     * empty one from amp_forward(). */
    amp_tensor *(*forward_with)(amp_module *self, amp_tensor *x, const amp_list *extras,
                                void *user_data);
} amp_module_def;

/* Sets the name to "module" and everything else to NULL. */
AMP_API void amp_module_def_init(amp_module_def *def, size_t size);

/* Returns a new reference. With no forward it only holds members, and amp_forward() refuses it.
 * After a failure `destroy` has not run, and the user data is still the caller's. */
AMP_API amp_module *amp_module_new(const amp_module_def *def);

/* Retains a floating-point leaf and makes it require gradients. AMP_ERR_ARGUMENT for a name that is
 * empty, already used or has a dot; otherwise fails as amp_set_requires_grad(). */
AMP_API amp_status amp_module_add_parameter(amp_module *module, const char *name,
                                            amp_tensor *parameter);

/* Retains a leaf that is saved and moved with the module but not trained, such as a running mean.
 * AMP_ERR_ARGUMENT for an invalid name; AMP_ERR_STATE if it requires gradients. */
AMP_API amp_status amp_module_add_buffer(amp_module *module, const char *name, amp_tensor *buffer);

/* Retains `child`. AMP_ERR_ARGUMENT for an invalid name, or if `child` contains `module`. */
AMP_API amp_status amp_module_add_child(amp_module *module, const char *name, amp_module *child);

/* Releases one of the module's own parameters, as when a quantized copy takes its place.
 * AMP_ERR_ARGUMENT if it has none of that name. */
AMP_API amp_status amp_module_remove_parameter(amp_module *module, const char *name);

/* ---- Any module ---- */

/* The parameter, buffer or child at a path such as "0.weight", borrowed from the module.
 * NULL, with AMP_ERR_ARGUMENT, if there is none. */
AMP_API amp_tensor *amp_module_parameter(const amp_module *module, const char *path);
AMP_API amp_tensor *amp_module_buffer(const amp_module *module, const char *path);
AMP_API amp_module *amp_module_child(const amp_module *module, const char *path);

/* A new reference to a list of all parameters, its children's too, named by their
 * paths. One that is shared appears once. */
AMP_API amp_list *amp_module_parameters(const amp_module *module);

/* A new reference to a list of all parameters and buffers, as PyTorch's state_dict(): the
 * tensors themselves, and one that is shared under each of its paths. */
AMP_API amp_list *amp_module_get_state(const amp_module *module);

/* Copies the values of such a list into the module's tensors, from any device and dtype. A shared
 * tensor needs only one of its names. AMP_ERR_ARGUMENT for a name that is missing or unknown, and
 * AMP_ERR_SHAPE for a shape that differs; nothing has then changed. */
AMP_API amp_status amp_module_set_state(amp_module *module, const amp_list *state);

/* amp_list_to() on all its parameters and buffers. AMP_ERR_STATE, with nothing moved, if `dtype`
 * would round a buffer that a module outside this one holds too. */
AMP_API amp_status amp_module_to(amp_module *module, const char *device, amp_dtype dtype);

/* Whether the module and its children train, as they do at first, or evaluate. The query gives
 * false, with an error, for NULL. */
AMP_API amp_status amp_module_set_training(amp_module *module, bool training);
AMP_API bool amp_module_is_training(const amp_module *module);

/* Sets whether amp_forward() runs the module under amp_checkpoint(), which trades a second forward
 * pass for its activations' memory. */
AMP_API amp_status amp_module_set_checkpointed(amp_module *module, bool checkpointed);

/* As amp_override_begin(), for every op that the module computes, its children's too. Views and
 * explicit casts stay as they are. amp_override_end() ends it. */
AMP_API amp_status amp_override_module_begin(amp_module *module, amp_policy policy);

/* Call these around a forward pass that does not go through amp_forward(), such as one with several
 * results, so that the module's override applies. They pair as amp_autocast_begin() and its end
 * do. */
AMP_API amp_status amp_module_enter(amp_module *module);
AMP_API amp_status amp_module_leave(void);

#ifdef __cplusplus
}
#endif

#endif
