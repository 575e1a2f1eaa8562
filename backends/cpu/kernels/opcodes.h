/* One instruction of a pointwise program, on a block of values. */
#ifndef AMPKIT_CPU_KERNELS_OPCODES_H
#define AMPKIT_CPU_KERNELS_OPCODES_H

#include "cpu/kernels/kernels.h"

#define run_opcode SIMD_NAME(run_opcode)

enum { VECTORS_AT_ONCE = 4, UNIFORM_FLOATS = VECTORS_AT_ONCE * VF_LANES };

/* Element i is data[i & mask]. A value that is the same everywhere has a mask of 0, and
 * is there just once, or in float32 UNIFORM_FLOATS times. */
typedef struct block_value {
    const void *data;
    int64_t mask;
} block_value;

/* For any opcode but CONSTANT and INDEX. In float32, `count` is rounded up to whole vectors. */
void run_opcode(amp_opcode opcode, amp_dtype compute, void *dst, block_value a, block_value b,
                block_value c, int64_t count);

#endif
