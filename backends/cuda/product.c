/* Products by cuBLASLt. Its matrices are column-major, so it is asked for the transpose of the
 * result: its D is out, its A is b, and its B is a. Sums are in float32, and never in TF32. */
#include "base/integer.h"
#include "cuda/device.h"
#include "formats/float8.h"

enum { FIRST_WITH_BFLOAT16 = 80, FIRST_WITH_FLOAT8 = 89, HOPPER = 90, FLOAT8_MULTIPLE = 16 };

/* Many of its kernels lay a batch along a grid's third dimension, which ends here. */
enum { MAX_BATCH = 65535 };

#define LT_TRY(call)                                                                               \
    do {                                                                                           \
        cublasStatus_t tried_ = (call);                                                            \
        if (tried_ != CUBLAS_STATUS_SUCCESS)                                                       \
            return tried_;                                                                         \
    } while (0)

/* Sets an attribute of a descriptor. Each takes one type exactly. */
#define SET(kind, descriptor, attribute, type, value)                                              \
    LT_TRY(cublasLt##kind##SetAttribute(descriptor, attribute, &(type){value}, sizeof(type)))

static bool is_native_float8(amp_dtype dtype)
{
    return dtype == AMP_FLOAT8_E4M3FN || dtype == AMP_FLOAT8_E5M2;
}

gpu_product_rules cuda_product_rules(void *context, amp_dtype a, amp_dtype b, amp_dtype out)
{
    const cuda_device *device = context;
    if (device->architecture >= FIRST_WITH_FLOAT8 && is_native_float8(a) && is_native_float8(b) &&
        (a != AMP_FLOAT8_E5M2 || b != AMP_FLOAT8_E5M2))
        return (gpu_product_rules){a,
                                   b,
                                   amp_dtype_size(out) == 2 ? out : AMP_FLOAT32,
                                   .takes_factors = true,
                                   .along_k = true,
                                   .is_64_bit = true,
                                   .multiple = FLOAT8_MULTIPLE};
    /* float16 holds every value of every float8 format. */
    a = dtype_is_float8(a) ? AMP_FLOAT16 : a;
    b = dtype_is_float8(b) ? AMP_FLOAT16 : b;
    if (a != b || (a == AMP_BFLOAT16 && device->architecture < FIRST_WITH_BFLOAT16))
        a = AMP_FLOAT32;
    out = out == a ? a : AMP_FLOAT32;
    return (gpu_product_rules){
        a, a, out, .takes_bias = out == a && a != AMP_FLOAT64, .is_64_bit = true, .multiple = 1};
}

/* What NVIDIA recommends. */
size_t cuda_workspace_bytes(void *context, const gpu_product *product)
{
    (void)product;
    return ((const cuda_device *)context)->architecture >= HOPPER ? 32 << 20 : 4 << 20;
}

/* Of the types that the rules above choose. */
static cudaDataType_t data_type(amp_dtype dtype)
{
    static const cudaDataType_t types[] = {
        [AMP_FLOAT32] = CUDA_R_32F,           [AMP_BFLOAT16] = CUDA_R_16BF,
        [AMP_FLOAT16] = CUDA_R_16F,           [AMP_FLOAT64] = CUDA_R_64F,
        [AMP_FLOAT8_E4M3FN] = CUDA_R_8F_E4M3, [AMP_FLOAT8_E5M2] = CUDA_R_8F_E5M2};
    return types[dtype];
}

/* Descriptors in the caller's memory, which need no freeing. */
typedef struct plan {
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t a, b, out;
    cublasLtMatmulPreferenceOpaque_t preference;
} plan;

/* A matrix [rows, cols] that lies by rows is, to cuBLASLt, its own transpose. */
static cublasStatus_t describe_matrix(cublasLtMatrixLayout_t layout, const gpu_matrix *matrix,
                                      int64_t batch, int64_t rows, int64_t cols)
{
    LT_TRY(cublasLtMatrixLayoutInit(layout, data_type(matrix->buffer.dtype),
                                    (uint64_t)(matrix->by_columns ? rows : cols),
                                    (uint64_t)(matrix->by_columns ? cols : rows), matrix->leading));
    if (batch > 1) {
        SET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, int32_t, (int32_t)batch);
        SET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t,
            matrix->batch_stride);
    }
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t describe_operation(cublasLtMatmulDesc_t operation, const gpu_product *p)
{
    bool wide = p->out.buffer.dtype == AMP_FLOAT64;
    LT_TRY(cublasLtMatmulDescInit(operation, wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                                  wide ? CUDA_R_64F : CUDA_R_32F));
    SET(MatmulDesc, operation, CUBLASLT_MATMUL_DESC_TRANSA, int32_t,
        p->b.by_columns ? CUBLAS_OP_T : CUBLAS_OP_N);
    SET(MatmulDesc, operation, CUBLASLT_MATMUL_DESC_TRANSB, int32_t,
        p->a.by_columns ? CUBLAS_OP_T : CUBLAS_OP_N);
    if (p->bias.handle) {
        SET(MatmulDesc, operation, CUBLASLT_MATMUL_DESC_EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_BIAS);
        SET(MatmulDesc, operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, void *,
            cuda_address(p->bias));
    }
    if (p->a_factor.handle) {
        SET(MatmulDesc, operation, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, void *,
            cuda_address(p->b_factor));
        SET(MatmulDesc, operation, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, void *,
            cuda_address(p->a_factor));
    }
    return CUBLAS_STATUS_SUCCESS;
}

/* Of each line of each matrix, in bytes. Unless told, the search assumes 256. */
static uint32_t alignment_of(const gpu_matrix *matrix)
{
    uint64_t bits =
        (uintptr_t)cuda_address(matrix->buffer) | 256 |
        (uint64_t)(matrix->leading | matrix->batch_stride) * amp_dtype_size(matrix->buffer.dtype);
    return (uint32_t)(bits & -bits);
}

static cublasStatus_t describe_preference(cublasLtMatmulPreference_t preference,
                                          const gpu_product *p, uint64_t workspace_bytes)
{
    LT_TRY(cublasLtMatmulPreferenceInit(preference));
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t,
        workspace_bytes);
    /* The other schemes add up partial sums in the result's narrow type. */
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, uint32_t,
        CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, uint32_t,
        alignment_of(&p->b));
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, uint32_t,
        alignment_of(&p->a));
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, uint32_t,
        alignment_of(&p->out));
    SET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, uint32_t,
        alignment_of(&p->out));
    return CUBLAS_STATUS_SUCCESS;
}

/* cuBLASLt remembers its recent searches, so there is no cache of plans here. */
static cublasStatus_t run(cuda_device *device, const gpu_product *p)
{
    size_t workspace_bytes = cuda_workspace_bytes(device, p);
    plan made;
    LT_TRY(describe_operation(&made.operation, p));
    LT_TRY(describe_matrix(&made.a, &p->a, p->batch, p->m, p->k));
    LT_TRY(describe_matrix(&made.b, &p->b, p->batch, p->k, p->n));
    LT_TRY(describe_matrix(&made.out, &p->out, p->batch, p->m, p->n));
    LT_TRY(describe_preference(&made.preference, p, workspace_bytes));

    cublasLtMatmulHeuristicResult_t best;
    int found = 0;
    LT_TRY(cublasLtMatmulAlgoGetHeuristic(device->library, &made.operation, &made.b, &made.a,
                                          &made.out, &made.out, &made.preference, 1, &best,
                                          &found));
    if (found == 0)
        return CUBLAS_STATUS_NOT_SUPPORTED;

    /* With a beta of 0, whose bits are the same in both types, C is not read. */
    const double zero = 0;
    const float narrow_alpha = (float)p->alpha;
    const void *alpha =
        p->out.buffer.dtype == AMP_FLOAT64 ? (const void *)&p->alpha : &narrow_alpha;
    void *out = cuda_address(p->out.buffer);
    return cublasLtMatmul(device->library, &made.operation, alpha, cuda_address(p->b.buffer),
                          &made.b, cuda_address(p->a.buffer), &made.a, &zero, out, &made.out, out,
                          &made.out, &best.algo, p->workspace, workspace_bytes, device->stream);
}

static void skip_matrices(gpu_matrix *matrix, int64_t count)
{
    matrix->buffer.offset +=
        count * matrix->batch_stride * (int64_t)amp_dtype_size(matrix->buffer.dtype);
}

static cublasStatus_t start_library(cuda_device *device)
{
    cublasLtHandle_t made = NULL;
    LT_TRY(cublasLtCreate(&made));
    device->library = made;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t run_in_parts(cuda_device *device, gpu_product part)
{
    LT_TRY(device->library ? CUBLAS_STATUS_SUCCESS : start_library(device));
    for (int64_t left = part.batch; left > 0; left -= part.batch) {
        part.batch = min_int(left, MAX_BATCH);
        LT_TRY(run(device, &part));
        skip_matrices(&part.a, part.batch);
        skip_matrices(&part.b, part.batch);
        skip_matrices(&part.out, part.batch);
    }
    return CUBLAS_STATUS_SUCCESS;
}

amp_status cuda_multiply(void *context, const gpu_product *product)
{
    cuda_device *device = context;
    cublasStatus_t status = run_in_parts(device, *product);
    if (status == CUBLAS_STATUS_ALLOC_FAILED && cuda_make_room(device))
        status = run_in_parts(device, *product);
    if (status == CUBLAS_STATUS_SUCCESS)
        return AMP_OK;
    if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH)
        return AMP_ERR_UNSUPPORTED;
    if (status == CUBLAS_STATUS_ALLOC_FAILED)
        return FAIL(AMP_ERR_MEMORY, "out of device memory for cuBLASLt");
    return FAIL(AMP_ERR_DEVICE, "cuBLASLt failed: %s", cublasLtGetStatusString(status));
}
