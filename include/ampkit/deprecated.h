/* PyTorch's old per-device names, for ported code. ampkit.h does not include this header.
 *
 * Each calls its replacement, and has its ownership and errors. Each also gives an
 * AMP_WARNING_DEPRECATED the first time that the process uses it.
 */
#ifndef AMPKIT_DEPRECATED_H
#define AMPKIT_DEPRECATED_H

#include <ampkit/autocast.h>
#include <ampkit/function.h>
#include <ampkit/scaler.h>

#if defined(__GNUC__)
#define AMP_DEPRECATED(replacement) AMP_API __attribute__((deprecated("use " replacement)))
#else
#define AMP_DEPRECATED(replacement) AMP_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* AMP_DTYPE_DEFAULT means float16 and bfloat16 here, whatever an outer region has. */
AMP_DEPRECATED("amp_autocast_begin_with(\"cuda\", options)")
amp_status amp_cuda_autocast_begin(bool enabled, amp_dtype dtype, bool cache_enabled);
AMP_DEPRECATED("amp_autocast_begin_with(\"cpu\", options)")
amp_status amp_cpu_autocast_begin(bool enabled, amp_dtype dtype, bool cache_enabled);

AMP_DEPRECATED("amp_scaler_new(\"cuda\", options)")
amp_scaler *amp_cuda_scaler_new(const amp_scaler_options *options);
AMP_DEPRECATED("amp_scaler_new(\"cpu\", options)")
amp_scaler *amp_cpu_scaler_new(const amp_scaler_options *options);

AMP_DEPRECATED("amp_custom_fwd(function, \"cuda\", cast_inputs)")
amp_status amp_cuda_custom_fwd(amp_function *function, amp_dtype cast_inputs);
AMP_DEPRECATED("amp_custom_bwd(function, \"cuda\")")
amp_status amp_cuda_custom_bwd(amp_function *function);

AMP_DEPRECATED("amp_get_autocast_dtype(\"cuda\")")
amp_dtype amp_get_autocast_gpu_dtype(void);
AMP_DEPRECATED("amp_set_autocast_dtype(\"cuda\", dtype)")
amp_status amp_set_autocast_gpu_dtype(amp_dtype dtype);

AMP_DEPRECATED("amp_get_autocast_dtype(\"cpu\")")
amp_dtype amp_get_autocast_cpu_dtype(void);
AMP_DEPRECATED("amp_set_autocast_dtype(\"cpu\", dtype)")
amp_status amp_set_autocast_cpu_dtype(amp_dtype dtype);

AMP_DEPRECATED("amp_is_autocast_enabled(\"cpu\")")
bool amp_is_autocast_cpu_enabled(void);
AMP_DEPRECATED("amp_set_autocast_enabled(\"cpu\", enabled)")
amp_status amp_set_autocast_cpu_enabled(bool enabled);

#ifdef __cplusplus
}
#endif

#endif
