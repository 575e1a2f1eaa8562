#include "distributed/averager.h"

#include "base/integer.h"
#include "base/memory.h"
#include "distributed/collectives.h"
#include "tensor/launch.h"

#include <sched.h>

amp_status averager_open(const char *call, averager *self, amp_comm *comm)
{
    self->comm = comm;
    TRY(comm_outcome(call, comm, comm->mpi->duplicate(comm->channel, &self->scatter)));
    TRY(comm_outcome(call, comm, comm->mpi->duplicate(comm->channel, &self->gather)));
    self->is_open = true;
    return AMP_OK;
}

void averager_close(averager *self)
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

static amp_tensor *part_of(const amp_tensor *array, int64_t start, int64_t length)
{
    tensor_layout layout = layout_narrowed(&array->layout, 0, start, length);
    return tensor_alias(array, &layout);
}

amp_status averager_begin(averager *self, int64_t length, amp_dtype dtype, int64_t bucket_bytes)
{
    int64_t ranks = self->comm->place.size, padded = round_up(length, ranks);
    int64_t wanted = min_int(ceil_div(bucket_bytes, dtype_bytes(dtype)), max_int(padded, 1));
    self->bucket_length = round_up(wanted, ranks);
    self->bucket_count = ceil_div(padded, self->bucket_length);
    self->sent = self->summed = self->gathered = 0;

    int64_t inboxes = min_int(self->bucket_count, BUCKETS_IN_FLIGHT);
    tensor_assign(&self->values, new_array(padded, dtype));
    tensor_assign(&self->inboxes, new_array(inboxes * self->bucket_length, dtype));
    tensor_assign(&self->partial_sum, new_array(self->bucket_length / ranks, dtype_compute(dtype)));
    TRY(error_stuck());
    return tensor_fill(part_of(self->values, length, padded - length), 0);
}

amp_tensor *averager_view(const averager *self, int64_t offset, const tensor_shape *shape)
{
    tensor_layout layout = layout_dense(shape);
    layout.offset = offset;
    return tensor_alias(self->values, &layout);
}

void averager_end(averager *self)
{
    if (self->comm->is_broken) {
        amp_retain(self->values);
        amp_retain(self->inboxes);
    }
    tensor_assign(&self->values, NULL);
    tensor_assign(&self->inboxes, NULL);
    tensor_assign(&self->partial_sum, NULL);
}

/* ---- One bucket. Positions count elements. ---- */

typedef struct bucket {
    int64_t start, end, piece;
    int64_t inbox;
    int32_t slot, piece_bytes;
} bucket;

static bucket bucket_at(const averager *self, int64_t index)
{
    bucket found = {.start = index * self->bucket_length,
                    .slot = (int32_t)(index % BUCKETS_IN_FLIGHT)};
    found.end = min_int(found.start + self->bucket_length, tensor_numel(self->values));
    found.piece = (found.end - found.start) / self->comm->place.size;
    found.piece_bytes = (int32_t)(found.piece * dtype_bytes(self->values->dtype));
    found.inbox = found.slot * self->bucket_length;
    return found;
}

static char *address_in(const amp_tensor *array, int64_t position)
{
    return host_bytes(array) + position * dtype_bytes(array->dtype);
}

static int32_t next_contributor(const averager *self, int32_t rank)
{
    while (rank < self->comm->place.size && self->weights[rank] == 0)
        rank++;
    return rank;
}

/* Adds as many ranks' pieces as one program takes, from `rank` on, to `sum` unless that is NULL.
 * Returns the next rank. */
static int32_t add_pieces(const averager *self, const bucket *current, int32_t rank,
                          amp_tensor **sum)
{
    int32_t ranks = self->comm->place.size, first = *sum != NULL, count = first;
    amp_tensor *terms[AMP_MAX_PROGRAM_OPERANDS] = {*sum};
    double weights[AMP_MAX_PROGRAM_OPERANDS] = {0};
    for (; rank < ranks && count < COUNT_OF(terms); rank = next_contributor(self, rank + 1)) {
        weights[count] = self->weights[rank];
        terms[count++] =
            part_of(self->inboxes, current->inbox + rank * current->piece, current->piece);
    }
    program p;
    program_begin(&p, count);
    value_id total = first ? 0 : emit_mul(&p, 0, emit_constant(&p, weights[0]));
    for (value_id term = 1; term < count; term++)
        total = emit_mul_add(&p, term, emit_constant(&p, weights[term]), total);
    program_output(&p, total);

    int64_t own_piece = current->start + self->comm->place.rank * current->piece;
    *sum = rank < ranks ? part_of(self->partial_sum, 0, current->piece)
                        : part_of(self->values, own_piece, current->piece);
    tensor_run(&p, self->partial_sum->dtype, terms, sum);
    return rank;
}

static void sum_own_piece(const averager *self, const bucket *current)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *sum = NULL;
    for (int32_t rank = next_contributor(self, 0); rank < self->comm->place.size;)
        rank = add_pieces(self, current, rank, &sum);
    scope_close(scope);
}

/* ---- The three stages. Each takes the next bucket through, if it can without waiting. ---- */

static void count_bytes_sent(const averager *self, const bucket *current)
{
    self->comm->gradient_bytes_sent += (int64_t)current->piece_bytes * (self->comm->place.size - 1);
}

static mpi_fault try_to_send(averager *self, int64_t filled)
{
    if (self->sent == self->bucket_count || self->sent - self->summed == BUCKETS_IN_FLIGHT)
        return NULL;
    bucket next = bucket_at(self, self->sent);
    if (next.end > filled)
        return NULL;
    self->sent++;
    count_bytes_sent(self, &next);
    return self->comm->mpi->start_all_to_all(self->scatter, address_in(self->values, next.start),
                                             address_in(self->inboxes, next.inbox),
                                             next.piece_bytes, &self->scattering[next.slot]);
}

static mpi_fault try_to_sum(averager *self)
{
    if (self->summed == self->sent || self->summed - self->gathered == BUCKETS_IN_FLIGHT)
        return NULL;
    bucket next = bucket_at(self, self->summed);
    bool has_arrived = false;
    mpi_fault fault = self->comm->mpi->test(self->scattering[next.slot], &has_arrived);
    if (fault || !has_arrived)
        return fault;
    sum_own_piece(self, &next);
    self->summed++;
    count_bytes_sent(self, &next);
    return self->comm->mpi->start_all_gather(self->gather, address_in(self->values, next.start),
                                             next.piece_bytes, &self->gathering[next.slot]);
}

static mpi_fault try_to_collect(averager *self)
{
    if (self->gathered == self->summed)
        return NULL;
    bool has_arrived = false;
    mpi_fault fault =
        self->comm->mpi->test(self->gathering[self->gathered % BUCKETS_IN_FLIGHT], &has_arrived);
    self->gathered += has_arrived;
    return fault;
}

static int64_t stages_passed(const averager *self)
{
    return self->sent + self->summed + self->gathered;
}

amp_status averager_advance(const char *call, averager *self, int64_t filled)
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
amp_status averager_finish(const char *call, averager *self)
{
    for (;; sched_yield()) {
        TRY(averager_advance(call, self, INT64_MAX));
        if (self->gathered == self->bucket_count)
            return AMP_OK;
    }
}
