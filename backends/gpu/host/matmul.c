/* Matmuls go to the driver's library, unless they are small or it declines them. */
#include "gpu/host/primitives.h"

static matrix_strides strides_of(const amp_matmul_operand *operand)
{
    return (matrix_strides){operand->row_stride, operand->col_stride, operand->batch_stride};
}

static amp_status by_own_kernel(gpu_device *device, const amp_matmul_launch *p, double work)
{
    amp_dtype compute = gpu_compute_type(p->out.buffer.dtype);
    matmul_args args = {p->m,
                        p->n,
                        p->k,
                        strides_of(&p->out),
                        strides_of(&p->a),
                        strides_of(&p->b),
                        strides_of(&p->addend),
                        strides_of(&p->a_scale),
                        strides_of(&p->b_scale),
                        gpu_bits_of(compute, p->alpha),
                        gpu_bits_of(compute, p->beta)};
    gpu_launch launch = {KERNEL_matmul,
                         compute,
                         (int32_t)p->precision,
                         .operands = {p->a.buffer, p->b.buffer, p->addend.buffer, p->a_scale.buffer,
                                      p->b_scale.buffer, p->out.buffer},
                         WITH_ARGS(args),
                         .groups = gpu_count_tiles(p->batch, p->m, p->n),
                         .work = work / 4}; /* its inner loop is the same in both forms */
    return gpu_run(device, &launch);
}

amp_status gpu_matmul(gpu_device *device, const amp_matmul_launch *launch)
{
    amp_matmul_launch p = *launch;
    if (p.beta == 0)
        p.addend.buffer.handle = NULL;
    if (amp_dtype_size(p.precision) != 2 || p.out.buffer.dtype != AMP_FLOAT32)
        p.precision = p.out.buffer.dtype;

    uint64_t count = (uint64_t)(p.batch * p.m * p.n) * (uint64_t)p.k;
    if (device->driver->multiply && p.k > 0 &&
        (double)count >= device->hardware.least_library_work) {
        amp_status status = gpu_matmul_by_library(device, &p);
        p.stats->library += status == AMP_OK ? count : 0;
        if (status != AMP_ERR_UNSUPPORTED)
            return status;
    }
    p.stats->exact += count;
    return by_own_kernel(device, &p, (double)count);
}

/* An epilogue is as quick in a launch of its own, which declining it gives. */
amp_status gpu_fused_matmul(gpu_device *device, const amp_matmul_launch *launch)
{
    return launch->epilogue ? AMP_ERR_UNSUPPORTED : gpu_matmul(device, launch);
}
