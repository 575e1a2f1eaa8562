#include "cpu/matmul/fast/guard.h"

#include "formats/half.h"

#include <string.h>

/* Shares of the lines. A refused line costs about four times what it would have. */
#define WORTH_BALANCING (1.0 / 16)
#define WORTH_GIVING_UP (1.0 / 4)

enum { MAX_BALANCE_EXPONENT = 40 }; /* too little to flush a line in range to zero */

struct guard_scratch {
    quantize_scratch quantize;
    depth_profile a_profile, b_profile, flat_profile;
    float a_balance[BLOCK_DEPTH], b_balance[BLOCK_DEPTH];
};

static guarded_operand operand_take(arena *scratch, int64_t lines, int64_t tile)
{
    guarded_operand operand = {0};
    operand.block.reports = ARENA_TAKE(scratch, line_report, lines);
    operand.refused = ARENA_TAKE(scratch, bool, lines);
    operand.steps = ARENA_TAKE(scratch, float, round_up(lines, tile));
    operand.accounts = ARENA_TAKE(scratch, line_account, lines);
    if (scratch->base) {
        memset(operand.steps, 0, round_up(lines, tile) * sizeof *operand.steps);
        memset(operand.accounts, 0, lines * sizeof *operand.accounts);
    }
    return operand;
}

accuracy_guard guard_take(arena *scratch, int64_t rows, int64_t cols)
{
    accuracy_guard guard = {0};
    guard.a = operand_take(scratch, rows, TILE_ROWS);
    guard.b = operand_take(scratch, cols, TILE_COLS);
    guard.b.block.in_panels = true;
    return guard;
}

void guard_take_for_blocks(accuracy_guard *guard, arena *scratch, int64_t rows, int64_t cols)
{
    guard->scratch = ARENA_TAKE(scratch, guard_scratch, 1);
    guard->a.block.codes = ARENA_TAKE(scratch, int16_t, round_up(rows, TILE_ROWS) * CODE_STRIDE);
    guard->b.block.codes = ARENA_TAKE(scratch, int16_t, round_up(cols, TILE_COLS) * BLOCK_DEPTH);
}

/* Marks the refused lines. Returns the share of lines that were inaccurate. */
static double judge_lines(guarded_operand *operand, const operand_summary *other)
{
    int64_t lines = operand->block.lines.rows, inaccurate = 0;
    operand->refused_count = 0;
    for (int64_t i = 0; i < lines; i++) {
        verdict outcome = judge_line(&operand->block.reports[i], &operand->accounts[i], other);
        operand->refused[i] = outcome != ACCEPTED;
        operand->refused_count += outcome != ACCEPTED;
        inaccurate += outcome == INACCURATE;
    }
    return (double)inaccurate / (double)lines;
}

static void make_flat(depth_profile *profile)
{
    for (int64_t k = 0; k < BLOCK_DEPTH; k++) {
        profile->squares[k] = 1;
        profile->residual_squares[k] = 0;
    }
}

/* Turns reports made against the flat profile into the worst they could be against `other`. */
static void assume_worst(const quantized_block *block, const operand_summary *other)
{
    for (line_report *line = block->reports; line < block->reports + block->lines.rows; line++) {
        line->error = line->error * other->max_square + line->size * other->max_residual_square;
        line->size *= other->min_square;
    }
}

static bool refused_in_range(const guarded_operand *operand)
{
    for (int64_t i = 0; i < operand->block.lines.rows; i++)
        if (operand->refused[i] && operand->block.reports[i].in_range)
            return true;
    return false;
}

/* Each operand is judged by the other's profile, so the smaller goes first without it. Bounds
 * usually clear it; if not, it is measured again. Returns the shares of inaccurate lines, added. */
static double quantize_and_judge(accuracy_guard *guard)
{
    guard_scratch *scratch = guard->scratch;
    bool a_first = guard->a.block.lines.rows <= guard->b.block.lines.rows;
    guarded_operand *first = a_first ? &guard->a : &guard->b;
    guarded_operand *second = a_first ? &guard->b : &guard->a;
    make_flat(&scratch->flat_profile);
    quantize_block(&first->block, &scratch->flat_profile, &scratch->quantize);
    quantize_block(&second->block, first->block.profile, &scratch->quantize);

    first->summary = judge_summarize(&first->block, first->accounts, guard->depth_done);
    second->summary = judge_summarize(&second->block, second->accounts, guard->depth_done);
    assume_worst(&first->block, &second->summary);
    double inaccurate = judge_lines(first, &second->summary);
    if (refused_in_range(first)) {
        quantize_block(&first->block, second->block.profile, &scratch->quantize);
        inaccurate = judge_lines(first, &second->summary);
    }
    return inaccurate + judge_lines(second, &first->summary);
}

/* Roughly log2(b / a): a float's bits, over 2^23, are nearly its logarithm. */
static int32_t log_ratio(float a, float b)
{
    return ((int32_t)float_bits(b) - (int32_t)float_bits(a)) / (1 << 23);
}

/* Evens out the ratio of the operands' norms over the depth, leaving their products as they are.
 * The typical ratio is kept, so that a line's account has the same units in every block. */
static void balance(accuracy_guard *guard)
{
    guard_scratch *scratch = guard->scratch;
    const float *a = scratch->a_profile.squares, *b = scratch->b_profile.squares;
    int64_t total = 0, count = 0;
    for (int64_t k = 0; k < BLOCK_DEPTH; k++) {
        bool live = a[k] > 0 && b[k] > 0;
        total += live ? log_ratio(a[k], b[k]) : 0;
        count += live;
    }
    int64_t typical = total / max_int(count, 1);
    for (int64_t k = 0; k < BLOCK_DEPTH; k++) {
        int64_t excess = log_ratio(a[k], b[k]) - typical;
        int64_t exponent = (excess + (excess < 0 ? -2 : 2)) / 4; /* the root of a ratio of norms */
        exponent = max_int(-MAX_BALANCE_EXPONENT, min_int(exponent, MAX_BALANCE_EXPONENT));
        scratch->a_balance[k] = float_from_bits((uint32_t)(127 + exponent) << 23);
        scratch->b_balance[k] = 1 / scratch->a_balance[k];
    }
    guard->a.block.balance = scratch->a_balance;
    guard->b.block.balance = scratch->b_balance;
}

static double refused_share(const accuracy_guard *guard)
{
    return (double)guard->a.refused_count / (double)guard->a.block.lines.rows +
           (double)guard->b.refused_count / (double)guard->b.block.lines.rows;
}

/* Balancing cures outlier channels, but spreads the trouble of a few lone spikes to every line. */
static void try_balanced(accuracy_guard *guard)
{
    double unbalanced = refused_share(guard);
    balance(guard);
    quantize_and_judge(guard);
    if (unbalanced <= WORTH_GIVING_UP && refused_share(guard) > unbalanced) {
        guard->a.block.balance = guard->b.block.balance = NULL;
        quantize_and_judge(guard);
    }
}

static void begin_block(quantized_block *block, amp_matrix lines, depth_profile *profile)
{
    block->lines = lines;
    block->balance = NULL;
    block->profile = profile;
}

static void end_block(const guarded_operand *operand, const operand_summary *other, bool usable)
{
    for (int64_t i = 0; i < operand->block.lines.rows; i++) {
        const line_report *line = &operand->block.reports[i];
        bool quantized = usable && !operand->refused[i];
        operand->steps[i] = quantized ? (float)line->step : 0;
        judge_settle(&operand->accounts[i], line, other, quantized);
    }
}

bool guard_block(accuracy_guard *guard, const amp_matrix *a, const amp_matrix *b)
{
    begin_block(&guard->a.block, *a, &guard->scratch->a_profile);
    begin_block(&guard->b.block, matrix_transposed(*b), &guard->scratch->b_profile);
    if (quantize_and_judge(guard) > WORTH_BALANCING)
        try_balanced(guard);
    bool usable = refused_share(guard) <= WORTH_GIVING_UP;
    end_block(&guard->a, &guard->b.summary, usable);
    end_block(&guard->b, &guard->a.summary, usable);
    guard->depth_done += a->cols;
    return usable;
}
