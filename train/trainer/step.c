/* One step: this rank's rows of the batch, a micro-batch at a time, and then the update. */
#include "trainer/batch.h"
#include "trainer/ranks.h"
#include "trainer/trainer.h"

#include <math.h>

/* The rows of a step that this rank runs. */
typedef struct step_share {
    amp_batch_options options; /* for all of them */
    int64_t index;
    int64_t micro_rows;
    int64_t targets; /* 0 if it has no rows: it then runs one, which counts for nothing */
} step_share;

static step_share share_of(amp_trainer *self, int64_t step)
{
    const amp_trainer_options *given = &self->options.given;
    step_share share = {.index = step, .micro_rows = (given->batch_size - 1) / rank_count() + 1};
    amp_batch_options_init(&share.options, sizeof share.options);
    share.options.batch_size = given->batch_size * given->grad_accum;
    share.options.seed = given->seed;
    share.options.device = self->options.device;
    row_range own = own_rows(amp_dataset_batch_rows(self->data, step, &share.options));
    share.options.first_row = own.count > 0 ? own.first : 0;
    share.options.rows = max_int(own.count, 1);
    if (own.count > 0)
        share.targets = amp_dataset_batch_targets(self->data, step, &share.options);
    return share;
}

static amp_batch_options micro_batch(const step_share *share, int64_t first)
{
    amp_batch_options options = share->options;
    options.first_row += first;
    options.rows = min_int(share->micro_rows, share->options.rows - first);
    return options;
}

/* ---- The loss ---- */

static amp_status graph_forward(amp_context *context, amp_tensor *const *tensors, int32_t count,
                                void *trainer)
{
    const amp_trainer *self = trainer;
    amp_scope scope = amp_scope_begin();
    amp_list *batch = batch_like(self->graph_batch, tensors, count);
    amp_context_return(context, amp_model_loss(self->model, batch));
    return amp_scope_end(scope);
}

amp_status compile_loss(amp_trainer *self)
{
    amp_function loss;
    amp_function_init(&loss, sizeof loss);
    loss.name = "loss";
    loss.forward = graph_forward;
    loss.user_data = self;
    self->graph = amp_retain(amp_compile(&loss, NULL));
    return amp_error_stuck();
}

static amp_tensor *graph_loss(amp_trainer *self, const amp_list *batch)
{
    amp_tensor *inputs[MOST_BATCH_TENSORS] = {NULL};
    int32_t count = batch_tensors(batch, inputs);
    self->graph_batch = batch;
    return amp_list_tensor(amp_graph_call(self->graph, inputs, count), 0);
}

static amp_tensor *compute_loss(amp_trainer *self, const amp_list *batch)
{
    /* A scope of its own lets backward free the outputs. */
    amp_scope scope = amp_scope_begin();
    precision_begin(&self->options.precision, self->options.device);
    amp_tensor *loss = self->graph ? graph_loss(self, batch) : amp_model_loss(self->model, batch);
    return amp_scope_return(scope, loss);
}

/* On a few rows, with no gradients and no random numbers drawn. */
static double probe_loss(amp_trainer *self, int64_t step)
{
    amp_scope scope = amp_scope_begin();
    amp_module *module = amp_model_module(self->model);
    step_share share = share_of(self, step);
    amp_batch_options rows = micro_batch(&share, 0);
    amp_no_grad_begin();
    precision_begin(&self->options.precision, self->options.device);
    amp_module_set_training(module, false);
    double loss = amp_item(amp_model_loss(self->model, amp_dataset_batch(self->data, step, &rows)));
    amp_module_set_training(module, true);
    amp_scope_end(scope);
    return loss;
}

/* A sum is finite only if all its terms are, and takes no memory. */
static bool are_finite(const amp_list *tensors)
{
    for (int64_t i = 0; i < amp_list_count(tensors); i++)
        if (!isfinite(amp_item(amp_sum(amp_detach(amp_list_tensor(tensors, i))))))
            return false;
    return true;
}

/* Weights can be finite and yet too large to compute with, and a scaler keeps them so. It also
 * survives one bad batch, so that alone proves nothing. */
bool has_diverged(amp_trainer *self)
{
    enum { BATCHES_TRIED = 3 };
    bool has_loss = false;
    for (int64_t next = self->step; next < self->step + BATCHES_TRIED && !has_loss; next++)
        has_loss = isfinite(probe_loss(self, next));
    return !has_loss || !are_finite(amp_model_state(self->model));
}

/* ---- Forward and backward ---- */

static double tensor_bytes_in_use(const amp_trainer *self)
{
    amp_memory_stats memory = {0};
    amp_memory_get_stats(self->options.device, &memory, sizeof memory);
    return (double)memory.bytes_in_use;
}

/* A loss that is not finite will spoil the weights, and so hide its cause from later steps. The
 * first time, the monitor watches the rest of the step, from its forward pass on. */
static bool wants_forward_again(const amp_trainer *self, const amp_tensor *loss)
{
    if (!self->options.given.report || !loss || self->has_overflowed || isfinite(amp_item(loss)) ||
        has_found_nonfinite(self->monitor))
        return false;
    amp_monitor_end(self->monitor);
    amp_monitor_watch_next(self->monitor, true);
    return amp_monitor_begin(self->monitor) == AMP_OK;
}

typedef struct step_sums {
    double loss, targets, tokens; /* the loss is summed over the targets */
} step_sums;

/* It opens no scope, since the monitor's step may be begun anew in it. */
static void run_micro_batch(amp_trainer *self, const step_share *share, int64_t first,
                            step_sums *sums)
{
    amp_batch_options rows = micro_batch(share, first);
    bool is_whole = rows.rows == share->options.rows;
    double targets =
        (double)(is_whole ? share->targets
                          : amp_dataset_batch_targets(self->data, share->index, &rows));
    double bytes_before = tensor_bytes_in_use(self);
    amp_list *batch = amp_dataset_batch(self->data, share->index, &rows);
    amp_tensor *loss = compute_loss(self, batch);
    self->result.saved_tensor_bytes =
        fmax(self->result.saved_tensor_bytes, tensor_bytes_in_use(self) - bytes_before);
    if (wants_forward_again(self, loss))
        loss = compute_loss(self, batch);
    if (self->replica)
        amp_replica_set_accumulating(self->replica, first + rows.rows < share->options.rows);
    amp_tensor *weighted =
        is_whole ? loss : amp_mul(loss, amp_scalar(targets / (double)share->targets));
    amp_backward(amp_scaler_scale(self->scaler, weighted));
    if (targets > 0) {
        sums->loss += amp_item(loss) * targets;
        sums->targets += targets;
        sums->tokens += (double)amp_tensor_numel(amp_list_find(batch, "inputs"));
    }
}

static step_sums run_batch(amp_trainer *self)
{
    step_share share = share_of(self, self->step);
    step_sums sums = {0};
    if (self->replica)
        amp_replica_set_samples(self->replica, share.targets);
    for (int64_t first = 0; first < share.options.rows && amp_error_stuck() == AMP_OK;
         first += share.micro_rows)
        run_micro_batch(self, &share, first, &sums);
    return sums;
}

/* ---- A step that fails ---- */

/* The scaler has kept the weights as they were, so the batch overflows again under the monitor. */
static amp_status replay_under(amp_monitor *monitor, amp_trainer *self)
{
    amp_scope scope = amp_scope_begin();
    amp_monitor_watch_next(monitor, true);
    amp_monitor_begin(monitor);
    run_batch(self);
    amp_monitor_end(monitor);
    amp_optimizer_zero_grad(self->optimizer);
    return amp_scope_end(scope);
}

static amp_status explain_overflow(amp_trainer *self)
{
    amp_error_clear();
    self->has_overflowed = true;
    if (self->options.given.report)
        replay_under(self->monitor, self);
    /* The run's monitor keeps the earliest fault of each kind, which may not be this batch's. */
    amp_monitor *fresh = monitor_new(self);
    const amp_text *cause = replay_under(fresh, self) == AMP_OK ? overflow_cause(fresh) : NULL;
    amp_error_clear();
    return FAIL(AMP_ERR_OVERFLOW, "the gradients overflow even at the smallest loss scale. %s",
                cause ? cause->data : "");
}

amp_status take_step(amp_trainer *self, amp_event *event)
{
    amp_scope scope = amp_scope_begin();
    event->lr = amp_optimizer_get_lr(self->optimizer, 0);
    if (self->options.given.report && self->step + 1 == self->result.last_step)
        amp_monitor_watch_next(self->monitor, false);
    amp_monitor_begin(self->monitor);
    step_sums sums = run_batch(self);
    amp_scaler_step(self->scaler, self->optimizer);
    amp_scaler_update(self->scaler);
    amp_optimizer_zero_grad(self->optimizer);
    double totals[] = {sums.loss, sums.targets, sums.tokens};
    ranks_reduce(totals, COUNT_OF(totals), AMP_COMM_SUM);
    event->loss = totals[0] / totals[1];
    event->tokens = totals[2];
    amp_monitor_end(self->monitor);
    /* This waits for the scaler, so a device that reports an overflow late does it here. */
    amp_monitor_record(self->monitor, event->loss);
    amp_status status = amp_scope_end(scope);
    if (status == AMP_ERR_OVERFLOW)
        explain_overflow(self);
    return status == AMP_OK ? AMP_OK
                            : locate_error("step %lld in %s", (long long)self->step + 1,
                                           self->options.precision.name);
}
