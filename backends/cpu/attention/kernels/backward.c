/* Computes the weights again, a block at a time, from the statistics that forward left. */
#include "cpu/attention/kernels/blocks.h"

#include <string.h>

typedef struct query_statistics {
    float largest[BLOCK_QUERIES], inverse_sum[BLOCK_QUERIES];
    float expected[BLOCK_QUERIES]; /* the weighted mean of the weights' gradients */
} query_statistics;

static void load_queries(const workspace *self, query_statistics *statistics)
{
    const amp_attention_launch *launch = self->launch;
    amp_matrix grad_out = head_matrix(self, launch->grad_out, self->queries, launch->value_depth);
    widen(self->q, head_matrix(self, launch->q, self->queries, launch->depth));
    widen(self->grad_out, grad_out);
    widen(self->out_lanes, matrix_transposed(grad_out));
    widen(self->staging, head_matrix(self, launch->out, self->queries, launch->value_depth));

    *statistics = (query_statistics){0};
    size_t bytes = (size_t)self->queries.count * sizeof(float);
    memcpy(statistics->largest, block_statistic(self, launch->row_max), bytes);
    memcpy(statistics->inverse_sum, block_statistic(self, launch->inverse_sum), bytes);
    for (int64_t query = 0; query < self->queries.count; query++) {
        const float *out = grid_from(self->staging, query, 0).data;
        const float *grad = grid_from(self->grad_out, query, 0).data;
        vf sum = vf_splat(0);
        for (int64_t i = 0; i < launch->value_depth; i += VF_LANES)
            sum = vf_mul_add(vf_load(out + i), vf_load(grad + i), sum);
        statistics->expected[query] = vf_sum_lanes(sum);
    }
}

/* Turns scores into weights, and the weights' gradients into those of the scores. */
static void through_softmax(const workspace *self, const query_statistics *statistics, int64_t lane,
                            int64_t keys)
{
    grid scores = grid_from(self->scores, 0, lane), grads = grid_from(self->grad_scores, 0, lane);
    vf largest = vf_load(statistics->largest + lane);
    vf inverse_sum = vf_load(statistics->inverse_sum + lane);
    vf expected = vf_load(statistics->expected + lane);
    for (int64_t key = 0; key < keys; key++) {
        float *score = grid_from(scores, key, 0).data, *grad = grid_from(grads, key, 0).data;
        vf weight = vf_mul(vf_exp(vf_sub(vf_load(score), largest)), inverse_sum);
        vf_store(score, weight);
        vf_store(grad, vf_mul(weight, vf_sub(vf_load(grad), expected)));
    }
}

static void add_to_queries(const workspace *self, const query_statistics *statistics)
{
    const amp_attention_launch *launch = self->launch;
    grid k = grid_from(self->k, self->keys.first, 0), v = grid_from(self->v, self->keys.first, 0);
    for (int64_t panel = 0; panel < self->queries.count; panel += TILE_COLS) {
        int64_t keys = score_panel(self, panel);
        if (keys == 0)
            continue;
        grid grads = grid_from(self->grad_scores, 0, panel);
        set_product(grads, v, grid_from(self->out_lanes, 0, panel),
                    (extent){keys, TILE_COLS, launch->value_depth});
        for (int64_t lane = panel; lane < panel + TILE_COLS; lane += VF_LANES)
            through_softmax(self, statistics, lane, keys);
        add_transposed_product(grid_from(self->grad_q_lanes, 0, panel), k, grads,
                               (extent){launch->depth, TILE_COLS, keys});
    }
}

/* sums [keys, cols] += block [keys, queries] * rows [queries, cols]. Each tile of keys starts at
 * the first query that sees one of them, and so reads only what score_panel() has set. */
static void add_to_keys(const workspace *self, grid sums, grid block, grid rows, int64_t cols)
{
    for (int64_t row = 0; row < self->keys.count; row += TILE_ROWS) {
        int64_t key = self->keys.first + row;
        int64_t query = self->launch->causal ? max_int(0, key - self->queries.first) : 0;
        if (query >= self->queries.count)
            return;
        add_product(grid_from(sums, key, 0), grid_from(block, row, query),
                    grid_from(rows, query, 0),
                    (extent){TILE_ROWS, cols, self->queries.count - query});
    }
}

void attention_backward(const attention_task *task)
{
    const amp_attention_launch *launch = task->launch;
    workspace self = workspace_begin(task);
    clear_rows(self.grad_k, launch->keys);
    clear_rows(self.grad_v, launch->keys);
    for (int64_t query = 0; begin_queries(&self, query, launch->queries); query += BLOCK_QUERIES) {
        query_statistics statistics;
        load_queries(&self, &statistics);
        clear_rows(self.grad_q_lanes, launch->depth);
        for (int64_t key = 0; begin_keys(&self, key); key += BLOCK_KEYS) {
            add_to_queries(&self, &statistics);
            add_to_keys(&self, self.grad_v, self.scores, self.grad_out, launch->value_depth);
            add_to_keys(&self, self.grad_k, self.grad_scores, self.q, launch->depth);
        }
        store_lanes(&self, head_matrix(&self, launch->grad_q, self.queries, launch->depth),
                    self.grad_q_lanes, launch->scale);
    }
    span keys = {0, launch->keys};
    store_rows(head_matrix(&self, launch->grad_k, keys, launch->depth), self.grad_k, launch->scale);
    store_rows(head_matrix(&self, launch->grad_v, keys, launch->value_depth), self.grad_v, 1);
}
