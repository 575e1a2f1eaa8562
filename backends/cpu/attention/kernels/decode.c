/* Forward for a few queries, which would leave most lanes of a tile idle. Here the lanes run along
 * head_dim or the keys. A block is some heads of a group, with a row for each of their queries, and
 * it streams the keys and then the values once, through a buffer that stays in the nearest cache.
 */
#include "cpu/attention/kernels/multiply.h"
#include "cpu/simd/attention_words.h"

#include <float.h>
#include <math.h>

enum { BLOCK_ROWS = 12, BUFFER_KEYS = 48 };
_Static_assert((int)DECODE_MAX_QUERIES <= (int)BLOCK_ROWS, "a block holds a head");

typedef struct decode {
    const attention_task *task;
    const amp_attention_launch *launch;
    int64_t first_head, rows, key_count;
    grid q, out; /* [rows, head_dim] */
    grid scores; /* [rows, keys] */
    grid mask;   /* [1, keys] */
    grid buffer; /* [BUFFER_KEYS, head_dim] */
    float row_max[BLOCK_ROWS], inverse_sum[BLOCK_ROWS];
} decode;

static int64_t heads_per_block(const amp_attention_launch *launch)
{
    return BLOCK_ROWS / launch->queries;
}

static int64_t count_blocks(const amp_attention_launch *launch)
{
    return ceil_div(launch->group, heads_per_block(launch));
}

static decode take(arena *scratch, const amp_attention_launch *launch)
{
    decode self = {.launch = launch, .key_count = keys_seen(launch, launch->queries)};
    self.q = take_grid(scratch, BLOCK_ROWS, launch->depth);
    self.out = take_grid(scratch, BLOCK_ROWS, launch->value_depth);
    self.scores = take_grid(scratch, BLOCK_ROWS + 1, launch->keys);
    self.mask = self.scores.data ? grid_from(self.scores, BLOCK_ROWS, 0) : self.scores;
    self.buffer = take_grid(scratch, BUFFER_KEYS, max_int(launch->depth, launch->value_depth));
    return self;
}

static int64_t scratch_bytes(const attention_plan *plan)
{
    arena counter = {0};
    take(&counter, &plan->launch);
    return counter.used;
}

/* The row of an operand that belongs to a row of the block. */
static amp_matrix row_of(const decode *self, amp_strided operand, int64_t row, int64_t cols)
{
    int64_t queries = self->launch->queries;
    return head_rows(self->task->plan, operand, self->first_head + row / queries,
                     (span){row % queries, 1}, cols);
}

/* Widens the next keys or values into the buffer, and returns how many. */
static int64_t fill_buffer(const decode *self, amp_matrix all, int64_t first)
{
    amp_matrix some = matrix_rows(all, first, BUFFER_KEYS);
    widen(self->buffer, some);
    /* The hardware fetches ahead only where the rows have no gaps between them. */
    if (all.col_stride == 1 && all.row_stride != all.cols && first + BUFFER_KEYS < all.rows)
        prefetch_rows(&(prefetcher){.rest = matrix_rows(all, first + BUFFER_KEYS, BUFFER_KEYS)},
                      BUFFER_KEYS);
    return some.rows;
}

/* A lane for each of the first rows of `keys`: its dot product with the query. */
static vf dot_rows(const float *query, grid keys, int64_t head_dim)
{
    vf sums[VF_LANES];
    UNROLLED
    for (int64_t key = 0; key < VF_LANES; key++)
        sums[key] = vf_splat(0);
    for (int64_t i = 0; i < head_dim; i += VF_LANES) {
        UNROLLED
        for (int64_t key = 0; key < VF_LANES; key++)
            sums[key] = vf_mul_add(vf_load(query + i), vf_load(grid_at(keys, key, i)), sums[key]);
    }
    vf_transpose(sums);
    UNROLLED
    for (int64_t i = 1; i < VF_LANES; i++)
        sums[0] = vf_add(sums[0], sums[i]);
    return sums[0];
}

static void score_keys(const decode *self)
{
    const amp_attention_launch *launch = self->launch;
    const int64_t head_dim = launch->depth;
    const vf scale = vf_splat((float)launch->scale);
    const grid q = self->q, buffer = self->buffer;
    for (int64_t row = 0; row < self->rows; row++)
        widen(grid_from(q, row, 0), row_of(self, launch->q, row, head_dim));
    amp_matrix k = kv_head_rows(self->task, launch->k, (span){0, self->key_count}, head_dim);
    for (int64_t first = 0; first < k.rows; first += BUFFER_KEYS) {
        int64_t keys = fill_buffer(self, k, first);
        for (int64_t row = 0; row < self->rows; row++) {
            float *scores = grid_at(self->scores, row, first);
            for (int64_t key = 0; key < keys; key += VF_LANES) {
                vf dots = dot_rows(grid_at(q, row, 0), grid_from(buffer, key, 0), head_dim);
                vf_store(scores + key, vf_mul(dots, scale));
            }
        }
    }
}

/* It also hides the padding of the last vector. */
static void mask_scores(const decode *self, int64_t row)
{
    const amp_attention_launch *launch = self->launch;
    float *scores = grid_at(self->scores, row, 0);
    int64_t seen = keys_seen(launch, row % launch->queries + 1);
    for (int64_t key = seen; key < round_up(self->key_count, VF_LANES); key++)
        scores[key] = -INFINITY;
    if (!launch->mask.buffer.handle)
        return;
    widen(self->mask, row_of(self, launch->mask, row, seen));
    for (int64_t key = 0; key < seen; key += VF_LANES)
        vf_store(scores + key, vf_add(vf_load(scores + key), vf_load(self->mask.data + key)));
}

/* The maximum passes over NaN, which the sum then carries into the result. */
static void weigh_scores(decode *self, int64_t row)
{
    float *scores = grid_at(self->scores, row, 0);
    const int64_t keys = self->key_count;
    vf largest = vf_splat(-FLT_MAX), sums = vf_splat(0);
    for (int64_t key = 0; key < keys; key += VF_LANES)
        largest = vf_max(vf_load(scores + key), largest);
    float row_max = vf_max_lanes(largest);
    for (int64_t key = 0; key < keys; key += VF_LANES) {
        vf weights = vf_exp_nonpositive(vf_sub(vf_load(scores + key), vf_splat(row_max)));
        vf_store(scores + key, weights);
        sums = vf_add(sums, weights);
    }
    float sum = vf_sum_lanes(sums);
    self->row_max[row] = row_max;
    self->inverse_sum[row] = sum == 0 ? 0 : 1 / sum;
}

static void sum_values(const decode *self)
{
    const amp_attention_launch *launch = self->launch;
    amp_matrix v =
        kv_head_rows(self->task, launch->v, (span){0, self->key_count}, launch->value_depth);
    packed weights = pack_k_across(false, self->scores, self->scores, self->rows, v.rows);
    clear_rows(self->out, self->rows);
    for (int64_t first = 0; first < v.rows; first += BUFFER_KEYS) {
        int64_t keys = fill_buffer(self, v, first);
        add_matmul(&(prefetcher){0}, self->out, packed_from(weights, 0, first),
                   pack_k_down(false, self->buffer, self->buffer, keys, v.cols),
                   (extent){self->rows, v.cols, keys}, NULL);
    }
}

static void store_results(const decode *self, int64_t row)
{
    const attention_plan *plan = self->task->plan;
    const amp_attention_launch *launch = self->launch;
    amp_matrix out = row_of(self, launch->out, row, launch->value_depth);
    store_row(&out, 0, grid_at(self->out, row, 0), self->inverse_sum[row]);
    if (!launch->row_max.handle)
        return;
    *statistic_at(plan, launch->row_max, self->first_head, row) = self->row_max[row];
    *statistic_at(plan, launch->inverse_sum, self->first_head, row) = self->inverse_sum[row];
}

static void run(const attention_task *task)
{
    const amp_attention_launch *launch = &task->plan->launch;
    decode self = take(&(arena){.base = task->scratch}, launch);
    self.task = task;
    for (int64_t block = task->slice; block < task->plan->blocks; block += task->plan->slices) {
        int64_t member = block * heads_per_block(launch);
        self.first_head = task->kv_head * launch->group + member;
        self.rows = min_int(heads_per_block(launch), launch->group - member) * launch->queries;
        score_keys(&self);
        for (int64_t row = 0; row < self.rows; row++) {
            mask_scores(&self, row);
            weigh_scores(&self, row);
        }
        sum_values(&self);
        for (int64_t row = 0; row < self.rows; row++)
            store_results(&self, row);
    }
}

const attention_pass SIMD_NAME(attention_decode) = {count_blocks, scratch_bytes, .run = run};
