/* The fast mode's contract, on the kinds of data that break unchecked quantization. */
#include "contract.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LINES = 104, FEWER_LINES = 88, K_SIZE = 600, VOCABULARY = 50000 };

/* Sets one line of an operand: a row of `a`, or a column of `b`. */
typedef void (*line_maker)(double *line, int64_t k_size, int64_t index);

/* Defines a line maker by the value of element k. `draw` is one normal value for the line. */
#define ELEMENTS(name, value)                                                                      \
    static void name(double *line, int64_t k_size, int64_t index)                                  \
    {                                                                                              \
        const double draw = random_normal();                                                       \
        (void)draw, (void)index;                                                                   \
        for (int64_t k = 0; k < k_size; k++)                                                       \
            line[k] = (value);                                                                     \
    }

static double outlier(int64_t k, double factor)
{
    return k % 97 == 5 ? factor : 1;
}

static double power_of_two(int64_t exponent)
{
    return ldexp(1, (int)exponent);
}

static double with_bits(double value, int bits)
{
    int exponent;
    double mantissa = frexp(value, &exponent);
    return ldexp(nearbyint(ldexp(mantissa, bits)), exponent - bits);
}

static double non_finite_at_times(int64_t index, int64_t k)
{
    const double specials[] = {INFINITY, -INFINITY, NAN};
    if (index % 45 == 7 && k % 401 == index)
        return specials[index / 45 % 3];
    return random_below(9) ? random_normal() : 0;
}

ELEMENTS(gaussian, random_normal())
ELEMENTS(log_normal, copysign(exp(2 * random_normal()), random_normal()))
ELEMENTS(lines_of_any_size, random_normal() * power_of_two(index % 21 - 10))
ELEMENTS(one_dominant_line, random_normal() * (index == 9 ? 1000 : 1))
ELEMENTS(huge_channels, random_normal() * outlier(k, 4096))
ELEMENTS(tiny_channels, random_normal() / outlier(k, 4096))
ELEMENTS(dead_channels, random_normal() * outlier(k, 0))
ELEMENTS(causal_growth, k > 4 * index ? 0 : random_normal() * exp((double)(k - 300) / 40))
ELEMENTS(decay, random_normal() * exp((double)(300 - k) / 40))
ELEMENTS(one_hot, k == index * index % k_size)
ELEMENTS(permutation, k == index * 7 % k_size)
ELEMENTS(block_diagonal, k * 4 / k_size == index * 4 / LINES ? random_normal() : 0)
ELEMENTS(massive_tokens, random_normal() * (k % 211 == 3 ? 3000 : 1))
ELEMENTS(padded_tokens, k % 100 < 20 ? 1e-3 * random_normal() : 0)
ELEMENTS(uneven_tokens, random_normal() * power_of_two(-(k * 7 % 19)))
ELEMENTS(relu, fmax(0, random_normal()))
ELEMENTS(sparse_relu, fmax(0, random_normal() - 2 - draw / 2))
ELEMENTS(zeros, 0)
ELEMENTS(large_mean, 100 + random_normal())
ELEMENTS(constant, draw)
ELEMENTS(constant_with_spikes, k % 256 ? 0.3 + fabs(draw) : 200)
ELEMENTS(ones_but_at_spikes, k % 256 != 0)
ELEMENTS(spikes, k % 256 ? 0.3 + fabs(draw) : 2000)
ELEMENTS(turning_spikes, (k == 512 + index ? 3000 : 0.3 + fabs(draw)) * (k < 512 ? 1 : -1))
ELEMENTS(turning_mean, (100 + random_normal()) * (k < 512 ? 1 : -1))
ELEMENTS(bf16_top, random_uniform() * 0x1p127)
ELEMENTS(bf16_bottom, random_normal() * 0x1p-128)
ELEMENTS(very_small, random_normal() * 0x1p-30)
ELEMENTS(very_large, random_uniform() * 0x1p30)
ELEMENTS(some_lines_tiny, random_normal() * (index % 50 ? 1 : 0x1p-100))
ELEMENTS(some_lines_huge, random_normal() * (index % 50 ? 1 : 0x1p100))
ELEMENTS(vanishing_channels, random_normal() * (k < 2 ? 0x1p-90 : 1))
ELEMENTS(only_those_channels, index % 50 ? random_normal() : (k == 0) - (k == 1))
ELEMENTS(f16_top, copysign(65504 - 3000 * random_uniform(), draw))
ELEMENTS(f16_bottom, random_normal() * 0x1p-22)
ELEMENTS(e4m3, with_bits(fmax(-448, fmin(448, 100 * random_normal())), 4))
ELEMENTS(e5m2, with_bits(random_normal() * exp(2 * random_normal()), 3))
ELEMENTS(non_finite, non_finite_at_times(index, k))

ELEMENTS(zero_or_one, k % 200 == index)
ELEMENTS(wide_softmax, exp(4 * random_normal() - 16))
ELEMENTS(positive_table, exp(2 * random_normal()))
ELEMENTS(spectrum, pow(random_normal(), 2) * exp(-(double)k / 45) * 1e4)
ELEMENTS(filter_bank, fmax(0, 1 - fabs((double)(k - 4 * index - 6)) / 6))
ELEMENTS(triangular, k <= 4 * index)
ELEMENTS(growth, fabs(random_normal()) * exp((double)(k - 300) / 40))
ELEMENTS(step_up, fabs(random_normal()) * (k < k_size / 2 ? 0x1p-13 : 1))
ELEMENTS(step_down, fabs(random_normal()) * (k < k_size / 2 ? 1 : 0x1p-13))
ELEMENTS(either_half, random_normal() * ((k < k_size / 2) == index % 2 ? 1 : 0x1p-13))
ELEMENTS(many_huge_channels, random_normal() * (k % 20 ? 1 : 4096))
ELEMENTS(at_times_dead_there, random_normal() * (k % 20 || index % 3))
ELEMENTS(pruned, random_below(2) ? random_normal() : 0)
ELEMENTS(mostly_pruned, random_below(30) ? 0 : random_normal())
ELEMENTS(equal_peaks_and_dust, k % 32 ? 0x1p-100 : 1)
ELEMENTS(only_dust, k % 32 != 0 || index % 2)
/* Rounding to nearest would give every other element the same error, and the signs follow those. */
ELEMENTS(repeating_fraction,
         k % 30 == 1 ? 7400 : 30 + (k % 2 ? 0.625 : 0.375) + (double)(index % 60))
/* Parallel columns all meet a row's rounding errors alike, so those do not average out. */
ELEMENTS(frequent_outliers, random_normal() * (k % 24 ? 1 : 300) * (1.5 + sin(draw) / 2))
ELEMENTS(parallel, (k * k % 7 < 2 ? 1.37 : -1.37) * (k % 24 ? 1 : 0.3))
ELEMENTS(alternating, k % 30 == 1 ? 0 : (k % 2 ? -(double)(index % 2) : 1))

static void normalize(double *line, int64_t k_size)
{
    double sum = 0;
    for (int64_t k = 0; k < k_size; k++)
        sum += line[k];
    for (int64_t k = 0; k < k_size; k++)
        line[k] /= sum;
}

static void softmax(double *line, int64_t k_size, int64_t index)
{
    for (int64_t k = 0; k < k_size; k++)
        line[k] = exp((double)(index % 5) * random_normal());
    normalize(line, k_size);
}

static void softmax_with_sink(double *line, int64_t k_size, int64_t index)
{
    softmax(line, k_size, index);
    line[0] = 30;
    normalize(line, k_size);
}

ELEMENTS(values_with_sink, (1 + random_normal()) * (k ? 1 : 1e-3))

static void logit_gradient(double *line, int64_t k_size, int64_t index)
{
    softmax(line, k_size, index);
    line[random_below(k_size)] -= 1;
}

typedef struct family {
    const char *name;
    line_maker a, b;
    /* The least of the work that stays on a fast engine, in forward and in a weight's gradient. */
    double forward_share, gradient_share;
    int64_t k_size;  /* 0: DEPTH */
    amp_dtype dtype; /* the default: both 16-bit types */
} family;

#define FAMILY(a_lines, b_lines, forward, ...)                                                     \
    {                                                                                              \
        .name = #a_lines " by " #b_lines, .a = a_lines, .b = b_lines, .forward_share = forward,    \
        .gradient_share = __VA_ARGS__                                                              \
    }

static const family families[] = {
    FAMILY(gaussian, gaussian, 0.95, 0.95),
    FAMILY(lines_of_any_size, lines_of_any_size, 0.95, 0.95),
    FAMILY(log_normal, gaussian, 0.95, 0.95),
    FAMILY(log_normal, one_dominant_line, 0, 0),
    FAMILY(log_normal, log_normal, 0, 0.95),
    FAMILY(huge_channels, gaussian, 0.95, 0.95),
    FAMILY(huge_channels, tiny_channels, 0.95, 0.95),
    FAMILY(huge_channels, dead_channels, 0.95, 0.95),
    FAMILY(causal_growth, decay, 0, 0.95),
    FAMILY(causal_growth, gaussian, 0, 0),
    FAMILY(one_hot, gaussian, 0.95, 0.95),
    FAMILY(permutation, log_normal, 0, 0.8),
    FAMILY(permutation, positive_table, 0, 0.8),
    FAMILY(block_diagonal, gaussian, 0, 0.95),
    FAMILY(block_diagonal, block_diagonal, 0, 0.95),
    FAMILY(softmax, gaussian, 0.95, 0.95),
    FAMILY(wide_softmax, zero_or_one, 0, 0),
    FAMILY(wide_softmax, one_hot, 0, 0),
    FAMILY(wide_softmax, positive_table, 0, 0),
    FAMILY(softmax_with_sink, gaussian, 0.95, 0.95),
    FAMILY(softmax_with_sink, values_with_sink, 0.95, 0.95),
    FAMILY(spectrum, filter_bank, 0, 0),
    FAMILY(growth, triangular, 0, 0),
    FAMILY(step_up, triangular, 0, 0),
    FAMILY(step_up, step_down, 0.95, 0.95),
    FAMILY(either_half, either_half, 0, 0.95),
    FAMILY(many_huge_channels, at_times_dead_there, 0, 0),
    FAMILY(gaussian, pruned, 0.95, 0.95),
    FAMILY(log_normal, mostly_pruned, 0, 0.95),
    FAMILY(equal_peaks_and_dust, only_dust, 0, 0, .dtype = AMP_BFLOAT16),
    FAMILY(repeating_fraction, alternating, 0, 0),
    FAMILY(frequent_outliers, parallel, 0, 0),
    FAMILY(logit_gradient, gaussian, 0.95, 0, .dtype = AMP_BFLOAT16, .k_size = VOCABULARY),
    FAMILY(massive_tokens, gaussian, 0.95, 0.95),
    FAMILY(massive_tokens, sparse_relu, 0, 0),
    FAMILY(padded_tokens, massive_tokens, 0.95, 0.95),
    FAMILY(uneven_tokens, sparse_relu, 0, 0),
    FAMILY(relu, gaussian, 0.95, 0.95),
    FAMILY(relu, relu, 0, 0.95),
    FAMILY(sparse_relu, gaussian, 0.95, 0.95),
    FAMILY(sparse_relu, sparse_relu, 0, 0.8),
    FAMILY(zeros, gaussian, 0.95, 0.95),
    FAMILY(large_mean, gaussian, 0.95, 0.95),
    FAMILY(large_mean, large_mean, 0.95, 0.95),
    FAMILY(constant, gaussian, 0.95, 0.95),
    FAMILY(constant, constant, 0.95, 0.95),
    FAMILY(spikes, constant, 0.95, 0.95),
    FAMILY(spikes, large_mean, 0.95, 0.95, .dtype = AMP_FLOAT16, .k_size = 16384),
    FAMILY(turning_spikes, turning_mean, 0.95, 0.95, .dtype = AMP_FLOAT16, .k_size = 1024),
    FAMILY(constant_with_spikes, ones_but_at_spikes, 0, 0),
    FAMILY(gaussian, log_normal, 0, 0, .k_size = 3),
    FAMILY(gaussian, log_normal, 0, 0.95, .k_size = 65),
    FAMILY(bf16_top, very_small, 0, 0, .dtype = AMP_BFLOAT16),
    FAMILY(bf16_top, very_large, 0, 0, .dtype = AMP_BFLOAT16),
    FAMILY(bf16_bottom, very_large, 0, 0, .dtype = AMP_BFLOAT16),
    FAMILY(very_small, very_small, 0.95, 0.95, .dtype = AMP_BFLOAT16),
    FAMILY(very_large, very_large, 0.95, 0.95, .dtype = AMP_BFLOAT16),
    FAMILY(some_lines_tiny, some_lines_huge, 0, 0, .dtype = AMP_BFLOAT16),
    FAMILY(vanishing_channels, only_those_channels, 0, 0.8, .dtype = AMP_BFLOAT16),
    FAMILY(f16_top, f16_top, 0.95, 0.95, .dtype = AMP_FLOAT16),
    FAMILY(f16_top, f16_bottom, 0.95, 0.95, .dtype = AMP_FLOAT16),
    FAMILY(f16_bottom, f16_bottom, 0.95, 0.95, .dtype = AMP_FLOAT16),
    FAMILY(e4m3, e4m3, 0.95, 0.95, .dtype = AMP_BFLOAT16),
    FAMILY(e5m2, e4m3, 0.95, 0.95, .dtype = AMP_BFLOAT16),
    FAMILY(non_finite, gaussian, 0.8, 0),
    FAMILY(non_finite, non_finite, 0, 0),
};

static matrix make_operand(line_maker make, amp_dtype dtype, int64_t lines, int64_t k_size)
{
    matrix operand = matrix_new(dtype, 1, lines, k_size, BY_ROWS);
    for (int64_t i = 0; i < lines; i++)
        make(at(&operand, 0, i, 0), k_size, i);
    matrix_commit(&operand);
    return operand;
}

static void check_family(const family *f, amp_dtype dtype)
{
    int64_t k_size = f->k_size ? f->k_size : K_SIZE, lines = k_size > K_SIZE ? FEWER_LINES : LINES;
    matrix a = make_operand(f->a, dtype, lines, k_size),
           b = make_operand(f->b, dtype, lines, k_size);
    double shares[ROLE_COUNT];
    check_contract(f->name, a.view, amp_matrix_transposed(b.view), shares);
    if (has_fast_kernel() && (shares[AMP_MATMUL_FORWARD] < f->forward_share ||
                              shares[AMP_MATMUL_GRAD_WEIGHT] < f->gradient_share))
        fail_msg("%s: only %.3f and %.3f of the work was fast", f->name, shares[AMP_MATMUL_FORWARD],
                 shares[AMP_MATMUL_GRAD_WEIGHT]);
    if (k_size <= K_SIZE)
        check_contract(f->name, b.view, amp_matrix_transposed(a.view), shares);
    FREE_MATRICES(&a, &b);
}

TEST(every_family_keeps_the_contract)
{
    for (const family *f = families; f < families + LENGTH(families); f++) {
        if (f->dtype != AMP_FLOAT16)
            check_family(f, AMP_BFLOAT16);
        if (f->dtype != AMP_BFLOAT16)
            check_family(f, AMP_FLOAT16);
    }
}

static line_maker any_maker(void)
{
    const family *f = &families[random_below(LENGTH(families))];
    return random_below(2) ? f->a : f->b;
}

/* Sums that come near overflow may overflow in one order and not in another. */
static line_maker any_modest_maker(void)
{
    line_maker make = any_maker();
    return make == bf16_top || make == some_lines_huge ? gaussian : make;
}

/* A few lines are of another kind than the rest. */
static matrix mixed_operand(amp_dtype dtype, int64_t lines, int64_t k_size)
{
    matrix operand = make_operand(any_modest_maker(), dtype, lines, k_size);
    for (int64_t left = random_below(lines / 4); left > 0; left--) {
        int64_t i = random_below(lines);
        any_modest_maker()(at(&operand, 0, i, 0), k_size, i);
    }
    matrix_commit(&operand);
    return operand;
}

TEST(any_pair_of_mixed_operands_keeps_the_contract)
{
    for (int trial = 0; trial < 60; trial++) {
        amp_dtype dtype = trial % 2 ? AMP_BFLOAT16 : AMP_FLOAT16;
        int64_t k_size = 64 + random_below(800);
        matrix a = mixed_operand(dtype, FEWER_LINES + random_below(20), k_size);
        matrix b = mixed_operand(dtype, FEWER_LINES + random_below(20), k_size);
        check_contract("mixed", a.view, amp_matrix_transposed(b.view), (double[ROLE_COUNT]){0});
        FREE_MATRICES(&a, &b);
    }
}

static void assert_same_row(const matrix *first, int64_t row, const matrix *second, int64_t other)
{
    for (int64_t j = 0; j < first->view.cols; j++)
        assert_near(*at(second, 0, other, j), *at(first, 0, row, j), 0);
}

TEST(a_rows_bits_depend_on_no_other_row_nor_on_its_place_or_the_threads)
{
    amp_raw_matmul_options options = options_for(AMP_MATMUL_FAST, AMP_MATMUL_FORWARD);
    for (int trial = 0; trial < 40; trial++) {
        amp_dtype dtype = trial % 2 ? AMP_BFLOAT16 : AMP_FLOAT16;
        int64_t k_size = 64 + random_below(800);
        matrix a = mixed_operand(dtype, LINES, k_size), other = mixed_operand(dtype, LINES, k_size);
        matrix b = trial % 4 < 2 ? mixed_operand(dtype, LINES, k_size)
                                 : make_operand(gaussian, dtype, LINES, k_size);
        for (int64_t i = 0; i < LINES; i += 3)
            memcpy(at(&other, 0, i * 5 % LINES, 0), at(&a, 0, i, 0), k_size * sizeof(double));
        matrix_commit(&other);
        matrix first = product_of(a.view, amp_matrix_transposed(b.view), &options);
        assert_ok(amp_set_num_threads(1 + trial % 5));
        matrix second = product_of(other.view, amp_matrix_transposed(b.view), &options);
        assert_ok(amp_set_num_threads(1));
        for (int64_t i = 0; i < LINES; i += 3)
            assert_same_row(&first, i, &second, i * 5 % LINES);
        FREE_MATRICES(&a, &other, &b, &first, &second);
    }
}

ELEMENTS(small_integers, (double)(random_below(255) - 127))
ELEMENTS(uneven_integers, (double)(random_below(3) - 1) * (k % 7 ? 1 : 15))

TEST(small_integers_are_exact_on_a_fast_engine)
{
    matrix a = make_operand(small_integers, AMP_BFLOAT16, LINES, K_SIZE);
    matrix b = make_operand(uneven_integers, AMP_FLOAT16, LINES, K_SIZE);
    amp_raw_matmul_options options = options_for(AMP_MATMUL_EXACT, AMP_MATMUL_FORWARD);
    matrix exact = product_of(a.view, amp_matrix_transposed(b.view), &options);
    for (int role = 0; role < ROLE_COUNT; role++) {
        options = options_for(AMP_MATMUL_FAST, (amp_matmul_role)role);
        amp_matmul_stats before = stats_now();
        matrix fast = product_of(a.view, amp_matrix_transposed(b.view), &options);
        assert_int_equal(stats_since(before).fast > LINES * LINES * K_SIZE / 2, has_fast_kernel());
        assert_memory_equal(fast.storage, exact.storage, fast.count * sizeof(float));
        matrix_free(&fast);
    }
    FREE_MATRICES(&a, &b, &exact);
}

TEST(a_row_that_falls_back_costs_only_itself)
{
    matrix a = make_operand(gaussian, AMP_FLOAT16, LINES, 512);
    matrix b = make_operand(gaussian, AMP_FLOAT16, LINES, 512);
    *at(&a, 0, 40, 7) = INFINITY;
    matrix_commit(&a);
    double shares[ROLE_COUNT];
    check_contract("one infinity", a.view, amp_matrix_transposed(b.view), shares);
    assert_near(shares[AMP_MATMUL_FORWARD], has_fast_kernel() ? 1 - 1.0 / LINES : 0, 1e-12);
    FREE_MATRICES(&a, &b);
}

TEST(results_repeat_whatever_ran_before_and_on_any_threads)
{
    matrix a = make_operand(log_normal, AMP_BFLOAT16, 301, 700);
    matrix noise = make_operand(non_finite, AMP_BFLOAT16, 301, 700);
    for (int turn = 0; turn <= ROLE_COUNT; turn++) {
        amp_raw_matmul_options options =
            options_for(turn < ROLE_COUNT ? AMP_MATMUL_FAST : AMP_MATMUL_EXACT,
                        (amp_matmul_role)(turn % ROLE_COUNT));
        matrix first = product_of(a.view, amp_matrix_transposed(a.view), &options);
        assert_ok(amp_set_num_threads(3));
        matrix other = product_of(noise.view, amp_matrix_transposed(noise.view), &options);
        matrix again = product_of(a.view, amp_matrix_transposed(a.view), &options);
        assert_ok(amp_set_num_threads(1));
        assert_memory_equal(again.storage, first.storage, first.count * sizeof(float));
        FREE_MATRICES(&first, &other, &again);
    }
    FREE_MATRICES(&a, &noise);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_family_keeps_the_contract),
        cmocka_unit_test(any_pair_of_mixed_operands_keeps_the_contract),
        cmocka_unit_test(a_rows_bits_depend_on_no_other_row_nor_on_its_place_or_the_threads),
        cmocka_unit_test(small_integers_are_exact_on_a_fast_engine),
        cmocka_unit_test(a_row_that_falls_back_costs_only_itself),
        cmocka_unit_test(results_repeat_whatever_ran_before_and_on_any_threads),
    };
    setenv("AMPKIT_ONEDNN", "0", 1);
    random_seed(2);
    amp_set_num_threads(1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
