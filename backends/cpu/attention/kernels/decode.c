/* Forward for a few queries, which would leave most lanes of a tile idle. Here the lanes run along
 * head_dim or the keys. A block is some heads of a group, with a row for each of their queries, and
 * it streams the keys and then the values once, through a buffer that stays in the nearest cache.
 */
#include "cpu/attention/kernels/prefetch.h"
#include "cpu/simd/attention_ops.h"

#include <float.h>
#include <math.h>

enum {
    BLOCK_ROWS = 12,
    CHUNK_KEYS = 48,
    DIRECT_ROWS = 2,                       /* this few rows each upcast a 16-bit chunk directly */
    VALUE_VECTORS = VF_LANES == 16 ? 4 : 8 /* independent sums, to hide their latency */
};
_Static_assert((int)DECODE_MAX_QUERIES <= (int)BLOCK_ROWS, "a block holds a head");

typedef struct decode {
    const attention_task *task;
    const amp_attention_launch *launch;
    int64_t first_head, rows, key_count;
    grid q, out; /* [rows, head_dim] */
    grid scores; /* [rows, keys] */
    grid mask;   /* [1, keys] */
    grid buffer; /* [CHUNK_KEYS, head_dim] */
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
    self.buffer = take_grid(scratch, CHUNK_KEYS, max_int(launch->depth, launch->value_depth));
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

/* The next keys or values, as dense rows of whole vectors. They are read in place if they can be,
 * so that waiting for memory overlaps the arithmetic. */
static amp_matrix next_chunk(const decode *self, amp_matrix all, int64_t first)
{
    amp_matrix chunk = matrix_rows(all, first, CHUNK_KEYS);
    /* The hardware prefetches only where the rows have no gaps between them. */
    if (all.col_stride == 1 && all.row_stride != all.cols && first + CHUNK_KEYS < all.rows)
        prefetch_rows(&(prefetcher){.rest = matrix_rows(all, first + CHUNK_KEYS, CHUNK_KEYS)},
                      CHUNK_KEYS);
    if (chunk.col_stride == 1 && chunk.cols % VF_LANES == 0 && chunk.rows % VF_LANES == 0 &&
        (chunk.dtype == AMP_FLOAT32 || self->rows <= DIRECT_ROWS))
        return chunk;
    upcast_rows(self->buffer, chunk);
    return (amp_matrix){
        self->buffer.data, AMP_FLOAT32, chunk.rows, chunk.cols, .row_stride = self->buffer.stride,
        .col_stride = 1};
}

/* `dtype` is the chunk's, as a constant, so that each type gets loops of its own. */
static ALWAYS_INLINE vf load_vector(amp_dtype dtype, const amp_matrix *chunk, int64_t key,
                                    int64_t col)
{
    int64_t index = key * chunk->row_stride + col;
    if (dtype == AMP_FLOAT32)
        return vf_load((const float *)chunk->data + index);
    const uint16_t *codes = (const uint16_t *)chunk->data + index;
    return dtype == AMP_BFLOAT16 ? vf_load_bf16(codes) : vf_load_f16(codes);
}

#define CALL_FOR_DTYPE(dtype, function, ...)                                                       \
    ((dtype) == AMP_FLOAT32    ? function(AMP_FLOAT32, __VA_ARGS__)                                \
     : (dtype) == AMP_BFLOAT16 ? function(AMP_BFLOAT16, __VA_ARGS__)                               \
                               : function(AMP_FLOAT16, __VA_ARGS__))

/* ---- Scores ---- */

/* A lane for each key from `first`: its dot product with the query. */
static ALWAYS_INLINE vf dot_keys(amp_dtype dtype, const float *query, amp_matrix k, int64_t first)
{
    vf sums[VF_LANES] = {0};
    for (int64_t col = 0; col < k.cols; col += VF_LANES) {
        UNROLLED
        for (int64_t key = 0; key < VF_LANES; key++)
            sums[key] = vf_mul_add(vf_load(query + col), load_vector(dtype, &k, first + key, col),
                                   sums[key]);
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
    const vf scale = vf_splat((float)launch->scale);
    for (int64_t row = 0; row < self->rows; row++)
        upcast_rows(grid_from(self->q, row, 0), row_of(self, launch->q, row, launch->depth));
    amp_matrix all = kv_head_rows(self->task, launch->k, (span){0, self->key_count}, launch->depth);
    for (int64_t first = 0; first < all.rows; first += CHUNK_KEYS) {
        const amp_matrix k = next_chunk(self, all, first);
        for (int64_t row = 0; row < self->rows; row++) {
            for (int64_t key = 0; key < k.rows; key += VF_LANES) {
                vf dots = CALL_FOR_DTYPE(k.dtype, dot_keys, grid_at(self->q, row, 0), k, key);
                vf_store(grid_at(self->scores, row, first + key), vf_mul(dots, scale));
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
    upcast_rows(self->mask, row_of(self, launch->mask, row, seen));
    for (int64_t key = 0; key < seen; key += VF_LANES)
        vf_store(scores + key, vf_add(vf_load(scores + key), vf_load(self->mask.data + key)));
}

/* The maximum ignores NaN, which the sum then carries into the result. */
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

/* ---- Values ---- */

/* out += weights v, for a constant number of vectors from `col`. */
static ALWAYS_INLINE void add_vectors(amp_dtype dtype, float *out, const float *weights,
                                      amp_matrix v, int64_t col, int vectors)
{
    vf sums[VALUE_VECTORS] = {0};
    for (int64_t key = 0; key < v.rows; key++) {
        UNROLLED
        for (int i = 0; i < vectors; i++)
            sums[i] = vf_mul_add(vf_splat(weights[key]),
                                 load_vector(dtype, &v, key, col + i * VF_LANES), sums[i]);
    }
    UNROLLED
    for (int i = 0; i < vectors; i++, col += VF_LANES)
        vf_store(out + col, vf_add(vf_load(out + col), sums[i]));
}

static ALWAYS_INLINE void add_values(amp_dtype dtype, float *out, const float *weights,
                                     amp_matrix v)
{
    int64_t col = 0;
    for (; col + VALUE_VECTORS * VF_LANES <= v.cols; col += VALUE_VECTORS * VF_LANES)
        add_vectors(dtype, out, weights, v, col, VALUE_VECTORS);
    for (; col < v.cols; col += VF_LANES)
        add_vectors(dtype, out, weights, v, col, 1);
}

static void sum_values(const decode *self)
{
    const amp_attention_launch *launch = self->launch;
    amp_matrix all =
        kv_head_rows(self->task, launch->v, (span){0, self->key_count}, launch->value_depth);
    clear_rows(self->out, self->rows);
    for (int64_t first = 0; first < all.rows; first += CHUNK_KEYS) {
        const amp_matrix v = next_chunk(self, all, first);
        for (int64_t row = 0; row < self->rows; row++)
            CALL_FOR_DTYPE(v.dtype, add_values, grid_at(self->out, row, 0),
                           grid_at(self->scores, row, first), v);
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
