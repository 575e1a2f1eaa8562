/* Training linear layers in float8, with dynamic scaling.
 *
 *     amp_float8_config config;
 *     amp_float8_config_init(&config, sizeof config);
 *     amp_float8_config_set_recipe(&config, "rowwise");
 *     amp_float8_convert(net, &config, NULL, NULL);    // then train as before
 */
#ifndef AMPKIT_FLOAT8_H
#define AMPKIT_FLOAT8_H

#include <ampkit/nn.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Layers ---- */

typedef enum amp_float8_scaling {
    AMP_SCALING_DISABLED = 0,   /* the operand stays as it is */
    AMP_SCALING_TENSORWISE = 1, /* one scale */
    AMP_SCALING_AXISWISE = 2    /* one scale for each row or column, over the matmul's K */
} amp_float8_scaling;

/* How one operand of one matmul is cast to float8. The struct's layout is fixed. */
typedef struct amp_float8_operand {
    amp_float8_scaling scaling;
    amp_dtype dtype;
} amp_float8_operand;

/* A matmul has both operands in float8 or neither, and a tensor has one dtype in both its
 * matmuls. */
typedef struct amp_float8_config {
    size_t size;
    amp_float8_operand input, weight;                                      /* y = x w^T */
    amp_float8_operand grad_output, weight_for_grad_input;                 /* dx = dy w */
    amp_float8_operand grad_output_for_grad_weight, input_for_grad_weight; /* dw = dy^T x */
    amp_matmul_mode matmul; /* default: amp_get_autocast_matmul_mode(), with autocast on or off */
    bool power_of_two_scales;
    /* false; true saves the input for backward in float8. No result changes, unless
     * input_for_grad_weight is disabled: dw then sees the input as y saw it, rounded. */
    bool keep_input_in_float8;
} amp_float8_config;

/* Fills in the defaults, which are the recipe "tensorwise". */
AMP_API void amp_float8_config_init(amp_float8_config *config, size_t size);

/* "tensorwise", "rowwise" and "rowwise_with_gw_hp" in turn, then NULL. Static strings. */
AMP_API const char *amp_float8_recipe_name(int32_t index);

/* Sets the six operands and power_of_two_scales. AMP_ERR_ARGUMENT for an unknown name. */
AMP_API amp_status amp_float8_config_set_recipe(amp_float8_config *config, const char *name);

/* AMP_ERR_ARGUMENT, naming the fields, if it contradicts itself. Every call that takes a
 * configuration makes this check, and reads NULL as the defaults. */
AMP_API amp_status amp_float8_config_check(const amp_float8_config *config);

/* As amp_linear(), with its three matmuls in float8. Under autocast for its device, x is first cast
 * to the low dtype; the result has x's. There an fp32 override of "float8_linear", or else of
 * "linear" or the running module, makes it a plain amp_linear(). It has no second derivative. */
AMP_API amp_tensor *amp_float8_linear(amp_tensor *x, amp_tensor *weight, amp_tensor *bias,
                                      const amp_float8_config *config);

/* Whether to convert the layer at `path`, such as "0" or "head.fc". Both are borrowed. */
typedef bool (*amp_float8_filter)(amp_module *layer, const char *path, void *user_data);

/* Makes each amp_nn_linear() in `module`, itself included, run amp_float8_linear() if `filter` is
 * NULL or accepts it. Parameters and their names stay, so optimizers and checkpoints carry over.
 * A layer that was converted before takes the new configuration. After a failure, such as an
 * error that `filter` records, nothing has changed. */
AMP_API amp_status amp_float8_convert(amp_module *module, const amp_float8_config *config,
                                      amp_float8_filter filter, void *user_data);

/* ---- Building blocks of the layers. Each returns a new reference, and has no derivative. ---- */

typedef struct amp_float8_quantize_options {
    size_t size;
    /* The block that shares a scale. A side is 1, or 0 for all: 0 by 0, the default, is the whole
     * tensor, 1 by 0 a row and 0 by 1 a column. Leading dimensions all count as rows. */
    int64_t block_rows, block_cols;
    amp_dtype dtype;          /* AMP_FLOAT8_E4M3FN */
    bool power_of_two_scales; /* false; true rounds each scale down to a power of two */
} amp_float8_quantize_options;

/* Fills in the defaults. */
AMP_API void amp_float8_quantize_options_init(amp_float8_quantize_options *options, size_t size);

/* The dynamic cast: x times the scale that maps each block's amax (largest magnitude) to the
 * format's maximum, in float8. `*scales` gets a new reference too, or NULL: float32, with size 1
 * along what a block spans. A block with inf or NaN comes back as NaN when it is divided by its
 * scale. A device with no float8 storage gives the same values in bfloat16. AMP_ERR_DTYPE unless x
 * is floating-point and the dtype float8; AMP_ERR_UNSUPPORTED for another block. */
AMP_API amp_tensor *amp_float8_quantize(amp_tensor *x, const amp_float8_quantize_options *options,
                                        amp_tensor **scales);

/* (a / a_scales) (b / b_scales), summed in fp32 and rounded once to `dtype`, by default float32.
 * a [..., k] and b [k, n] are as amp_float8_quantize() gives them, with one scale or one for each
 * row of a and column of b. It is exact unless autocast is on and says otherwise. AMP_ERR_SHAPE or
 * AMP_ERR_DTYPE if they do not fit. */
AMP_API amp_tensor *amp_scaled_matmul(amp_tensor *a, amp_tensor *a_scales, amp_tensor *b,
                                      amp_tensor *b_scales, amp_dtype dtype);

/* ---- Casts with no scale ----
 *
 * amp_cast() and amp_raw_cast() saturate to e4m3fn, and overflow to inf or NaN in the other three
 * formats. These two let the caller choose. Saturating takes inf too to the largest value, and NaN
 * stays NaN either way. AMP_ERR_DTYPE unless the target is float8. */

/* Returns a new reference. The gradient, rounded to `dtype` as any tensor's is, passes through. */
AMP_API amp_tensor *amp_float8_cast(amp_tensor *x, amp_dtype dtype, bool saturate);

/* On the caller's buffers. Fails as amp_raw_cast() does. */
AMP_API amp_status amp_raw_float8_cast(void *dst, amp_dtype dst_dtype, const void *src,
                                       amp_dtype src_dtype, int64_t count, bool saturate);

#ifdef __cplusplus
}
#endif

#endif
