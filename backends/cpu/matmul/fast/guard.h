/* The accuracy guard: quantizes a block of both operands, and decides which lines the int16
 * kernel may multiply. */
#ifndef AMPKIT_CPU_MATMUL_GUARD_H
#define AMPKIT_CPU_MATMUL_GUARD_H

#include "cpu/matmul/fast/judge.h"

#define guard_take SIMD_NAME(matmul_guard_take)
#define guard_take_for_blocks SIMD_NAME(matmul_guard_take_for_blocks)
#define guard_block SIMD_NAME(matmul_guard_block)

typedef struct guarded_operand {
    quantized_block block;
    /* The outcome, for each line. A refused line's step is 0, as is that of padding. */
    bool *refused;
    float *steps;
    int64_t refused_count;
    line_account *accounts; /* over the patch's earlier blocks */
    operand_summary summary;
} guarded_operand;

typedef struct guard_scratch guard_scratch;

typedef struct accuracy_guard {
    guarded_operand a, b;
    int64_t depth_done;
    guard_scratch *scratch;
} accuracy_guard;

/* A guard for one patch; and the rest of its memory, which holds nothing between blocks. */
accuracy_guard guard_take(arena *scratch, int64_t rows, int64_t cols);
void guard_take_for_blocks(accuracy_guard *guard, arena *scratch, int64_t rows, int64_t cols);

/* Takes the patch's next block. False if so much is refused that the exact kernel should
 * have all of it. */
bool guard_block(accuracy_guard *guard, const amp_matrix *a, const amp_matrix *b);

#endif
