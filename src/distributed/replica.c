#include "distributed/replica.h"

#include "base/memory.h"
#include "base/options.h"
#include "distributed/collectives.h"
#include "tensor/generator.h"
#include "tensor/trace_hooks.h"

#include <inttypes.h>
#include <stdio.h>

#define CALL "replica_new"

enum { MAX_BUCKET_BYTES = 1 << 30 };

static const amp_replica_options defaults = {.bucket_bytes = 8 << 20, .broadcast_buffers = true};

void amp_replica_options_init(amp_replica_options *options, size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

static void destroy_replica(void *handle)
{
    amp_replica *self = handle;
    for (int64_t i = 0; i < self->member_count; i++)
        if (self->members[i].tensor->grad_hook == &self->hook)
            self->members[i].tensor->grad_hook = NULL;
    reducer_close(&self->reducer);
    consistency_destroy(&self->check);
    pointer_map_clear(&self->by_tensor);
    free(self->reducer.weights);
    free(self->reducer.gradients);
    free(self->statuses);
    free(self->members);
    amp_release(self->scatter_layout);
    amp_release(self->state);
    amp_release(self->comm);
}

/* ---- What each rank does on its own ---- */

static amp_status read_options(amp_replica_options *ours, const amp_replica_options *theirs)
{
    *ours = defaults;
    TRY(sized_read(CALL, ours, sizeof *ours, theirs));
    amp_dtype dtype = ours->exchange_dtype;
    if (dtype != AMP_DTYPE_DEFAULT && dtype != AMP_FLOAT32 && dtype != AMP_BFLOAT16 &&
        dtype != AMP_FLOAT16)
        return FAIL(AMP_ERR_ARGUMENT,
                    CALL ": exchange_dtype is %s; it must be float32, bfloat16 or float16",
                    amp_dtype_name(dtype));
    if (ours->bucket_bytes < 1 || ours->bucket_bytes > MAX_BUCKET_BYTES)
        return FAIL(AMP_ERR_ARGUMENT, CALL ": bucket_bytes is %" PRId64 "; it must be from 1 to %d",
                    ours->bucket_bytes, MAX_BUCKET_BYTES);
    return AMP_OK;
}

static amp_status add_member(amp_replica *self, int64_t index)
{
    const list_entry *entry = &self->state->entries[index];
    if (pointer_map_find(&self->by_tensor, entry->tensor) >= 0) /* a shared one, again */
        return AMP_OK;
    if (entry->tensor->node || entry->tensor->grad_hook)
        return FAIL(AMP_ERR_STATE, CALL ": \"%.128s\" %s", entry->name,
                    entry->tensor->node ? "is no leaf" : "belongs to another replica");
    TRY(pointer_map_add(&self->by_tensor, entry->tensor, self->member_count));
    self->members[self->member_count++] = (member){entry->tensor, entry->name, .entry = index};
    return AMP_OK;
}

static amp_status prepare(amp_replica *self, const amp_list *state)
{
    self->state = amp_retain(amp_list_new());
    self->members = memory_new((size_t)state->count, sizeof *self->members);
    self->statuses = memory_new((size_t)state->count + 1, sizeof *self->statuses);
    self->reducer.weights = memory_new((size_t)self->comm->place.size, sizeof(double));
    self->reducer.gradients = memory_new((size_t)state->count, sizeof(segment));
    TRY(error_stuck());
    for (int64_t i = 0; i < state->count; i++)
        TRY(amp_list_append(self->state, state->entries[i].name, state->entries[i].tensor));
    for (int64_t i = state->count - 1; i >= 0; i--)
        TRY(add_member(self, i));
    self->reducer.gradient_count = self->member_count;
    return consistency_init(&self->check, self->comm);
}

/* ---- What they do together ---- */

static void describe_entry(FILE *text, const amp_replica *self, int64_t index)
{
    const amp_tensor *tensor = self->state->entries[index].tensor;
    const member *found = &self->members[pointer_map_find(&self->by_tensor, tensor)];
    fprintf(text, "%s: %s %s%s", self->state->entries[index].name, amp_dtype_name(tensor->dtype),
            SHAPE_TEXT(tensor_shape_of(tensor)), tensor->requires_grad ? "" : ", not trained");
    if (found->entry != index)
        fprintf(text, ", tied to entry %" PRId64, found->entry);
    fputc('\n', text);
}

static amp_status check_same_model(const amp_replica *self)
{
    char *description = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&description, &length);
    if (!text)
        return FAIL(AMP_ERR_MEMORY, "out of memory: " CALL " cannot describe the model");
    const amp_replica_options *options = &self->options;
    bool has_dtype = options->exchange_dtype != AMP_DTYPE_DEFAULT;
    fprintf(text, "exchange_dtype %s\nbucket_bytes %" PRId64 "\nbroadcast_buffers %s\n",
            has_dtype ? amp_dtype_name(options->exchange_dtype) : "default", options->bucket_bytes,
            options->broadcast_buffers ? "true" : "false");
    for (int64_t i = 0; i < self->state->count; i++)
        describe_entry(text, self, i);
    fputs("the end of the model", text);
    bool is_whole = !ferror(text);
    amp_status status =
        fclose(text) == 0 && is_whole
            ? check_same_text(CALL, self->comm, description)
            : FAIL(AMP_ERR_MEMORY, "out of memory: " CALL " cannot describe the model");
    free(description);
    return status;
}

static amp_status join_others(amp_replica *self)
{
    TRY(check_same_model(self));
    self->number = ++self->comm->replicas_made;
    TRY(reducer_open(CALL, &self->reducer, self->comm));
    for (member *next = self->members; next < self->members + self->member_count; next++) {
        TRY(broadcast_tensor(CALL, self->comm, self->reducer.scatter, next->tensor, 0));
        next->shared = tensor_stamp_of(next->tensor);
        next->tensor->grad_hook = &self->hook;
    }
    generator_set_rank(self->comm->place.rank);
    return AMP_OK;
}

amp_replica *amp_replica_new(amp_comm *comm, const amp_list *state,
                             const amp_replica_options *options)
{
    if (comm_check_usable(CALL, comm) != AMP_OK ||
        require_handle(state, CALL, "the list of tensors") != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    amp_replica *self = scope_adopt(object_new(sizeof *self, destroy_replica));
    if (self) {
        grad_hook_init(&self->hook, &replica_hook_calls);
        self->comm = amp_retain(comm);
        self->samples.given = SAMPLES_NOT_GIVEN;
    }
    if (self && read_options(&self->options, options) == AMP_OK && prepare(self, state) == AMP_OK &&
        !comm_is_alone(comm))
        join_others(self);
    return scope_return(scope, self);
}

/* ---- Steering the all-reduce ---- */

amp_status replica_check_idle(const char *call, const amp_replica *self)
{
    TRY(require_handle(self, call, "the replica"));
    TRACE_HOOK(graph_break("it steers the all-reduce of gradients"));
    if (self->hook.has_begun)
        return FAIL(AMP_ERR_STATE, "%s: a backward through this replica is under way", call);
    return AMP_OK;
}

amp_status amp_replica_set_samples(amp_replica *replica, int64_t samples)
{
    const char *call = "replica_set_samples";
    TRY(replica_check_idle(call, replica));
    if (samples < 0)
        return FAIL(AMP_ERR_ARGUMENT, "%s: the count is %" PRId64, call, samples);
    replica->samples.given = samples;
    return AMP_OK;
}

amp_status amp_replica_set_accumulating(amp_replica *replica, bool accumulating)
{
    TRY(replica_check_idle("replica_set_accumulating", replica));
    replica->is_accumulating = accumulating;
    return AMP_OK;
}

static amp_status replace_member(amp_replica *self, member *replaced, amp_tensor *tensor)
{
    pointer_map by_tensor = {0};
    amp_status status = AMP_OK;
    for (int64_t i = 0; i < self->member_count && status == AMP_OK; i++)
        status = pointer_map_add(
            &by_tensor, &self->members[i] == replaced ? tensor : self->members[i].tensor, i);
    pointer_map_clear(status == AMP_OK ? &self->by_tensor : &by_tensor);
    TRY(status);
    self->by_tensor = by_tensor;
    amp_tensor *old = amp_retain(replaced->tensor);
    for (int64_t i = 0; i < self->state->count; i++)
        if (self->state->entries[i].tensor == old)
            tensor_assign(&self->state->entries[i].tensor, tensor);
    tensor->grad_hook = old->grad_hook;
    old->grad_hook = NULL;
    replaced->tensor = tensor;
    amp_release(old);
    return AMP_OK;
}

amp_status amp_replica_replace_buffer(amp_replica *replica, const char *name, amp_tensor *buffer)
{
    const char *call = "replica_replace_buffer";
    TRY(replica_check_idle(call, replica));
    TRY(tensor_require(buffer, call, "the buffer"));
    const amp_tensor *old = amp_list_find(replica->state, name);
    if (!old || old == buffer)
        return old ? AMP_OK : error_last();
    if (old->requires_grad || !shape_equal(tensor_shape_of(old), tensor_shape_of(buffer)))
        return FAIL(AMP_ERR_ARGUMENT, "%s: the ranks share no buffer \"%.128s\" of shape %s", call,
                    name, SHAPE_TEXT(tensor_shape_of(buffer)));
    if (buffer->requires_grad || buffer->grad_hook ||
        pointer_map_find(&replica->by_tensor, buffer) >= 0)
        return FAIL(AMP_ERR_STATE, "%s: the new \"%.128s\" %s", call, name,
                    buffer->requires_grad ? "requires a gradient" : "is shared already");
    return replace_member(replica, &replica->members[pointer_map_find(&replica->by_tensor, old)],
                          buffer);
}

amp_status amp_replica_exchange(amp_replica *replica)
{
    const char *call = "replica_exchange";
    TRY(error_stuck());
    TRY(replica_check_idle(call, replica));
    if (comm_is_alone(replica->comm))
        return AMP_OK;
    amp_scope scope = amp_scope_begin();
    replica_all_reduce_now(call, replica);
    return scope_close(scope);
}
