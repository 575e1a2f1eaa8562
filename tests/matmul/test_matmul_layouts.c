/* Every shape, layout, type and epilogue, against sums in double.
 *
 * Operands are small integers, so every kernel's sums are exact in any order and the result
 * must be the reference rounded once, bit for bit. */
#include "matrices.h"

#include <math.h>

typedef enum addend_kind { NO_ADDEND, SEPARATE_ADDEND, ADDEND_IS_OUT } addend_kind;

typedef struct problem {
    int64_t batch, m, n, k;
    amp_dtype a_dtype, b_dtype, out_dtype, addend_dtype;
    layout a_layout, b_layout, out_layout, addend_layout;
    addend_kind addend;
    double alpha, beta;
    amp_matmul_mode mode;
    amp_matmul_role role;
} problem;

static const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16, AMP_FLOAT64};
static const amp_matmul_mode modes[] = {AMP_MATMUL_EXACT, AMP_MATMUL_FAST};

static problem plain(int64_t m, int64_t n, int64_t k, amp_dtype dtype, amp_matmul_mode mode)
{
    return (problem){.batch = 1,
                     .m = m,
                     .n = n,
                     .k = k,
                     .a_dtype = dtype,
                     .b_dtype = dtype,
                     .out_dtype = dtype,
                     .addend_dtype = dtype,
                     .alpha = 1,
                     .beta = 1,
                     .mode = mode};
}

static double small_integer(void)
{
    return (double)(random_below(31) - 15);
}

static matrix expected_result(const problem *p, const matrix *a, const matrix *b,
                              const matrix *addend)
{
    matrix expected = matrix_new(p->out_dtype, p->batch, p->m, p->n, BY_ROWS);
    for (int64_t index = 0; index < p->batch * p->m * p->n; index++) {
        int64_t t = index / (p->m * p->n), i = index / p->n % p->m, j = index % p->n;
        double sum = 0;
        for (int64_t k = 0; k < p->k; k++)
            sum += *at(a, t, i, k) * *at(b, t, k, j);
        bool adds = p->addend != NO_ADDEND && p->beta != 0;
        expected.mirror[index] = p->alpha * sum + (adds ? p->beta * *at(addend, t, i, j) : 0);
    }
    matrix_commit(&expected);
    return expected;
}

static void assert_result(const problem *p, const matrix *out, const matrix *expected)
{
    for (int64_t index = 0; index < expected->count; index++) {
        int64_t t = index / (p->m * p->n), i = index / p->n % p->m, j = index % p->n;
        if (*at(out, t, i, j) != expected->mirror[index])
            fail_msg("%d of %dx%dx%d, types %d %d %d, layouts %d %d %d, mode %d: "
                     "element (%d, %d, %d) is %g, not %g",
                     (int)p->batch, (int)p->m, (int)p->n, (int)p->k, p->a_dtype, p->b_dtype,
                     p->out_dtype, p->a_layout, p->b_layout, p->out_layout, p->mode, (int)t, (int)i,
                     (int)j, *at(out, t, i, j), expected->mirror[index]);
    }
}

/* Returns the counts of the kernels that ran. */
static amp_matmul_stats check(problem p)
{
    matrix a = matrix_new(p.a_dtype, p.batch, p.m, p.k, p.a_layout);
    matrix b = matrix_new(p.b_dtype, p.batch, p.k, p.n, p.b_layout);
    matrix out = matrix_new_output(p.out_dtype, p.batch, p.m, p.n, p.out_layout);
    matrix separate = matrix_new(p.addend_dtype, p.batch, p.m, p.n, p.addend_layout);
    matrix *addend = p.addend == ADDEND_IS_OUT ? &out : &separate;
    matrix_fill(&a, small_integer);
    matrix_fill(&b, small_integer);
    if (p.addend != NO_ADDEND && p.beta != 0)
        matrix_fill(addend, small_integer);
    else if (p.addend != NO_ADDEND)
        matrix_commit(addend); /* NaN, which must not be read */
    matrix expected = expected_result(&p, &a, &b, addend);

    amp_raw_matmul_options options;
    amp_raw_matmul_options_init(&options, sizeof options);
    options.batch = p.batch;
    options.alpha = p.alpha;
    options.beta = p.beta;
    options.addend = p.addend == NO_ADDEND ? NULL : &addend->view;
    options.mode = p.mode;
    options.role = p.role;
    amp_matmul_stats before = stats_now();
    assert_ok(amp_raw_matmul(out.view, a.view, b.view, &options));
    amp_matmul_stats ran = stats_since(before);

    assert_guards_intact(&out);
    assert_result(&p, &out, &expected);
    assert_int_equal(ran.fast + ran.refused + ran.exact + ran.library, p.batch * p.m * p.n * p.k);
    FREE_MATRICES(&a, &b, &out, &separate, &expected);
    return ran;
}

static problem transposed(problem p, int which)
{
    p.a_layout = which & 1 ? BY_COLS : BY_ROWS;
    p.b_layout = which & 2 ? BY_COLS : BY_ROWS;
    return p;
}

TEST(sizes_round_a_tile)
{
    const int64_t sides[] = {1, 2, 3, 5, 6, 7, 8, 9, 12, 13, 15, 16, 17, 31, 32, 33};
    const int64_t k_sizes[] = {0, 1, 2, 15, 32, 65};
    int turn = 0;
    for (int m = 0; m < LENGTH(sides); m++)
        for (int n = 0; n < LENGTH(sides); n++)
            for (int k = 0; k < LENGTH(k_sizes); k++)
                for (int d = 0; d < LENGTH(dtypes); d++)
                    check(transposed(
                        plain(sides[m], sides[n], k_sizes[k], dtypes[d], AMP_MATMUL_EXACT),
                        turn++ % 5));
}

/* For sizes that a fast engine takes. */
static void check_large(problem p)
{
    amp_matmul_stats ran = check(p);
    if (has_fast_kernel() && amp_dtype_size(p.a_dtype) == 2)
        assert_true(ran.exact == 0 && ran.fast + ran.library > 0);
}

TEST(sizes_round_a_block_and_a_slab)
{
    const int64_t full[][3] = {{113, 114, 639}, {128, 128, 640}, {129, 113, 641},
                               {89, 97, 2700},  {1030, 97, 97},  {49, 8300, 65}};
    const int64_t thin[][3] = {{1, 300, 1100}, {300, 1, 513}, {1, 37, 4203},
                               {4203, 1, 67},  {2, 2100, 70}, {1100, 5, 70},
                               {130, 140, 1},  {4, 70, 2100}, {9, 300, 70}};
    for (int turn = 0; turn < 4; turn++) {
        for (int s = 0; s < LENGTH(full); s++)
            check_large(transposed(
                plain(full[s][0], full[s][1], full[s][2], dtypes[(s + turn) % 4], AMP_MATMUL_FAST),
                turn));
        for (int s = 0; s < LENGTH(thin); s++)
            check(transposed(
                plain(thin[s][0], thin[s][1], thin[s][2], dtypes[(s + turn) % 4], AMP_MATMUL_FAST),
                turn));
    }
}

static int64_t random_side(bool large)
{
    return large ? 112 + random_below(40) : 1 + random_below(random_below(2) ? 8 : 70);
}

static problem random_problem(bool large)
{
    const double factors[] = {1, 1, -0.5, 3, 0};
    problem p = plain(1, 1, 1, AMP_FLOAT64, modes[large || random_below(2)]);
    p.m = random_side(large);
    p.n = random_side(large);
    p.k = random_side(large) + (random_below(8) ? 0 : 512);
    p.batch = 1 + random_below(large ? 2 : 4);
    if (random_below(8)) {
        p.a_dtype = dtypes[large ? 1 + random_below(2) : random_below(3)];
        p.b_dtype = dtypes[large ? 1 + random_below(2) : random_below(3)];
        p.out_dtype = dtypes[random_below(3)];
        p.addend_dtype = dtypes[random_below(3)];
    }
    p.a_layout = (layout)random_below(LAYOUT_COUNT);
    p.b_layout = (layout)random_below(LAYOUT_COUNT);
    p.addend_layout = (layout)random_below(LAYOUT_COUNT);
    p.out_layout = (layout)random_below(OUTPUT_LAYOUT_COUNT);
    p.addend = (addend_kind)random_below(3);
    p.role = (amp_matmul_role)random_below(ROLE_COUNT);
    p.alpha = factors[random_below(LENGTH(factors))];
    p.beta = factors[random_below(LENGTH(factors))];
    return p;
}

TEST(any_mix_of_layouts_types_and_epilogues)
{
    for (int i = 0; i < 3000; i++)
        check(random_problem(false));
    for (int i = 0; i < 120; i++)
        check_large(random_problem(true));
}

TEST(some_rows_times_a_weight_that_lies_by_columns)
{
    const int64_t sizes[][3] = {
        {5, 128, 128}, {8, 131, 769}, {17, 197, 135}, {33, 145, 1543}, {40, 290, 130}};
    for (int turn = 0; turn < 3 * LENGTH(sizes); turn++) {
        problem p = random_problem(true);
        p.batch = 1;
        p.m = sizes[turn / 3][0];
        p.n = sizes[turn / 3][1];
        p.k = sizes[turn / 3][2];
        p.b_layout = BY_COLS;
        p.mode = AMP_MATMUL_EXACT;
        check(p);
    }
}

TEST(batches_of_tiny_matrices)
{
    for (int turn = 0; turn < 600; turn++) {
        problem p = random_problem(false);
        p.m = 1 + random_below(25);
        p.n = 1 + random_below(25);
        p.k = 1 + random_below(65);
        if (turn % 2)
            p = transposed(plain(p.m, p.n, p.k, dtypes[turn / 2 % 4], AMP_MATMUL_FAST),
                           turn / 8 % 4);
        p.batch = 4 + random_below(40);
        check(p);
    }
}

TEST(every_pair_of_layouts)
{
    for (int pair = 0; pair < LAYOUT_COUNT * LAYOUT_COUNT; pair++) {
        problem p = plain(19, 35, 37, dtypes[pair % 4], AMP_MATMUL_EXACT);
        p.batch = 2;
        p.a_layout = (layout)(pair / LAYOUT_COUNT);
        p.b_layout = (layout)(pair % LAYOUT_COUNT);
        check(p);
    }
}

TEST(a_linear_layer_and_its_gradients)
{
    for (int turn = 0; turn < 24; turn++) {
        problem p = transposed(plain(67, 45, 531, dtypes[turn / 12], AMP_MATMUL_FAST), turn % 4);
        p.addend = (addend_kind)(turn % 3);
        p.addend_layout = ONE_ROW;
        check(p);
    }
}

TEST(any_number_of_threads)
{
    const int32_t counts[] = {1, 3, 7, 64};
    for (int i = 0; i < LENGTH(counts); i++) {
        assert_ok(amp_set_num_threads(counts[i]));
        check(transposed(plain(400, 450, 100, AMP_BFLOAT16, AMP_MATMUL_FAST), i));
        check(transposed(plain(130, 250, 100, dtypes[i], AMP_MATMUL_EXACT), i));
        problem many_small = plain(9, 20, 11, dtypes[i], AMP_MATMUL_EXACT);
        many_small.batch = 700;
        check(many_small);
    }
    assert_ok(amp_set_num_threads(0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_round_a_tile),
        cmocka_unit_test(sizes_round_a_block_and_a_slab),
        cmocka_unit_test(any_mix_of_layouts_types_and_epilogues),
        cmocka_unit_test(some_rows_times_a_weight_that_lies_by_columns),
        cmocka_unit_test(batches_of_tiny_matrices),
        cmocka_unit_test(every_pair_of_layouts),
        cmocka_unit_test(a_linear_layer_and_its_gradients),
        cmocka_unit_test(any_number_of_threads),
    };
    random_seed(1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
