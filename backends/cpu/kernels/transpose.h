/* Copies in which the source and the destination run along different dimensions. */
#ifndef AMPKIT_CPU_KERNELS_TRANSPOSE_H
#define AMPKIT_CPU_KERNELS_TRANSPOSE_H

#include "cpu/kernels/kernels.h"

#define copy_transposed SIMD_NAME(copy_transposed)

/* False, with nothing done, if the copy is not of that kind. */
bool copy_transposed(const amp_copy_launch *launch);

#endif
