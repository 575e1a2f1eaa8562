/* D = alpha * op(A) * op(B) + bias on column-major matrices, held to the rules of cublasLtMatmul().
 * Its one algorithm needs all the alignment and workspace that the preferences allow. */
#include "mock.h"

#include "formats/float8.h"

#include <stdlib.h>

#define REQUIRE(rule) REQUIRE_OR(CUBLAS_STATUS_INVALID_VALUE, rule)
#define GET(kind, descriptor, attribute, variable)                                                 \
    cublasLt##kind##GetAttribute(descriptor, attribute, &(variable), sizeof(variable), NULL)

typedef struct matrix {
    uint32_t type;
    int32_t batch, operation;
    uint64_t rows, cols; /* after the operation */
    int64_t leading, batch_stride;
    size_t element_bytes, span;
} matrix;

typedef struct problem {
    matrix a, b, d;
    int32_t compute, scale;
    uint32_t epilogue;
    const void *bias;
    const float *a_scale, *b_scale;
} problem;

typedef struct algorithm {
    uint32_t alignments[4];
    uint64_t workspace_bytes;
} algorithm;

static bool is_float8(uint32_t type)
{
    return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2;
}

static bool is_16_bit(uint32_t type)
{
    return type == CUDA_R_16F || type == CUDA_R_16BF;
}

static cublasStatus_t read_matrix(matrix *m, cublasLtMatrixLayout_t layout)
{
    uint64_t height = 0, width = 0;
    int32_t order = -1;
    REQUIRE(
        !GET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_TYPE, m->type) &&
        !GET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_ORDER, order) &&
        !GET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_ROWS, height) &&
        !GET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_COLS, width) &&
        !GET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_LD, m->leading) &&
        !GET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, m->batch) &&
        !GET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, m->batch_stride));
    REQUIRE(order == CUBLASLT_ORDER_COL && height > 0 && width > 0 && m->batch > 0);
    REQUIRE(m->batch <= 65535);
    REQUIRE(m->leading >= (int64_t)height && m->leading <= INT32_MAX && m->batch_stride >= 0);
    m->rows = m->operation == CUBLAS_OP_T ? width : height;
    m->cols = m->operation == CUBLAS_OP_T ? height : width;
    m->element_bytes = is_float8(m->type)      ? 1
                       : is_16_bit(m->type)    ? 2
                       : m->type == CUDA_R_32F ? 4
                                               : 8;
    m->span =
        ((m->batch - 1) * m->batch_stride + (width - 1) * m->leading + height) * m->element_bytes;
    return CUBLAS_STATUS_SUCCESS;
}

static bool is_in_sixteens(const matrix *m)
{
    uint64_t height = m->operation == CUBLAS_OP_T ? m->cols : m->rows;
    return (height | (uint64_t)m->leading | (uint64_t)m->batch_stride) * m->element_bytes % 16 == 0;
}

static cublasStatus_t check_float8(const problem *p)
{
    REQUIRE(mock_architecture() >= 89 && is_float8(p->a.type) && is_float8(p->b.type));
    REQUIRE(p->a.type != CUDA_R_8F_E5M2 || p->b.type != CUDA_R_8F_E5M2);
    REQUIRE(p->a.operation == CUBLAS_OP_T && p->b.operation == CUBLAS_OP_N);
    REQUIRE(is_in_sixteens(&p->a) && is_in_sixteens(&p->b) && is_in_sixteens(&p->d));
    REQUIRE(is_16_bit(p->d.type) || (p->d.type == CUDA_R_32F && !p->bias));
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t check_types(const problem *p)
{
    bool wide = p->a.type == CUDA_R_64F;
    REQUIRE(p->compute == (wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F));
    REQUIRE(p->scale == (wide ? CUDA_R_64F : CUDA_R_32F));
    if (is_float8(p->a.type) || is_float8(p->b.type))
        return check_float8(p);
    REQUIRE(p->a.type == p->b.type && !p->a_scale && !p->b_scale);
    REQUIRE(p->d.type == p->a.type || (is_16_bit(p->a.type) && p->d.type == CUDA_R_32F));
    REQUIRE(p->a.type != CUDA_R_16BF || mock_architecture() >= 80);
    REQUIRE(!p->bias || p->d.type == p->a.type);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t read_problem(problem *p, cublasLtMatmulDesc_t operation,
                                   cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                   cublasLtMatrixLayout_t d)
{
    *p = (problem){.d.operation = CUBLAS_OP_N};
    REQUIRE(!GET(MatmulDesc, operation, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, p->compute) &&
            !GET(MatmulDesc, operation, CUBLASLT_MATMUL_DESC_SCALE_TYPE, p->scale) &&
            !GET(MatmulDesc, operation, CUBLASLT_MATMUL_DESC_TRANSA, p->a.operation) &&
            !GET(MatmulDesc, operation, CUBLASLT_MATMUL_DESC_TRANSB, p->b.operation) &&
            !GET(MatmulDesc, operation, CUBLASLT_MATMUL_DESC_EPILOGUE, p->epilogue) &&
            !GET(MatmulDesc, operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, p->bias) &&
            !GET(MatmulDesc, operation, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, p->a_scale) &&
            !GET(MatmulDesc, operation, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, p->b_scale));
    REQUIRE(!read_matrix(&p->a, a) && !read_matrix(&p->b, b) && !read_matrix(&p->d, d));
    REQUIRE(p->a.rows == p->d.rows && p->b.cols == p->d.cols && p->a.cols == p->b.rows);
    REQUIRE(p->a.batch == p->d.batch && p->b.batch == p->d.batch);
    REQUIRE(p->epilogue == (p->bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT));
    REQUIRE(((uintptr_t)p->bias | (uintptr_t)p->a_scale | (uintptr_t)p->b_scale) % 16 == 0);
    return check_types(p);
}

/* A handle serves the context that it was made in. */
cublasStatus_t cublasLtCreate(cublasLtHandle_t *lightHandle)
{
    REQUIRE(mock_context());
    if (!mock_has_room())
        return CUBLAS_STATUS_ALLOC_FAILED;
    *lightHandle = (cublasLtHandle_t)mock_context();
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
    cublasLtMatmulPreference_t preference, int requestedAlgoCount,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int *returnAlgoCount)
{
    problem p;
    algorithm chosen;
    uint32_t schemes = 0;
    REQUIRE((CUcontext)lightHandle == mock_context() && requestedAlgoCount > 0 && Cdesc == Ddesc);
    REQUIRE(!read_problem(&p, operationDesc, Adesc, Bdesc, Ddesc));
    for (int i = 0; i < 4; i++)
        REQUIRE(!GET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + i,
                     chosen.alignments[i]));
    REQUIRE(
        !GET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
             chosen.workspace_bytes) &&
        !GET(MatmulPreference, preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, schemes));
    REQUIRE((schemes & ~(uint32_t)CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE) == 0);
    heuristicResultsArray[0] =
        (cublasLtMatmulHeuristicResult_t){.workspaceSize = chosen.workspace_bytes};
    memcpy(&heuristicResultsArray[0].algo, &chosen, sizeof chosen);
    bool is_plain = !p.bias && !is_float8(p.a.type);
    *returnAlgoCount =
        !mock_has_fault("no_algorithm") && (is_plain || !mock_has_fault("plain_algorithms"));
    return CUBLAS_STATUS_SUCCESS;
}

static double read_element(const void *data, uint32_t type, int64_t i)
{
    switch (type) {
    case CUDA_R_64F: return ((const double *)data)[i];
    case CUDA_R_32F: return ((const float *)data)[i];
    case CUDA_R_16F: return f16_to_float(((const uint16_t *)data)[i]);
    case CUDA_R_16BF: return bf16_to_float(((const uint16_t *)data)[i]);
    default:
        return float8_to_float(
            ((const uint8_t *)data)[i],
            float8_format_of(type == CUDA_R_8F_E4M3 ? AMP_FLOAT8_E4M3FN : AMP_FLOAT8_E5M2));
    }
}

static void write_element(void *data, uint32_t type, int64_t i, double value)
{
    if (type == CUDA_R_64F)
        ((double *)data)[i] = value;
    else if (type == CUDA_R_32F)
        ((float *)data)[i] = (float)value;
    else
        ((uint16_t *)data)[i] =
            (type == CUDA_R_16F ? f16_from_float : bf16_from_float)((float)value);
}

static int64_t index_of(const matrix *m, int64_t which, uint64_t row, uint64_t col)
{
    bool swapped = m->operation == CUBLAS_OP_T;
    return which * m->batch_stride + (int64_t)(swapped ? col : row) +
           (int64_t)(swapped ? row : col) * m->leading;
}

static void multiply(const problem *p, double alpha, const void *a, const void *b, void *d)
{
    alpha *= (double)(p->a_scale ? *p->a_scale : 1) * (p->b_scale ? *p->b_scale : 1);
    for (uint64_t e = 0; e < p->d.batch * p->d.rows * p->d.cols; e++) {
        uint64_t row = e % p->d.rows, col = e / p->d.rows % p->d.cols;
        int64_t which = (int64_t)(e / p->d.rows / p->d.cols);
        double sum = 0;
        for (uint64_t k = 0; k < p->a.cols; k++)
            sum += read_element(a, p->a.type, index_of(&p->a, which, row, k)) *
                   read_element(b, p->b.type, index_of(&p->b, which, k, col));
        sum = alpha * sum + (p->bias ? read_element(p->bias, p->d.type, (int64_t)row) : 0);
        write_element(d, p->d.type, index_of(&p->d, which, row, col), sum);
    }
}

static bool is_placed(const matrix *m, const void *data, uint32_t alignment)
{
    uintptr_t bits = (uintptr_t)data | (uintptr_t)(m->leading | m->batch_stride) * m->element_bytes;
    return mock_owns(data, m->span) && alignment > 0 && bits % alignment == 0;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,
                              const void *alpha, const void *A, cublasLtMatrixLayout_t Adesc,
                              const void *B, cublasLtMatrixLayout_t Bdesc, const void *beta,
                              const void *C, cublasLtMatrixLayout_t Cdesc, void *D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t *algo,
                              void *workspace, size_t workspaceSizeInBytes, cudaStream_t stream)
{
    problem p;
    algorithm chosen;
    memcpy(&chosen, algo, sizeof chosen);
    REQUIRE((CUcontext)lightHandle == mock_context() && mock_catch_up(stream));
    REQUIRE(!read_problem(&p, computeDesc, Adesc, Bdesc, Ddesc));
    REQUIRE(C == D && Cdesc == Ddesc && read_element(beta, (uint32_t)p.scale, 0) == 0);
    REQUIRE(is_placed(&p.a, A, chosen.alignments[0]) && is_placed(&p.b, B, chosen.alignments[1]));
    REQUIRE(is_placed(&p.d, C, chosen.alignments[2]) && is_placed(&p.d, D, chosen.alignments[3]));
    REQUIRE(!is_float8(p.a.type) || ((uintptr_t)A | (uintptr_t)B | (uintptr_t)D) % 16 == 0);
    REQUIRE(workspaceSizeInBytes >= chosen.workspace_bytes && (uintptr_t)workspace % 256 == 0 &&
            mock_owns(workspace, workspaceSizeInBytes));
    REQUIRE(!p.bias || mock_owns(p.bias, p.d.rows * p.d.element_bytes));
    REQUIRE(!p.a_scale || (mock_owns(p.a_scale, 4) && mock_owns(p.b_scale, 4)));
    multiply(&p, read_element(alpha, (uint32_t)p.scale, 0), A, B, D);
    return CUBLAS_STATUS_SUCCESS;
}
