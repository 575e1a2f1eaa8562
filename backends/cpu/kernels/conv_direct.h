/* Convolution in fp32 with no patches. Where each input is read by several taps, gathering and
 * packing it for each would take a quarter of the time. */
#ifndef AMPKIT_CPU_KERNELS_CONV_DIRECT_H
#define AMPKIT_CPU_KERNELS_CONV_DIRECT_H

#include "cpu/kernels/patches.h"

#define conv_direct SIMD_NAME(conv_direct)

/* One box of one group. */
typedef struct direct_problem {
    const patch_source *x, *y;
    const pixel_box *box;
    amp_matmul_operand filter; /* [patch length, y's channels] */
    amp_buffer bias;           /* optional */
} direct_problem;

/* AMP_ERR_UNSUPPORTED, with nothing done or recorded, where a matmul is the faster. */
amp_status conv_direct(const direct_problem *problem);

#endif
