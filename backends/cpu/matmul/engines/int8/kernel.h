/* What differs among the instructions that multiply int8. x86/ and arm/ have the kernels. */
#ifndef AMPKIT_CPU_MATMUL_INT8_KERNEL_H
#define AMPKIT_CPU_MATMUL_INT8_KERNEL_H

#include "cpu/matmul/engines/int8/panel.h"
#include "cpu/matmul/kernels/microkernel.h"

#define int8_kernel_in_use SIMD_NAME(matmul_int8_kernel_in_use)

typedef struct int8_kernel {
    bool is_a_unsigned; /* a's codes are stored plus 128 */
    bool sums_in_int16; /* so the codes must be smaller */
    /* Optional: what a panel needs once it has its `count` words. */
    void (*finish_a)(int8_panel *panel, int64_t count);
    void (*finish_b)(int8_panel *panel, int64_t count);
    void (*multiply)(const matmul_tile *tile);
} int8_kernel;

/* NULL if the instruction set has none. */
const int8_kernel *int8_kernel_in_use(void);

/* The scales and the excess of a vector of lines, or of one line in every lane. */
typedef struct line_terms {
    vf scales, excess;
} line_terms;

static ALWAYS_INLINE line_terms terms_of_row(const int8_panel *a, int64_t line)
{
    return (line_terms){vf_splat(a->scales[line]), vf_splat(a->excess[line])};
}

static ALWAYS_INLINE line_terms terms_of_cols(const int8_panel *b, int64_t first)
{
    return (line_terms){vf_load(b->scales + first), vf_load(b->excess + first)};
}

/* Adds a vector of the codes' sums, which starts at (row, col), to the tile's. The scales come in
 * turn, since their product alone could underflow. */
static ALWAYS_INLINE void add_code_sums(const kernel_target *target, int64_t row, int64_t col,
                                        vf sums, line_terms of_row, line_terms of_cols)
{
    vf net = vf_sub(vf_sub(sums, of_row.excess), of_cols.excess);
    vf_store(target->sums + row * TILE_COLS + col,
             vf_mul_add(vf_mul(net, of_row.scales), of_cols.scales,
                        kernel_sum_before(target, row, col)));
}

#endif
