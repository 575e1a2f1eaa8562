/* Recomputes the weights, a tile at a time, from the statistics that forward left. With P the
 * weights, F their dropout factors, and S the scores:
 *
 *     dV = (P F)^T dOut      dS = P (F dOut V^T - delta)      dK = scale dS^T Q
 *                            delta = each query's dOut . Out  dQ = scale dS K
 */
#include "cpu/attention/kernels/scores.h"
#include "cpu/simd/attention_ops.h"

/* One slice's part of the gradients of k and v, as [keys, head_dim]. */
typedef struct key_sums {
    grid grad_k, grad_v;
} key_sums;

typedef struct backward {
    walk walk;
    key_sums sums;
    packed k_by_col, v_by_key;
    /* The block's. */
    grid out, grad_out, grad_out_lanes, grad_q;
    packed q_by_col, grad_out_by_col, grad_out_by_lane;
    float row_max[BLOCK_QUERIES], inverse_sum[BLOCK_QUERIES], delta[BLOCK_QUERIES];
    /* The tile's. */
    grid grad_scores;
} backward;

/* ---- Memory ---- */

static void take(backward *self, arena *scratch, const attention_plan *plan)
{
    const amp_attention_launch *launch = &plan->launch;
    self->walk = walk_take(scratch, plan);
    self->out = take_grid(scratch, BLOCK_QUERIES, launch->value_depth);
    self->grad_out = take_grid(scratch, BLOCK_QUERIES, launch->value_depth);
    self->grad_out_lanes = take_grid(scratch, launch->value_depth, BLOCK_QUERIES);
    self->grad_q = take_grid(scratch, BLOCK_QUERIES, launch->depth);
    self->grad_scores = take_grid(scratch, TILE_KEYS, BLOCK_QUERIES);
}

static int64_t scratch_bytes(const attention_plan *plan)
{
    arena counter = {0};
    take(&(backward){0}, &counter, plan);
    return counter.used;
}

static key_sums take_sums(arena *memory, const amp_attention_launch *launch)
{
    grid grad_k = take_grid(memory, launch->keys, launch->depth);
    return (key_sums){grad_k, take_grid(memory, launch->keys, launch->value_depth)};
}

static int64_t sums_bytes(const attention_plan *plan)
{
    arena counter = {0};
    take_sums(&counter, &plan->launch);
    return counter.used;
}

static key_sums sums_of_slice(const attention_task *task, int64_t slice)
{
    return take_sums(&(arena){.base = (char *)task->sums + slice * sums_bytes(task->plan)},
                     &task->plan->launch);
}

/* ---- A slice ---- */

/* Of two rows that are padded with zeros to whole vectors. */
static float dot(const float *a, const float *b, int64_t count)
{
    vf sum = vf_splat(0);
    for (int64_t i = 0; i < count; i += VF_LANES)
        sum = vf_mul_add(vf_load(a + i), vf_load(b + i), sum);
    return vf_sum_lanes(sum);
}

static void load_statistics(backward *self)
{
    const walk *at = &self->walk;
    const amp_attention_launch *launch = at->launch;
    const float *row_max = block_statistic(at, launch->row_max);
    const float *inverse_sum = block_statistic(at, launch->inverse_sum);
    for (int64_t query = 0; query < BLOCK_QUERIES; query++) {
        bool exists = query < at->queries.count;
        self->row_max[query] = exists ? row_max[query] : 0;
        self->inverse_sum[query] = exists ? inverse_sum[query] : 0;
        self->delta[query] = exists ? dot(grid_at(self->out, query, 0),
                                          grid_at(self->grad_out, query, 0), launch->value_depth)
                                    : 0;
    }
}

static void begin_block(backward *self)
{
    const walk *at = &self->walk;
    const amp_attention_launch *launch = at->launch;
    const bool pairs = at->plan->bf16_pairs;
    int64_t queries = at->queries.count, value_dim = launch->value_depth;
    upcast_rows(self->out, block_rows(at, launch->out, value_dim));
    upcast_rows(self->grad_out, block_rows(at, launch->grad_out, value_dim));
    load_statistics(self);
    transpose(self->grad_out_lanes, self->grad_out, queries, value_dim);
    self->grad_out_by_lane =
        pack_k_down(pairs, self->grad_out_lanes, self->grad_out_lanes, value_dim, queries);
    self->grad_out_by_col = pack_k_down(pairs, self->grad_out, self->grad_out, queries, value_dim);
    self->q_by_col = pack_k_down(pairs, at->q, at->q, queries, launch->depth);
    clear_rows(self->grad_q, queries);
}

/* For one vector of lanes, turns S into P F, and dOut V^T into dS. */
static void through_softmax(const backward *self, int64_t lane)
{
    const walk *at = &self->walk;
    const grid scores = grid_from(at->scores, 0, lane), dropout = grid_from(at->dropout, 0, lane);
    const grid grads = grid_from(self->grad_scores, 0, lane);
    const bool drops = at->launch->dropout != 0;
    int64_t query = at->lanes.first + lane;
    vf row_max = vf_load(self->row_max + query), inverse_sum = vf_load(self->inverse_sum + query);
    vf delta = vf_load(self->delta + query);
    for (int64_t key = 0, keys = at->keys.count; key < keys; key++) {
        /* A forward kernel that sums in another order may have found a smaller maximum. */
        vf gap = vf_min(vf_splat(0), vf_sub(vf_load(grid_at(scores, key, 0)), row_max));
        vf weight = vf_mul(vf_exp_nonpositive(gap), inverse_sum), dropped = weight;
        vf grad = vf_load(grid_at(grads, key, 0));
        if (drops) {
            vf factor = vf_load(grid_at(dropout, key, 0));
            dropped = vf_mul(weight, factor);
            grad = vf_mul(grad, factor);
        }
        vf_store(grid_at(scores, key, 0), dropped);
        vf_store(grid_at(grads, key, 0), vf_mul(weight, vf_sub(grad, delta)));
    }
}

static void add_tile(backward *self)
{
    walk *at = &self->walk;
    const bool pairs = at->plan->bf16_pairs;
    const grid weights = at->scores, grads = self->grad_scores;
    int64_t key = at->keys.first, keys = at->keys.count;
    int64_t query = at->lanes.first, queries = at->lanes.count;
    int64_t head_dim = at->launch->depth, value_dim = at->launch->value_depth;

    set_matmul(&at->ahead, grads, packed_from(self->v_by_key, key, 0),
               packed_from(self->grad_out_by_lane, query, 0), (extent){keys, queries, value_dim},
               1);
    for (int64_t lane = 0; lane < queries; lane += VF_LANES)
        through_softmax(self, lane);
    add_matmul(&at->ahead, grid_from(self->sums.grad_v, key, 0),
               pack_k_across(pairs, weights, weights, keys, queries),
               packed_from(self->grad_out_by_col, 0, query), (extent){keys, value_dim, queries},
               NULL);
    /* dS is packed both ways, the first time over the weights. */
    add_matmul(&at->ahead, grid_from(self->sums.grad_k, key, 0),
               pack_k_across(pairs, weights, grads, keys, queries),
               packed_from(self->q_by_col, 0, query), (extent){keys, head_dim, queries}, NULL);
    add_matmul(&at->ahead, grid_from(self->grad_q, query, 0),
               pack_k_down(pairs, grads, grads, keys, queries), packed_from(self->k_by_col, 0, key),
               (extent){queries, head_dim, keys}, NULL);
}

static void end_block(const backward *self)
{
    const amp_attention_launch *launch = self->walk.launch;
    amp_matrix grad_q = block_rows(&self->walk, launch->grad_q, launch->depth);
    for (int64_t query = 0; query < grad_q.rows; query++)
        store_row(&grad_q, query, grid_at(self->grad_q, query, 0), (float)launch->scale);
}

static void run(const attention_task *task)
{
    const amp_attention_launch *launch = &task->plan->launch;
    const bool pairs = task->plan->bf16_pairs;
    backward self;
    walk *at = &self.walk;
    take(&self, &(arena){.base = task->scratch}, task->plan);
    walk_begin(at, task);
    self.k_by_col = pack_k_down(pairs, at->k, at->k, at->key_count, launch->depth);
    self.v_by_key = pack_k_across(pairs, at->v, at->v, at->key_count, launch->value_depth);
    self.sums = sums_of_slice(task, task->slice);
    clear_rows(self.sums.grad_k, launch->keys);
    clear_rows(self.sums.grad_v, launch->keys);
    while (next_block(at)) {
        begin_block(&self);
        while (next_tile(at))
            add_tile(&self);
        end_block(&self);
    }
}

/* ---- Adding up the slices, always in the same order ---- */

static void add_rows(grid total, grid part, span rows, int64_t cols)
{
    for (int64_t row = rows.first; row < rows.first + rows.count; row++)
        for (int64_t col = 0; col < cols; col += VF_LANES)
            vf_store(grid_at(total, row, col),
                     vf_add(vf_load(grid_at(total, row, col)), vf_load(grid_at(part, row, col))));
}

static void finish(const attention_task *task)
{
    const amp_attention_launch *launch = &task->plan->launch;
    int64_t slices = task->plan->slices, first = launch->keys * task->slice / slices;
    span keys = {first, launch->keys * (task->slice + 1) / slices - first};
    key_sums total = sums_of_slice(task, 0);
    for (int64_t slice = 1; slice < slices; slice++) {
        key_sums part = sums_of_slice(task, slice);
        add_rows(total.grad_k, part.grad_k, keys, launch->depth);
        add_rows(total.grad_v, part.grad_v, keys, launch->value_depth);
    }
    amp_matrix grad_k = kv_head_rows(task, launch->grad_k, keys, launch->depth);
    amp_matrix grad_v = kv_head_rows(task, launch->grad_v, keys, launch->value_depth);
    for (int64_t key = 0; key < keys.count; key++) {
        store_row(&grad_k, key, grid_at(total.grad_k, first + key, 0), (float)launch->scale);
        store_row(&grad_v, key, grid_at(total.grad_v, first + key, 0), 1);
    }
}

const attention_pass SIMD_NAME(attention_backward) = {count_query_blocks, scratch_bytes, run,
                                                      sums_bytes, finish};
