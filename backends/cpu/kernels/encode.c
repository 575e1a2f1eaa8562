#include "cpu/kernels/encode.h"

#include "cpu/kernels/convert.h"
#include "cpu/simd/float8.h"

#include <string.h>

enum { GROUP = FLOAT8_VECTORS * VF_LANES, PREFETCH_BYTES = 4096 };

typedef enum scaling { UNSCALED, ONE_SCALE, SCALE_FOR_EACH } scaling;

/* `from` and `kind` are constants, so that the loop tests neither. */
__attribute__((always_inline)) static inline void encode_as(amp_dtype from, scaling kind,
                                                            uint8_t *dst, const void *src,
                                                            int64_t count, const encoding *how)
{
    const float8_encoder encoder = float8_encoder_for(how->to);
    const float *scales = how->scales;
    vf scale = vf_splat(kind == ONE_SCALE ? *scales : 1);
    const char *ahead = (const char *)src + max_int(PREFETCH_BYTES, how->cached_bytes);
    for (int64_t first = 0; first < count; first += GROUP) {
        vf group[FLOAT8_VECTORS];
        for (int64_t byte = 0; byte < GROUP * float_bytes(from); byte += 64)
            __builtin_prefetch(ahead + first * float_bytes(from) + byte);
#pragma GCC unroll 4
        for (int64_t v = 0; v < FLOAT8_VECTORS; v++) {
            int64_t i = first + v * VF_LANES;
            group[v] = load_vector(src, from, i);
            if (kind != UNSCALED)
                group[v] = vf_mul(group[v], kind == ONE_SCALE ? scale : vf_load(scales + i));
        }
        vf_store_float8(dst + first, group, &encoder);
    }
}

__attribute__((always_inline)) static inline void
encode_from(amp_dtype from, uint8_t *dst, const void *src, int64_t count, const encoding *how)
{
    if (!how->scales)
        encode_as(from, UNSCALED, dst, src, count, how);
    else if (how->scale_for_each)
        encode_as(from, SCALE_FOR_EACH, dst, src, count, how);
    else
        encode_as(from, ONE_SCALE, dst, src, count, how);
}

static void encode_groups(uint8_t *dst, const void *src, int64_t count, const encoding *how)
{
#define ENCODE_IF_FROM(dtype)                                                                      \
    if (how->from == (dtype))                                                                      \
        encode_from(dtype, dst, src, count, how);
    EACH_FLOAT8_SOURCE_DTYPE(ENCODE_IF_FROM)
#undef ENCODE_IF_FROM
}

void encode_float8(uint8_t *dst, const void *src, int64_t count, const encoding *how)
{
    int64_t rest = count % GROUP, whole = count - rest, bytes = float_bytes(how->from);
    if (whole > 0)
        encode_groups(dst, src, whole, how);
    if (rest == 0)
        return;
    float values[GROUP] = {0}, scales[GROUP] = {0};
    uint8_t codes[GROUP];
    encoding padded = *how;
    if (how->scale_for_each)
        padded.scales = memcpy(scales, how->scales + whole, rest * sizeof *scales);
    memcpy(values, (const char *)src + whole * bytes, rest * bytes);
    encode_groups(codes, values, GROUP, &padded);
    memcpy(dst + whole, codes, rest);
}

static void cast_task(void *context, int64_t task, int32_t worker)
{
    (void)worker;
    const amp_float8_cast_launch *launch = context;
    int64_t first = task * TASK_ELEMENTS;
    encoding how = {float8_format_with(launch->y.dtype, launch->saturate), .from = launch->x.dtype};
    encode_float8((uint8_t *)cpu_address(launch->y) + first,
                  cpu_address(launch->x) + first * float_bytes(how.from),
                  min_int(TASK_ELEMENTS, launch->count - first), &how);
}

amp_status cpu_float8_cast(amp_backend_device device, const amp_float8_cast_launch *launch)
{
    (void)device;
    parallel_for(ceil_div(launch->count, TASK_ELEMENTS), amp_get_num_threads(), cast_task,
                 (void *)launch);
    return AMP_OK;
}
