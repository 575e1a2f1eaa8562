#include "base/error.h"
#include "device/device.h"
#include "raw/host_array.h"

static amp_status cast(amp_array dst, amp_array src)
{
    TRY(host_array_check("raw_cast", "dst", dst));
    TRY(host_array_check("raw_cast", "src", src));
    if (host_arrays_overlap(dst, src))
        return FAIL(AMP_ERR_ARGUMENT, "raw_cast: dst and src overlap");
    device *host = device_host();
    if (!host || dst.count == 0)
        return host ? AMP_OK : AMP_ERR_MEMORY;
    static const int64_t dense = 1;
    amp_copy_launch launch = {.size = sizeof launch,
                              .shape = &dst.count,
                              .ndim = 1,
                              .dst = {{dst.data, 0, dst.dtype}, &dense},
                              .src = {{src.data, 0, src.dtype}, &dense}};
    return DEVICE_CALL(host, copy, &launch);
}

amp_status amp_raw_cast(void *dst, amp_dtype dst_dtype, const void *src, amp_dtype src_dtype,
                        int64_t count)
{
    amp_status before = error_stuck();
    return error_without_sticking(before, cast((amp_array){dst, dst_dtype, count},
                                               (amp_array){(void *)src, src_dtype, count}));
}
