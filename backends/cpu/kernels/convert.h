/* The one conversion between element types. */
#ifndef AMPKIT_CPU_KERNELS_CONVERT_H
#define AMPKIT_CPU_KERNELS_CONVERT_H

#include "cpu/kernels/kernels.h"

#define convert_dense SIMD_NAME(convert_dense)
#define load_floats SIMD_NAME(load_floats)

/* Kernels convert this many elements at a time, which stay in the first-level cache. */
enum { BLOCK_ELEMENTS = 1024 };

void convert_dense(void *dst, amp_dtype dst_dtype, const void *src, amp_dtype src_dtype,
                   int64_t count);

/* Gives `count` elements as floats that whole vectors can read: `src` itself if it is
 * already so, else `block`, with the last vector filled up with `padding`. */
const float *load_floats(float *block, const void *src, amp_dtype dtype, int64_t count,
                         float padding);

#endif
