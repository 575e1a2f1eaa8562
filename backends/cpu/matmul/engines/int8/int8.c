/* 16-bit operands as balanced, rotated and block-scaled int8, for callers that ask for it. */
#include "cpu/matmul/engines/int8/balance.h"
#include "cpu/matmul/engines/int8/kernel.h"
#include "cpu/matmul/engines/int8/quantize.h"
#include "cpu/matmul/kernels/profile.h"

/* Below these, quantizing costs more than the kernel saves. */
enum { MIN_REUSE = 32, MIN_K = 64 };

/* With room for padding to a whole group. */
enum { HEADER_BYTES = sizeof(int8_panel) + (size_t)GROUP_K * PANEL_LINES };

static tile_fallback multiply(const matmul_tile *tile)
{
    block_method method = balance_of(tile->block)->method;
    if (method == BLOCK_IN_INT8)
        int8_kernel_in_use()->multiply(tile);
    else
        kernel_target_of(tile, 0); /* which clears the sums if they are not set */
    return (tile_fallback){.rows = method == BLOCK_IN_FP32 ? whole_tile(tile) : 0};
}

static bool accepts(const matmul_problem *problem)
{
    return problem->allows_int8 && problem_may_be_fast(problem) && int8_kernel_in_use() &&
           problem_reuse(problem) >= MIN_REUSE && problem->a.cols >= MIN_K;
}

const matmul_engine SIMD_NAME(int8_engine) = {.name = "int8",
                                              .kind = ENGINE_FAST,
                                              .accepts = accepts,
                                              .is_symmetric = true,
                                              .element_bytes = sizeof(int8_t),
                                              .a_header_bytes = HEADER_BYTES,
                                              .b_header_bytes = HEADER_BYTES,
                                              .state_bytes = sizeof(int8_balance),
                                              .prepare_bytes = sizeof(slab_profiles),
                                              .prepare = int8_balance_blocks,
                                              .pack_a = int8_quantize_a,
                                              .pack_b = int8_quantize_b,
                                              .multiply = multiply};
