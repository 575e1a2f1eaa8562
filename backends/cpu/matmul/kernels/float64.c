#include "cpu/matmul/kernels/float64.h"

#include <string.h>

static double *element(const amp_matrix *matrix, int64_t row, int64_t col)
{
    return (double *)matrix->data + row * matrix->row_stride + col * matrix->col_stride;
}

static void add_block(float64_scratch *scratch, amp_matrix a, amp_matrix b)
{
    for (int64_t k = 0; k < b.rows; k++)
        for (int64_t j = 0; j < FLOAT64_COLS; j++)
            scratch->b[k][j] = j < b.cols ? *element(&b, k, j) : 0;

    for (int64_t i = 0; i < a.rows; i++) {
        double row[FLOAT64_COLS];
        memcpy(row, scratch->sums[i], sizeof row);
        for (int64_t k = 0; k < a.cols; k++) {
            double a_value = *element(&a, i, k);
            for (int64_t j = 0; j < FLOAT64_COLS; j++)
                row[j] += a_value * scratch->b[k][j];
        }
        memcpy(scratch->sums[i], row, sizeof row);
    }
}

static void multiply_part(const matmul_product *p, float64_scratch *scratch, int64_t row,
                          int64_t col)
{
    amp_matrix a = matrix_rows(p->a, row, FLOAT64_SIDE), b = matrix_cols(p->b, col, FLOAT64_COLS);
    memset(scratch->sums, 0, a.rows * sizeof scratch->sums[0]);
    for (int64_t k = 0; k < a.cols; k += FLOAT64_SIDE)
        add_block(scratch, matrix_cols(a, k, FLOAT64_SIDE), matrix_rows(b, k, FLOAT64_SIDE));

    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < b.cols; j++) {
            double value = p->alpha * scratch->sums[i][j];
            if (p->addend.data)
                value += p->beta * *element(&p->addend, row + i, col + j);
            *element(&p->out, row + i, col + j) = value;
        }
    }
}

void float64_multiply(const matmul_product *product, float64_scratch *scratch)
{
    for (int64_t row = 0; row < product->out.rows; row += FLOAT64_SIDE)
        for (int64_t col = 0; col < product->out.cols; col += FLOAT64_COLS)
            multiply_part(product, scratch, row, col);
}
