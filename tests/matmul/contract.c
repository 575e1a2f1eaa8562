#include "contract.h"

#include <math.h>

#define ELEMENT_LIMIT 0x1p-8
#define LINE_LIMIT 2e-3
/* A float32 sum may lose this much to underflow in each term. */
#define UNDERFLOW 0x1p-126

/* Over the products that make one element. */
typedef struct element_sums {
    double value, magnitudes, squares;
} element_sums;

typedef struct reference {
    const char *name;
    int64_t rows, cols, k_size;
    element_sums *elements;
    matrix exact;
} reference;

typedef struct line_error {
    double error, size; /* squared */
} line_error;

amp_raw_matmul_options options_for(amp_matmul_mode mode, amp_matmul_role role)
{
    amp_raw_matmul_options options;
    amp_raw_matmul_options_init(&options, sizeof options);
    options.mode = mode;
    options.role = role;
    return options;
}

void multiply(amp_matrix out, amp_matrix a, amp_matrix b, amp_matmul_mode mode)
{
    amp_raw_matmul_options options = options_for(mode, AMP_MATMUL_FORWARD);
    assert_ok(amp_raw_matmul(out, a, b, &options));
}

matrix product_of(amp_matrix a, amp_matrix b, const amp_raw_matmul_options *options)
{
    matrix out = matrix_new(AMP_FLOAT32, 1, a.rows, b.cols, BY_ROWS);
    assert_ok(amp_raw_matmul(out.view, a, b, options));
    matrix_fetch(&out);
    return out;
}

/* A dense copy in double, of a matrix that is dense by rows or by columns. */
static matrix upcast_rows(amp_matrix source)
{
    layout kind = source.col_stride == 1 ? BY_ROWS : BY_COLS;
    matrix stored = matrix_new(AMP_FLOAT64, 1, source.rows, source.cols, kind);
    matrix rows = matrix_new(AMP_FLOAT64, 1, source.rows, source.cols, BY_ROWS);
    assert_ok(amp_raw_cast(stored.mirror, AMP_FLOAT64, source.data, source.dtype, stored.count));
    for (int64_t i = 0; i < source.rows; i++)
        for (int64_t k = 0; k < source.cols; k++)
            *at(&rows, 0, i, k) = *at(&stored, 0, i, k);
    matrix_free(&stored);
    return rows;
}

static element_sums sum_products(const double *row, const double *col, int64_t k_size)
{
    element_sums sums = {0};
    for (int64_t k = 0; k < k_size; k++) {
        double product = row[k] * col[k];
        sums.value += product;
        sums.magnitudes += fabs(product);
        sums.squares += product * product;
    }
    return sums;
}

static reference reference_of(const char *name, amp_matrix a, amp_matrix b)
{
    amp_raw_matmul_options exact = options_for(AMP_MATMUL_EXACT, AMP_MATMUL_FORWARD);
    reference self = {name,
                      a.rows,
                      b.cols,
                      a.cols,
                      test_calloc(a.rows * b.cols, sizeof *self.elements),
                      product_of(a, b, &exact)};
    matrix rows = upcast_rows(a), cols = upcast_rows(amp_matrix_transposed(b));
    for (int64_t i = 0; i < self.rows * self.cols; i++)
        self.elements[i] =
            sum_products(at(&rows, 0, i / b.cols, 0), at(&cols, 0, i % b.cols, 0), a.cols);
    matrix_free(&rows);
    matrix_free(&cols);
    return self;
}

/* The error beyond underflow. A result that is not finite must be the exact mode's. */
static double error_at(const reference *self, const matrix *result, int64_t index)
{
    double value = result->mirror[index], exact = self->exact.mirror[index];
    if (!isfinite(value) || !isfinite(exact)) {
        assert_near(value, exact, 0);
        return NAN;
    }
    const element_sums *sums = &self->elements[index];
    double underflow = sums->magnitudes > 0 ? (double)self->k_size * UNDERFLOW : 0;
    return fmax(0, fabs(value - sums->value) - underflow);
}

static void assert_lines_within_limit(const reference *self, const line_error *lines, int64_t count,
                                      amp_matmul_role role)
{
    for (int64_t i = 0; i < count; i++)
        if (!(lines[i].error <= LINE_LIMIT * LINE_LIMIT * lines[i].size))
            fail_msg("%s, role %d: %s %d is off by %g of its size", self->name, (int)role,
                     i < self->rows ? "row" : "column", (int)(i < self->rows ? i : i - self->rows),
                     sqrt(lines[i].error / lines[i].size));
}

static void check_result(const reference *self, const matrix *result, amp_matmul_role role)
{
    line_error *lines = test_calloc(self->rows + self->cols, sizeof *lines);
    for (int64_t index = 0; index < result->count; index++) {
        const element_sums *sums = &self->elements[index];
        double error = error_at(self, result, index);
        /* In any role, a sum of zeros is zero. */
        bool is_protected = role == AMP_MATMUL_FORWARD || sums->magnitudes == 0;
        if (is_protected && error > ELEMENT_LIMIT * sums->magnitudes)
            fail_msg("%s, role %d: element %d is off by %g of its products' magnitudes", self->name,
                     (int)role, (int)index, error / sums->magnitudes);
        line_error *both[] = {&lines[index / self->cols], &lines[self->rows + index % self->cols]};
        for (int i = 0; i < LENGTH(both) && !isnan(error); i++) {
            both[i]->error += error * error;
            both[i]->size += sums->squares;
        }
    }
    assert_lines_within_limit(self, lines,
                              self->rows + (role == AMP_MATMUL_FORWARD ? 0 : self->cols), role);
    test_free(lines);
}

void check_contract(const char *name, amp_matrix a, amp_matrix b, double shares[ROLE_COUNT])
{
    reference self = reference_of(name, a, b);
    for (int role = 0; role < ROLE_COUNT; role++) {
        amp_raw_matmul_options options = options_for(AMP_MATMUL_FAST, (amp_matmul_role)role);
        amp_matmul_stats before = stats_now();
        matrix result = product_of(a, b, &options);
        shares[role] = (double)stats_since(before).fast / (double)(a.rows * a.cols * b.cols);
        check_result(&self, &result, options.role);
        matrix_free(&result);
    }
    test_free(self.elements);
    matrix_free(&self.exact);
}
