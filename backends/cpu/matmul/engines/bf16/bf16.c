/* AVX-512's bf16 dot product. Its products are exact and its sums fp32, so it needs no accuracy
 * check. It treats subnormals as 0, so lines that hold any fall back; a subnormal sum becomes 0. */
#include "cpu/matmul/kernels/load.h"
#include "cpu/matmul/kernels/microkernel.h"
#include "cpu/matmul/kernels/upcast.h"
#include "cpu/simd/integers.h"

enum { MIN_REUSE = 12, MIN_K = 16 };

/* The pairs follow it, as [K / 2, PANEL_LINES]. */
typedef struct panel_header {
    _Alignas(CACHE_LINE) line_mask subnormal;
} panel_header;

static float *pairs_of(char *panel)
{
    return (float *)(panel + sizeof(panel_header));
}

/* Returns a bit for each subnormal half. */
static ALWAYS_INLINE uint32_t store_pairs(char *panel, int64_t k, vf pairs)
{
    vf_store(pairs_of(panel) + k / 2 * PANEL_LINES, pairs);
    return vf_subnormal_bf16_bits(pairs);
}

static void set_header(char *panel, uint32_t subnormal_halves)
{
    panel_header *header = (panel_header *)panel;
    for (header->subnormal = 0; subnormal_halves;)
        header->subnormal |= (line_mask)1 << take_line(&subnormal_halves) / 2;
}

static void convert_panel(char *packed, float *panel, const void *block)
{
    int64_t k_size = ((const matmul_block *)block)->b.cols;
    uint32_t halves = 0;
    for (int64_t k = 0; k < k_size; k += 2, panel += 2 * PANEL_LINES)
        halves |= store_pairs(packed, k,
                              vf_pair_high_halves(vf_load(panel), vf_load(panel + PANEL_LINES)));
    set_header(packed, halves);
}

/* ---- Whole panels of dense operands need no staging ---- */

/* Transposes a vector of each line, of pairs or of elements in fp32. */
static ALWAYS_INLINE void read_square(reader from, bool as_pairs, vf square[VF_LANES],
                                      const char *first, int64_t step)
{
    uintptr_t run = (uintptr_t)first;
    UNROLLED
    for (int64_t i = 0; i < VF_LANES; i++) {
        const char *line = next_run(&run, step);
        if (as_pairs)
            memcpy(&square[i], line, sizeof(vf));
        else
            square[i] = upcast_vector(from, line);
    }
    vf_transpose(square);
}

/* A panel whose lines are dense, and whole vectors long. */
static ALWAYS_INLINE void pack_dense_lines(reader from, char *panel, amp_matrix lines)
{
    int64_t bytes = float_bytes(from.stored), step = lines.row_stride * bytes, k = 0;
    uint32_t halves = 0;
    vf square[VF_LANES];
    for (; from.stored == AMP_BFLOAT16 && k + 2 * VF_LANES <= lines.cols; k += 2 * VF_LANES) {
        read_square(from, true, square, (const char *)lines.data + k * bytes, step);
        UNROLLED
        for (int64_t i = 0; i < VF_LANES; i++)
            halves |= store_pairs(panel, k + 2 * i, square[i]);
    }
    for (; k < lines.cols; k += VF_LANES) {
        read_square(from, false, square, (const char *)lines.data + k * bytes, step);
        UNROLLED
        for (int64_t i = 0; i < VF_LANES; i += 2)
            halves |= store_pairs(panel, k + i, vf_pair_high_halves(square[i], square[i + 1]));
    }
    set_header(panel, halves);
}

/* Up to STAGED_LINES lines that lie side by side, and are of even length. */
static ALWAYS_INLINE void pack_adjacent_lines(reader from, char *panels, int64_t panel_bytes,
                                              amp_matrix lines)
{
    int64_t bytes = float_bytes(from.stored), step = lines.col_stride * bytes;
    int64_t count = lines.rows / PANEL_LINES;
    uint32_t halves[STAGED_LINES / PANEL_LINES] = {0};
    for (int64_t k = 0; k < lines.cols; k += 2) {
        for (int64_t i = 0; i < count; i++) {
            const char *run = (const char *)lines.data + k * step + i * PANEL_LINES * bytes;
            prefetch(run, PREFETCH_ROWS * step);
            prefetch(run, (PREFETCH_ROWS + 1) * step);
            vf pairs =
                vf_pair_high_halves(upcast_vector(from, run), upcast_vector(from, run + step));
            halves[i] |= store_pairs(panels + i * panel_bytes, k, pairs);
        }
    }
    for (int64_t i = 0; i < count; i++)
        set_header(panels + i * panel_bytes, halves[i]);
}

/* Returns how many of the first lines it has packed. */
static ALWAYS_INLINE int64_t pack_directly(reader from, char *panels, int64_t panel_bytes,
                                           amp_matrix lines)
{
    lines.rows -= lines.rows % PANEL_LINES;
    if (lines.col_stride == 1 && lines.cols % VF_LANES == 0) {
        for (int64_t first = 0; first < lines.rows; first += PANEL_LINES)
            pack_dense_lines(from, panels + first / PANEL_LINES * panel_bytes,
                             matrix_rows(lines, first, PANEL_LINES));
        return lines.rows;
    }
    if (lines.row_stride != 1 || lines.cols % 2 != 0)
        return 0;
    for (int64_t first = 0; first < lines.rows; first += STAGED_LINES)
        pack_adjacent_lines(from, panels + first / PANEL_LINES * panel_bytes, panel_bytes,
                            matrix_rows(lines, first, STAGED_LINES));
    return lines.rows;
}

static void pack(char *panels, amp_matrix lines, const matmul_block *block, float *staging)
{
    int64_t bytes = block->b_panel_bytes;
    int64_t done = lines.dtype == AMP_BFLOAT16
                       ? pack_directly((reader){AMP_BFLOAT16, AMP_BFLOAT16}, panels, bytes, lines)
                       : pack_directly((reader){AMP_FLOAT32, AMP_BFLOAT16}, panels, bytes, lines);
    if (done == lines.rows)
        return;
    amp_matrix rest = matrix_rows(lines, done, lines.rows - done);
    load_each_panel(panels + done / PANEL_LINES * bytes, bytes, &rest,
                    block->problem->autocast_dtype, staging, convert_panel, block);
}

/* ---- Multiplying ---- */

/* One panel of `b` against all rows at once. Half as many sums would wait for one another. */
static void multiply_one_panel(const kernel_operands *from, const kernel_target *target)
{
    const float *a = (const float *)from->a, *b = (const float *)from->b;
    vf sums[PANEL_LINES];
    UNROLLED
    for (int64_t i = 0; i < PANEL_LINES; i++)
        sums[i] = vf_splat(0);
#pragma GCC unroll 1
    for (int64_t at = 0; at < from->steps * PANEL_LINES; at += PANEL_LINES) {
        vf b_words = vf_load(b + at);
        UNROLLED
        for (int64_t i = 0; i < PANEL_LINES; i++)
            sums[i] = vf_dot_add_bf16(vf_splat(a[at + i]), b_words, sums[i]);
    }
    UNROLLED
    for (int64_t i = 0; i < PANEL_LINES; i++)
        kernel_add(target, i, 0, sums[i]);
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
    if (taken == first_lines(PANEL_LINES))
        multiply_one_panel(&from, &target);
    else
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
