/* The int8 engine, on raw matrices. */
#include "contract.h"
#include "int8_reference.h"

#include <math.h>
#include <string.h>

/* The smallest square result that the engine takes. */
enum { SIDE = 64 };

static bool sums_in_int16(void)
{
    return strcmp(isa_name(), "avx2") == 0 || strcmp(isa_name(), "avx512") == 0;
}

/* Rounding errs by a scale over sqrt(12), and two operands are rounded. A full code of 127 is under
 * 4.5 standard deviations of a rotated line; a run's norm of 175 is under 1.5 sqrt(32) of them. */
static double row_limit(void)
{
    return sqrt(2.0 / 12) * (sums_in_int16() ? 1.5 * sqrt(32) / 175 : 4.5 / 127);
}

static matrix filled(amp_dtype dtype, int64_t rows, int64_t cols, layout kind, double (*draw)(void))
{
    matrix self = matrix_new(dtype, 1, rows, cols, kind);
    matrix_fill(&self, draw);
    return self;
}

/* Their squares sum exactly, in any order. */
static double small_integer(void)
{
    return (double)(random_below(16) * random_below(2) - random_below(8));
}

/* Multiplies a part, up to the edges, by `factor`. */
static void scale(matrix *self, int64_t row, int64_t rows, int64_t col, int64_t cols, double factor)
{
    for (int64_t i = row; i < row + rows && i < self->view.rows; i++)
        for (int64_t j = col; j < col + cols && j < self->view.cols; j++)
            *at(self, 0, i, j) *= factor;
}

/* Sets `fell_back` to the multiply-adds that were left to fp32. */
static matrix product_in_int8(const matrix *a, const matrix *b, uint64_t *fell_back)
{
    amp_raw_matmul_options options = options_for(AMP_MATMUL_INT8, AMP_MATMUL_FORWARD);
    amp_matmul_engine_stats before = engine_stats("int8");
    matrix out = product_of(a->view, b->view, &options);
    amp_matmul_engine_stats after = engine_stats("int8");
    *fell_back = after.fell_back - before.fell_back;
    assert_int_equal(after.multiply_adds - before.multiply_adds + *fell_back,
                     out.count * a->view.cols);
    return out;
}

static void assert_equal_values(const matrix *actual, const matrix *expected)
{
    for (int64_t i = 0; i < expected->view.rows; i++)
        for (int64_t j = 0; j < expected->view.cols; j++)
            assert_near(*at(actual, 0, i, j), *at(expected, 0, i, j), 0);
}

static void check_against_reference(matrix a, matrix b)
{
    uint64_t fell_back;
    matrix out = product_in_int8(&a, &b, &fell_back);
    matrix expected = int8_reference(&a, &b, sums_in_int16());
    assert_equal_values(&out, &expected);
    FREE_MATRICES(&a, &b, &out, &expected);
}

/* Holds each row to its natural size, the root of the sum of its squared products. Elements that
 * are not finite must be those of the exact mode. Returns the share that was left to fp32. */
static double check_rows(matrix a, matrix b)
{
    matrix_commit(&a);
    matrix_commit(&b);
    uint64_t fell_back;
    amp_raw_matmul_options options = options_for(AMP_MATMUL_EXACT, AMP_MATMUL_FORWARD);
    matrix out = product_in_int8(&a, &b, &fell_back), exact = product_of(a.view, b.view, &options);
    for (int64_t i = 0; i < a.view.rows; i++) {
        double error = 0, size = 0;
        for (int64_t j = 0; j < b.view.cols; j++) {
            double actual = *at(&out, 0, i, j), expected = *at(&exact, 0, i, j);
            if (!isfinite(expected)) {
                assert_near(actual, expected, 0);
                continue;
            }
            error += (actual - expected) * (actual - expected);
            for (int64_t k = 0; k < a.view.cols; k++) {
                double product = *at(&a, 0, i, k) * *at(&b, 0, k, j);
                size += product * product;
            }
        }
        /* The root of a mean of SIDE squares spreads by 1 / sqrt(2 SIDE). */
        assert_near(sqrt(error), 0, (1 + 4 / sqrt(2 * SIDE)) * row_limit() * sqrt(size));
    }
    double share = (double)fell_back / (double)(out.count * a.view.cols);
    FREE_MATRICES(&a, &b, &out, &exact);
    return share;
}

static matrix gaussian_a(int64_t k_size)
{
    return filled(AMP_BFLOAT16, SIDE, k_size, BY_ROWS, random_normal);
}

static matrix gaussian_b(int64_t k_size)
{
    return filled(AMP_BFLOAT16, k_size, SIDE, BY_ROWS, random_normal);
}

TEST(every_tail_and_layout_has_the_bits_of_the_reference)
{
    const int64_t k_sizes[] = {64, 65, 95, 96, 127, 200, 576, 640, 641, 2304, 2561, 100};
    const amp_dtype dtypes[] = {AMP_BFLOAT16, AMP_FLOAT16, AMP_BFLOAT16, AMP_FLOAT8_E4M3FN};
    random_seed(1);
    for (int turn = 0; turn < 17; turn++) { /* the rows and columns leave every remainder */
        int64_t k_size = k_sizes[turn % LENGTH(k_sizes)];
        amp_dtype dtype = dtypes[turn % LENGTH(dtypes)];
        matrix a = filled(dtype, SIDE + turn, k_size, turn % OUTPUT_LAYOUT_COUNT, small_integer);
        matrix b = filled(dtype, k_size, SIDE + 3 * turn, turn / 3, small_integer);
        scale(&a, 0, INT32_MAX, 5, 1, 16);
        scale(&b, k_size - 1, 1, 0, INT32_MAX, 8);
        matrix_commit(&a);
        matrix_commit(&b);
        check_against_reference(a, b);
    }
}

TEST(so_does_a_vocabulary_sized_k)
{
    random_seed(2);
    check_against_reference(filled(AMP_BFLOAT16, SIDE, 50257, BY_ROWS, small_integer),
                            filled(AMP_BFLOAT16, 50257, SIDE, BY_ROWS, small_integer));
}

/* Lines that rotate into equal codes or into one, each against itself and its negative. */
TEST(the_largest_sums_neither_saturate_nor_wrap)
{
    enum { K_SIZE = 640 };
    matrix a = matrix_new(AMP_BFLOAT16, 1, SIDE, K_SIZE, BY_ROWS);
    matrix b = matrix_new(AMP_BFLOAT16, 1, K_SIZE, SIDE, BY_COLS);
    for (int64_t i = 0; i < SIDE; i++) {
        for (int64_t k = 0; k < K_SIZE; k++) {
            /* Every K index has the same sum of squares, so balancing changes nothing. */
            int place = (int)(k / (K_SIZE / 32)), own = (int)(i % 32);
            double value = i < 32 ? place == own : __builtin_parity(place & own) ? -1 : 1;
            *at(&a, 0, i, k) = value * int8_sign(k);
            *at(&b, 0, k, i) = value * int8_sign(k) * (i % 2 ? -1 : 1);
        }
    }
    matrix_commit(&a);
    matrix_commit(&b);
    check_against_reference(a, b);
}

TEST(outliers_cost_no_accuracy)
{
    random_seed(3);
    assert_near(check_rows(gaussian_a(576), gaussian_b(576)), 0, 0);

    /* Channels that are large in one operand and small in the other, and lines of any size. */
    matrix a = gaussian_a(576), b = gaussian_b(576);
    for (int64_t k = 0; k < 576; k += 50) {
        scale(&a, 0, SIDE, k, 1, k % 100 ? 0x1p10 : 0x1p-10);
        scale(&b, k, 1, 0, SIDE, k % 100 ? 0x1p-10 : 0x1p10);
    }
    scale(&a, 3, 1, 0, 576, 0x1p-80);
    assert_near(check_rows(a, b), 0, 0);

    /* One large element in each row, which only the rotation can spread. Over 32 places it raises
     * their size by sqrt(1 + 12^2 / 32), where unrotated it would be 12 standard deviations. */
    a = filled(AMP_BFLOAT16, 8 * SIDE, SIDE, BY_ROWS, random_normal);
    for (int64_t i = 0; i < a.view.rows; i++)
        *at(&a, 0, i, i % SIDE) = 12;
    assert_near(check_rows(a, gaussian_b(SIDE)), 0, 0);
}

/* Multiplies by ones, on either side, a square matrix with a diagonal of -1 and `small` elsewhere.
 * The -1 rotates into 32 full codes, and each of a line's codes errs by 1 / sqrt(12). */
static void check_sums_of_lines(double small, bool errors_cancel)
{
    enum { K_SIZE = 640 };
    matrix a = matrix_new(AMP_BFLOAT16, 1, K_SIZE, K_SIZE, BY_ROWS);
    matrix ones = matrix_new(AMP_BFLOAT16, 1, K_SIZE, K_SIZE / 8, BY_ROWS);
    for (int64_t i = 0; i < a.count; i++)
        a.mirror[i] = i % (K_SIZE + 1) ? small : -1;
    for (int64_t i = 0; i < ones.count; i++)
        ones.mirror[i] = 1;
    matrix_commit(&a);
    matrix_commit(&ones);
    double deviation = hypot(sqrt(K_SIZE / 32.0 / 12) / 127, row_limit() / sqrt(2));
    for (int side = 0; side < 2; side++) {
        uint64_t fell_back;
        matrix out = product_in_int8(side ? &ones : &a, side ? &a : &ones, &fell_back);
        double mean = 0, expected = (K_SIZE - 1) * small - 1;
        for (int64_t i = 0; i < out.count; i++) {
            assert_near(out.mirror[i], expected, 5 * deviation);
            mean += out.mirror[i] / (double)out.count;
        }
        if (errors_cancel)
            assert_near(mean, expected, 5 * deviation / sqrt(K_SIZE));
        matrix_free(&out);
        ones.view = amp_matrix_transposed(ones.view);
    }
    FREE_MATRICES(&a, &ones);
}

/* As in a loss's gradient. They are far below a step, and together a third of the large one. */
TEST(small_elements_are_not_lost_beside_a_large_one)
{
    check_sums_of_lines(0x1p-11, false);
}

TEST(the_dither_leaves_no_error_that_all_lines_share)
{
    check_sums_of_lines(0, true);
}

TEST(infinities_and_nans_are_where_the_exact_mode_has_them)
{
    const double specials[] = {INFINITY, -INFINITY, NAN};
    random_seed(4);
    for (int turn = 0; turn < 6; turn++) {
        matrix a = gaussian_a(704), b = gaussian_b(704);
        int64_t k = turn % 3 ? 703 : 0;
        *(turn % 2 ? at(&a, 0, 63, k) : at(&b, 0, k, 17)) = specials[turn / 2];
        if (turn == 1) /* they must show even in a block that is otherwise skipped */
            scale(&b, 352, 352, 0, SIDE, 0);
        assert_near(check_rows(a, b), 0.5, 0); /* one of the two blocks */
    }
}

TEST(zeros_give_zeros)
{
    random_seed(5);
    for (int turn = 0; turn < 4; turn++) {
        matrix a = gaussian_a(704), b = gaussian_b(704);
        if (turn == 0)
            scale(&a, 0, SIDE, 0, 704, 0);
        else if (turn == 1) /* the first block */
            scale(&b, 0, 352, 0, SIDE, 0);
        else if (turn == 2)
            scale(&a, 7, 20, 0, 704, 0);
        else { /* what meets only zeros sets no step */
            scale(&a, 0, SIDE, 100, 32, 0);
            scale(&b, 100, 32, 0, SIDE, 0x1p20);
        }
        assert_near(check_rows(a, b), 0, 0);
    }
    matrix a = gaussian_a(128), b = gaussian_b(128); /* only their products are all zero */
    scale(&a, 0, SIDE, 0, 64, 0);
    scale(&b, 64, 64, 0, SIDE, 0);
    assert_near(check_rows(a, b), 1, 0);
}

TEST(both_ends_of_the_range_keep_their_accuracy)
{
    const struct {
        int a, b;
        double in_fp32;
    } exponents[] = {{58, 58, 0},  {58, -48, 0}, {-48, -48, 0}, {62, 0, 1},
                     {120, -9, 1}, {-60, 0, 1},  {30, -80, 1},  {-128, 100, 1}};
    random_seed(6);
    for (int i = 0; i < LENGTH(exponents); i++) {
        matrix a = gaussian_a(96), b = gaussian_b(96);
        scale(&a, 0, SIDE, 0, 96, ldexp(1, exponents[i].a));
        scale(&b, 0, 96, 0, SIDE, ldexp(1, exponents[i].b));
        assert_near(check_rows(a, b), exponents[i].in_fp32, 0);
    }
    /* One K index whose squares underflow, and whose products are as large as any. */
    matrix a = gaussian_a(96), b = gaussian_b(96);
    scale(&a, 0, SIDE, 0, 96, 0x1p-25);
    scale(&a, 0, SIDE, 9, 1, 0x1p-55);
    scale(&b, 9, 1, 0, SIDE, 0x1p55);
    assert_near(check_rows(a, b), 1, 0);
}

TEST(float32_operands_are_rounded_as_they_are_read)
{
    random_seed(7);
    for (int turn = 0; turn < 4; turn++) {
        amp_dtype low = turn < 2 ? AMP_BFLOAT16 : AMP_FLOAT16;
        matrix wide[2], narrow[2];
        for (int i = 0; i < 2; i++) {
            layout kind = (turn + i) % 2 ? BY_ROWS : BY_COLS;
            wide[i] = filled(AMP_FLOAT32, i ? 150 : 70, i ? 90 : 150, kind, random_normal);
            narrow[i] = matrix_new(low, 1, wide[i].view.rows, wide[i].view.cols, kind);
            memcpy(narrow[i].mirror, wide[i].mirror, wide[i].count * sizeof(double));
            matrix_commit(&narrow[i]);
        }
        amp_raw_matmul_options options = options_for(AMP_MATMUL_INT8, AMP_MATMUL_FORWARD);
        options.autocast_dtype = low;
        uint64_t fell_back;
        matrix out = product_of(wide[0].view, wide[1].view, &options);
        matrix expected = product_in_int8(&narrow[0], &narrow[1], &fell_back);
        assert_equal_values(&out, &expected);
        FREE_MATRICES(&wide[0], &wide[1], &narrow[0], &narrow[1], &out, &expected);
    }
}

TEST(a_batch_takes_alpha_an_addend_and_a_narrow_result)
{
    enum { BATCH = 3, ROWS = 70, COLS = 75, K_SIZE = 100 };
    random_seed(8);
    matrix a = matrix_new(AMP_BFLOAT16, BATCH, ROWS, K_SIZE, PADDED_ROWS);
    matrix b = matrix_new(AMP_BFLOAT16, BATCH, K_SIZE, COLS, PADDED_COLS);
    matrix bias = matrix_new(AMP_FLOAT32, BATCH, ROWS, COLS, ONE_ROW);
    matrix out = matrix_new_output(AMP_BFLOAT16, BATCH, ROWS, COLS, PADDED_ROWS);
    matrix_fill(&a, small_integer);
    matrix_fill(&b, small_integer);
    matrix_fill(&bias, small_integer);
    amp_raw_matmul_options options = options_for(AMP_MATMUL_INT8, AMP_MATMUL_GRAD_WEIGHT);
    options.batch = BATCH, options.alpha = 0.25, options.addend = &bias.view;
    assert_ok(amp_raw_matmul(out.view, a.view, b.view, &options));
    assert_guards_intact(&out);
    for (int64_t n = 0; n < BATCH; n++) {
        matrix own_a = a, own_b = b;
        own_a.origin += n * a.view.batch_stride;
        own_b.origin += n * b.view.batch_stride;
        matrix expected = int8_reference(&own_a, &own_b, sums_in_int16());
        for (int64_t i = 0; i < ROWS; i++) {
            for (int64_t j = 0; j < COLS; j++) {
                double value = 0.25 * *at(&expected, 0, i, j) + *at(&bias, n, i, j);
                assert_near(*at(&out, n, i, j), value, 0x1p-8 * fabs(value));
            }
        }
        matrix_free(&expected);
    }
    FREE_MATRICES(&a, &b, &bias, &out);
}

TEST(threads_change_no_bit)
{
    /* Strips; columns too; several slabs along K; and a result that is computed transposed. */
    const int64_t shapes[][3] = {{301, 90, 700}, {66, 250, 200}, {70, 64, 2700}, {40, 300, 130}};
    random_seed(9);
    for (int i = 0; i < LENGTH(shapes); i++) {
        matrix a = filled(AMP_BFLOAT16, shapes[i][0], shapes[i][2], i % 2, random_normal);
        matrix b = filled(AMP_BFLOAT16, shapes[i][2], shapes[i][1], i / 2, random_normal);
        uint64_t fell_back;
        assert_ok(amp_set_num_threads(5));
        matrix shared = product_in_int8(&a, &b, &fell_back);
        assert_ok(amp_set_num_threads(1));
        matrix alone = product_in_int8(&a, &b, &fell_back);
        assert_equal_values(&shared, &alone);
        FREE_MATRICES(&shared, &alone);
        assert_near(check_rows(a, b), 0, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tail_and_layout_has_the_bits_of_the_reference),
        cmocka_unit_test(so_does_a_vocabulary_sized_k),
        cmocka_unit_test(the_largest_sums_neither_saturate_nor_wrap),
        cmocka_unit_test(outliers_cost_no_accuracy),
        cmocka_unit_test(small_elements_are_not_lost_beside_a_large_one),
        cmocka_unit_test(the_dither_leaves_no_error_that_all_lines_share),
        cmocka_unit_test(infinities_and_nans_are_where_the_exact_mode_has_them),
        cmocka_unit_test(zeros_give_zeros),
        cmocka_unit_test(both_ends_of_the_range_keep_their_accuracy),
        cmocka_unit_test(float32_operands_are_rounded_as_they_are_read),
        cmocka_unit_test(a_batch_takes_alpha_an_addend_and_a_narrow_result),
        cmocka_unit_test(threads_change_no_bit),
    };
    enum { SKIPPED = 77 };
    return has_int8_kernel() ? cmocka_run_group_tests(tests, NULL, NULL) : SKIPPED;
}
