/* What every kernel that is compiled per instruction set starts from. */
#ifndef AMPKIT_CPU_MATMUL_BLOCKING_H
#define AMPKIT_CPU_MATMUL_BLOCKING_H

#include "cpu/matmul/arena.h"
#include "cpu/matmul/matrix.h"
#include "cpu/simd/simd.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

#endif
