/* A matmul in host memory, and views of its parts. */
#ifndef AMPKIT_CPU_MATMUL_PRODUCT_H
#define AMPKIT_CPU_MATMUL_PRODUCT_H

#include "base/integer.h"

#include <ampkit/raw.h>

/* out = alpha * a * b + beta * addend, rounded to `precision`. */
typedef struct matmul_product {
    amp_matrix out, a, b;
    amp_matrix addend; /* its data is NULL if there is none, or if beta is 0 */
    double alpha, beta;
    amp_dtype precision;
} matmul_product;

/* dtype_bytes() for the types that matmul takes, in a form that inner loops can fold. */
static inline int64_t element_bytes(amp_dtype dtype)
{
    if (dtype == AMP_FLOAT64)
        return 8;
    return dtype == AMP_FLOAT32 ? 4 : 2;
}

static inline char *matrix_at(const amp_matrix *matrix, int64_t row, int64_t col)
{
    int64_t index = row * matrix->row_stride + col * matrix->col_stride;
    return (char *)matrix->data + index * element_bytes(matrix->dtype);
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
        matrix.data =
            (char *)matrix.data + index * matrix.batch_stride * element_bytes(matrix.dtype);
    return matrix;
}

#endif
