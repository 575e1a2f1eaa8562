/* For authors of back ends: how a device type gets its memory and kernels.
 *
 * A back end is a table of functions. ampkit has checked shapes and types before
 * it calls one, and never launches on zero output elements. Work on one device
 * runs in the order given, and may finish after the call returns. Several threads
 * may call at once. A function that fails returns amp_error_set(code, message).
 *
 * Launch structs are borrowed for the call, and grow at the end only.
 */
#ifndef AMPKIT_BACKEND_H
#define AMPKIT_BACKEND_H

#include <ampkit/raw.h>

#define AMP_BACKEND_VERSION 1 /* of this interface */

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Operands. These structs have a fixed layout. ---- */

/* A location in device memory. A NULL handle marks an optional operand as absent. */
typedef struct amp_buffer {
    void *handle;   /* from allocate() */
    int64_t offset; /* in bytes */
    amp_dtype dtype;
} amp_buffer;

/* A buffer read through one stride, in elements, for each dimension of the launch. */
typedef struct amp_strided {
    amp_buffer buffer;
    const int64_t *strides;
} amp_strided;

/* ---- Copy ---- */

/* dst = src, converted as amp_raw_cast() does. They do not overlap. */
typedef struct amp_copy_launch {
    size_t size;
    const int64_t *shape;
    int32_t ndim; /* at most 8 */
    amp_strided dst, src;
} amp_copy_launch;

/* ---- Pointwise programs ---- */

/* a, b and c are earlier values. Comparisons give 1 or 0. */
typedef enum amp_opcode {
    AMP_OP_CONSTANT = 0,    /* the instruction's constant */
    AMP_OP_INDEX = 1,       /* the element's row-major position */
    AMP_OP_ADD = 2,         /* a + b */
    AMP_OP_SUB = 3,         /* a - b */
    AMP_OP_MUL = 4,         /* a * b */
    AMP_OP_DIV = 5,         /* a / b */
    AMP_OP_MUL_ADD = 6,     /* a * b + c, fused or not */
    AMP_OP_NEG = 7,         /* -a */
    AMP_OP_ABS = 8,         /* |a| */
    AMP_OP_MAX = 9,         /* NaN if either operand is NaN */
    AMP_OP_MIN = 10,        /* NaN if either operand is NaN */
    AMP_OP_EQUAL = 11,      /* a == b */
    AMP_OP_LESS = 12,       /* a < b */
    AMP_OP_LESS_EQUAL = 13, /* a <= b */
    AMP_OP_SELECT = 14,     /* a != 0 ? b : c */
    AMP_OP_SQRT = 15,
    AMP_OP_EXP = 16,
    AMP_OP_LOG = 17,
    AMP_OP_COS = 18,
    AMP_OP_POW = 19,        /* a to the power b */
    AMP_OP_TO_FLOAT32 = 20, /* a, rounded to float32 */
    AMP_OP_TANH = 21,
    AMP_OP_ERFC = 22,  /* 1 - erf(a) */
    AMP_OP_LOG1P = 23, /* log(1 + a) */
    /* a, rounded to that type and converted back. Only in programs that compute in float32. */
    AMP_OP_TO_BFLOAT16 = 24,
    AMP_OP_TO_FLOAT16 = 25,
    /* a, rounded up or down at random to c bits of fraction, from 1 to 22; NaN stays as it is. Only
     * in float32, and b and c are the same for all elements. In 32-bit unsigned arithmetic, with
     * mix() the finaliser of MurmurHash3 and `index` as for AMP_OP_INDEX: take the top 23 - c bits
     * of mix(mix(b's bits) + 0x9E3779B9 * index), add them to a's bits, and clear the low 23 - c.
     */
    AMP_OP_ROUND_STOCHASTIC = 26,
    /* Only with AMP_BACKEND_LOOKUP, in float32. A table lookup: a is a 16-bit input whose bits are
     * the index, and b is an input with zero strides that points to 65536 dense float32 values. */
    AMP_OP_LOOKUP = 27,
    AMP_OP_SIN = 28 /* only with AMP_BACKEND_SIN */
} amp_opcode;

/* Computes one value of a program. The operands are numbered as in amp_pointwise_launch. */
typedef struct amp_instruction {
    amp_opcode opcode;
    int32_t a, b, c;
    double constant;
} amp_instruction;

#define AMP_MAX_PROGRAM_OPERANDS 8 /* the most inputs, and the most outputs */
#define AMP_MAX_PROGRAM_VALUES 64  /* inputs and instructions together */

/* Runs a straight-line program on each element. Its values are numbered: first the
 * inputs, converted to `compute`, then one for each instruction. An output may be
 * exactly an input, since all of an element's inputs are read first. */
typedef struct amp_pointwise_launch {
    size_t size;
    const int64_t *shape;
    int32_t ndim;
    amp_dtype compute; /* float32, float64, or int64 (no division, nothing past SELECT) */
    const amp_strided *inputs;
    const amp_instruction *instructions;
    const amp_strided *outputs;
    const int32_t *results; /* the value that each output stores */
    int32_t input_count, instruction_count, output_count;
    amp_buffer skip; /* optional float32: if nonzero, nothing is written */
    /* Added to each element's index. It is 0 but for a rank's shard of a weight, which so gets the
     * rounding noise that it would in the whole. */
    int64_t first_index;
} amp_pointwise_launch;

/* ---- Reductions ---- */

typedef enum amp_reducer {
    AMP_REDUCE_SUM = 0,
    AMP_REDUCE_SUM_SQUARES = 1,
    AMP_REDUCE_MAX = 2,   /* NaN if any is */
    AMP_REDUCE_ARGMAX = 3 /* the first largest; NaN is the largest */
} amp_reducer;

/* Dense src [outer, length, inner] to dense dst [outer, inner], accumulated in fp32 or wider, or in
 * int64 for integers. `length` is 0 only for sums. */
typedef struct amp_reduce_launch {
    size_t size;
    amp_reducer reducer;
    int64_t outer, length, inner;
    double divisor; /* floating-point sums are divided by it before they are rounded */
    amp_buffer dst, src;
} amp_reduce_launch;

/* ---- Matmul ---- */

/* A batch of matrices, with strides in elements. */
typedef struct amp_matmul_operand {
    amp_buffer buffer;
    int64_t row_stride, col_stride, batch_stride;
} amp_matmul_operand;

/* out [m, n] = alpha * a [m, k] * b [k, n] + beta * addend, as amp_raw_matmul(). k may be 0. */
typedef struct amp_matmul_launch {
    size_t size;
    int64_t batch, m, n, k;
    amp_matmul_operand out, a, b;
    amp_matmul_operand addend; /* optional; may be exactly `out` */
    double alpha, beta;
    /* The result is rounded to this type before it is stored. It is out's, or a
     * 16-bit one when out is float32: the gradient of a weight that was autocast. */
    amp_dtype precision;
    amp_matmul_mode mode;    /* exact, fast or (CPU only) int8; any may run as exact */
    amp_matmul_stats *stats; /* zeroed; the back end may add its counts before it returns */

    /* The rest is optional, and only fused_matmul is ever given it. */

    /* Give both scales or neither. With them, `a` and `b` are float8, in any mix, and there is no
     * addend. They are float32 [m, 1] and [1, n], with a stride of 0 for a per-tensor scale. Each
     * sum is multiplied by (1 / a_scale) * (1 / b_scale) before it is rounded. */
    amp_matmul_operand a_scale, b_scale;
    /* The epilogue, such as an activation: a program of shape [batch, m, n], with no AMP_OP_INDEX.
     * The effect is that of launching it after the matmul. It may read and write `out` through
     * out's own strides, and writes nothing else that the matmul touches. */
    const amp_pointwise_launch *epilogue;

    /* These apply to both matmul and fused_matmul. */

    amp_matmul_role role;
    /* Only with AMP_BACKEND_PACKING: as in amp_raw_matmul_options; and NULL, or `b` packed. */
    amp_dtype autocast_dtype;
    const amp_packed_matrix *packed_b;
} amp_matmul_launch;

/* ---- Gather and scatter-add ---- */

/* On a dense table [rows, width], int64 indices [count] and dense picked [count, width].
 * Gather copies row indices[i] of the table to row i of `picked`, which has its type.
 * Scatter-add adds row i of `picked` to row indices[i] of the table, in an order that
 * is always the same; the table is float32, or float64 if `picked` is. An index out of
 * range is AMP_ERR_INDEX. A device that cannot tell without waiting gathers zeros for it and
 * scatters nothing, and its next download or synchronize fails instead. The same goes for
 * a label of cross-entropy, whose row is meanwhile ignored. */
typedef struct amp_rows_launch {
    size_t size;
    int64_t rows, width, count;
    amp_buffer table, indices, picked;
} amp_rows_launch;

/* ---- Random numbers ---- */

/* Fills dense float32 `dst`. Elements 4i to 4i + 3 come from the four words of
 * Philox4x32-10 with key `seed` and counter `position` + i. A word's top 24 bits
 * over 2^24 are uniform; each pair (u, v) of those gives two normal values,
 * sqrt(-2 ln(1 - u)) times the cosine and the sine of 2 pi v. */
typedef struct amp_random_launch {
    size_t size;
    amp_buffer dst;
    int64_t count;
    uint64_t seed, position;
    bool normal;
} amp_random_launch;

/* ---- Fused primitives ---- */

/* As amp_raw_unscale(), on dense arrays. */
typedef struct amp_unscale_launch {
    size_t size;
    const amp_buffer *arrays;
    const int64_t *counts;
    int64_t array_count;
    amp_buffer scale;    /* optional float32; without it the arrays are only checked */
    amp_buffer overflow; /* float32: set to 1 on inf or NaN, and otherwise left alone */
} amp_unscale_launch;

/* One parameter of amp_raw_adamw(), on dense arrays. ampkit has no fallback for it: without it,
 * 8-bit moments and master weights are an error. So it may be absent, but must not return
 * AMP_ERR_UNSUPPORTED. */
typedef struct amp_adamw_launch {
    size_t size;
    int64_t count;
    amp_buffer weight, grad, exp_avg, exp_avg_sq;
    amp_buffer scales, correction; /* optional */
    /* Read-only scalars. */
    amp_buffer steps;       /* int64: the updates before this one */
    amp_buffer lr;          /* float32 or float64, as is the next */
    amp_buffer grad_factor; /* optional: the gradient is first multiplied by it, in place */
    amp_buffer skip;        /* optional float32: if nonzero, nothing is written */
    double weight_decay, beta1, beta2, eps;
    uint64_t seed, position; /* with `steps`, they fix the noise of stochastic rounding */
    bool maximize, stochastic_rounding;
    int64_t first_index; /* where in the parameter the arrays start, for the noise: whole blocks */
} amp_adamw_launch;

/* As amp_raw_float8_cast(), on dense arrays: x is float32 or 16-bit, and y float8. */
typedef struct amp_float8_cast_launch {
    size_t size;
    int64_t count;
    amp_buffer x, y;
    bool saturate;
} amp_float8_cast_launch;

/* The dynamic cast to float8. Each block of x has one scale, and a side of a block is 1 or all of
 * x's; return AMP_ERR_UNSUPPORTED for other blocks. With MAX the format's largest value:
 *
 *     scale = float32(MAX / max(float64(the block's largest magnitude), 1e-12))
 *     y = clamp(float32(x) * scale, -MAX, MAX)
 *
 * NaN passes through every step. */
typedef struct amp_quantize_launch {
    size_t size;
    int64_t rows, cols, block_rows, block_cols;
    amp_buffer x, y;   /* dense [rows, cols]; x is float32 or 16-bit, and y float8 */
    amp_buffer scales; /* dense float32 [rows / block_rows, cols / block_cols] */
    bool power_of_two; /* round each scale down to a power of two */
} amp_quantize_launch;

/* On dense logits [rows, classes] and int64 labels [rows]. The other arrays of [rows]
 * are float32, or float64 if the logits are. */
typedef struct amp_cross_entropy_launch {
    size_t size;
    int64_t rows, classes;
    amp_buffer logits, labels;
    /* Forward writes these, and backward reads the first two. */
    amp_buffer row_max;
    amp_buffer log_sum; /* of exp(logit - row_max) */
    amp_buffer losses;
    /* Backward reads the first and writes the second, in the logits' shape and type. */
    amp_buffer grad_losses, grad_logits;
    int64_t ignore_index; /* a row with this label gets 0 in all that is written */
    double smoothing;     /* this fraction of the target is spread evenly over all classes */
} amp_cross_entropy_launch;

/* Along the middle of dense arrays [outer, length, inner]. Forward writes y from x, and backward
 * grad_x from y and grad_y. Either all are float64, or none is. */
typedef struct amp_softmax_launch {
    size_t size;
    int64_t outer, length, inner;
    bool logarithm;
    amp_buffer x, y, grad_y, grad_x;
} amp_softmax_launch;

/* y = (x - mean) * inverse_std * weight + bias, on dense [rows, length]. The arrays of [rows]
 * and of [length] are dense and float32, or float64 if x is. */
typedef struct amp_layer_norm_launch {
    size_t size;
    int64_t rows, length;
    double eps;
    bool centered; /* false for an RMS norm, whose mean is 0 */
    amp_buffer x, weight;
    amp_buffer mean, inverse_std;                      /* forward writes, backward reads */
    amp_buffer bias, y;                                /* forward only */
    amp_buffer grad_y, grad_x, grad_weight, grad_bias; /* backward only */
} amp_layer_norm_launch;

/* out = softmax(scale * q k^T + mask) v, for each matrix of a stack; zeros for a query that sees no
 * key. An operand has a stride for each of the stack's dimensions, its rows and its columns. All
 * have one type, but the mask may be float32. `depth` is the head_dim of q and k, and is the only
 * size that may be 0. */
typedef struct amp_attention_launch {
    size_t size;
    const int64_t *stack;
    int32_t stack_ndim;
    bool causal; /* query i sees no key after key i */
    int64_t queries, keys, depth, value_depth;
    double scale;
    amp_strided q, k, v;
    amp_strided mask; /* optional */
    /* Forward writes these, and backward reads them. The last two are dense [stack, queries], in
     * float32 unless q is float64. A weight is exp(score - row_max) * inverse_sum. */
    amp_strided out;
    amp_buffer row_max, inverse_sum;
    amp_strided grad_out, grad_q, grad_k, grad_v; /* backward only */

    amp_matmul_mode mode; /* fast lets it round the weights and their gradients to q's type */

    /* The rest is 0 unless the launch goes to general_attention or its backward. */

    /* Grouped-query attention. If above 1, the stack's last dimension is `group` times shorter in
     * k, v and their gradients. Index i along it uses their i / group, and a group's gradients are
     * summed in fp32. */
    int64_t group;
    int64_t diagonal; /* with `causal`, query i sees no key after key i + diagonal */
    /* Each weight has a uniform draw, and is multiplied by 0 if that is below float32(dropout), or
     * else by 1 / (1 - dropout). The draws are those of an amp_random_launch that fills
     * [queries, stack, keys rounded up to a multiple of 4]. */
    double dropout;
    uint64_t seed, position;
} amp_attention_launch;

/* ---- Fused primitives on images, which are dense [batch, rows, cols, channels] ---- */

/* Along one axis, tap t of output o reads input o * stride + t * dilation - padding, if there is
 * such an input. The padding may be negative. These two structs have a fixed layout. */
typedef struct amp_window_axis {
    int64_t inputs, outputs, taps;
    int64_t stride, dilation, padding;
} amp_window_axis;

typedef struct amp_window {
    amp_window_axis axes[2]; /* down the rows, and across the columns */
} amp_window;

/* y = the convolution of x with `filter` (a cross-correlation, as in PyTorch), plus `bias`, summed
 * in fp32 or wider; x is 0 outside. For the filter's gradient `y` is y's gradient, and `filter` is
 * written. All have one type. ampkit gets x's gradient from forward launches. */
typedef struct amp_conv2d_launch {
    size_t size;
    amp_window window;
    int64_t batch, groups;
    int64_t in_channels, out_channels; /* of each group */
    amp_buffer x, y;
    amp_buffer filter; /* dense [tap rows, tap cols, in_channels, groups, out_channels] */
    amp_buffer bias;   /* optional [groups, out_channels] */
    amp_matmul_mode mode;
    amp_matmul_stats *stats; /* as for matmul */
    amp_matmul_role role;    /* likewise */

    /* Set only for general_conv2d and its filter's gradient, whose operands need not be dense. With
     * a 16-bit x their filter and bias may be float32; the filter is then rounded to x's type as
     * it is read, and its gradient is not rounded. */
    const int64_t *x_strides, *y_strides, *filter_strides;
} amp_conv2d_launch;

/* y = the maximum, or the average, of the taps that fall inside x. NaN is the largest, and the
 * first of the largest takes the gradient. Forward has x and y. Backward has the gradients, and x
 * for a maximum. All have one type. */
typedef struct amp_pool2d_launch {
    size_t size;
    amp_window window;
    int64_t batch, channels;
    amp_buffer x, y, grad_y, grad_x;
    int64_t divisor; /* of an average; 0 for the count of taps */
    bool average;
    bool counts_padding; /* taps within `padding` of either edge are counted too */
} amp_pool2d_launch;

/* Batch normalisation's passes. `x`, `grad` and `y` are dense [outer, channels, inner], of one
 * type. The others are [channels], and float32, or float64 if x is. With d = x - center, and t
 * the gradient if there is one and otherwise d:
 *
 *     channel_sums:    sums = the sum of t, and products = the sum of t * d
 *     channel_affine:  y = d * scale + shift + grad * grad_scale
 */
typedef struct amp_channel_launch {
    size_t size;
    int64_t outer, channels, inner;
    amp_buffer x;
    amp_buffer grad, center;   /* optional */
    amp_buffer sums, products; /* the second is optional */
    amp_buffer y, scale, shift, grad_scale;
} amp_channel_launch;

/* ---- The table ---- */

typedef enum amp_backend_flag {
    AMP_BACKEND_HOST_MEMORY = 1, /* handles are host pointers, and work is done on return */
    AMP_BACKEND_FLOAT64 = 2,     /* it can compute in float64 */
    /* copy, pointwise, reduce and gather read and write the float8 types, as amp_raw_cast() does.
     * Without it no launch has them, and float8 layers keep the same values in bfloat16. */
    AMP_BACKEND_FLOAT8 = 4,
    AMP_BACKEND_LOOKUP = 8,   /* it has AMP_OP_LOOKUP, which is faster there than an exponential */
    AMP_BACKEND_PACKING = 16, /* its matmul is the CPU's, which rounds and packs operands itself */
    AMP_BACKEND_SIN = 32,     /* it has AMP_OP_SIN; without it, the CPU runs such programs */
    /* copy, pointwise, reduce and gather read and write these types, as amp_raw_cast() does.
     * Without the flag only upload and download see them, and the CPU does their work. */
    AMP_BACKEND_NARROW_INTEGERS = 64, /* those of 8, 16 and 32 bits */
    AMP_BACKEND_MICROSCALING = 128    /* e8m0; and float4, which is only ever moved unchanged */
} amp_backend_flag;

/* Which device a call is for. */
typedef struct amp_backend_device {
    void *context; /* the table's */
    int32_t index;
} amp_backend_device;

typedef struct amp_backend {
    size_t size;
    int32_t version; /* AMP_BACKEND_VERSION */
    int32_t device_count;
    uint64_t flags;
    const char *description, *isa; /* for amp_device_type_info; must stay valid */
    void *context;

    /* Returns a handle, or NULL without recording an error. ampkit caches freed blocks. */
    void *(*allocate)(amp_backend_device device, size_t bytes);
    void (*deallocate)(amp_backend_device device, void *handle);
    /* The host memory may be reused as soon as either returns. */
    amp_status (*upload)(amp_backend_device device, amp_buffer dst, const void *src, size_t bytes);
    amp_status (*download)(amp_backend_device device, void *dst, amp_buffer src, size_t bytes);
    amp_status (*synchronize)(amp_backend_device device);

    amp_status (*copy)(amp_backend_device device, const amp_copy_launch *launch);
    amp_status (*pointwise)(amp_backend_device device, const amp_pointwise_launch *launch);
    amp_status (*reduce)(amp_backend_device device, const amp_reduce_launch *launch);
    amp_status (*matmul)(amp_backend_device device, const amp_matmul_launch *launch);
    amp_status (*random)(amp_backend_device device, const amp_random_launch *launch);
    amp_status (*gather)(amp_backend_device device, const amp_rows_launch *launch);
    amp_status (*scatter_add)(amp_backend_device device, const amp_rows_launch *launch);

    /* Optional from here on. A fused primitive may also return AMP_ERR_UNSUPPORTED,
     * recording no error; ampkit then composes it from those above. */
    void (*empty_cache)(amp_backend_device device);
    const char *(*describe)(amp_backend_device device); /* one device's hardware; must stay valid */
    amp_status (*unscale)(amp_backend_device device, const amp_unscale_launch *launch);
    amp_status (*conv2d)(amp_backend_device device, const amp_conv2d_launch *launch);
    amp_status (*conv2d_filter_grad)(amp_backend_device device, const amp_conv2d_launch *launch);
    amp_status (*pool2d)(amp_backend_device device, const amp_pool2d_launch *launch);
    amp_status (*pool2d_backward)(amp_backend_device device, const amp_pool2d_launch *launch);
    amp_status (*channel_sums)(amp_backend_device device, const amp_channel_launch *launch);
    amp_status (*channel_affine)(amp_backend_device device, const amp_channel_launch *launch);
    amp_status (*cross_entropy)(amp_backend_device device, const amp_cross_entropy_launch *launch);
    amp_status (*cross_entropy_backward)(amp_backend_device device,
                                         const amp_cross_entropy_launch *launch);
    amp_status (*softmax)(amp_backend_device device, const amp_softmax_launch *launch);
    amp_status (*softmax_backward)(amp_backend_device device, const amp_softmax_launch *launch);
    amp_status (*layer_norm)(amp_backend_device device, const amp_layer_norm_launch *launch);
    amp_status (*layer_norm_backward)(amp_backend_device device,
                                      const amp_layer_norm_launch *launch);
    amp_status (*attention)(amp_backend_device device, const amp_attention_launch *launch);
    amp_status (*attention_backward)(amp_backend_device device, const amp_attention_launch *launch);
    amp_status (*quantize)(amp_backend_device device, const amp_quantize_launch *launch);
    /* A matmul with scales, an epilogue or both. If it returns AMP_ERR_UNSUPPORTED for both, it is
     * called again with only the scales. */
    amp_status (*fused_matmul)(amp_backend_device device, const amp_matmul_launch *launch);
    amp_status (*float8_cast)(amp_backend_device device, const amp_float8_cast_launch *launch);
    /* Attention with groups, a shifted diagonal or dropout. */
    amp_status (*general_attention)(amp_backend_device device, const amp_attention_launch *launch);
    amp_status (*general_attention_backward)(amp_backend_device device,
                                             const amp_attention_launch *launch);
    /* Convolution on operands with any strides. If it is absent or unsupported, conv2d is called on
     * dense copies. */
    amp_status (*general_conv2d)(amp_backend_device device, const amp_conv2d_launch *launch);
    amp_status (*general_conv2d_filter_grad)(amp_backend_device device,
                                             const amp_conv2d_launch *launch);
    amp_status (*adamw)(amp_backend_device device, const amp_adamw_launch *launch);
} amp_backend;

/* Zeroes the table, then sets its size and one device. The caller sets the version. */
AMP_API void amp_backend_init(amp_backend *backend, size_t size);

/* Adds a device type that autocasts to bfloat16 or float16 by default, with the op
 * policies of the known type `policies_like` (NULL: cuda's). AMP_ERR_DEVICE for a name
 * that is taken or is not up to 23 lower-case letters, digits and underscores
 * starting with a letter, and past 32 types. */
AMP_API amp_status amp_device_type_register(const char *name, amp_dtype autocast_dtype,
                                            const char *policies_like);

/* Copies the table and attaches it to a known type, for the life of the process.
 * It takes the place of a module of ampkit's that has not been used yet.
 * AMP_ERR_STATE if the type has one; AMP_ERR_UNSUPPORTED for a newer version;
 * AMP_ERR_ARGUMENT if a required function is missing. */
AMP_API amp_status amp_backend_attach(const char *device_type, const amp_backend *backend);

/* Copies out the table attached to a type, to build on it. AMP_ERR_DEVICE if it has none. */
AMP_API amp_status amp_backend_get(const char *device_type, amp_backend *backend, size_t size);

/* ---- A back end in a shared object ---- */

/* For amp_backend_load(), the object exports one of these, with C linkage:
 *
 *     AMP_API const amp_backend_module amp_backend_entry = {...};
 */
typedef struct amp_backend_module {
    size_t size;
    int32_t version; /* AMP_BACKEND_VERSION */
    /* As for amp_device_type_register(). A type that is known keeps its dtype and policies. */
    amp_dtype autocast_dtype;
    const char *device_type, *policies_like;
    /* Starts the devices and returns their table, which ampkit copies. If it cannot, it records the
     * reason with amp_error_set() and returns NULL. Calls never overlap. */
    const amp_backend *(*open)(const char *device_type);
} amp_backend_module;

#ifdef __cplusplus
}
#endif

#endif
