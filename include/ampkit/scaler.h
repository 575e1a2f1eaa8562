/* The gradient scaler, which keeps float16 gradients from underflowing.
 *
 * An iteration is: scale each loss and run backward; then, for each optimizer,
 * unscale if you want to see or clip its gradients, and step; then update, once.
 * An iteration that an error cut short inside a scope is forgotten. A disabled
 * scaler passes losses and steps straight through, so one loop serves every precision.
 *
 * Where the parameters are a replica's (distributed.h), or the options have a reduce_overflow, each
 * step and update waits for the device and all-reduces its found_inf flag.
 */
#ifndef AMPKIT_SCALER_H
#define AMPKIT_SCALER_H

#include <ampkit/optim.h>
#include <ampkit/raw.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct amp_scaler amp_scaler; /* a loss scale that adapts to overflows */

/* Returns a new reference. raw.h describes the options. "cuda" with no such device
 * gives a warning and a disabled scaler. AMP_ERR_DEVICE for an unknown device type;
 * AMP_ERR_ARGUMENT for an option out of range. */
AMP_API amp_scaler *amp_scaler_new(const char *device_type, const amp_scaler_options *options);

/* A new reference to `loss` times the scale. The scale lives on the device of the first loss. */
AMP_API amp_tensor *amp_scaler_scale(amp_scaler *scaler, amp_tensor *loss);

/* Divides the optimizer's gradients by the scale and notes whether any is inf or NaN.
 * AMP_ERR_STATE before the first amp_scaler_scale(), and if this optimizer was already
 * unscaled or stepped in this iteration. With nothing changed: AMP_ERR_STATE for a gradient
 * from before the last update or from another scaler, and AMP_ERR_DTYPE for a float16 one. */
AMP_API amp_status amp_scaler_unscale(amp_scaler *scaler, amp_optimizer *optimizer);

/* Unscales, unless that was done, and steps the optimizer if all its gradients are
 * finite. A skipped step is no error. Fails as amp_scaler_unscale(), and with
 * AMP_ERR_STATE for a second step in one iteration or if there is no gradient. */
AMP_API amp_status amp_scaler_step(amp_scaler *scaler, amp_optimizer *optimizer);

/* Ends the iteration and adjusts the scale. AMP_ERR_STATE if nothing was unscaled or
 * stepped. AMP_ERR_OVERFLOW if it should back off and is already at min_scale: the
 * iteration has then ended and the weights are intact. On an asynchronous device
 * the next call below that waits reports that instead. */
AMP_API amp_status amp_scaler_update(amp_scaler *scaler);

/* Ends the iteration with `scale` as the new scale, whatever was found. AMP_ERR_STATE
 * before the first amp_scaler_scale(); AMP_ERR_ARGUMENT for a scale out of range. */
AMP_API amp_status amp_scaler_update_to(amp_scaler *scaler, double scale);

/* Whether the latest amp_scaler_step() changed the parameters; waits for the device.
 * False before the first step, and after an error. */
AMP_API bool amp_scaler_last_step_applied(amp_scaler *scaler);

/* The scale, 1 if disabled; waits for the device. NaN after an error. */
AMP_API double amp_scaler_get_scale(amp_scaler *scaler);

/* False for a disabled scaler, and for NULL. */
AMP_API bool amp_scaler_is_enabled(const amp_scaler *scaler);

/* Reads the state; waits for the device. AMP_ERR_ARGUMENT if `size` is too small. */
AMP_API amp_status amp_scaler_get_state(amp_scaler *scaler, amp_scaler_state *state, size_t size);

/* Replaces the state, unless the scaler is disabled. AMP_ERR_ARGUMENT for a value out
 * of range, and the scaler is then unchanged. */
AMP_API amp_status amp_scaler_set_state(amp_scaler *scaler, const amp_scaler_state *state);

#ifdef __cplusplus
}
#endif

#endif
