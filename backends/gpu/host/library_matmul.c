/* Brings a matmul to the form that a library wants. Operands of another type or layout are copied,
 * and what the library cannot do to the result is done in a pass after it. */
#include "base/integer.h"
#include "formats/float8.h"
#include "gpu/host/primitives.h"

enum { SLOT_A, SLOT_B, SLOT_OUT, SLOT_FACTORS, SLOT_WORKSPACE };

/* Wide enough for any library's pointers to scalars and biases. */
enum { VECTOR_BYTES = 16 };

typedef struct extent {
    int64_t batch, rows, cols;
} extent;

static amp_matmul_operand transposed(amp_matmul_operand operand)
{
    return (amp_matmul_operand){operand.buffer, operand.col_stride, operand.row_stride,
                                operand.batch_stride};
}

/* The same work, as the transpose of the result. */
static amp_matmul_launch as_transpose(const amp_matmul_launch *p)
{
    amp_matmul_launch swapped = *p;
    swapped.m = p->n;
    swapped.n = p->m;
    swapped.out = transposed(p->out);
    swapped.addend = transposed(p->addend);
    swapped.a = transposed(p->b);
    swapped.b = transposed(p->a);
    swapped.a_scale = transposed(p->b_scale);
    swapped.b_scale = transposed(p->a_scale);
    return swapped;
}

/* Whether the library can use the operand where it is, in that order. */
static bool view_as(gpu_matrix *view, amp_matmul_operand operand, extent size, bool by_columns,
                    const gpu_gemm_rules *rules)
{
    if (by_columns) {
        operand = transposed(operand);
        size = (extent){size.batch, size.cols, size.rows};
    }
    *view = (gpu_matrix){operand.buffer, by_columns, size.rows > 1 ? operand.row_stride : size.cols,
                         size.batch > 1 ? operand.batch_stride : 0};
    int64_t reach = operand.buffer.offset / (int64_t)amp_dtype_size(operand.buffer.dtype) +
                    (size.batch - 1) * view->batch_stride + size.rows * view->leading;
    return (size.cols == 1 || operand.col_stride == 1) && view->leading >= size.cols &&
           view->batch_stride >= 0 && (rules->is_64_bit ? view->leading : reach) <= INT32_MAX &&
           (view->leading | view->batch_stride | operand.buffer.offset) % rules->multiple == 0;
}

static amp_status dense_scratch(gpu_device *device, int32_t slot, amp_dtype dtype, extent size,
                                const gpu_gemm_rules *rules, gpu_matrix *made)
{
    double most = fmin(rules->is_64_bit ? 0x1p56 : INT32_MAX,
                       (double)gpu_largest_allocation(device) / (double)amp_dtype_size(dtype));
    if ((double)size.batch * (double)size.rows * (double)size.cols > most)
        return AMP_ERR_UNSUPPORTED;
    *made = (gpu_matrix){.leading = size.cols, .batch_stride = size.rows * size.cols};
    return gpu_scratch_get(device, slot, dtype, size.batch * made->batch_stride, &made->buffer);
}

static amp_dtype type_for(int32_t slot, const gpu_gemm_rules *rules)
{
    return slot == SLOT_A ? rules->a : rules->b;
}

/* A dense copy by rows, with zeros around it up to `padded`. */
static amp_status copy_by_rows(gpu_device *device, int32_t slot, amp_matmul_operand operand,
                               extent size, extent padded, const gpu_gemm_rules *rules,
                               gpu_matrix *copy)
{
    bool is_shared = operand.batch_stride == 0;
    size.batch = padded.batch = is_shared ? 1 : size.batch;
    TRY(dense_scratch(device, slot, type_for(slot, rules), padded, rules, copy));
    const int64_t to[] = {copy->batch_stride, copy->leading, 1};
    const int64_t from[] = {operand.batch_stride, operand.row_stride, operand.col_stride};
    copy->batch_stride = is_shared ? 0 : copy->batch_stride;
    if (padded.rows != size.rows || padded.cols != size.cols) {
        const int64_t all[] = {padded.batch, padded.rows, padded.cols};
        gpu_expression zeros = {all, 3, .output = {copy->buffer, to}};
        expression_constant(&zeros, 0);
        TRY(expression_run(device, &zeros));
    }
    const int64_t shape[] = {size.batch, size.rows, size.cols};
    return gpu_copy(device, &(amp_copy_launch){.shape = shape,
                                               .ndim = 3,
                                               .dst = {copy->buffer, to},
                                               .src = {operand.buffer, from}});
}

/* An operand [batch, side, k]: `a`, or the transpose of `b`. */
static amp_status prepare_operand(gpu_device *device, int32_t slot, amp_matmul_operand operand,
                                  extent size, extent padded, const gpu_gemm_rules *rules,
                                  gpu_matrix *ready)
{
    if (operand.buffer.dtype == type_for(slot, rules) && padded.rows == size.rows &&
        padded.cols == size.cols &&
        (view_as(ready, operand, size, false, rules) ||
         (!rules->along_k && view_as(ready, operand, size, true, rules))))
        return AMP_OK;
    if (rules->along_k || operand.row_stride != 1)
        return copy_by_rows(device, slot, operand, size, padded, rules, ready);
    /* Keeping its order spares a transposition. */
    TRY(copy_by_rows(device, slot, transposed(operand), (extent){size.batch, size.cols, size.rows},
                     (extent){size.batch, padded.cols, padded.rows}, rules, ready));
    ready->by_columns = true;
    return AMP_OK;
}

static bool is_single(const amp_matmul_operand *scale)
{
    return scale->row_stride == 0 && scale->col_stride == 0 && scale->batch_stride == 0;
}

static amp_status invert(gpu_device *device, amp_buffer dst, amp_buffer scale)
{
    gpu_expression f = {.output = {dst, NULL}};
    int32_t value = expression_input(&f, scale, NULL);
    expression_step(&f, AMP_OP_DIV, expression_constant(&f, 1), value, 0);
    return expression_run(device, &f);
}

static amp_status prepare_factors(gpu_device *device, const amp_matmul_launch *p, gpu_gemm *gemm)
{
    TRY(gpu_scratch_get(device, SLOT_FACTORS, AMP_FLOAT32, VECTOR_BYTES, &gemm->a_factor));
    gemm->b_factor = gemm->a_factor;
    gemm->b_factor.offset = VECTOR_BYTES;
    TRY(invert(device, gemm->a_factor, p->a_scale.buffer));
    return invert(device, gemm->b_factor, p->b_scale.buffer);
}

static bool is_plain_bias(const amp_matmul_launch *p, int64_t padded_n)
{
    const amp_matmul_operand *addend = &p->addend;
    return p->beta == 1 && p->batch == 1 && p->n == padded_n && addend->row_stride == 0 &&
           addend->col_stride == 1 && addend->buffer.dtype == p->precision &&
           addend->buffer.offset % VECTOR_BYTES == 0;
}

static void list_strides(int64_t *strides, const amp_matmul_operand *operand)
{
    strides[0] = operand->batch_stride;
    strides[1] = operand->row_stride;
    strides[2] = operand->col_stride;
}

/* Applies the scales or the addend that `p` still has to the sums, and stores the result. */
static amp_status finish(gpu_device *device, const amp_matmul_launch *p, const gpu_matrix *sums)
{
    const int64_t shape[] = {p->batch, p->m, p->n},
                  dense[] = {sums->batch_stride, sums->leading, 1};
    int64_t out[3], first[3], second[3];
    list_strides(out, &p->out);
    gpu_expression f = {shape, 3, .output = {p->out.buffer, out}};
    int32_t result = expression_input(&f, sums->buffer, dense);
    if (p->a_scale.buffer.handle) {
        list_strides(first, &p->a_scale);
        list_strides(second, &p->b_scale);
        first[2] = second[1] = 0;
        int32_t a = expression_input(&f, p->a_scale.buffer, first);
        int32_t b = expression_input(&f, p->b_scale.buffer, second),
                one = expression_constant(&f, 1);
        a = expression_step(&f, AMP_OP_DIV, one, a, 0);
        b = expression_step(&f, AMP_OP_DIV, one, b, 0);
        result =
            expression_step(&f, AMP_OP_MUL, result, expression_step(&f, AMP_OP_MUL, a, b, 0), 0);
    } else if (p->addend.buffer.handle) {
        list_strides(first, &p->addend);
        int32_t addend = expression_input(&f, p->addend.buffer, first);
        result =
            expression_step(&f, AMP_OP_MUL_ADD, expression_constant(&f, p->beta), addend, result);
    }
    if (p->precision != p->out.buffer.dtype && p->precision != sums->buffer.dtype)
        expression_step(&f, p->precision == AMP_FLOAT16 ? AMP_OP_TO_FLOAT16 : AMP_OP_TO_BFLOAT16,
                        result, 0, 0);
    return expression_run(device, &f);
}

/* Moves to the matmul what the library can do of the launch's addend and scales. */
static amp_status fuse_bias_and_scales(gpu_device *device, amp_matmul_launch *p,
                                       const gpu_gemm_rules *rules, gpu_gemm *gemm)
{
    if (p->addend.buffer.handle && rules->takes_bias && rules->out == p->precision &&
        is_plain_bias(p, gemm->n)) {
        gemm->bias = p->addend.buffer;
        p->addend.buffer.handle = NULL;
    }
    if (p->a_scale.buffer.handle && rules->takes_factors && is_single(&p->a_scale) &&
        is_single(&p->b_scale)) {
        TRY(prepare_factors(device, p, gemm));
        p->a_scale.buffer.handle = NULL;
    }
    return AMP_OK;
}

static bool has_no_overlap(const gpu_matrix *out, extent size)
{
    return size.batch == 1 || out->batch_stride >= (size.rows - 1) * out->leading + size.cols;
}

static amp_status call_library(gpu_device *device, gpu_gemm *gemm)
{
    amp_buffer workspace;
    int64_t bytes = (int64_t)DRIVER_CALL(device, workspace_bytes, gemm);
    if (bytes > gpu_largest_allocation(device))
        return AMP_ERR_UNSUPPORTED;
    TRY(gpu_scratch_get(device, SLOT_WORKSPACE, AMP_BOOL, bytes, &workspace));
    gemm->workspace = workspace.handle;
    return DRIVER_CALL(device, multiply, gemm);
}

static amp_status multiply_by(gpu_device *device, amp_matmul_launch p, const gpu_gemm_rules *rules)
{
    gpu_gemm gemm = {p.batch, p.m, round_up(p.n, rules->multiple), round_up(p.k, rules->multiple),
                     .alpha = p.alpha};
    if (max_int(gemm.m, max_int(gemm.n, gemm.k)) > INT32_MAX)
        return AMP_ERR_UNSUPPORTED;
    TRY(prepare_operand(device, SLOT_A, p.a, (extent){p.batch, p.m, p.k},
                        (extent){p.batch, p.m, gemm.k}, rules, &gemm.a));
    TRY(prepare_operand(device, SLOT_B, transposed(p.b), (extent){p.batch, p.n, p.k},
                        (extent){p.batch, gemm.n, gemm.k}, rules, &gemm.b));
    gemm.b.by_columns = !gemm.b.by_columns;
    TRY(fuse_bias_and_scales(device, &p, rules, &gemm));

    /* The result is rounded once, so sums that are not final stay wide. */
    bool is_final =
        !p.addend.buffer.handle && !p.a_scale.buffer.handle && rules->out == p.precision;
    extent size = {p.batch, p.m, gemm.n};
    bool in_place = is_final && rules->out == p.out.buffer.dtype && gemm.n == p.n &&
                    view_as(&gemm.out, p.out, size, false, rules) &&
                    has_no_overlap(&gemm.out, size);
    if (!in_place)
        TRY(dense_scratch(device, SLOT_OUT, is_final ? rules->out : gpu_compute_type(rules->out),
                          size, rules, &gemm.out));
    TRY(call_library(device, &gemm));
    return in_place ? AMP_OK : finish(device, &p, &gemm.out);
}

/* A library has fewer algorithms for float8 or a bias. Its plain ones are still far quicker than
 * the shared kernel. */
amp_status gpu_matmul_by_library(gpu_device *device, const amp_matmul_launch *launch)
{
    bool by_columns = launch->out.row_stride == 1 && launch->out.col_stride != 1;
    amp_matmul_launch p = by_columns ? as_transpose(launch) : *launch;
    gpu_gemm_rules rules =
        DRIVER_CALL(device, rules, p.a.buffer.dtype, p.b.buffer.dtype, p.precision);
    amp_status status = multiply_by(device, p, &rules);
    if (status != AMP_ERR_UNSUPPORTED)
        return status;
    if (dtype_is_float8(rules.a))
        rules = DRIVER_CALL(device, rules, AMP_FLOAT16, AMP_FLOAT16, p.precision);
    else if (rules.takes_bias && p.addend.buffer.handle)
        rules.takes_bias = false;
    else
        return status;
    return multiply_by(device, p, &rules);
}
