/* AVX-512's bf16 dot product. Its products are exact and its sums fp32, so it needs no accuracy
 * check. It treats subnormals as 0, so lines that hold any fall back; a subnormal sum becomes 0. */
#include "cpu/matmul/kernels/load.h"
#include "cpu/matmul/kernels/microkernel.h"
#include "cpu/simd/integers.h"

enum { MIN_REUSE = 12, MIN_K = 16 };

/* The pairs follow it, as [K / 2, PANEL_LINES]. */
typedef struct panel_header {
    _Alignas(CACHE_LINE) line_mask subnormal;
} panel_header;

static void convert_panel(char *packed, float *panel, const void *block)
{
    int64_t k_size = ((const matmul_block *)block)->b.cols;
    float *pairs = (float *)(packed + sizeof(panel_header));
    uint32_t halves = 0;
    for (int64_t k = 0; k < k_size; k += 2, panel += 2 * PANEL_LINES, pairs += PANEL_LINES) {
        vf pair = vf_pair_high_halves(vf_load(panel), vf_load(panel + PANEL_LINES));
        halves |= vf_subnormal_bf16_bits(pair);
        vf_store(pairs, pair);
    }
    panel_header *header = (panel_header *)packed;
    for (header->subnormal = 0; halves;)
        header->subnormal |= (line_mask)1 << take_line(&halves) / 2;
}

static void pack(char *panels, amp_matrix lines, const matmul_block *block, float *staging)
{
    load_each_panel(panels, block->b_panel_bytes, &lines, block->problem->autocast_dtype, staging,
                    convert_panel, block);
}

static line_mask subnormal_lines(const char *panel)
{
    return ((const panel_header *)panel)->subnormal;
}

static tile_fallback multiply(const matmul_tile *tile)
{
    kernel_operands from = {.a = tile->a + sizeof(panel_header),
                            .b = tile->b + sizeof(panel_header),
                            .a_row_bytes = sizeof(float),
                            .a_step_bytes = PANEL_LINES * sizeof(float),
                            .b_panel_bytes = tile->block->b_panel_bytes,
                            .steps = ceil_div(tile->block->b.cols, 2)};
    tile_fallback left = {0};
    for (int64_t i = 0; i < tile->panels; i++) {
        bool is_whole = subnormal_lines(tile->b + i * from.b_panel_bytes) != 0;
        left.rows |= mask_at(is_whole ? first_lines(tile->rows) : subnormal_lines(tile->a), i);
    }
    tile_masks taken = whole_tile(tile) & ~left.rows;
    kernel_target target = kernel_target_of(tile, taken);
    kernel_multiply((kernel){vf_dot_add_bf16, kernel_add}, &from, taken, tile->panels, &target);
    return left;
}

static bool accepts(const matmul_problem *p)
{
    return isa_has_fast_bf16() && p->mode == AMP_MATMUL_FAST &&
           operand_dtype(p, &p->a) == AMP_BFLOAT16 && operand_dtype(p, &p->b) == AMP_BFLOAT16 &&
           problem_reuse(p) >= MIN_REUSE && p->a.cols >= MIN_K;
}

const matmul_engine SIMD_NAME(bf16_engine) = {.name = "bf16",
                                              .kind = ENGINE_FAST,
                                              .accepts = accepts,
                                              .element_bytes = sizeof(uint16_t),
                                              .a_header_bytes = sizeof(panel_header),
                                              .b_header_bytes = sizeof(panel_header),
                                              .pack_a = pack,
                                              .pack_b = pack,
                                              .multiply = multiply};
