/* A matmul in host memory, and views of its parts. */
#ifndef AMPKIT_CPU_MATMUL_PRODUCT_H
#define AMPKIT_CPU_MATMUL_PRODUCT_H

#include "base/integer.h"
#include "formats/dtype.h"

#include <ampkit/raw.h>

/* out = alpha * a * b / (row_scale * col_scale) + beta * addend, rounded to `precision`. */
typedef struct matmul_product {
    amp_matrix out, a, b;
    amp_matrix addend;               /* its data is NULL if there is none, or if beta is 0 */
    amp_matrix row_scale, col_scale; /* float32, seen in out's shape; NULL data if there are none */
    double alpha, beta;
    amp_dtype precision;
} matmul_product;

static inline char *matrix_at(const amp_matrix *matrix, int64_t row, int64_t col)
{
    int64_t index = row * matrix->row_stride + col * matrix->col_stride;
    return (char *)matrix->data + index * float_bytes(matrix->dtype);
}

static inline amp_matrix matrix_transposed(amp_matrix matrix)
{
    amp_matrix result = matrix;
    result.rows = matrix.cols;
    result.cols = matrix.rows;
    result.row_stride = matrix.col_stride;
    result.col_stride = matrix.row_stride;
    return result;
}

/* Up to `count` rows, from `first` on. */
static inline amp_matrix matrix_rows(amp_matrix matrix, int64_t first, int64_t count)
{
    if (matrix.data)
        matrix.data = matrix_at(&matrix, first, 0);
    matrix.rows = min_int(count, matrix.rows - first);
    return matrix;
}

static inline amp_matrix matrix_cols(amp_matrix matrix, int64_t first, int64_t count)
{
    return matrix_transposed(matrix_rows(matrix_transposed(matrix), first, count));
}

static inline amp_matrix matrix_of_batch(amp_matrix matrix, int64_t index)
{
    if (matrix.data)
        matrix.data = (char *)matrix.data + index * matrix.batch_stride * float_bytes(matrix.dtype);
    return matrix;
}

#endif
