/* Operands that are rounded as they are read, weights that are packed once, and the counts. */
#include "contract.h"

#include <math.h>
#include <string.h>

/* Rows, columns and K: for each engine, and for more than one slab each way. */
static const int64_t shapes[][3] = {{1, 70, 130},    {3, 45, 77},    {9, 300, 40},   {20, 21, 22},
                                    {100, 110, 700}, {90, 90, 2700}, {50, 8300, 70}, {5, 7, 0}};

/* Rows of these have outliers, and some fall back. */
static double heavy_tailed(void)
{
    return random_normal() * exp(1.5 * random_normal());
}

static matrix filled(amp_dtype dtype, int64_t rows, int64_t cols, layout kind)
{
    matrix self = matrix_new(dtype, 1, rows, cols, kind);
    matrix_fill(&self, heavy_tailed);
    return self;
}

static matrix cast_to(amp_dtype dtype, const matrix *source, layout kind)
{
    matrix self = matrix_new(dtype, 1, source->view.rows, source->view.cols, kind);
    memcpy(self.mirror, source->mirror, self.count * sizeof(double));
    matrix_commit(&self);
    return self;
}

static void assert_same_bits(const matrix *first, const matrix *second)
{
    assert_memory_equal(first->storage, second->storage, first->count * sizeof(float));
}

TEST(rounding_while_reading_gives_the_bits_of_casting_first)
{
    for (int turn = 0; turn < 4 * LENGTH(shapes); turn++) {
        const int64_t *shape = shapes[turn / 4];
        amp_dtype low = (turn + turn / 4) % 2 ? AMP_BFLOAT16 : AMP_FLOAT16;
        layout a_order = turn & 1 ? BY_COLS : BY_ROWS, b_order = turn & 2 ? BY_COLS : BY_ROWS;
        matrix a = filled(AMP_FLOAT32, shape[0], shape[2], a_order);
        matrix b = filled(AMP_FLOAT32, shape[2], shape[1], b_order);
        matrix low_a = cast_to(low, &a, a_order), low_b = cast_to(low, &b, b_order);
        amp_raw_matmul_options options = options_for(turn % 7 ? AMP_MATMUL_FAST : AMP_MATMUL_EXACT,
                                                     (amp_matmul_role)(turn % ROLE_COUNT));
        matrix expected = product_of(low_a.view, low_b.view, &options);
        options.autocast_dtype = low;
        matrix both = product_of(a.view, b.view, &options);
        matrix one = product_of(low_a.view, b.view, &options);
        assert_same_bits(&both, &expected);
        assert_same_bits(&one, &expected);
        FREE_MATRICES(&a, &b, &low_a, &low_b, &expected, &both, &one);
    }
}

TEST(a_packed_weight_gives_the_bits_of_the_values_that_it_was_packed_from)
{
    const amp_dtype lows[] = {AMP_BFLOAT16, AMP_FLOAT16, AMP_DTYPE_DEFAULT};
    for (int turn = 0; turn < 4 * LENGTH(shapes); turn++) {
        const int64_t *shape = shapes[turn / 4];
        matrix a = filled(AMP_FLOAT32, shape[0], shape[2], BY_ROWS);
        matrix b = filled(AMP_FLOAT32, shape[2], shape[1], turn % 2 ? BY_COLS : BY_ROWS);
        amp_raw_matmul_options options =
            options_for(turn % 5 ? AMP_MATMUL_FAST : AMP_MATMUL_EXACT, AMP_MATMUL_FORWARD);
        options.autocast_dtype = lows[turn % LENGTH(lows)];
        matrix expected = product_of(a.view, b.view, &options);
        amp_packed_matrix *packed = amp_raw_pack(b.view, &options);
        matrix_free(&b);

        matrix out = matrix_new(AMP_FLOAT32, 1, shape[0], shape[1], BY_ROWS);
        options.mode = AMP_MATMUL_DEFAULT;
        for (int32_t threads = 1; threads <= 3; threads += 2) {
            assert_ok(amp_set_num_threads(threads));
            assert_ok(amp_raw_matmul_packed(out.view, a.view, packed, &options));
            assert_same_bits(&out, &expected);
        }
        amp_release(packed);
        FREE_MATRICES(&a, &expected, &out);
    }
}

TEST(a_weight_that_was_packed_in_float32_is_rounded_by_a_call_that_asks)
{
    for (int turn = 0; turn < 2 * LENGTH(shapes); turn++) {
        const int64_t *shape = shapes[turn / 2];
        matrix a = filled(AMP_FLOAT32, shape[0], shape[2], BY_ROWS);
        matrix b = filled(AMP_FLOAT32, shape[2], shape[1], BY_ROWS);
        matrix out = matrix_new(AMP_FLOAT32, 1, shape[0], shape[1], BY_ROWS);
        amp_raw_matmul_options options =
            options_for(turn % 2 ? AMP_MATMUL_FAST : AMP_MATMUL_EXACT, AMP_MATMUL_FORWARD);
        amp_packed_matrix *packed = amp_raw_pack(b.view, &options);
        options.autocast_dtype = AMP_BFLOAT16;
        matrix expected = product_of(a.view, b.view, &options);
        assert_ok(amp_raw_matmul_packed(out.view, a.view, packed, &options));
        assert_same_bits(&out, &expected);
        amp_release(packed);
        FREE_MATRICES(&a, &b, &expected, &out);
    }
}

TEST(a_batch_shares_a_packed_weight)
{
    matrix a = matrix_new(AMP_BFLOAT16, 3, 100, 80, PADDED_ROWS);
    matrix b = matrix_new(AMP_BFLOAT16, 3, 80, 110, ONE_MATRIX);
    matrix expected = matrix_new(AMP_FLOAT32, 3, 100, 110, BY_ROWS);
    matrix out = matrix_new(AMP_FLOAT32, 3, 100, 110, BY_ROWS);
    matrix_fill(&a, heavy_tailed);
    matrix_fill(&b, heavy_tailed);
    amp_raw_matmul_options options = options_for(AMP_MATMUL_FAST, AMP_MATMUL_FORWARD);
    options.batch = 3;
    amp_packed_matrix *packed = amp_raw_pack(b.view, &options);
    assert_ok(amp_raw_matmul(expected.view, a.view, b.view, &options));
    assert_ok(amp_raw_matmul_packed(out.view, a.view, packed, &options));
    assert_same_bits(&out, &expected);
    amp_release(packed);
    FREE_MATRICES(&a, &b, &expected, &out);
}

static void assert_refused(amp_status status, amp_status expected, const char *cause)
{
    assert_int_equal(status, expected);
    assert_non_null(strstr(amp_error_message(), cause));
}

TEST(invalid_calls_are_refused_and_write_nothing)
{
    matrix a = filled(AMP_BFLOAT16, 4, 6, BY_ROWS), b = filled(AMP_BFLOAT16, 6, 5, BY_ROWS);
    matrix out = matrix_new_output(AMP_FLOAT32, 1, 4, 5, BY_ROWS);
    matrix_commit(&out);
    amp_raw_matmul_options options = options_for(AMP_MATMUL_FAST, AMP_MATMUL_FORWARD);
    amp_packed_matrix *turned = amp_raw_pack(amp_matrix_transposed(b.view), &options);
    amp_packed_matrix *packed = amp_raw_pack(b.view, &options);
    assert_refused(amp_raw_matmul_packed(out.view, a.view, turned, &options), AMP_ERR_SHAPE,
                   "b (5 x 6)");
    assert_refused(amp_raw_matmul_packed(out.view, a.view, NULL, &options), AMP_ERR_ARGUMENT,
                   "packed matrix");
    options.mode = AMP_MATMUL_EXACT;
    assert_refused(amp_raw_matmul_packed(out.view, a.view, packed, &options), AMP_ERR_ARGUMENT,
                   "mode");
    options.role = (amp_matmul_role)ROLE_COUNT;
    assert_refused(amp_raw_matmul(out.view, a.view, b.view, &options), AMP_ERR_ARGUMENT, "role");
    options.role = AMP_MATMUL_FORWARD;
    options.autocast_dtype = AMP_FLOAT32;
    assert_refused(amp_raw_matmul(out.view, a.view, b.view, &options), AMP_ERR_DTYPE, "autocast");
    assert_null(amp_raw_pack(b.view, &options));
    assert_null(amp_raw_pack(amp_matrix_dense(NULL, AMP_BFLOAT16, 6, 5), NULL));
    assert_null(
        amp_raw_pack((amp_matrix){b.view.data, AMP_BFLOAT16, 1LL << 31, 1LL << 31, 0, 0, 0}, NULL));
    matrix_fetch(&out);
    assert_true(isnan(*at(&out, 0, 0, 0)));
    amp_release(turned);
    amp_release(packed);
    FREE_MATRICES(&a, &b, &out);
}

static uint64_t work_of(const char *name)
{
    amp_matmul_engine_stats stats = engine_stats(name);
    return stats.multiply_adds + stats.fell_back;
}

static void assert_runs_on(const char *name, amp_dtype dtype, int64_t rows)
{
    matrix a = filled(dtype, rows, 128, BY_ROWS), b = filled(dtype, 128, 128, BY_COLS);
    matrix out = matrix_new(dtype, 1, rows, 128, BY_ROWS);
    uint64_t before = work_of(name);
    multiply(out.view, a.view, b.view, AMP_MATMUL_FAST);
    assert_int_equal(work_of(name) - before, rows * 128 * 128);
    FREE_MATRICES(&a, &b, &out);
}

TEST(each_engine_counts_its_own_work)
{
    assert_runs_on(has_fast_kernel() ? "int16" : "fp32", AMP_FLOAT16, 128);
    assert_runs_on("fp32", AMP_FLOAT16, 48);
    assert_runs_on("skinny", AMP_FLOAT16, 8);
    assert_runs_on("thin", AMP_FLOAT16, 1);
    assert_runs_on("float64", AMP_FLOAT64, 8);
    amp_matmul_engine_stats stats;
    assert_refused(amp_matmul_get_engine_stats(amp_matmul_engine_count(), &stats, sizeof stats),
                   AMP_ERR_INDEX, "outside");
    assert_refused(amp_matmul_get_engine_stats(-1, &stats, sizeof stats), AMP_ERR_INDEX, "outside");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounding_while_reading_gives_the_bits_of_casting_first),
        cmocka_unit_test(a_packed_weight_gives_the_bits_of_the_values_that_it_was_packed_from),
        cmocka_unit_test(a_weight_that_was_packed_in_float32_is_rounded_by_a_call_that_asks),
        cmocka_unit_test(a_batch_shares_a_packed_weight),
        cmocka_unit_test(invalid_calls_are_refused_and_write_nothing),
        cmocka_unit_test(each_engine_counts_its_own_work),
    };
    random_seed(5);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
