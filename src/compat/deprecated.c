#include "base/warning.h"

#include <ampkit/deprecated.h>

#include <stdatomic.h>

#define WARN_ONCE(replacement)                                                                     \
    do {                                                                                           \
        static atomic_flag warned = ATOMIC_FLAG_INIT;                                              \
        if (!atomic_flag_test_and_set(&warned))                                                    \
            warning_emit(AMP_WARNING_DEPRECATED, "%s is deprecated; use %s", __func__,             \
                         replacement);                                                             \
    } while (0)

static amp_status begin_region(const char *device_type, bool enabled, amp_dtype dtype,
                               bool cache_enabled)
{
    amp_autocast_options options;
    amp_autocast_options_init(&options, sizeof options);
    options.enabled = enabled;
    options.dtype = dtype;
    options.cache_enabled = cache_enabled ? AMP_ON : AMP_OFF;
    return amp_autocast_begin_with(device_type, &options);
}

amp_status amp_cuda_autocast_begin(bool enabled, amp_dtype dtype, bool cache_enabled)
{
    WARN_ONCE("amp_autocast_begin_with(\"cuda\", options)");
    return begin_region("cuda", enabled, dtype == AMP_DTYPE_DEFAULT ? AMP_FLOAT16 : dtype,
                        cache_enabled);
}

amp_status amp_cpu_autocast_begin(bool enabled, amp_dtype dtype, bool cache_enabled)
{
    WARN_ONCE("amp_autocast_begin_with(\"cpu\", options)");
    return begin_region("cpu", enabled, dtype == AMP_DTYPE_DEFAULT ? AMP_BFLOAT16 : dtype,
                        cache_enabled);
}

amp_scaler *amp_cuda_scaler_new(const amp_scaler_options *options)
{
    WARN_ONCE("amp_scaler_new(\"cuda\", options)");
    return amp_scaler_new("cuda", options);
}

amp_scaler *amp_cpu_scaler_new(const amp_scaler_options *options)
{
    WARN_ONCE("amp_scaler_new(\"cpu\", options)");
    return amp_scaler_new("cpu", options);
}

amp_status amp_cuda_custom_fwd(amp_function *function, amp_dtype cast_inputs)
{
    WARN_ONCE("amp_custom_fwd(function, \"cuda\", cast_inputs)");
    return amp_custom_fwd(function, "cuda", cast_inputs);
}

amp_status amp_cuda_custom_bwd(amp_function *function)
{
    WARN_ONCE("amp_custom_bwd(function, \"cuda\")");
    return amp_custom_bwd(function, "cuda");
}

amp_dtype amp_get_autocast_gpu_dtype(void)
{
    WARN_ONCE("amp_get_autocast_dtype(\"cuda\")");
    return amp_get_autocast_dtype("cuda");
}

amp_status amp_set_autocast_gpu_dtype(amp_dtype dtype)
{
    WARN_ONCE("amp_set_autocast_dtype(\"cuda\", dtype)");
    return amp_set_autocast_dtype("cuda", dtype);
}

amp_dtype amp_get_autocast_cpu_dtype(void)
{
    WARN_ONCE("amp_get_autocast_dtype(\"cpu\")");
    return amp_get_autocast_dtype("cpu");
}

amp_status amp_set_autocast_cpu_dtype(amp_dtype dtype)
{
    WARN_ONCE("amp_set_autocast_dtype(\"cpu\", dtype)");
    return amp_set_autocast_dtype("cpu", dtype);
}

bool amp_is_autocast_cpu_enabled(void)
{
    WARN_ONCE("amp_is_autocast_enabled(\"cpu\")");
    return amp_is_autocast_enabled("cpu");
}

amp_status amp_set_autocast_cpu_enabled(bool enabled)
{
    WARN_ONCE("amp_set_autocast_enabled(\"cpu\", enabled)");
    return amp_set_autocast_enabled("cpu", enabled);
}
