#include "cpu/matmul/kernel_set.h"

#include "cpu/isa.h"

const matmul_kernel_set *matmul_current_kernels(void)
{
#if defined(__x86_64__)
    if (isa_current() >= ISA_AVX512)
        return &matmul_kernels_avx512;
#endif
    return ISA_PICK(matmul_kernels);
}
