/* The vector cast to float8, under plain casts and dynamic ones. */
#ifndef AMPKIT_CPU_KERNELS_ENCODE_H
#define AMPKIT_CPU_KERNELS_ENCODE_H

#include "cpu/kernels/kernels.h"

#define encode_float8 SIMD_NAME(encode_float8)

typedef struct encoding {
    float8_format to;
    amp_dtype from;      /* one that dtype_can_cast_to_float8() accepts */
    const float *scales; /* optional: each element is first multiplied by its own, or by the one */
    bool scale_for_each;
    int64_t cached_bytes; /* how much of the source the caller has just read */
} encoding;

void encode_float8(uint8_t *dst, const void *src, int64_t count, const encoding *how);

#endif
