#include "distributed/samples.h"

#include "base/memory.h"
#include "distributed/consistency.h"

#include <ampkit/ops.h>

#include <float.h>
#include <math.h>
#include <string.h>

/* ---- What a node with one element for its result divides by; NaN if it is no mean ---- */

/* It has a mean's form, and so takes a place in the list on every rank, but gives no count. */
enum { UNKNOWN = -1 };

static double elements(const node *mean)
{
    return mean->edges[0].shape.ndim > 0 ? (double)shape_numel(&mean->edges[0].shape) : NAN;
}

static double elements_if_mean(const node *loss)
{
    return *(const amp_reduction *)loss->attributes == AMP_REDUCTION_MEAN ? elements(loss) : NAN;
}

/* NULL if a checkpoint has dropped it. */
static amp_tensor *saved_input(const node *step, int32_t input)
{
    return input < step->saved_count ? step->slots[input].saved.value : NULL;
}

/* The labels are the last input, and the attributes start with the options. */
static double labels_kept(const node *loss)
{
    const amp_loss_options *options = loss->attributes;
    amp_tensor *labels = saved_input(loss, loss->input_count - 1);
    if (options->reduction != AMP_REDUCTION_MEAN)
        return NAN;
    if (!labels)
        return (double)shape_numel(&loss->edges[loss->input_count - 1].shape);
    return amp_item(amp_sum(amp_ne(labels, amp_scalar_int(options->ignore_index))));
}

static bool is_op(const node *step, const char *name)
{
    return step && strcmp(step->name, name) == 0;
}

/* The value of an input that is one number with no gradient; else NaN. */
static double constant_input(const node *step, int32_t input)
{
    amp_tensor *value = saved_input(step, input);
    bool is_constant = value && tensor_numel(value) == 1 && !edge_wants_grad(&step->edges[input]);
    return is_constant ? amp_item(value) : NAN;
}

static bool is_summed_loss(const node *step)
{
    if (is_op(step, "cross_entropy") || is_op(step, "linear_cross_entropy"))
        return ((const amp_loss_options *)step->attributes)->reduction == AMP_REDUCTION_SUM;
    return (is_op(step, "mse_loss") || is_op(step, "binary_cross_entropy") ||
            is_op(step, "binary_cross_entropy_with_logits")) &&
           *(const amp_reduction *)step->attributes == AMP_REDUCTION_SUM;
}

/* The sum that a number is, or is first of all made of, as in -0.5 * (a.sum() + b); or NULL. */
static const node *total_behind(const node *step)
{
    while (is_op(step, "neg") || is_op(step, "to") || is_op(step, "add") || is_op(step, "sub") ||
           is_op(step, "mul")) {
        int32_t input = step->input_count > 1 && !edge_wants_grad(&step->edges[0]);
        step = step->edges[input].producer;
    }
    return is_op(step, "sum") || is_summed_loss(step) ? step : NULL;
}

/* A sum over a count, as in a masked or a weighted mean. */
static double divisor_of_total(const node *quotient)
{
    if (!total_behind(quotient->edges[0].producer) || edge_wants_grad(&quotient->edges[1]))
        return NAN;
    double count = constant_input(quotient, 1);
    return count >= 0 && isfinite(count) ? count : UNKNOWN;
}

/* A sum times 1 / n. A factor may as well be a weight, so n must be a size of what was summed. */
static double reciprocal_of_factor(const node *product)
{
    int32_t factor = edge_wants_grad(&product->edges[0]);
    const node *total = total_behind(product->edges[1 - factor].producer);
    if (!total || edge_wants_grad(&product->edges[factor]))
        return NAN;
    const tensor_shape *summed = &total->edges[0].shape;
    double count = 1 / fabs(constant_input(product, factor)), leading = 1;
    for (int32_t d = 0; d < summed->ndim; d++) {
        leading *= (double)summed->dims[d];
        if (fabs(count - leading) <= leading * FLT_EPSILON)
            return leading;
    }
    return UNKNOWN;
}

/* A sum of terms that were divided first: x.mean(0).sum(), or (x / n).sum(). */
static double divisor_of_terms(const node *sum)
{
    const node *terms = sum->edges[0].producer;
    if (is_op(terms, "mean"))
        return elements(terms) / (double)shape_numel(&sum->edges[0].shape);
    if (!is_op(terms, "div") || terms->edges[1].shape.ndim > 0 || edge_wants_grad(&terms->edges[1]))
        return NAN;
    double count = constant_input(terms, 1);
    return count >= 0 && count == floor(count) ? count : UNKNOWN;
}

static const struct mean_rule {
    const char *op;
    double (*divisor)(const node *step);
    bool may_hold_more; /* its inputs are single numbers, which may be made of means too */
} means[] = {
    {"mean", elements, false},
    {"mse_loss", elements_if_mean, false},
    {"binary_cross_entropy", elements_if_mean, false},
    {"binary_cross_entropy_with_logits", elements_if_mean, false},
    {"cross_entropy", labels_kept, false},
    {"linear_cross_entropy", labels_kept, false},
    {"sum", divisor_of_terms, false},
    {"div", divisor_of_total, true},
    {"mul", reciprocal_of_factor, true},
};

static const struct mean_rule *rule_for(const node *step)
{
    for (int32_t i = 0; i < COUNT_OF(means); i++)
        if (is_op(step, means[i].op))
            return &means[i];
    return NULL;
}

/* ---- One rank ---- */

static void follow_if_single(pointer_map *reached, const edge *link)
{
    if (link->producer && shape_numel(&link->shape) == 1 &&
        pointer_map_find(reached, link->producer) < 0)
        pointer_map_add(reached, link->producer, 0);
}

/* Past the limit it keeps the first and the last ones, since a penalty for each parameter comes
 * before the batch's mean or after it. */
static void append(double *divisors, int32_t *count, double divisor)
{
    if (*count == MAX_MEANS)
        memmove(&divisors[MAX_MEANS / 2], &divisors[MAX_MEANS / 2 + 1],
                (size_t)(--*count - MAX_MEANS / 2) * sizeof *divisors);
    divisors[(*count)++] = divisor == UNKNOWN ? NAN : divisor;
}

/* The loss's means are those that lead to it through single numbers alone. */
void samples_add_loss(sample_counts *self, const backward_plan *plan)
{
    pointer_map reached = {0};
    double divisors[MAX_MEANS];
    int32_t found = 0;
    follow_if_single(&reached, plan->root);
    for (int64_t i = 0; i < plan->node_count; i++) {
        const node *step = plan->order[i];
        if (pointer_map_find(&reached, step) < 0)
            continue;
        const struct mean_rule *rule = rule_for(step);
        double divisor = rule ? rule->divisor(step) : NAN;
        if (!isnan(divisor))
            append(divisors, &found, divisor);
        bool goes_on = !rule || isnan(divisor) || rule->may_hold_more;
        for (int32_t input = 0; goes_on && input < step->input_count; input++)
            follow_if_single(&reached, &step->edges[input]);
    }
    pointer_map_clear(&reached);
    for (int32_t i = 0; i < MAX_MEANS; i++)
        self->divisors[i] += i < found ? divisors[i] : NAN;
}

void samples_reset(sample_counts *self, double divisor)
{
    for (int32_t i = 0; i < MAX_MEANS; i++)
        self->divisors[i] = divisor;
}

/* ---- All ranks ---- */

enum { NO_MEAN = -1 };

static double count_of(const sample_counts *rank, int32_t mean)
{
    if (rank->given != SAMPLES_NOT_GIVEN)
        return (double)rank->given;
    return mean == NO_MEAN ? 1 : rank->divisors[mean];
}

/* Whether all ranks have that mean, and not all divide by the same. A penalty on the weights is
 * the same on all, so the shares do not matter to it. */
static bool is_uneven(const rank_report *reports, int32_t ranks, int32_t mean)
{
    bool differs = false;
    for (int32_t rank = 0; rank < ranks; rank++) {
        double count = count_of(&reports[rank].samples, mean);
        if (isnan(count) || reports[rank].samples.given > 0)
            return false;
        differs = differs || count != count_of(&reports[0].samples, mean);
    }
    return differs;
}

amp_status samples_weigh(const char *call, const rank_report *reports, int32_t ranks,
                         double *shares)
{
    int32_t mean = MAX_MEANS - 1; /* they were found from the last computed to the first */
    while (mean != NO_MEAN && !is_uneven(reports, ranks, mean))
        mean--;
    double total = 0;
    for (int32_t rank = 0; rank < ranks; rank++)
        total += count_of(&reports[rank].samples, mean);
    if (total == 0)
        return FAIL(AMP_ERR_STATE, "%s: no rank has any samples", call);
    for (int32_t rank = 0; rank < ranks; rank++)
        shares[rank] = count_of(&reports[rank].samples, mean) / total;
    return AMP_OK;
}
