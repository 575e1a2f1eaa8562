#include "base/error.h"
#include "device/float8.h"
#include "formats/dtype.h"
#include "raw/host_array.h"

#include <ampkit/float8.h>

#include <inttypes.h>

static const int64_t dense = 1;

static amp_strided operand_of(amp_array array)
{
    return (amp_strided){{array.data, 0, array.dtype}, &dense};
}

static amp_status check_arrays(const char *call, amp_array dst, amp_array src)
{
    TRY(host_array_check(call, "dst", dst));
    TRY(host_array_check(call, "src", src));
    if (host_arrays_overlap(dst, src))
        return FAIL(AMP_ERR_ARGUMENT, "%s: dst and src overlap", call);
    return device_host() ? AMP_OK : AMP_ERR_MEMORY;
}

/* A back end's copy goes element by element, which packed values cannot. */
static amp_status cast_packed(amp_array dst, amp_array src)
{
    int64_t count = dst.count;
    int32_t dst_lanes = dtype_traits_of(dst.dtype)->lanes,
            src_lanes = dtype_traits_of(src.dtype)->lanes;
    TRY(dtype_check("raw_cast", dst.dtype));
    TRY(dtype_check("raw_cast", src.dtype));
    if (count % dst_lanes != 0 || count % src_lanes != 0)
        return FAIL(AMP_ERR_SHAPE, "raw_cast: %" PRId64 " values do not fill whole bytes of %s",
                    count, amp_dtype_name(dst_lanes > 1 ? dst.dtype : src.dtype));
    dst.count /= dst_lanes;
    src.count /= src_lanes;
    TRY(check_arrays("raw_cast", dst, src));
    dtype_convert(dst.data, dst.dtype, src.data, src.dtype, count);
    return AMP_OK;
}

static amp_status cast(amp_array dst, amp_array src)
{
    if (dtype_is_packed(dst.dtype) || dtype_is_packed(src.dtype))
        return cast_packed(dst, src);
    TRY(check_arrays("raw_cast", dst, src));
    amp_copy_launch launch = {.size = sizeof launch,
                              .shape = &dst.count,
                              .ndim = 1,
                              .dst = operand_of(dst),
                              .src = operand_of(src)};
    return dst.count > 0 ? DEVICE_CALL(device_host(), copy, &launch) : AMP_OK;
}

amp_status amp_raw_cast(void *dst, amp_dtype dst_dtype, const void *src, amp_dtype src_dtype,
                        int64_t count)
{
    amp_status before = error_stuck();
    return error_without_sticking(before, cast((amp_array){dst, dst_dtype, count},
                                               (amp_array){(void *)src, src_dtype, count}));
}

static amp_status float8_cast(amp_array dst, amp_array src, bool saturate)
{
    const char *call = "raw_float8_cast";
    TRY(dtype_check_float8(call, dst.dtype));
    TRY(check_arrays(call, dst, src));
    return device_float8_cast(device_host(), operand_of(dst).buffer, operand_of(src).buffer,
                              dst.count, saturate);
}

amp_status amp_raw_float8_cast(void *dst, amp_dtype dst_dtype, const void *src, amp_dtype src_dtype,
                               int64_t count, bool saturate)
{
    amp_status before = error_stuck();
    return error_without_sticking(before, float8_cast((amp_array){dst, dst_dtype, count},
                                                      (amp_array){(void *)src, src_dtype, count},
                                                      saturate));
}
