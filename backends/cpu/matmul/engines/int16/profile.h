/* An operand's profile: at each place along K, the sum of its lines' squares. */
#ifndef AMPKIT_CPU_MATMUL_INT16_PROFILE_H
#define AMPKIT_CPU_MATMUL_INT16_PROFILE_H

#include "cpu/matmul/engines/int16/balance.h"

#define profile_lines SIMD_NAME(matmul_profile_lines)

/* For lines of up to MAX_SLAB_DEPTH. The order of the sums does not depend on the threads. */
void profile_lines(float *squares, const amp_matrix *lines, amp_dtype rounding,
                   float parts[PROFILE_PARTS][MAX_SLAB_DEPTH], int32_t threads);

#endif
