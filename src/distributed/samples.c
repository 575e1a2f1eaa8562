#include "distributed/samples.h"

#include "base/memory.h"
#include "distributed/roll_call.h"

#include <ampkit/ops.h>

#include <math.h>
#include <string.h>

/* ---- What a node with one element for its result divides by; NaN if it is no mean ---- */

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

/* A sum over a count, as in a masked or a weighted mean. */
static double divisor_of_sum(const node *quotient)
{
    const node *dividend = quotient->edges[0].producer;
    amp_tensor *divisor = saved_input(quotient, 1);
    if (!dividend || strcmp(dividend->name, "sum") != 0 || !divisor ||
        edge_wants_grad(&quotient->edges[1]))
        return NAN;
    double count = amp_item(divisor);
    return count >= 0 && isfinite(count) ? count : NAN;
}

static const struct {
    const char *op;
    double (*divisor)(const node *step);
} means[] = {
    {"mean", elements},
    {"mse_loss", elements_if_mean},
    {"binary_cross_entropy", elements_if_mean},
    {"binary_cross_entropy_with_logits", elements_if_mean},
    {"cross_entropy", labels_kept},
    {"linear_cross_entropy", labels_kept},
    {"div", divisor_of_sum},
};

static double divisor_of(const node *step)
{
    for (int32_t i = 0; i < COUNT_OF(means); i++)
        if (strcmp(step->name, means[i].op) == 0)
            return means[i].divisor(step);
    return NAN;
}

/* ---- One rank ---- */

static void follow_if_single(pointer_map *reached, const edge *link)
{
    if (link->producer && shape_numel(&link->shape) == 1 &&
        pointer_map_find(reached, link->producer) < 0)
        pointer_map_add(reached, link->producer, 0);
}

/* The loss's means are those that lead to it through single numbers alone. */
void samples_add_loss(sample_counts *self, const backward_plan *plan)
{
    pointer_map reached = {0};
    int32_t found = 0;
    follow_if_single(&reached, plan->root);
    for (int64_t i = 0; i < plan->node_count && found < MAX_MEANS; i++) {
        const node *step = plan->order[i];
        if (pointer_map_find(&reached, step) < 0)
            continue;
        double divisor = divisor_of(step);
        if (!isnan(divisor))
            self->divisors[found++] += divisor;
        for (int32_t input = 0; isnan(divisor) && input < step->input_count; input++)
            follow_if_single(&reached, &step->edges[input]);
    }
    pointer_map_clear(&reached);
    while (found < MAX_MEANS)
        self->divisors[found++] = NAN;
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
static bool is_uneven(const roll_answer *answers, int32_t ranks, int32_t mean)
{
    bool differs = false;
    for (int32_t rank = 0; rank < ranks; rank++) {
        double count = count_of(&answers[rank].samples, mean);
        if (isnan(count) || answers[rank].samples.given > 0)
            return false;
        differs = differs || count != count_of(&answers[0].samples, mean);
    }
    return differs;
}

amp_status samples_weigh(const char *call, const roll_answer *answers, int32_t ranks,
                         double *shares)
{
    int32_t mean = MAX_MEANS - 1; /* they were found from the last computed to the first */
    while (mean != NO_MEAN && !is_uneven(answers, ranks, mean))
        mean--;
    double total = 0;
    for (int32_t rank = 0; rank < ranks; rank++)
        total += count_of(&answers[rank].samples, mean);
    if (total == 0)
        return FAIL(AMP_ERR_STATE, "%s: no rank has any samples", call);
    for (int32_t rank = 0; rank < ranks; rank++)
        shares[rank] = count_of(&answers[rank].samples, mean) / total;
    return AMP_OK;
}
