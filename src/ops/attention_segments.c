/* Attention with a first key for each query.
 *
 * A *segment* is a run of queries that shares no key with the others, as a packed example is. Each
 * is launched alone, on views of its own keys. Hiding the other keys would not do: that costs
 * time, and a weight of 0 passes on a value that is NaN. */
#include "base/integer.h"
#include "ops/attention.h"
#include "ops/rules.h"

#include <string.h>

typedef struct range {
    int64_t first, end;
} range;

typedef struct splitter {
    const attention_problem *whole;
    attention_run run;
    int64_t queries, keys;
    range batch;              /* rows that have the same first keys */
    const int64_t *first_key; /* theirs */
    int64_t *least_from;      /* for each query, the least first key from there on */
    /* Both passes make the same segments, which take these in turn. */
    int64_t statistics_used;
    uint64_t draws_position;
} splitter;

static int64_t clamp_to_keys(const splitter *self, int64_t key)
{
    return max_int(0, min_int(key, self->keys));
}

/* Where the keys end that the queries before `query` see. */
static int64_t keys_end(const splitter *self, int64_t query)
{
    return self->whole->how.causal ? clamp_to_keys(self, query + self->whole->diagonal)
                                   : self->keys;
}

/* ---- One segment ---- */

static amp_tensor *narrowed(const amp_tensor *x, int32_t dim, range part)
{
    if (!x)
        return NULL;
    dim += dim < 0 ? x->layout.shape.ndim : 0;
    tensor_layout layout = layout_narrowed(&x->layout, dim, part.first, part.end - part.first);
    return tensor_alias(x, &layout);
}

static amp_tensor *rows_of(const splitter *self, const amp_tensor *x, range rows)
{
    bool has_batch = self->whole->first_key->layout.shape.dims[0] > 1;
    return narrowed(has_batch ? narrowed(x, 0, self->batch) : x, -2, rows);
}

/* [queries, 1], counted from the segment's own first key; NULL if that hides nothing. */
static amp_tensor *first_keys_within(const splitter *self, range queries, range keys)
{
    int64_t count = queries.end - queries.first, largest = 0;
    const int64_t *given = self->first_key + queries.first;
    for (int64_t i = 0; i < count; i++)
        largest = max_int(largest, given[i]);
    if (largest <= keys.first)
        return NULL;
    amp_tensor *own = tensor_new(device_host(), &(tensor_shape){2, {count, 1}}, AMP_INT64);
    int64_t *values = tensor_host_elements(own, AMP_INT64);
    for (int64_t i = 0; values && i < count; i++)
        values[i] = clamp_to_keys(self, given[i]) - keys.first;
    return tensor_on(own, tensor_device(self->whole->q));
}

static attention_problem segment_of(const splitter *self, range queries, range keys)
{
    attention_problem part = *self->whole;
    amp_tensor **by_query[] = {&part.q, &part.out, &part.grad_out, &part.grad_q};
    amp_tensor **by_key[] = {&part.k, &part.v, &part.grad_k, &part.grad_v};
    for (int32_t i = 0; i < 4; i++) {
        *by_query[i] = rows_of(self, *by_query[i], queries);
        *by_key[i] = rows_of(self, *by_key[i], keys);
    }
    part.mask = narrowed(rows_of(self, part.mask, queries), -1, keys);
    part.grad_mask = narrowed(rows_of(self, part.grad_mask, queries), -1, keys);
    part.first_key = first_keys_within(self, queries, keys);
    part.diagonal += queries.first - keys.first;
    part.how.rng_range.position = self->draws_position;
    return part;
}

static amp_status run_segment(splitter *self, range queries)
{
    range keys = {self->least_from[queries.first], keys_end(self, queries.end)};
    const attention_problem *whole = self->whole;
    if (keys.first >= keys.end)
        return tensor_fill(rows_of(self, whole->grad_q ? whole->grad_q : whole->out, queries), 0);
    attention_problem part = segment_of(self, queries, keys);
    TRY(error_stuck());
    TRY(attention_place_statistics(&part, whole->row_max, self->statistics_used));
    int64_t rows = tensor_numel(part.row_max);
    self->statistics_used += 2 * rows;
    self->draws_position += (uint64_t)rows * (uint64_t)ceil_div(keys.end - keys.first, 4);
    return self->run(&part);
}

/* ---- All of them ---- */

static amp_status run_rows(splitter *self)
{
    int64_t least = self->keys;
    for (int64_t query = self->queries - 1; query >= 0; query--)
        self->least_from[query] = least = min_int(least, max_int(0, self->first_key[query]));
    for (range queries = {0, 1}; queries.end <= self->queries; queries.end++) {
        if (queries.end < self->queries &&
            self->least_from[queries.end] < keys_end(self, queries.end))
            continue;
        amp_scope scope = amp_scope_begin();
        run_segment(self, queries);
        TRY(scope_close(scope));
        queries.first = queries.end;
    }
    return AMP_OK;
}

amp_status attention_run_segments(const attention_problem *problem, attention_run run)
{
    const int64_t *dims = problem->first_key->layout.shape.dims;
    amp_tensor *room = tensor_new(device_host(), &(tensor_shape){1, {dims[1]}}, AMP_INT64);
    splitter self = {problem,
                     run,
                     dims[1],
                     problem->k->layout.shape.dims[problem->k->layout.shape.ndim - 2],
                     .first_key = tensor_host_elements(problem->first_key, AMP_INT64),
                     .least_from = tensor_host_elements(room, AMP_INT64),
                     .draws_position = problem->how.rng_range.position};
    /* No segment may have some of these. */
    amp_tensor *const by_key[] = {problem->grad_k, problem->grad_v, problem->grad_mask};
    for (int32_t i = 0; i < 3 && by_key[i]; i++)
        tensor_fill(by_key[i], 0);
    TRY(error_stuck());
    size_t row_bytes = (size_t)self.queries * sizeof(int64_t);
    for (self.batch = (range){0, 1}; self.batch.end <= dims[0]; self.batch.end++) {
        const int64_t *next = self.first_key + (self.batch.end - self.batch.first) * self.queries;
        if (self.batch.end < dims[0] && memcmp(self.first_key, next, row_bytes) == 0)
            continue;
        TRY(run_rows(&self));
        self.batch.first = self.batch.end;
        self.first_key = next;
    }
    return AMP_OK;
}
