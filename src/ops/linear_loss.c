#include "ops/linear_loss.h"

#include "base/integer.h"
#include "device/labels.h"
#include "device/matmul_mode.h"

#include <inttypes.h>
#include <string.h>

/* Each chunk reads the weight twice and crosses its gradient once, which takes this many rows to
 * repay, or half as many if it is frozen. With few classes a chunk has more, up to so many logits.
 */
enum { CHUNK_ROWS = 512, CHUNK_LOGITS = 1 << 22 };

/* A logit's gradient is at most that of its row. Where the rows share one, float16 takes them
 * times this instead, which fills its range and cannot overflow; the matmuls' alpha undoes it. */
#define FLOAT16_ROW_GRAD 0x1p15

/* ---- Checks ---- */

amp_status linear_loss_check_options(const char *call, const linear_loss_options *options)
{
    amp_loss_options checked;
    TRY(loss_options_read(call, &checked, &options->loss));
    if (options->chunk_rows < 0)
        return FAIL(AMP_ERR_ARGUMENT, "%s: chunk_rows must be 0 or more, not %" PRId64, call,
                    options->chunk_rows);
    return AMP_OK;
}

amp_status linear_loss_check_operands(const char *call, const amp_tensor *x,
                                      const amp_tensor *weight, const amp_tensor *bias,
                                      const amp_tensor *labels)
{
    TRY(linear_check_shapes(call, x, weight, bias));
    if (amp_dtype_is_floating(labels->dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: the labels must be int64 classes, not %s probabilities",
                    call, amp_dtype_name(labels->dtype));
    TRY(require_labels(call, labels));
    tensor_shape rows = *tensor_shape_of(x);
    rows.ndim--;
    if (!shape_equal(&rows, tensor_shape_of(labels)))
        return FAIL(AMP_ERR_SHAPE,
                    "%s: x has shape %s and the labels %s; they must be [..., in] and [...]", call,
                    SHAPE_TEXT(tensor_shape_of(x)), SHAPE_TEXT(tensor_shape_of(labels)));
    if (weight->layout.shape.dims[0] == 0)
        return FAIL(AMP_ERR_SHAPE, "%s: the weight has shape %s; there must be at least one class",
                    call, SHAPE_TEXT(tensor_shape_of(weight)));
    return AMP_OK;
}

/* The CPU's kernel would find a bad label too, but only after earlier chunks were written. */
static amp_status check_labels(const linear_loss *self, const amp_tensor *labels)
{
    if (tensor_device(labels) != device_host())
        return AMP_OK;
    amp_buffer buffer = tensor_buffer(labels);
    return labels_check(self->call, (const int64_t *)((char *)buffer.handle + buffer.offset),
                        tensor_numel(labels), self->weight->layout.shape.dims[0],
                        self->options->loss.ignore_index);
}

/* ---- One chunk ---- */

typedef struct chunked_job {
    const linear_loss *problem;
    linear_loss_results results;
    double alpha; /* of the gradients' matmuls */
    amp_tensor *labels, *losses;
    const amp_tensor *picks; /* NULL; or the rows of x that the labels are for */
    /* Room for a chunk. */
    amp_tensor *logits, *grad_logits, *row_max, *log_sum;
    amp_tensor *ones; /* as a row, it sums the logits' gradients into the bias's */
} chunked_job;

/* A vector is a row. NULL gives an absent operand. */
static amp_matmul_operand matrix(const amp_tensor *tensor)
{
    int32_t ndim = tensor ? tensor->layout.shape.ndim : 0;
    return (amp_matmul_operand){tensor_buffer(tensor), ndim > 1 ? tensor->layout.strides[0] : 0,
                                ndim > 0 ? tensor->layout.strides[ndim - 1] : 0, 0};
}

static amp_matmul_operand transposed(const amp_tensor *tensor)
{
    amp_matmul_operand plain = matrix(tensor);
    return (amp_matmul_operand){plain.buffer, plain.col_stride, plain.row_stride, 0};
}

/* Completes a launch that has its operands, `k`, `alpha` and role. */
static amp_status multiply(const chunked_job *job, amp_tensor *out, amp_matmul_launch launch)
{
    TRY(error_stuck());
    if (tensor_numel(out) == 0)
        return AMP_OK;
    tensor_shape shape = shape_as_rows(tensor_shape_of(out));
    launch.size = sizeof launch;
    launch.batch = 1;
    launch.m = shape.dims[0];
    launch.n = shape.dims[1];
    launch.out = matrix(out);
    launch.beta = launch.addend.buffer.handle ? 1 : 0;
    launch.precision = out->dtype;
    launch.mode = matmul_mode_on(tensor_device(out), job->problem->mode, launch.role);
    return device_matmul(tensor_device(out), &launch);
}

/* Adds a b to a parameter's gradient, if that is wanted. */
static amp_status add_to_grad(const chunked_job *job, row_range rows, amp_tensor *grad,
                              amp_matmul_operand a, amp_matmul_operand b)
{
    if (!grad)
        return AMP_OK;
    bool adds = rows.first > 0 || job->results.accumulate;
    return multiply(job, grad,
                    (amp_matmul_launch){.k = rows.count,
                                        .a = a,
                                        .b = b,
                                        .addend = matrix(adds ? grad : NULL),
                                        .alpha = job->alpha,
                                        .role = AMP_MATMUL_GRAD_WEIGHT});
}

static amp_status backward_chunk(const chunked_job *job, row_range rows, const amp_tensor *x,
                                 const loss_rows *chunk)
{
    const linear_loss_results *results = &job->results;
    const amp_tensor *weight = job->problem->weight;
    amp_tensor *grad_logits = rows_in(job->grad_logits, (row_range){0, rows.count});
    TRY(loss_rows_backward(chunk, rows_in(results->row_grads, rows), grad_logits));
    if (results->grad_x)
        TRY(multiply(job, rows_in(results->grad_x, rows),
                     (amp_matmul_launch){.k = weight->layout.shape.dims[0],
                                         .a = matrix(grad_logits),
                                         .b = matrix(weight),
                                         .alpha = job->alpha,
                                         .role = AMP_MATMUL_GRAD_INPUT}));
    TRY(add_to_grad(job, rows, results->grad_weight, transposed(grad_logits), matrix(x)));
    return add_to_grad(job, rows, results->grad_bias, matrix(job->ones), matrix(grad_logits));
}

/* Some rows of a contiguous matrix or vector in host memory. NULL gives NULL. */
static amp_tensor *gathered(const amp_tensor *table, const amp_tensor *indices)
{
    if (!table || !indices)
        return NULL;
    tensor_shape shape = *tensor_shape_of(table);
    shape.dims[0] = tensor_numel(indices);
    amp_tensor *picked = tensor_new(device_host(), &shape, table->dtype);
    if (!picked || tensor_numel(picked) == 0)
        return picked;
    amp_rows_launch launch = {.size = sizeof launch,
                              .rows = table->layout.shape.dims[0],
                              .width = shape.ndim == 2 ? shape.dims[1] : 1,
                              .count = shape.dims[0],
                              .table = tensor_buffer(table),
                              .indices = tensor_buffer(indices),
                              .picked = tensor_buffer(picked)};
    return DEVICE_CALL(device_host(), gather, &launch) == AMP_OK ? picked : NULL;
}

static amp_status run_chunk(const chunked_job *job, row_range rows)
{
    const linear_loss *problem = job->problem;
    row_range room = {0, rows.count};
    amp_tensor *x =
        job->picks ? gathered(problem->x, rows_in(job->picks, rows)) : rows_in(problem->x, rows);
    loss_rows chunk = {&problem->options->loss, rows_in(job->logits, room),
                       rows_in(job->labels, rows), rows_in(job->row_max, room),
                       rows_in(job->log_sum, room)};
    TRY(multiply(job, chunk.logits,
                 (amp_matmul_launch){.k = problem->weight->layout.shape.dims[1],
                                     .a = matrix(x),
                                     .b = transposed(problem->weight),
                                     .addend = matrix(problem->bias),
                                     .alpha = 1,
                                     .role = AMP_MATMUL_FORWARD}));
    TRY(loss_rows_forward(&chunk, rows_in(job->losses, rows)));
    return job->grad_logits ? backward_chunk(job, rows, x, &chunk) : AMP_OK;
}

/* ---- All of them ---- */

/* The pool keeps a block for each size that a run meets. So the room for a chunk does not depend on
 * how many rows are ignored, and a batch that is only a little short takes the usual room. */
static int64_t most_chunk_rows(const linear_loss *self)
{
    int64_t rows = self->x->layout.shape.dims[0], classes = self->weight->layout.shape.dims[0];
    if (self->options->chunk_rows > 0)
        return min_int(rows, self->options->chunk_rows);
    int64_t most = self->options->is_frozen ? CHUNK_ROWS / 2 : CHUNK_ROWS;
    most = max_int(most, CHUNK_LOGITS / classes);
    return rows > most / 2 ? most : rows;
}

/* By default they are of one size, so that the last is not tiny. */
static int64_t choose_chunk_rows(const linear_loss *self, int64_t rows)
{
    int64_t most = most_chunk_rows(self);
    return rows == 0 || self->options->chunk_rows > 0 ? most : ceil_div(rows, ceil_div(rows, most));
}

static amp_tensor *filled_vector(device *where, int64_t length, amp_dtype dtype, double value)
{
    amp_tensor *vector = tensor_new(where, &(tensor_shape){1, {length}}, dtype);
    tensor_fill(vector, value);
    return vector;
}

static amp_status prepare_backward(chunked_job *job)
{
    linear_loss_results *results = &job->results;
    device *where = tensor_device(job->logits);
    const tensor_shape *chunk = tensor_shape_of(job->logits);
    amp_dtype dtype = job->logits->dtype;
    /* Only the CPU's kernel promises to work in place. */
    job->grad_logits = where == device_host() ? job->logits : tensor_new(where, chunk, dtype);
    if (results->grad_bias)
        job->ones = filled_vector(where, chunk->dims[0], dtype, 1);
    int64_t rows = tensor_numel(job->losses);
    if (!results->row_grads) {
        double each = dtype == AMP_FLOAT16 ? FLOAT16_ROW_GRAD : 1;
        results->row_grads = filled_vector(where, rows, job->losses->dtype, each);
        job->alpha = results->row_grad / each;
    }
    if (rows == 0 && !results->accumulate && results->grad_weight)
        tensor_fill(results->grad_weight, 0);
    if (rows == 0 && !results->accumulate && results->grad_bias)
        tensor_fill(results->grad_bias, 0);
    return error_stuck();
}

/* Writes each row's loss to `losses`. The labels are contiguous. */
static amp_status run_rows(const linear_loss *self, linear_loss_results results, amp_tensor *losses,
                           const amp_tensor *picks)
{
    TRY(error_stuck());
    device *where = tensor_device(self->x);
    int64_t rows = tensor_numel(losses), classes = self->weight->layout.shape.dims[0];
    int64_t room = most_chunk_rows(self), step = choose_chunk_rows(self, rows);
    amp_dtype compute = dtype_compute(self->x->dtype);
    chunked_job job = {.problem = self,
                       .results = results,
                       .alpha = 1,
                       .labels = self->labels,
                       .losses = losses,
                       .picks = picks,
                       .logits =
                           tensor_new(where, &(tensor_shape){2, {room, classes}}, self->x->dtype),
                       .row_max = tensor_new(where, &(tensor_shape){1, {room}}, compute),
                       .log_sum = tensor_new(where, &(tensor_shape){1, {room}}, compute)};
    TRY(error_stuck());
    if (results.grad_x || results.grad_weight || results.grad_bias)
        TRY(prepare_backward(&job));
    for (int64_t first = 0; first < rows; first += step) {
        amp_scope scope = amp_scope_begin();
        run_chunk(&job, (row_range){first, min_int(step, rows - first)});
        TRY(scope_close(scope));
    }
    return AMP_OK;
}

/* ---- Leaving out the ignored rows, where the host can see the labels without a wait ---- */

static int64_t count_kept(const linear_loss *self)
{
    int64_t rows = tensor_numel(self->labels), kept = 0;
    if (tensor_device(self->labels) != device_host())
        return rows;
    const int64_t *labels = tensor_host_elements(self->labels, AMP_INT64);
    for (int64_t row = 0; row < rows; row++)
        kept += labels[row] != self->options->loss.ignore_index;
    return kept;
}

/* Moves the first `count` rows to where their labels are, last first, and zeroes the others. */
static void spread_rows(const linear_loss *self, const amp_tensor *tensor, int64_t count)
{
    amp_matmul_operand rows = matrix(tensor);
    bool is_vector = tensor->layout.shape.ndim == 1;
    int64_t bytes = dtype_bytes(tensor->dtype), cols = is_vector ? 1 : tensor->layout.shape.dims[1];
    int64_t row_bytes = tensor->layout.strides[0] * bytes, run = rows.col_stride == 1 ? cols : 1;
    const int64_t *labels = tensor_host_elements(self->labels, AMP_INT64);
    for (int64_t row = tensor_numel(self->labels) - 1; row >= count; row--) {
        bool is_kept = labels[row] != self->options->loss.ignore_index;
        count -= is_kept;
        for (int64_t col = 0; col < cols; col += run) {
            char *top =
                (char *)rows.buffer.handle + rows.buffer.offset + col * rows.col_stride * bytes;
            if (is_kept)
                memcpy(top + row * row_bytes, top + count * row_bytes, (size_t)(run * bytes));
            else
                memset(top + row * row_bytes, 0, (size_t)(run * bytes));
        }
    }
}

static amp_status run_kept_rows(const linear_loss *self, linear_loss_results results,
                                amp_tensor *losses, int64_t count)
{
    amp_tensor *picks = tensor_new(device_host(), &(tensor_shape){1, {count}}, AMP_INT64);
    int64_t *pick = tensor_host_elements(picks, AMP_INT64);
    const int64_t *labels = tensor_host_elements(self->labels, AMP_INT64);
    TRY(error_stuck());
    for (int64_t row = 0; row < tensor_numel(self->labels); row++)
        if (labels[row] != self->options->loss.ignore_index)
            *pick++ = row;
    linear_loss kept = *self;
    kept.x = tensor_contiguous(self->x);
    kept.labels = gathered(self->labels, picks);
    results.row_grads = gathered(tensor_contiguous(results.row_grads), picks);
    TRY(run_rows(&kept, results, rows_in(losses, (row_range){0, count}), picks));
    spread_rows(self, losses, count);
    if (results.grad_x)
        spread_rows(self, results.grad_x, count);
    return AMP_OK;
}

amp_status linear_loss_run(const linear_loss *self, linear_loss_results results)
{
    TRY(error_stuck());
    linear_loss dense = *self;
    dense.labels = tensor_contiguous(self->labels);
    amp_tensor *losses = tensor_new(tensor_device(self->x), tensor_shape_of(self->labels),
                                    dtype_compute(self->x->dtype));
    TRY(error_stuck());
    TRY(check_labels(self, dense.labels));
    int64_t kept = count_kept(&dense);
    TRY(kept < tensor_numel(losses) ? run_kept_rows(&dense, results, losses, kept)
                                    : run_rows(&dense, results, losses, NULL));
    return results.loss ? loss_rows_reduce(&self->options->loss, dense.labels, losses, results.loss)
                        : AMP_OK;
}
