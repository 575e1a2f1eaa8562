/* The online softmax: each query's sums are kept relative to its largest score so far. */
#include "cpu/attention/kernels/blocks.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct running_softmax {
    float largest[BLOCK_QUERIES], sum[BLOCK_QUERIES];
} running_softmax;

static void scale_lanes(grid lanes, int64_t rows, vf factor)
{
    for (int64_t row = 0; row < rows; row++) {
        float *values = grid_from(lanes, row, 0).data;
        vf_store(values, vf_mul(vf_load(values), factor));
    }
}

/* Turns one vector of queries' scores into weights, and rescales what was summed before.
 * The maximum passes over NaN, which the sum then carries into the result. */
static void weigh_scores(const workspace *self, running_softmax *state, int64_t lane, int64_t keys)
{
    grid scores = grid_from(self->scores, 0, lane);
    vf before = vf_load(state->largest + lane), largest = before;
    for (int64_t key = 0; key < keys; key++)
        largest = vf_max(vf_load(grid_from(scores, key, 0).data), largest);
    vf sum = vf_splat(0);
    for (int64_t key = 0; key < keys; key++) {
        float *row = grid_from(scores, key, 0).data;
        vf weight = vf_exp(vf_sub(vf_load(row), largest));
        vf_store(row, weight);
        sum = vf_add(sum, weight);
    }
    if (self->keys.first > 0) {
        vf decay = vf_exp(vf_sub(before, largest));
        scale_lanes(grid_from(self->out_lanes, 0, lane), self->launch->value_depth, decay);
        sum = vf_mul_add(vf_load(state->sum + lane), decay, sum);
    }
    vf_store(state->largest + lane, largest);
    vf_store(state->sum + lane, sum);
}

static void attend_to_keys(const workspace *self, running_softmax *state)
{
    for (int64_t panel = 0; panel < self->queries.count; panel += TILE_COLS) {
        int64_t keys = score_panel(self, panel);
        if (keys == 0)
            continue;
        for (int64_t lane = panel; lane < panel + TILE_COLS; lane += VF_LANES)
            weigh_scores(self, state, lane, keys);
        add_transposed_product(grid_from(self->out_lanes, 0, panel),
                               grid_from(self->v, self->keys.first, 0),
                               grid_from(self->scores, 0, panel),
                               (extent){self->launch->value_depth, TILE_COLS, keys});
    }
}

static void finish_queries(const workspace *self, const running_softmax *state)
{
    const amp_attention_launch *launch = self->launch;
    float inverse[BLOCK_QUERIES];
    for (int64_t lane = 0; lane < BLOCK_QUERIES; lane++)
        inverse[lane] = state->sum[lane] == 0 ? 0 : 1 / state->sum[lane];
    for (int64_t lane = 0; lane < self->queries.count; lane += VF_LANES)
        scale_lanes(grid_from(self->out_lanes, 0, lane), launch->value_depth,
                    vf_load(inverse + lane));
    store_lanes(self, head_matrix(self, launch->out, self->queries, launch->value_depth),
                self->out_lanes, 1);
    size_t bytes = (size_t)self->queries.count * sizeof(float);
    memcpy(block_statistic(self, launch->row_max), state->largest, bytes);
    memcpy(block_statistic(self, launch->inverse_sum), inverse, bytes);
}

void attention_forward(const attention_task *task)
{
    workspace self = workspace_begin(task);
    for (int64_t query = task->first_query; begin_queries(&self, query, task->end_query);
         query += BLOCK_QUERIES) {
        running_softmax state = {0};
        /* Finite, so that a hidden score less the maximum is never inf - inf. */
        for (int64_t lane = 0; lane < BLOCK_QUERIES; lane++)
            state.largest[lane] = -FLT_MAX;
        clear_rows(self.out_lanes, task->launch->value_depth);
        for (int64_t key = 0; begin_keys(&self, key); key += BLOCK_KEYS)
            attend_to_keys(&self, &state);
        finish_queries(&self, &state);
    }
}
