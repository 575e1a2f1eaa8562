/* What the driver needs from the kernels of one instruction set. */
#ifndef AMPKIT_CPU_MATMUL_KERNEL_SET_H
#define AMPKIT_CPU_MATMUL_KERNEL_SET_H

#include "cpu/matmul/product.h"

typedef enum matmul_method {
    METHOD_EXACT, /* packed fp32 panels */
    METHOD_DOTS,  /* fp32 dot products, for a result too thin to fill a tile */
    METHOD_FAST,  /* packed int16 panels, under the guard */
    METHOD_FLOAT64
} matmul_method;

typedef struct matmul_kernel_set {
    int64_t tile_rows, tile_cols; /* the sums that a microkernel holds in registers */
    bool has_fast;
    /* Enough for any product of up to these sizes. A multiple of 64. */
    int64_t (*scratch_bytes)(matmul_method method, int64_t rows, int64_t cols);
    /* Computes one product on this thread. Returns the multiply-adds that the guard refused. */
    int64_t (*multiply)(matmul_method method, const matmul_product *product, void *scratch);
    /* Rounds floats to the values of a 16-bit type. */
    void (*round)(float *values, int64_t count, amp_dtype precision);
} matmul_kernel_set;

extern const matmul_kernel_set matmul_kernels_scalar, matmul_kernels_neon, matmul_kernels_avx2,
    matmul_kernels_avx512;

/* Those of isa_current(). */
const matmul_kernel_set *matmul_current_kernels(void);

#endif
