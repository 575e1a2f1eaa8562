#include "contract.h"

#include <math.h>

#define CONTRACT 1e-3

typedef struct line_error {
    double error, size; /* squared */
} line_error;

void multiply(amp_matrix out, amp_matrix a, amp_matrix b, amp_matmul_mode mode)
{
    amp_raw_matmul_options options;
    amp_raw_matmul_options_init(&options, sizeof options);
    options.mode = mode;
    assert_ok(amp_raw_matmul(out, a, b, &options));
}

/* A dense copy in double, of a matrix that is dense by rows or by columns. */
static matrix widened_rows(amp_matrix source)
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

static matrix product_in(amp_matmul_mode mode, amp_matrix a, amp_matrix b)
{
    matrix out = matrix_new(AMP_FLOAT32, 1, a.rows, b.cols, BY_ROWS);
    multiply(out.view, a, b, mode);
    matrix_fetch(&out);
    return out;
}

static line_error element_error(double result, const double *row, const double *col, int64_t depth)
{
    double sum = 0, size = 0;
    for (int64_t k = 0; k < depth; k++) {
        double product = row[k] * col[k];
        sum += product;
        size += product * product;
    }
    return (line_error){(result - sum) * (result - sum), size};
}

static void add_error(line_error *line, line_error element)
{
    line->error += element.error;
    line->size += element.size;
}

static void assert_within_contract(const char *name, const line_error *lines, int64_t rows,
                                   int64_t cols)
{
    for (int64_t i = 0; i < rows + cols; i++)
        if (!(lines[i].error <= CONTRACT * CONTRACT * lines[i].size))
            fail_msg("%s: %s %d is off by %g of its size", name, i < rows ? "row" : "column",
                     (int)(i < rows ? i : i - rows), sqrt(lines[i].error / lines[i].size));
}

double check_contract(const char *name, amp_matrix a, amp_matrix b)
{
    matrix rows = widened_rows(a), cols = widened_rows(amp_matrix_transposed(b));
    matrix exact = product_in(AMP_MATMUL_EXACT, a, b);
    amp_matmul_stats before = stats_now();
    matrix fast = product_in(AMP_MATMUL_FAST, a, b);
    amp_matmul_stats ran = stats_since(before);

    line_error *lines = test_calloc(a.rows + b.cols, sizeof *lines);
    for (int64_t index = 0; index < fast.count; index++) {
        int64_t i = index / b.cols, j = index % b.cols;
        double result = fast.mirror[index];
        if (!isfinite(result) || !isfinite(exact.mirror[index])) {
            assert_near(result, exact.mirror[index], 0);
            continue;
        }
        line_error element = element_error(result, at(&rows, 0, i, 0), at(&cols, 0, j, 0), a.cols);
        add_error(&lines[i], element);
        add_error(&lines[a.rows + j], element);
    }
    assert_within_contract(name, lines, a.rows, b.cols);

    test_free(lines);
    matrix *all[] = {&rows, &cols, &exact, &fast};
    for (int i = 0; i < LENGTH(all); i++)
        matrix_free(all[i]);
    return (double)ran.fast / (double)(a.rows * a.cols * b.cols);
}
