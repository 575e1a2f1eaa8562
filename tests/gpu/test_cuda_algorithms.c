/* What the CUDA back end makes of cuBLASLt's answers. The three calls that need a GPU are scripted
 * here. */
#include "cuda/device.h"
#include "support/check.h"

#include <search.h>
#include <stdlib.h>

static struct script {
    cublasStatus_t search, multiply;
    int count;
    cublasLtMatmulHeuristicResult_t candidates[3];
    int searches, multiplies;
    uint64_t used; /* the number of the last algorithm that ran */
} script;

static cuda_device device;

bool cuda_make_room(const cuda_device *device_to_clear)
{
    return device_to_clear == &device;
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *lightHandle)
{
    *lightHandle = (cublasLtHandle_t)&script;
    return CUBLAS_STATUS_SUCCESS;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
    cublasLtMatmulPreference_t preference, int requestedAlgoCount,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int *returnAlgoCount)
{
    script.searches++;
    *returnAlgoCount = script.count < requestedAlgoCount ? script.count : requestedAlgoCount;
    for (int i = 0; i < *returnAlgoCount; i++) {
        heuristicResultsArray[i] = script.candidates[i];
        heuristicResultsArray[i].algo.data[0] = (uint64_t)i + 1;
    }
    return script.search;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,
                              const void *alpha, const void *A, cublasLtMatrixLayout_t Adesc,
                              const void *B, cublasLtMatrixLayout_t Bdesc, const void *beta,
                              const void *C, cublasLtMatrixLayout_t Cdesc, void *D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t *algo,
                              void *workspace, size_t workspaceSizeInBytes, cudaStream_t stream)
{
    script.multiplies++;
    script.used = algo->data[0];
    return script.multiply;
}

// NOLINTEND(misc-unused-parameters)

static int start_afresh(void **state)
{
    (void)state;
    tdestroy(device.algorithms, free);
    device = (cuda_device){.architecture = 80};
    script = (struct script){.count = 1};
    return 0;
}

static gpu_gemm gemm_of(int64_t rows)
{
    static _Alignas(256) char memory[256];
    gpu_matrix matrix = {{memory, 0, AMP_FLOAT16}, .leading = 128};
    return (gpu_gemm){1, rows, 128, 128, matrix, matrix, matrix, .alpha = 1};
}

static amp_status multiply(gpu_gemm gemm)
{
    return cuda_multiply(&device, &gemm);
}

TEST(the_heuristic_is_asked_once_for_each_problem)
{
    gpu_gemm problems[] = {gemm_of(8), gemm_of(9), gemm_of(8), gemm_of(8), gemm_of(8), gemm_of(8)};
    problems[2].a.buffer.offset = 2;
    problems[3].b.by_columns = true;
    problems[4].bias = problems[4].out.buffer;
    problems[5].out.buffer.dtype = AMP_FLOAT32;
    for (int i = 0; i < 3 * LENGTH(problems); i++) {
        assert_ok(multiply(problems[i % LENGTH(problems)]));
        problems[i % LENGTH(problems)].out.buffer.offset += 256;
    }
    assert_int_equal(script.searches, LENGTH(problems));
    assert_int_equal(script.multiplies, 3 * LENGTH(problems));
}

TEST(ever_new_shapes_do_not_fill_the_memory)
{
    for (int64_t rows = 1; rows <= 5000; rows++)
        assert_ok(multiply(gemm_of(rows)));
    assert_in_range(device.algorithm_count, 1, 4096);
}

TEST(candidates_that_are_not_valid_are_passed_over)
{
    script.count = 3;
    script.candidates[0].state = CUBLAS_STATUS_NOT_SUPPORTED;
    script.candidates[1].workspaceSize = 1 << 30;
    assert_ok(multiply(gemm_of(8)));
    assert_int_equal(script.used, 3);
    script.count = 2;
    assert_int_equal(multiply(gemm_of(9)), AMP_ERR_UNSUPPORTED);
    assert_int_equal(script.multiplies, 1);
}

TEST(an_invalid_value_is_declined_and_not_tried_again)
{
    script.search = CUBLAS_STATUS_INVALID_VALUE;
    for (int i = 0; i < 2; i++)
        assert_int_equal(multiply(gemm_of(8)), AMP_ERR_UNSUPPORTED);
    script.search = CUBLAS_STATUS_SUCCESS;
    script.multiply = CUBLAS_STATUS_INVALID_VALUE;
    for (int i = 0; i < 2; i++)
        assert_int_equal(multiply(gemm_of(9)), AMP_ERR_UNSUPPORTED);
    assert_true(script.searches == 2 && script.multiplies == 1);
    assert_ok(amp_error_code());
}

TEST(other_failures_are_errors_and_are_not_remembered)
{
    script.search = CUBLAS_STATUS_ALLOC_FAILED;
    assert_fails(multiply(gemm_of(8)), AMP_ERR_MEMORY, "for cuBLASLt");
    script.search = CUBLAS_STATUS_SUCCESS;
    script.multiply = CUBLAS_STATUS_EXECUTION_FAILED;
    assert_fails(multiply(gemm_of(8)), AMP_ERR_DEVICE, "cuBLASLt failed");
    script.multiply = CUBLAS_STATUS_SUCCESS;
    assert_ok(multiply(gemm_of(8)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_heuristic_is_asked_once_for_each_problem, start_afresh),
        cmocka_unit_test_setup(ever_new_shapes_do_not_fill_the_memory, start_afresh),
        cmocka_unit_test_setup(candidates_that_are_not_valid_are_passed_over, start_afresh),
        cmocka_unit_test_setup(an_invalid_value_is_declined_and_not_tried_again, start_afresh),
        cmocka_unit_test_setup(other_failures_are_errors_and_are_not_remembered, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
