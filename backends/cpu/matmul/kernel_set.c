#include "cpu/matmul/kernel_set.h"

#include "cpu/isa.h"

const matmul_kernel_set *matmul_current_kernels(void)
{
    return ISA_PICK(matmul_kernels);
}
