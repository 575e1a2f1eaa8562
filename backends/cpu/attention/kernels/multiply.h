/* Attention's inner matmuls, on grids that fit in the first two levels of cache. */
#ifndef AMPKIT_CPU_ATTENTION_MULTIPLY_H
#define AMPKIT_CPU_ATTENTION_MULTIPLY_H

#include "cpu/attention/kernels/prefetch.h"

#define pack_k_across SIMD_NAME(attention_pack_k_across)
#define pack_k_down SIMD_NAME(attention_pack_k_down)
#define set_matmul SIMD_NAME(attention_set_matmul)
#define add_matmul SIMD_NAME(attention_add_matmul)

/* An operand as the microkernel reads it: in 32-bit words, each of which is one fp32 element or a
 * pair of bfloat16 that are neighbours along K. `i` counts the rows of a, or the columns of b. */
typedef struct packed {
    const float *data;
    int64_t i_stride, k_stride;
    bool bf16_pairs;
} packed;

/* `k` must be even. */
static inline packed packed_from(packed whole, int64_t i, int64_t k)
{
    whole.data += i * whole.i_stride + (whole.bf16_pairs ? k / 2 : k) * whole.k_stride;
    return whole;
}

/* Make an operand of src [rows, cols], whose K runs across each row or down each column. Only the
 * second can be b. Pairs are written to `room`, which may be `src`; fp32 is read in place. */
packed pack_k_across(bool bf16_pairs, grid room, grid src, int64_t rows, int64_t cols);
packed pack_k_down(bool bf16_pairs, grid room, grid src, int64_t rows, int64_t cols);

/* c [m, n] and a [m, k] and b [k, n]. Whole vectors of c's and b's rows are used. */
typedef struct extent {
    int64_t m, n, k;
} extent;

/* c = scale * a b */
void set_matmul(prefetcher *ahead, grid c, packed a, packed b, extent size, float scale);

/* c = decay * c + a b, where `decay` has a factor for each row or is NULL. */
void add_matmul(prefetcher *ahead, grid c, packed a, packed b, extent size, const float *decay);

#endif
