#include "cpu/matmul/engines/int8/balance.h"

#include "cpu/matmul/kernels/load.h"
#include "cpu/matmul/kernels/profile.h"
#include "formats/stochastic.h"

#include <math.h>

/* A smaller sum of squares may have lost terms to underflow, so it is only a bound. */
#define MIN_KNOWN_SQUARES 0x1p-100F
/* Such a K index cannot be balanced. That is harmless if it is this far below the largest. */
#define NEGLIGIBLE 0x1p-8F
/* Under half a code, so that the largest code does not change. */
#define MAX_DITHER 0.498F

/* The fourth root. A K index with only zeros gets that of the least sum, so the other operand's
 * elements shrink to almost nothing there, and yet no product is dropped. */
static inline vf root_of(vf squares)
{
    return vf_sqrt(vf_sqrt(vf_max(squares, vf_splat(FLT_MIN))));
}

/* False if K indices that could not be balanced matter. `a` and `b` are padded to whole groups. */
static bool set_factors(int8_balance *balance, const float *a, const float *b, int64_t k_size)
{
    vf largest = vf_splat(0), unknown = vf_splat(0);
    for (int64_t k = 0; k < k_size; k += VF_LANES) {
        vf a_squares = vf_load(a + k), b_squares = vf_load(b + k);
        vf a_root = root_of(a_squares), b_root = root_of(b_squares);
        vf_store(balance->a.factors + k, vf_div(b_root, a_root));
        vf_store(balance->b.factors + k, vf_div(a_root, vf_mul(b_root, vf_splat(GROUP_K))));
        vf norms = vf_mul(a_root, b_root); /* of either, once balanced */
        vmask is_unknown = vf_less(vf_min(a_squares, b_squares), vf_splat(MIN_KNOWN_SQUARES));
        largest = vf_max(largest, norms);
        unknown = vf_max(unknown, vf_select(is_unknown, norms, vf_splat(0)));
    }
    return vf_max_lanes(unknown) < NEGLIGIBLE * vf_max_lanes(largest);
}

/* Without signs, the rotation would gather a line of equal elements into one.
 *
 * Without dither, the small elements of a line with a large one would all round to 0. In a loss's
 * gradient those are probabilities, and that error has one sign in every row. The dither's share of
 * each sum is known and is taken out again, so it adds no noise. The two operands' are orthogonal,
 * so their product has no share. */
static void set_signs_and_dither(int8_balance *balance, uint32_t first, int64_t k_size)
{
    for (int64_t k = 0; k < k_size; k++) {
        uint32_t bits = mix_bits(0x9E3779B9 * (first + (uint32_t)k + 1));
        float sign = bits >> 31 ? -1.0F : 1.0F;
        balance->a.factors[k] *= sign;
        balance->b.factors[k] *= sign;
        balance->a.dither[k] = MAX_DITHER / 32768 * (float)((int32_t)(bits & 0xFFFF) - 32768);
    }
    for (int64_t k = 0; k < k_size; k += 2) {
        balance->b.dither[k] = balance->a.dither[k + 1];
        balance->b.dither[k + 1] = -balance->a.dither[k];
    }
}

/* Squares of 0 do not tell, since they may have underflowed. */
static bool is_zero(amp_matrix lines, amp_dtype rounding)
{
    float run[MAX_BLOCK_K];
    amp_matrix runs = lines.row_stride == 1 ? matrix_transposed(lines) : lines;
    for (int64_t i = 0; i < runs.rows; i++) {
        for (int64_t first = 0; first < runs.cols; first += MAX_BLOCK_K) {
            amp_matrix part = matrix_cols(matrix_rows(runs, i, 1), first, MAX_BLOCK_K);
            load_rounded_rows(run, 0, &part, rounding);
            int32_t others = 0;
            for (int64_t j = 0; j < part.cols; j++)
                others += run[j] != 0;
            if (others)
                return false;
        }
    }
    return true;
}

static block_method balance_block(const matmul_block *block, float *a, float *b)
{
    int64_t k_size = block->b.cols, padded = round_up(k_size, GROUP_K);
    if (!profile_is_finite(a, k_size) || !profile_is_finite(b, k_size))
        return BLOCK_IN_FP32;
    for (int64_t k = k_size; k < padded; k++) /* only the last block has padding */
        a[k] = b[k] = 0;
    if (set_factors(block->state, a, b, padded)) {
        set_signs_and_dither(block->state, (uint32_t)block->first_k, padded);
        return BLOCK_IN_INT8;
    }
    amp_dtype rounding = block->problem->autocast_dtype;
    return is_zero(block->band, rounding) || is_zero(block->b, rounding) ? BLOCK_IS_ZERO
                                                                         : BLOCK_IN_FP32;
}

void int8_balance_blocks(const matmul_block *blocks, int64_t count, void *scratch, int32_t threads)
{
    slab_profiles *profiles = scratch;
    profile_slab(profiles, blocks, true, threads);
    for (const matmul_block *block = blocks; block < blocks + count; block++) {
        int64_t first = block->first_k - blocks->first_k;
        ((int8_balance *)block->state)->method =
            balance_block(block, profiles->a.squares + first, profiles->b.squares + first);
    }
}
