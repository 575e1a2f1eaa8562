/* An operand's profile: at each K index, the sum of its lines' squares. */
#ifndef AMPKIT_CPU_MATMUL_PROFILE_H
#define AMPKIT_CPU_MATMUL_PROFILE_H

#include "cpu/matmul/engine.h"
#include "cpu/matmul/kernels/blocking.h"

#include <float.h>

#define profile_slab SIMD_NAME(matmul_profile_slab)

enum { PROFILE_PARTS = 16, MAX_SLAB_K = MAX_SLAB_BLOCKS * MAX_BLOCK_K };

typedef struct operand_profile {
    _Alignas(CACHE_LINE) float squares[MAX_SLAB_K];
    float parts[PROFILE_PARTS][MAX_SLAB_K];
} operand_profile;

/* The scratch memory of an engine's `prepare`. */
typedef struct slab_profiles {
    operand_profile a, b;
} slab_profiles;

/* Over all the blocks that are packed with `first`: the profile of `b` and, if `with_a`, that of
 * the band of `a`. The order of the sums does not depend on the threads. */
void profile_slab(slab_profiles *profiles, const matmul_block *first, bool with_a, int32_t threads);

/* False if an element is not finite, or so large that the sum is not. */
static inline bool profile_is_finite(const float *squares, int64_t k_size)
{
    int64_t count = 0;
    for (int64_t k = 0; k < k_size; k++)
        count += squares[k] <= FLT_MAX;
    return count == k_size;
}

#endif
