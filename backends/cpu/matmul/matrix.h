/* Views of the parts of a matrix in host memory. */
#ifndef AMPKIT_CPU_MATMUL_MATRIX_H
#define AMPKIT_CPU_MATMUL_MATRIX_H

#include "base/integer.h"
#include "formats/dtype.h"

#include <ampkit/raw.h>

static inline char *matrix_at(const amp_matrix *matrix, int64_t row, int64_t col)
{
    int64_t index = row * matrix->row_stride + col * matrix->col_stride;
    return (char *)matrix->data + index * float_bytes(matrix->dtype);
}

static inline amp_matrix matrix_by_rows(void *data, amp_dtype dtype, int64_t rows, int64_t cols)
{
    return (amp_matrix){data, dtype, rows, cols, cols, 1, rows * cols};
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

/* By rows or by columns, with no gaps. */
static inline bool matrix_is_dense(const amp_matrix *matrix, int64_t batch)
{
    bool by_rows = matrix->col_stride == 1 && matrix->row_stride == matrix->cols;
    bool by_cols = matrix->row_stride == 1 && matrix->col_stride == matrix->rows;
    return (by_rows || by_cols) &&
           (batch == 1 || matrix->batch_stride == matrix->rows * matrix->cols);
}

#endif
