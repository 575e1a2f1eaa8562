/* The walk over the scores that forward and backward share.
 *
 * A task takes one block of queries at a time, and computes their scores a *tile* at a time. A tile
 * is transposed, with a row for each key and a lane for each query, so a query's maximum and sum
 * need no work across lanes. Along a causal mask's diagonal, tiles shrink to GRID_STEP keys and to
 * the queries that see one of them. Keys that lie before a whole block's windows are skipped. */
#ifndef AMPKIT_CPU_ATTENTION_SCORES_H
#define AMPKIT_CPU_ATTENTION_SCORES_H

#include "cpu/attention/kernels/multiply.h"

#define count_query_blocks SIMD_NAME(attention_count_query_blocks)
#define walk_take SIMD_NAME(attention_walk_take)
#define walk_begin SIMD_NAME(attention_walk_begin)
#define next_block SIMD_NAME(attention_next_block)
#define next_tile SIMD_NAME(attention_next_tile)
#define draw_dropout SIMD_NAME(attention_draw_dropout)

enum { BLOCK_QUERIES = 64, TILE_KEYS = 96 };
_Static_assert(BLOCK_QUERIES % GRID_STEP == 0 && TILE_KEYS % GRID_STEP == 0, "whole steps");

typedef struct walk {
    const attention_plan *plan;
    const amp_attention_launch *launch;
    prefetcher ahead;

    int64_t key_count; /* those that any of the task's queries sees */
    grid k, v;         /* [key_count, head_dim] */
    packed k_by_key;   /* as `a` of the scores */
    grid k_room;

    int64_t next_in_slice, first_head, head;
    span queries;
    grid q, q_lanes; /* [queries, head_dim], and its transpose */
    packed q_by_lane;

    span keys, lanes; /* the tile; lanes count from the block's first query */
    grid scores;      /* [keys, lanes], from its corner */
    grid dropout;     /* the same: what each weight is multiplied by */
    grid mask, mask_lanes;
} walk;

int64_t count_query_blocks(const amp_attention_launch *launch);

/* Lays out scratch memory. */
walk walk_take(arena *scratch, const attention_plan *plan);

/* Upcasts the task's keys and values. */
void walk_begin(walk *self, const attention_task *task);

/* Moves to the task's next block, and upcasts its queries. False at the end. */
bool next_block(walk *self);

/* Moves to the block's next tile, and sets its masked scores and its dropout. False at the end. */
bool next_tile(walk *self);

void draw_dropout(const walk *self);

/* The current block's rows of an operand. */
static inline amp_matrix block_rows(const walk *self, amp_strided operand, int64_t cols)
{
    return head_rows(self->plan, operand, self->head, self->queries, cols);
}

static inline float *block_statistic(const walk *self, amp_buffer array)
{
    return statistic_at(self->plan, array, self->head, self->queries.first);
}

#endif
