#include "cpu/matmul/engines/int16/balance.h"

#include "cpu/matmul/kernels/load.h"
#include "cpu/matmul/kernels/profile.h"
#include "formats/half.h"
#include "formats/stochastic.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    /* Levels are in sixteenths of the exponent that would balance a K index exactly. */
    LEVEL_UNIT = 16,
    MAX_LEVEL = 64 * LEVEL_UNIT,
    MAX_EXPONENT = 60,
    /* Below these a K index is left alone. With only `b` known, balancing a mild difference more
     * often enlarges an outlier of `a` than it removes one. */
    ONE_SIDED_THRESHOLD = 2 * LEVEL_UNIT,
    TWO_SIDED_THRESHOLD = LEVEL_UNIT,
    MAX_SMALL_INTEGER = 1024,
    SAMPLED_COLS = 7
};

/* A column's effective length, as a fraction of K: 0.64 for Gaussian values, and 0.32 if half are
 * pruned. */
#define MIN_EFFECTIVE_SHARE 0.22F

/* Roughly log2(a / b) * LEVEL_UNIT / 4: a float's bits, over 2^23, are nearly its logarithm. */
static int32_t quarter_log_ratio(float a, float b)
{
    return (int32_t)(float_bits(a) >> 21) - (int32_t)(float_bits(b) >> 21);
}

/* With `a` known, both norms meet in the middle; without it, b's norms are evened out. */
static int32_t level_at(const float *a, const float *b, int64_t k)
{
    return a ? quarter_log_ratio(b[k], a[k]) : 2 * quarter_log_ratio(b[k], 1);
}

static bool is_live(const float *a, const float *b, int64_t k)
{
    return b[k] > 0 && (!a || a[k] > 0);
}

static int32_t median_level(const float *a, const float *b, int64_t k_size)
{
    enum { BIN = LEVEL_UNIT / 4, BINS = 2 * MAX_LEVEL / BIN + 3 };
    int32_t counts[BINS] = {0};
    int32_t live = 0, bin = 0;
    for (int64_t k = 0; k < k_size; k++) {
        counts[(level_at(a, b, k) + MAX_LEVEL) / BIN] += is_live(a, b, k);
        live += is_live(a, b, k);
    }
    for (int32_t below = counts[0]; 2 * below < live; below += counts[bin])
        bin++;
    return live ? bin * BIN + BIN / 2 - MAX_LEVEL : 0;
}

static int32_t exponent_at(const float *a, const float *b, int64_t k, int32_t median)
{
    /* Where one operand has only zeros, the other's elements should count for nothing. */
    if (!is_live(a, b, k))
        return ((b[k] > 0) - (!a || a[k] > 0)) * MAX_EXPONENT;
    int32_t excess = level_at(a, b, k) - median;
    if (abs(excess) < (a ? TWO_SIDED_THRESHOLD : ONE_SIDED_THRESHOLD))
        return 0;
    int32_t size = (int32_t)min_int((abs(excess) + LEVEL_UNIT / 2) / LEVEL_UNIT, MAX_EXPONENT);
    return excess < 0 ? -size : size;
}

static void choose_factors(block_balance *balance, const float *a, const float *b, int64_t k_size)
{
    int32_t median = median_level(a, b, k_size);
    balance->count = 0;
    for (int64_t k = 0; k < k_size; k++) {
        int32_t exponent = exponent_at(a, b, k, median);
        balance->factors[k] = float_from_bits((uint32_t)(127 + exponent) << 23);
        balance->indices[balance->count] = (int16_t)k;
        balance->count += exponent != 0;
    }
}

/* Balancing would cost such operands their exactness. Any other fails in its first line. */
static bool has_only_small_integers(const matmul_block *block)
{
    float line[MAX_BLOCK_K];
    for (int64_t i = 0; i < block->b.rows; i++) {
        for (int64_t first = 0, length = PANEL_LINES; first < block->b.cols; first += length) {
            length = i == 0 ? PANEL_LINES : MAX_BLOCK_K;
            amp_matrix part = matrix_cols(matrix_rows(block->b, i, 1), first, length);
            load_rounded_rows(line, 0, &part, block->problem->autocast_dtype);
            for (int64_t k = 0; k < part.cols; k++)
                if (!(fabsf(line[k]) <= MAX_SMALL_INTEGER) || line[k] != rintf(line[k]))
                    return false;
        }
    }
    return true;
}

/* Whether a few of the column's elements, once balanced, make up most of it. Zeros have no error.
 */
static bool is_peaked(const matmul_block *block, int64_t col)
{
    const block_balance *balance = block->state;
    _Alignas(CACHE_LINE) float line[MAX_BLOCK_K];
    int64_t k_size = block->b.cols, whole = k_size / VF_LANES * VF_LANES;
    amp_matrix one = matrix_rows(block->b, col, 1);
    load_rounded_rows(line, 0, &one, block->problem->autocast_dtype);
    vf magnitudes = vf_splat(0), squares = vf_splat(0);
    for (int64_t k = 0; k < whole; k += VF_LANES) {
        vf size = vf_div(vf_abs(vf_load(line + k)), vf_load(balance->factors + k));
        magnitudes = vf_add(magnitudes, size);
        squares = vf_mul_add(size, size, squares);
    }
    float sum = vf_sum_lanes(magnitudes);
    return sum * sum <= MIN_EFFECTIVE_SHARE * (float)whole * vf_sum_lanes(squares);
}

/* Few elements pass the check against such a `b`, as masks and filter banks are. A sample of its
 * columns tells so before anything has been quantized. */
static bool is_mostly_peaked(const matmul_block *block)
{
    int64_t even = 0;
    for (int64_t i = 1; i <= SAMPLED_COLS && even < 2; i++)
        even += !is_peaked(block, block->b.rows * i / (SAMPLED_COLS + 1));
    return even < 2;
}

static void set_weights(k_weights *weights, const float *squares, int64_t k_size,
                        const block_balance *balance, bool is_multiplied)
{
    float *values = weights->values;
    int64_t padded = round_up(k_size, PANEL_LINES);
    memcpy(values, squares, k_size * sizeof *values);
    memset(values + k_size, 0, (padded - k_size) * sizeof *values);
    for (const int16_t *k = balance->indices; k < balance->indices + balance->count; k++) {
        float factor = is_multiplied ? balance->factors[*k] : 1 / balance->factors[*k];
        values[*k] = fminf(values[*k] * factor * factor, FLT_MAX);
    }
    vf largest = vf_splat(FLT_MIN), total = vf_splat(0);
    for (int64_t k = 0; k < padded; k += VF_LANES)
        largest = vf_max(largest, vf_load(values + k));
    float unit_square = vf_max_lanes(largest);
    for (int64_t k = 0; k < padded; k += VF_LANES) {
        vf_store(values + k, vf_div(vf_load(values + k), vf_splat(unit_square)));
        total = vf_add(total, vf_load(values + k));
    }
    weights->total = vf_sum_lanes(total);
    weights->unit = sqrtf(unit_square);
}

/* Rounding to nearest is biased when many small probabilities become 0, or one value repeats, and
 * such errors do not average out. Dithered errors do, whatever the data. The dither depends only on
 * the K index, and is too small to move a value that is exact already. */
static void set_dither(block_balance *balance, const matmul_block *block)
{
    const float unit = 0.498F / 32768;
    uint32_t first = (uint32_t)block->first_k,
             k_size = (uint32_t)padded_k(block->b.cols) + PANEL_LINES;
    for (uint32_t k = 0; k < k_size; k++) {
        uint32_t bits = mix_bits(0x9E3779B9 * (first + k + 1));
        balance->dither[0][k] = unit * (float)((int32_t)(bits & 0xFFFF) - 32768);
        balance->dither[1][k] = unit * (float)((int32_t)(bits >> 16) - 32768);
    }
}

static void balance_block(const matmul_block *block, const slab_profiles *profiles, int64_t first)
{
    bool knows_a = !checks_elements(block);
    const float *a = profiles->a.squares + first, *b = profiles->b.squares + first;
    block_balance *balance = block->state;
    int64_t k_size = block->b.cols;
    balance->is_quantized =
        profile_is_finite(b, k_size) && (!knows_a || profile_is_finite(a, k_size));
    balance->a.unit = 0;
    if (!balance->is_quantized)
        return;
    /* A weight has no outlier rows for `a` to share, and sharing a's would only give it some. */
    choose_factors(balance, block->problem->role == AMP_MATMUL_GRAD_WEIGHT ? a : NULL, b, k_size);
    if (!knows_a && is_mostly_peaked(block)) {
        balance->is_quantized = false;
        return;
    }
    set_dither(balance, block);
    if (balance->count > 0 && has_only_small_integers(block))
        for (; balance->count > 0; balance->count--)
            balance->factors[balance->indices[balance->count - 1]] = 1;
    if (knows_a)
        set_weights(&balance->a, a, k_size, balance, true);
    set_weights(&balance->b, b, k_size, balance, false);
}

static void set_shares(const matmul_block *blocks, int64_t count)
{
    float largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = fmaxf(largest, ((block_balance *)blocks[i].state)->a.unit);
    for (int64_t i = 0; i < count; i++) {
        k_weights *weights = &((block_balance *)blocks[i].state)->a;
        weights->share = weights->unit / largest * (weights->unit / largest);
    }
}

void balance_blocks(const matmul_block *blocks, int64_t count, void *memory, int32_t threads)
{
    slab_profiles *scratch = memory;
    int64_t step = blocks[0].b.cols;
    bool knows_a = !checks_elements(blocks);
    profile_slab(scratch, blocks, knows_a, threads);
    for (int64_t i = 0; i < count; i++)
        balance_block(&blocks[i], scratch, i * step);
    if (knows_a)
        set_shares(blocks, count);
}
