/* Matmul on the caller's own buffers. Part of raw.h, whose rules hold here. */
#ifndef AMPKIT_RAW_MATMUL_H
#define AMPKIT_RAW_MATMUL_H

#include <ampkit/dtype.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How a CPU multiplies 16-bit matrices. Wider operands are always exact. */
typedef enum amp_matmul_mode {
    AMP_MATMUL_DEFAULT = 0, /* as AMPKIT_MATMUL says; else fast under autocast, exact here */
    AMP_MATMUL_EXACT = 1,   /* fp32 products and sums */
    AMP_MATMUL_FAST = 2     /* faster than fp32; adds at most 1e-3 of a row's or column's size */
} amp_matmul_mode;

/* Which of a layer's three matmuls this is. An engine may serve only some of them. */
typedef enum amp_matmul_role {
    AMP_MATMUL_FORWARD = 0, /* also any matmul whose role is not known */
    AMP_MATMUL_GRAD_INPUT = 1,
    AMP_MATMUL_GRAD_WEIGHT = 2
} amp_matmul_role;

/* A right-hand operand, converted once to the form that the CPU's kernels read. */
typedef struct amp_packed_matrix amp_packed_matrix;

/* Element (i, j) of matrix b in a batch is data[b * batch_stride + i * row_stride +
 * j * col_stride]. An input's strides may be 0 or negative. This struct never grows. */
typedef struct amp_matrix {
    void *data;
    amp_dtype dtype;
    int64_t rows, cols;
    int64_t row_stride, col_stride, batch_stride;
} amp_matrix;

/* A dense row-major matrix, or the first of a dense batch of them. */
AMP_API amp_matrix amp_matrix_dense(const void *data, amp_dtype dtype, int64_t rows, int64_t cols);

/* The same memory, read as its transpose. */
AMP_API amp_matrix amp_matrix_transposed(amp_matrix matrix);

typedef struct amp_raw_matmul_options {
    size_t size;
    int64_t batch; /* 1 */
    double alpha;  /* 1 */
    double beta;   /* 1; when it is 0 the addend is not read */
    /* NULL, or a matrix of the result's shape; a side of 1 is repeated, as a bias
     * is. It may be the result itself, to accumulate. */
    const amp_matrix *addend;
    amp_matmul_mode mode;
    const amp_packed_matrix *packed_b; /* NULL; or `b`, packed */
    amp_matmul_role role;
    /* AMP_DTYPE_DEFAULT; or a 16-bit type, to which float32 `a` and `b` are rounded as they are
     * read. The result is that of casting them first, and no copy is made. */
    amp_dtype autocast_dtype;
} amp_raw_matmul_options;

/* Fills in the defaults. */
AMP_API void amp_raw_matmul_options_init(amp_raw_matmul_options *options, size_t size);

/* out = alpha * a * b + beta * addend, summed in fp32 and rounded once. Each
 * matrix is float32, bfloat16, float16 or, but for `out`, float8, in any mix; or all
 * are float64. For scaled float8 operands, alpha is 1 over the product of their scales.
 * AMP_ERR_SHAPE or AMP_ERR_DTYPE if they do not fit; AMP_ERR_ARGUMENT if `out`
 * overlaps itself or starts where `a` or `b` does. It must not overlap them at all. */
AMP_API amp_status amp_raw_matmul(amp_matrix out, amp_matrix a, amp_matrix b,
                                  const amp_raw_matmul_options *options);

/* Multiply-adds since the process began, by the kernel that did them, tensors'
 * matmuls included. To measure a stretch of work, subtract two readings. */
typedef struct amp_matmul_stats {
    size_t size;
    uint64_t fast;    /* on the int16 kernel */
    uint64_t refused; /* meant for it, but sent to the exact kernel by the accuracy guard */
    uint64_t exact;   /* on the exact kernel from the start */
    uint64_t library; /* by a library such as oneDNN */
} amp_matmul_stats;

/* Reads the counts. AMP_ERR_ARGUMENT if `size` is too small. */
AMP_API amp_status amp_matmul_get_stats(amp_matmul_stats *stats, size_t size);

#ifdef __cplusplus
}
#endif

#endif
