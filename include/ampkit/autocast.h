/* Autocast: inside a region, each op runs in the precision that suits it.
 *
 * The state belongs to one thread, and is separate for each device type. A new
 * thread starts with autocast off. Calls that take a device type ignore an index
 * ("cuda:1") and fail with AMP_ERR_DEVICE for a name that is not known.
 */
#ifndef AMPKIT_AUTOCAST_H
#define AMPKIT_AUTOCAST_H

#include <ampkit/raw.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Opens a region for `device_type`. Regions nest. AMP_DTYPE_DEFAULT takes the dtype currently set:
 * at first bfloat16 on cpu, and float16 on the others.
 *
 * A dtype that the device cannot autocast to, or "cuda" with no such device,
 * gives a warning and a disabled region. Inside a scope, a call that fails must
 * still be paired with amp_autocast_end(); with no scope open it must not. */
AMP_API amp_status amp_autocast_begin(const char *device_type, amp_dtype dtype);

/* Closes the innermost region and restores what it replaced. Closing the outermost
 * one empties the weight cache. AMP_ERR_STATE if none is open. */
AMP_API amp_status amp_autocast_end(void);

typedef enum amp_switch { AMP_INHERIT = 0, AMP_ON = 1, AMP_OFF = 2 } amp_switch;

typedef struct amp_autocast_options {
    size_t size;
    amp_dtype dtype;          /* AMP_DTYPE_DEFAULT: keep the current one */
    amp_matmul_mode matmul;   /* AMP_MATMUL_DEFAULT: keep the current one */
    amp_switch cache_enabled; /* AMP_INHERIT; whether a weight is cast once per region */
    bool enabled;             /* true; false switches an outer region off */
} amp_autocast_options;

/* Fills in the defaults. */
AMP_API void amp_autocast_options_init(amp_autocast_options *options, size_t size);

/* As amp_autocast_begin(). AMP_ERR_ARGUMENT for an option out of range. */
AMP_API amp_status amp_autocast_begin_with(const char *device_type,
                                           const amp_autocast_options *options);

/* Replaces the defaults in `options` with the values that a region opened now would use, with the
 * same warnings and errors, so that a region can be prepared here and opened later. */
AMP_API amp_status amp_autocast_resolve(const char *device_type, amp_autocast_options *options);

/* Whether `device_type` has autocast, with or without its hardware. False for
 * PyTorch's types that have none, such as "meta"; false, with an error, if unknown. */
AMP_API bool amp_is_autocast_available(const char *device_type);

/* ---- The state, one field at a time. After an error a getter returns false or
 * AMP_DTYPE_DEFAULT. A setter opens no region. ---- */

AMP_API bool amp_is_autocast_enabled(const char *device_type);
AMP_API amp_status amp_set_autocast_enabled(const char *device_type, bool enabled);

AMP_API amp_dtype amp_get_autocast_dtype(const char *device_type);
AMP_API amp_status amp_set_autocast_dtype(const char *device_type, amp_dtype dtype);

/* The mode of the matmuls that autocast runs in low precision, and of their backward. While
 * gradients are off, an int8 mode runs as AMP_MATMUL_FAST. */
AMP_API amp_matmul_mode amp_get_autocast_matmul_mode(void);

/* Whether a weight is cast once per region, on every device type. A cached cast is dropped when its
 * weight changes, so clearing only saves memory. */
AMP_API bool amp_is_autocast_cache_enabled(void);
AMP_API void amp_set_autocast_cache_enabled(bool enabled);
AMP_API void amp_clear_autocast_cache(void);

/* ---- The state as a value, for another thread or a later time ---- */

/* A snapshot of the autocast state. It is immutable, so threads may share it. */
typedef struct amp_autocast_state amp_autocast_state;

/* A new reference to this thread's state: its overrides and matmul mode, and the flag and dtype of
 * `device_type`. With NULL, those of every device type, and the cache flag. */
AMP_API amp_autocast_state *amp_autocast_capture(const char *device_type);

/* As amp_autocast_begin(), with that state. */
AMP_API amp_status amp_autocast_begin_from(amp_autocast_state *state);

/* ---- Overrides ----
 *
 * They change what autocast does wherever it is on, on this thread. An op's override beats a
 * module's (see nn.h); among either kind the innermost wins. */

/* Pins the op called `op`, or a function with a policy registered under that name, to
 * AMP_POLICY_FP32 or AMP_POLICY_LOWER. AMP_ERR_ARGUMENT for another policy, an unknown name, or an
 * op that only views or copies. "mm" is "matmul", and "gelu" covers "gelu_tanh". It pairs with
 * amp_override_end() as amp_autocast_begin() does with its end. */
AMP_API amp_status amp_override_begin(const char *op, amp_policy policy);

/* The same for an amp_function, by its `name`. An unknown name is not an error. */
AMP_API amp_status amp_override_function_begin(const char *name, amp_policy policy);

/* Ends the innermost override. AMP_ERR_STATE if none is open. */
AMP_API amp_status amp_override_end(void);

typedef enum amp_policy_source {
    AMP_SOURCE_DISABLED = 0, /* autocast is off for the device type */
    AMP_SOURCE_UNLISTED = 1, /* the op has no policy */
    AMP_SOURCE_TABLE = 2,    /* the built-in table, or amp_policy_register() */
    AMP_SOURCE_OP_OVERRIDE = 3,
    AMP_SOURCE_MODULE_OVERRIDE = 4
} amp_policy_source;

typedef struct amp_explanation {
    size_t size;
    amp_policy policy;
    amp_dtype dtype; /* that it would run in; AMP_DTYPE_DEFAULT if its operands decide */
    amp_policy_source source;
    char reason[132]; /* the source, in words */
    bool is_known;    /* an op or a policy has this name; if not, it names a function */
} amp_explanation;

/* Tells what `op` would do on `device_type` if this thread called it now, and why. */
AMP_API amp_status amp_autocast_explain(const char *op, const char *device_type,
                                        amp_explanation *explanation, size_t size);

#ifdef __cplusplus
}
#endif

#endif
