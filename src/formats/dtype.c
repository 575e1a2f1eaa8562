#include "formats/dtype.h"

#include "base/error.h"
#include "base/integer.h"

#include <math.h>

const char *amp_dtype_name(amp_dtype dtype)
{
    return dtype_traits_of(dtype)->name;
}

size_t amp_dtype_size(amp_dtype dtype)
{
    const dtype_traits *traits = dtype_traits_of(dtype);
    return (size_t)(traits->bits * traits->lanes) / 8;
}

bool amp_dtype_is_floating(amp_dtype dtype)
{
    return dtype_kind_of(dtype) == KIND_FLOATING;
}

amp_status amp_dtype_get_limits(amp_dtype dtype, amp_dtype_limits *limits)
{
    TRY(dtype_check("dtype_get_limits", dtype));
    TRY(require_pointer(limits, "dtype_get_limits", "the result"));
    const dtype_traits *traits = dtype_traits_of(dtype);
    *limits = (amp_dtype_limits){traits->bits, traits->lowest, traits->max, traits->min_normal,
                                 traits->min_normal > 0 ? ldexp(1, -traits->fraction_bits) : 0};
    return AMP_OK;
}

void dtype_convert(void *dst, amp_dtype dst_dtype, const void *src, amp_dtype src_dtype,
                   int64_t count)
{
    enum { BLOCK = 256 };
    const dtype_traits *to = dtype_traits_of(dst_dtype), *from = dtype_traits_of(src_dtype);
    union {
        double reals[BLOCK];
        int64_t integers[BLOCK];
    } wide;
    for (int64_t done = 0; done < count; done += BLOCK) {
        int64_t length = min_int(BLOCK, count - done);
        const char *read = (const char *)src + done / 8 * from->bits;
        char *written = (char *)dst + done / 8 * to->bits;
        if (from->to_int64 && to->from_int64) {
            from->to_int64(wide.integers, read, length);
            to->from_int64(written, wide.integers, length);
        } else {
            from->to_float64(wide.reals, read, length);
            to->from_float64(written, wide.reals, length);
        }
    }
}

bool dtype_is_low(amp_dtype dtype)
{
    return amp_dtype_is_floating(dtype) && amp_dtype_size(dtype) == sizeof(uint16_t);
}

static amp_dtype promote_integers(const dtype_traits *a, const dtype_traits *b)
{
    amp_dtype narrowest = AMP_INT64;
    for (int32_t dtype = 0; dtype < dtype_count; dtype++) {
        const dtype_traits *each = &dtype_table[dtype];
        if (each->kind == KIND_INTEGER && each->bits < dtype_table[narrowest].bits &&
            each->lowest <= fmin(a->lowest, b->lowest) && each->max >= fmax(a->max, b->max))
            narrowest = (amp_dtype)dtype;
    }
    return narrowest;
}

amp_dtype dtype_promote(amp_dtype a, amp_dtype b)
{
    if (dtype_kind_of(a) != dtype_kind_of(b))
        return dtype_kind_of(a) > dtype_kind_of(b) ? a : b;
    if (a != b && dtype_is_integer(a))
        return promote_integers(dtype_traits_of(a), dtype_traits_of(b));
    if (a != b && amp_dtype_is_floating(a) && amp_dtype_size(a) == amp_dtype_size(b))
        return AMP_FLOAT32;
    return amp_dtype_size(a) >= amp_dtype_size(b) ? a : b;
}

amp_dtype dtype_compute(amp_dtype dtype)
{
    if (!amp_dtype_is_floating(dtype))
        return AMP_INT64;
    return dtype == AMP_FLOAT64 ? AMP_FLOAT64 : AMP_FLOAT32;
}

amp_status dtype_check(const char *call, amp_dtype dtype)
{
    if (amp_dtype_size(dtype) == 0)
        return FAIL(AMP_ERR_DTYPE, "%s: %d is not an element type", call, (int)dtype);
    return AMP_OK;
}

amp_status dtype_check_float8(const char *call, amp_dtype dtype)
{
    if (!dtype_is_float8(dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: the target must be a float8 type, not %s", call,
                    amp_dtype_name(dtype));
    return AMP_OK;
}

amp_status dtype_check_trainable(const char *call, amp_dtype dtype)
{
    if (!amp_dtype_is_floating(dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: only floating-point tensors have gradients, not %s", call,
                    amp_dtype_name(dtype));
    if (dtype_is_storage_only(dtype))
        return FAIL(AMP_ERR_DTYPE,
                    "%s: a %s tensor cannot be trained; keep it wider, and convert the model's "
                    "linear layers to float8 instead",
                    call, amp_dtype_name(dtype));
    return AMP_OK;
}
