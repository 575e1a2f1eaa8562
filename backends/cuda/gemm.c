/* Matmuls by cuBLASLt. Its matrices are column-major, so it is asked for the transpose of the
 * result: its D is out, its A is b, and its B is a. Sums are in float32, and never in TF32. */
#include "base/integer.h"
#include "cuda/device.h"
#include "formats/float8.h"

#include <search.h>
#include <stdlib.h>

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

gpu_gemm_rules cuda_gemm_rules(void *context, amp_dtype a, amp_dtype b, amp_dtype out)
{
    const cuda_device *device = context;
    if (device->architecture >= FIRST_WITH_FLOAT8 && is_native_float8(a) && is_native_float8(b) &&
        (a != AMP_FLOAT8_E5M2 || b != AMP_FLOAT8_E5M2))
        return (gpu_gemm_rules){a,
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
    return (gpu_gemm_rules){
        a, a, out, .takes_bias = out == a && a != AMP_FLOAT64, .is_64_bit = true, .multiple = 1};
}

/* What NVIDIA recommends. */
size_t cuda_workspace_bytes(void *context, const gpu_gemm *gemm)
{
    (void)gemm;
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

static cublasStatus_t describe_operation(cublasLtMatmulDesc_t operation, const gpu_gemm *p)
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

/* Of each row or column of each matrix, in bytes. Unless told, the search assumes 256. */
static uint32_t alignment_of(const gpu_matrix *matrix)
{
    uint64_t bits =
        (uintptr_t)cuda_address(matrix->buffer) | 256 |
        (uint64_t)(matrix->leading | matrix->batch_stride) * amp_dtype_size(matrix->buffer.dtype);
    return (uint32_t)(bits & -bits);
}

static cublasStatus_t describe_preference(cublasLtMatmulPreference_t preference, const gpu_gemm *p,
                                          uint64_t workspace_bytes)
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

/* ---- The heuristic's answers ---- */

/* A run that keeps meeting new shapes starts again past so many. */
enum { MAX_ALGORITHMS = 4096, CANDIDATES = 4 };

typedef struct matrix_key {
    int64_t dtype, by_columns, leading, batch_stride, alignment;
} matrix_key;

/* All that the heuristic is told but addresses. It has no padding, and is compared as bytes. */
typedef struct gemm_key {
    int64_t batch, m, n, k, has_bias, has_factors;
    matrix_key out, a, b;
} gemm_key;

typedef struct algorithm {
    gemm_key key; /* first, so that a key can be looked for */
    bool exists;
    cublasLtMatmulAlgo_t chosen;
} algorithm;

static matrix_key key_of(const gpu_matrix *matrix)
{
    return (matrix_key){matrix->buffer.dtype, matrix->by_columns, matrix->leading,
                        matrix->batch_stride, alignment_of(matrix)};
}

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(gemm_key));
}

/* For a combination that it lacks, cuBLASLt may give any of these. */
static bool is_declined(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH ||
           status == CUBLAS_STATUS_INVALID_VALUE;
}

/* A search may succeed and still return candidates that are not valid. */
static cublasStatus_t ask_heuristic(cuda_device *device, const gpu_gemm *p, plan *made,
                                    algorithm *answer)
{
    size_t workspace_bytes = cuda_workspace_bytes(device, p);
    cublasLtMatmulPreferenceOpaque_t preference;
    cublasLtMatmulHeuristicResult_t candidates[CANDIDATES];
    int count = 0;
    LT_TRY(describe_preference(&preference, p, workspace_bytes));
    cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        device->library, &made->operation, &made->b, &made->a, &made->out, &made->out, &preference,
        CANDIDATES, candidates, &count);
    if (status != CUBLAS_STATUS_SUCCESS)
        return is_declined(status) ? CUBLAS_STATUS_SUCCESS : status;
    for (int i = 0; i < count && !answer->exists; i++) {
        answer->exists = candidates[i].state == CUBLAS_STATUS_SUCCESS &&
                         candidates[i].workspaceSize <= workspace_bytes;
        answer->chosen = candidates[i].algo;
    }
    return CUBLAS_STATUS_SUCCESS;
}

/* NULL if memory ran out. */
static algorithm *remember(cuda_device *device, const algorithm *answer)
{
    if (device->algorithm_count == MAX_ALGORITHMS) {
        tdestroy(device->algorithms, free);
        device->algorithms = NULL;
        device->algorithm_count = 0;
    }
    algorithm *kept = malloc(sizeof *kept);
    if (kept)
        *kept = *answer;
    if (!kept || !tsearch(kept, &device->algorithms, compare_keys)) {
        free(kept);
        return NULL;
    }
    device->algorithm_count++;
    return kept;
}

static cublasStatus_t find_algorithm(cuda_device *device, const gpu_gemm *p, plan *made,
                                     algorithm **found)
{
    algorithm answer = {.key = {p->batch, p->m, p->n, p->k, p->bias.handle != NULL,
                                p->a_factor.handle != NULL, key_of(&p->out), key_of(&p->a),
                                key_of(&p->b)}};
    algorithm **known = tfind(&answer, &device->algorithms, compare_keys);
    if (!known)
        LT_TRY(ask_heuristic(device, p, made, &answer));
    *found = known ? *known : remember(device, &answer);
    return *found ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}

/* ---- Running ---- */

static cublasStatus_t run(cuda_device *device, const gpu_gemm *p)
{
    plan made;
    algorithm *best = NULL;
    LT_TRY(describe_operation(&made.operation, p));
    LT_TRY(describe_matrix(&made.a, &p->a, p->batch, p->m, p->k));
    LT_TRY(describe_matrix(&made.b, &p->b, p->batch, p->k, p->n));
    LT_TRY(describe_matrix(&made.out, &p->out, p->batch, p->m, p->n));
    LT_TRY(find_algorithm(device, p, &made, &best));
    if (!best->exists)
        return CUBLAS_STATUS_NOT_SUPPORTED;

    /* With a beta of 0, whose bits are the same in both types, C is not read. */
    const double zero = 0;
    const float float_alpha = (float)p->alpha;
    const void *alpha = p->out.buffer.dtype == AMP_FLOAT64 ? (const void *)&p->alpha : &float_alpha;
    void *out = cuda_address(p->out.buffer);
    cublasStatus_t status = cublasLtMatmul(
        device->library, &made.operation, alpha, cuda_address(p->b.buffer), &made.b,
        cuda_address(p->a.buffer), &made.a, &zero, out, &made.out, out, &made.out, &best->chosen,
        p->workspace, cuda_workspace_bytes(device, p), device->stream);
    best->exists = !is_declined(status);
    return status;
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

static cublasStatus_t run_in_parts(cuda_device *device, gpu_gemm part)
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

amp_status cuda_multiply(void *context, const gpu_gemm *gemm)
{
    cuda_device *device = context;
    cublasStatus_t status = run_in_parts(device, *gemm);
    if (status == CUBLAS_STATUS_ALLOC_FAILED && cuda_make_room(device))
        status = run_in_parts(device, *gemm);
    if (status == CUBLAS_STATUS_SUCCESS)
        return AMP_OK;
    if (is_declined(status))
        return AMP_ERR_UNSUPPORTED;
    if (status == CUBLAS_STATUS_ALLOC_FAILED)
        return FAIL(AMP_ERR_MEMORY, "out of device memory for cuBLASLt");
    return FAIL(AMP_ERR_DEVICE, "cuBLASLt failed: %s", cublasLtGetStatusString(status));
}
