/* Reading any operand as fp32. */
#ifndef AMPKIT_CPU_MATMUL_UPCAST_H
#define AMPKIT_CPU_MATMUL_UPCAST_H

#include "cpu/matmul/kernels/blocking.h"
#include "cpu/simd/float8.h"

#include <string.h>

/* How elements are stored, and what they are rounded to. Both should be constants. */
typedef struct reader {
    amp_dtype stored, rounded;
} reader;

/* Calls `function` with a constant reader in front of its arguments, so that each type gets loops
 * of its own. `rounding` applies to float32, and may be AMP_DTYPE_DEFAULT. */
#if defined(AMPKIT_SANITIZED) /* which takes minutes to instrument so many loops */
#define WITH_READER(dtype, rounding, function, ...)                                                \
    function(reader_of(dtype, rounding), __VA_ARGS__)
#define UPCAST_INLINE __attribute__((noinline, unused))

static inline reader reader_of(amp_dtype dtype, amp_dtype rounding)
{
    return (reader){dtype, dtype == AMP_FLOAT32 ? rounding : dtype};
}
#else
#define WITH_READER(dtype, rounding, function, ...)                                                \
    do {                                                                                           \
        if ((dtype) == AMP_BFLOAT16)                                                               \
            function((reader){AMP_BFLOAT16, AMP_BFLOAT16}, __VA_ARGS__);                           \
        else if ((dtype) == AMP_FLOAT16)                                                           \
            function((reader){AMP_FLOAT16, AMP_FLOAT16}, __VA_ARGS__);                             \
        else if ((dtype) != AMP_FLOAT32)                                                           \
            function((reader){AMP_FLOAT8_E4M3FN, (dtype)}, __VA_ARGS__);                           \
        else if ((rounding) == AMP_BFLOAT16)                                                       \
            function((reader){AMP_FLOAT32, AMP_BFLOAT16}, __VA_ARGS__);                            \
        else if ((rounding) == AMP_FLOAT16)                                                        \
            function((reader){AMP_FLOAT32, AMP_FLOAT16}, __VA_ARGS__);                             \
        else                                                                                       \
            function((reader){AMP_FLOAT32, AMP_FLOAT32}, __VA_ARGS__);                             \
    } while (0)
#define UPCAST_INLINE ALWAYS_INLINE
#endif

/* A prefetch may name any address, which pointer arithmetic may not. */
static ALWAYS_INLINE void prefetch(const char *near, int64_t offset)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)((uintptr_t)near + offset), 0, 2);
}

/* A block's rows lie too far apart for the hardware to see the next one coming. */
enum { PREFETCH_ROWS = 16 };

/* Returns `*run`, and moves it on. It stays one register, where GCC would keep an address for each
 * run and spill them. */
static ALWAYS_INLINE const char *next_run(uintptr_t *run, int64_t step)
{
    const char *now = (const char *)*run; // NOLINT(performance-no-int-to-ptr)
    prefetch(now, PREFETCH_ROWS * step);
    *run += step;
    __asm__("" : "+r"(*run));
    return now;
}

/* Elements of `bytes` each, side by side and then zeros. It is kept out of the loops, for their
 * size. */
#define gather_elements SIMD_NAME(matmul_gather_elements)
vf gather_elements(const char *src, int64_t step, int64_t count, int64_t bytes);

#define UPCAST_FLOAT8(dtype)                                                                       \
    if (from.rounded == (dtype))                                                                   \
        return vf_load_float8((const uint8_t *)src, dtype);

static UPCAST_INLINE vf upcast_vector(reader from, const char *src)
{
    if (from.stored == AMP_BFLOAT16)
        return vf_load_bf16((const uint16_t *)src);
    if (from.stored == AMP_FLOAT16)
        return vf_load_f16((const uint16_t *)src);
    if (from.stored != AMP_FLOAT32) { /* the float8 types share loops, and `rounded` says which */
        EACH_FLOAT8_DTYPE(UPCAST_FLOAT8)
        return vf_splat(0);
    }
    vf values = vf_load((const float *)src);
    if (from.rounded == AMP_BFLOAT16)
        return vf_round_bf16(values);
    return from.rounded == AMP_FLOAT16 ? vf_round_f16(values) : values;
}

/* `count` elements that are `step` bytes apart, and zeros in the other lanes. */
static UPCAST_INLINE vf upcast_some(reader from, const char *src, int64_t step, int64_t count)
{
    int64_t bytes = float_bytes(from.stored);
    vf stored = step == bytes && count < VF_LANES ? vf_load_bytes(src, count * bytes)
                                                  : gather_elements(src, step, count, bytes);
    return upcast_vector(from, (const char *)&stored);
}

#endif
