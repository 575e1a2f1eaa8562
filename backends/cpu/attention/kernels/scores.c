#include "cpu/attention/kernels/scores.h"

#include <math.h>

int64_t count_query_blocks(const amp_attention_launch *launch)
{
    return ceil_div(launch->queries, BLOCK_QUERIES) * launch->group;
}

walk walk_take(arena *scratch, const attention_plan *plan)
{
    const amp_attention_launch *launch = &plan->launch;
    walk self = {.plan = plan, .launch = launch};
    self.k = self.k_room = take_grid(scratch, launch->keys, launch->depth);
    if (plan->bf16_pairs && launch->grad_out.buffer.handle) /* it packs k both ways */
        self.k_room = take_grid(scratch, launch->keys, ceil_div(launch->depth, 2));
    self.v = take_grid(scratch, launch->keys, launch->value_depth);
    self.q = take_grid(scratch, BLOCK_QUERIES, launch->depth);
    self.q_lanes = take_grid(scratch, launch->depth, BLOCK_QUERIES);
    self.scores = take_grid(scratch, TILE_KEYS, BLOCK_QUERIES);
    self.mask = take_grid(scratch, BLOCK_QUERIES, TILE_KEYS);
    /* The mask has been added by the time that dropout is drawn. */
    self.mask_lanes = self.dropout = take_grid(scratch, TILE_KEYS, BLOCK_QUERIES);
    return self;
}

/* ---- Blocks ---- */

/* Blocks are numbered from the last queries, which take longest under a causal mask. */
static span queries_of_block(const walk *self, int64_t block)
{
    int64_t first = (self->plan->blocks - 1 - block) / self->launch->group * BLOCK_QUERIES;
    return (span){first, min_int(BLOCK_QUERIES, self->launch->queries - first)};
}

/* The keys that a block walks over. A pair of keys is not split, so that a hidden value that is
 * not finite reaches the same queries whether or not the matmuls run on pairs. */
static int64_t keys_walked(const amp_attention_launch *launch, span queries)
{
    return min_int(round_up(keys_seen(launch, queries.first + queries.count), 2),
                   keys_seen(launch, launch->queries));
}

void walk_begin(walk *self, const attention_task *task)
{
    const amp_attention_launch *launch = self->launch;
    self->ahead = prefetcher_for(task);
    self->first_head = task->kv_head * launch->group;
    self->next_in_slice = task->slice;
    self->key_count = keys_walked(launch, queries_of_block(self, task->slice));
    span keys = {0, self->key_count};
    upcast_rows(self->k, kv_head_rows(task, launch->k, keys, launch->depth));
    upcast_rows(self->v, kv_head_rows(task, launch->v, keys, launch->value_depth));
    self->k_by_key =
        pack_k_across(self->plan->bf16_pairs, self->k_room, self->k, keys.count, launch->depth);
}

static int64_t round_down_to_step(int64_t count)
{
    return count / GRID_STEP * GRID_STEP;
}

/* Where the block's first tile starts. */
static int64_t first_key_walked(const walk *self)
{
    if (!self->plan->first_key)
        return 0;
    int64_t least = self->launch->keys;
    for (int64_t query = 0; query < self->queries.count; query++)
        least = min_int(least, self->plan->first_key[self->queries.first + query]);
    return round_down_to_step(least);
}

bool next_block(walk *self)
{
    const amp_attention_launch *launch = self->launch;
    int64_t block = self->next_in_slice;
    if (block >= self->plan->blocks)
        return false;
    self->next_in_slice += self->plan->slices;
    self->head = self->first_head + block % launch->group;
    self->queries = queries_of_block(self, block);
    self->keys = (span){first_key_walked(self), 0};
    upcast_rows(self->q, block_rows(self, launch->q, launch->depth));
    transpose(self->q_lanes, self->q, self->queries.count, launch->depth);
    self->q_by_lane = pack_k_down(self->plan->bf16_pairs, self->q_lanes, self->q_lanes,
                                  launch->depth, self->queries.count);
    return true;
}

/* ---- Masks ---- */

static void add_mask_of_keys(const walk *self, amp_matrix mask)
{
    upcast_rows(self->mask, matrix_rows(mask, 0, 1));
    for (int64_t key = 0; key < self->keys.count; key++) {
        float *row = grid_at(self->scores, key, 0);
        vf added = vf_splat(self->mask.data[key]);
        for (int64_t lane = 0; lane < mask.rows; lane += VF_LANES)
            vf_store(row + lane, vf_add(vf_load(row + lane), added));
    }
}

static void add_whole_mask(const walk *self, amp_matrix mask)
{
    upcast_rows(self->mask, mask);
    transpose(self->mask_lanes, self->mask, mask.rows, mask.cols);
    for (int64_t key = 0; key < mask.cols; key++) {
        float *row = grid_at(self->scores, key, 0);
        const float *added = grid_at(self->mask_lanes, key, 0);
        for (int64_t lane = 0; lane < mask.rows; lane += VF_LANES)
            vf_store(row + lane, vf_add(vf_load(row + lane), vf_load(added + lane)));
    }
}

static void add_mask(const walk *self)
{
    amp_matrix mask = block_rows(self, self->launch->mask, self->launch->keys);
    mask = matrix_rows(mask, self->lanes.first, self->lanes.count);
    mask = matrix_cols(mask, self->keys.first, self->keys.count);
    if (mask.row_stride == 0)
        add_mask_of_keys(self, mask);
    else
        add_whole_mask(self, mask);
}

/* The first of the block's lanes that the causal mask lets see a key. It may lie outside. */
static int64_t first_lane_seeing(const walk *self, int64_t key)
{
    return key - self->launch->diagonal - self->queries.first;
}

static void hide_later_keys(const walk *self)
{
    static const float numbers[GRID_STEP] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    int64_t corner = first_lane_seeing(self, self->keys.first) - self->lanes.first;
    for (int64_t key = max_int(0, 1 - corner); key < self->keys.count; key++) {
        float *row = grid_at(self->scores, key, 0);
        int64_t hidden = min_int(corner + key, self->lanes.count);
        for (int64_t lane = 0; lane < hidden; lane += VF_LANES) {
            vmask is_hidden = vf_less(vf_load(numbers), vf_splat((float)(hidden - lane)));
            vf_store(row + lane, vf_select(is_hidden, vf_splat(-INFINITY), vf_load(row + lane)));
        }
    }
}

static void hide_earlier_keys(const walk *self)
{
    const int64_t *first_key = self->plan->first_key + self->queries.first + self->lanes.first;
    for (int64_t lane = 0; lane < self->lanes.count; lane += VF_LANES) {
        float hidden[VF_LANES] = {0}; /* how many of the tile's keys are, from each lane */
        int64_t most = 0;
        for (int64_t i = 0; i < min_int(VF_LANES, self->lanes.count - lane); i++) {
            int64_t count = min_int(first_key[lane + i] - self->keys.first, self->keys.count);
            hidden[i] = (float)count;
            most = max_int(most, count);
        }
        for (int64_t key = 0; key < most; key++) {
            float *scores = grid_at(self->scores, key, lane);
            vmask is_hidden = vf_less(vf_splat((float)key), vf_load(hidden));
            vf_store(scores, vf_select(is_hidden, vf_splat(-INFINITY), vf_load(scores)));
        }
    }
}

/* ---- Tiles ---- */

static bool place_tile(walk *self)
{
    const amp_attention_launch *launch = self->launch;
    int64_t first = self->keys.first + self->keys.count, end = keys_walked(launch, self->queries);
    if (first >= end)
        return false;
    /* Before this key, every tile needs every lane. */
    int64_t steps_from =
        launch->causal ? round_up(keys_seen(launch, self->queries.first + GRID_STEP), GRID_STEP)
                       : end;
    int64_t count = first < steps_from ? min_int(TILE_KEYS, steps_from - first) : GRID_STEP;
    int64_t lane =
        first < steps_from ? 0 : round_down_to_step(max_int(0, first_lane_seeing(self, first)));
    self->keys = (span){first, min_int(count, end - first)};
    self->lanes = (span){lane, self->queries.count - lane};
    return true;
}

bool next_tile(walk *self)
{
    const amp_attention_launch *launch = self->launch;
    if (!place_tile(self))
        return false;
    set_matmul(&self->ahead, self->scores, packed_from(self->k_by_key, self->keys.first, 0),
               packed_from(self->q_by_lane, self->lanes.first, 0),
               (extent){self->keys.count, self->lanes.count, launch->depth}, (float)launch->scale);
    if (launch->mask.buffer.handle)
        add_mask(self);
    if (launch->causal)
        hide_later_keys(self);
    if (self->plan->first_key)
        hide_earlier_keys(self);
    if (launch->dropout != 0)
        draw_dropout(self);
    return true;
}
