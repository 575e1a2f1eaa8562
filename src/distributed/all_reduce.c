/* One all-reduce of a replica's gradients, from the start of a backward to its end.
 *
 * 1. The rank allocates its buckets, and starts a consistency check with its sample count.
 * 2. It packs each gradient, as a vector, when backward completes it, and full buckets go out.
 * 3. It packs the rest, with zeros for gradients that never came, and waits for the average.
 * 4. The ranks report which gradients they had, which buffers have changed, and any failure.
 *
 * A rank that fails after the first step still goes through the others, so that none hangs. */
#include "base/integer.h"
#include "distributed/collectives.h"
#include "distributed/replica.h"
#include "tensor/launch.h"

#include <inttypes.h>
#include <math.h>

/* What a rank reports of a member. The greatest counts. */
enum { HAS_NOTHING, HAS_NEWS, HAS_SCALED_GRADIENT };

static member *end_of(const amp_replica *self)
{
    return self->members + self->member_count;
}

static segment *gradient_of(const amp_replica *self, const member *parameter)
{
    return &self->reducer.gradients[parameter - self->members];
}

/* ---- Beginning ---- */

uint64_t replica_trained_digest(const amp_replica *self)
{
    uint64_t digest = 0;
    for (const member *next = self->members; next < end_of(self); next++) {
        int64_t length = next->tensor->requires_grad ? tensor_numel(next->tensor) : -1;
        digest = digest_add(digest, &length, sizeof length);
    }
    return digest;
}

/* Only while its optimizer lives, and the buckets are still those that its shards were cut by. */
static bool can_scatter(const amp_replica *self)
{
    const shard_layout *layout = self->scatter_layout;
    return layout && !object_is_unique(layout) &&
           layout->trained_digest == replica_trained_digest(self);
}

static reducer_plan lay_out(amp_replica *self, uint64_t *digest)
{
    reducer_plan layout = {.dtype = AMP_DTYPE_DEFAULT, .only_scatters = can_scatter(self)};
    layout.alignment = layout.only_scatters ? SHARD_ALIGNMENT : 1;
    *digest = layout.only_scatters;
    for (member *next = self->members; next < end_of(self); next++) {
        const amp_tensor *tensor = next->tensor;
        next->is_averaged = tensor->requires_grad;
        next->is_packed = !next->is_averaged;
        gradient_of(self, next)->start = layout.length;
        int64_t traits[] = {next->is_averaged, tensor->dtype};
        *digest = digest_add(*digest, traits, sizeof traits);
        if (!next->is_averaged)
            continue;
        layout.length += round_up(tensor_numel(tensor), layout.alignment);
        layout.dtype = layout.dtype == AMP_DTYPE_DEFAULT
                           ? tensor->dtype
                           : dtype_promote(layout.dtype, tensor->dtype);
    }
    if (self->options.exchange_dtype != AMP_DTYPE_DEFAULT)
        layout.dtype = self->options.exchange_dtype;
    if (layout.dtype == AMP_DTYPE_DEFAULT)
        layout.dtype = AMP_FLOAT32;
    layout.bucket_length = layout.only_scatters
                               ? self->scatter_layout->bucket_length
                               : ceil_div(self->options.bucket_bytes, dtype_bytes(layout.dtype));
    return layout;
}

/* A second average of them would count each shard's only by its one rank's weight. */
static void refuse_scattered_gradients(const char *call, const amp_replica *self)
{
    for (const member *next = self->members; next < end_of(self); next++)
        if (next->tensor->grad && next->tensor->grad->scattered_by) {
            error_record(AMP_ERR_STATE,
                         "%s: \"%.128s\" still has a gradient that was reduce-scattered; drop the "
                         "gradients after each step, and accumulate without sending",
                         call, next->name);
            return;
        }
}

static bool has_gradients(const amp_replica *self)
{
    for (const member *next = self->members; next < end_of(self); next++)
        if (next->tensor->grad)
            return true;
    return false;
}

/* `plan` is NULL for an all-reduce with no backward. */
static void count_samples(amp_replica *self, const backward_plan *plan)
{
    if (self->samples.given != SAMPLES_NOT_GIVEN)
        return;
    if (!has_gradients(self))
        samples_reset(&self->samples, 0);
    else if (!plan && !self->has_accumulated) /* no loss that it knows of gave these */
        samples_reset(&self->samples, NAN);
    if (plan)
        samples_add_loss(&self->samples, plan);
    self->has_accumulated = true;
}

static amp_status announce(amp_replica *self, const backward_plan *plan)
{
    TRY(comm_check_usable(self->call, self->comm));
    uint64_t digest = 0;
    reducer_plan layout = lay_out(self, &digest);
    amp_scope scope = amp_scope_begin();
    reducer_begin(&self->reducer, layout);
    TRY(scope_close(scope));
    rank_report report =
        rank_report_new("the all-reduce of model %" PRId64 "'s %" PRId64 " gradient values in %s",
                        self->number, layout.length, amp_dtype_name(layout.dtype));
    report.digest = digest;
    /* A rank that fails in these must still report. */
    refuse_scattered_gradients(self->call, self);
    count_samples(self, plan);
    report.samples = self->samples;
    samples_reset(&self->samples, 0);
    self->has_accumulated = false;
    return consistency_start(self->call, &self->check, report);
}

static void begin_all_reduce(const char *call, amp_replica *self, const backward_plan *plan)
{
    self->call = call;
    self->packed_count = 0;
    if (announce(self, plan) != AMP_OK) {
        reducer_end(&self->reducer);
        return;
    }
    self->stage = REDUCE_ANNOUNCED;
    self->comm->all_reduces_under_way++;
}

static amp_status weigh_ranks(amp_replica *self)
{
    TRY(consistency_compare(self->call, &self->check));
    return samples_weigh(self->call, self->check.reports, self->comm->place.size,
                         self->reducer.weights);
}

/* Whether all ranks are known to take part. */
static bool is_agreed(amp_replica *self, bool waits)
{
    if (self->stage == REDUCE_ANNOUNCED && !self->comm->is_broken) {
        bool has_reports = waits;
        amp_status status = waits ? consistency_wait(self->call, &self->check)
                                  : consistency_test(self->call, &self->check, &has_reports);
        if (status != AMP_OK || has_reports)
            self->stage =
                status == AMP_OK && weigh_ranks(self) == AMP_OK ? REDUCE_AGREED : REDUCE_CANCELLED;
    }
    return self->stage == REDUCE_AGREED && !self->comm->is_broken;
}

/* ---- Packing and unpacking ---- */

/* A view of the gradient if its strides allow, so that it is averaged where it lies. */
static amp_tensor *gradient_as_vector(const amp_tensor *parameter)
{
    tensor_shape flat = {1, {tensor_numel(parameter)}};
    if (!parameter->grad)
        return tensor_zeros(tensor_device(parameter), &flat, parameter->dtype);
    tensor_mark_changed(parameter->grad);
    return tensor_reshaped(tensor_alias(parameter->grad, NULL), &flat);
}

static void pack(amp_replica *self, member *parameter)
{
    amp_tensor *tensor = parameter->tensor, *grad = tensor->grad;
    int64_t *status = &self->statuses[parameter - self->members];
    parameter->is_packed = true;
    *status = HAS_NOTHING;
    if (grad && self->samples.given != 0)
        *status = tensor->grad_stage == GRAD_AS_COMPUTED ? HAS_SCALED_GRADIENT : HAS_NEWS;
    if (*status == HAS_NOTHING || tensor->grad_scale == SCALE_REMOVED)
        tensor->grad_scale = SCALE_NONE; /* what comes back has the other ranks' */

    /* One that the user holds must get the average. Any other need not outlive a copy of it. */
    bool is_held = grad && !(object_is_unique(grad) && storage_is_unique(grad->storage) &&
                             !tensor_can_change_unseen(grad));
    amp_scope scope = amp_scope_begin();
    tensor_assign(&gradient_of(self, parameter)->values, gradient_as_vector(tensor));
    scope_close(scope);
    if (!is_held)
        tensor_assign(&tensor->grad, NULL);
}

static void unpack(const amp_replica *self, const member *parameter, int64_t status)
{
    amp_tensor *tensor = parameter->tensor;
    if (status == HAS_NOTHING) {
        tensor_assign(&tensor->grad, NULL);
        return;
    }
    amp_scope scope = amp_scope_begin();
    amp_tensor *average =
        tensor_reshaped(gradient_of(self, parameter)->values, tensor_shape_of(tensor));
    if (!tensor->grad) {
        tensor_assign(&tensor->grad, average);
    } else if (average) {
        tensor_mark_changed(tensor->grad);
        if (average->storage != tensor->grad->storage)
            tensor_copy(tensor->grad, average);
    }
    if (tensor->grad && self->reducer.only_scatters)
        tensor->grad->scattered_by = self->scatter_layout->sharding.digest;
    if (status == HAS_SCALED_GRADIENT)
        tensor->grad_stage = GRAD_AS_COMPUTED;
    scope_close(scope);
}

/* How many values from the start are all there. */
static int64_t count_filled(amp_replica *self)
{
    while (self->packed_count < self->member_count && self->members[self->packed_count].is_packed)
        self->packed_count++;
    return self->packed_count < self->member_count
               ? self->reducer.gradients[self->packed_count].start
               : INT64_MAX;
}

/* ---- Ending ---- */

static amp_status share_statuses(amp_replica *self)
{
    amp_comm *comm = self->comm;
    for (member *next = self->members; next < end_of(self); next++)
        if (!next->is_averaged)
            self->statuses[next - self->members] =
                self->options.broadcast_buffers && !tensor_is_unchanged(next->tensor, next->shared)
                    ? HAS_NEWS
                    : HAS_NOTHING;
    int64_t *failed = &self->statuses[self->member_count];
    *failed = error_stuck() == AMP_OK ? 0 : comm->place.size - comm->place.rank;
    TRY(comm_outcome(self->call, comm,
                     comm->mpi->all_reduce(self->reducer.scatter, self->statuses,
                                           (int32_t)self->member_count + 1, AMP_INT64,
                                           AMP_COMM_MAX)));
    return *failed ? comm_share_failure(self->call, comm, self->reducer.scatter,
                                        comm->place.size - (int32_t)*failed)
                   : AMP_OK;
}

static amp_status share_buffers(amp_replica *self)
{
    int32_t root = 0;
    while (self->reducer.weights[root] == 0)
        root++;
    for (member *next = self->members; next < end_of(self); next++) {
        if (next->is_averaged || self->statuses[next - self->members] == HAS_NOTHING)
            continue;
        TRY(broadcast_tensor(self->call, self->comm, self->reducer.scatter, next->tensor, root));
        next->shared = tensor_stamp_of(next->tensor);
    }
    return AMP_OK;
}

static amp_status complete(amp_replica *self)
{
    for (member *next = self->members; next < end_of(self); next++)
        if (!next->is_packed)
            pack(self, next);
    if (!is_agreed(self, true))
        return comm_check_usable(self->call, self->comm); /* for the reason */
    TRY(reducer_finish(self->call, &self->reducer));
    TRY(share_statuses(self));
    TRY(share_buffers(self));
    for (member *next = self->members; next < end_of(self); next++)
        if (next->is_averaged)
            unpack(self, next, self->statuses[next - self->members]);
    return error_stuck();
}

static void end_all_reduce(amp_replica *self)
{
    if (self->stage == REDUCE_IDLE)
        return;
    if (complete(self) != AMP_OK)
        for (member *next = self->members; next < end_of(self); next++)
            if (next->is_averaged)
                tensor_assign(&next->tensor->grad, NULL);
    reducer_end(&self->reducer);
    self->stage = REDUCE_IDLE;
    self->comm->all_reduces_under_way--;
}

void replica_all_reduce_now(const char *call, amp_replica *self)
{
    begin_all_reduce(call, self, NULL);
    end_all_reduce(self);
}

/* ---- The engine's and the scaler's calls ---- */

static void on_begin(grad_hook *hook, const backward_plan *plan)
{
    amp_replica *self = (amp_replica *)hook;
    if (!self->is_accumulating) {
        begin_all_reduce("backward", self, plan);
        return;
    }
    refuse_scattered_gradients("backward", self);
    count_samples(self, plan);
}

static void on_ready(grad_hook *hook, amp_tensor *leaf, bool is_complete)
{
    amp_replica *self = (amp_replica *)hook;
    if (self->stage == REDUCE_IDLE)
        return;
    member *parameter = &self->members[pointer_map_find(&self->by_tensor, leaf)];
    if (parameter->is_packed) {
        error_record(AMP_ERR_STATE,
                     "backward: \"%.128s\" got more gradient after it was sent, from a backward "
                     "inside this one; use a checkpoint for that, or accumulate and then exchange",
                     parameter->name);
        return;
    }
    if (is_complete)
        pack(self, parameter);
    if (is_agreed(self, false))
        reducer_advance(self->call, &self->reducer, count_filled(self));
}

static void on_end(grad_hook *hook)
{
    end_all_reduce((amp_replica *)hook);
}

/* The scale is part of the report: ranks that unscaled by different ones would drift apart. */
static void share_found_inf(grad_hook *hook, const char *call, double scale, bool *overflow)
{
    amp_comm *comm = ((amp_replica *)hook)->comm;
    rank_report report = rank_report_new("%s with a loss scale of %.9g", call, scale);
    report.value = *overflow;
    if (comm_check_usable(call, comm) != AMP_OK ||
        consistency_run(call, &comm->check, report) != AMP_OK)
        return;
    for (int32_t rank = 0; rank < comm->place.size; rank++)
        *overflow = *overflow || comm->check.reports[rank].value;
}

const grad_hook_calls replica_hook_calls = {on_begin, on_ready, on_end, share_found_inf};
