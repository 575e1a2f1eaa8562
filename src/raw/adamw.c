#include "raw/adamw.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/options.h"
#include "device/device.h"
#include "raw/host_array.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define CALL "raw_adamw"

enum { WEIGHT, EXP_AVG, EXP_AVG_SQ, SCALES, CORRECTION, GRAD, ARRAYS };

static const amp_raw_adamw_group default_group = {.lr = 1e-3,
                                                  .weight_decay = 0.01,
                                                  .beta1 = 0.9,
                                                  .beta2 = 0.999,
                                                  .eps = 1e-8,
                                                  .stochastic_rounding = true};
static const amp_raw_adamw_options default_options = {.loss_scale = 1};

void amp_raw_adamw_group_init(amp_raw_adamw_group *group, size_t size)
{
    sized_init(group, size, &default_group, sizeof default_group);
}

void amp_raw_adamw_options_init(amp_raw_adamw_options *options, size_t size)
{
    sized_init(options, size, &default_options, sizeof default_options);
}

amp_status check_hyperparameter(const char *call, const char *name, double value, double limit)
{
    if (value >= 0 && value < limit)
        return AMP_OK;
    return FAIL(AMP_ERR_ARGUMENT, "%s: %s is %g; it must be at least 0 and %s", call, name, value,
                limit == 1 ? "below 1" : "finite");
}

static amp_status read_group(amp_raw_adamw_group *ours, const amp_raw_adamw_group *theirs)
{
    *ours = default_group;
    TRY(sized_read(CALL, ours, sizeof *ours, theirs));
    TRY(check_hyperparameter(CALL, "lr", ours->lr, INFINITY));
    TRY(check_hyperparameter(CALL, "weight_decay", ours->weight_decay, INFINITY));
    TRY(check_hyperparameter(CALL, "beta1", ours->beta1, 1));
    TRY(check_hyperparameter(CALL, "beta2", ours->beta2, 1));
    return check_hyperparameter(CALL, "eps", ours->eps, INFINITY);
}

/* One that is absent has no elements. */
static void list_arrays(const amp_raw_adamw_parameter *p, amp_array arrays[ARRAYS])
{
    int64_t scale_count = p->scales ? adamw_block_count(p->count) * AMP_ADAMW_BLOCK_SCALES : 0;
    arrays[WEIGHT] = (amp_array){p->weight, p->weight_dtype, p->count};
    arrays[EXP_AVG] = (amp_array){p->exp_avg, p->scales ? AMP_INT8 : AMP_FLOAT32, p->count};
    arrays[EXP_AVG_SQ] = (amp_array){p->exp_avg_sq, p->scales ? AMP_UINT8 : AMP_FLOAT32, p->count};
    arrays[SCALES] = (amp_array){p->scales, AMP_FLOAT32, scale_count};
    arrays[CORRECTION] = (amp_array){p->correction, AMP_INT8, p->correction ? p->count : 0};
    arrays[GRAD] = (amp_array){p->grad, p->grad_dtype, p->count};
}

static amp_status check_parameter(const amp_raw_adamw_parameter *p, int64_t index,
                                  const amp_array arrays[ARRAYS])
{
    static const char *const names[ARRAYS] = {"the weight", "exp_avg",        "exp_avg_sq",
                                              "scales",     "the correction", "the gradient"};
    char call[48];
    snprintf(call, sizeof call, CALL ": parameter %" PRId64, index);
    TRY(host_array_check_unaligned(call, names[WEIGHT], arrays[WEIGHT]));
    for (int32_t a = WEIGHT + 1; a < ARRAYS; a++)
        TRY(host_array_check(call, names[a], arrays[a]));
    if (!adamw_takes(p->weight_dtype) || !adamw_takes(p->grad_dtype))
        return FAIL(AMP_ERR_DTYPE,
                    "%s: the weight is %s and its gradient %s; each must be float32, bfloat16 or "
                    "float16",
                    call, amp_dtype_name(p->weight_dtype), amp_dtype_name(p->grad_dtype));
    if (p->correction && p->weight_dtype != AMP_BFLOAT16)
        return FAIL(AMP_ERR_DTYPE, "%s: a correction needs a bfloat16 weight, not %s", call,
                    amp_dtype_name(p->weight_dtype));
    if (p->steps < 0 || p->steps == INT64_MAX)
        return FAIL(AMP_ERR_ARGUMENT, "%s: it cannot have taken %" PRId64 " steps", call, p->steps);
    amp_raw_adamw_group group;
    return read_group(&group, p->group);
}

/* `written` has room for all arrays. Gradients that are only read may be shared. */
static amp_status check_parameters(const amp_raw_adamw_parameter *parameters, int64_t count,
                                   bool writes_grads, amp_array *written)
{
    int64_t filled = 0;
    for (int64_t i = 0; i < count; i++) {
        list_arrays(&parameters[i], written + filled);
        TRY(check_parameter(&parameters[i], i, written + filled));
        filled += writes_grads ? ARRAYS : GRAD;
    }
    if (!host_arrays_sort_disjoint(written, filled))
        return FAIL(AMP_ERR_ARGUMENT, CALL ": two of the arrays that it writes overlap");
    return AMP_OK;
}

static amp_buffer buffer_of(amp_array array)
{
    return (amp_buffer){array.data, 0, array.dtype};
}

static amp_status sum_squares(device *host, const amp_raw_adamw_parameter *parameter,
                              amp_buffer sum)
{
    amp_reduce_launch launch = {.size = sizeof launch,
                                .reducer = AMP_REDUCE_SUM_SQUARES,
                                .outer = 1,
                                .length = parameter->count,
                                .inner = 1,
                                .divisor = 1,
                                .dst = sum,
                                .src = {parameter->grad, 0, parameter->grad_dtype}};
    return launch.length > 0 ? DEVICE_CALL(host, reduce, &launch) : AMP_OK;
}

/* The gradients are still scaled. A scaler doubles its scale until they overflow, and so long
 * before that their squares need float64, which is slower. */
static amp_status measure_norm(device *host, const amp_raw_adamw_parameter *parameters,
                               int64_t count, double *norm)
{
    double total = 0;
    for (int64_t i = 0; i < count; i++) {
        float sum = 0;
        TRY(sum_squares(host, &parameters[i], (amp_buffer){&sum, 0, AMP_FLOAT32}));
        double wide = sum;
        if (isinf(sum))
            TRY(sum_squares(host, &parameters[i], (amp_buffer){&wide, 0, AMP_FLOAT64}));
        total += wide;
    }
    *norm = sqrt(total);
    return AMP_OK;
}

static amp_status update(device *host, amp_raw_adamw_parameter *parameter, int64_t index,
                         float grad_factor)
{
    amp_raw_adamw_group group;
    amp_array arrays[ARRAYS];
    TRY(read_group(&group, parameter->group));
    list_arrays(parameter, arrays);
    amp_adamw_launch launch = {.size = sizeof launch,
                               .count = parameter->count,
                               .weight = buffer_of(arrays[WEIGHT]),
                               .grad = buffer_of(arrays[GRAD]),
                               .exp_avg = buffer_of(arrays[EXP_AVG]),
                               .exp_avg_sq = buffer_of(arrays[EXP_AVG_SQ]),
                               .scales = buffer_of(arrays[SCALES]),
                               .correction = buffer_of(arrays[CORRECTION]),
                               .steps = {&parameter->steps, 0, AMP_INT64},
                               .lr = {&group.lr, 0, AMP_FLOAT64},
                               .grad_factor = {&grad_factor, 0, AMP_FLOAT32},
                               .weight_decay = group.weight_decay,
                               .beta1 = group.beta1,
                               .beta2 = group.beta2,
                               .eps = group.eps,
                               .seed = group.rounding_seed,
                               .position = (uint64_t)index,
                               .maximize = group.maximize,
                               .stochastic_rounding = group.stochastic_rounding};
    if (launch.count > 0)
        TRY(DEVICE_CALL(host, adamw, &launch));
    parameter->steps++;
    return AMP_OK;
}

static amp_status step(device *host, amp_raw_adamw_parameter *parameters, int64_t count,
                       const amp_raw_adamw_options *options)
{
    double norm = 0, factor = 1 / options->loss_scale;
    if (options->max_grad_norm > 0 || options->grad_norm || options->overflow)
        TRY(measure_norm(host, parameters, count, &norm));
    norm *= factor;
    if (options->grad_norm)
        *options->grad_norm = norm;
    if (options->overflow && !isfinite(norm))
        return AMP_OK;
    /* As amp_clip_grad_norm(), where a norm of NaN spreads too. */
    if (options->max_grad_norm > 0 && !(norm + 1e-6 <= options->max_grad_norm))
        factor *= options->max_grad_norm / (norm + 1e-6);
    for (int64_t i = 0; i < count; i++)
        TRY(update(host, &parameters[i], i, (float)factor));
    if (options->overflow)
        *options->overflow = false;
    return AMP_OK;
}

static amp_status adamw(amp_raw_adamw_parameter *parameters, int64_t count,
                        const amp_raw_adamw_options *theirs)
{
    amp_raw_adamw_options options = default_options;
    TRY(sized_read(CALL, &options, sizeof options, theirs));
    if (options.overflow)
        *options.overflow = true;
    if (!(options.loss_scale >= 0x1p-126 && options.loss_scale < 0x1p128))
        return FAIL(AMP_ERR_ARGUMENT, CALL ": the loss scale, %g, is no positive, normal float32",
                    options.loss_scale);
    TRY(check_hyperparameter(CALL, "max_grad_norm", options.max_grad_norm, INFINITY));
    if (count < 0)
        return FAIL(AMP_ERR_SHAPE, CALL ": the count of parameters is %" PRId64, count);
    if (count > 0)
        TRY(require_pointer(parameters, CALL, "the list of parameters"));
    device *host = device_host();
    amp_array *written = host ? memory_new((size_t)count, ARRAYS * sizeof *written) : NULL;
    if (!written)
        return AMP_ERR_MEMORY;
    bool writes_grads = options.loss_scale != 1 || options.max_grad_norm > 0;
    amp_status status = check_parameters(parameters, count, writes_grads, written);
    free(written);
    return status == AMP_OK ? step(host, parameters, count, &options) : status;
}

amp_status amp_raw_adamw(amp_raw_adamw_parameter *parameters, int64_t count,
                         const amp_raw_adamw_options *options)
{
    amp_status before = error_stuck();
    return error_without_sticking(before, adamw(parameters, count, options));
}
