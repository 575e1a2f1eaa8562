/* The table of engines. A matmul goes to the first that accepts it. */
#include "cpu/matmul/engines/fp32/fp32.h"
#include "cpu/matmul/kernels/store.h"
#include "cpu/onednn/onednn.h"

extern const matmul_engine SIMD_NAME(int8_engine), SIMD_NAME(bf16_engine), SIMD_NAME(int16_engine),
    SIMD_NAME(float64_engine), SIMD_NAME(tiny_engine), SIMD_NAME(thin_engine),
    SIMD_NAME(skinny_engine);

static const matmul_engine *const engines[] = {&onednn_engine,
#if VF_LANES > 1
                                               &SIMD_NAME(int8_engine),
#endif
#if defined(SIMD_AVX512)
                                               &SIMD_NAME(bf16_engine),
#endif
#if defined(SIMD_HAS_INTEGERS) /* NEON multiplies int16 no faster than fp32 */
                                               &SIMD_NAME(int16_engine),
#endif
                                               &SIMD_NAME(float64_engine),
                                               &SIMD_NAME(tiny_engine),
                                               &SIMD_NAME(thin_engine),
                                               &SIMD_NAME(skinny_engine),
                                               &SIMD_NAME(fp32_engine),
                                               NULL};

const matmul_kernels SIMD_NAME(matmul_kernels) = {.engines = engines,
                                                  .fallback = &SIMD_NAME(fp32_engine),
                                                  .multiply_fallback = fp32_multiply_fallback,
                                                  .store = store_sums};
