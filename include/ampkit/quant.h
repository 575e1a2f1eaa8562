/* Recipes, which train linear layers in 8 bits or fewer, and block-scaled tensors.
 *
 *     amp_recipe_convert(net, "int8", NULL, NULL);    // then train as before
 *
 * float8.h sets float8 layers up operand by operand.
 */
#ifndef AMPKIT_QUANT_H
#define AMPKIT_QUANT_H

#include <ampkit/nn.h>
#include <ampkit/ops.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Recipes. A call that takes one gives AMP_ERR_ARGUMENT for an unknown name. ----
 *
 * "int8" runs a layer's three matmuls in int8, and "int8-backward" those of its gradients. They are
 * the ones that are faster on a CPU. They compute in 16 bits while gradients are off, on other
 * devices, and where int8 would be slower; amp_matmul_get_engine_stats() tells what ran.
 *
 * "tensorwise", "rowwise", "rowwise_with_gw_hp", "blockwise", "mxfp8" and "nvfp4" round as GPUs
 * do, whether gradients are on or off. They have no second derivative. */

/* Each name in turn, then NULL. Static strings. */
AMP_API const char *amp_recipe_name(int32_t index);

/* As amp_linear(), with a recipe. Returns a new reference, in the dtype of autocast if that is on
 * for x's device, and else in x's. Under autocast, an fp32 override of "linear" or of the running
 * module makes it a plain amp_linear(). "nvfp4" draws from the default generator in backward. */
AMP_API amp_tensor *amp_recipe_linear(amp_tensor *x, amp_tensor *weight, amp_tensor *bias,
                                      const char *recipe);

/* As amp_linear_cross_entropy(), with a recipe. Returns a new reference to a float32 loss.
 * AMP_ERR_UNSUPPORTED unless the recipe is an int8 one. */
AMP_API amp_tensor *amp_recipe_linear_cross_entropy(amp_tensor *x, amp_tensor *weight,
                                                    amp_tensor *bias, amp_tensor *labels,
                                                    const amp_linear_cross_entropy_options *options,
                                                    const char *recipe);

/* Whether to convert the layer at `path`, such as "0" or "head.fc". Both are borrowed. */
typedef bool (*amp_layer_filter)(amp_module *layer, const char *path, void *user_data);

/* Gives the recipe to each linear layer in `module`, itself included, if `filter` is NULL or
 * accepts it. Parameters and their names stay, so optimizers and checkpoints carry over. A layer
 * that was converted before takes the new recipe. After a failure, such as an error that `filter`
 * records, nothing has changed. */
AMP_API amp_status amp_recipe_convert(amp_module *module, const char *recipe,
                                      amp_layer_filter filter, void *user_data);

/* Undoes every conversion in `module`, of float8.h too. It works while an error sticks. */
AMP_API amp_status amp_recipe_remove(amp_module *module);

/* Makes conversions treat a module of your own as a linear layer, such as one whose weight is tied
 * or transposed. Its forward then calls amp_module_linear(). AMP_ERR_ARGUMENT for NULL. */
AMP_API amp_status amp_module_mark_linear(amp_module *module);

/* amp_linear(), with the module's recipe if it has been given one. Returns a new reference. */
AMP_API amp_tensor *amp_module_linear(amp_module *module, amp_tensor *x, amp_tensor *weight,
                                      amp_tensor *bias);

/* amp_linear_cross_entropy(), with the module's recipe if it has been given one. A recipe other
 * than the int8 ones holds all the logits. Returns a new reference. */
AMP_API amp_tensor *
amp_module_linear_cross_entropy(amp_module *module, amp_tensor *x, amp_tensor *weight,
                                amp_tensor *bias, amp_tensor *labels,
                                const amp_linear_cross_entropy_options *options);

/* ---- Block-scaled tensors. They have no derivative. ----
 *
 *     Format     Codes                 Scales    Block     An element is
 *     "float8"   any float8 type       float32   all       code / scale
 *     "mxfp8"    e4m3fn or e5m2        E8M0      1 by 32   code * scale
 *     "nvfp4"    e2m1, two to a byte   e4m3fn    1 by 16   code * (scale * tensor_scale)
 *     "int8"     int8, -127 to 127     float32   1 by 32   code * scale
 */

/* How MXFP8 gets a block's exponent from its largest magnitude m. The format's largest value is
 * MAX, and its largest power of two 2^p. */
typedef enum amp_scale_mode {
    AMP_SCALE_RCEIL = 0, /* ceil(log2(m / MAX)), which does not clip: the one to train with */
    AMP_SCALE_FLOOR = 1, /* floor(log2(m)) - p, the OCP's rule */
    AMP_SCALE_CEIL = 2,  /* ceil(log2(m)) - p */
    AMP_SCALE_EVEN = 3   /* as FLOOR, once m is rounded to the codes' precision */
} amp_scale_mode;

typedef struct amp_quantize_options {
    size_t size;
    const char *format; /* "float8" */
    /* The block that shares a scale; leading dimensions all count as rows. A side of 0 is all, and
     * the default, -1, is the format's. Blocks at the far edges may be short. */
    int64_t block_rows, block_cols;
    amp_dtype dtype;           /* of the codes; AMP_DTYPE_DEFAULT: e4m3fn, or the format's one */
    amp_scale_mode scale_mode; /* only for "mxfp8" */
    bool power_of_two_scales;  /* false; "float8" only: round scales down to powers of two */
} amp_quantize_options;

/* Fills in the defaults. */
AMP_API void amp_quantize_options_init(amp_quantize_options *options, size_t size);

typedef struct amp_quantized {
    size_t size;
    const char *format;
    /* In the tensor's shape. With two to a byte, the last dimension is half of `cols`, rounded up,
     * and the first of a pair is in the low bits. */
    amp_tensor *codes;
    /* The last dimension counts a row's blocks. The others are the codes' if block_rows is 1, all 1
     * if it is 0, and else one that counts a column's blocks. */
    amp_tensor *scales;
    amp_tensor *tensor_scale; /* float32 with no dimensions; amp_none() unless it is "nvfp4" */
    int64_t block_rows, block_cols;
    int64_t cols; /* the tensor's last dimension */
} amp_quantized;

/* Fills in `result`, whose tensors are new references; after a failure they are NULL. They are on
 * the CPU, unless the format is "float8" and no side of the block is above 1: that is
 * amp_float8_quantize(). inf and NaN come back as inf or NaN from amp_dequantize(), and corrupt the
 * other values of their block. AMP_ERR_DTYPE unless x is floating-point and the format has such
 * codes; AMP_ERR_ARGUMENT for an option that is out of range or not the format's. */
AMP_API amp_status amp_quantize(amp_tensor *x, const amp_quantize_options *options,
                                amp_quantized *result, size_t size);

/* Returns a new reference to the elements, on the codes' device. They are computed in float32, the
 * default for `dtype`. AMP_ERR_DTYPE or AMP_ERR_SHAPE if the parts do not fit together. */
AMP_API amp_tensor *amp_dequantize(const amp_quantized *value, amp_dtype dtype);

/* As amp_linear(), with a frozen weight [out, in] on x's device, of any format but "nvfp4". Each
 * matmul dequantizes it anew, so backward keeps only its codes and scales. Autocast and its
 * overrides treat it as "linear". Returns a new reference; errors are also those of
 * amp_dequantize(). */
AMP_API amp_tensor *amp_quantized_linear(amp_tensor *x, const amp_quantized *weight,
                                         amp_tensor *bias);

/* The same, with the matmuls in int8 if the module has been given such a recipe. Other recipes do
 * not apply, as the weight is quantized already. */
AMP_API amp_tensor *amp_module_quantized_linear(amp_module *module, amp_tensor *x,
                                                const amp_quantized *weight, amp_tensor *bias);

#ifdef __cplusplus
}
#endif

#endif
