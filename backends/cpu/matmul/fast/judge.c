#include "cpu/matmul/fast/judge.h"

#include <float.h>
#include <math.h>

#define CONTRACT 1e-3
/* Squares below 2^-126 vanish from the measurements, and a line's squared codes add up to at
 * most 2^31. */
#define UNDERFLOW_ERROR (0x1p-120 * 0x1p31)

static double square(double value)
{
    return value * value;
}

static void add_means(mean_squares *means, double sum, double residual_sum, double per_depth)
{
    means->values += square(sum * per_depth);
    means->residuals += square(residual_sum * per_depth);
}

/* The test estimates the expected error, so it leaves a margin for chance: a factor of 2, and up
 * to 5 where few of the other operand's lines carry its weight, and little averages out. */
static double tolerance_against(const quantized_block *block, const line_account *accounts)
{
    double weights = 0, squared_weights = 0;
    for (int64_t i = 0; i < block->lines.rows; i++) {
        double weight = accounts[i].weight + square(block->reports[i].step);
        weights += weight;
        squared_weights += square(weight);
    }
    double effective_lines = weights > 0 ? square(weights) / squared_weights : 1;
    return square(CONTRACT / fmax(2, 1 + 4 / sqrt(effective_lines)));
}

static void bound_profile(operand_summary *summary, const depth_profile *profile, int64_t depth)
{
    vf low = vf_splat(FLT_MAX), high = vf_splat(0), high_residual = vf_splat(0);
    for (int64_t start = 0; start < depth; start += VF_LANES) {
        int64_t k = max_int(0, min_int(start, depth - VF_LANES)); /* not into the padding */
        low = vf_min(low, vf_load(profile->squares + k));
        high = vf_max(high, vf_load(profile->squares + k));
        high_residual = vf_max(high_residual, vf_load(profile->residual_squares + k));
    }
    summary->min_square = -vf_max_lanes(vf_sub(vf_splat(0), low));
    summary->max_square = vf_max_lanes(high);
    summary->max_residual_square = vf_max_lanes(high_residual);
}

operand_summary judge_summarize(const quantized_block *block, const line_account *accounts,
                                int64_t depth_done)
{
    int64_t depth = block->lines.cols;
    operand_summary summary = {.tolerance = tolerance_against(block, accounts)};
    bound_profile(&summary, block->profile, depth);
    for (int64_t i = 0; i < block->lines.rows; i++) {
        const line_report *line = &block->reports[i];
        add_means(&summary.in_block, line->sum, line->residual_sum, 1 / (double)depth);
        add_means(&summary.so_far, accounts[i].sum + line->sum,
                  accounts[i].residual_sum + line->residual_sum, 1 / (double)(depth_done + depth));
    }
    /* An operand of zeros gives zeros. Any other line in range has a square that shows. */
    if (summary.max_square > 0)
        summary.underflow_error = UNDERFLOW_ERROR * (1 + summary.max_square);
    return summary;
}

/* The squared error that comes from residuals leaning one way, and so does not average out. */
static double bias_error(double sum, double residual_sum, mean_squares other)
{
    return square(residual_sum) * other.values + square(sum) * other.residuals;
}

static double block_error(const line_report *line, const operand_summary *other)
{
    return line->error + bias_error(line->sum, line->residual_sum, other->in_block);
}

verdict judge_line(const line_report *line, const line_account *account,
                   const operand_summary *other)
{
    if (line->step == 0)
        return line->in_range ? ACCEPTED : UNMEASURABLE;
    double allowance = account->allowance + other->tolerance * line->size;
    double spent = account->spent + block_error(line, other);
    /* Biases that each block can afford may still add up over many of them. */
    double drift = bias_error(account->sum + line->sum, account->residual_sum + line->residual_sum,
                              other->so_far);
    if (spent > allowance || drift > allowance)
        return INACCURATE;
    return spent + other->underflow_error * square(line->step) <= allowance ? ACCEPTED
                                                                            : UNMEASURABLE;
}

void judge_settle(line_account *account, const line_report *line, const operand_summary *other,
                  bool quantized)
{
    account->sum += line->sum;
    account->weight += square(line->step);
    account->allowance += other->tolerance * line->size;
    if (quantized) {
        account->residual_sum += line->residual_sum;
        account->spent += block_error(line, other);
    }
}
