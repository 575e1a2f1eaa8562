#include "cpu/matmul/fast/guard.h"

#include "formats/half.h"

#include <string.h>

/* Shares of the lines. A refused line costs about four times what it would have. */
#define WORTH_BALANCING (1.0 / 32)
#define WORTH_GIVING_UP (1.0 / 4)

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

/* Gives the operands about the same norm at each depth, leaving their products as they are. */
static void balance(accuracy_guard *guard)
{
    guard_scratch *scratch = guard->scratch;
    for (int64_t k = 0; k < BLOCK_DEPTH; k++) {
        /* A float's bits, over 2^23, are nearly its logarithm. */
        double log_ratio = ((double)float_bits(scratch->b_profile.squares[k]) -
                            (double)float_bits(scratch->a_profile.squares[k])) *
                           0x1p-23;
        uint32_t exponent = (uint32_t)(127.5 + log_ratio / 4);
        scratch->a_balance[k] = float_from_bits(exponent << 23);
        scratch->b_balance[k] = 1 / scratch->a_balance[k];
    }
    guard->a.block.balance = scratch->a_balance;
    guard->b.block.balance = scratch->b_balance;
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

static double refused_share(const guarded_operand *operand)
{
    return (double)operand->refused_count / (double)operand->block.lines.rows;
}

bool guard_block(accuracy_guard *guard, const amp_matrix *a, const amp_matrix *b)
{
    begin_block(&guard->a.block, *a, &guard->scratch->a_profile);
    begin_block(&guard->b.block, matrix_transposed(*b), &guard->scratch->b_profile);
    if (quantize_and_judge(guard) > WORTH_BALANCING) {
        balance(guard);
        quantize_and_judge(guard);
    }
    bool usable = refused_share(&guard->a) + refused_share(&guard->b) <= WORTH_GIVING_UP;
    end_block(&guard->a, &guard->b.summary, usable);
    end_block(&guard->b, &guard->a.summary, usable);
    guard->depth_done += a->cols;
    return usable;
}
