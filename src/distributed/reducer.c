#include "distributed/reducer.h"

#include "base/integer.h"
#include "base/memory.h"
#include "distributed/collectives.h"
#include "tensor/launch.h"

#include <sched.h>

amp_status reducer_open(const char *call, gradient_reducer *self, amp_comm *comm)
{
    self->comm = comm;
    TRY(comm_outcome(call, comm, comm->mpi->duplicate(comm->channel, &self->scatter)));
    TRY(comm_outcome(call, comm, comm->mpi->duplicate(comm->channel, &self->gather)));
    self->is_open = true;
    return AMP_OK;
}

void reducer_close(gradient_reducer *self)
{
    if (!self->is_open)
        return;
    comm_close_channel(self->comm, self->scatter);
    comm_close_channel(self->comm, self->gather);
}

/* ---- Memory ---- */

static amp_tensor *new_array(int64_t length, amp_dtype dtype)
{
    return tensor_new(device_host(), &(tensor_shape){1, {length}}, dtype);
}

amp_status reducer_begin(gradient_reducer *self, reducer_plan plan)
{
    int64_t ranks = self->comm->place.size, multiple = ranks * plan.alignment;
    amp_dtype dtype = plan.dtype;
    self->only_scatters = plan.only_scatters;
    self->length = round_up(plan.length, multiple);
    self->bucket_length = round_up(min_int(plan.bucket_length, max_int(self->length, 1)), multiple);
    self->bucket_count = ceil_div(self->length, self->bucket_length);
    self->sent = self->summed = self->gathered = 0;

    int64_t in_flight = min_int(self->length, BUCKETS_IN_FLIGHT * self->bucket_length);
    tensor_assign(&self->outboxes, new_array(in_flight, dtype));
    tensor_assign(&self->inboxes, new_array(in_flight, dtype));
    tensor_assign(&self->partial_sum, new_array(self->bucket_length / ranks, dtype_compute(dtype)));
    return error_stuck();
}

void reducer_end(gradient_reducer *self)
{
    if (self->comm->is_broken) {
        amp_retain(self->outboxes);
        amp_retain(self->inboxes);
    }
    for (int64_t i = 0; i < self->gradient_count; i++)
        tensor_assign(&self->gradients[i].values, NULL);
    tensor_assign(&self->outboxes, NULL);
    tensor_assign(&self->inboxes, NULL);
    tensor_assign(&self->partial_sum, NULL);
}

/* ---- One bucket. Positions count elements. ---- */

typedef struct bucket {
    int64_t start, end, piece;
    int64_t box; /* where it lies among the outboxes, and among the inboxes */
    int32_t slot, piece_bytes;
} bucket;

static bucket bucket_at(const gradient_reducer *self, int64_t index)
{
    bucket found = {.start = index * self->bucket_length,
                    .slot = (int32_t)(index % BUCKETS_IN_FLIGHT)};
    found.end = min_int(found.start + self->bucket_length, self->length);
    found.piece = (found.end - found.start) / self->comm->place.size;
    found.piece_bytes = (int32_t)(found.piece * dtype_bytes(self->outboxes->dtype));
    found.box = found.slot * self->bucket_length;
    return found;
}

static char *address_in(const amp_tensor *array, int64_t position)
{
    return host_bytes(array) + position * dtype_bytes(array->dtype);
}

static int32_t next_contributor(const gradient_reducer *self, int32_t rank)
{
    while (rank < self->comm->place.size && self->weights[rank] == 0)
        rank++;
    return rank;
}

/* Adds as many ranks' pieces as one program takes, from `rank` on, to `sum` unless that is NULL.
 * Returns the next rank. */
static int32_t add_pieces(const gradient_reducer *self, const bucket *current, int32_t rank,
                          amp_tensor **sum)
{
    int32_t ranks = self->comm->place.size, first = *sum != NULL, count = first;
    amp_tensor *terms[AMP_MAX_PROGRAM_OPERANDS] = {*sum};
    double weights[AMP_MAX_PROGRAM_OPERANDS] = {0};
    for (; rank < ranks && count < COUNT_OF(terms); rank = next_contributor(self, rank + 1)) {
        weights[count] = self->weights[rank];
        terms[count++] =
            tensor_slice(self->inboxes, current->box + rank * current->piece, current->piece);
    }
    program p;
    program_begin(&p, count);
    value_id total = first ? 0 : emit_mul(&p, 0, emit_constant(&p, weights[0]));
    for (value_id term = 1; term < count; term++)
        total = emit_mul_add(&p, term, emit_constant(&p, weights[term]), total);
    program_output(&p, total);

    int64_t own_piece = current->box + self->comm->place.rank * current->piece;
    *sum = rank < ranks ? tensor_slice(self->partial_sum, 0, current->piece)
                        : tensor_slice(self->outboxes, own_piece, current->piece);
    tensor_run(&p, self->partial_sum->dtype, terms, sum);
    return rank;
}

static void sum_own_piece(const gradient_reducer *self, const bucket *current)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *sum = NULL;
    for (int32_t rank = next_contributor(self, 0); rank < self->comm->place.size;)
        rank = add_pieces(self, current, rank, &sum);
    scope_close(scope);
}

static segment outbox_of(const gradient_reducer *self, const bucket *current)
{
    return (segment){self->outboxes, current->start - current->box};
}

/* The padding between gradients keeps whatever it held, since its sums are never read. */
static void fill_outbox(const gradient_reducer *self, const bucket *current)
{
    span range = {current->start, current->end};
    for (int64_t i = 0; i < self->gradient_count; i++)
        segment_copy(outbox_of(self, current), self->gradients[i], range);
}

static void empty_outbox(const gradient_reducer *self, const bucket *current, span range)
{
    for (int64_t i = 0; i < self->gradient_count; i++)
        segment_copy(self->gradients[i], outbox_of(self, current), range);
}

static void keep_own_piece(const gradient_reducer *self, const bucket *current)
{
    int64_t own = current->start + self->comm->place.rank * current->piece;
    empty_outbox(self, current, (span){own, own + current->piece});
    for (int64_t i = 0; i < self->gradient_count; i++) {
        segment_clear(self->gradients[i], (span){current->start, own});
        segment_clear(self->gradients[i], (span){own + current->piece, current->end});
    }
}

/* ---- The three stages. Each takes the next bucket through, if it can without waiting. ---- */

static void count_bytes_sent(const gradient_reducer *self, const bucket *current)
{
    self->comm->gradient_bytes_sent += (int64_t)current->piece_bytes * (self->comm->place.size - 1);
}

static mpi_fault try_to_send(gradient_reducer *self, int64_t filled)
{
    if (self->sent == self->bucket_count || self->sent - self->gathered == BUCKETS_IN_FLIGHT)
        return NULL;
    bucket next = bucket_at(self, self->sent);
    if (next.end > filled)
        return NULL;
    self->sent++;
    fill_outbox(self, &next);
    count_bytes_sent(self, &next);
    return self->comm->mpi->start_all_to_all(self->scatter, address_in(self->outboxes, next.box),
                                             address_in(self->inboxes, next.box), next.piece_bytes,
                                             &self->scattering[next.slot]);
}

static mpi_fault try_to_sum(gradient_reducer *self)
{
    if (self->summed == self->sent)
        return NULL;
    bucket next = bucket_at(self, self->summed);
    bool has_arrived = false;
    mpi_fault fault = self->comm->mpi->test(self->scattering[next.slot], &has_arrived);
    if (fault || !has_arrived)
        return fault;
    sum_own_piece(self, &next);
    self->summed++;
    if (self->only_scatters) {
        keep_own_piece(self, &next);
        self->gathered++;
        return NULL;
    }
    count_bytes_sent(self, &next);
    return self->comm->mpi->start_all_gather(self->gather, address_in(self->outboxes, next.box),
                                             next.piece_bytes, &self->gathering[next.slot]);
}

static mpi_fault try_to_collect(gradient_reducer *self)
{
    if (self->gathered == self->summed)
        return NULL;
    bucket next = bucket_at(self, self->gathered);
    bool has_arrived = false;
    mpi_fault fault = self->comm->mpi->test(self->gathering[next.slot], &has_arrived);
    if (fault || !has_arrived)
        return fault;
    empty_outbox(self, &next, (span){next.start, next.end});
    self->gathered++;
    return NULL;
}

static int64_t stages_passed(const gradient_reducer *self)
{
    return self->sent + self->summed + self->gathered;
}

amp_status reducer_advance(const char *call, gradient_reducer *self, int64_t filled)
{
    for (int64_t before = -1; before < stages_passed(self);) {
        before = stages_passed(self);
        TRY(comm_outcome(call, self->comm, try_to_send(self, filled)));
        TRY(comm_outcome(call, self->comm, try_to_sum(self)));
        TRY(comm_outcome(call, self->comm, try_to_collect(self)));
    }
    return AMP_OK;
}

/* It never sleeps: most transports move data only while they are being tested. */
amp_status reducer_finish(const char *call, gradient_reducer *self)
{
    for (;; sched_yield()) {
        TRY(reducer_advance(call, self, INT64_MAX));
        if (self->gathered == self->bucket_count)
            return AMP_OK;
    }
}
