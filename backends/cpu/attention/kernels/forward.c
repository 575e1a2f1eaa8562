/* The online softmax: each query's sums are kept relative to its largest score so far. */
#include "cpu/attention/kernels/scores.h"
#include "cpu/simd/attention_ops.h"

#include <float.h>
#include <string.h>

typedef struct forward {
    walk walk;
    packed v_by_col;
    grid out; /* [queries, head_dim], not yet divided by the sums */
    float row_max[BLOCK_QUERIES], sum[BLOCK_QUERIES];
    float decay[BLOCK_QUERIES]; /* rescales the earlier sums for the latest tile's maximum */
} forward;

static void take(forward *self, arena *scratch, const attention_plan *plan)
{
    self->walk = walk_take(scratch, plan);
    self->out = take_grid(scratch, BLOCK_QUERIES, plan->launch.value_depth);
}

static int64_t scratch_bytes(const attention_plan *plan)
{
    arena counter = {0};
    take(&(forward){0}, &counter, plan);
    return counter.used;
}

/* It may ignore NaN, which the sum then carries into the result. */
static vf max_of_rows(grid scores, int64_t rows, vf largest)
{
    int64_t row = 0;
    for (; row + 4 <= rows; row += 4) {
        vf upper = vf_max(vf_load(grid_at(scores, row, 0)), vf_load(grid_at(scores, row + 1, 0)));
        vf lower =
            vf_max(vf_load(grid_at(scores, row + 2, 0)), vf_load(grid_at(scores, row + 3, 0)));
        largest = vf_max(vf_max(upper, lower), largest);
    }
    for (; row < rows; row++)
        largest = vf_max(vf_load(grid_at(scores, row, 0)), largest);
    return largest;
}

/* Turns one vector of lanes' scores into weights. The sum is of those before dropout. */
static void weigh_scores(forward *self, int64_t lane)
{
    const walk *at = &self->walk;
    const grid scores = grid_from(at->scores, 0, lane), dropout = grid_from(at->dropout, 0, lane);
    const bool drops = at->launch->dropout != 0;
    int64_t query = at->lanes.first + lane, keys = at->keys.count;
    vf before = vf_load(self->row_max + query), largest = max_of_rows(scores, keys, before);
    vf sum = vf_splat(0);
    for (int64_t key = 0; key < keys; key++) {
        vf weight = vf_exp_nonpositive(vf_sub(vf_load(grid_at(scores, key, 0)), largest));
        sum = vf_add(sum, weight);
        vf_store(grid_at(scores, key, 0),
                 drops ? vf_mul(weight, vf_load(grid_at(dropout, key, 0))) : weight);
    }
    vf decay = vf_exp_nonpositive(vf_sub(before, largest));
    vf_store(self->decay + query, decay);
    vf_store(self->row_max + query, largest);
    vf_store(self->sum + query, vf_mul_add(vf_load(self->sum + query), decay, sum));
}

static void attend_to_tile(forward *self)
{
    walk *at = &self->walk;
    span keys = at->keys, lanes = at->lanes;
    for (int64_t lane = 0; lane < lanes.count; lane += VF_LANES)
        weigh_scores(self, lane);
    packed weights =
        pack_k_down(at->plan->bf16_pairs, at->scores, at->scores, keys.count, lanes.count);
    add_matmul(&at->ahead, grid_from(self->out, lanes.first, 0), weights,
               packed_from(self->v_by_col, 0, keys.first),
               (extent){lanes.count, at->launch->value_depth, keys.count},
               self->decay + lanes.first);
}

static void begin_block(forward *self)
{
    for (int64_t query = 0; query < BLOCK_QUERIES; query++) {
        self->row_max[query] = -FLT_MAX; /* finite, so that a hidden score less it is not NaN */
        self->sum[query] = 0;
    }
    clear_rows(self->out, self->walk.queries.count);
}

static void end_block(const forward *self)
{
    const walk *at = &self->walk;
    const amp_attention_launch *launch = at->launch;
    amp_matrix out = block_rows(at, launch->out, launch->value_depth);
    float inverse_sum[BLOCK_QUERIES];
    for (int64_t query = 0; query < out.rows; query++) {
        inverse_sum[query] = self->sum[query] == 0 ? 0 : 1 / self->sum[query];
        store_row(&out, query, grid_at(self->out, query, 0), inverse_sum[query]);
    }
    if (!launch->row_max.handle)
        return;
    memcpy(block_statistic(at, launch->row_max), self->row_max, (size_t)out.rows * sizeof(float));
    memcpy(block_statistic(at, launch->inverse_sum), inverse_sum, (size_t)out.rows * sizeof(float));
}

static void run(const attention_task *task)
{
    forward self;
    walk *at = &self.walk;
    take(&self, &(arena){.base = task->scratch}, task->plan);
    walk_begin(at, task);
    self.v_by_col =
        pack_k_down(at->plan->bf16_pairs, at->v, at->v, at->key_count, at->launch->value_depth);
    while (next_block(at)) {
        begin_block(&self);
        while (next_tile(at))
            attend_to_tile(&self);
        end_block(&self);
    }
}

const attention_pass SIMD_NAME(attention_forward) = {count_query_blocks, scratch_bytes, .run = run};
