/* Mixed precision on the caller's own buffers, with no ampkit tensor.
 *
 * Buffers are host memory, aligned to their element size, and are borrowed for the length of the
 * call. Errors here are never sticky, and a call that fails has written nothing; but a convolution
 * or a loss that runs out of memory may have written part of its results.
 */
#ifndef AMPKIT_RAW_H
#define AMPKIT_RAW_H

#include <ampkit/dtype.h>
#include <ampkit/raw_attention.h>
#include <ampkit/raw_conv.h>
#include <ampkit/raw_layers.h>
#include <ampkit/raw_loss.h>
#include <ampkit/raw_matmul.h>
#include <ampkit/raw_optim.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Casts ---- */

/* Converts `count` elements, rounding to nearest with ties to even. Subnormals
 * are kept, overflow gives inf (see float8.h), and NaN stays NaN. AMP_ERR_DTYPE for an unknown
 * type; AMP_ERR_ARGUMENT if the buffers overlap or are misaligned. A cast to an integer type drops
 * the fraction and wraps around. With float4 `count` is of values, two to a byte, and must be even
 * (AMP_ERR_SHAPE); a cast to it saturates, and NaN gives a zero. */
AMP_API amp_status amp_raw_cast(void *dst, amp_dtype dst_dtype, const void *src,
                                amp_dtype src_dtype, int64_t count);

/* ---- Loss scaling ----
 *
 *     backward(amp_raw_scaler_get_scale(scaler));    // the gradients of scale * loss
 *     amp_raw_scaler_unscale(scaler, gradients, count, &overflow);
 *     if (!overflow)
 *         step();
 *     amp_raw_scaler_update(scaler, overflow);
 */

/* A dense array. The struct's layout is fixed. */
typedef struct amp_array {
    void *data;
    amp_dtype dtype;
    int64_t count;
} amp_array;

/* Multiplies every element by the fp32 value of 1 / scale, in one threaded pass,
 * and tells whether any is then inf or NaN. A scale of 1 only checks.
 * AMP_ERR_DTYPE unless each array is float32, bfloat16 or float64 (float16 would
 * lose what scaling saved); AMP_ERR_ARGUMENT unless `scale` is positive, finite
 * and normal, or if arrays overlap. After an error *overflow is true. */
AMP_API amp_status amp_raw_unscale(const amp_array *gradients, int64_t count, float scale,
                                   bool *overflow);

typedef struct amp_scaler_options {
    size_t size;
    double init_scale;     /* 65536 */
    double growth_factor;  /* 2; above 1 */
    double backoff_factor; /* 0.5; between 0 and 1 */
    double min_scale;      /* 2^-14 */
    double max_scale;      /* the largest float32 */
    /* 2000: steps without overflow before the scale grows; up to 2^31 - 1. */
    int64_t growth_interval;
    int64_t hysteresis; /* 1: overflows in a row before it backs off */
    bool enabled;       /* true; when false the scale is 1 and nothing is checked */
    /* NULL; for processes that train one model over a transport of your own. It must set *overflow
     * if it is set in any of them, so that all skip a step and keep one scale. It runs with no
     * scope open. distributed.h needs none. */
    amp_status (*reduce_overflow)(bool *overflow, void *user_data);
    void *user_data;
} amp_scaler_options;

/* Fills in the defaults. */
AMP_API void amp_scaler_options_init(amp_scaler_options *options, size_t size);

/* What a checkpoint keeps of a scaler. To change one value, get the state, edit
 * it and set it; to load one, do the same with every field. */
typedef struct amp_scaler_state {
    size_t size;
    double scale;
    double growth_factor;
    double backoff_factor;
    int64_t growth_interval;
    int64_t growth_tracker;   /* steps since the last overflow or growth */
    int64_t overflow_tracker; /* overflows in a row, up to the hysteresis */
} amp_scaler_state;

typedef struct amp_raw_scaler amp_raw_scaler;

/* Returns a new reference. AMP_ERR_ARGUMENT for an option out of range. */
AMP_API amp_raw_scaler *amp_raw_scaler_new(const amp_scaler_options *options);

/* The factor for this iteration's loss. NaN for a NULL scaler. */
AMP_API float amp_raw_scaler_get_scale(const amp_raw_scaler *scaler);

/* amp_raw_unscale() by the scaler's scale, and then its reduce_overflow, once: also after an
 * error, as an overflow, so that no other process is left waiting. Fails as those two do, and
 * the gradients are unscaled if only the second did. A disabled scaler does neither. */
AMP_API amp_status amp_raw_scaler_unscale(const amp_raw_scaler *scaler, const amp_array *gradients,
                                          int64_t count, bool *overflow);

/* Ends an iteration: backs off after an overflow, grows after enough steps without one.
 * AMP_ERR_OVERFLOW if it should back off and is already at min_scale. */
AMP_API amp_status amp_raw_scaler_update(amp_raw_scaler *scaler, bool overflow);

/* Reads the state. AMP_ERR_ARGUMENT if `size` is too small. */
AMP_API amp_status amp_raw_scaler_get_state(const amp_raw_scaler *scaler, amp_scaler_state *state,
                                            size_t size);

/* Replaces the state, unless the scaler is disabled. AMP_ERR_ARGUMENT for a value
 * out of range, and the scaler is then unchanged. */
AMP_API amp_status amp_raw_scaler_set_state(amp_raw_scaler *scaler, const amp_scaler_state *state);

/* ---- Autocast policy ---- */

/* What autocast does with an op's floating-point arguments, float64 ones aside. */
typedef enum amp_policy {
    AMP_POLICY_NONE = 0,           /* nothing */
    AMP_POLICY_LOWER = 1,          /* casts them to the low dtype */
    AMP_POLICY_FP32 = 2,           /* casts them to float32 */
    AMP_POLICY_FP32_SET_DTYPE = 3, /* has the op return float32, unless the caller names a dtype */
    AMP_POLICY_PROMOTE = 4,        /* casts them to the widest of their types */
    AMP_POLICY_BANNED = 5          /* makes the op an error */
} amp_policy;

/* The policy of `op`, named as in PyTorch ("linear", "softmax"), when `device_type`
 * autocasts to `low_dtype` (AMP_DTYPE_DEFAULT: the type's default). An op that is
 * not listed has none. AMP_ERR_DEVICE for an unknown device type. */
AMP_API amp_status amp_policy_lookup(const char *op, const char *device_type, amp_dtype low_dtype,
                                     amp_policy *policy);

/* Gives an op of your own a policy on `device_type`, or on all if that is NULL, for the whole
 * process; a later call wins. An amp_function of that name then has its inputs cast as the policy
 * says, and runs with autocast off. AMP_ERR_ARGUMENT for a name in the built-in table. */
AMP_API amp_status amp_policy_register(const char *op, const char *device_type, amp_policy policy);

#ifdef __cplusplus
}
#endif

#endif
