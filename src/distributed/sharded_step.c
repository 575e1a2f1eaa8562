/* A step of a sharded optimizer: each rank updates its shards, and the ranks all-gather the
 * weights.
 *
 * The ranks agree before any weight changes, and again at the end. A rank that fails in between
 * still sends and receives, so that none hangs. */
#include "base/integer.h"
#include "distributed/collectives.h"
#include "distributed/segment.h"
#include "distributed/sharding.h"
#include "optim/step.h"
#include "tensor/launch.h"
#include "tensor/list.h"

#include <math.h>
#include <sched.h>
#include <string.h>

#define CALL "optimizer_step"

typedef struct sharded_update {
    amp_optimizer *optimizer;
    const shard_layout *layout;
    amp_list *weights;  /* by parameter; with a gradient, as a vector: a view if it can be */
    amp_tensor *bucket; /* on the host, in the widest of their dtypes */
    uint64_t digest;    /* of which have gradients, and their dtypes */
} sharded_update;

static bool is_stepped(const sharded_update *self, int64_t index)
{
    return self->optimizer->parameters[index].tensor->grad != NULL;
}

/* ---- Before the update ---- */

static amp_status view_shards(optimized_parameter *parameter, amp_list *weights)
{
    tensor_shape flat = {1, {parameter->count}};
    amp_tensor *weight = tensor_reshaped(parameter->tensor, &flat);
    amp_tensor *grad = tensor_reshaped(parameter->tensor->grad, &flat);
    for (int64_t k = 0; k < parameter->shard_count; k++) {
        optimized_parameter *shard = &parameter->shards[k];
        shard->tensor = tensor_slice(weight, shard->first, shard->count);
        TRY(error_stuck());
        tensor_assign(&shard->tensor->grad, tensor_slice(grad, shard->first, shard->count));
    }
    return amp_list_append(weights, "", weight);
}

static amp_status prepare(sharded_update *self)
{
    TRY(optimizer_check_shards(CALL, self->optimizer));
    amp_dtype dtype = AMP_DTYPE_DEFAULT;
    self->weights = amp_list_new();
    for (int64_t i = 0; i < self->optimizer->parameter_count; i++) {
        optimized_parameter *parameter = &self->optimizer->parameters[i];
        amp_tensor *weight = parameter->tensor;
        if (!is_stepped(self, i)) {
            TRY(amp_list_append(self->weights, "", weight));
            continue;
        }
        TRY(view_shards(parameter, self->weights));
        dtype = dtype == AMP_DTYPE_DEFAULT ? weight->dtype : dtype_promote(dtype, weight->dtype);
        int64_t traits[] = {i, weight->dtype};
        self->digest = digest_add(self->digest, traits, sizeof traits);
    }
    int64_t length = min_int(self->layout->bucket_length, self->layout->length);
    self->bucket = tensor_zeros(device_host(), &(tensor_shape){1, {length}}, dtype);
    return error_stuck();
}

/* Also turns `norm`, if there is one, from that of this rank's shards into that of all. */
static amp_status agree_to_step(const sharded_update *self, bool is_skipped, amp_tensor *norm)
{
    amp_comm *comm = self->layout->comm;
    double part = norm ? amp_item(norm) : 0, total = 0;
    rank_report report = rank_report_new("a step of a sharded optimizer");
    bool traits[] = {is_skipped, norm != NULL};
    report.digest = digest_add(self->digest, traits, sizeof traits);
    memcpy(&report.value, &part, sizeof part);
    TRY(comm_agree(CALL, comm, report));
    for (int32_t rank = 0; rank < comm->place.size; rank++) {
        memcpy(&part, &comm->check.reports[rank].value, sizeof part);
        total += part * part;
    }
    if (norm)
        tensor_fill(norm, sqrt(total));
    return AMP_OK;
}

/* ---- The all-gather. Positions are in the layout's array. ---- */

static segment weights_of(const sharded_update *self, int64_t index)
{
    amp_tensor *values = is_stepped(self, index) ? self->weights->entries[index].tensor : NULL;
    return (segment){values, self->layout->offsets[index]};
}

static bool has_updates(const sharded_update *self, span range)
{
    for (int64_t i = 0; i < self->optimizer->parameter_count; i++)
        if (segment_overlaps(weights_of(self, i), range))
            return true;
    return false;
}

/* It never sleeps: most transports move data only while they are being tested. */
static mpi_fault all_gather(amp_comm *comm, void *pieces, int32_t bytes)
{
    mpi_request request = 0;
    mpi_fault fault = comm->mpi->start_all_gather(comm->channel, pieces, bytes, &request);
    for (bool is_done = false; !fault && !is_done; sched_yield())
        fault = comm->mpi->test(request, &is_done);
    comm->weight_bytes_sent += (int64_t)bytes * (comm->place.size - 1);
    return fault;
}

/* Returns only the faults of MPI. */
static amp_status gather_bucket(const sharded_update *self, shard_bucket bucket)
{
    amp_comm *comm = self->layout->comm;
    int64_t own = bucket.start + comm->place.rank * bucket.piece;
    segment packed = {self->bucket, bucket.start};
    for (int64_t i = 0; i < self->optimizer->parameter_count; i++)
        segment_copy(packed, weights_of(self, i), (span){own, own + bucket.piece});
    int32_t bytes = (int32_t)(bucket.piece * dtype_bytes(self->bucket->dtype));
    if (comm_outcome(CALL, comm, all_gather(comm, host_bytes(self->bucket), bytes)) != AMP_OK) {
        amp_retain(self->bucket); /* which MPI may still be using */
        return AMP_ERR_IO;
    }
    for (int64_t i = 0; i < self->optimizer->parameter_count; i++) {
        segment_copy(weights_of(self, i), packed, (span){bucket.start, own});
        segment_copy(weights_of(self, i), packed, (span){own + bucket.piece, bucket.end});
    }
    return AMP_OK;
}

static amp_status gather_weights(const sharded_update *self)
{
    for (shard_bucket bucket = {0}; bucket.end < self->layout->length;) {
        bucket = shard_bucket_at(self->layout, bucket.end);
        if (has_updates(self, (span){bucket.start, bucket.end}))
            TRY(gather_bucket(self, bucket));
    }
    for (int64_t i = 0; i < self->optimizer->parameter_count; i++) {
        amp_tensor *weight = self->optimizer->parameters[i].tensor;
        amp_tensor *stepped = self->weights->entries[i].tensor;
        if (stepped->storage == weight->storage) /* which its shards' updates marked as changed */
            continue;
        tensor_mark_changed(weight);
        tensor_copy(weight, tensor_reshaped(stepped, tensor_shape_of(weight)));
    }
    return AMP_OK;
}

amp_status sharded_step(amp_optimizer *optimizer, device *where, amp_tensor *skip)
{
    const shard_layout *layout = shard_layout_of(optimizer);
    amp_comm *comm = layout->comm;
    TRY(comm_check_usable(CALL, comm));
    sharded_update self = {optimizer, layout, .digest = layout->sharding.digest};
    step_plan plan = {0};
    bool is_ready =
        prepare(&self) == AMP_OK && step_prepare(optimizer, where, skip, &plan) == AMP_OK;
    bool is_skipped = skip && amp_item(skip) != 0;
    if (agree_to_step(&self, is_skipped, plan.norm) != AMP_OK || !is_ready)
        return error_last();

    step_apply(optimizer, skip, &plan);
    if (!is_skipped)
        TRY(gather_weights(&self));
    if (comm_agree(CALL, comm, rank_report_new("the end of a sharded step")) != AMP_OK)
        comm->is_broken = true; /* the ranks' weights may differ now */
    return error_stuck();
}
