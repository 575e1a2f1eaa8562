#include "device/attention.h"

#include "base/error.h"
#include "base/options.h"
#include "device/matmul_mode.h"
#include "raw/host_view.h"
#include "raw/matmul_mode.h"

#include <inttypes.h>
#include <math.h>

#define SHAPE "[%" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64 "]"
#define SIDES(shape) (shape)[BATCH], (shape)[HEADS], (shape)[TOKENS], (shape)[HEAD_DIM]

enum { BATCH, HEADS, TOKENS, HEAD_DIM, DIMS };

/* Forward has the arrays up to OUT, and backward has all. */
enum { Q, K, V, OUT, GRAD_OUT, GRAD_Q, GRAD_K, GRAD_V, ARRAYS };

static const char *const names[ARRAYS] = {"q",        "k",      "v",      "out",
                                          "grad_out", "grad_q", "grad_k", "grad_v"};

static const amp_raw_attention_options defaults = {.scale = NAN};

typedef struct raw_call {
    const char *name;
    amp_heads arrays[ARRAYS];
    int32_t first_result, array_count;
    float *statistics; /* backward only reads them */
    amp_raw_attention_options options;
} raw_call;

amp_heads amp_heads_dense(const void *data, amp_dtype dtype, int64_t batch, int64_t heads,
                          int64_t tokens, int64_t head_dim)
{
    amp_heads dense = {(void *)data, dtype, {batch, heads, tokens, head_dim}, {[HEAD_DIM] = 1}};
    /* A size that wraps here is refused when the array is used. */
    for (int32_t d = HEAD_DIM; d > BATCH; d--)
        dense.strides[d - 1] = (int64_t)((uint64_t)dense.strides[d] * (uint64_t)dense.shape[d]);
    return dense;
}

void amp_raw_attention_options_init(amp_raw_attention_options *options, size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

/* ---- Checks ---- */

static host_view view_of(const amp_heads *array)
{
    return (host_view){array->data, array->dtype, DIMS, array->shape, array->strides};
}

static int64_t element_count(const amp_heads *array, int32_t dims)
{
    /* The other sides of an empty array may be so large that the count wraps on its way to 0. */
    uint64_t count = 1;
    for (int32_t d = 0; d < dims; d++)
        count *= (uint64_t)array->shape[d];
    return (int64_t)count;
}

static amp_status check_arrays(const raw_call *call)
{
    amp_dtype dtype = call->arrays[Q].dtype;
    for (int32_t i = 0; i < call->array_count; i++) {
        TRY(host_view_check(call->name, names[i], view_of(&call->arrays[i])));
        if (call->arrays[i].dtype != dtype)
            return FAIL(AMP_ERR_DTYPE, "%s: %s is %s, but q is %s", call->name, names[i],
                        amp_dtype_name(call->arrays[i].dtype), amp_dtype_name(dtype));
    }
    if (dtype != AMP_FLOAT32 && dtype != AMP_BFLOAT16 && dtype != AMP_FLOAT16)
        return FAIL(AMP_ERR_DTYPE, "%s: q is %s, not float32, bfloat16 or float16", call->name,
                    amp_dtype_name(dtype));
    return AMP_OK;
}

static amp_status check_shape(const raw_call *call, const char *name, const amp_heads *array,
                              const int64_t *expected, bool may_repeat)
{
    for (int32_t d = 0; d < DIMS; d++)
        if (array->shape[d] != expected[d] && !(may_repeat && array->shape[d] == 1))
            return FAIL(AMP_ERR_SHAPE, "%s: %s has shape " SHAPE ", which does not fit " SHAPE,
                        call->name, name, SIDES(array->shape), SIDES(expected));
    return AMP_OK;
}

static amp_status check_shapes(const raw_call *call)
{
    const int64_t *q = call->arrays[Q].shape, *v = call->arrays[V].shape;
    const int64_t k_shape[] = {q[BATCH], v[HEADS], v[TOKENS], q[HEAD_DIM]};
    const int64_t v_shape[] = {q[BATCH], v[HEADS], v[TOKENS], v[HEAD_DIM]};
    const int64_t out_shape[] = {q[BATCH], q[HEADS], q[TOKENS], v[HEAD_DIM]};
    const int64_t *const expected[ARRAYS] = {q,         k_shape, v_shape, out_shape,
                                             out_shape, q,       k_shape, v_shape};
    for (int32_t i = 0; i < call->array_count; i++)
        TRY(check_shape(call, names[i], &call->arrays[i], expected[i], false));
    if (v[HEADS] == 0 || v[HEADS] > q[HEADS] || q[HEADS] % v[HEADS] != 0)
        return FAIL(AMP_ERR_SHAPE,
                    "%s: the %" PRId64 " heads of k and v do not divide the %" PRId64 " of q",
                    call->name, v[HEADS], q[HEADS]);
    if (v[TOKENS] == 0 || v[HEAD_DIM] == 0)
        return FAIL(AMP_ERR_SHAPE, "%s: v has shape " SHAPE "; it needs a key, and a value for it",
                    call->name, SIDES(v));
    return AMP_OK;
}

static amp_status check_mask(const raw_call *call, const amp_heads *mask)
{
    const amp_heads *q = &call->arrays[Q];
    TRY(host_view_check(call->name, "the mask", view_of(mask)));
    if (mask->dtype != AMP_FLOAT32 && mask->dtype != q->dtype)
        return FAIL(AMP_ERR_DTYPE, "%s: the mask must be float32 or q's type (%s), not %s",
                    call->name, amp_dtype_name(q->dtype), amp_dtype_name(mask->dtype));
    const int64_t scores[] = {q->shape[BATCH], q->shape[HEADS], q->shape[TOKENS],
                              call->arrays[K].shape[TOKENS]};
    return check_shape(call, "the mask", mask, scores, true);
}

/* What else starts at `data`, if any of the call's first `count` arrays or the mask does. */
static const char *array_at(const raw_call *call, int32_t count, const void *data)
{
    for (int32_t i = 0; i < count; i++)
        if (call->arrays[i].data == data && element_count(&call->arrays[i], DIMS) > 0)
            return names[i];
    return call->options.mask && call->options.mask->data == data ? "the mask" : NULL;
}

static amp_status check_results(const raw_call *call)
{
    for (int32_t i = call->first_result; i < call->array_count; i++) {
        const amp_heads *result = &call->arrays[i];
        if (host_view_overlaps_itself(view_of(result)))
            return FAIL(AMP_ERR_ARGUMENT, "%s: the strides of %s make its elements overlap",
                        call->name, names[i]);
        const char *other = array_at(call, i, result->data);
        if (other && element_count(result, DIMS) > 0)
            return FAIL(AMP_ERR_ARGUMENT, "%s: %s overlaps %s", call->name, names[i], other);
    }
    return AMP_OK;
}

static amp_status check_statistics(const raw_call *call, int64_t queries)
{
    const int64_t shape[] = {2, queries}, strides[] = {queries, 1};
    TRY(host_view_check(call->name, "statistics",
                        (host_view){call->statistics, AMP_FLOAT32, 2, shape, strides}));
    const char *other = array_at(call, call->array_count, call->statistics);
    if (other && queries > 0)
        return FAIL(AMP_ERR_ARGUMENT, "%s: statistics overlaps %s", call->name, other);
    return AMP_OK;
}

static amp_status check_call(const raw_call *call)
{
    const amp_raw_attention_options *options = &call->options;
    TRY(attention_check_options(call->name, options->dropout, options->causal_variant));
    TRY(matmul_mode_check(call->name, options->mode));
    TRY(check_arrays(call));
    TRY(check_shapes(call));
    if (options->mask)
        TRY(check_mask(call, options->mask));
    if (call->statistics || call->array_count > GRAD_OUT)
        TRY(check_statistics(call, element_count(&call->arrays[OUT], HEAD_DIM)));
    return check_results(call);
}

/* ---- Launching ---- */

static amp_strided operand_of(const amp_heads *array)
{
    return (amp_strided){{array->data, 0, array->dtype}, array->strides};
}

/* With a stride of 0 along each side of 1; absent for NULL. */
static amp_heads repeated(const amp_heads *mask)
{
    amp_heads result = mask ? *mask : (amp_heads){0};
    for (int32_t d = 0; d < DIMS; d++)
        if (result.shape[d] == 1)
            result.strides[d] = 0;
    return result;
}

static amp_status launch_on_host(const raw_call *call, int64_t all_queries)
{
    const amp_raw_attention_options *options = &call->options;
    const amp_heads *arrays = call->arrays, mask = repeated(options->mask);
    const int64_t *q = arrays[Q].shape, *v = arrays[V].shape;
    amp_attention_launch launch = {
        .size = sizeof launch,
        .stack = q,
        .stack_ndim = TOKENS,
        .causal = options->causal,
        .queries = q[TOKENS],
        .keys = v[TOKENS],
        .depth = q[HEAD_DIM],
        .value_depth = v[HEAD_DIM],
        .scale = attention_scale(options->scale, q[HEAD_DIM]),
        .q = operand_of(&arrays[Q]),
        .k = operand_of(&arrays[K]),
        .v = operand_of(&arrays[V]),
        .mask = operand_of(&mask),
        .out = operand_of(&arrays[OUT]),
        /* The CPU leaves out statistics that are absent. */
        .row_max = {call->statistics, 0, AMP_FLOAT32},
        .inverse_sum = {call->statistics, all_queries * (int64_t)sizeof(float), AMP_FLOAT32},
        .grad_out = operand_of(&arrays[GRAD_OUT]),
        .grad_q = operand_of(&arrays[GRAD_Q]),
        .grad_k = operand_of(&arrays[GRAD_K]),
        .grad_v = operand_of(&arrays[GRAD_V]),
        .mode = matmul_mode_without_int8(matmul_mode_resolve(options->mode, AMP_MATMUL_EXACT)),
        .group = q[HEADS] / v[HEADS],
        .diagonal = attention_diagonal(options->causal_variant, q[TOKENS], v[TOKENS]),
        .dropout = options->dropout,
        .seed = options->seed};
    device *host = device_host();
    return host ? device_attention(host, launch) : AMP_ERR_MEMORY;
}

/* With no queries, nothing depends on the keys and values. */
static amp_status clear_gradient(const amp_heads *gradient)
{
    static const int64_t no_strides[DIMS];
    float zero = 0;
    amp_copy_launch launch = {sizeof launch, gradient->shape, DIMS, operand_of(gradient),
                              (amp_strided){{&zero, 0, AMP_FLOAT32}, no_strides}};
    if (element_count(gradient, DIMS) == 0)
        return AMP_OK;
    device *host = device_host();
    return host ? DEVICE_CALL(host, copy, &launch) : AMP_ERR_MEMORY;
}

static amp_status run(raw_call *call, const amp_raw_attention_options *options)
{
    call->options = defaults;
    TRY(sized_read(call->name, &call->options, sizeof call->options, options));
    TRY(check_call(call));
    int64_t all_queries = element_count(&call->arrays[OUT], HEAD_DIM);
    if (all_queries > 0)
        return launch_on_host(call, all_queries);
    for (int32_t i = GRAD_K; i < call->array_count; i++)
        TRY(clear_gradient(&call->arrays[i]));
    return AMP_OK;
}

amp_status amp_raw_attention(amp_heads out, float *statistics, amp_heads q, amp_heads k,
                             amp_heads v, const amp_raw_attention_options *options)
{
    amp_status before = error_stuck();
    raw_call call = {"raw_attention", {q, k, v, out}, OUT, .array_count = OUT + 1};
    call.statistics = statistics;
    return error_without_sticking(before, run(&call, options));
}

amp_status amp_raw_attention_backward(amp_heads grad_q, amp_heads grad_k, amp_heads grad_v,
                                      amp_heads grad_out, amp_heads out, const float *statistics,
                                      amp_heads q, amp_heads k, amp_heads v,
                                      const amp_raw_attention_options *options)
{
    amp_status before = error_stuck();
    raw_call call = {"raw_attention_backward",
                     {q, k, v, out, grad_out, grad_q, grad_k, grad_v},
                     GRAD_Q,
                     ARRAYS,
                     .statistics = (float *)statistics};
    return error_without_sticking(before, run(&call, options));
}
