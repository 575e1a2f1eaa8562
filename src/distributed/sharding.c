#include "distributed/sharding.h"

#include "base/integer.h"
#include "base/memory.h"
#include "distributed/collectives.h"
#include "distributed/replica.h"
#include "optim/algorithm.h"
#include "tensor/launch.h"

#include <inttypes.h>
#include <string.h>

#define CALL "replica_shard_optimizer"

/* ---- Who has what ---- */

shard_bucket shard_bucket_at(const shard_layout *self, int64_t position)
{
    bool is_trained = position < self->trained_length;
    int64_t origin = is_trained ? 0 : self->trained_length;
    int64_t start = position - (position - origin) % self->bucket_length;
    int64_t end =
        min_int(start + self->bucket_length, is_trained ? self->trained_length : self->length);
    return (shard_bucket){start, end, (end - start) / self->comm->place.size};
}

/* Elements of one parameter. */
typedef struct shard_range {
    int64_t first, count;
    int32_t owner;
} shard_range;

/* The shard that starts at `first`. Its count is 0 at the parameter's end. */
static shard_range shard_at(const amp_optimizer *optimizer, int64_t index, int64_t first)
{
    const shard_layout *layout = shard_layout_of(optimizer);
    int64_t rest = optimizer->parameters[index].count - first;
    if (rest == 0)
        return (shard_range){0};
    int64_t position = layout->offsets[index] + first;
    shard_bucket bucket = shard_bucket_at(layout, position);
    int64_t owner = (position - bucket.start) / bucket.piece;
    int64_t piece_end = bucket.start + (owner + 1) * bucket.piece;
    return (shard_range){first, min_int(rest, piece_end - position), (int32_t)owner};
}

static shard_range shard_after(const amp_optimizer *optimizer, int64_t index, shard_range shard)
{
    return shard_at(optimizer, index, shard.first + shard.count);
}

/* ---- Sharding an optimizer ---- */

static void destroy_layout(void *handle)
{
    shard_layout *self = handle;
    free(self->offsets);
    amp_release(self->comm);
}

/* `indices` gets the optimizer's number for each member of the replica, or -1. */
static amp_status match_members(const amp_replica *replica, const amp_optimizer *optimizer,
                                bool reduce_scatter, int64_t *indices)
{
    for (int64_t m = 0; m < replica->member_count; m++)
        indices[m] = -1;
    for (int64_t i = 0; i < optimizer->parameter_count; i++) {
        int64_t m = pointer_map_find(&replica->by_tensor, optimizer->parameters[i].tensor);
        if (m < 0)
            return FAIL(AMP_ERR_ARGUMENT,
                        CALL ": parameter %" PRId64 " of the optimizer is not the replica's", i);
        indices[m] = i;
    }
    for (int64_t m = 0; m < replica->member_count && reduce_scatter; m++)
        if (indices[m] < 0 && replica->members[m].tensor->requires_grad)
            return FAIL(AMP_ERR_ARGUMENT,
                        CALL ": reduce_scatter needs every trained parameter in the optimizer, "
                             "which lacks \"%.128s\"",
                        replica->members[m].name);
    return AMP_OK;
}

/* Appends the trained parameters, or the frozen ones. */
static void append_parameters(shard_layout *self, const amp_replica *replica,
                              const int64_t *indices, bool trained)
{
    for (int64_t m = 0; m < replica->member_count; m++) {
        const amp_tensor *weight = replica->members[m].tensor;
        if (indices[m] < 0 || weight->requires_grad != trained)
            continue;
        int64_t traits[] = {m, indices[m], self->length, tensor_numel(weight)};
        self->sharding.digest = digest_add(self->sharding.digest, traits, sizeof traits);
        self->offsets[indices[m]] = self->length;
        self->length += round_up(tensor_numel(weight), SHARD_ALIGNMENT);
    }
    self->length = round_up(self->length, (int64_t)SHARD_ALIGNMENT * self->comm->place.size);
}

static amp_status lay_out(shard_layout *self, const amp_replica *replica,
                          const amp_optimizer *optimizer, bool reduce_scatter)
{
    self->sharding.step = sharded_step;
    self->comm = amp_retain(replica->comm);
    /* Weights, gradients and state differ in width, and must all be cut alike. */
    self->bucket_length = round_up(ceil_div(replica->options.bucket_bytes, sizeof(float)),
                                   (int64_t)SHARD_ALIGNMENT * self->comm->place.size);
    self->trained_digest = replica_trained_digest(replica);
    self->offsets = memory_new((size_t)optimizer->parameter_count, sizeof *self->offsets);
    int64_t *indices = memory_new((size_t)replica->member_count, sizeof *indices);
    if (self->offsets && indices &&
        match_members(replica, optimizer, reduce_scatter, indices) == AMP_OK) {
        append_parameters(self, replica, indices, true);
        self->trained_length = self->length;
        append_parameters(self, replica, indices, false);
    }
    free(indices);
    int64_t traits[] = {self->trained_length, self->bucket_length, self->comm->place.size};
    self->sharding.digest = digest_add(self->sharding.digest, traits, sizeof traits) | 1;
    return error_stuck();
}

static amp_status find_own_shards(amp_optimizer *optimizer, int64_t index, int32_t rank)
{
    optimized_parameter *parameter = &optimizer->parameters[index];
    parameter->count = tensor_numel(parameter->tensor);
    int64_t capacity = 0;
    TRY(RESERVE(parameter->shards, capacity, 1));
    parameter->shards[0] = (optimized_parameter){.group = parameter->group};
    for (shard_range next = shard_at(optimizer, index, 0); next.count > 0;
         next = shard_after(optimizer, index, next)) {
        if (next.owner != rank)
            continue;
        TRY(RESERVE(parameter->shards, capacity, parameter->shard_count + 1));
        parameter->shards[parameter->shard_count++] = (optimized_parameter){
            .group = parameter->group, .first = next.first, .count = next.count};
    }
    parameter->shard_count = max_int(parameter->shard_count, 1);
    return AMP_OK;
}

/* Makes `copy`, a blank one, the sharded form of `optimizer`. */
static amp_status shard_into(amp_optimizer *copy, const amp_optimizer *optimizer,
                             const amp_replica *replica, bool reduce_scatter)
{
    TRY(error_stuck());
    if (optimizer->sharding)
        return FAIL(AMP_ERR_STATE, CALL ": the optimizer is sharded already");
    shard_layout *layout = object_new(sizeof *layout, destroy_layout);
    if (!layout)
        return error_last();
    copy->sharding = &layout->sharding;
    TRY(lay_out(layout, replica, optimizer, reduce_scatter));
    if (comm_is_alone(replica->comm)) /* which is refused all that several ranks would be */
        return AMP_OK;
    for (int64_t i = 0; i < copy->parameter_count; i++)
        TRY(find_own_shards(copy, i, replica->comm->place.rank));
    tensor_assign(&copy->last_skip, optimizer->last_skip);
    return amp_optimizer_set_state(copy, amp_optimizer_share_state(optimizer));
}

static amp_status shard_optimizer(amp_replica *replica, amp_optimizer *optimizer,
                                  bool reduce_scatter)
{
    amp_optimizer *copy = optimizer_blank_copy(optimizer);
    bool is_ready = copy && shard_into(copy, optimizer, replica, reduce_scatter) == AMP_OK;
    if (comm_is_alone(replica->comm))
        return error_stuck();
    rank_report report = rank_report_new("the sharding of model %" PRId64 "'s %s%s",
                                         replica->number, optimizer_algorithm(optimizer)->name,
                                         reduce_scatter ? " with reduce_scatter" : "");
    report.digest = is_ready ? copy->sharding->digest : 0;
    TRY(comm_agree(CALL, replica->comm, report));
    optimizer_swap(optimizer, copy);
    if (reduce_scatter) {
        amp_release(replica->scatter_layout);
        replica->scatter_layout = amp_retain(optimizer->sharding);
    }
    return AMP_OK;
}

amp_status amp_replica_shard_optimizer(amp_replica *replica, amp_optimizer *optimizer,
                                       bool reduce_scatter)
{
    TRY(replica_check_idle(CALL, replica));
    TRY(require_handle(optimizer, CALL, "the optimizer"));
    TRY(comm_check_usable(CALL, replica->comm));
    amp_scope scope = amp_scope_begin();
    shard_optimizer(replica, optimizer, reduce_scatter);
    return scope_close(scope);
}

/* ---- Gathering the state ---- */

/* This rank's shards of a slot, dense and on the host. */
static amp_list *stage_shards(const char *call, const optimized_parameter *parameter, int32_t slot)
{
    amp_list *staged = amp_list_new();
    for (int64_t k = 0; k < parameter->shard_count; k++) {
        amp_tensor *held = parameter->shards[k].state.slots[slot];
        if (!held)
            return FAIL_NULL(AMP_ERR_STATE, "%s: this rank lacks state that rank 0 has", call);
        amp_list_append(staged, "", tensor_contiguous(tensor_on(held, device_host())));
    }
    return error_stuck() == AMP_OK ? staged : NULL;
}

/* `whole` is NULL but on rank 0. */
static amp_status send_shards(const char *call, const amp_optimizer *optimizer, int64_t index,
                              const state_slot *slot, const amp_list *staged, amp_tensor *whole)
{
    amp_comm *comm = shard_layout_of(optimizer)->comm;
    const list_entry *own = staged->entries;
    int64_t width = dtype_bytes(own->tensor->dtype);
    for (shard_range next = shard_at(optimizer, index, 0); next.count > 0;
         next = shard_after(optimizer, index, next)) {
        int32_t bytes = (int32_t)(slot_length(slot, next.count) * width);
        const char *from = next.owner == comm->place.rank ? host_bytes(own++->tensor) : NULL;
        char *to = whole ? host_bytes(whole) + slot_length(slot, next.first) * width : NULL;
        if (from && to)
            memcpy(to, from, (size_t)bytes);
        else if (from)
            TRY(comm_outcome(call, comm, comm->mpi->send(comm->channel, from, bytes, 0)));
        else if (to)
            TRY(comm_outcome(call, comm, comm->mpi->receive(comm->channel, to, bytes, next.owner)));
    }
    return AMP_OK;
}

amp_status shards_gather(const char *call, const amp_optimizer *optimizer, int64_t index,
                         int32_t slot, amp_tensor **whole)
{
    const shard_layout *layout = shard_layout_of(optimizer);
    const optimized_parameter *parameter = &optimizer->parameters[index];
    const state_slot *kind = optimizer_slot(optimizer, slot);
    const amp_list *staged = stage_shards(call, parameter, slot);
    amp_dtype dtype = staged ? staged->entries[0].tensor->dtype : AMP_DTYPE_DEFAULT;
    tensor_shape shape = slot_shape(kind, tensor_shape_of(parameter->tensor));
    *whole =
        staged && layout->comm->place.rank == 0 ? tensor_new(device_host(), &shape, dtype) : NULL;

    rank_report report = rank_report_new("the gathering of %" PRId64 ".%s", index, kind->name);
    report.digest = digest_add(layout->sharding.digest, &dtype, sizeof dtype);
    TRY(comm_agree(call, layout->comm, report));
    return staged ? send_shards(call, optimizer, index, kind, staged, *whole) : error_last();
}
