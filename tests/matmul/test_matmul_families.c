/* The fast mode's contract, on the kinds of data that break unguarded quantization. */
#include "contract.h"

#include <math.h>
#include <stdlib.h>

enum { LINES = 136, FEWER_LINES = 112, DEPTH = 600, VOCABULARY = 50000 };

/* Sets one line of an operand: a row of `a`, or a column of `b`. */
typedef void (*line_maker)(double *line, int64_t depth, int64_t index);

/* Defines a line maker by the value of element k. `draw` is one normal value for the line. */
#define ELEMENTS(name, value)                                                                      \
    static void name(double *line, int64_t depth, int64_t index)                                   \
    {                                                                                              \
        const double draw = random_normal();                                                       \
        (void)draw, (void)index;                                                                   \
        for (int64_t k = 0; k < depth; k++)                                                        \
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
ELEMENTS(one_hot, k == index * index % depth)
ELEMENTS(permutation, k == index * 7 % depth)
ELEMENTS(block_diagonal, k * 4 / depth == index * 4 / LINES ? random_normal() : 0)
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

static void normalize(double *line, int64_t depth)
{
    double sum = 0;
    for (int64_t k = 0; k < depth; k++)
        sum += line[k];
    for (int64_t k = 0; k < depth; k++)
        line[k] /= sum;
}

static void softmax(double *line, int64_t depth, int64_t index)
{
    for (int64_t k = 0; k < depth; k++)
        line[k] = exp((double)(index % 5) * random_normal());
    normalize(line, depth);
}

static void softmax_with_sink(double *line, int64_t depth, int64_t index)
{
    softmax(line, depth, index);
    line[0] = 30;
    normalize(line, depth);
}

ELEMENTS(values_with_sink, (1 + random_normal()) * (k ? 1 : 1e-3))

static void logit_gradient(double *line, int64_t depth, int64_t index)
{
    softmax(line, depth, index);
    line[random_below(depth)] -= 1;
}

typedef struct family {
    const char *name;
    line_maker a, b;
    double min_fast_share;
    int64_t depth;   /* 0: DEPTH */
    amp_dtype dtype; /* the default: both 16-bit types */
} family;

#define FAMILY(a_lines, b_lines, ...)                                                              \
    {                                                                                              \
        .name = #a_lines " by " #b_lines, .a = a_lines, .b = b_lines,                              \
        .min_fast_share = __VA_ARGS__                                                              \
    }

static const family families[] = {
    FAMILY(gaussian, gaussian, 1),
    FAMILY(lines_of_any_size, lines_of_any_size, 1),
    FAMILY(log_normal, gaussian, 0.9),
    FAMILY(log_normal, one_dominant_line, 0),
    FAMILY(log_normal, log_normal, 0.9),
    FAMILY(huge_channels, gaussian, 0.95),
    FAMILY(huge_channels, tiny_channels, 0.95),
    FAMILY(huge_channels, dead_channels, 0.95),
    FAMILY(causal_growth, decay, 0),
    FAMILY(causal_growth, gaussian, 0.9),
    FAMILY(one_hot, gaussian, 0.95),
    FAMILY(permutation, log_normal, 0.9),
    FAMILY(block_diagonal, gaussian, 0.95),
    FAMILY(block_diagonal, block_diagonal, 0),
    FAMILY(softmax, gaussian, 0.95),
    FAMILY(softmax_with_sink, gaussian, 0.9),
    FAMILY(softmax_with_sink, values_with_sink, 0.9),
    FAMILY(logit_gradient, gaussian, 0.9, .depth = VOCABULARY, .dtype = AMP_BFLOAT16),
    FAMILY(massive_tokens, gaussian, 0.9),
    FAMILY(massive_tokens, sparse_relu, 0),
    FAMILY(padded_tokens, massive_tokens, 0.9),
    FAMILY(uneven_tokens, sparse_relu, 0),
    FAMILY(relu, gaussian, 1),
    FAMILY(sparse_relu, gaussian, 0.95),
    FAMILY(sparse_relu, sparse_relu, 0.9),
    FAMILY(zeros, gaussian, 1),
    FAMILY(large_mean, gaussian, 0.95),
    FAMILY(large_mean, large_mean, 0.95),
    FAMILY(constant, gaussian, 0.9),
    FAMILY(constant, constant, 0.95),
    FAMILY(spikes, constant, 0),
    FAMILY(spikes, large_mean, 0, .depth = 16384, .dtype = AMP_FLOAT16),
    FAMILY(turning_spikes, turning_mean, 0, .depth = 1024, .dtype = AMP_FLOAT16),
    FAMILY(constant_with_spikes, ones_but_at_spikes, 0),
    FAMILY(gaussian, log_normal, 0, .depth = 3),
    FAMILY(gaussian, log_normal, 0, .depth = 15),
    FAMILY(bf16_top, very_small, 0, .dtype = AMP_BFLOAT16),
    FAMILY(bf16_top, very_large, 0, .dtype = AMP_BFLOAT16), /* overflows */
    FAMILY(bf16_bottom, very_large, 0, .dtype = AMP_BFLOAT16),
    FAMILY(very_small, very_small, 1, .dtype = AMP_BFLOAT16),
    FAMILY(very_large, very_large, 0.95, .dtype = AMP_BFLOAT16),
    FAMILY(some_lines_tiny, some_lines_huge, 0.9, .dtype = AMP_BFLOAT16),
    FAMILY(vanishing_channels, only_those_channels, 0.9, .dtype = AMP_BFLOAT16),
    FAMILY(f16_top, f16_top, 0.95, .dtype = AMP_FLOAT16),
    FAMILY(f16_top, f16_bottom, 0.95, .dtype = AMP_FLOAT16),
    FAMILY(f16_bottom, f16_bottom, 1, .dtype = AMP_FLOAT16),
    FAMILY(e4m3, e4m3, 1, .dtype = AMP_BFLOAT16),
    FAMILY(e5m2, e4m3, 0.9, .dtype = AMP_BFLOAT16),
    FAMILY(non_finite, gaussian, 0.95),
    FAMILY(non_finite, non_finite, 0.9),
};

static matrix make_operand(line_maker make, amp_dtype dtype, int64_t lines, int64_t depth)
{
    matrix operand = matrix_new(dtype, 1, lines, depth, BY_ROWS);
    for (int64_t i = 0; i < lines; i++)
        make(at(&operand, 0, i, 0), depth, i);
    matrix_commit(&operand);
    return operand;
}

static void check_product(const family *f, const matrix *left, const matrix *right)
{
    double share = check_contract(f->name, left->view, amp_matrix_transposed(right->view));
    if (has_fast_kernel() && share < f->min_fast_share)
        fail_msg("%s: only %.3f of the work was fast", f->name, share);
}

static void check_family(const family *f, amp_dtype dtype)
{
    int64_t depth = f->depth ? f->depth : DEPTH, lines = depth > DEPTH ? FEWER_LINES : LINES;
    matrix a = make_operand(f->a, dtype, lines, depth), b = make_operand(f->b, dtype, lines, depth);
    check_product(f, &a, &b);
    if (depth <= DEPTH)
        check_product(f, &b, &a);
    matrix_free(&a);
    matrix_free(&b);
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

ELEMENTS(small_integers, (double)(random_below(255) - 127))
ELEMENTS(uneven_integers, (double)(random_below(3) - 1) * outlier(k, 255))

TEST(small_integers_are_exact_on_the_fast_kernel)
{
    matrix a = make_operand(small_integers, AMP_BFLOAT16, LINES, DEPTH);
    matrix b = make_operand(uneven_integers, AMP_FLOAT16, LINES, DEPTH);
    matrix exact = matrix_new(AMP_FLOAT32, 1, LINES, LINES, BY_ROWS);
    matrix fast = matrix_new(AMP_FLOAT32, 1, LINES, LINES, BY_ROWS);
    multiply(exact.view, a.view, amp_matrix_transposed(b.view), AMP_MATMUL_EXACT);
    amp_matmul_stats before = stats_now();
    multiply(fast.view, a.view, amp_matrix_transposed(b.view), AMP_MATMUL_FAST);

    assert_int_equal(stats_since(before).fast, has_fast_kernel() ? LINES * LINES * DEPTH : 0);
    assert_memory_equal(fast.storage, exact.storage, fast.count * sizeof(float));
    matrix *all[] = {&a, &b, &exact, &fast};
    for (int i = 0; i < LENGTH(all); i++)
        matrix_free(all[i]);
}

TEST(a_refused_line_costs_only_itself)
{
    if (!has_fast_kernel())
        skip();
    matrix a = make_operand(gaussian, AMP_BFLOAT16, LINES, 512);
    matrix b = make_operand(gaussian, AMP_BFLOAT16, LINES, 512);
    *at(&a, 0, 40, 7) = INFINITY;
    matrix_commit(&a);
    amp_matmul_stats before = stats_now();
    check_contract("one infinity", a.view, amp_matrix_transposed(b.view));
    assert_int_equal(stats_since(before).refused, LINES * 512);
    matrix_free(&a);
    matrix_free(&b);
}

TEST(results_repeat_whatever_ran_before)
{
    matrix a = make_operand(log_normal, AMP_BFLOAT16, 301, 700);
    matrix noise = make_operand(non_finite, AMP_BFLOAT16, 301, 700);
    matrix first = matrix_new(AMP_FLOAT32, 1, 301, 301, BY_ROWS);
    matrix again = matrix_new(AMP_FLOAT32, 1, 301, 301, BY_ROWS);
    assert_ok(amp_set_num_threads(3));
    for (amp_matmul_mode mode = AMP_MATMUL_EXACT; mode <= AMP_MATMUL_FAST; mode++) {
        multiply(first.view, a.view, amp_matrix_transposed(a.view), mode);
        multiply(again.view, noise.view, amp_matrix_transposed(noise.view), mode);
        multiply(again.view, a.view, amp_matrix_transposed(a.view), mode);
        assert_memory_equal(again.storage, first.storage, first.count * sizeof(float));
    }
    assert_ok(amp_set_num_threads(1));
    matrix *all[] = {&a, &noise, &first, &again};
    for (int i = 0; i < LENGTH(all); i++)
        matrix_free(all[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_family_keeps_the_contract),
        cmocka_unit_test(small_integers_are_exact_on_the_fast_kernel),
        cmocka_unit_test(a_refused_line_costs_only_itself),
        cmocka_unit_test(results_repeat_whatever_ran_before),
    };
    setenv("AMPKIT_ONEDNN", "0", 1);
    random_seed(2);
    amp_set_num_threads(1); /* the shares depend on how the work is cut */
    return cmocka_run_group_tests(tests, NULL, NULL);
}
