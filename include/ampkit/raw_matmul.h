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
    AMP_MATMUL_FAST = 2,    /* faster than fp32, and as accurate as one more rounding to bf16 */
    /* For training, and never a default: faster still, with errors of about 1% of a row's
     * magnitude. A row's rounding depends on the other rows, so evaluate and generate in fast mode.
     * Attention, convolution, float8, packed matrices, other devices, and shapes or CPUs on which
     * int8 would be slower run these two as fast. */
    AMP_MATMUL_INT8 = 3,
    AMP_MATMUL_INT8_BACKWARD = 4 /* int8 in a gradient's role, and fast in the forward one */
} amp_matmul_mode;

/* Which of a layer's three matmuls this is. In fast mode, every element is within 2^-8 of the sum
 * of its products' magnitudes, and a row's bits depend on no other row of `a`. A gradient's error
 * is bounded per row and per column instead, which keeps sparse and heavy-tailed operands fast. */
typedef enum amp_matmul_role {
    AMP_MATMUL_FORWARD = 0, /* also any matmul whose role is not known */
    AMP_MATMUL_GRAD_INPUT = 1,
    AMP_MATMUL_GRAD_WEIGHT = 2
} amp_matmul_role;

/* Element (i, j) of matrix b in a batch is data[b * batch_stride + i * row_stride + j *
 * col_stride]. An input's strides may be 0 or negative. The struct's layout is fixed. */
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
    int32_t reserved; /* never read */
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

/* A weight that is converted once to the form that the kernels read. It holds the values that `b`
 * had, in memory of its own: about 4 bytes an element for 16-bit values. Threads may share it. */
typedef struct amp_packed_matrix amp_packed_matrix;

/* Packs `b` for matmuls with the options' mode and autocast_dtype; it reads no other option.
 * Returns a new reference. After the weight has changed, release it and pack again. Fails as
 * amp_raw_matmul() does, or with AMP_ERR_MEMORY. */
AMP_API amp_packed_matrix *amp_raw_pack(amp_matrix b, const amp_raw_matmul_options *options);

/* amp_raw_matmul() in the forward role, with a packed `b`, which a whole batch shares; bit for bit
 * if `b` was dense. The default mode is the one that `b` was packed for. AMP_ERR_ARGUMENT for
 * another; else it fails as that does. */
AMP_API amp_status amp_raw_matmul_packed(amp_matrix out, amp_matrix a, const amp_packed_matrix *b,
                                         const amp_raw_matmul_options *options);

/* Multiply-adds since the process began, by the kernel that did them, tensors'
 * matmuls included. To measure a stretch of work, subtract two readings. */
typedef struct amp_matmul_stats {
    size_t size;
    uint64_t fast;    /* on an engine of the fast mode */
    uint64_t refused; /* meant for one, but its accuracy check fell back to fp32 */
    uint64_t exact;   /* in fp32 or float64 from the start */
    uint64_t library; /* by a library such as oneDNN */
} amp_matmul_stats;

/* Reads the counts. AMP_ERR_ARGUMENT if `size` is too small. */
AMP_API amp_status amp_matmul_get_stats(amp_matmul_stats *stats, size_t size);

/* The same for one of the CPU's engines. */
typedef struct amp_matmul_engine_stats {
    size_t size;
    const char *name; /* such as "int16"; a static string */
    uint64_t multiply_adds;
    uint64_t fell_back; /* besides those: the ones that fell back to fp32 */
} amp_matmul_engine_stats;

/* How many engines the CPU's instruction set has. */
AMP_API int32_t amp_matmul_engine_count(void);

/* Reads an engine's counts. AMP_ERR_INDEX if there is no such engine; AMP_ERR_ARGUMENT if `size`
 * is too small. */
AMP_API amp_status amp_matmul_get_engine_stats(int32_t index, amp_matmul_engine_stats *stats,
                                               size_t size);

#ifdef __cplusplus
}
#endif

#endif
