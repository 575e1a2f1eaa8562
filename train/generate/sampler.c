/* Temperature, then top-k, then top-p, as in transformers. A radix select finds each cut, so that
 * nothing is sorted. */
#include "generate/sampler.h"

#include "base/support.h"

#include <ampkit/ampkit.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

typedef struct candidate {
    uint32_t key; /* in the order of the logits */
    int32_t token;
    double weight;
} candidate;

amp_status sampler_init(sampler *self, const amp_generate_options *options, int64_t vocabulary)
{
    *self =
        (sampler){options->temperature, options->top_p, options->top_k, .vocabulary = vocabulary};
    if (!(self->temperature >= 0) || isinf(self->temperature))
        return FAIL(AMP_ERR_ARGUMENT,
                    "generate: temperature is %g; it must be 0 or more, and finite",
                    self->temperature);
    if (self->top_k < 0)
        return FAIL(AMP_ERR_ARGUMENT, "generate: top_k is %" PRId64 "; it must be 0 or more",
                    self->top_k);
    if (!(self->top_p >= 0 && self->top_p <= 1))
        return FAIL(AMP_ERR_ARGUMENT, "generate: top_p is %g; it must be from 0 to 1", self->top_p);
    self->generator = amp_retain(amp_generator_new(options->seed));
    self->logits = allocate(vocabulary, sizeof *self->logits);
    self->candidates = allocate(self->temperature > 0 ? vocabulary : 0, sizeof(candidate));
    return self->generator && self->logits && self->candidates ? AMP_OK : last_error();
}

void sampler_free(sampler *self)
{
    amp_release(self->generator);
    free(self->logits);
    free(self->candidates);
}

/* The first of the largest; -1 if that is not finite, or if any is NaN. */
static int64_t likeliest(const float *logits, int64_t count)
{
    int64_t best = -1;
    float largest = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        if (logits[i] <= largest)
            continue;
        if (!isfinite(logits[i]))
            return -1;
        largest = logits[i];
        best = i;
    }
    return best;
}

static uint32_t ordered_key(float logit)
{
    uint32_t bits;
    logit += 0.0F; /* -0 ties with 0 */
    memcpy(&bits, &logit, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

typedef struct cut {
    uint32_t key;
    double weight_above;
} cut;

/* The largest key at and above which the weights add up to `target`. If rounding leaves the sum
 * short, it is the smallest that has any weight. */
static cut find_cut(const candidate *all, int64_t count, double target)
{
    cut found = {0, 0};
    uint32_t known = 0;
    for (int shift = 32 - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        double weights[DIGITS] = {0};
        for (int64_t i = 0; i < count; i++)
            if ((all[i].key & known) == found.key)
                weights[all[i].key >> shift & (DIGITS - 1)] += all[i].weight;
        uint32_t digit = DIGITS - 1, lowest = 0;
        while (lowest < digit && weights[lowest] == 0)
            lowest++;
        while (digit > lowest &&
               (weights[digit] == 0 || found.weight_above + weights[digit] < target))
            found.weight_above += weights[digit--];
        found.key |= digit << shift;
        known |= (uint32_t)(DIGITS - 1) << shift;
    }
    return found;
}

/* Keeps the likeliest until their weights reach `target`, and at least one. Returns how many. */
static int64_t keep_top(candidate *all, int64_t count, double target, bool keep_ties)
{
    cut at = find_cut(all, count, target);
    int64_t kept = 0;
    bool takes_tie = true;
    for (int64_t i = 0; i < count; i++) {
        bool ties = all[i].key == at.key;
        if (all[i].key < at.key || (ties && !takes_tie))
            continue;
        if (ties) {
            at.weight_above += all[i].weight;
            takes_tie = keep_ties || at.weight_above < target;
        }
        all[kept++] = all[i];
    }
    return kept;
}

static double total_weight(const candidate *all, int64_t count)
{
    double total = 0;
    for (int64_t i = 0; i < count; i++)
        total += all[i].weight;
    return total;
}

static int64_t draw(const sampler *self, int64_t best, double uniform)
{
    candidate *all = self->candidates;
    int64_t count = self->vocabulary;
    for (int64_t i = 0; i < count; i++)
        all[i] = (candidate){ordered_key(self->logits[i]), (int32_t)i, 1};
    if (self->top_k > 0 && self->top_k < count)
        count = keep_top(all, count, (double)self->top_k, true);
    double largest = self->logits[best];
    for (int64_t i = 0; i < count; i++)
        all[i].weight = exp((self->logits[all[i].token] - largest) / self->temperature);
    if (self->top_p < 1)
        count = keep_top(all, count, self->top_p * total_weight(all, count), false);
    double left = uniform * total_weight(all, count);
    for (int64_t i = 0; i < count; i++) {
        if (left < all[i].weight)
            return all[i].token;
        left -= all[i].weight;
    }
    return best; /* for what rounding left over */
}

amp_status sampler_choose(sampler *self, amp_tensor *logits, int64_t *token)
{
    TRY(amp_tensor_read(amp_cast(logits, AMP_FLOAT32), self->logits, AMP_FLOAT32,
                        self->vocabulary));
    *token = likeliest(self->logits, self->vocabulary);
    if (*token < 0)
        return FAIL(AMP_ERR_STATE, "generate: the logits are not finite; the weights have "
                                   "diverged, or overflow in this precision");
    if (self->temperature == 0)
        return AMP_OK;
    /* One draw has 24 bits, too few for a large vocabulary's tail. */
    double parts[2];
    amp_tensor *noise = amp_empty(AMP_DIMS(2), AMP_FLOAT32, "cpu");
    TRY(amp_fill_uniform(noise, 0, 1, self->generator));
    TRY(amp_tensor_read(noise, parts, AMP_FLOAT64, 2));
    *token = draw(self, *token, parts[0] + parts[1] * 0x1p-24);
    return AMP_OK;
}
