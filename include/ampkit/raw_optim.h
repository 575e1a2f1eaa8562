/* AdamW on the caller's own buffers. Part of raw.h, whose rules hold here.
 *
 * One threaded pass unscales and clips a parameter's gradient, and updates its moments and its
 * weight in float32. The result's bits do not depend on the thread count.
 * docs/files.md describes the 8-bit moments and the 24-bit master weights.
 */
#ifndef AMPKIT_RAW_OPTIM_H
#define AMPKIT_RAW_OPTIM_H

#include <ampkit/dtype.h>

#ifdef __cplusplus
extern "C" {
#endif

/* 8-bit moments have this many float32 scales for each block of this many elements, full or
 * partial. */
#define AMP_ADAMW_BLOCK_SCALES 4
#define AMP_ADAMW_BLOCK 128

/* What a group of parameters shares. */
typedef struct amp_raw_adamw_group {
    size_t size;
    double lr;                /* 1e-3 */
    double weight_decay;      /* 0.01 */
    double beta1, beta2;      /* 0.9, 0.999 */
    double eps;               /* 1e-8 */
    bool maximize;            /* false */
    bool stochastic_rounding; /* true; of 16-bit weights that have no correction */
    uint64_t rounding_seed;   /* 0; the noise also depends on `steps` and the place in the list */
} amp_raw_adamw_group;

/* Fills in the defaults. */
AMP_API void amp_raw_adamw_group_init(amp_raw_adamw_group *group, size_t size);

/* A parameter and its state, which starts as zeros. Each array but `scales` is dense, with `count`
 * elements. The struct's layout is fixed. */
typedef struct amp_raw_adamw_parameter {
    const amp_raw_adamw_group *group; /* NULL for the defaults */
    int64_t count;
    int64_t steps; /* its updates so far; the call adds 1 unless it skips the step */
    void *weight, *grad;
    amp_dtype weight_dtype, grad_dtype; /* float32, bfloat16 or float16 */
    void *exp_avg, *exp_avg_sq;         /* float32; or, with scales, int8 and uint8 codes */
    float *scales;                      /* NULL for float32 moments */
    int8_t *correction;                 /* NULL; or the next 8 bits of a bfloat16 weight */
} amp_raw_adamw_parameter;

/* Unscaling and clipping, for the gradients of all groups, which are changed in place. Any of the
 * last three adds a first pass, which only reads them. */
typedef struct amp_raw_adamw_options {
    size_t size;
    double loss_scale;    /* 1; the gradients are divided by it */
    double max_grad_norm; /* 0, for none; or a limit on the 2-norm of all of them together */
    double *grad_norm;    /* NULL; or gets that norm, after unscaling and before clipping */
    /* NULL; or gets whether that norm is inf or NaN, and nothing has then changed. Without it, a
     * gradient that is inf or NaN makes its weight NaN. True after an error. */
    bool *overflow;
} amp_raw_adamw_options;

/* Fills in the defaults. */
AMP_API void amp_raw_adamw_options_init(amp_raw_adamw_options *options, size_t size);

/* Takes one step. AMP_ERR_DTYPE for another type than those above; AMP_ERR_SHAPE for a negative
 * count; AMP_ERR_ARGUMENT for an option out of range, a pointer that is NULL or, but for a
 * weight's, misaligned, and arrays that are written and overlap. */
AMP_API amp_status amp_raw_adamw(amp_raw_adamw_parameter *parameters, int64_t count,
                                 const amp_raw_adamw_options *options);

#ifdef __cplusplus
}
#endif

#endif
