/* Products of every layout and type, through the library and through the shared kernel. Operands
 * are small whole numbers, so that every order of summation gives the CPU's bits. */
#include "gpu/twins.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct matrix {
    twin data;
    int64_t first, row_stride, col_stride, batch_stride;
} matrix;

typedef struct product {
    int64_t batch, m, n, k;
    matrix out, a, b, addend, a_scale, b_scale;
    double alpha, beta;
    amp_dtype precision;
} product;

/* Sizes from here to a third more go to the library. */
static int64_t large_side;

static int64_t draw_side(bool large)
{
    if (!large)
        return 1 + draw(17);
    int64_t side = large_side + draw(large_side / 3);
    return draw(2) ? side : side + 15 - (side + 15) % 16;
}

/* By rows or by columns, and at times with gaps, an odd start, or backwards. */
static matrix draw_matrix(amp_dtype dtype, int64_t batch, int64_t rows, int64_t cols, bool is_input)
{
    bool by_columns = draw(2), is_dense = draw(2);
    int64_t step = is_dense || draw(4) ? 1 : 2, lines = by_columns ? cols : rows;
    int64_t leading = (by_columns ? rows : cols) * step + (is_dense ? 0 : draw(3));
    int64_t first = is_dense ? 0 : draw(5), apart = lines * leading + (is_dense ? 0 : draw(2));
    twin data = twin_random(dtype, first + batch * apart, 4, 1);
    if (is_input && !is_dense && draw(4) == 0) {
        first += (lines - 1) * leading;
        leading = -leading;
    }
    return (matrix){data, first, by_columns ? step : leading, by_columns ? leading : step,
                    is_input && draw(4) == 0 ? 0 : apart};
}

static product draw_product(amp_dtype a, amp_dtype b, amp_dtype out, bool large)
{
    product p = {draw(3) ? 1 : 3,  draw_side(large), draw_side(large),
                 draw_side(large), .alpha = 1,       .precision = out};
    p.a = draw_matrix(a, p.batch, p.m, p.k, true);
    p.b = draw_matrix(b, p.batch, p.k, p.n, true);
    p.out = draw_matrix(out, p.batch, p.m, p.n, false);
    return p;
}

static amp_matmul_operand operand_of(const matrix *m, int side)
{
    return (amp_matmul_operand){twin_at(m->data, side, m->first), m->row_stride, m->col_stride,
                                m->batch_stride};
}

static amp_matmul_launch launch_of(const product *p, int side, amp_matmul_stats *stats)
{
    return (amp_matmul_launch){sizeof(amp_matmul_launch),
                               p->batch,
                               p->m,
                               p->n,
                               p->k,
                               operand_of(&p->out, side),
                               operand_of(&p->a, side),
                               operand_of(&p->b, side),
                               operand_of(&p->addend, side),
                               p->alpha,
                               p->beta,
                               p->precision,
                               AMP_MATMUL_EXACT,
                               stats,
                               operand_of(&p->a_scale, side),
                               operand_of(&p->b_scale, side),
                               .role = AMP_MATMUL_FORWARD};
}

/* All of the result's memory is compared, so a write into a gap shows too. */
static void check(const product *p, bool large)
{
    amp_matmul_stats stats[SIDES] = {{0}};
    EACH_SIDE(side)
    {
        amp_matmul_launch launch = launch_of(p, side, &stats[side]);
        assert_ok(p->a_scale.data.count ? CALL(side, fused_matmul, &launch)
                                        : CALL(side, matmul, &launch));
    }
    assert_twins_agree(p->out.data, 0);
    bool by_library = large && !getenv("EXPECT_NO_LIBRARY");
    assert_int_equal(by_library ? stats[GPU].library : stats[GPU].exact,
                     p->batch * p->m * p->n * p->k);
}

static void add_addend(product *p, amp_dtype dtype)
{
    p->beta = 1;
    switch (draw(5)) {
    case 0: p->beta = 0; break;
    case 1: p->addend = p->out; break;
    case 2:
        p->addend = draw_matrix(dtype, p->batch, p->m, p->n, true);
        p->alpha = -0.5;
        p->beta = 2;
        break;
    default: p->addend = (matrix){twin_random(dtype, p->n + 1, 9, 1), draw(4) == 0, 0, 1, 0};
    }
}

static void check_types(const amp_dtype (*types)[4], int count, bool large, int rounds)
{
    for (int i = 0; i < count * rounds; i++) {
        const amp_dtype *given = types[i % count];
        if (!gpu_has(given[0]))
            continue;
        product p = draw_product(given[0], given[1], given[2], large);
        p.precision = given[3];
        add_addend(&p, given[0]);
        check(&p, large);
    }
}

/* Of a, b and the result, and the precision. */
static const amp_dtype float_types[][4] = {
    {AMP_FLOAT16, AMP_FLOAT16, AMP_FLOAT16, AMP_FLOAT16},
    {AMP_BFLOAT16, AMP_BFLOAT16, AMP_BFLOAT16, AMP_BFLOAT16},
    {AMP_BFLOAT16, AMP_BFLOAT16, AMP_FLOAT32, AMP_BFLOAT16},
    {AMP_FLOAT16, AMP_FLOAT16, AMP_FLOAT32, AMP_FLOAT32},
    {AMP_FLOAT32, AMP_FLOAT32, AMP_FLOAT32, AMP_FLOAT32},
    {AMP_FLOAT16, AMP_BFLOAT16, AMP_BFLOAT16, AMP_BFLOAT16},
};

static int large_rounds(void)
{
    return large_side < 100 ? 16 : 3;
}

TEST(small_products_in_any_layout)
{
    check_types(float_types, LENGTH(float_types), false, 8);
}

TEST(large_products_in_any_layout)
{
    check_types(float_types, LENGTH(float_types), true, large_rounds());
}

TEST(large_float64_products)
{
    static const amp_dtype wide[][4] = {{AMP_FLOAT64, AMP_FLOAT64, AMP_FLOAT64, AMP_FLOAT64}};
    check_types(wide, 1, true, large_rounds());
}

static twin powers_of_two(int64_t count)
{
    float values[1024];
    for (int64_t i = 0; i < count; i++)
        values[i] = ldexpf(1, (int)draw(7) - 3);
    return twin_of(values, AMP_FLOAT32, count, AMP_FLOAT32);
}

static void check_scaled(bool large, int rounds)
{
    static const amp_dtype formats[][2] = {{AMP_FLOAT8_E4M3FN, AMP_FLOAT8_E4M3FN},
                                           {AMP_FLOAT8_E5M2, AMP_FLOAT8_E4M3FN},
                                           {AMP_FLOAT8_E4M3FN, AMP_FLOAT8_E5M2},
                                           {AMP_FLOAT8_E5M2, AMP_FLOAT8_E5M2},
                                           {AMP_FLOAT8_E4M3FNUZ, AMP_FLOAT8_E5M2FNUZ}};
    for (int i = 0; i < rounds * LENGTH(formats); i++) {
        const amp_dtype *pair = formats[i % LENGTH(formats)];
        const amp_dtype *result = float_types[draw(LENGTH(float_types))];
        product p = draw_product(pair[0], pair[1], result[2], large);
        bool rowwise = draw(2);
        p.batch = 1;
        p.precision = result[3];
        p.a_scale = (matrix){powers_of_two(p.m), 0, rowwise, 0, 0};
        p.b_scale = (matrix){powers_of_two(p.n), 0, 0, rowwise && draw(4), 0};
        check(&p, large);
    }
}

TEST(small_scaled_products)
{
    check_scaled(false, 4);
}

TEST(large_scaled_products)
{
    check_scaled(true, large_rounds());
}

static void check_over_nan(int64_t side)
{
    product p = {1, side, side - 1, side + 2, .alpha = 1, .precision = AMP_FLOAT32};
    size_t bytes = (size_t)(p.m * p.n) * sizeof(float);
    float *nans = memset(test_malloc(bytes), 0xFF, bytes);
    p.a = (matrix){twin_random(AMP_FLOAT16, p.m * p.k, 4, 1), 0, p.k, 1, 0};
    p.b = (matrix){twin_random(AMP_FLOAT16, p.k * p.n, 4, 1), 0, p.n, 1, 0};
    p.out = (matrix){twin_of(nans, AMP_FLOAT32, p.m * p.n, AMP_FLOAT32), 0, p.n, 1, 0};
    test_free(nans);
    check(&p, true);
}

TEST(large_product_never_reads_its_result)
{
    check_over_nan(large_side);
}

/* CLBlast changes its method, and uses the workspace. */
TEST(large_product_of_four_times_the_side)
{
    check_over_nan(4 * large_side);
}

/* More than a grid's third dimension holds, and enough work for any library. */
TEST(large_batch_of_small_products)
{
    int64_t batch = 65535 + 3, m = 2, n = 3, k = large_side < 100 ? 2 : 43;
    product p = {batch, m, n, k, .alpha = 1, .precision = AMP_FLOAT32};
    p.a = (matrix){twin_random(AMP_FLOAT32, batch * m * k, 4, 1), 0, k, 1, m * k};
    p.b = (matrix){twin_random(AMP_FLOAT32, batch * k * n, 4, 1), 0, n, 1, k * n};
    p.out = (matrix){twin_random(AMP_FLOAT32, batch * m * n, 4, 1), 0, n, 1, m * n};
    check(&p, true);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_products_in_any_layout),
        cmocka_unit_test(small_scaled_products),
        cmocka_unit_test(large_products_in_any_layout),
        cmocka_unit_test(large_scaled_products),
        cmocka_unit_test(large_float64_products),
        cmocka_unit_test(large_product_never_reads_its_result),
        cmocka_unit_test(large_product_of_four_times_the_side),
        cmocka_unit_test(large_batch_of_small_products),
    };
    large_side = argc > 1 && strncmp(argv[1], "cuda", 4) == 0 ? 33 : 257;
    return run_on_device(argc, argv, tests, LENGTH(tests));
}
