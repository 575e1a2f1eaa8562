/* raw_loss.h. */
#include "base/integer.h"
#include "base/options.h"
#include "ops/linear_loss.h"
#include "raw/matmul_mode.h"
#include "raw_ops/raw_call.h"

static const amp_raw_linear_cross_entropy_options defaults = {.ignore_index = -100};

void amp_raw_linear_cross_entropy_options_init(amp_raw_linear_cross_entropy_options *options,
                                               size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

typedef struct loss_call {
    raw_call raw;
    linear_loss_options options;
    linear_loss problem;
    linear_loss_results results;
} loss_call;

static amp_tensor *borrow_matrix(loss_call *call, amp_tensor *(*borrow)(raw_call *, raw_operand),
                                 const char *name, amp_matrix matrix)
{
    const int64_t strides[] = {matrix.row_stride, matrix.col_stride};
    return borrow(
        &call->raw,
        (raw_operand){name, matrix.data, matrix.dtype, {2, {matrix.rows, matrix.cols}}, strides});
}

static raw_operand vector_named(const char *name, const void *data, amp_dtype dtype, int64_t length)
{
    return (raw_operand){name, data, dtype, {1, {length}}, NULL};
}

/* The loss, or its gradient. */
static raw_operand loss_named(const loss_call *call, const char *name, const void *data)
{
    raw_operand operand = {
        .name = name, .data = data, .dtype = dtype_compute(call->problem.x->dtype)};
    if (call->options.loss.reduction == AMP_REDUCTION_NONE)
        operand.shape = *tensor_shape_of(call->problem.labels);
    return operand;
}

static amp_status read_problem(loss_call *call, amp_matrix x, amp_matrix weight,
                               const int64_t *labels,
                               const amp_raw_linear_cross_entropy_options *theirs)
{
    const char *name = call->raw.name;
    amp_raw_linear_cross_entropy_options given = defaults;
    TRY(sized_read(name, &given, sizeof given, theirs));
    call->options = (linear_loss_options){
        {sizeof(amp_loss_options), given.reduction, given.ignore_index, given.label_smoothing},
        .chunk_rows = given.chunk_rows};
    TRY(linear_loss_check_options(name, &call->options));
    TRY(matmul_mode_check(name, given.mode));

    linear_loss *problem = &call->problem;
    *problem = (linear_loss){.call = name,
                             .options = &call->options,
                             .mode = matmul_mode_resolve(given.mode, AMP_MATMUL_EXACT)};
    problem->x = borrow_matrix(call, raw_call_input, "x", x);
    problem->weight = borrow_matrix(call, raw_call_input, "the weight", weight);
    problem->labels = raw_call_input(&call->raw, vector_named("labels", labels, AMP_INT64, x.rows));
    if (given.bias)
        problem->bias = raw_call_input(
            &call->raw, vector_named("the bias", given.bias, weight.dtype, weight.rows));
    TRY(raw_call_require_float(&call->raw, problem->x));
    TRY(raw_call_require_dtype(&call->raw, problem->weight, problem->x, RAW_SAME));
    return linear_loss_check_operands(name, problem->x, problem->weight, amp_none(),
                                      problem->labels);
}

amp_status amp_raw_linear_cross_entropy(void *loss, amp_matrix x, amp_matrix weight,
                                        const int64_t *labels,
                                        const amp_raw_linear_cross_entropy_options *options)
{
    loss_call call = {0};
    raw_call_begin(&call.raw, "raw_linear_cross_entropy");
    if (read_problem(&call, x, weight, labels, options) == AMP_OK) {
        call.results.loss = raw_call_result(&call.raw, loss_named(&call, "loss", loss));
        linear_loss_run(&call.problem, call.results);
    }
    return raw_call_end(&call.raw);
}

/* ---- Backward ---- */

static amp_status read_grad_loss(loss_call *call, const void *grad_loss, const int64_t *labels)
{
    const amp_loss_options *options = &call->options.loss;
    amp_tensor *grad = raw_call_input(&call->raw, loss_named(call, "grad_loss", grad_loss));
    if (!grad)
        return error_last();
    if (options->reduction == AMP_REDUCTION_NONE) {
        call->results.row_grads = grad;
        return AMP_OK;
    }
    int64_t kept = 0;
    for (int64_t row = 0; row < tensor_numel(call->problem.labels); row++)
        kept += labels[row] != options->ignore_index;
    double value =
        grad->dtype == AMP_FLOAT64 ? *(const double *)grad_loss : *(const float *)grad_loss;
    call->results.row_grad =
        options->reduction == AMP_REDUCTION_MEAN ? value / (double)max_int(kept, 1) : value;
    return AMP_OK;
}

/* NULL if it is not wanted. */
static amp_tensor *borrow_grad(loss_call *call, const char *name, amp_matrix grad,
                               const amp_tensor *of, raw_widths allowed)
{
    if (!grad.data)
        return NULL;
    amp_tensor *result = borrow_matrix(call, raw_call_result, name, grad);
    raw_call_require_shape(&call->raw, result, tensor_shape_of(of));
    raw_call_require_dtype(&call->raw, result, of, allowed);
    return result;
}

static amp_status run_backward(loss_call *call, void *loss, const amp_linear_grads *grads)
{
    const amp_tensor *x = call->problem.x, *weight = call->problem.weight;
    linear_loss_results *results = &call->results;
    if (loss)
        results->loss = raw_call_result(&call->raw, loss_named(call, "loss", loss));
    results->grad_x = borrow_grad(call, "grads.x", grads->x, x, RAW_SAME_OR_UPCAST);
    results->grad_weight = borrow_grad(call, "grads.weight", grads->weight, weight, RAW_UPCAST);
    if (grads->bias)
        results->grad_bias = raw_call_result(
            &call->raw, vector_named("grads.bias", grads->bias, dtype_compute(x->dtype),
                                     weight->layout.shape.dims[0]));
    results->accumulate = grads->accumulate;
    return linear_loss_run(&call->problem, *results);
}

amp_status
amp_raw_linear_cross_entropy_backward(void *loss, amp_linear_grads grads, const void *grad_loss,
                                      amp_matrix x, amp_matrix weight, const int64_t *labels,
                                      const amp_raw_linear_cross_entropy_options *options)
{
    loss_call call = {0};
    raw_call_begin(&call.raw, "raw_linear_cross_entropy_backward");
    if (read_problem(&call, x, weight, labels, options) == AMP_OK &&
        read_grad_loss(&call, grad_loss, labels) == AMP_OK)
        run_backward(&call, loss, &grads);
    return raw_call_end(&call.raw);
}
