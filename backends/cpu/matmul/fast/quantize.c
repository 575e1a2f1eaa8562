#include "cpu/matmul/fast/quantize.h"

#include "cpu/matmul/kernels/load.h"
#include "formats/half.h"

#include <string.h>

/* Two lines within this norm, even after rounding, have a dot product that fits int32. */
#define MAX_CODE_NORM 46300.0F
#define MAX_CODE 32767.0F
/* Peaks within these keep every square and product that matters inside fp32's range. */
#define MIN_PEAK 0x1p-40F
#define MAX_PEAK 0x1p40F
#define OUT_OF_RANGE (-1.0F)

enum { LINES_AT_ONCE = 4 }; /* enough to hide the latency of measuring one */

/* The largest power of two that a line can be multiplied by; 0 for zeros; or OUT_OF_RANGE. */
static float scale_for(float peak, float squares)
{
    if (isnan(squares) || peak > MAX_PEAK || (peak < MIN_PEAK && peak != 0))
        return OUT_OF_RANGE;
    if (peak == 0)
        return 0;
    float by_peak = MAX_CODE / peak, by_norm = MAX_CODE_NORM / sqrtf(squares);
    return float_from_bits(float_bits(by_peak < by_norm ? by_peak : by_norm) & 0x7F800000);
}

static void choose_scales(float scales[LINES_AT_ONCE], const float *lines, int64_t depth)
{
    vf highs[LINES_AT_ONCE], lows[LINES_AT_ONCE], squares[LINES_AT_ONCE];
    for (int64_t i = 0; i < LINES_AT_ONCE; i++)
        highs[i] = lows[i] = squares[i] = vf_splat(0);
    for (int64_t k = 0; k < depth; k += VF_LANES) {
        UNROLLED
        for (int64_t i = 0; i < LINES_AT_ONCE; i++) {
            vf x = vf_load(lines + i * LINE_STRIDE + k);
            highs[i] = vf_max(highs[i], x);
            lows[i] = vf_min(lows[i], x);
            squares[i] = vf_mul_add(x, x, squares[i]);
        }
    }
    /* int16 reaches -32768, which gains a bit for the -1 in a cross-entropy's gradient. */
    const vf low_to_peak = vf_splat(-MAX_CODE / (MAX_CODE + 1));
    UNROLLED
    for (int64_t i = 0; i < LINES_AT_ONCE; i++) {
        float peak = vf_max_lanes(vf_max(highs[i], vf_mul(lows[i], low_to_peak)));
        scales[i] = scale_for(peak, vf_sum_lanes(squares[i]));
    }
}

/* Balances lines and chooses their scales anew. One that was out of range stays so, since
 * balancing may have flushed it to zero. */
static void balance_lines(float scales[LINES_AT_ONCE], float *lines, const float *balance,
                          int64_t depth)
{
    for (float *line = lines; line < lines + LINES_AT_ONCE * LINE_STRIDE; line += LINE_STRIDE)
        for (int64_t k = 0; k < depth; k += VF_LANES)
            vf_store(line + k, vf_mul(vf_load(line + k), vf_load(balance + k)));

    float balanced[LINES_AT_ONCE];
    choose_scales(balanced, lines, depth);
    for (int64_t i = 0; i < LINES_AT_ONCE; i++)
        if (scales[i] != OUT_OF_RANGE)
            scales[i] = balanced[i];
}

/* A line's sums so far, in units of its step. */
typedef struct line_tally {
    vf scale, step_squared;
    vf values, residuals, size, own_error, other_error;
} line_tally;

static ALWAYS_INLINE void add_product_to(float *sums, vf a, vf b)
{
    vf_store(sums, vf_mul_add(a, b, vf_load(sums)));
}

static ALWAYS_INLINE vi quantize_vector(line_tally *tally, const float *line, int64_t k,
                                        depth_profile *own, const depth_profile *other)
{
    vf value = vf_mul(vf_load(line + k), tally->scale);
    vi codes = vi_from_float(value);
    vf residual = vf_sub(value, vi_to_float(codes));
    vf square = vf_mul(value, value), residual_square = vf_mul(residual, residual);
    vf weight = vf_load(other->squares + k);

    tally->values = vf_add(tally->values, value);
    tally->residuals = vf_add(tally->residuals, residual);
    tally->size = vf_mul_add(square, weight, tally->size);
    tally->own_error = vf_mul_add(residual_square, weight, tally->own_error);
    tally->other_error =
        vf_mul_add(square, vf_load(other->residual_squares + k), tally->other_error);
    add_product_to(own->squares + k, square, tally->step_squared);
    add_product_to(own->residual_squares + k, residual_square, tally->step_squared);
    return codes;
}

static line_report quantize_line(int16_t *codes, const float *line, int64_t depth, float scale,
                                 depth_profile *own, const depth_profile *other)
{
    if (scale <= 0) {
        memset(codes, 0, depth * sizeof *codes);
        return (line_report){.in_range = scale == 0};
    }
    double step = 1 / scale;
    line_tally tally = {.scale = vf_splat(scale), .step_squared = vf_splat((float)(step * step))};
    for (int64_t k = 0; k < depth; k += DEPTH_STEP) {
        vi low = quantize_vector(&tally, line, k, own, other);
        vi high = quantize_vector(&tally, line, k + VF_LANES, own, other);
        vi_store_narrowed(codes + k, low, high);
    }
    return (line_report){.in_range = true,
                         .step = step,
                         .sum = step * vf_sum_lanes(tally.values),
                         .residual_sum = step * vf_sum_lanes(tally.residuals),
                         .size = step * step * vf_sum_lanes(tally.size),
                         .error = step * step *
                                  vf_sum_lanes(vf_add(tally.own_error, tally.other_error))};
}

static void quantize_group(const quantized_block *block, int64_t first, int16_t *codes,
                           const depth_profile *other, float *widened)
{
    amp_matrix group = matrix_rows(block->lines, first, GROUP_LINES);
    int64_t depth = round_up(group.cols, DEPTH_STEP);
    load_lines(widened, &group, LINES_AT_ONCE);
    for (int64_t start = 0; start < group.rows; start += LINES_AT_ONCE) {
        float scales[LINES_AT_ONCE];
        choose_scales(scales, widened + start * LINE_STRIDE, depth);
        if (block->balance)
            balance_lines(scales, widened + start * LINE_STRIDE, block->balance, depth);
        for (int64_t i = start; i < min_int(start + LINES_AT_ONCE, group.rows); i++)
            block->reports[first + i] =
                quantize_line(codes + i * CODE_STRIDE, widened + i * LINE_STRIDE, depth,
                              scales[i - start], block->profile, other);
    }
}

void quantize_block(const quantized_block *block, const depth_profile *other,
                    quantize_scratch *scratch)
{
    int64_t lines = block->lines.rows, pairs = ceil_div(block->lines.cols, 2);
    memset(block->profile, 0, sizeof *block->profile);
    for (int64_t first = 0; first < lines; first += GROUP_LINES) {
        int16_t *codes = block->in_panels ? scratch->codes : block->codes + first * CODE_STRIDE;
        quantize_group(block, first, codes, other, scratch->widened);
        if (block->in_panels)
            load_panels_of_words(block->codes + first * pairs * 2, codes, CODE_STRIDE / 2,
                                 min_int(GROUP_LINES, lines - first), pairs);
    }
    for (int64_t line = lines; !block->in_panels && line % TILE_ROWS != 0; line++)
        memset(block->codes + line * CODE_STRIDE, 0, pairs * 2 * sizeof(int16_t));
}
