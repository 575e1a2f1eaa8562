/* Arm's dot product and its int8 matrix multiply, both on signed codes. This file alone is compiled
 * with those extensions. */
#include "cpu/matmul/engines/int8/kernel.h"

/* Either kernel holds 8 x 8 sums. */
enum { SIDE = 8, SIDE_VECTORS = SIDE / VF_LANES };

typedef struct square {
    int32x4_t sums[SIDE][SIDE_VECTORS];
} square;

/* `a` and `b` are the first words of 8 lines. */
typedef square (*square_kernel)(const float *a, const float *b, int64_t count);

static inline int8x16_t load_codes(const float *words)
{
    return vreinterpretq_s8_f32(vld1q_f32(words));
}

static ALWAYS_INLINE square sum_dots(const float *a, const float *b, int64_t count)
{
    square result = {0};
    for (int64_t at = 0; at < count * PANEL_LINES; at += PANEL_LINES) {
        UNROLLED
        for (int64_t i = 0; i < SIDE; i += VF_LANES) {
            int8x16_t rows = load_codes(a + at + i);
            int32x4_t(*sums)[SIDE_VECTORS] = result.sums + i;
            UNROLLED
            for (int64_t j = 0; j < SIDE_VECTORS; j++) {
                int8x16_t cols = load_codes(b + at + j * VF_LANES);
                sums[0][j] = vdotq_laneq_s32(sums[0][j], cols, rows, 0);
                sums[1][j] = vdotq_laneq_s32(sums[1][j], cols, rows, 1);
                sums[2][j] = vdotq_laneq_s32(sums[2][j], cols, rows, 2);
                sums[3][j] = vdotq_laneq_s32(sums[3][j], cols, rows, 3);
            }
        }
    }
    return result;
}

/* The matrix multiply takes two words of each of two lines. So where four lines had one word and
 * then the next, the first two get both, and then the other two. */
static void pair_words(int8_panel *panel, int64_t count)
{
    for (int64_t word = 0; word < count; word += 2) {
        for (int64_t line = 0; line < PANEL_LINES; line += VF_LANES) {
            float *first = panel->words[word] + line, *second = panel->words[word + 1] + line;
            float32x4x2_t paired = vzipq_f32(vld1q_f32(first), vld1q_f32(second));
            vst1q_f32(first, paired.val[0]);
            vst1q_f32(second, paired.val[1]);
        }
    }
}

static inline int8x16_t load_pair(const float *words, int64_t pair)
{
    return load_codes(words + pair % 2 * PANEL_LINES + pair / 2 * VF_LANES);
}

static ALWAYS_INLINE square sum_matrices(const float *a, const float *b, int64_t count)
{
    enum { PAIRS = SIDE / 2 };
    int32x4_t sums[PAIRS][PAIRS] = {0}; /* each 2 x 2 */
    for (int64_t at = 0; at < count * PANEL_LINES; at += 2 * PANEL_LINES) {
        UNROLLED
        for (int64_t i = 0; i < PAIRS; i++) {
            UNROLLED
            for (int64_t j = 0; j < PAIRS; j++)
                sums[i][j] = vmmlaq_s32(sums[i][j], load_pair(a + at, i), load_pair(b + at, j));
        }
    }
    square result;
    UNROLLED
    for (int64_t i = 0; i < PAIRS; i++) {
        UNROLLED
        for (int64_t j = 0; j < SIDE_VECTORS; j++) {
            int32x4_t left = sums[i][2 * j], right = sums[i][2 * j + 1];
            result.sums[2 * i][j] = vcombine_s32(vget_low_s32(left), vget_low_s32(right));
            result.sums[2 * i + 1][j] = vcombine_s32(vget_high_s32(left), vget_high_s32(right));
        }
    }
    return result;
}

static ALWAYS_INLINE void multiply_tile(square_kernel sum, const matmul_tile *tile)
{
    kernel_target target = kernel_target_of(tile, whole_tile(tile));
    const int8_panel *a = tile_a(tile);
    for (int64_t col = 0; col < tile->panels * PANEL_LINES; col += SIDE) {
        const int8_panel *b = tile_b(tile, col / PANEL_LINES);
        int64_t line = col % PANEL_LINES;
        for (int64_t row = 0; row < tile->rows; row += SIDE) {
            square part = sum(a->words[0] + row, b->words[0] + line, block_words(tile->block));
            UNROLLED
            for (int64_t i = 0; i < SIDE; i++) {
                UNROLLED
                for (int64_t j = 0; j < SIDE; j += VF_LANES)
                    add_code_sums(&target, row + i, col + j,
                                  vcvtq_f32_s32(part.sums[i][j / VF_LANES]),
                                  terms_of_row(a, row + i), terms_of_cols(b, line + j));
            }
        }
    }
}

static void multiply_by_dots(const matmul_tile *tile)
{
    multiply_tile(sum_dots, tile);
}

static void multiply_by_matrices(const matmul_tile *tile)
{
    multiply_tile(sum_matrices, tile);
}

const int8_kernel *int8_kernel_in_use(void)
{
    static const int8_kernel dots = {.multiply = multiply_by_dots};
    static const int8_kernel matrices = {
        .finish_a = pair_words, .finish_b = pair_words, .multiply = multiply_by_matrices};
    if (isa_has_i8mm())
        return &matrices;
    return isa_has_sdot() ? &dots : NULL;
}
