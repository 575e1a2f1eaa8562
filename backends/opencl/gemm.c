/* Matmuls by CLBlast. Its half-precision routines sum in half precision, so narrow operands are
 * upcast to float32 first. */
#include "opencl/opencl.h"

#ifdef HAS_CLBLAST

#include <clblast_c.h>

static gpu_gemm_rules rules(void *context, amp_dtype a, amp_dtype b, amp_dtype out)
{
    (void)context, (void)a, (void)b;
    amp_dtype wide = out == AMP_FLOAT64 ? AMP_FLOAT64 : AMP_FLOAT32;
    return (gpu_gemm_rules){.a = wide, .b = wide, .out = wide, .multiple = 1};
}

/* Parts of CLBlast's lists of arguments. */
#define ORDER(matrix) ((matrix).by_columns ? CLBlastTransposeYes : CLBlastTransposeNo)
#define SIZES(p)                                                                                   \
    CLBlastLayoutRowMajor, ORDER((p)->a), ORDER((p)->b), (size_t)(p)->m, (size_t)(p)->n,           \
        (size_t)(p)->k
#define PLACE(matrix)                                                                              \
    (size_t)(matrix).buffer.offset / amp_dtype_size((matrix).buffer.dtype), (size_t)(matrix).leading
#define MATRIX(matrix) (matrix).buffer.handle, PLACE(matrix)
#define STACK(matrix) MATRIX(matrix), (size_t)(matrix).batch_stride

static bool is_single(const gpu_gemm *p)
{
    return p->batch == 1 && p->out.buffer.dtype == AMP_FLOAT32;
}

/* The batched routines take none, and allocate their own in each call. */
static size_t workspace_bytes(void *context, const gpu_gemm *p)
{
    size_t bytes = 0;
    if (is_single(p))
        CLBlastSGemmTempBufferSize(SIZES(p), PLACE(p->a), PLACE(p->b), PLACE(p->out),
                                   &((opencl_device *)context)->queue, &bytes);
    return bytes;
}

static CLBlastStatusCode call_library(opencl_device *device, const gpu_gemm *p)
{
    if (p->out.buffer.dtype == AMP_FLOAT64)
        return CLBlastDgemmStridedBatched(SIZES(p), p->alpha, STACK(p->a), STACK(p->b), 0,
                                          STACK(p->out), (size_t)p->batch, &device->queue, NULL);
    if (is_single(p))
        return CLBlastSgemmWithTempBuffer(SIZES(p), (float)p->alpha, MATRIX(p->a), MATRIX(p->b), 0,
                                          MATRIX(p->out), &device->queue, NULL, p->workspace);
    return CLBlastSgemmStridedBatched(SIZES(p), (float)p->alpha, STACK(p->a), STACK(p->b), 0,
                                      STACK(p->out), (size_t)p->batch, &device->queue, NULL);
}

/* Its groups or its temporaries are too large. The shared kernel fits any device. */
static bool is_beyond_device(CLBlastStatusCode code)
{
    return code == CLBlastInvalidLocalThreadsTotal || code == CLBlastInvalidLocalThreadsDim ||
           code == CLBlastInvalidLocalMemUsage || (cl_int)code == CL_INVALID_WORK_GROUP_SIZE ||
           (cl_int)code == CL_INVALID_BUFFER_SIZE;
}

static amp_status multiply(void *context, const gpu_gemm *gemm)
{
    opencl_device *device = context;
    CLBlastStatusCode code = call_library(device, gemm);
    if (is_beyond_device(code))
        return AMP_ERR_UNSUPPORTED;
    if (code == CLBlastTempBufferAllocFailure)
        return FAIL(AMP_ERR_MEMORY, "out of device memory for CLBlast");
    TRY(opencl_check(code, "CLBlast"));
    /* As after a kernel's first launch; and on the host's own cores, waiting loses nothing. */
    return device->is_cpu ? opencl_check(clFinish(device->queue), "clFinish") : AMP_OK;
}

void opencl_add_library(gpu_driver *driver)
{
    driver->rules = rules;
    driver->workspace_bytes = workspace_bytes;
    driver->multiply = multiply;
}

#else

void opencl_add_library(gpu_driver *driver)
{
    driver->multiply = NULL;
}

#endif
