/* Optimizers, learning-rate schedules and gradient clipping. The update rules
 * are PyTorch's. */
#ifndef AMPKIT_OPTIM_H
#define AMPKIT_OPTIM_H

#include <ampkit/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct amp_optimizer amp_optimizer; /* parameter groups, and their state */

/* New references to optimizers with default options but for `lr`. They retain the
 * parameters, and fail as amp_optimizer_new(). */
AMP_API amp_optimizer *amp_sgd(const amp_list *parameters, double lr);
AMP_API amp_optimizer *amp_adam(const amp_list *parameters, double lr);
AMP_API amp_optimizer *amp_adamw(const amp_list *parameters, double lr);
AMP_API amp_optimizer *amp_adamw8bit(const amp_list *parameters, double lr);

/* Updates each parameter that has a gradient, in one pass over its memory. AMP_ERR_DEVICE unless
 * those are all on one device. 8-bit moments and master weights are AMP_ERR_UNSUPPORTED on a device
 * with no kernel for them, and AMP_ERR_DTYPE for a type that they do not take. AMP_ERR_STATE if a
 * gradient is still scaled by a loss scaler. After an error no parameter has changed. */
AMP_API amp_status amp_optimizer_step(amp_optimizer *optimizer);

/* Drops the parameters' gradients. It runs even after a sticky error, so that the next iteration
 * starts clean. */
AMP_API amp_status amp_optimizer_zero_grad(amp_optimizer *optimizer);

/* ---- Options and parameter groups ---- */

typedef enum amp_algorithm {
    AMP_SGD = 0,
    AMP_ADAM = 1,
    AMP_ADAMW = 2,
    AMP_ADAMW8BIT = 3 /* AdamW with 8-bit moments; not for float64 parameters */
} amp_algorithm;

/* Such as "adamw", in static memory; NULL, with no error, past the last. */
AMP_API const char *amp_algorithm_name(amp_algorithm algorithm);

typedef struct amp_optimizer_options { /* NOLINT(clang-analyzer-optin.performance.Padding): ABI */
    size_t size;
    amp_algorithm algorithm;
    bool nesterov; /* SGD: false; needs momentum, and no dampening */
    /* true: 16-bit weights and state are rounded as by amp_cast_stochastic(), so that updates below
     * their spacing still add up. The noise depends on rounding_seed, the count of applied steps
     * and the parameter's place in the optimizer alone: no generator is used. False rounds to the
     * nearest value, which loses such updates. */
    bool stochastic_rounding;
    double lr;              /* 1e-3 */
    double weight_decay;    /* 0; 0.01 for AdamW */
    double beta1, beta2;    /* Adam and AdamW: 0.9, 0.999 */
    double eps;             /* Adam and AdamW: 1e-8 */
    double momentum;        /* SGD: 0 */
    double dampening;       /* SGD: 0 */
    uint64_t rounding_seed; /* 0 */
    /* 0, for none. Above that, a step first scales the group's gradients as amp_clip_grad_norm()
     * would, by the norm over all the optimizer's parameters. A scaler's step unscales before
     * that. */
    double max_grad_norm;
    /* AdamW, of either width: false. True keeps 8 more bits of each bfloat16 weight in the state,
     * and rounds only those stochastically. Wider weights need none, and float16 is an error. */
    bool master_weights;
} amp_optimizer_options;

/* Fills in the defaults of `algorithm`. */
AMP_API void amp_optimizer_options_init(amp_optimizer_options *options, size_t size,
                                        amp_algorithm algorithm);

/* Returns a new reference to an optimizer with `parameters` as group 0; NULL options mean plain
 * SGD. AMP_ERR_ARGUMENT for an option out of range, for an empty list, and for a parameter that is
 * listed twice or is not a floating-point leaf. */
AMP_API amp_optimizer *amp_optimizer_new(const amp_list *parameters,
                                         const amp_optimizer_options *options);

/* Adds the next group, which may be empty; NULL options mean those of group 0. Fails
 * likewise, and if the algorithm is not the optimizer's. */
AMP_API amp_status amp_optimizer_add_group(amp_optimizer *optimizer, const amp_list *parameters,
                                           const amp_optimizer_options *options);

/* Read and replace a group's options. AMP_ERR_INDEX if there is no such group. */
AMP_API amp_status amp_optimizer_get_options(const amp_optimizer *optimizer, int64_t group,
                                             amp_optimizer_options *options, size_t size);
AMP_API amp_status amp_optimizer_set_options(amp_optimizer *optimizer, int64_t group,
                                             const amp_optimizer_options *options);

/* ---- Schedules ----
 *
 * A schedule multiplies every group's `lr` by a factor that depends on t, the number
 * of steps applied so far; a step that the scaler skips does not count. The factor is
 * (t + 1) / warmup_steps during warm-up. It then falls along half a cosine from 1 to
 * final_factor, which it reaches at t = total_steps and keeps. */

typedef struct amp_schedule {
    size_t size;
    int64_t warmup_steps; /* 0 */
    int64_t total_steps;  /* 0, for no decay; else more than warmup_steps */
    double final_factor;  /* 0; up to 1 */
} amp_schedule;

/* Fills in the defaults, which keep the learning rate constant. */
AMP_API void amp_schedule_init(amp_schedule *schedule, size_t size);

/* Copies the schedule. AMP_ERR_ARGUMENT for a value out of range. */
AMP_API amp_status amp_optimizer_set_schedule(amp_optimizer *optimizer,
                                              const amp_schedule *schedule);

/* Reads the schedule. AMP_ERR_ARGUMENT if `size` is too small. */
AMP_API amp_status amp_optimizer_get_schedule(const amp_optimizer *optimizer,
                                              amp_schedule *schedule, size_t size);

/* The learning rate of a group's next step; waits for the device. NaN, with AMP_ERR_INDEX, if there
 * is no such group. */
AMP_API double amp_optimizer_get_lr(const amp_optimizer *optimizer, int64_t group);

/* The number of steps applied; waits for the device. -1 after an error. */
AMP_API int64_t amp_optimizer_step_count(const amp_optimizer *optimizer);

/* Whether a scaler skipped its latest step; waits for the device. False after an error. */
AMP_API bool amp_optimizer_last_step_skipped(const amp_optimizer *optimizer);

/* ---- Saved state ---- */

/* A new reference to a list that holds copies of the state: "step", and for each
 * parameter N that has any (counted through all groups), "N.step" with the algorithm's own
 * tensors, such as "N.exp_avg", which docs/files.md lists. AMP_ERR_STATE if the optimizer is
 * sharded (distributed.h). */
AMP_API amp_list *amp_optimizer_get_state(const amp_optimizer *optimizer);

/* Replaces the state with a copy of such a list, from any device. AMP_ERR_ARGUMENT,
 * AMP_ERR_SHAPE or AMP_ERR_DTYPE for an entry that is missing or does not fit; nothing has then
 * changed. */
AMP_API amp_status amp_optimizer_set_state(amp_optimizer *optimizer, const amp_list *state);

/* As those two, with no copies: the list's tensors are the state, so steps and writes show on both
 * sides. That lasts until the state is replaced, or follows its parameter to another device or
 * dtype. A moment with another device or dtype than the optimizer would give it is still copied. */
AMP_API amp_list *amp_optimizer_share_state(const amp_optimizer *optimizer);
AMP_API amp_status amp_optimizer_adopt_state(amp_optimizer *optimizer, const amp_list *state);

/* ---- Clipping ----
 *
 * With a scaler, clip between amp_scaler_unscale() and the step. A finite limit on gradients that
 * are still scaled is AMP_ERR_STATE, and changes nothing. */

/* Scales the parameters' gradients down so that together their 2-norm is at most
 * `max_norm`. Returns a new reference to the norm that they had, and does not wait
 * for the device. AMP_ERR_ARGUMENT if `max_norm` is negative or NaN. */
AMP_API amp_tensor *amp_clip_grad_norm(const amp_list *parameters, double max_norm);

/* Clamps each element of the gradients to [-limit, limit]; NaN stays. AMP_ERR_ARGUMENT if `limit`
 * is negative or NaN. */
AMP_API amp_status amp_clip_grad_value(const amp_list *parameters, double limit);

typedef struct amp_clip_options {
    size_t size;
    double norm_type;        /* 2; any positive number, or INFINITY */
    bool error_if_nonfinite; /* false; true waits, and fails with AMP_ERR_STATE before clipping */
} amp_clip_options;

/* Fills in the defaults. */
AMP_API void amp_clip_options_init(amp_clip_options *options, size_t size);

/* As amp_clip_grad_norm(). */
AMP_API amp_tensor *amp_clip_grad_norm_with(const amp_list *parameters, double max_norm,
                                            const amp_clip_options *options);

#ifdef __cplusplus
}
#endif

#endif
